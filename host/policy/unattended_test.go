package policy

import (
	"testing"

	"reeve/schema/plan"
)

func unattended(s *Session) { s.Unattended = true }

func TestWorkingUnasked(t *testing.T) {
	edits := func(options ...option) *Session { return session(plan.ModeEdits, options...) }
	for name, test := range map[string]struct {
		session *Session
		call    Call
		want    string
	}{
		"a dependency is read":           {edits(worktree), on("read", "/usr/dep.go"), "run"},
		"and searched":                   {edits(worktree), sh("cd /usr && grep -r x /usr/dep.go"), "confined"},
		"but not in place":               {edits(), on("read", "/usr/dep.go"), "ask"},
		"nor in ask":                     {session(plan.ModeAsk, worktree), on("read", "/usr/dep.go"), "ask"},
		"nor its keys":                   {edits(worktree), sh("cat /usr/test.key"), "ask"},
		"nor against a rule":             {edits(worktree, rule("deny", PermissionExternal, "/usr/*")), on("read", "/usr/dep.go"), "refuse"},
		"a wildcard cannot write it":     {edits(worktree, rule("allow", PermissionBash, "rm *")), sh("rm /usr/dep.go"), "confined"},
		"nor from inside":                {edits(worktree, rule("allow", PermissionBash, "rm *")), sh("cd /usr && rm dep.go"), "confined"},
		"a word named like a secret":     {edits(worktree), sh("grep -r -e item.key -e credentials pkg"), "confined"},
		"a secret that is there":         {edits(worktree), sh("cd pkg && cat tls.key"), "ask"},
		"a secret in the history":        {edits(worktree), sh("git show HEAD:old.key"), "ask"},
		"a linked program, wrapped":      {edits(worktree), sh("timeout 9 env -u X links/python -V"), "confined"},
		"its arguments are still judged": {edits(worktree), sh("timeout 9 links/python /etc/hosts"), "ask"},

		"unattended: outside":         {edits(worktree, unattended), on("read", "/etc/hosts"), "refuse"},
		"unattended: the network":     {edits(worktree, unattended), online("npm install"), "refuse"},
		"unattended: .git":            {edits(worktree, unattended), on("write", ".git/config"), "refuse"},
		"unattended: a question":      {edits(worktree, unattended), Call{Tool: "question"}, "refuse"},
		"unattended: an allow rule":   {edits(unattended, rule("allow", PermissionExternal, "/etc/*")), on("read", "/etc/hosts"), "run"},
		"unattended: an ask rule":     {edits(unattended, rule("ask", PermissionEdit, "a.go")), on("edit", "a.go"), "ask"},
		"unattended: the mode is ask": {session(plan.ModeAsk, unattended), on("edit", "a.go"), "ask"},
	} {
		if got := outcome(Decide(test.session, test.call)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
