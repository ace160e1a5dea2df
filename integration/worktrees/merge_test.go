package worktrees_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

var twoFiles = harness.Files{"a": "1\n2\n3\n4\n5\n6\n7\n", "b": "b\n", ".gitignore": "*.env\n"}

// worked returns a completed run of a script in a worktree. Its contract has the check, if one is given.
func worked(h *harness.Reeve, script, check string) *harness.Run {
	plan := shell(perRun, script)
	if check != "" {
		plan = checked(plan, check)
	}
	return h.Run(plan).Want(api.Completed)
}

func makeMerge(h *harness.Reeve, runID string) (merge api.Merge) {
	h.Command(api.CommandWorkflowMerge, m{"runID": runID}).OK().Decode(&merge)
	return merge
}

func applyMerge(h *harness.Reeve, ready api.Merge) (merge api.Merge) {
	h.Command(api.CommandWorkflowMergeApply, m{"runID": ready.RunID, "commit": ready.Commit}).OK().Decode(&merge)
	return merge
}

func latestMerge(h *harness.Reeve, runID string) (merge api.Merge) {
	h.Command(api.CommandWorkflowMergeGet, m{"runID": runID}).OK().Decode(&merge)
	return merge
}

func wantMerge(t *testing.T, merge api.Merge, state api.MergeState, reason ...string) api.Merge {
	t.Helper()
	if merge.State != state {
		t.Fatalf("the merge should be %s, but is %s: %s\n%+v", state, merge.State, merge.Reason, merge)
	}
	harness.Contains(t, merge.Reason, reason...)
	return merge
}

func land(t *testing.T, h *harness.Reeve, runID string) api.Merge {
	t.Helper()
	return wantMerge(t, applyMerge(h, wantMerge(t, makeMerge(h, runID), api.MergeReady)), api.MergeMerged)
}

// checkoutState is all that a user can see of their checkout: HEAD, the index, and every file and folder.
func checkoutState(t *testing.T, h *harness.Reeve) string {
	t.Helper()
	var state strings.Builder
	state.WriteString(h.Git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD") + "\n" + h.Git("ls-files", "--stage", "-v") + "\n")
	harness.Must(t, filepath.WalkDir(h.Project, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		text, _ := os.ReadFile(path) // a folder has none
		fmt.Fprintf(&state, "%s %v %q\n", path, info.Mode(), text)
		return err
	}))
	return state.String()
}

func wantNoTraces(t *testing.T, h *harness.Reeve) {
	t.Helper()
	for _, pattern := range []string{".git/*.lock", ".git/refs/heads/*.lock", ".git/refs/heads/*/*.lock", ".git/reeve-*", ".reeve-*", ".git/worktrees/*-merge-*", h.Home + "/worktrees/*/*-merge-*"} {
		if left, _ := filepath.Glob(h.Path(pattern)); left != nil {
			t.Fatalf("the merge left %v", left)
		}
	}
}

