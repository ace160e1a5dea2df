package console

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func mergeSays(text string) browser.Target { return browser.CSS(".merge .verdict", text) }

// startShop returns a daemon in whose project git can commit and the recipes can run.
func startShop(t *testing.T) *harness.Reeve {
	h := harness.Start(t, harness.Files{
		"price": "2\n", ".gitignore": "local.cfg\n", "tests/sane.sh": "test -s price\n",
		".reeve/project.yaml": "test: grep -q 3 price\nsetup: echo preparing\ncopy: [local.cfg]\nprotect: [tests]\n",
	})
	h.WriteFile("local.cfg", "debug\n")
	h.Git("config", "user.name", "Ada")
	h.Git("config", "user.email", "ada@example.com")
	return h
}

func TestFromABugToAMergedCommit(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := startShop(t)
	h.Model.Auditor(mockmodel.Pass("regression-test", "cause-fixed", "tests-intact"))
	worker := h.Model.Script(mockmodel.Bash("echo 3 > price"), mockmodel.Say("done"))
	bug := `The "price" isn't $(touch ran) {{params.bug}} ` + markup("bug") + "\n" + worker.Marker
	before, branch := h.Git("rev-parse", "HEAD"), h.Git("branch", "--show-current")

	p := showPage(t, h, "#/new")
	p.See(button("fix"))
	p.Click(button("fix").In(browser.Role("group", "Workflows")))
	harness.Contains(t, p.See(browser.CSS(".preview", "Unattended")), "echo preparing", "local.cfg", "Protected", "Fill in bug")
	p.See(off("Start run"))
	p.Paste(bug) // its field has the focus
	p.See(browser.CSS(".objective", bug))
	p.Press(kb.Enter, kb.ModifierCtrl)

	p.See(runState(api.Completed))
	run := h.GetRun(h.Command(api.CommandWorkflowList, nil).OK().Str("items.0.id"))
	harness.Equal(t, run.Params["bug"], bug)
	harness.Equal(t, p.See(browser.CSS(".run-params dd")), bug)
	harness.Equal(t, p.Count(browser.CSS("main script, main img")), 0)

	p.Click(control("Merge"))
	p.Fill(browser.Label("Commit message"), "Raise the price")
	p.Click(button("Check the merge"))
	p.See(mergeSays("Ready to merge"))
	p.Press(kb.Enter) // as if still meant for the last button
	p.Reload()
	p.See(browser.CSS(".run-merge", "Ready to merge"))
	p.Click(control("Merge"))
	harness.Contains(t, p.See(browser.Role("dialog", "Merge fix")), "Verified", "grep -q 3 price", "Pass", "1 file", "+1 −1")
	harness.Equal(t, h.Git("rev-parse", "HEAD"), before)

	checked := h.Command(api.CommandWorkflowMergeGet, harness.M{"runID": run.ID}).OK().Str("commit")
	p.Click(button("Merge into " + branch))
	p.See(mergeSays("was fast-forwarded"))
	harness.Equal(t, h.Git("log", "-1", "--format=%H %s"), checked+" Raise the price")
	harness.Equal(t, h.ReadFile("price"), "3\n")
	p.Press(kb.Escape)
	p.See(browser.CSS(".run-merge", "Merged into "+branch))
	p.Click(browser.Role("tab", "History"))
	harness.Contains(t, p.See(browser.CSS(".history", "Merged · ")), "Preparing the worktree", "echo preparing", "running the check test")
	p.Go("#/runs")
	p.See(browser.CSS(".run-row [data-state=merged]"))
}

func TestAMergeThatDoesNotLand(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := startShop(t)
	// The check never ends while your branch has the file "hang", and fails while it has "veto".
	run := h.Run(harness.Plan(shellTask("a", "echo 3 > price")).With("workspace", inWorktree).With("contract", harness.M{
		"checks": []harness.M{{"id": "gate", "command": `sh -c 'test ! -e hang || sleep 600; ! cat veto'`}},
	})).Want(api.Completed)
	commit := func(path, text string) {
		h.WriteFile(path, text)
		h.Git("add", path)
		h.Git("commit", "--quiet", "--message", "Change "+path)
	}
	p := showRun(t, h, run.ID)
	dialog := browser.Role("dialog", "Merge")

	p.Click(control("Merge"))
	p.Click(button("Only make a branch"))
	p.See(mergeSays("On a branch"))
	harness.Equal(t, h.Git("show", p.See(browser.CSS(".merge .terms code"))+":price"), "3")

	h.WriteFile("price", "mine\n")
	p.Click(button("Check the merge"))
	harness.Equal(t, p.See(browser.Role("list", "Uncommitted files in the way")), "price")
	harness.Contains(t, p.See(dialog), "Commit it, stash it")

	commit("price", "mine\n")
	p.Click(button("Try again"))
	harness.Equal(t, p.See(browser.Role("list", "Files in conflict")), "price")
	fitsAPhone(p)

	h.Git("reset", "--quiet", "--hard", "HEAD~")
	p.Click(button("Try again"))
	p.See(mergeSays("Ready to merge"))
	commit("veto", markup("check"))
	p.Click(button("Merge into"))
	harness.Contains(t, p.See(mergeSays("Not merged: out of date")), "has moved from")

	p.Click(button("Try again"))
	p.See(mergeSays("the check gate failed"))
	harness.Contains(t, p.See(dialog), markup("check"), "git switch --detach")
	harness.Equal(t, p.Count(button("Merge into")), 0)

	commit("hang", "")
	p.Click(button("Try again"))
	p.See(mergeSays("running the check gate"))
	p.Reload()
	p.Click(control("Show the merge"))
	p.Click(button("Cancel the merge"))
	p.See(mergeSays("it was cancelled"))
	harness.Equal(t, h.Git("log", "-1", "--format=%s"), "Change hang")
	harness.Equal(t, h.ReadFile("price"), "2\n")
}

func TestARetriedRunIsMergedAfresh(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := startShop(t)
	run := h.Run(harness.Plan(shellTask("a", "echo 3 > price; test -e "+h.Path(".git/go")+" && touch rest")).With("workspace", inWorktree)).Want(api.Failed)
	p := showRun(t, h, run.ID)
	p.Click(control("Merge"))
	p.Click(button("Check the merge"))
	p.See(mergeSays("Ready to merge"))
	p.Press(kb.Escape)

	h.WriteFile(".git/go", "")
	h.CLI("retry", run.ID).Want(0)
	p.See(runState(api.Completed))
	p.Click(control("Merge"))
	p.Click(button("Check the merge"))
	p.Click(button("Merge into"))
	p.See(mergeSays("was fast-forwarded"))
	harness.Equal(t, h.Exists("rest"), true)
	harness.Lacks(t, p.See(browser.Role("dialog", "Merge")), "The button below")
}
