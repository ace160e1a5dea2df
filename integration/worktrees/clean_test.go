package worktrees_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func clean(h *harness.Reeve) (cleaned api.Cleaned) {
	h.Command("workspace.clean", nil).OK().Decode(&cleaned)
	return cleaned
}

func wantListed(t *testing.T, h *harness.Reeve, cleaned api.Cleaned, path string, removed bool, reason string) api.CleanedWorktree {
	t.Helper()
	list := cleaned.Kept
	if removed {
		list = cleaned.Removed
	}
	i := slices.IndexFunc(list, func(w api.CleanedWorktree) bool { return w.Path == path })
	if i < 0 {
		t.Fatalf("want %s with removed=%t and the reason %q, got %+v", path, removed, reason, cleaned)
	}
	harness.Contains(t, list[i].Reason, reason)
	harness.Equal(t, h.Exists(path), !removed)
	return list[i]
}

func wantClean(t *testing.T, h *harness.Reeve, path string, removed bool, reason string) api.CleanedWorktree {
	t.Helper()
	return wantListed(t, h, clean(h), path, removed, reason)
}

// byHand runs a script as a person would.
func byHand(t *testing.T, h *harness.Reeve, dir, script string) {
	t.Helper()
	person := exec.Command("sh", "-ec", script)
	person.Dir, person.Env = dir, h.Env
	if output, err := person.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

const commitAll = "git -c user.name=a -c user.email=a@example.com commit -qam work"

func TestCleanTellsLeftoversFromWork(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, unsandboxed, harness.Files{".gitignore": ".env\n.venv\n*.log\ntarget\n"})
	h.WriteFile(".env", "A=1")
	plan := checked(prepared(harness.Plan(harness.Check("do", "touch task.log")),
		sh("mkdir -p .venv/lib node_modules; touch .venv/lib/a node_modules/a new.lock; echo more >> README.md"), ".env"),
		sh("touch test.log .venv/lib/b report.xml"))
	cases := []struct {
		script  string
		removed bool
		reason  string
		path    string
	}{
		{script: "chmod 500 .venv/lib", removed: true, reason: "unchanged"},
		{script: "mkdir target .venv/__pycache__; touch target/CACHEDIR.TAG target/app .venv/__pycache__/a.pyc", removed: true, reason: "unchanged"},
		{script: commitAll + "; git branch topic", removed: true, reason: "merged into topic"},
		{script: "echo 2 > README.md; " + commitAll + "; git branch reeve/topic", reason: "HEAD has moved"},
		{script: "echo A=2 > .env", reason: `".env"`},
		{script: "touch notes.log", reason: `"notes.log"`},
		{script: "touch .venv/notes", reason: `".venv/notes"`},
		{script: "touch node_modules/notes", reason: `"node_modules/notes"`},
		{script: "echo 1 > new.lock", reason: `not merged: "new.lock"`},
		{script: "git worktree lock .", reason: "locked"},
	}
	for i, c := range cases {
		cases[i].path = h.Run(plan).Want(api.Completed).WorkspaceLease.Path
		byHand(t, h, cases[i].path, c.script)
	}

	harness.Equal(t, strings.Count(h.CLI("clean", "--dry-run").Want(0).Stdout, "Would remove"), 3)
	harness.Equal(t, listed(h), len(cases))
	cleaned := clean(h)
	for _, c := range cases {
		if kept := wantListed(t, h, cleaned, c.path, c.removed, c.reason); !c.removed {
			byHand(t, h, h.Project, kept.Discard)
		}
	}
	harness.Equal(t, []int{listed(h), len(clean(h).Kept)}, []int{0, 0})
	harness.Contains(t, h.CLI("clean").Want(0).Stderr, "No worktrees")
	harness.Contains(t, h.CLI("show").Want(0).Stdout, "removed by reeve clean")
}

func TestCleanKeepsWhatARunNeeds(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".gitignore": "dist\n"})
	waiting := h.Run(in(perRun, harness.Plan(harness.Check("do", "true"), gate("go", "do")))).Want(api.NeedsInput)
	loop := h.Wait(startFrom(h, "loop", shell(perLoop, "true"))).Want(api.Completed)
	built := h.Run(in(perRun, harness.Plan(harness.Check("build", "touch dist"), harness.Check("test", "false", "build")))).Want(api.Failed)
	other := h.NewRepo("other", harness.Files{"a": ""})
	h.AddProject(other)
	foreign := h.WithProject(other).Run(shell(perRun, "true")).Want(api.Completed)

	cleaned := clean(h)
	wantListed(t, h, cleaned, waiting.WorkspaceLease.Path, false, "has not ended")
	wantListed(t, h, cleaned, loop.WorkspaceLease.Path, false, "loop")
	harness.Equal(t, wantListed(t, h, cleaned, built.WorkspaceLease.Path, false, "a retry would need it").Discard, "reeve delete "+built.ID)
	harness.Equal(t, h.Exists(foreign.WorkspaceLease.Path), true)
	remove(h, built.ID)
	harness.Equal(t, h.Exists(built.WorkspaceLease.Path), false)
}