func TestMergeLandsCheckedWorkOnTopOfHEAD(t *testing.T) {
	harness.EachBackend(t, func(t *testing.T, backend string) {
		h := harness.Start(t, twoFiles, harness.Files{"dir/x": "x", "file": "f"}, harness.Config("sandbox: {mode: "+backend+"}"))
		h.WriteFile("my.env", "secret")
		plan := shell(perRun, "sed s/1/one/ a > t; mv t a; rm -r b dir file; echo d > dir; mkdir file; echo n > file/new; chmod +x file/new; ln -s a link")
		plan = checked(prepared(plan, "touch built", "my.env"), sh(`cat my.env built && ls && echo "said $WORD" | tee report`))
		run := h.Run(plan.With("name", "Fix it")).Want(api.Completed)
		worktree := func() string { return h.Git("-C", run.WorkspaceLease.Path, "status", "--porcelain=v2", "--branch") }
		before := worktree()
		byHand(t, h, h.Project, "sed s/7/seven/ a > t; mv t a; mkdir .reeve; touch later .reeve/project.yaml; git add a later; git commit -qm Later; echo mine >> README.md; touch staged; git add staged")

		cmd := h.Cmd("merge", "--yes")
		cmd.Env = append(cmd.Env, "WORD=hello")
		result := h.Launch(cmd).Wait().Want(0)

		harness.Contains(t, result.Stderr, run.ID, "reeve/fix-it into main", "file/new", "said hello", "verified", "not committed: built, report", "reeve clean")
		harness.Contains(t, result.Stdout, "Merged: main was fast-forwarded")
		harness.Contains(t, latestMerge(h, run.ID).Checks[0].Output, "secret", "later")
		harness.Equal(t, h.Git("log", "--format=%s"), "Do what the tasks say.\nLater\nBegin")
		harness.Contains(t, h.Git("log", "-1", "--format=%b"), "Reeve-Run: "+run.ID, "Reeve-Receipt: "+run.Receipt.ID+" (verified)")
		harness.Equal(t, h.Git("show", "--format=", "--name-status", "--no-renames"), "M\ta\nD\tb\nA\tdir\nD\tdir/x\nD\tfile\nA\tfile/new\nA\tlink")
		harness.Equal(t, h.ReadFile("link"), "one\n2\n3\n4\n5\n6\nseven\n")
		harness.Equal(t, h.Git("diff-files", "--name-only"), "README.md")
		harness.Equal(t, h.Git("status", "--short"), "M README.md\nA  staged\n?? .reeve/")
		harness.Equal(t, worktree(), before)
		harness.Contains(t, h.CLI("events", run.ID).Want(0).Stdout, "main was fast-forwarded")
		harness.Equal(t, h.Wait(run.ID).UpdatedAt, run.UpdatedAt)
		wantNoTraces(t, h)

		byHand(t, h, h.Project, "echo uno > a; git commit -qm More a")
		harness.Contains(t, h.CLI("merge", run.ID).Want(0).Stdout, "already in main")
		h.Git("worktree", "lock", run.WorkspaceLease.Path)
		harness.Equal(t, len(clean(h).Branches), 0)
		h.Git("worktree", "unlock", run.WorkspaceLease.Path)
		harness.Contains(t, h.CLI("clean", "--dry-run").Want(0).Stdout, "reeve/fix-it")
		wantClean(t, h, run.WorkspaceLease.Path, true, "merged into main")
		harness.Equal(t, h.Git("branch", "--list", "reeve/*"), "")
		wantMerge(t, makeMerge(h, run.ID), api.MergeMerged, "already")
	})
}

func twoWorktrees(h *harness.Reeve, first, second string) m {
	task := func(id, script string) m {
		return in(perRun, harness.Agent(id, h.Model.Script(mockmodel.Bash(script), mockmodel.Say("done")).Marker))
	}
	return harness.Plan(task("one", first), task("two", second))
}

func TestARunIsListedAsMergedUntilItWorksAgain(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles)
	run := h.Run(shell(perRun, "echo more >> b; false")).Want(api.Failed)
	ready := wantMerge(t, makeMerge(h, run.ID), api.MergeReady)
	harness.Equal(t, h.GetRun(run.ID).Merge, api.MergeReady)
	wantMerge(t, applyMerge(h, ready), api.MergeMerged)
	h.Kill()
	h.Serve()
	harness.Contains(t, h.CLI("list").Want(0).Stdout, "merged")

	h.CLI("retry", run.ID).Want(0)
	harness.Equal(t, h.Wait(run.ID).Merge, "")
}

func TestWorktreesThatFailTogetherAreNotMerged(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("permission: full"))
	const atMostOne = `test $(ls | grep -c port) -lt 2`
	run := h.Run(checked(twoWorktrees(h, "touch port1", "touch port2"), sh(atMostOne))).Want(api.Completed)
	byHand(t, h, run.Task("one").Directory, atMostOne)
	byHand(t, h, run.Task("two").Directory, atMostOne)
	before := checkoutState(t, h)

	harness.Contains(t, h.CLI("merge", run.ID, "--yes").Want(1).Stdout, "failed on the merged tree")

	rejected := wantMerge(t, latestMerge(h, run.ID), api.MergeRejected)
	h.Command(api.CommandWorkflowMergeApply, m{"runID": run.ID, "commit": rejected.Commit}).Fails(http.StatusBadRequest, api.InvalidTransition)
	harness.Equal(t, checkoutState(t, h), before)
	wantNoTraces(t, h)

	byHand(t, h, run.Task("two").Directory, "mv port2 socket")
	h.WriteFile("unrelated", "")
	harness.Equal(t, land(t, h, run.ID).Warnings, []string{"the receipt does not speak for what these tasks did in worktrees of their own: one, two"})
	harness.Equal(t, h.Git("log", "-2", "--format=%(trailers:key=Reeve-Task,valueonly,separator=)", "--name-only"), "two\n\nsocket\none\n\nport1")
}

