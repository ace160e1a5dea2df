package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// writePlan puts a plan outside the project, where it is no changed file.
func writePlan(t *testing.T, h *harness.Reeve, plan harness.M) string {
	t.Helper()
	return h.WriteFile(filepath.Join(h.Root, "plan.json"), harness.JSON(t, plan))
}

// heldPlan has one task, whose model call waits for the hold.
func heldPlan(t *testing.T, h *harness.Reeve) (string, *mockmodel.Hold) {
	t.Helper()
	hold := mockmodel.NewHold()
	script := h.Model.Script(mockmodel.Say("released").After(hold))
	return writePlan(t, h, harness.Plan(harness.Agent("held", script.Marker))), hold
}

func onlyRun(h *harness.Reeve) *harness.Run {
	return h.GetRun(h.Command(api.CommandWorkflowList, nil).OK().Str("items.0.id"))
}

func write(path, content string) mockmodel.Turn {
	return mockmodel.Use("write", harness.M{"filePath": path, "content": content})
}

func TestRunShowsPreviewProgressAndResult(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Config("prices: {mock/model: {input: 10000, output: 10000}, mock/auditor: {input: 0, output: 0}}"))
	h.WriteFile("mine.txt", "uncommitted before the run")
	script := h.Model.Script(write("made.txt", "hello\n"), mockmodel.Say("I made the file."))
	h.Model.Auditor(mockmodel.Pass("tidy"))
	plan := harness.Plan(harness.Agent("make", script.Marker), harness.Check("look", "ls made.txt", "make")).With("contract", harness.Raw(`{
		"criteria": [{"id": "exists", "text": "The file exists."}, {"id": "tidy", "text": "It is tidy."}],
		"checks": [{"id": "read", "command": "cat made.txt", "covers": ["exists"]}]}`))

	got := h.CLI("run", writePlan(t, h, plan), "--yes").Want(0)

	harness.Contains(t, got.Stderr, "in "+h.Project, "ls made.txt", "cat made.txt", "mock/model", "edits", "after make", "▸ make", "✓ make", "✓ look")
	harness.Contains(t, got.Stdout, "Receipt  verified", "✓ The file exists.", "by audit", "✓ cat made.txt", "    hello\n",
		"Output  of make\n  I made the file.", "added  made.txt", "40 tokens in, 20 out · $0.30")
	harness.Lacks(t, got.Stdout+got.Stderr, "mine.txt", "\x1b")
}

func TestRunAsJSON(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	script := h.Model.Script(write("README.md", "new"), mockmodel.Say(`{"n": 1}`))
	first := harness.Agent("first", script.Marker).With("output", harness.M{"kind": "json"})
	plan := writePlan(t, h, harness.Plan(first, harness.Agent("second", "go")).With("final", "first"))

	stdout := h.CLI("run", plan, "--yes", "--json").Want(0).Stdout

	harness.Equal(t, gjson.Valid(stdout), true)
	harness.Equal(t, gjson.Get(stdout, "[state,receipt.outcome,output,changes.files]|@ugly").Raw,
		`["completed","unverified",{"taskID":"first","kind":"json","value":{"n":1}},[{"path":"README.md","status":"modified"}]]`)

	readOnly := h.CLI("run", writePlan(t, h, harness.Plan(harness.Agent("a", "go"))), "--yes", "--json", "--permission", "plan").Want(0).Stdout
	harness.Equal(t, gjson.Get(readOnly, "[grant,changes]").Raw, `["plan"]`)
}

func TestExitCodeSaysHowTheRunEnded(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	failed := h.CLI("run", "-y", writePlan(t, h, harness.Plan(harness.Check("a", "sh -c 'echo it broke; false'"), harness.Check("b", "true", "a")))).Want(1)
	harness.Contains(t, failed.Stderr, "✗ a", "failed (quality)", "skipped because")
	harness.Contains(t, failed.Stdout, "Failed check  a\n  it broke\n", "Failed after")

	blocked := harness.Plan(harness.Check("a", "true")).With("contract", harness.Raw(`{"checks": [{"id": "no", "command": "sh -c 'echo why not; exit 7'"}]}`))
	harness.Contains(t, h.CLI("run", "-y", writePlan(t, h, blocked)).Want(3).Stdout, "Blocked after", "exit 7", "    why not\n")
}

func TestAPlanThatCannotStartStoresNothing(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Config("models:"))
	harness.Contains(t, h.CLI("run", "-y", writePlan(t, h, harness.Plan(harness.Agent("a", "go")))).Want(2).Stderr, "no model is configured")
	harness.Equal(t, h.CLI("project", "list").Want(0).Stdout, "")
}

func TestRunPassesItsOwnEnvironment(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	cmd := h.Cmd("run", "-y", writePlan(t, h, harness.Plan(harness.Check("env", "env"))))
	cmd.Env = append(cmd.Env, "FROM_SHELL=yes", "MY_SECRET=hidden", "NOT_UTF8=\xff")

	stdout := h.Launch(cmd).Wait().Want(0).Stdout

	harness.Contains(t, stdout, "FROM_SHELL=yes")
	harness.Lacks(t, stdout, "MY_SECRET", harness.APIKeyEnv)
}

