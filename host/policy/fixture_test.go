package policy

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"reeve/host/config"
	"reeve/host/sandbox"
	"reeve/schema/plan"
)

// tree is a file system: a path is a folder, a file, or a link to its value.
type tree map[string]string

const folder, file = "<folder>", "<file>"

var disk = tree{
	"/": folder, "/dev": folder, "/dev/null": file, "/proc": folder, "/proc/1": folder,
	"/etc": folder, "/etc/hosts": file, "/shared": folder, "/state": folder, "/state/token": file, "/scratch": folder,
	"/home": folder, "/home/notes": file, "/home/.ssh": folder, "/home/.ssh/config": file,
	"/src": folder, "/src/neighbour": file, "/src/app": folder,
	"/src/app/a.go": file, "/src/app/.env": file, "/src/app/.env.example": file, "/src/app/.git": folder,
	"/src/app/pkg": folder, "/src/app/pkg/deep": folder, "/src/app/pkg/b.go": file, "/src/app/pkg/tls.key": file,
	"/src/app/odd": folder, "/src/app/odd/--output=x": file,
	"/src/app/links": folder, "/src/app/links/out": "/etc", "/src/app/links/settings": "/src/app/.env",
	"/src/app/links/repo": "/src/app/.git", "/src/app/links/id_rsa": "/src/app/a.go", "/src/app/links/alias": "/src/app/a.go",
	"/usr": folder, "/usr/dep.go": file, "/usr/test.key": file, "/src/app/links/python": "/home/notes",
	"/src/app/shortcut": "/src/app/pkg/deep",
}

func (t tree) Resolve(given string) (Path, error) {
	at := "/"
	for name := range strings.SplitSeq(given, "/") {
		if at = path.Join(at, name); strings.HasPrefix(t[at], "/") {
			at = t[at]
		}
	}
	return Path{Given: given, Real: at, Exists: t[at] != "", IsDir: t[at] == folder}, nil
}

func (t tree) List(dir string, limit int) (names []string) {
	for _, entry := range slices.Sorted(maps.Keys(t)) {
		if entry != "/" && path.Dir(entry) == dir && len(names) < limit {
			names = append(names, path.Base(entry))
		}
	}
	return names
}

func (tree) Hidden(p string) bool { return within("/state", p) }

func (tree) Library(p string) bool { return within("/usr", p) }

func (tree) Writable(p string) bool {
	return within("/src/app", p) || within("/scratch", p) || within("/shared", p)
}

type option func(*Session)

func session(mode plan.Mode, options ...option) *Session {
	s := &Session{Authority: Authority{Mode: mode, Ceiling: mode}, Workspace: "/src/app", TmpDir: "/scratch", Home: "/home", Files: disk}
	for _, option := range options {
		option(s)
	}
	return s
}

func worktree(s *Session)     { s.Worktree = true }
func auditor(s *Session)      { s.Auditor = true }
func child(s *Session)        { s.Child = true }
func standalone(s *Session)   { s.Standalone = true }
func sandboxOff(s *Session)   { s.SandboxOff = true }
func narrowedFull(s *Session) { s.Ceiling = plan.ModeFull }

func rule(action, permission, pattern string) option {
	return func(s *Session) {
		s.Rules = append(s.Rules, config.Rule{Permission: permission, Pattern: pattern, Action: action})
	}
}

func permissions(p plan.Permissions) option { return func(s *Session) { s.Permissions = p } }

func checks(commands ...string) option { return func(s *Session) { s.Checks = commands } }

// always answers "always" to the request that the call opens.
func always(call Call) option {
	return func(s *Session) { s.Grants = append(s.Grants, Decide(s, call).Always...) }
}

func pathOf(given string) Path {
	p, _ := disk.Resolve(Join("/src/app", given))
	p.Given = given
	return p
}

func on(tool, given string) Call { return Call{Tool: tool, Path: pathOf(given)} }
func sh(command string) Call     { return shIn(".", command) }
func shIn(dir, command string) Call {
	return Call{Tool: "bash", Path: pathOf(dir), Command: command}
}

func online(command string) Call {
	call := sh(command)
	call.Network = true
	return call
}

// outcome spells a decision as the tables do: its action, or how a command runs.
func outcome(d Decision) string {
	if d.Action != Run || d.Permission != PermissionBash {
		return map[Action]string{Run: "run", Ask: "ask", Refuse: "refuse"}[d.Action]
	}
	return execution(d.Exec)
}

func execution(e Exec) string {
	names := map[sandbox.Trust]string{sandbox.Contained: "contained", sandbox.Confined: "confined", sandbox.Planned: "check"}
	name := cmp.Or(names[e.Trust], "run")
	held := e.Trust == sandbox.Contained || e.Trust == sandbox.Confined
	if e.ReadOnly != (e.Trust == sandbox.Contained) {
		name += map[bool]string{true: "+read-only", false: "+writable"}[e.ReadOnly]
	}
	if e.Offline != held {
		name += map[bool]string{true: "+offline", false: "+online"}[e.Offline]
	}
	return name
}