func TestCleanFindsWhatADeletedRunLeft(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	run := h.Run(in(perRun, harness.Plan(harness.Agent("a", h.Model.Script(write("new", "work"), mockmodel.Say("done")).Marker)))).Want(api.Completed)
	path := run.WorkspaceLease.Path
	remove(h, run.ID)
	harness.Contains(t, h.CLI("clean").Want(0).Stdout, "Kept "+path, `"new"`, "git worktree remove --force "+path)
	harness.Must(t, os.Remove(path+"/new"))
	harness.Contains(t, h.CLI("clean", "--json").Want(0).Stdout, path)
	harness.Equal(t, []any{h.Exists(path), listed(h)}, []any{false, 0})
}

func TestARetryDuringACleanGetsANewWorktree(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	notes := serveWithGit(t, h, `case "$*" in *--stage*) if rm "$NOTES/armed" 2>/dev/null; then
		"$GIT" "$@"; touch "$NOTES/held"; while [ -e "$NOTES/held" ]; do sleep 0.1; done; exit
	fi ;; esac`)
	run := h.Run(prepared(harness.Plan(harness.Check("do", sh("test -e ready && test -e "+notes+"/fixed && touch made"))), "touch ready")).Want(api.Failed)
	h.WriteFile(notes+"/armed", "")
	cleaning := h.Launch(h.Cmd("clean"))
	harness.Eventually(t, "the clean is held", func() bool { return h.Exists(notes + "/held") })

	h.WriteFile(notes+"/fixed", "")
	h.Command("workflow.retry", m{"runID": run.ID, "taskID": "do"}).OK()
	h.WaitFor(run.ID, func(run *harness.Run) bool { return run.Task("do").Attempt > 1 })
	harness.Must(t, os.Remove(notes+"/held"))
	harness.Contains(t, cleaning.Wait().Want(0).Stdout, "Removed")
	lease := h.Wait(run.ID).Want(api.Completed).WorkspaceLease
	harness.Equal(t, []any{lease.State, h.Exists(lease.Path + "/made")}, []any{"retained", true})
}

func TestCleanFinishesARemovalThatWasCutShort(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	path := h.Run(shell(perRun, "echo work > README.md")).Want(api.Completed).WorkspaceLease.Path
	byHand(t, h, path, commitAll+"; git branch topic")
	harness.Must(t, os.Rename(path, path+".removed"))

	wantClean(t, h, path, true, "cut short")
	left, err := filepath.Glob(path + "*")
	harness.Must(t, err)
	harness.Equal(t, []int{len(left), listed(h)}, []int{0, 0})
}

func TestCleanAfterMergingAHugeFileAndARemovedSubmodule(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, unsandboxed)
	byHand(t, h, h.Project, "mkdir mod; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),mod; git commit -qm Submodule")
	run := worked(h, "dd if=/dev/null of=huge bs=1048576 seek=33", "")
	shown := h.CLI("diff").Want(0).Stderr
	harness.Contains(t, shown, "huge is not compared")
	harness.Lacks(t, shown, "changed no file")
	byHand(t, h, run.WorkspaceLease.Path, "rmdir mod")

	harness.Equal(t, land(t, h, run.ID).FileCount, 2)

	wantClean(t, h, run.WorkspaceLease.Path, true, "merged into main")
}

func TestCleanRemovesAMergedWorktreeAndItsBranch(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".gitignore": ".env\n"})
	h.Git("config", "user.name", "a")
	h.Git("config", "user.email", "a@example.com")
	h.WriteFile(".env", "A=1")
	h.Git("branch", "reeve/mine")
	plan := checked(prepared(harness.Plan(writer(h, "add", "new")), sh("mkdir node_modules; touch node_modules/a new.lock"), ".env"),
		sh("test -e .env && test -e node_modules/a && touch report.xml"))
	run := h.Run(plan).Want(api.Completed)
	path, ref := run.WorkspaceLease.Path, m{"runID": run.ID}

	ready := h.Command("workflow.merge", ref).OK()
	harness.Equal(t, ready.Strings("files.#.path"), []string{"new"})
	wantClean(t, h, path, false, "not merged")
	harness.Equal(t, h.Git("rev-parse", ready.Str("branch")), ready.Str("branchCommit"))
	harness.Equal(t, h.Command("workflow.merge.apply", ref.With("commit", ready.Str("commit"))).OK().Str("state"), "merged")
	harness.Equal(t, run.Receipt.Tree, h.Git("rev-parse", "HEAD^{tree}"))

	h.WriteFile(path+"/.env", "A=2")
	cleaned := clean(h)
	wantListed(t, h, cleaned, path, false, `".env"`)
	harness.Equal(t, cleaned.Branches, []string{ready.Str("branch")})
	harness.Equal(t, h.Git("for-each-ref", "--format=%(refname:short)", "refs/heads/reeve"), "reeve/mine")

	harness.Must(t, os.Remove(path+"/.env"))
	h.WriteFile(path+"/new", "later")
	wantClean(t, h, path, false, "not merged")
	h.WriteFile(path+"/new", "add")
	wantClean(t, h, path, true, "merged into")
	harness.Equal(t, h.Command("workflow.merge", ref).OK().Str("state"), "merged")
	harness.Contains(t, h.CLI("diff").Stderr, "removed")
	harness.Contains(t, h.CLI("show").Want(0).Stdout, "removed by reeve clean")
}
