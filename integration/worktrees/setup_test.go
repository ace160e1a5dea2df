package worktrees_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func sh(script string) string { return "sh -c '" + script + "'" }

// prepared gives a plan or task a worktree with a setup, if there is one, and copies.
func prepared(planOrTask m, setup string, globs ...string) m {
	workspace := m{"mode": perRun}
	if setup != "" {
		workspace["setup"] = setup
	}
	if globs != nil {
		workspace["copy"] = globs
	}
	return planOrTask.With("workspace", workspace)
}

func checked(plan m, command string) m {
	return plan.With("contract", m{"criteria": []m{{"id": "ok", "text": "It works"}}, "checks": []m{{"id": "test", "command": command, "covers": []string{"ok"}}}})
}

func TestSetupRunsOnceForEachWorktreeAfterTheCopy(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".gitignore": "seed\n"})
	h.WriteFile("seed", "copied\n")
	plan := prepared(harness.Plan(
		harness.Check("a", "cat log"), harness.Check("b", "cat log"),
		in(perRun, harness.Agent("heir", h.Model.Script(mockmodel.Say("done")).Marker)),
		prepared(harness.Agent("own", h.Model.Script(mockmodel.Say("done")).Marker), sh("ls > log")).With("mode", "read"),
	), sh("cat seed >> log"), "seed")

	preview := h.Post("/workflow/preview", m{"plan": plan}).OK()
	harness.Equal(t, preview.Strings("checks.#.id"), []string{"(setup)", "(setup of own)", "a", "b"})

	result := h.CLI("run", "--yes", h.WriteFile(filepath.Join(h.Root, "plan.json"), harness.JSON(t, plan))).Want(0)
	harness.Contains(t, result.Stderr, "Copies", "copy seed, then sh -c 'cat seed >> log'")
	run := h.GetRun(h.Command("workflow.list", nil).OK().Str("items.0.id"))
	harness.Equal(t, []string{run.Output("a"), run.Output("b"), h.ReadFile(run.Task("heir").Directory + "/log")}, slices.Repeat([]string{"copied\n"}, 3))
	harness.Equal(t, h.ReadFile(run.Task("own").Directory+"/log"), "README.md\nlog\nseed\n")
	harness.Equal(t, h.Exists("log"), false)
	events := h.Command("workflow.events", m{"runID": run.ID}).OK()
	harness.Equal(t, events.Strings(`items.#(type=="workflow.setup.finished")#.data.state`), slices.Repeat([]string{"completed"}, 3))
}

func TestAFailedSetupShowsItsOutputAndRunsAgainWithFreshCopies(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".gitignore": "switch\n"})
	h.WriteFile("switch", "off")
	run := h.Run(prepared(harness.Plan(harness.Check("do", "true")), sh("seq 9999; grep -q on switch || exit 7"), "switch"))
	wantEnvironmentFailure(t, run, "do", "workspace.setup exited with status 7", "9998\n9999")

	h.WriteFile("switch", "on")
	h.Command("workflow.retry", m{"runID": run.ID, "taskID": "do"}).OK()
	h.Wait(run.ID).Want(api.Completed)
}

func TestSetupIsBoundedInTime(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plan := harness.Plan(harness.Check("do", "true")).With("workspace", m{"mode": perRun, "setup": "sleep 4001", "setupTimeoutSeconds": 1})
	wantEnvironmentFailure(t, h.Run(plan), "do", "timed out after 1s (setupTimeoutSeconds)")
}

// hangsOnce is a setup that leaves a file and then, the first time, hangs.
var hangsOnce = sh("test -e begun || { touch begun; exec sleep 4002; }; touch ready")

func TestASetupThatACrashCutShortRunsAgain(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	id := h.StartRun(prepared(harness.Plan(harness.Check("do", "test -e ready")), hangsOnce))
	path := h.GetRun(id).WorkspaceLease.Path
	harness.Eventually(t, "the setup hangs", func() bool { return h.Exists(path + "/begun") })
	h.Kill()
	h.Serve()
	h.Wait(id).Want(api.Completed)
	wantClean(t, h, path, true, "unchanged")
}

func TestAStopEndsTheSetup(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	id := h.StartRun(prepared(harness.Plan(harness.Check("do", "true")), hangsOnce))
	path := h.GetRun(id).WorkspaceLease.Path
	harness.Eventually(t, "the setup hangs", func() bool { return h.Exists(path + "/begun") })
	wantClean(t, h, path, false, "has not ended")

	h.Command("workflow.stop", m{"runID": id}).OK()
	remove(h, id)
	harness.Equal(t, h.Exists(path), false)
	harness.Equal(t, slices.ContainsFunc(h.Processes(), func(p harness.Process) bool { return strings.Contains(p.Command, "sleep 4002") }), false)
}

func TestPlansThatCannotHaveAPreparation(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plan := harness.Plan(gate("go"))
	for want, bad := range map[string]m{
		"setup prepares a new worktree":   plan.With("workspace", m{"mode": "in-place", "setup": "make"}),
		"copy prepares a new worktree":    plan.With("workspace", m{"mode": "read-only", "copy": []string{"a"}}),
		"the setup of the plan":           prepared(plan, "make && make"),
		"report-only plan cannot have":    prepared(plan, "make").With("permissions", m{"mode": "report-only"}),
		"permission plan cannot have":     prepared(plan, "make").With("permission", "plan"),
		`\"../a\", which is not a path`:   prepared(plan, "", "../a"),
		`\"/etc/a\", which is not a path`: prepared(plan, "", "/etc/a"),
		"not a valid glob":                prepared(plan, "", "[a"),
		"slash inside braces":             prepared(plan, "", "{a/b,c}"),
		"shares the loop's worktree":      in(perLoop, harness.Plan(harness.Agent("a", "Go.").With("workspace", m{"mode": perLoop, "setup": "make"}))),
	} {
		answer := h.Post("/workflow/preview", m{"plan": bad})
		harness.Equal(t, answer.Status, http.StatusBadRequest)
		harness.Contains(t, answer.Body, want)
	}

	plan = prepared(plan, "make")
	harness.Contains(t, h.Post("/workflow/start", m{"plan": plan, "permission": "plan"}).Body, "CannotStart", "a setup")
	harness.Contains(t, h.Command("workflow.permissions", m{"runID": h.StartRun(plan), "mode": "report-only"}).Body, "cannot be report-only")
}

