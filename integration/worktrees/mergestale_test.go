package worktrees_test

import (
	"net/http"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

// halfDone fails until the repository has the file "go", and then adds the file "rest".
func halfDone(h *harness.Reeve) m {
	return shell(perRun, "echo half > b; test -e "+h.Path(".git/go")+" && touch rest")
}

func finishByRetry(h *harness.Reeve, runID string) {
	h.WriteFile(".git/go", "")
	h.CLI("retry", runID).Want(0)
	h.Wait(runID).Want(api.Completed)
}

func wantNoMerge(t *testing.T, h *harness.Reeve, earlier api.Merge) {
	t.Helper()
	harness.Equal(t, h.GetRun(earlier.RunID).Merge, "")
	h.Command(api.CommandWorkflowMergeGet, m{"runID": earlier.RunID}).Fails(http.StatusNotFound, api.NotFound)
	h.Command(api.CommandWorkflowMergeApply, m{"runID": earlier.RunID, "commit": earlier.Commit}).Fails(http.StatusNotFound, api.NotFound)
}

func TestARetryRetiresTheMergeOfTheAttemptBefore(t *testing.T) {
	t.Parallel()
	for _, state := range []api.MergeState{api.MergeReady, api.MergeMerged} {
		t.Run(string(state), func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t, twoFiles, unsandboxed)
			run := h.Run(halfDone(h)).Want(api.Failed)
			earlier := makeMerge(h, run.ID)
			if state == api.MergeMerged {
				earlier = applyMerge(h, earlier)
			}
			wantMerge(t, earlier, state)
			before := checkoutState(t, h)

			finishByRetry(h, run.ID)
			wantNoMerge(t, h, earlier)
			harness.Equal(t, checkoutState(t, h), before)
			land(t, h, run.ID)
			harness.Equal(t, h.Exists("rest"), true)
		})
	}
}

func TestARetryRetiresAMergeThatIsStillBeingChecked(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles, unsandboxed)
	// The check waits only on the merged tree, which alone has the file "mine".
	check := "sh -c 'while [ -e mine -a ! -e " + h.Path(".git/release") + " ]; do sleep 0.02; done'"
	run := h.Run(checked(halfDone(h), check)).Want(api.Failed)
	h.WriteFile("mine", "")
	h.Git("add", "mine")
	h.Git("commit", "-qm", "Mine")
	merging := h.Launch(h.Cmd("merge", run.ID, "--yes"))
	merging.WaitFor("running the check")

	finishByRetry(h, run.ID)
	h.WriteFile(".git/release", "")
	harness.Contains(t, merging.Wait().Want(1).Stderr, "since it was retried")
	harness.Equal(t, []any{h.GetRun(run.ID).Merge, h.ReadFile("b")}, []any{api.MergeState(""), "b\n"})
	land(t, h, run.ID)
	harness.Equal(t, h.Exists("rest"), true)
}

func TestAnEditAfterTheChecksMakesTheMergeStale(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles)
	run := h.Run(twoWorktrees(h, "touch x", "true")).Want(api.Completed)
	before := checkoutState(t, h)
	for _, task := range run.Tasks { // one with work, and one that had none
		ready := wantMerge(t, makeMerge(h, run.ID), api.MergeReady)
		byHand(t, h, task.Directory, "touch late-"+task.ID)
		wantMerge(t, applyMerge(h, ready), api.MergeStale, task.Directory+" has changed")
		harness.Equal(t, checkoutState(t, h), before)
	}

	ready := makeMerge(h, run.ID)
	byHand(t, h, run.Tasks[0].Directory, "touch ignored.env")
	wantMerge(t, applyMerge(h, ready), api.MergeMerged)
	harness.Equal(t, strings.Count(h.Git("ls-files"), "late-"), 2)
}

func TestMergeWarnsOfFilesThatTheChecksRewrote(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles)
	ready := makeMerge(h, worked(h, "echo worked > b", "sh -c 'echo formatted > b'").ID)
	harness.Contains(t, strings.Join(ready.Warnings, "\n"), "changed while the checks ran", ": b")
}
