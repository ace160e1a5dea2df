package worktrees_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func changed(h *harness.Reeve, runID string) string {
	var diff api.Diff
	h.Command("workflow.diff", m{"runID": runID, "stat": true}).OK().Decode(&diff)
	var files []string
	for _, part := range diff.Parts {
		for _, file := range part.Files {
			files = append(files, strings.TrimSpace(file.Status+" "+file.Path+" "+part.TaskID))
		}
		if part.Problem != "" {
			files = append(files, part.Problem)
		}
	}
	return strings.Join(files, ", ")
}

func freshness(h *harness.Reeve, runID string) string {
	var f api.Freshness
	h.Command("workflow.freshness", m{"runID": runID}).OK().Decode(&f)
	return strings.Join(append([]string{f.State}, f.Files...), " ")
}

func TestDiffInPlaceIsOnlyTheRunsWork(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested)
	h.WriteFile("code", "mine\n")
	h.WriteFile("draft", "mine\n")
	objects := h.Git("count-objects")
	id := h.Run(harness.Plan(fixer(h, write("code", "mine\ntheirs\n"), write("new", "\x1b[2J\n")))).Want(api.Completed).ID
	h.WriteFile("code", "later\n")
	h.Restart()

	harness.Equal(t, changed(h, id), "modified code, added new")
	harness.Contains(t, h.CLI("diff").Want(0).Stdout, " mine\n+theirs\n", "+\x1b[2J\n")
	harness.Contains(t, h.CLI("diff", "--stat").Want(0).Stdout, "modified  +1  -0  code")
	harness.Equal(t, h.Git("count-objects"), objects)

	store := filepath.Join(h.Home, "snapshots", id)
	h.Run(harness.Plan(harness.Check("peek", "ls "+store))).Want(api.Failed)
	harness.Equal(t, h.Exists(store), true)
	remove(h, id)
	harness.Equal(t, h.Exists(store), false)
}

func TestDiffOfARetriedRun(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	id := h.Run(harness.Plan(harness.Check("do", "sh -c 'test -e first && touch second || ! touch first'"))).Want(api.Failed).ID
	harness.Equal(t, changed(h, id), "added first")
	h.CLI("retry", id, "do").Want(0)
	h.Wait(id).Want(api.Completed)
	harness.Equal(t, changed(h, id), "added first, added second")
}

func TestPatchOfAWorktreeApplies(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested, fullAccess)
	work := fixer(h, mockmodel.Bash(`echo good >code; git -c user.name=a -c user.email=a@example.com commit -qam x
		printf 'caf\351\r\n' >'é "x"'; printf '\0\1' >binary; rm tests/run.sh; ln -s ../code tests/run.sh`))
	run := h.Run(harness.Plan(work).With("workspace", m{"mode": perRun, "setup": "touch installed"})).Want(api.Completed)
	h.Git("apply", "--index", h.WriteFile(filepath.Join(h.Root, "patch"), h.CLI("diff").Want(0).Stdout))

	harness.Equal(t, h.Exists("installed"), false)
	harness.Equal(t, h.Git("write-tree"), h.Command("workflow.diff", m{"runID": run.ID}).OK().Str("parts.0.tree"))
}

func TestDiffOfTasksWorktrees(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	id := h.Run(harness.Plan(in(perRun, writer(h, "a", "one")), in(perRun, writer(h, "b", "two")))).Want(api.Completed).ID
	harness.Equal(t, changed(h, id), "added one a, added two b")
	harness.Lacks(t, h.CLI("diff", "--task", "b").Want(0).Stdout, "one")
}

func TestDiffWithholdsSecrets(t *testing.T) {
	t.Parallel()
	const key = "sk-configured-8f31b2c6d0"
	h := harness.Start(t, harness.Env{"OTHER_KEY=" + key}, harness.Config("providers: {other: {plugin: openai, api_key_env: OTHER_KEY}}"))
	h.WriteFile("source", key+"\n")
	h.Run(harness.Plan(harness.Check("do", "sh -c 'cp source copy; echo hunter2 >.env; echo open >plain'"))).Want(api.Completed)
	shown := h.CLI("diff").Want(0)
	harness.Contains(t, shown.Stdout, "+open")
	harness.Lacks(t, shown.Stdout, key, "copy", "hunter2")
	harness.Contains(t, shown.Stderr, ".env is left out", "copy is left out")
}

func TestReadingStartsNoGitAndAFailedSnapshotNoFailure(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	notes := serveWithGit(t, h, `touch "$NOTES/ran"; echo broken >&2; exit 1`)
	reading := h.Run(harness.Plan(fixer(h, mockmodel.Use("read", m{"filePath": "absent"})))).Want(api.Completed)
	harness.Equal(t, changed(h, reading.ID), "")
	harness.Equal(t, h.Exists(filepath.Join(notes, "ran")), false)

	writing := h.Run(harness.Plan(writer(h, "fix", "file")).With("contract", contract("true", 0))).Want(api.Completed)
	harness.Equal(t, []string{string(writing.Receipt.Outcome), writing.Receipt.Tree, freshness(h, writing.ID)}, []string{"verified", "", "unknown"})
	harness.Contains(t, h.CLI("show", writing.ID).Want(0).Stdout, "It is not known whether the workspace has changed")
	harness.Contains(t, h.CLI("diff").Want(1).Stderr, "broken")
}

func TestReceiptNamesItsTree(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested)
	run := h.Run(harness.Plan(fixer(h, write("code", "good"))).With("contract", contract("touch report", 0))).Want(api.Completed)
	h.Git("commit", "-qam", "Mend")
	harness.Equal(t, run.Receipt.Tree, h.Git("rev-parse", "HEAD^{tree}"))
	h.WriteFile("report", "of another test run")
	harness.Equal(t, freshness(h, run.ID), "same")
	harness.Lacks(t, h.CLI("show").Want(0).Stdout, "has changed")

	h.WriteFile("code", "worse")
	harness.Equal(t, freshness(h, run.ID), "changed code")
	for _, command := range []string{"show", "receipt"} {
		harness.Contains(t, h.CLI(command).Want(0).Stdout, "has changed since the receipt:\n  code")
	}
}

func TestReceiptOfACheckThatRewrites(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested)
	run := h.Run(in(perRun, harness.Plan(fixer(h))).With("contract", contract("cp .gitignore code", 0))).Want(api.Completed)
	harness.Equal(t, run.Receipt.Tree, h.Git("rev-parse", "HEAD^{tree}"))
	harness.Equal(t, freshness(h, run.ID), "rewritten code")
	harness.Must(t, os.RemoveAll(run.WorkspaceLease.Path))
	harness.Contains(t, h.CLI("receipt").Want(0).Stdout, "The workspace is gone")
}
