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

func TestAPlansWorktreeIsSharedAndKept(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	h.WriteFile("mine.txt", "uncommitted")
	auditor := h.Model.Auditor(mockmodel.Pass("tidy"))
	plan := in(perRun, harness.Plan(
		gate("go"), in("in-place", writer(h, "make", "made.txt", "go")), in("read-only", writer(h, "look", "refused.txt", "make")),
		harness.Check("list", "ls", "look"),
	)).With("name", "Fix the $(bug)!").With("contract", harness.Raw(`{
		"criteria": [{"id": "made", "text": "Made."}, {"id": "tidy", "text": "Tidy."}],
		"checks": [{"id": "read", "command": "cat made.txt", "covers": ["made"]}]}`))
	base := h.Git("rev-parse", "HEAD")

	run := h.Run(plan).Want(api.NeedsInput)
	path := run.WorkspaceLease.Path
	harness.Equal(t, path, filepath.Join(h.Home, "worktrees", filepath.Base(h.Project), "fix-the-bug-"+run.ID[len(run.ID)-8:]))
	harness.Equal(t, []any{run.WorkspaceLease.State, h.Exists(path)}, []any{"active", false})
	harness.Equal(t, h.Command("workspace.changes", m{"runID": run.ID}).OK().Int("files.#"), 0)
	h.Git("add", "mine.txt")
	h.Git("commit", "-qm", "After the start")
	h.Restart()
	run = approve(h, run.ID, "go").Want(api.Completed)

	harness.Equal(t, run.Receipt.Outcome, api.OutcomeVerified)
	harness.Equal(t, run.Output("list"), "README.md\nmade.txt\n")
	harness.Contains(t, auditor.Last().System, path)
	for _, id := range []string{"make", "look", "list"} {
		harness.Equal(t, run.Task(id).Directory, path)
	}
	harness.Equal(t, h.Git("-C", path, "rev-parse", "HEAD", "--abbrev-ref", "HEAD"), base+"\nHEAD")
	harness.Equal(t, h.Git("status", "--porcelain"), "")
	lease := h.Get("/workflow/" + run.ID).OK().Get("run.workspaceLease.[mode,path,state,managed]").Value()
	harness.Equal(t, lease, any([]any{perRun, path, "retained", true}))
}

func TestATasksWorktreeIsItsOwnAndLastsAcrossAttempts(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	script := h.Model.Sequence(write("first.txt", "kept"), mockmodel.Fail(400, "no"), mockmodel.Bash("cat first.txt"), mockmodel.Say("done"))
	run := h.Run(harness.Plan(
		in(perRun, harness.Agent("own", script.Marker)).With("retry", m{"maxAttempts": 2, "backoffMs": 0, "retryOn": []string{"terminal"}}),
		writer(h, "here", "here.txt"),
	)).Want(api.Completed)

	own := run.Task("own")
	harness.Equal(t, []any{own.Attempt, run.Task("here").Directory, run.WorkspaceLease == nil}, []any{2, h.Project, true})
	harness.Contains(t, script.Last().ToolResults()[0], "kept")
	harness.Equal(t, h.Git("-C", own.Directory, "status", "--porcelain"), "?? first.txt")
	harness.Equal(t, h.Git("status", "--porcelain"), "?? here.txt")
}

func TestTheNearestSettingPlacesAMapsChildren(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ template, first, second string }{
		"the map's is shared":        {"", "-each", "-each"},
		"a template's is each one's": {perRun, "-each-1", "-each-2"},
		"in place is the plan's":     {"in-place", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t)
			template := m{"prompt": writer(h, "child", "made.txt")["prompt"]}
			if c.template != "" {
				template = in(c.template, template)
			}
			list, each := mapOver(h, 2, template)
			run := h.Run(in(perRun, harness.Plan(list, in(perRun, each)))).Want(api.Completed)
			for id, suffix := range map[string]string{"each-1": c.first, "each-2": c.second} {
				harness.Equal(t, run.Task(id).Directory, run.WorkspaceLease.Path+suffix)
				harness.Equal(t, h.ReadFile(run.WorkspaceLease.Path+suffix+"/made.txt"), "child")
			}
		})
	}
}

func TestALoopsWorktreeIsOneForAProjectAndAnOrigin(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	count := shell(perLoop, "printf x >> count; cat count")
	from := func(origin string) *harness.Run { return h.Wait(startFrom(h, origin, count)).Want(api.Completed) }

	first := from("../ses 1")
	h.Git("commit", "--allow-empty", "-qm", "Later")
	again := from("../ses 1")
	harness.Equal(t, []any{again.Output("do"), again.WorkspaceLease.ID, string(again.WorkspaceLease.Mode)}, []any{"xx", first.WorkspaceLease.ID, perLoop})
	harness.Equal(t, filepath.Dir(again.WorkspaceLease.Path), filepath.Join(h.Home, "worktrees", filepath.Base(h.Project)))
	harness.Equal(t, from("ses-1").Output("do"), "x")
	harness.Equal(t, h.Run(count).Output("do")+h.Run(count).Output("do"), "xx")
	harness.Equal(t, h.Wait(startFrom(h, "../ses 1", in(perRun, count))).Output("do"), "x")

	twin := h.NewRepo("elsewhere/"+filepath.Base(h.Project), harness.Files{"a": "a"})
	h.AddProject(twin)
	other := h.WithProject(twin)
	harness.Equal(t, other.Wait(other.Post("/workflow/start", m{"plan": count, "originSessionID": "../ses 1"}).OK().Str("run.id")).Output("do"), "x")
}

