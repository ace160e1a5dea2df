package worktrees_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

const many = 32

func TestOneRunMakesManyAtOnce(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("limits: {tasks_per_run: 64, concurrent_tasks: 32}"))
	hold := mockmodel.NewHold()
	list, each := mapOver(h, many, in(perRun, m{"prompt": h.Model.Script(mockmodel.Say("done").After(hold)).Marker}))
	id := h.StartRun(harness.Plan(list, each).With("maxConcurrent", many))
	for range many {
		harness.Await(t, hold.Arrived) // writers all, and none waits for another's lock
	}
	hold.Release()
	run := h.Wait(id).Want(api.Completed)

	for i := range many {
		harness.Equal(t, h.ReadFile(run.Task(fmt.Sprint("each-", i+1)).Directory+"/README.md"), h.ReadFile("README.md"))
	}
	harness.Equal(t, listed(h), many)
	remove(h, id)
	harness.Equal(t, listed(h), 0)
}

func TestManyRunsRegisterInTurnAndCheckOutTogether(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	// A registration fails if another is under way, and no checkout ends before all have begun.
	serveWithGit(t, h, fmt.Sprintf(`case "$*" in
	*"worktree add"*) mkdir "$NOTES/adding" && "$GIT" "$@" && rmdir "$NOTES/adding"; exit ;;
	*read-tree*) touch "$NOTES/at-${PWD##*/}"; all() { [ $# = %d ]; }; until all "$NOTES"/at-*; do sleep 1; done ;;
	esac`, many))
	ids := make([]string, many)
	var starts sync.WaitGroup
	for i := range ids {
		starts.Go(func() { ids[i] = h.StartRun(shell(perRun, "ls")) })
	}
	starts.Wait()
	for _, id := range ids {
		harness.Equal(t, h.Wait(id).Want(api.Completed).Output("do"), "README.md\n")
	}
	harness.Equal(t, listed(h), many)
}

// cutOff is a git script that, the first time it gets a command, does part of it and hangs.
func cutOff(command, part string) string {
	return `for last; do path=$before before=$last; done
	case "$*" in *"` + command + `"*) [ -e "$NOTES/cut" ] || { ` + part + `; touch "$NOTES/cut"; exec sleep 4000; } ;; esac`
}

const (
	tearRecord   = `"$GIT" "$@"; cd ".git/worktrees/${path##*/}"; : > commondir; echo initializing > locked`
	halfCheckout = `echo half > README.md; touch "$("$GIT" rev-parse --git-dir)/index.lock"`
)

func startUntilCut(t *testing.T, h *harness.Reeve, script string, plan m) (runID, path string) {
	t.Helper()
	notes := serveWithGit(t, h, script)
	runID = h.StartRun(plan)
	harness.Eventually(t, "git hangs", func() bool { return h.Exists(filepath.Join(notes, "cut")) })
	return runID, h.GetRun(runID).WorkspaceLease.Path
}

func TestMakingGoesOnAfterACrash(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"before registering": cutOff("worktree add", "true"),
		"with a bare record": cutOff("worktree add", `mkdir ".git/worktrees/${path##*/}"; touch ".git/worktrees/${path##*/}/locked"`),
		"with a torn record": cutOff("worktree add", tearRecord),
		"after registering":  cutOff("worktree add", `"$GIT" "$@"`),
		"during checkout":    cutOff("read-tree", halfCheckout),
		"after checkout":     cutOff("read-tree", `"$GIT" "$@"`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.New(t, harness.Files{"README.md": "whole"})
			id, _ := startUntilCut(t, h, script, shell(perRun, "git status --short; cat README.md"))
			h.Kill()
			h.Serve()
			run := h.Wait(id).Want(api.Completed)
			harness.Equal(t, []any{run.Output("do"), run.Task("do").Attempt, listed(h)}, []any{"whole", 1, 1})
		})
	}
}

func TestOneRunsTornRecordDoesNotStopAnother(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	id, _ := startUntilCut(t, h, cutOff("worktree add", tearRecord), shell(perRun, "true"))
	h.Command("workflow.stop", m{"runID": id}).OK()
	h.Kill()
	h.Serve()
	h.Run(shell(perRun, "true")).Want(api.Completed)
}

