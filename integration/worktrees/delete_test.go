package worktrees_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func TestDeleteRemovesOnlyAWorktreeWithNoWork(t *testing.T) {
	t.Parallel()
	const commit = "git -c user.name=a -c user.email=a@example.com commit --allow-empty -qm work"
	for name, c := range map[string]struct {
		script         string
		folder, record bool
	}{
		"untouched":               {"touch README.md; mkdir empty", false, false},
		"vanished":                {`rm -r "$PWD"`, false, false},
		"vanished after a commit": {commit + `; rm -r "$PWD"`, false, true},
		"moved":                   {`git worktree move . "$PWD-moved"`, false, true},
		"modified":                {"echo more >> README.md", true, true},
		"untracked":               {"touch new", true, true},
		"ignored":                 {"touch a.o", true, true},
		"committed":               {commit, true, true},
		"locked":                  {"git worktree lock .", true, true},
		"assumed unchanged":       {"git update-index --assume-unchanged README.md; echo more >> README.md", true, true},
		"in a submodule":          {"touch module/new", true, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t, harness.Files{".gitignore": "*.o\n"})
			h.Git("update-index", "--add", "--cacheinfo", "160000,"+h.Git("rev-parse", "HEAD")+",module")
			h.Git("commit", "-qm", "Add a submodule")
			h.Git("config", "status.showUntrackedFiles", "no")
			run := h.Run(shell(perRun, "true")).Want(api.Completed)
			path := run.WorkspaceLease.Path
			person := exec.Command("sh", "-ec", c.script)
			person.Dir, person.Env = path, h.Env
			harness.Must(t, person.Run())

			h.Do(h.Request(http.MethodDelete, "/workflow/"+run.ID, nil)).OK()

			left, err := filepath.Glob(path + ".*")
			harness.Must(t, err)
			harness.Equal(t, []bool{h.Exists(path), listed(h) == 1, len(left) == 0}, []bool{c.folder, c.record, true})
		})
	}
}

func TestDeleteRemovesAHalfMadeWorktreeUnlessItHasOtherFiles(t *testing.T) {
	t.Parallel()
	for _, added := range []bool{false, true} {
		h := harness.New(t)
		id, path := startUntilCut(t, h, cutOff("read-tree", halfCheckout), shell(perRun, "true"))
		h.Command("workflow.stop", m{"runID": id}).OK()
		if added {
			h.WriteFile(path+"/mine", "")
		}
		remove(h, id)
		harness.Equal(t, h.Exists(path), added)
	}
}

func TestALoopsWorktreeGoesWithItsLastRun(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	worked := h.Wait(startFrom(h, "loop", shell(perLoop, "true"))).Want(api.Completed)
	h.Git("commit", "--allow-empty", "-qm", "Later")
	waiting := h.Wait(startFrom(h, "loop", in(perLoop, harness.Plan(gate("go"))))).Want(api.NeedsInput)

	remove(h, worked.ID)
	harness.Equal(t, h.Exists(worked.WorkspaceLease.Path), true)
	remove(h, approve(h, waiting.ID, "go").ID)
	harness.Equal(t, []any{h.Exists(worked.WorkspaceLease.Path), listed(h)}, []any{false, 0})
}

func TestALoopsWorkOutlivesItsRuns(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	remove(h, h.Wait(startFrom(h, "loop", shell(perLoop, "echo work > README.md"))).ID)
	harness.Equal(t, h.Wait(startFrom(h, "loop", shell(perLoop, "cat README.md"))).Output("do"), "work\n")
}

// deleteUntilHeld begins to delete a run of a loop, and returns once its worktree has
// been found clean but not yet removed. Removing the returned file lets that go on.
func deleteUntilHeld(t *testing.T, h *harness.Reeve) (path, held string) {
	t.Helper()
	held = filepath.Join(serveWithGit(t, h, `case "$*" in *--stage*) if mkdir "$NOTES/once"; then
		"$GIT" "$@"; touch "$NOTES/held"; while [ -e "$NOTES/held" ]; do sleep 0.1; done; exit
	fi ;; esac`), "held")
	run := h.Wait(startFrom(h, "loop", shell(perLoop, "true"))).Want(api.Completed)
	request := h.Request(http.MethodDelete, "/workflow/"+run.ID, nil)
	go func() {
		if response, err := http.DefaultClient.Do(request); err == nil { // a crash gives no answer
			_ = response.Body.Close()
		}
	}()
	harness.Eventually(t, "the deletion is held", func() bool { return h.Exists(held) })
	return run.WorkspaceLease.Path, held
}

func TestAStartDuringADeleteKeepsItsWork(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	path, held := deleteUntilHeld(t, h)
	id := startFrom(h, "loop", shell(perLoop, "touch made"))
	h.WaitFor(id, func(run *harness.Run) bool { return run.Task("do").Attempt > 0 })
	harness.Must(t, os.Remove(held))
	h.Wait(id).Want(api.Completed)
	harness.Equal(t, h.Git("-C", path, "status", "--porcelain"), "?? made")
}

func TestADeleteIsFinishedAfterACrash(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	path, _ := deleteUntilHeld(t, h)
	h.Kill()
	h.Serve()
	harness.Eventually(t, "the worktree is removed", func() bool { return !h.Exists(path) && listed(h) == 0 })
}