func TestAProjectInASubfolderWorksInThatSubfolder(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Files{"app/web/index.html": "hi"})
	h.WriteFile("new/uncommitted", "")
	elsewhere := filepath.Join(h.Root, "elsewhere")
	harness.Must(t, os.Mkdir(elsewhere, 0o700))
	h.Serve()
	harness.Must(t, os.Symlink(elsewhere, filepath.Join(h.Home, "worktrees")))

	for subfolder, files := range map[string]string{"app/web": "index.html\nmade\n", "new": "made\n"} {
		h.AddProject(h.Path(subfolder))
		project := h.WithProject(h.Path(subfolder))
		run := project.Run(shell(perRun, "touch made; pwd -P; ls")).Want(api.Completed)
		directory := filepath.Join(run.WorkspaceLease.Path, subfolder)
		harness.Equal(t, strings.HasPrefix(directory, elsewhere), true)
		harness.Equal(t, []string{run.Task("do").Directory, run.Output("do")}, []string{directory, directory + "\n" + files})
		harness.Equal(t, project.Command("workspace.changes", m{"runID": run.ID}).OK().Strings("files.#.path"), []string{"made"})
	}
}

func TestAModelBuildsUnaskedButConfined(t *testing.T) {
	harness.EachBackend(t, func(t *testing.T, backend string) {
		h := harness.Start(t, harness.Config("sandbox: {mode: "+backend+"}"), harness.Files{"build": "#!/bin/sh\necho built > out; echo more >> README.md\n"})
		script := h.Model.Script(
			mockmodel.Bash("./build"), mockmodel.Bash("git status --short"), mockmodel.Bash("git diff"),
			mockmodel.Bash("sh -c 'cd \"$(git rev-parse --git-common-dir)/..\" && ./build'"), mockmodel.Bash("git add out"), mockmodel.Say("done"),
		)
		run := h.Run(in(perRun, harness.Plan(harness.Agent("build", script.Marker)))).Want(api.Completed)

		results := script.Last().ToolResults()
		harness.Equal(t, h.ReadFile(run.WorkspaceLease.Path+"/out"), "built\n")
		harness.Contains(t, results[1], "M README.md", "?? out")
		harness.Contains(t, results[2], "+more")
		harness.Contains(t, results[3], "out: ")
		harness.Contains(t, results[4], "index.lock")
		harness.Equal(t, h.Git("status", "--porcelain"), "")
	})
}

func TestAWorktreeRunsNoHookAndConfinesFilters(t *testing.T) {
	harness.EachBackend(t, func(t *testing.T, backend string) {
		h := harness.Start(t, harness.Config("sandbox: {mode: "+backend+"}"), harness.Files{".gitattributes": "a filter=loud\n", "a": "quiet\n"})
		for _, hook := range []string{"post-checkout", "post-index-change", "reference-transaction"} {
			h.WriteFile(".git/hooks/"+hook, "#!/bin/sh\ntouch hooked; exit 1\n")
		}
		h.Git("config", "filter.loud.smudge", "touch "+h.Path("outside")+" "+h.Path(".git/outside")+"; tr a-z A-Z")
		run := h.Run(shell(perRun, "ls; cat a")).Want(api.Completed)
		harness.Equal(t, run.Output("do"), "README.md\na\nQUIET\n")
		harness.Equal(t, []bool{h.Exists("outside"), h.Exists(".git/outside")}, []bool{false, false})
	})
}

func TestRunSaysWhereTheWorkIs(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.WriteFile("mine.txt", "uncommitted")
	file := filepath.Join(h.Root, "plan.json")
	run := func(plan m) harness.Result {
		return h.CLI("run", h.WriteFile(file, harness.JSON(t, plan)), "--yes").Want(0)
	}
	folder := "in " + filepath.Join(h.Home, "worktrees")

	got := run(in(perRun, harness.Plan(writer(h, "shared", "a.txt"), in(perRun, writer(h, "own", "b.txt")))))
	harness.Contains(t, got.Stderr, "leaves out", "mine.txt")
	harness.Contains(t, got.Stdout, "Changed files  "+folder, "a.txt", "Changed files  of own "+folder, "b.txt")
	harness.Lacks(t, got.Stdout, "mine.txt")

	harness.Contains(t, run(shell(perRun, "true")).Stdout, "Worktree  "+folder)
}