func TestAConflictIsSettledAsTheMergeAdvises(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles, harness.Config("permission: full"))
	run := h.Run(twoWorktrees(h, "echo one > b", "echo two > b; echo run > a")).Want(api.Completed)
	byHand(t, h, h.Project, "echo mine > a; git commit -qam Mine")
	before := checkoutState(t, h)
	for _, round := range []struct{ file, reason string }{{"b", "another of the run's"}, {"a", "conflicts with main"}} {
		conflict := wantMerge(t, makeMerge(h, run.ID), api.MergeConflict, round.reason)
		harness.Equal(t, conflict.Conflicts, []string{round.file})
		harness.Equal(t, checkoutState(t, h), before)
		wantNoTraces(t, h)
		advice := strings.Split(conflict.Next, "\n")
		byHand(t, h, run.Task("two").Directory, advice[1]+" && ! "+advice[2])
		wantMerge(t, makeMerge(h, run.ID), api.MergeObstructed, "a merge is in progress in the worktree")
		byHand(t, h, run.Task("two").Directory, "echo both > "+round.file+"; git commit -qam Resolve")
	}
	land(t, h, run.ID)
	harness.Equal(t, h.ReadFile("a")+h.ReadFile("b"), "both\nboth\n")
}

func TestAConflictBringsNoDroppedCommitBack(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, unsandboxed, twoFiles)
	byHand(t, h, h.Project, "touch regretted; git add regretted; git commit -qm Regretted")
	run := worked(h, "echo run > b", "")
	byHand(t, h, h.Project, "git reset -q --hard HEAD~; echo mine > b; git commit -qam Mine")

	advice := strings.Split(wantMerge(t, makeMerge(h, run.ID), api.MergeConflict).Next, "\n")
	byHand(t, h, run.WorkspaceLease.Path, advice[1]+" && ! "+advice[2]+" && echo both > b && git add b && GIT_EDITOR=true git rebase --continue")
	h.Git("commit", "--allow-empty", "-qm", "Later")
	land(t, h, run.ID)

	harness.Equal(t, h.ReadFile("b"), "both\n")
	harness.Equal(t, h.Git("log", "--format=%s"), "Do what the tasks say.\nLater\nMine\nBegin")
}

func TestMergeOfFilesThatPredateTheirAttributes(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"edited.bat": "a\r\n", "other.bat": "b\r\n"})
	byHand(t, h, h.Project, "echo '*.bat text eol=crlf' > .gitattributes; git add .gitattributes; git commit -qm Attributes")
	run := worked(h, "cat other.bat >> edited.bat; touch other.bat", "")
	harness.Equal(t, changed(h, run.ID), "modified edited.bat")
	h.Git("commit", "--allow-empty", "-qm", "Later")

	harness.Equal(t, land(t, h, run.ID).FileCount, 1)

	harness.Equal(t, h.ReadFile("edited.bat"), "a\r\nb\r\n")
	wantClean(t, h, run.WorkspaceLease.Path, true, "merged into main")
}

func TestAProtectedFileThatAPersonAcceptedIsMerged(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested)
	run := h.Run(in(perRun, guarded(0, fixer(h, mockmodel.Bash("echo true > tests/run.sh"))))).Want(api.Blocked)
	h.Command("workflow.accept", m{"runID": run.ID, "reason": "it is meant"}).OK()
	h.Wait(run.ID).Want(api.Completed)

	later := h.WriteFile(run.WorkspaceLease.Path+"/tests/later", "")
	harness.Equal(t, wantMerge(t, makeMerge(h, run.ID), api.MergeRejected).Protected, []string{"tests/later"})
	harness.Must(t, os.Remove(later))
	harness.Contains(t, strings.Join(land(t, h, run.ID).Warnings, "\n"), "with which the run was accepted: tests/run.sh")
}

