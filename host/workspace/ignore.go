package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"reeve/host/sandbox/gitdir"
)

const maxIgnoreBytes = 1 << 20

// An ignorer reports whether git ignores a path, given that it does not ignore the
// folder that the path is in.
type ignorer func(path string, isDir bool) bool

// ignorerOf asks git what it ignores under dir, since only git knows the index and
// the user's settings. Where git cannot run, the ignore files have to do.
func (w *Workspace) ignorerOf(ctx context.Context, repo gitdir.Repo, dir string) ignorer {
	listed, err := w.git(ctx, dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return (&ignoreFiles{repo: repo, byFolder: map[string]IgnoreRules{}}).ignores
	}
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(listed, "\x00") {
		ignored[filepath.Join(dir, path)] = true
	}
	return func(path string, _ bool) bool { return ignored[path] }
}

// ignoreFiles applies a repository's .gitignore files and its info/exclude.
type ignoreFiles struct {
	repo     gitdir.Repo
	byFolder map[string]IgnoreRules
}

// IgnoreRules is the patterns of ignore files that hold in a folder, the weakest first.
type IgnoreRules []ignorePattern

type ignorePattern struct {
	folder  string // ends in a slash
	glob    string
	negated bool
	dirOnly bool
}

func (f *ignoreFiles) ignores(path string, isDir bool) bool {
	return f.patternsIn(filepath.Dir(path)).Ignore(path, isDir)
}

// Ignore reports whether the rules of a path's folder ignore it.
func (r IgnoreRules) Ignore(path string, isDir bool) bool {
	for _, p := range slices.Backward(r) {
		if (isDir || !p.dirOnly) && doublestar.MatchUnvalidated(p.glob, path[len(p.folder):]) {
			return !p.negated
		}
	}
	return false
}

// patternsIn returns the patterns that hold in a folder, the weakest first.
func (f *ignoreFiles) patternsIn(dir string) IgnoreRules {
	patterns, ok := f.byFolder[dir]
	if ok {
		return patterns
	}
	if dir == f.repo.Root {
		patterns = readPatterns(filepath.Join(f.repo.Common, "info", "exclude"), dir)
	} else {
		patterns = f.patternsIn(filepath.Dir(dir))
	}
	patterns = append(slices.Clip(patterns), readPatterns(filepath.Join(dir, ".gitignore"), dir)...)
	f.byFolder[dir] = patterns
	return patterns
}

func readPatterns(file, folder string) IgnoreRules {
	text, _ := gitdir.ReadFile(file, maxIgnoreBytes) // most folders have none
	return IgnoreRules{}.With(folder, string(text))
}

// With returns r, and after it the rules of an ignore file in a folder.
func (r IgnoreRules) With(folder, text string) IgnoreRules {
	patterns := slices.Clip(r)
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n ")
		if line == "" || line[0] == '#' {
			continue
		}
		if strings.HasSuffix(line, `\`) {
			line += " " // it was escaped
		}
		p := ignorePattern{folder: strings.TrimSuffix(folder, "/") + "/"}
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") {
			line += "/*" // what is in the folder, not the folder
		}
		p.glob = strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "{", `\{`), "}", `\}`)
		patterns = append(patterns, p)
	}
	return patterns
}
