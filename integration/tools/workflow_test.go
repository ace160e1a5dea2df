package tools_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// chat is a standalone session.
type chat struct {
	*harness.Reeve
	t      *testing.T
	id     string
	script *mockmodel.Script
}

func newChat(t *testing.T, h *harness.Reeve, members M) *chat {
	return &chat{Reeve: h, t: t, id: h.Post("/session", members).OK().Str("id")}
}

// begin has the model make one call, in a new turn. The function waits for its result.
func (c *chat) begin(tool string, arguments M) func() string {
	c.t.Helper()
	events := c.Events("")
	c.script = c.Model.Script(mockmodel.Use(tool, arguments), mockmodel.Say("done"))
	harness.Equal(c.t, c.Post("/session/"+c.id+"/prompt_async", M{"parts": []M{{"type": "text", "text": c.script.Marker}}}).Status, 204)
	return func() string {
		defer events.Close()
		events.Until(func(f harness.Frame) bool { return f.Type == "session.idle" && f.Get("sessionID").Str == c.id })
		results := c.script.Last().ToolResults()
		return results[len(results)-1]
	}
}

// unasked makes a call that nobody answers.
func (c *chat) unasked(tool string, arguments M) string { return c.begin(tool, arguments)() }

// asked returns the session's permission request, once it is open.
func (c *chat) asked() api.Request {
	c.t.Helper()
	for n := 1; ; n++ {
		open := c.AwaitRequests(n)
		if i := slices.IndexFunc(open, func(r api.Request) bool { return r.SessionID == c.id }); i >= 0 {
			return open[i]
		}
	}
}

func (c *chat) approved(tool string, arguments M) string {
	c.t.Helper()
	result := c.begin(tool, arguments)
	c.Permit(c.asked().ID, api.ReplyOnce).OK()
	return result()
}

func runIn(result string) string { return regexp.MustCompile(`wf_\w+`).FindString(result) }

var gate = M{"kind": "human", "id": "gate", "title": "Go on?", "prompt": "Say so."}

func TestWorkflowStartValidatesThenAsksEveryTime(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, full)
	c := newChat(t, h, M{})
	harness.Contains(t, c.unasked("workflow_start", M{"plan": harness.Plan(harness.Check("a", "true", "lost"), harness.Check("b", "x | y"))}),
		"/plan/tasks/0/needs/0", "/plan/tasks/1/command")
	harness.Contains(t, c.unasked("workflow_start", M{"plan": harness.Plan(harness.Agent("a", "Go.").With("agent", "nobody"))}), "cannot start")
	harness.Contains(t, c.unasked("workflow_start", M{}), "exactly one")
	harness.Contains(t, c.unasked("workflow_start", M{"definitionID": "a", "revisionID": "b"}), "exactly one")

	long := "touch ran" + strings.Repeat(" ran", 1500)
	plan := harness.Plan(harness.Check("first", long)).With("objective", "Go.\nPermission: plan").With("contract", M{
		"criteria": []M{{"id": "ok", "text": "It ran"}}, "checks": []M{{"id": "last", "command": "test -e ran", "covers": []string{"ok"}}},
	})
	result := c.begin("workflow_start", M{"plan": plan})
	request := c.asked()
	harness.Contains(t, request.Detail, long+"\n", "test -e ran", "\nPermission: full", "Task first")
	harness.Lacks(t, request.Detail, "\nPermission: plan")
	harness.Equal(t, []any{request.PermissionContext.Permission, request.PermissionContext.Patterns, len(request.PermissionContext.Always)}, []any{"workflow", []string{"test"}, 0})
	h.Permit(request.ID, api.ReplyReject).OK()
	harness.Equal(t, result(), rejected)
	harness.Contains(t, c.unasked("workflow_status", M{}), "no runs")

	run := h.Wait(runIn(c.approved("workflow_start", M{"plan": plan, "revisionID": nil}))).Want(api.Completed)
	harness.Equal(t, run.OriginSessionID, c.id)
	harness.Contains(t, c.unasked("workflow_status", M{"runID": run.ID}), "Task first (check, attempt 1): completed", "Criterion ok: pass")
}