func TestMergeLeavesACheckoutThatCannotTakeIt(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, unsandboxed, twoFiles, harness.Files{"dir/x": "x"})
	run := worked(h, "echo new > a; rm -r b dir; mkdir sub; touch dir new sub/new kept.env; echo > .gitignore", "")
	for _, c := range []struct{ script, reason string }{
		{"echo mine >> a", "work in a"},
		{"echo mine >> a; git add a; git show HEAD:a > a", "work in a"},
		{"git update-index --assume-unchanged b; echo mine >> b", "work in b"},
		{"touch new", "work in new"},
		{"echo mine > kept.env", "work in kept.env"},
		{"echo mine > dir/my.env", "work in dir/my.env"},
		{"ln -s dir sub", "work in sub"},
		{"touch sub; git add sub; rm sub", "work in sub/new"},
		{"git checkout -q --detach", "HEAD is detached"},
		{"git checkout -qb other", "now on other"},
		{"git rev-parse HEAD > .git/MERGE_HEAD", "a merge is in progress"},
		{"GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD", "a rebase is in progress"},
		{"touch .git/index.lock", "another git command"},
	} {
		ready := wantMerge(t, makeMerge(h, run.ID), api.MergeReady)
		byHand(t, h, h.Project, c.script)
		before, index := checkoutState(t, h), h.ReadFile(".git/index")

		refused := wantMerge(t, applyMerge(h, ready), api.MergeObstructed, c.reason)

		harness.Contains(t, refused.Next, "reeve merge "+run.ID)
		harness.Equal(t, checkoutState(t, h), before)
		harness.Equal(t, h.ReadFile(".git/index") == index, true)
		harness.Equal(t, h.Exists(".git/index.lock"), c.reason == "another git command")
		byHand(t, h, h.Project, "rm -rf .git/index* .git/rebase-merge; git reset -q --hard; git checkout -q main; git clean -qfdx")
		wantNoTraces(t, h)
	}
	h.WriteFile("new", "mine")
	harness.Equal(t, wantMerge(t, makeMerge(h, run.ID), api.MergeObstructed).InTheWay, []string{"new"})
}

func TestMergeKeepsCommitsAndBranches(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, unsandboxed, twoFiles)
	h.Git("branch", "reeve/test")
	run := worked(h, "touch first", "")
	byHand(t, h, run.WorkspaceLease.Path, "git add first; git commit -qm First --author 'Ann <ann@example.com>'; touch second")
	base := h.Git("rev-parse", "HEAD")

	harness.Contains(t, h.CLI("merge", run.ID, "--branch", "-m", "My words").Want(0).Stdout, "reeve/test-2")
	harness.Equal(t, h.Git("rev-parse", "HEAD", "reeve/test"), base+"\n"+base)
	harness.Equal(t, h.Git("log", "--format=%s", "reeve/test-2"), "My words\nFirst\nBegin")

	byHand(t, h, run.WorkspaceLease.Path, "touch third")
	harness.Equal(t, makeMerge(h, run.ID).Branch, "reeve/test-2")
	h.Git("branch", "-f", "reeve/test-2", base)
	moved := makeMerge(h, run.ID)
	harness.Equal(t, moved.Branch, "reeve/test-3")
	harness.Contains(t, strings.Join(moved.Warnings, "\n"), "you have moved the branch reeve/test-2", "no checks", "its receipt says unverified")

	h.Git("worktree", "add", "-q", filepath.Join(h.Root, "look"), "reeve/test-3")
	byHand(t, h, run.WorkspaceLease.Path, "touch fourth")
	h.Git("commit", "--allow-empty", "-qm", "Later")
	harness.Equal(t, land(t, h, run.ID).Branch, "reeve/test-4")
	harness.Equal(t, h.Git("rev-parse", "reeve/test-2", "reeve/test-3"), base+"\n"+moved.BranchCommit)
	harness.Equal(t, h.Git("log", "--format=%an: %s"), "Test: My words\nAnn: First\nTest: Later\nTest: Begin")
}

