package policy

import (
	"path/filepath"
	"strings"

	"reeve/host/sandbox"
	"reeve/schema/plan"
)

func (s *Session) decideFile(permission string, p Path) Decision {
	writes := permission == PermissionEdit
	if why := s.unreachable(p); why != "" {
		return refusal(permission, "%s", why)
	}
	if writes && !s.Files.Writable(p.Real) {
		return refusal(permission, "%s is not writable: writes are limited to the workspace, $TMPDIR and the folders of sandbox.writable in the config", brief(p.Real))
	}

	given := filepath.Clean(Join(s.Workspace, p.Given))
	sub := subject{
		permission: permission,
		text:       s.Show(p.Real),
		path:       p.Real,
		aliases:    []string{p.Given, s.Show(given), given},
		protected:  writes && (s.protected(p.Real) || s.protected(given)),
		effect:     writes,
		always:     &Grant{Permission: permission, Pattern: "*"},
	}
	mode := byMode
	switch {
	case sandbox.IsSecret(given) || sandbox.IsSecret(p.Real):
		sub.guarded = true
		sub.always.Pattern, sub.always.Exact = sub.text, true
		if !s.owns(p.Real) {
			sub.kin = PermissionExternal
		}
		mode = s.beyond(&sub, "is a secret file")
	case !s.owns(p.Real):
		folder := p.Real
		if !p.IsDir {
			folder = filepath.Dir(folder)
		}
		sub.permission, sub.kin = PermissionExternal, permission
		sub.always = &Grant{Permission: PermissionExternal, Pattern: filepath.Join(folder, "*")}
		if writes || !s.mayConsult(p) {
			mode = s.beyond(&sub, "is outside the workspace")
		}
	}
	if writes && mode.action == Run && s.mode() != plan.ModeEdits && s.mode() != plan.ModeFull {
		mode = s.askByMode(&sub, "would be changed", plan.ModeEdits)
	}
	return s.decideOne(&sub, mode)
}

// unreachable returns why no tool may touch the path, or "".
func (s *Session) unreachable(p Path) string {
	switch {
	case within("/proc", p.Real):
		return brief(p.Given) + " is in /proc, which no setting opens to tools"
	case s.Files.Hidden(p.Real):
		return brief(p.Given) + " is hidden in every mode, as are reeve's state, its config and the paths of sandbox.hidden"
	}
	return ""
}

// Show returns a clean absolute path as people see it: relative, inside the workspace.
func (s *Session) Show(path string) string {
	switch {
	case path == s.Workspace:
		return "."
	case within(s.Workspace, path):
		return strings.TrimPrefix(path[len(s.Workspace):], "/")
	}
	return path
}

// owns reports whether a real path is the session's own to work in.
func (s *Session) owns(resolved string) bool {
	return within(s.Workspace, resolved) || within(s.TmpDir, resolved)
}

// buildsUnasked reports whether the sandbox, and no person, holds the session's builds and tests.
func (s *Session) buildsUnasked() bool {
	return s.Worktree && s.Ceiling == plan.ModeEdits && s.Mode != plan.ModeAsk && !s.SandboxOff
}

// mayConsult reports whether the path is of a toolchain or a dependency, which those builds read anyway.
func (s *Session) mayConsult(p Path) bool {
	return s.buildsUnasked() && !s.owns(p.Real) && !sandbox.IsSecret(p.Real) && s.Files.Library(p.Real)
}

// protected ignores the folders above the workspace, so that a home named .reeve
// does not protect every file of its worktrees.
func (s *Session) protected(path string) bool {
	if within(s.TmpDir, path) {
		path = path[len(s.TmpDir):]
	} else {
		path = s.Show(path)
	}
	for name := range strings.SplitSeq(path, "/") {
		if strings.EqualFold(name, ".git") || strings.EqualFold(name, ".reeve") {
			return true
		}
	}
	return false
}

func within(dir, path string) bool { return dir != "" && sandbox.Within(dir, path) }

// Join makes path absolute from dir. Unlike filepath.Join it keeps each "..",
// whose meaning depends on the links before it.
func Join(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}
