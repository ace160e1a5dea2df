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

// heldMerge runs a plan, and returns a `reeve merge --yes` of it whose check waits for the file .git/release.
func heldMerge(h *harness.Reeve, plan m) (*harness.Run, *harness.Child) {
	// Only the merged tree has the file "mine".
	run := h.Run(checked(plan, "sh -c 'while [ -e mine -a ! -e "+h.Path(".git/release")+" ]; do sleep 0.02; done'"))
	h.WriteFile("mine", "")
	h.Git("add", "mine")
	h.Git("commit", "-qm", "Mine")
	merging := h.Launch(h.Cmd("merge", run.ID, "--yes"))
	merging.WaitFor("running the check")
	return run, merging
}

func TestARetryRetiresAMergeThatIsStillBeingChecked(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles, unsandboxed)
	run, merging := heldMerge(h, halfDone(h))
	finishByRetry(h, run.ID)
	harness.Contains(t, merging.Wait().Want(1).Stdout, "as the run was retried")
	h.WriteFile(".git/release", "")
	harness.Lacks(t, h.CLI("events", run.ID).Want(0).Stdout, "can be fast-forwarded")
	harness.Equal(t, []any{h.GetRun(run.ID).Merge, h.ReadFile("b")}, []any{api.MergeState(""), "b\n"})
	land(t, h, run.ID)
	harness.Equal(t, h.Exists("rest"), true)
}

func TestARetryThatChangesNothingLeavesNothingToMerge(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles, unsandboxed)
	run := h.Run(shell(perRun, "echo work > b; test -e "+h.Path(".git/go"))).Want(api.Failed)
	landed := land(t, h, run.ID)
	finishByRetry(h, run.ID)
	wantMerge(t, makeMerge(h, run.ID), api.MergeMerged, "already in main")
	h.Git("gc", "--quiet", "--prune=now")
	byHand(t, h, run.WorkspaceLease.Path, "echo more > b")
	land(t, h, run.ID)
	harness.Equal(t, h.ReadFile("b"), "more\n")
	harness.Equal(t, h.Git("log", "--format=", "--name-only", landed.Commit+"..main"), "b")
	harness.Equal(t, h.Git("rev-list", "--count", landed.Commit+"..main"), "1")
}

func TestYesIsToTheWorkAsTheCommandFoundIt(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{"added to": "touch .b.swp", "undone": "git checkout b", "removed": `git worktree remove --force "$PWD"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t, twoFiles, unsandboxed)
			run, merging := heldMerge(h, shell(perRun, "echo work > b"))
			before := checkoutState(t, h)
			byHand(t, h, run.WorkspaceLease.Path, change)
			h.WriteFile(".git/release", "")
			harness.Contains(t, merging.Wait().Want(1).Stderr, "the work has changed since --yes was given")
			harness.Equal(t, checkoutState(t, h), before)
		})
	}
}

// heldLaterMerge lands a run of two worktrees, adds a file to the second, and returns
// a `reeve merge --yes` of that whose check waits while the file .git/hold exists.
func heldLaterMerge(t *testing.T) (*harness.Reeve, *harness.Run, *harness.Child) {
	h := harness.Start(t, twoFiles, unsandboxed, harness.Config("permission: full"))
	run := h.Run(checked(twoWorktrees(h, "touch one", "touch two"), sh("while [ -e "+h.Path(".git/hold")+" ]; do sleep 0.02; done"))).Want(api.Completed)
	land(t, h, run.ID)
	byHand(t, h, run.Task("two").Directory, "touch more")
	h.WriteFile(".git/hold", "")
	merging := h.Launch(h.Cmd("merge", run.ID, "--yes"))
	merging.WaitFor("running the check")
	return h, run, merging
}

func TestAnEarlierLandingDoesNotPassForTheWorkThatYesWasTo(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{"undone": "rm more", "removed": `git worktree remove --force "$PWD"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, run, merging := heldLaterMerge(t)
			byHand(t, h, run.Task("two").Directory, change)
			byHand(t, h, h.Project, "rm .git/hold")
			harness.Contains(t, merging.Wait().Want(1).Stderr, "the work has changed since --yes was given")
		})
	}
}

func TestYesSucceedsIfTheWorkIsMergedByHandMeanwhile(t *testing.T) {
	t.Parallel()
	h, _, merging := heldLaterMerge(t)
	byHand(t, h, h.Project, "git merge -q --no-edit reeve/test; rm .git/hold")
	harness.Contains(t, merging.Wait().Want(0).Stdout, "already in main")
	harness.Equal(t, h.Exists("more"), true)
}

func TestRebasedWorkStaysAsItIsWhenTheBranchMoves(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles, unsandboxed)
	h.Git("commit", "--allow-empty", "-qm", "Regretted")
	run := worked(h, "true", "")
	h.Git("reset", "--quiet", "--hard", "HEAD~")
	byHand(t, h, run.WorkspaceLease.Path, "for n in One Two; do touch $n; git add $n; git commit -qm $n; done; git rebase -q --onto main HEAD~2")
	first := wantMerge(t, makeMerge(h, run.ID), api.MergeReady)

	h.Git("commit", "--allow-empty", "-qm", "Later")
	harness.Equal(t, land(t, h, run.ID).BranchCommit, first.BranchCommit)
	harness.Equal(t, h.Git("log", "--format=%s"), "Two\nOne\nLater\nBegin")
}

func TestAMergeSaysWhenItMakesOneCommitOfSeveral(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles)
	h.Git("commit", "--allow-empty", "-qm", "Mine")
	run := worked(h, "touch work", "")
	byHand(t, h, run.WorkspaceLease.Path, "git add work; git commit -q --amend -m Amended")
	harness.Contains(t, strings.Join(land(t, h, run.ID).Warnings, "\n"), "its changes become one commit")
	harness.Equal(t, h.Git("log", "--format=%s"), "Do what the tasks say.\nMine\nBegin")
}

func TestCommitsRewrittenAfterTheChecksMakeTheMergeStale(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles)
	run := worked(h, "echo work > b", "true")
	byHand(t, h, run.WorkspaceLease.Path, "touch secret; git add -A; git commit -qm One; git rm -q secret; git commit -qm Two")
	ready := makeMerge(h, run.ID)
	byHand(t, h, run.WorkspaceLease.Path, "git reset -q --soft HEAD~2; git commit -qm Squashed")
	wantMerge(t, applyMerge(h, ready), api.MergeStale, "has changed")
	land(t, h, run.ID)
	harness.Lacks(t, h.Git("log", "--stat", "main"), "secret")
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