func TestALoopsWorktreeIsMergedRunAfterRun(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, unsandboxed, twoFiles)
	var last string
	for _, word := range []string{"first", "second", "b"} {
		last = h.Wait(startFrom(h, "ses_1", shell(perLoop, "echo "+word+" > b"))).Want(api.Completed).ID
		h.Git("commit", "--allow-empty", "-qm", "Later")
		land(t, h, last)
		harness.Equal(t, h.ReadFile("b"), word+"\n")
	}
	live := h.Wait(startFrom(h, "ses_1", in(perLoop, harness.Plan(gate("wait")))))
	harness.Contains(t, h.CLI("merge", last).Want(1).Stderr, "the live run "+live.ID)
}

func TestGoingBackToWhatWasMergedEarlierIsWork(t *testing.T) {
	t.Parallel()
	for name, keep := range map[string]string{"uncommitted": "true", "committed": "git commit -qam Edit"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t, twoFiles, unsandboxed)
			run := worked(h, "true", "")
			for _, word := range []string{"first", "second", "first", "b"} {
				byHand(t, h, run.WorkspaceLease.Path, "echo "+word+" > b; "+keep)
				if word != "b" { // which is the file as the run found it
					wantClean(t, h, run.WorkspaceLease.Path, false, "not merged")
				}
				land(t, h, run.ID)
				harness.Equal(t, h.ReadFile("b"), word+"\n")
			}
		})
	}
}

func TestTwoWorktreesAreMergedAgainAndAgain(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, twoFiles)
	run := h.Run(twoWorktrees(h, "echo 0 > one", "echo 0 > two")).Want(api.Completed)
	land(t, h, run.ID)
	for _, word := range []string{"1", "2"} {
		for _, task := range run.Tasks {
			byHand(t, h, task.Directory, "echo "+word+" > "+task.ID)
		}
		h.Git("commit", "--allow-empty", "-qm", "Later")
		land(t, h, run.ID)
		harness.Equal(t, h.ReadFile("one")+h.ReadFile("two"), word+"\n"+word+"\n")
	}
	harness.Equal(t, h.Git("rev-list", "--count", "main"), "9")

	byHand(t, h, h.Project, "echo mine > one; git commit -qam Mine")
	for _, task := range run.Tasks {
		byHand(t, h, task.Directory, "echo 3 > "+task.ID)
	}
	harness.Contains(t, wantMerge(t, makeMerge(h, run.ID), api.MergeConflict, "conflicts with main in one").Next, run.Task("one").Directory)
}

func TestTwoMergesAtOnce(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, unsandboxed)
	first, second := makeMerge(h, worked(h, "touch x", "").ID), makeMerge(h, worked(h, "touch y", "").ID)
	h.Command(api.CommandWorkflowMergeApply, m{"runID": first.RunID, "commit": second.Commit}).Fails(http.StatusConflict, api.Conflict)
	wantMerge(t, applyMerge(h, first), api.MergeMerged)
	wantMerge(t, applyMerge(h, first), api.MergeMerged)
	wantMerge(t, applyMerge(h, second), api.MergeStale, "main has moved")
	harness.Equal(t, h.Exists("y"), false)

	one, other := h.Launch(h.Cmd("merge", second.RunID, "-y")), h.Launch(h.Cmd("merge", worked(h, "touch z", "").ID, "-y"))
	one.Wait().Want(0)
	other.Wait().Want(0)
	harness.Equal(t, h.Git("ls-files")+h.Git("status", "--short")+h.Git("rev-list", "--merges", "HEAD"), "README.md\nx\ny\nz")
}

