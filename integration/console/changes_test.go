package console

import (
	"fmt"
	"strings"
	"testing"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

var inWorktree = harness.M{"mode": "per-run-worktree"}

// shellTask is a check that runs a script.
func shellTask(id, script string) harness.M {
	return harness.Check(id, "sh -c '"+script+"'")
}

func changedFile(path string) browser.Target { return browser.CSS(".file:has(> summary)", path) }

// comeBack does what the browser does when a person returns to the tab.
func comeBack(p *browser.Page) { browser.Eval[bool](p, `dispatchEvent(new Event("focus"))`) }

func TestChanges(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t, harness.Config("permission: full"), harness.Files{
		"a-link": "was a file\n", "gone.txt": "farewell\n", "run.sh": "true\n", "z.txt": "one\n-- two\nthree\n", "tests/t": "strict\n",
	})
	p := showPage(t, h, "#/runs")

	// Each of these files shifts the patch against the list, or has no lines in it.
	hold := mockmodel.NewHold()
	worker := h.Model.Script(
		mockmodel.Bash(`echo hunter2 > a.pem; ln -sf z.txt a-link; printf '\0\1' > blob; : > empty; rm gone.txt; chmod +x run.sh; printf 'one\n++ 2\nthree\n' > z.txt`).After(hold),
		mockmodel.Use("write", harness.M{"filePath": "<b>é.html", "content": markup("diff") + "\n"}),
		mockmodel.Say("done"),
	)
	aside := h.Model.Script(mockmodel.Bash("echo apart > own.txt"), mockmodel.Say("done"))
	runID := h.StartRun(harness.Plan(
		harness.Agent("work", worker.Marker), harness.Agent("aside", aside.Marker, "work").With("workspace", inWorktree),
	))
	harness.Await(t, hold.Arrived)
	p.Go("#/runs/" + runID + "?view=changes")
	p.See(browser.Role("heading", "No changes yet"))
	hold.Release()
	p.See(browser.Role("heading", "9 files changed"))
	harness.Contains(t, p.See(changedFile("own.txt").In(browser.Role("region", "The worktree of aside"))), "apart")
	harness.Equal(t, p.See(browser.CSS(".add .diff-text").In(changedFile("three"))), "++ 2")
	harness.Contains(t, p.See(changedFile("a-link")), "was a file", "mode 120000")
	harness.Contains(t, p.See(changedFile("gone.txt")), "farewell", "+0 −1")
	harness.Contains(t, p.See(changedFile("run.sh")), "new mode 100755")
	harness.Contains(t, p.See(changedFile("<b>é.html")), markup("diff"))
	harness.Equal(t, p.Count(browser.CSS("main script, main img, main b")), 0)
	p.Click(button("a.pem"))
	p.See(browser.Text("Its lines are withheld"))
	harness.Contains(t, p.See(changedFile("blob")), "binary")
	p.See(control("Merge")) // of the task's worktree
	fitsAPhone(p)

	// A run in place: nothing to merge, and a receipt that follows the checkout.
	runID = h.Run(harness.Plan(shellTask("a", "echo 1 > made")).With("contract", harness.M{"checks": []harness.M{{"id": "c", "command": "true"}}})).Want(api.Completed).ID
	p.Go("#/runs/" + runID + "?view=receipt")
	p.See(browser.CSS("[data-freshness=same]"))
	p.See(browser.CSS(".receipt-foot", "tree "+h.GetRun(runID).Receipt.Tree[:10]))
	harness.Equal(t, p.Count(control("Merge")), 0)
	h.WriteFile("made", "2\n")
	comeBack(p)
	harness.Contains(t, p.See(browser.CSS("[data-freshness=changed]")), "has changed since", "made")
	p.See(browser.CSS(".run-title [data-state=changed]", "Changed since"))
	h.WriteFile("made", "1\n")
	comeBack(p)
	p.See(browser.CSS("[data-freshness=same]"))
	p.Gone(browser.CSS(".run-title [data-state=changed]"))

	runID = h.Run(harness.Plan(shellTask("a", "echo lax > tests/t")).With("contract", harness.M{
		"checks": []harness.M{{"id": "c", "command": "true"}}, "protect": []string{"tests"},
	})).Want(api.Blocked).ID
	p.Go("#/runs/" + runID + "?view=receipt")
	harness.Contains(t, p.See(browser.Role("list", "Protected files")), "tests/t", "Modified")
}

// With -v this logs how long the page took, and how long it ever kept input waiting.
func TestAHugeChange(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	run := h.Run(harness.Plan(harness.Check("a", "true")).With("workspace", inWorktree)).Want(api.Completed)
	write := func(name, text string) { h.WriteFile(run.WorkspaceLease.Path+"/"+name, text) }
	for i := range 3000 {
		write(fmt.Sprintf("many/%04d", i), "small\n")
	}
	write("a-long", strings.Repeat("a line of forty characters, more or less\n", 200_000))
	write("b-minified", strings.Repeat("x", 4<<20))
	write("z-past-the-limit", strings.Repeat(strings.Repeat("z", 1023)+"\n", 21<<10))

	p := showRun(t, h, run.ID)
	p.See(runState(api.Completed))
	watchPauses(p)
	timed(t, p, "open the changes", func() {
		p.Press("5")
		p.See(browser.Role("heading", "3,003 files changed"))
	})
	p.See(browser.Text("too large to send whole"))
	timed(t, p, "open the longest files", func() {
		p.Click(browser.CSS("summary", "b-minified"))
		p.Click(browser.CSS("summary", "a-long"))
		p.See(browser.CSS(".diff-number", "399"))
		p.Click(browser.CSS(".unfold"))
		p.See(browser.CSS(".diff-number", "1199"))
	})
	if drawn := browser.Eval[int](p, `document.querySelector(".changes").textContent.length`); drawn > 200_000 {
		t.Errorf("%d characters are drawn", drawn)
	}
	timed(t, p, "filter", func() {
		p.Fill(browser.Label("Filter the files"), "2999")
		p.See(browser.CSS(".diff-text", "small").In(changedFile("many/2999")))
	})
	p.Fill(browser.Label("Filter the files"), "z-past")
	p.Click(browser.CSS("summary", "z-past"))
	p.See(browser.Text("Its lines are left out"))
}
