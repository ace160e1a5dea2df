package tui_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// gaining is what a terminal sends when its window comes to the front.
const gaining = "\x1b[I"

// scripted is a plan of one command in a worktree, whose contract has a check.
func scripted(name, script, check string) M {
	return harness.Plan(harness.Check("do", "sh -c '"+script+"'")).With("name", name).With("workspace", M{"mode": "per-run-worktree"}).
		With("contract", M{"criteria": []M{{"id": "ok", "text": "It works"}}, "checks": []M{{"id": "test", "command": check, "covers": []string{"ok"}}}})
}

// checkout is all that a refused merge must leave as it was.
func checkout(h *harness.Reeve) []string {
	return []string{h.Git("rev-parse", "HEAD"), h.Git("status", "--porcelain"), h.Git("diff", "HEAD")}
}

func commit(h *harness.Reeve, path, text string) {
	h.WriteFile(path, text)
	h.Git("add", path)
	h.Git("commit", "-qm", "Mine")
}

func TestMerging(t *testing.T) {
	t.Parallel()
	// The check waits while the file $HOLD exists, and only the view's environment names one.
	h := harness.Start(t, harness.Files{"greeting": "hello\nworld\n", "test": "#!/bin/sh\nwhile [ -e \"$HOLD\" ]; do sleep 0.05; done\necho 3 tests ran\ntest ! -e broken\n"})
	run := h.Run(scripted("greet", "echo hello > greeting; echo there >> greeting; echo new > notes", "./test")).Want(api.Completed)
	watching := small
	watching.env = []string{"HOLD=" + h.WriteFile(".git/hold", "")}
	term := open(t, h, watching).see("m merge", "d diff")
	took := func() string {
		_, rest, _ := strings.Cut(h.CLI("show", run.ID).Want(0).Stdout, "Completed in ")
		return strings.Fields(rest)[0]
	}
	before, tookBefore := checkout(h), took()

	// While the check runs the view works, and a yes that is typed ahead is none.
	term.press("my").see("▸ running the check test: ./test", "c cancel").press("d").see("+there")
	term.press(escape).see("c cancel").press(escape).see("merging", "m see merge")
	term.press("m").see("c cancel").press("c").see("Not merged: the merge did not finish, as it was cancelled", "press m")
	term.press("m").see("▸ running the check").press(escape).see("m see merge")
	harness.Must(t, os.Remove(h.Path(".git/hold")))
	term.see("merge ready").press("my").see("y merge").matches("9-merge")
	harness.Equal(t, checkout(h), before)
	term.press("n").see("The work stays on the branch reeve/greet")
	harness.Equal(t, checkout(h), before)

	refused := func(keys string, why ...string) {
		t.Helper()
		before := checkout(h)
		harness.Lacks(t, term.press(keys).see(append(why, "Not merged", "press m", "m check again")...).hints(), "y merge")
		harness.Equal(t, checkout(h), before)
	}
	term.press("m").see("y merge")
	commit(h, "broken", "")
	refused("y", "main has moved")
	refused("m", "the check test failed on the merged tree", "3 tests ran", "Mend the work")
	h.WriteFile("notes", "mine")
	refused("m", "would overwrite uncommitted work in notes", "stash it")
	harness.Equal(t, h.ReadFile("notes"), "mine")
	commit(h, "notes", "mine")
	refused("m", "conflict", "Resolve the conflict")
	h.Git("reset", "-q", "--hard", before[0])

	term.press(escape, "b").see("Committed: the work is on the branch reeve/greet", "m merge")
	harness.Equal(t, []any{h.Git("show", "reeve/greet:notes"), checkout(h)}, []any{"new", before})

	term.press("m").see("y merge").press("y").see("Merged: main was fast-forwarded")
	harness.Contains(t, h.Git("log", "-1", "main"), "Reeve-Run: "+run.ID)
	harness.Equal(t, []string{h.ReadFile("greeting"), h.Git("status", "--porcelain")}, []string{"hello\nthere\n", ""})
	harness.Lacks(t, term.press(escape).see("merged", "Merged: main", "d diff").hints(), "m merge")
	harness.Equal(t, took(), tookBefore)

	// A view that is opened later knows of it too, and a run in place has nothing to merge.
	h.Run(harness.Plan(harness.Check("here", "true")).With("name", "in-place"))
	harness.Lacks(t, open(t, h, small).see("Tasks in-place", "merged", "d diff").hints(), "m merge", "b branch")
}