func TestPlanFromStandardInputInUTF16(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + harness.JSON(t, harness.Plan(harness.Check("a", "echo grüße"))))) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	cmd := h.Cmd("run", "-", "--yes")
	cmd.Stdin = strings.NewReader(string(encoded))
	harness.Contains(t, h.Launch(cmd).Wait().Want(0).Stdout, "  grüße\n")
}

func TestNamedContractIsPreviewedInAnUnregisteredFolder(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Files{".reeve/contracts/ci.json": `{"protect": ["spec/**"], "checks": [{"id": "ci", "command": "echo from the contract"}]}`})
	got := h.CLI("run", writePlan(t, h, harness.Plan(harness.Agent("a", "go")).With("contract", "ci"))).Want(2)
	harness.Contains(t, got.Stderr, "echo from the contract", "Protected   spec/**", "pass --yes")
}

func TestFindingTheProject(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Files{"app/src/a.txt": ""})
	plan := writePlan(t, h, harness.Plan(harness.Check("where", "pwd")))
	projectFrom := func(dir string) string {
		cmd := h.Cmd("run", plan, "-y", "--json")
		cmd.Dir = dir
		return strings.TrimSpace(gjson.Get(h.Launch(cmd).Wait().Want(0).Stdout, "output.value").Str)
	}
	harness.Equal(t, projectFrom(h.Path("app/src")), h.Project)
	h.CLI("project", "add", "app").Want(0)
	harness.Equal(t, projectFrom(h.Path("app/src")), h.Path("app"))
	nested := h.Path("app/vendored")
	h.WriteFile(filepath.Join(nested, "src/b.txt"), "")
	h.Git("init", "-q", nested)
	harness.Equal(t, projectFrom(filepath.Join(nested, "src")), nested)
	plain := filepath.Dir(h.WriteFile(filepath.Join(h.Root, "plain", "a.txt"), ""))
	harness.Equal(t, projectFrom(plain), plain)
}

func TestEscapeSequencesStayText(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	script := h.Model.Script(write("f\x1b[4m", ""), mockmodel.Say("said\x1b[2J"))
	plan := harness.Plan(harness.Agent("a", script.Marker).With("title", "title\x1b[1m")).With("name", "name\x1b]0;x\a").
		With("contract", harness.M{"checks": []harness.M{{"id": "c", "command": "echo 'out\x1b[3m\rput'"}}})

	got := h.CLI("run", "-y", writePlan(t, h, plan)).Want(0)

	harness.Contains(t, got.Stderr, `name\x1b]0;x\a`, `title\x1b[1m`, `out\x1b[3m\rput`)
	harness.Contains(t, got.Stdout, `said\x1b[2J`, `f\x1b[4m`, `    out\x1b[3m\rput`)
	harness.Lacks(t, got.Stdout+got.Stderr, "\x1b", "\a", "\r")
}

func TestDetachLeavesTheRunToTheDaemon(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plan, hold := heldPlan(t, h)
	id := strings.TrimSpace(h.CLI("run", plan, "-y", "--detach").Want(0).Stdout)
	hold.Release()
	h.Wait(id).Want(api.Completed)
}

func TestSignalsStopTheRunWhenThereIsNoTerminal(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		plan, hold := heldPlan(t, h)
		cli := h.Launch(h.Cmd("run", plan, "-y"))
		harness.Await(t, hold.Arrived)
		harness.Process{PID: cli.Cmd.Process.Pid}.Signal(signal)
		harness.Contains(t, cli.Wait().Want(1).Stdout, "Stopped after")
		onlyRun(h).Want(api.Stopped)
	}
}

func TestRunIsFollowedAcrossARestart(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plan, hold := heldPlan(t, h)
	cli := h.Launch(h.Cmd("run", plan, "-y"))
	harness.Await(t, hold.Arrived)
	cli.WaitFor("▸ held")

	h.Kill()
	cli.WaitFor("lost the daemon")
	hold.Release()
	h.Serve()

	got := cli.Wait().Want(0)
	harness.Equal(t, strings.Count(got.Stderr, "▸ held"), 1)
	harness.Equal(t, strings.Count(got.Stderr, "✓ held"), 1)
	harness.Contains(t, got.Stderr, "continues after an interruption")
	harness.Contains(t, got.Stdout, "released")
}

func TestALongRunShowsEveryTaskOnce(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Config("limits: {tasks_per_run: 200}"))
	var tasks []harness.M
	for i := range 120 {
		tasks = append(tasks, harness.Agent(fmt.Sprintf("t%d", i), "go").With("mode", "read"))
	}
	stderr := h.CLI("run", "-y", writePlan(t, h, harness.Plan(tasks...))).Want(0).Stderr
	harness.Equal(t, strings.Count(stderr, "✓ t"), len(tasks))
	harness.Contains(t, stderr, "and 80 more")
}

func TestARunThatNeedsAPersonKeepsWaiting(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plan := writePlan(t, h, harness.Plan(harness.M{"kind": "human", "id": "ok", "title": "Ship it?", "prompt": "Look first."}))

	harness.Contains(t, h.CLI("run", plan, "-y").Want(3).Stdout, "Waiting for a person")
	onlyRun(h).Want(api.NeedsInput)

	// At a terminal the command waits too, and sees what is done elsewhere.
	cli := atTerminal(t, h, h.Cmd("run", plan, "-y"))
	cli.WaitFor("waits for a person")
	h.Command(api.CommandWorkflowStop, harness.M{"runID": onlyRun(h).ID}).OK()
	cli.Wait().Want(1)
}
