package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/host/sandbox/gitdir"
)

// access is what a rule allows at and under its path. Of two rules for one path,
// the later constant wins.
type access int

const (
	writable access = iota
	// guarded is read-only where the backend can protect a path inside a writable folder.
	guarded
	// readOnly must hold, or the command does not run.
	readOnly
)

type rule struct {
	path   string
	access access
}

// hiddenPath can be neither read, listed nor written, whatever the rules say.
type hiddenPath struct {
	path   string
	file   bool // known not to be a folder
	secret bool // found by its name, so hidden only as it is now
}

// limits is what one command may touch, in terms that no backend is behind. All
// its paths are real. What it does not mention is read-only.
type limits struct {
	rules  []rule // of paths that exist, outer ones first
	hidden []hiddenPath
	// shared is a folder in which only what a rule names can be read. It may be empty.
	shared string
	// needed is what must stay in view if the backend replaces /tmp.
	needed      []string
	offline     bool
	unixSockets bool
}

// limitsOf works out a command's limits, and points env at the caches it may write.
func (s *Sandbox) limitsOf(ctx context.Context, c Command, env environment) (limits, error) {
	places := s.places()
	workspace := realPath(c.Workspace)
	l := limits{offline: c.Offline, unixSockets: s.cfg.Sandbox.UnixSockets}
	l.needed = append(filepath.SplitList(env["PATH"]), workspace, c.Dir, c.Argv[0], env["HOME"])

	// A backend hides a file for good by replacing its folder, which must not be
	// one as large as ~/.config. Without the folder it does that all the same.
	_ = os.MkdirAll(s.home.ConfigDir(), 0o700)
	for _, path := range places.hidden {
		info, err := os.Stat(path)
		l.hidden = append(l.hidden, hiddenPath{path: path, file: path == places.configFile || err == nil && !info.IsDir()})
	}
	if !c.snapshots {
		_ = os.MkdirAll(places.snapshots, 0o700) // what exists is hidden more cheaply
		l.hidden = append(l.hidden, hiddenPath{path: places.snapshots})
	}
	for _, path := range places.browsers {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			l.hidden = append(l.hidden, hiddenPath{path: path})
		}
	}

	l.allow(writable, c.TmpDir)
	if Within(s.tmpRoot(), c.TmpDir) {
		l.shared = s.tmpRoot()
	}
	l.allow(writable, places.writable...)
	l.allow(writable, c.ownFolders...)
	repo, inRepo := gitdir.Find(workspace)
	if inRepo {
		l.needed = append(l.needed, repo.Root, repo.Dir, repo.Common)
	}
	if c.ReadOnly || c.Trust == Contained {
		l.allow(readOnly, workspace)
	} else {
		l.allow(writable, workspace)
		l.allow(guarded, filepath.Join(workspace, ".reeve"))
		if inRepo {
			l.allowGit(repo, c.Trust)
		}
	}
	for _, path := range c.gitFolders {
		if realPath(path) == path { // a planted link opens nothing
			l.allow(writable, path)
		}
	}

	if c.Trust >= Planned {
		l.allow(writable, userCaches(env)...)
	} else {
		cache := filepath.Join(places.cache, "projects", folderName(c.ProjectID))
		if err := os.MkdirAll(cache, 0o700); err != nil {
			return limits{}, fmt.Errorf("make the project's cache: %w", err)
		}
		l.allow(writable, cache)
		redirectCaches(env, cache)
	}
	if c.Trust != Approved {
		for _, home := range slices.Compact([]string{env["HOME"], os.Getenv("HOME")}) {
			l.hideSecrets(home, secretsAtTop(home))
		}
	}
	if c.Trust == Contained {
		names := secretsAtTop(workspace)
		if inRepo && names != nil {
			names = s.untracked(ctx, c.Scope, names)
		}
		l.hideSecrets(workspace, names)
	}

	l.normalize()
	for _, path := range []string{workspace, realPath(c.TmpDir)} {
		if l.hides(path) {
			return limits{}, refusal(fmt.Errorf("the command needs %s, which lies in a hidden folder", path))
		}
	}
	return l, nil
}

func (l *limits) allow(a access, paths ...string) {
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			l.rules = append(l.rules, rule{resolved, a})
		}
	}
}

// allowGit lets an approved command commit, but no command plant what the user's
// own git would later run.
func (l *limits) allowGit(repo gitdir.Repo, trust Trust) {
	marker := filepath.Join(repo.Root, ".git")
	if trust != Approved || !repo.Genuine {
		l.allow(guarded, marker, repo.Common)
		return
	}
	l.allow(writable, repo.Common)
	if marker != repo.Dir {
		l.allow(guarded, marker)
	}
	hooks := filepath.Join(repo.Common, "hooks")
	_ = os.Mkdir(hooks, 0o755) // only what exists can be guarded; a command would fail here too
	l.allow(guarded, hooks, filepath.Join(repo.Common, "config"),
		filepath.Join(repo.Dir, "config.worktree"), filepath.Join(repo.Dir, "commondir"))
}

func (l *limits) hideSecrets(dir string, names []string) {
	for _, name := range names {
		l.hidden = append(l.hidden, hiddenPath{
			path: realPath(filepath.Join(dir, name)), file: !isSecretFolder(strings.ToLower(name)), secret: true,
		})
	}
}

// untracked returns the names that git does not track: all, if git cannot tell.
func (s *Sandbox) untracked(ctx context.Context, scope Scope, names []string) []string {
	listed, err := s.Git(ctx, scope, append([]string{"ls-files", "-z", "--"}, names...)...)
	if err != nil {
		return names
	}
	tracked := strings.Split(listed, "\x00")
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(tracked, name) })
}

// normalize puts outer paths first, and drops what another entry overrules.
func (l *limits) normalize() {
	all := l.hidden
	slices.SortStableFunc(all, func(a, b hiddenPath) int { return cmp.Compare(a.path, b.path) })
	l.hidden = nil
	for _, h := range all {
		if !l.hides(h.path) {
			l.hidden = append(l.hidden, h)
		}
	}
	slices.SortFunc(l.rules, func(a, b rule) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(b.access, a.access))
	})
	l.rules = slices.CompactFunc(l.rules, func(a, b rule) bool { return a.path == b.path })
	l.rules = slices.DeleteFunc(l.rules, func(r rule) bool { return l.hides(r.path) })
}

func (l *limits) hides(path string) bool {
	return slices.ContainsFunc(l.hidden, func(h hiddenPath) bool { return Within(h.path, path) })
}

// ruleAbove returns the nearest rule for a folder that holds path.
func (l *limits) ruleAbove(path string) rule {
	for _, r := range slices.Backward(l.rules) {
		if r.path != path && Within(r.path, path) {
			return r
		}
	}
	return rule{"/", readOnly}
}

// movableParents returns the folders that a command could rename to carry a
// hidden or read-only path away from its protection, outer ones first.
func (l *limits) movableParents() []string {
	var parents []string
	collect := func(path string) {
		for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
			hasRule := slices.ContainsFunc(l.rules, func(r rule) bool { return r.path == dir })
			if !hasRule && l.ruleAbove(dir).access == writable {
				parents = append(parents, dir)
			}
		}
	}
	for _, h := range l.hidden {
		collect(h.path)
	}
	for _, r := range l.rules {
		if r.access != writable {
			collect(r.path)
		}
	}
	slices.Sort(parents)
	return slices.Compact(parents)
}
