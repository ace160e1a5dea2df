package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// places is the real paths of what config and the home name.
type places struct {
	state, configFile string
	hidden            []string // the two above, and sandbox.hidden
	browsers          []string // hidden too, where they exist
	writable          []string
	snapshots         string // hidden from all but reeve's own git
	cache, worktrees  string
}

func (s *Sandbox) resolvePlaces() places {
	p := places{state: realPath(s.home.State), configFile: realPath(s.home.ConfigFile), cache: realPath(s.home.Cache)}
	p.hidden = []string{p.state, p.configFile}
	p.snapshots = realPath(s.home.Snapshots())
	p.worktrees = realPath(s.home.Worktrees)
	p.browsers = browserProfiles()
	for _, path := range s.cfg.Sandbox.Hidden {
		p.hidden = append(p.hidden, realPath(path))
	}
	for _, path := range s.cfg.Sandbox.Writable {
		p.writable = append(p.writable, realPath(path))
	}
	return p
}

// Hidden reports whether a file tool must neither read, list nor write a path,
// which has no links in it. That covers /proc, where the daemon would see itself.
func (s *Sandbox) Hidden(path string) bool {
	return Within("/proc", path) || Within(s.places().snapshots, path) || withinAny(s.places().hidden, path) || withinAny(s.places().browsers, path)
}

// Writable reports whether a file tool may write a path, which has no links in it.
func (s *Sandbox) Writable(scope Scope, path string) bool {
	if s.Hidden(path) {
		return false
	}
	inScope := func(dir string) bool { return dir != "" && Within(realPath(dir), path) }
	return inScope(scope.Workspace) || inScope(scope.TmpDir) || withinAny(s.places().writable, path)
}

// Within reports whether path is dir or lies under it. Both are clean and absolute.
func Within(dir, path string) bool {
	if runtime.GOOS == "darwin" { // its file systems ignore case
		dir, path = strings.ToLower(dir), strings.ToLower(path)
	}
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// maxLinks is how many dangling links realPath follows, as the kernel would.
const maxLinks = 40

// realPath resolves the links in a path, of which the end need not exist.
func realPath(path string) string {
	missing := ""
	for links := 0; ; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, missing)
		}
		parent := filepath.Dir(path)
		if target, err := os.Readlink(path); err == nil && links < maxLinks {
			links++
			if path = target; !filepath.IsAbs(target) {
				path = filepath.Join(realPath(parent), target)
			}
			continue
		}
		if parent == path {
			return filepath.Join(path, missing)
		}
		path, missing = parent, filepath.Join(filepath.Base(path), missing)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
