package protect

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"

	"reeve/host/sandbox"
	"reeve/host/sandbox/gitdir"
	"reeve/host/workspace"
)

const (
	maxRulesBytes = 1 << 20
	// alwaysIgnored is what running tests leaves among them, in a project that has no rule for it.
	alwaysIgnored = "**/__pycache__/*.pyc\n.pytest_cache/\n.DS_Store\n"
)

// rules gives the text of the ignore rules that a folder, a real path, adds.
type rules func(folder string) string

func (b *Baseline) rulesOf(folder string) string { return b.Rules[folder] }

// survey returns a baseline with no digests.
func (f Folder) survey(ctx context.Context) (*Baseline, error) {
	b := &Baseline{Files: map[string]File{}, Rules: map[string]string{"/": alwaysIgnored}}
	var names []string
	if repo, ok := gitdir.Find(f.Dir); ok {
		var err error
		if names, err = f.askGit(ctx, repo, b); err != nil {
			return nil, err
		}
	}
	names = append(names, f.find(ctx, func(folder string) string {
		if sandbox.Within(f.Dir, folder) {
			b.addRules(folder, filepath.Join(folder, ".gitignore"))
		}
		return b.Rules[folder]
	})...)
	for _, name := range names {
		if file, exists := f.look(name); exists {
			b.Files[name] = file
		}
	}
	return b, context.Cause(ctx)
}

func (b *Baseline) addRules(folder, file string) {
	if text, _ := gitdir.ReadFile(file, maxRulesBytes); len(text) > 0 { // most folders have none
		b.Rules[folder] += strings.TrimPrefix(string(text), "\uFEFF") + "\n"
	}
}

// askGit adds the rules from outside the folder to b, and returns the protected files that are tracked despite a rule.
func (f Folder) askGit(ctx context.Context, repo gitdir.Repo, b *Baseline) ([]string, error) {
	scope := sandbox.Scope{ProjectID: f.ProjectID, Workspace: f.Dir}
	global, err := f.Sandbox.Git(ctx, scope, "config", "--type=path", "--default="+filepath.Join(xdg.ConfigHome, "git", "ignore"), "core.excludesFile")
	if err != nil {
		return nil, err
	}
	if file, err := filepath.EvalSymlinks(strings.TrimSuffix(global, "\n")); err == nil && !f.Sandbox.Hidden(file) {
		b.addRules(repo.Root, file)
	}
	b.addRules(repo.Root, filepath.Join(repo.Common, "info", "exclude"))
	for folder := f.Dir; folder != repo.Root; {
		folder = filepath.Dir(folder)
		b.addRules(folder, filepath.Join(folder, ".gitignore"))
	}
	if ignored(b.rulesOf, f.Dir, true) { // it only lies in the repository, and is no part of it
		b.Rules = map[string]string{"/": alwaysIgnored}
	}
	listed, err := f.Sandbox.Git(ctx, scope, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	return slices.DeleteFunc(strings.Split(listed, "\x00"), func(name string) bool {
		return !f.Globs.Match(name) || f.skips(filepath.Join(f.Dir, name))
	}), err
}

// rulesIn returns the rules that hold in a folder.
func rulesIn(of rules, folder string) workspace.IgnoreRules {
	var outer workspace.IgnoreRules
	if folder != "/" {
		outer = rulesIn(of, filepath.Dir(folder))
	}
	return outer.With(folder, of(folder))
}

// ignored reports whether the rules ignore a real path, or a folder above it.
func ignored(of rules, name string, isDir bool) bool {
	folder := filepath.Dir(name)
	return name != "/" && (ignored(of, folder, true) || rulesIn(of, folder).Ignore(name, isDir))
}

// named reports whether a glob spells out a file's path, which protects it even if it is ignored.
func (f Folder) named(name string) bool {
	return slices.ContainsFunc(f.Globs, func(glob string) bool { return path.Clean(glob) == name })
}

func (f Folder) skips(path string) bool {
	return f.Sandbox.Hidden(path) || slices.Contains(f.Skip, path)
}

// find returns the protected files that are there now. It asks once for each folder's rules.
func (f Folder) find(ctx context.Context, of rules) (names []string) {
	var descend func(folder string, holding workspace.IgnoreRules)
	descend = func(folder string, holding workspace.IgnoreRules) {
		entries, err := os.ReadDir(filepath.Join(f.Dir, folder))
		if err != nil { // anything may be in it, so the folder stands for its files
			names = append(names, folder)
		}
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			full := filepath.Join(f.Dir, name)
			switch {
			case ctx.Err() != nil:
				return
			case entry.IsDir() && !f.Globs.MayMatchIn(name), !entry.IsDir() && !f.Globs.Match(name):
			case entry.Name() == ".git" || f.skips(full) || holding.Ignore(full, entry.IsDir()):
			case entry.IsDir():
				descend(name, holding.With(full, of(full)))
			default:
				names = append(names, name)
			}
		}
	}
	descend(".", rulesIn(of, f.Dir))
	for _, glob := range f.Globs {
		name := path.Clean(glob)
		if file, exists := f.look(name); exists && !file.Type.IsDir() && !f.skips(filepath.Join(f.Dir, name)) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