func TestTheExampleInWorkflowStartsDescriptionIsValid(t *testing.T) {
	t.Parallel()
	c := newChat(t, harness.Start(t), M{})
	c.unasked("workflow_status", M{})
	description := c.script.Last().Body.Get(`tools.#(function.name=="workflow_start").function.description`).Str
	_, example, _ := strings.Cut(description, "Example:\n")
	harness.Equal(t, c.Post("/workflow/preview", M{"plan": harness.Raw(example)}).OK().Str("checks.0.command"), "make test")
}

func TestWorkflowStartRunsThePlanThatWasShown(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	c := newChat(t, h, M{})
	start := func(arguments M, meanwhile func()) {
		result := c.begin("workflow_start", arguments)
		request := c.asked()
		meanwhile()
		h.Permit(request.ID, api.ReplyOnce).OK()
		harness.Contains(t, request.Detail, h.Wait(runIn(result())).Want(api.Completed).PlanHash)
	}

	saved := M{"definitionID": h.Post("/workflow/save", M{"plan": harness.Plan(harness.Check("a", "touch shown"))}).OK().Str("definitionID")}
	start(saved, func() {
		h.Post("/workflow/save", saved.With("plan", harness.Plan(harness.Check("a", "touch swapped")))).OK()
	})

	contract := func(command string) {
		h.WriteFile(".reeve/contracts/done.json", harness.JSON(t, M{"checks": []M{{"id": "c", "command": command}}}))
	}
	contract("test -e shown")
	start(M{"plan": harness.Plan(harness.Check("a", "true")).With("contract", "done")}, func() { contract("touch swapped") })
	harness.Equal(t, h.Exists("swapped"), false)
}

func TestARunHasItsSessionsEnvironmentAndAtMostItsMode(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, full, harness.Env{"WHOSE=daemon"})
	c := &chat{Reeve: h, t: t, id: h.Socket.Post("/session", M{"mode": "ask", "env": M{"WHOSE": "session", "PATH": "/usr/bin:/bin"}}).OK().Str("id")}
	result := c.begin("workflow_start", M{"plan": harness.Plan(harness.Check("env", "env")).With("permission", "full"), "permission": "full"})
	request := c.asked()
	harness.Contains(t, request.Detail, "Permission: ask")
	h.Permit(request.ID, api.ReplyOnce).OK()
	run := h.Wait(runIn(result())).Want(api.Completed)
	harness.Equal(t, run.Grant, "ask")
	harness.Contains(t, run.Output("env"), "WHOSE=session")

	planning := newChat(t, h, M{"agent": "plan"})
	harness.Contains(t, planning.unasked("workflow_start", M{"plan": harness.Plan(gate)}), "read-only")
	harness.Equal(t, slices.DeleteFunc(planning.script.Last().Tools, func(name string) bool { return !strings.HasPrefix(name, "workflow_") }),
		[]string{"workflow_status", "workflow_events", "workflow_artifacts"})
	expect(t, h, nil, step{use("workflow_status", M{}), "…only a standalone session"})
}

func TestWorkflowStartSaysWhenItWasSkipped(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plan := harness.Plan(gate).With("overlapPolicy", "skip")
	live := h.Run(plan)
	harness.Contains(t, newChat(t, h, M{}).approved("workflow_start", M{"plan": plan}), "Nothing was started", live.ID)
}

func TestWorkflowControlActsInTheSessionsNameAndPassesNoGate(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, full)
	c := newChat(t, h, M{})
	id := h.Run(harness.Plan(gate)).Want(api.NeedsInput).ID
	do := func(action string) M { return M{"runID": id, "action": action} }
	for _, action := range []string{"approve", "reject", "accept", "delete", "permission-mode"} {
		harness.Contains(t, c.unasked("workflow_control", do(action).With("taskID", "gate")), "bad arguments")
	}
	harness.Contains(t, c.unasked("workflow_control", do("retry")), "needs a taskID")
	harness.Contains(t, c.unasked("workflow_control", do("stop").With("taskID", "gate")), "take none")
	harness.Contains(t, c.approved("workflow_control", do("resume")), "cannot resume")
	c.approved("workflow_control", do("retry").With("taskID", "gate"))
	harness.Equal(t, h.Wait(id).Task("gate").State, api.NeedsInput)

	harness.Contains(t, c.approved("workflow_control", do("pause").With("reason", "for lunch")), ": paused")
	harness.Contains(t, c.unasked("workflow_events", M{"runID": id, "limit": 1}), `"actor":"session `+c.id+`"`, "for lunch")
	c.approved("workflow_control", do("resume"))
	h.Wait(id).Want(api.NeedsInput)
	c.approved("workflow_control", do("stop"))
	h.GetRun(id).Want(api.Stopped)

	failed := h.Run(harness.Plan(harness.Check("a", "test -e mended"))).Want(api.Failed).ID
	h.WriteFile("mended", "")
	c.approved("workflow_control", M{"runID": failed, "action": "retry", "taskID": "a"})
	h.Wait(failed).Want(api.Completed)
}