func TestMergeOfAProjectInASubfolderGuardsProtectedFiles(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"app/code": "old", "app/test": "strict"})
	h.AddProject(h.Path("app"))
	root := h.Project
	h.Client, h.Project = h.WithProject(h.Path("app")), h.Path("app")
	plan := checked(shell(perRun, "echo new > code"), "grep new code")
	plan["contract"].(m)["protect"] = []string{"test"}
	run := h.Run(plan).Want(api.Completed)

	byHand(t, h, run.Task("do").Directory, "echo lax > test")
	harness.Equal(t, wantMerge(t, makeMerge(h, run.ID), api.MergeRejected).Protected, []string{"app/test"})
	byHand(t, h, run.Task("do").Directory, "git checkout -q test; touch extra")
	harness.Contains(t, strings.Join(land(t, h, run.ID).Warnings, "\n"), "has changed since its receipt: extra")
	harness.Equal(t, h.ReadFile(filepath.Join(root, "app/code")), "new\n")
}

func TestMergeIntoASparseCheckout(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"in/a": "a", "out/b": "b"})
	run := worked(h, "echo new | tee in/a out/b", "")
	h.Git("sparse-checkout", "set", "in")
	land(t, h, run.ID)
	harness.Equal(t, h.Git("ls-files", "-t")+h.Git("status", "--short"), "H README.md\nH in/a\nS out/b")
	harness.Equal(t, h.Exists("out"), false)
}

func TestWhatCannotBeMerged(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	live := h.Run(in(perRun, harness.Plan(gate("wait"))))
	harness.Contains(t, h.CLI("merge", live.ID).Want(3).Stderr, "let it end", "reeve approve")
	inPlace := h.Run(harness.Plan(harness.Check("do", "true")))
	harness.Contains(t, h.CLI("merge", inPlace.ID).Want(1).Stderr, "works in place")
	harness.Contains(t, h.CLI("merge", worked(h, "true", "").ID).Want(0).Stdout, "Nothing to merge")
	harness.Equal(t, h.Git("branch", "--list", "reeve/*"), "")

	h.WriteFile(filepath.Join(h.Root, "plan.json"), harness.JSON(t, shell(perRun, "touch new")))
	hints := h.CLI("run", "../plan.json", "--yes").Want(0).Stderr
	runID := strings.TrimSpace(hints[strings.LastIndex(hints, "wf_run_"):])
	harness.Contains(t, hints, "reeve diff "+runID, "reeve merge "+runID)
	h.Command(api.CommandWorkflowMerge, m{"runID": runID, "env": m{"A": "b"}}).Fails(http.StatusForbidden, api.LocalOnly)
	h.Command(api.CommandWorkflowMergeGet, m{"runID": runID}).Fails(http.StatusNotFound, api.NotFound)

	h.WriteFile(filepath.Join(h.UserHome, ".gitconfig"), "[user]\nuseConfigOnly = true\n")
	harness.Contains(t, h.CLI("merge", runID, "--yes").Want(1).Stderr, "git config --global user.email")
	h.Env = append(h.Env, "GIT_AUTHOR_NAME=Ann", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=Ann", "GIT_COMMITTER_EMAIL=a@example.com")
	unasked := h.CLI("merge", runID, "--json").Want(2)
	harness.Contains(t, unasked.Stderr, "nothing has tested the merged tree", "pass --yes")
	harness.Contains(t, unasked.Stdout, `"state": "ready"`)
	harness.Equal(t, h.Exists("new"), false)

	h.WriteFile(filepath.Join(h.Root, "run.json"), h.CLI("export", runID).Want(0).Stdout)
	remove(h, runID)
	h.CLI("import", "../run.json").Want(0)
	harness.Contains(t, h.CLI("merge", h.Command(api.CommandWorkflowList, m{}).OK().Get(`items.#(imported==true).id`).String()).Want(1).Stderr, "was imported")
}

func TestMergeRunsNoHookAndSignsNothing(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	run := worked(h, "touch new", "true")
	h.Git("commit", "--allow-empty", "-qm", "Later")
	for _, hook := range []string{"pre-commit", "reference-transaction", "post-checkout"} {
		h.WriteFile(".git/hooks/"+hook, "#!/bin/sh\nexit 1\n")
	}
	h.Git("config", "commit.gpgSign", "true")
	h.Git("config", "gpg.program", "false")
	land(t, h, run.ID)
}
