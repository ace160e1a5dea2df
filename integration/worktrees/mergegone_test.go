package worktrees_test

import (
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func TestNothingIsMergedOfAWorktreeThatIsGone(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]string{"undone and cleaned": "rm junk", "discarded": `git worktree remove --force "$PWD"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t, twoFiles)
			run := h.Run(twoWorktrees(h, "touch junk", "touch good")).Want(api.Completed)
			ready := wantMerge(t, makeMerge(h, run.ID), api.MergeReady)
			byHand(t, h, run.Task("one").Directory, remove)
			clean(h)
			wantMerge(t, applyMerge(h, ready), api.MergeStale, "has been removed")
			harness.Contains(t, strings.Join(land(t, h, run.ID).Warnings, "\n"), "nothing of it is merged; what an earlier merge found there is the commit")
			harness.Equal(t, []bool{h.Exists("junk"), h.Exists("good")}, []bool{false, true})
		})
	}
}

func TestTheAttemptBeforeDoesNotStandInForARetryWhoseWorktreeIsGone(t *testing.T) {
	t.Parallel()
	for _, landed := range []bool{false, true} {
		h := harness.Start(t, twoFiles, unsandboxed)
		run := h.Run(halfDone(h)).Want(api.Failed)
		if earlier := makeMerge(h, run.ID); landed {
			wantMerge(t, applyMerge(h, earlier), api.MergeMerged)
		}
		finishByRetry(h, run.ID)
		h.Git("worktree", "remove", "--force", run.WorkspaceLease.Path)
		harness.Contains(t, strings.Join(wantMerge(t, makeMerge(h, run.ID), api.MergeEmpty).Warnings, "\n"), "has been removed")
	}
}

func TestTheBranchThatAloneHasARemovedWorktreesWorkIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]string{"as it was merged": "true", "after a merge that made no branch": "echo clash > two"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t, twoFiles)
			run := h.Run(twoWorktrees(h, "echo 1 > one", "echo 2 > two")).Want(api.Completed)
			h.CLI("merge", run.ID, "--branch").Want(0)
			both := h.Git("rev-parse", "reeve/test")
			byHand(t, h, run.Task("one").Directory, edit)
			makeMerge(h, run.ID)
			h.Git("worktree", "remove", "--force", run.Task("one").Directory)

			landed := land(t, h, run.ID)
			harness.Equal(t, landed.Branch, "reeve/test-2")
			harness.Contains(t, strings.Join(landed.Warnings, "\n"), "the branch reeve/test is left as it is")
			clean(h)
			harness.Equal(t, h.Git("for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads/reeve"), "reeve/test "+both)
			harness.Equal(t, []bool{h.Exists("one"), h.Exists("two")}, []bool{false, true})
		})
	}
}

func TestWorkThatWaitsOnABranchIsNamedAfterItsWorktreeIsCleaned(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles)
	run := worked(h, "echo work > b", "")
	h.CLI("merge", run.ID, "--branch").Want(0)
	h.Git("branch", "proposed", "reeve/test")
	wantClean(t, h, run.WorkspaceLease.Path, true, "merged into proposed")
	for range 2 {
		harness.Contains(t, wantMerge(t, makeMerge(h, run.ID), api.MergeEmpty, "removed").Next, "git merge reeve/test")
	}
	h.Git("merge", "proposed")
	wantMerge(t, makeMerge(h, run.ID), api.MergeMerged, "already in main")
}

func TestACleanedRetryIsNotSaidToHaveMadeNoChange(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles, unsandboxed)
	run := h.Run(shell(perRun, "echo work > b; test -e "+h.Path(".git/go"))).Want(api.Failed)
	land(t, h, run.ID)
	finishByRetry(h, run.ID)
	wantClean(t, h, run.WorkspaceLease.Path, true, "merged into main")
	harness.Equal(t, wantMerge(t, makeMerge(h, run.ID), api.MergeEmpty, "removed", "your branches").Next, "")
}

func TestAnEarlierLandingIsNotSaidToHoldARemovedWorktreesLaterWork(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles)
	run := h.Run(twoWorktrees(h, "touch one", "touch two")).Want(api.Completed)
	land(t, h, run.ID)
	byHand(t, h, run.Task("two").Directory, "touch more")
	h.CLI("merge", run.ID, "--branch").Want(0)
	h.Git("worktree", "remove", "--force", run.Task("two").Directory)
	harness.Contains(t, wantMerge(t, makeMerge(h, run.ID), api.MergeMerged, "except that of a removed worktree").Next, "git merge reeve/test")
}

func TestWorkThatWasSeenUndoneIsNotOffered(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles)
	run := worked(h, "touch junk", "")
	wantMerge(t, makeMerge(h, run.ID), api.MergeReady)
	byHand(t, h, run.WorkspaceLease.Path, "rm junk")
	wantMerge(t, makeMerge(h, run.ID), api.MergeEmpty)
	clean(h)
	harness.Equal(t, wantMerge(t, makeMerge(h, run.ID), api.MergeEmpty, "removed").Next, "")
}