func TestACrashLeavesWorkAsItIs(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	script := h.Model.Script(mockmodel.Bash("sh -c 'echo work > README.md'"), mockmodel.Say("done").After(hold))
	id := h.StartRun(in(perRun, harness.Plan(harness.Agent("work", script.Marker), harness.Check("look", "cat README.md", "work"))))
	harness.Await(t, hold.Arrived)
	h.Kill()
	hold.Release()
	h.Serve()
	harness.Equal(t, h.Wait(id).Want(api.Completed).Output("look"), "work\n")
}

func TestAFailedCheckoutFailsTheAttemptAndARetryFinishesIt(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".gitattributes": "a filter=broken\n", "a": "text"})
	h.Git("config", "filter.broken.smudge", "false")
	h.Git("config", "filter.broken.required", "true")
	run := h.Run(shell(perRun, "cat a"))
	wantEnvironmentFailure(t, run, "do", run.WorkspaceLease.Path, "filter broken failed")

	h.Git("config", "--remove-section", "filter.broken")
	h.Post("/workflow/"+run.ID+"/retry-task", m{"taskID": "do"}).OK()
	harness.Equal(t, h.Wait(run.ID).Want(api.Completed).Output("do"), "text")
}

func TestFilesInTheWayAreLeftAlone(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	run := h.Run(in(perRun, harness.Plan(gate("go"), harness.Check("do", "true", "go"))))
	file := h.WriteFile(run.WorkspaceLease.Path+"/README.md", "mine")
	wantEnvironmentFailure(t, approve(h, run.ID, "go"), "do", "not a worktree")
	remove(h, run.ID)
	harness.Equal(t, h.ReadFile(file), "mine")
}

func TestAVanishedWorktreeFailsTheRunsThatWorkedInIt(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plan := in(perLoop, harness.Plan(harness.Check("work", "touch made"), gate("go", "work"), harness.Check("do", "true", "go")))
	first, second := h.Wait(startFrom(h, "loop", plan)), h.Wait(startFrom(h, "loop", plan))
	path := first.WorkspaceLease.Path
	harness.Must(t, os.RemoveAll(path))
	wantEnvironmentFailure(t, approve(h, first.ID, "go"), "do", path, "was removed", "put it back")

	harness.Equal(t, h.Wait(startFrom(h, "loop", shell(perLoop, "ls"))).Output("do"), "README.md\n")
	wantEnvironmentFailure(t, approve(h, second.ID, "go"), "do", path, "was removed", "made it anew; start a new run")
}

func TestAWorktreeThatIsPutBackLetsItsRunGoOn(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	run := h.Run(in(perRun, harness.Plan(harness.Check("work", "touch made"), gate("go", "work"), harness.Check("do", "ls made", "go"))))
	path, aside := run.WorkspaceLease.Path, run.WorkspaceLease.Path+".aside"
	harness.Must(t, os.Rename(path, aside))
	wantEnvironmentFailure(t, approve(h, run.ID, "go"), "do", path, "put it back and retry")

	harness.Must(t, os.Rename(aside, path))
	h.Post("/workflow/"+run.ID+"/retry-task", m{"taskID": "do"}).OK()
	harness.Equal(t, h.Wait(run.ID).Want(api.Completed).Output("do"), "made\n")
}

func TestAVanishedWorktreeIsNotVerified(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	run := h.Run(in(perRun, harness.Plan(harness.Check("work", "true"), gate("go", "work"))).With("contract", harness.Raw(`{
		"criteria": [{"id": "a", "text": "A."}], "checks": [{"id": "c", "command": "true", "covers": ["a"]}], "maxRepairs": 0}`)))
	harness.Must(t, os.RemoveAll(run.WorkspaceLease.Path))
	check := approve(h, run.ID, "go").Receipt.Checks[0]
	harness.Equal(t, check.Passed, false)
	harness.Contains(t, check.Output, "was removed")
}

func TestMakingLeavesTheRepositorysConfigAlone(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	h.Git("config", "worktree.useRelativePaths", "true")
	before := h.ReadFile(".git/config")
	h.Run(shell(perRun, "git status")).Want(api.Completed)
	harness.Equal(t, h.ReadFile(".git/config"), before)
}