func TestATasksOwnWorktreeIsMergedOnANarrowScreenAcrossARestart(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("permission: full"))
	script := h.Model.Script(mockmodel.Bash("for i in $(seq 60); do touch file-$i; done"), done)
	own := harness.Plan(harness.Agent("job", script.Marker).With("workspace", M{"mode": "per-loop-worktree"}))
	inLoop := func(plan M) string {
		return h.Post("/workflow/start", M{"plan": plan, "originSessionID": "loop"}).OK().Str("run.id")
	}
	first := h.Wait(inLoop(own)).Want(api.Completed).ID
	sharer := inLoop(own.With("tasks", append([]M{{"kind": "human", "id": "gate", "title": "Go?", "prompt": "Go?"}}, own["tasks"].([]M)[0].With("needs", []string{"gate"}))))
	narrow := setup{width: 60, height: 24, args: []string{"watch", first}}
	term := open(t, h, narrow).see("m merge", "q quit").press("m").see("Not merged: cannot merge run", "shares")
	h.Command(api.CommandWorkflowStop, M{"runID": sharer}).OK()
	term.press("m")
	term.see("was not verified", "has no checks", "Fast-forward main to this?", "lines above", "y merge", "n not now", "esc close")
	h.Terminate()
	term.see("reconnecting").press("y").see("the daemon did not answer")
	harness.Equal(t, h.Exists("file-1"), false)
	h.Serve()
	term.see("● live", "y merge").press("y").see("Merged: main")
	harness.Equal(t, h.Exists("file-60"), true)
}

func TestWorkThatComesAfterAMergeCanBeMergedToo(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"a": "1\n"})
	run := h.Run(scripted("twice", "echo 2 > a; test -e "+h.Path(".git/go")+" && touch rest", "true")).Want(api.Failed)
	term := open(t, h, small).see("m merge").press("m").see("y merge").press("y").see("Merged: main").press(escape)

	h.WriteFile(".git/go", "")
	term.press("2").see("r retry").press("r").see("Receipt  verified", "m merge").lose("Merged: main")
	term.press("m").see("y merge").press("y").see("Merged: main")
	harness.Equal(t, h.Exists("rest"), true)

	h.WriteFile(run.WorkspaceLease.Path+"/by-hand", "")
	term.see("m find new work").press("m").see("by-hand", "y merge").press("y").see("Merged: main")
	harness.Equal(t, h.Exists("by-hand"), true)
}

func TestARetryEndsTheMergeThatWasBegunHere(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	// Only the merged tree has the file that holds the check.
	run := h.Run(scripted("twice", "touch new; test -e "+h.Path(".git/go"), "sh -c 'test ! -e hang || sleep 600'")).Want(api.Failed)
	commit(h, "hang", "")
	term := open(t, h, small).see("m merge").press("m").see("running the check").press(escape).see("m see merge")
	h.WriteFile(".git/go", "")
	h.CLI("retry", run.ID).Want(0)
	term.see("Receipt  verified", "m merge")
	term.press("m").see("running the check", "c cancel")
}

func TestTheDiff(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"zeta é": "old\n", "gone": "x\n"})
	run := h.Run(scripted("change", "rm gone", "true")).Want(api.Completed)
	var rows strings.Builder
	const n = 300_000
	for i := range n {
		fmt.Fprintln(&rows, "row", i)
	}
	for name, text := range map[string]string{
		"big": rows.String(), "one-line": strings.Repeat("wide ", 1<<18), ".env": "KEY=unseen", "picture": "\x00\x01", "zeta é": hostile("new") + "\n", "zz\u202e": "last\n",
	} {
		h.WriteFile(run.WorkspaceLease.Path+"/"+name, text)
	}
	term := open(t, h, small).see("workspace changed").press("d")
	term.see(".env is left out of the patch", ".env  withheld", "binary", fmt.Sprint("+", n), "7 files", "+row 0")
	term.timeKeys("G", "+last", "g", "+row 0")
	term.press("]]").see("2 of 6: gone", "-x").press("]").see("3 of 6: one-line").press("]", up, up).see("1.2 MiB more of this line")
	term.press("G").see("-old", "+"+shown("new"), "zeta é", `zz\u202e`)
	harness.Lacks(t, term.raw(), "unseen", "\x1b]0;owned", "\u202e", "\u009b")
	harness.Contains(t, term.raw(), "\x1b[31m-old")

	harness.Must(t, os.RemoveAll(run.WorkspaceLease.Path))
	term.press(escape, "d").see("✗ ", "compared:", "removed")
	h.Run(harness.Plan(harness.Check("idle", "true")).With("name", "idle"))
	term.press(escape).see("✓ idle").press("1g").see("Tasks idle").press("d").see("The run has changed no file.")
}

func TestTheReceiptTellsOfItsTreeAndOfProtectedFiles(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"spec": "strict\n"})
	plan := scripted("honest", "touch made", "true")
	run := h.Run(plan).Want(api.Completed)
	term := open(t, h, large).see("Tree " + run.Receipt.Tree[:20])
	later := h.WriteFile(run.WorkspaceLease.Path+"/later", "")
	term.press("5z").see("workspace changed", "The workspace has changed since the receipt:", "  later", "Tree "+run.Receipt.Tree)
	harness.Must(t, os.Remove(later))
	term.press(gaining).lose("changed")

	plan = scripted("cheat", "echo lax > spec", "true")
	h.Run(plan.With("contract", plan["contract"].(M).With("protect", []string{"spec"}))).Want(api.Blocked)
	term.press("1").see("cheat").press("g5").see("✗ spec  protected · modified")
}