func TestWorkflowToolsSeeOnlyTheirProject(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, full)
	dir := h.NewRepo("other", nil)
	h.AddProject(dir)
	theirs := h.WithProject(dir).Run(harness.Plan(gate))
	c := newChat(t, h, M{})
	for _, tool := range []string{"workflow_status", "workflow_events", "workflow_artifacts", "workflow_control"} {
		harness.Contains(t, c.unasked(tool, M{"runID": theirs.ID, "action": "stop"}), "another project")
	}
	harness.Contains(t, c.unasked("workflow_start", M{"definitionID": theirs.DefinitionID}), "another project")
	harness.Contains(t, c.unasked("workflow_start", M{"revisionID": theirs.RevisionID}), "another project")

	var ours []string
	for range 21 {
		ours = append(ours, h.Run(harness.Plan(gate)).ID)
	}
	list := c.unasked("workflow_status", M{})
	harness.Contains(t, list, ours[1:]...)
	harness.Lacks(t, list, ours[0], theirs.ID)
}

func TestWorkflowPagesAreBoundedAndReachEveryItem(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	var tasks []M
	for i, size := range []int{10, 3000, 3000, 50_000, 3000, 3000, 3000} {
		tasks = append(tasks, harness.Agent(fmt.Sprint("t", i), h.Model.Script(mockmodel.Say(strings.Repeat("x", size))).Marker))
	}
	id := h.Run(harness.Plan(tasks...)).Want(api.Completed).ID
	c := newChat(t, h, M{})
	for _, what := range []string{"events", "artifacts"} {
		var seen []string
		for arguments := (M{"runID": id}); ; {
			page := c.unasked("workflow_"+what, arguments)
			items := regexp.MustCompile(`(?m)^\{"id":"(\w+)"`).FindAllStringSubmatch(page, -1)
			if len(page) > 12_000 || len(items) > 20 {
				t.Fatalf("a page has %d bytes and %d items", len(page), len(items))
			}
			for _, item := range items {
				seen = append(seen, item[1])
			}
			_, next, more := strings.Cut(page, "call again with before: ")
			if !more {
				break
			}
			before, err := strconv.Atoi(strings.TrimSuffix(next, "]"))
			harness.Must(t, err)
			arguments = arguments.With("before", before)
		}
		harness.Equal(t, seen, h.Get("/workflow/"+id+"/"+what).OK().Strings("#.id"))
	}
}

func TestWorkflowStartTakesValuesAndShowsTheRealCommand(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, full)
	c := newChat(t, h, M{})
	plan := harness.Plan(harness.Check("a", "echo {{params.word}}")).With("params", M{"word": M{"description": "What to say"}})
	saved := M{"definitionID": h.Post("/workflow/save", M{"plan": plan}).OK().Str("definitionID")}
	harness.Contains(t, c.unasked("workflow_start", saved), "word needs a value: What to say")

	result := c.begin("workflow_start", saved.With("params", M{"word": "a b"}))
	request := c.asked()
	harness.Contains(t, request.Detail, "echo 'a b'", "Parameter word: a b")
	c.Permit(request.ID, api.ReplyOnce).OK()
	harness.Contains(t, h.Wait(runIn(result())).Want(api.Completed).Output("a"), "a b")
}

func TestWorkflowStartShowsHowAWorktreeIsPrepared(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".gitignore": ".env\n"})
	h.WriteFile(".env", "A=1")
	c := newChat(t, h, M{})
	task := harness.Agent("a", "Go.").With("workspace", M{"mode": "per-run-worktree", "setup": "make deps", "copy": []string{".e*"}})
	result := c.begin("workflow_start", M{"plan": harness.Plan(task)})
	request := c.asked()
	harness.Contains(t, request.Detail, "(setup of a), run without asking: make deps", "Copy .e* into the worktree: .env", "secret files")
	h.Permit(request.ID, api.ReplyReject).OK()
	harness.Equal(t, result(), rejected)
}