func TestCopyTakesOnlyWhatGitIgnoresAndFollowsNoLink(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Files{".gitignore": ".env\ndeps\nlinked\n*.local\n", "config/tracked": "committed"})
	outside := filepath.Dir(h.WriteFile(filepath.Join(h.Root, "outside", "far.local"), ""))
	for _, name := range []string{".env", "config/.env", "config/a.local", "config/untracked", "config/tracked", "deps/hidden/key", "deps/x/.git/HEAD", "b.local"} {
		h.WriteFile(name, "mine")
	}
	then := time.Now().Add(-time.Hour).Truncate(time.Second)
	harness.Must(t, os.Chtimes(h.WriteFile("deps/x/run", "#!/bin/sh\n"), then, then))
	harness.Must(t, os.Chmod(h.Path("deps/x/run"), 0o550))
	harness.Must(t, os.Symlink(outside, h.Path("deps/out")))
	harness.Must(t, os.Symlink(outside, h.Path("linked")))
	harness.Must(t, syscall.Mkfifo(h.Path("deps/pipe"), 0o600))
	h.Configure("sandbox: {hidden: ['" + h.Path("deps/hidden") + "']}")
	h.Serve()
	plan := prepared(harness.Plan(harness.Check("do", "true")), "", ".env", "deps/", "config/**", "linked/*")

	preview := h.Post("/workflow/preview", m{"plan": plan}).OK()
	harness.Equal(t, preview.Strings("copies.#.files"), []string{"1", "2", "2", "0"})
	harness.Equal(t, preview.Strings("copies.1.paths"), []string{"deps/"})
	harness.Contains(t, strings.Join(preview.Strings("warnings"), "\n"), `"linked/*" matches no file`, `can read them: ".env", "config/.env"`)

	path := h.Run(plan).Want(api.Completed).WorkspaceLease.Path
	harness.Equal(t, strings.Fields(h.Git("-C", path, "ls-files", "--others")), []string{".env", "config/.env", "config/a.local", "deps/out", "deps/x/run"})
	harness.Equal(t, []any{h.ReadFile(path + "/config/tracked"), h.Exists(path + "/deps/x/.git"), h.Exists(path + "/deps/pipe")}, []any{"committed", false, false})
	info, err := os.Stat(path + "/deps/x/run")
	harness.Must(t, err)
	target, err := os.Readlink(path + "/deps/out")
	harness.Must(t, err)
	harness.Equal(t, []any{info.Mode(), info.ModTime().Unix(), target}, []any{os.FileMode(0o550), then.Unix(), outside})
}

func TestCopyWritesThroughNoLinkOfTheCommit(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".gitignore": "*.local\n"})
	outside := filepath.Join(h.Root, "outside")
	harness.Must(t, os.Mkdir(outside, 0o700))
	harness.Must(t, os.Symlink(outside, h.Path("config")))
	h.Git("add", "config")
	h.Git("commit", "-qm", "Link the config")
	h.Git("rm", "-q", "config")
	h.WriteFile("config/a.local", "mine")

	wantEnvironmentFailure(t, h.Run(prepared(harness.Plan(harness.Check("do", "true")), "", "**/*.local")), "do", "workspace.copy", "config")
	harness.Equal(t, h.Exists(outside+"/a.local"), false)
}

func TestAProjectInASubfolderIsPreparedThere(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".gitignore": ".env\n", "app/main": ""})
	h.WriteFile(".env", "top")
	h.WriteFile("app/.env", "app")
	h.AddProject(h.Path("app"))
	app := h.WithProject(h.Path("app"))
	run := app.Run(prepared(harness.Plan(harness.Check("do", sh("cat made; touch work"))), "cp .env made", "**/.env")).Want(api.Completed)
	harness.Equal(t, []any{run.Output("do"), h.Exists(run.WorkspaceLease.Path + "/.env")}, []any{"app", false})
	harness.Equal(t, app.Command("workspace.changes", m{"runID": run.ID}).OK().Strings("files.#.path"), []string{"work"})
}

func TestLeftoversAreNoPartOfTheWork(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"old.lock": "1", "edited.lock": "1"})
	agent := h.Model.Script(
		write("gen/mine", "work"), write("node_modules/added", ""), write("src/__pycache__/a.pyc", ""),
		mockmodel.Bash("echo 3 > edited.lock"), mockmodel.Say("done"))
	plan := prepared(harness.Plan(harness.Agent("edit", agent.Marker), harness.Check("generate", sh("mkdir .venv; touch .venv/a code"), "edit")),
		sh("mkdir gen node_modules; touch gen/api node_modules/a new.lock; echo 2 | tee old.lock edited.lock"))
	run := h.Run(checked(plan, sh("touch report.xml; echo formatted >> gen/mine"))).Want(api.Completed)

	harness.Equal(t, h.Command("workspace.changes", m{"runID": run.ID}).OK().Strings("files.#.path"), []string{"code", "edited.lock", "gen/mine"})
}
