package runs_test

import (
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func comeBackIn(seconds int) mockmodel.Turn {
	return mockmodel.Turn{Status: 429, Text: "slow down", RetryAfter: seconds}
}

func subAgent(profile string, s *mockmodel.Script) m {
	return m{"description": "Look", "prompt": s.Marker, "subagent_type": profile}
}

// parked waits until a run has been parked n times, and returns it.
func parked(t *testing.T, h *harness.Reeve, runID string, n int) *harness.Run {
	t.Helper()
	h.WaitFor(runID, func(*harness.Run) bool {
		seen := 0
		for _, event := range events(t, h, runID) {
			if event.Type == api.EventTaskParked {
				seen++
			}
		}
		return seen >= n
	})
	return h.GetRun(runID)
}

func TestAParkedTaskHoldsNothingAndGoesOnWhereItWas(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("{model_retries: 1, permission: full}"))
	busy := mockmodel.Fail(503, "the roof fell in")
	script := h.Model.Sequence(mockmodel.Bash("echo once >> effects"), busy, busy, busy, mockmodel.Say("ok"))
	id := h.StartRun(harness.Plan(harness.Agent("a", script.Marker), harness.Agent("b", "p")).With("maxConcurrent", 1))
	before := h.WaitFor(id, func(r *harness.Run) bool { return r.Task("b").State == api.Completed }).Want(api.Working).Task("a")
	harness.Equal(t, []any{before.State, before.Parked, before.RetryAt > 0}, []any{api.Pending, true, true})
	harness.Contains(t, h.CLI("show", id).Stdout, "parked until", "the roof fell in")
	harness.Equal(t, h.Get("/workflow/"+id).OK().Get("tasks.0.parked").Bool(), true)

	h.Kill()
	h.Serve()
	harness.Equal(t, h.GetRun(id).Task("a"), before)
	h.CLI("retry", id).Want(0)
	parked(t, h, id, 2)
	harness.Equal(t, len(script.Requests()), 4) // a probe has no retries

	h.CLI("steer", id, "a", "mind the roof").Want(0)
	h.CLI("retry", id, "a").Want(0)
	after := h.Wait(id).Want(api.Completed).Task("a")
	harness.Equal(t, []any{after.Attempt, after.SessionID, after.Parked, after.Reason}, []any{1, before.SessionID, false, ""})
	harness.Equal(t, []any{h.ReadFile("effects"), len(script.Last().Messages)}, []any{"once\n", 4})
	harness.Contains(t, script.Last().LastMessage(), "mind the roof")
}

func TestOutagesThatFailATaskAtOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		config string
		turns  []mockmodel.Turn
		reason string
	}{
		"it never answered":  {"model_retries: 1", []mockmodel.Turn{mockmodel.Fail(503, "busy")}, "busy"},
		"too long a wait":    {"model_retries: 1", []mockmodel.Turn{comeBackIn(7 * 3600)}, "over six hours"},
		"a spent quota":      {"model_retries: 1", []mockmodel.Turn{mockmodel.Inspect(), noCredit}, "no credit"},
		"parking turned off": {"model_retries: 0", []mockmodel.Turn{mockmodel.Inspect(), comeBackIn(3600)}, "slow down"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t, harness.Config(c.config))
			harness.Contains(t, h.Run(harness.Plan(reader("a", h.Model.Script(c.turns...).Marker))).Want(api.Failed).Reason, c.reason)
		})
	}
}

func TestTheTriesOfAnOutageAreAnnouncedAndNotRecorded(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("model_retries: 1"))
	stream, probe, other := h.Events(""), mockmodel.NewHold(), mockmodel.NewHold()
	script := h.Model.Sequence(mockmodel.Inspect(), comeBackIn(1), comeBackIn(1), mockmodel.Fail(503, "busy").After(probe))
	id := h.StartRun(harness.Plan(reader("a", script.Marker), reader("b", h.Model.Script(mockmodel.Say("ok").After(other)).Marker)))
	stream.UntilType(api.EventTaskParked)
	harness.Equal(t, stream.UntilType(api.EventRunProbed).Get("runID").Str, id)
	harness.Equal(t, h.GetRun(id).Task("a").State, api.Working)
	probe.Release()
	stream.UntilType(api.EventRunProbed)
	run := h.GetRun(id)
	harness.Equal(t, []any{run.Task("a").Parked, run.ParkedUntil, len(history(t, h, id, api.EventTaskParked))}, []any{true, int64(0), 1})

	other.Release()
	run = h.WaitFor(id, func(r *harness.Run) bool { return r.Task("b").State == api.Completed })
	harness.Equal(t, run.ParkedUntil, run.Task("a").RetryAt)
	harness.Contains(t, h.CLI("list").Want(0).Stdout, "parked")
	h.CLI("pause", id).Want(0)
	harness.Contains(t, h.CLI("list").Want(0).Stdout, "paused")
}

func TestReeveRunShowsATaskThatWakesAtTheNamedTime(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("model_retries: 1"))
	script := h.Model.Sequence(mockmodel.Inspect(), comeBackIn(1), comeBackIn(1), mockmodel.Say("ok"))
	h.WriteFile("plan.json", harness.JSON(t, harness.Plan(reader("a", script.Marker))))
	ran := h.CLI("run", "plan.json", "--yes").Want(0)
	harness.Contains(t, ran.Stdout+ran.Stderr, "parked until", "slow down", "the outage is over")
}

func TestAParkedChildOfAMapObeysPauseAndStop(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	script := h.Model.Script(comeBackIn(3600))
	id := h.StartRun(harness.Plan(
		reader("list", h.Model.Script(mockmodel.Say("[1]")).Marker).With("output", m{"kind": "json"}),
		m{"kind": "map", "id": "each", "title": "Each", "needs": []string{"list"}, "map": m{
			"source": m{"taskId": "list"}, "maxItems": 1, "taskTemplate": m{"title": "One", "prompt": script.Marker},
		}}))
	parked(t, h, id, 1)
	h.CLI("pause", id).Want(0)
	harness.Equal(t, h.GetRun(id).Want(api.Paused).Task("each-1").Parked, true)
	harness.Contains(t, h.CLI("steer", id, "each", "hello").Want(1).Stderr, "it is a map", "each-1")
	h.CLI("steer", id, "each-1", "only the first").Want(0)
	h.CLI("retry", id, "each").Want(0)
	parked(t, h, id, 2).Want(api.Working)
	harness.Contains(t, script.Last().LastMessage(), "only the first")

	h.CLI("stop", id).Want(0)
	child := h.GetRun(id).Want(api.Stopped).Task("each-1")
	harness.Equal(t, []any{child.State, child.Parked, child.RetryAt, len(script.Requests())}, []any{api.Stopped, false, int64(0), 2})
}

func TestASubAgentsOutageParksItsTaskAndSparesItsSibling(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("model_retries: 1"))
	hit := h.Model.Sequence(mockmodel.Inspect(), comeBackIn(3600), mockmodel.Say("found it"))
	spared := h.Model.Script(mockmodel.Inspect(), mockmodel.Inspect(), mockmodel.Inspect(), mockmodel.Say("nothing here"))
	parent := h.Model.Sequence(mockmodel.Use("task", subAgent("explore", hit)).And("task", subAgent("explore", spared)), comeBackIn(1), mockmodel.Say("ok"))
	id := h.StartRun(harness.Plan(harness.Agent("a", parent.Marker)))
	parked(t, h, id, 1)
	harness.Equal(t, len(spared.Requests()), 4)

	h.CLI("retry", id).Want(0)
	h.Wait(id).Want(api.Completed)
	harness.Equal(t, parent.Last().ToolResults(), []string{"found it", "nothing here"})
	harness.Equal(t, []int{len(parent.Requests()), len(hit.Requests()), len(spared.Requests())}, []int{3, 3, 4})
	harness.Equal(t, len(history(t, h, id, api.EventTaskParked)), 1) // the parent had its retries again
}

func TestAParkedAuditKeepsItsAttemptButNotStaleChecks(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	contract := m{"criteria": []m{criterion("a")}, "checks": []m{check("unit", "test ! -e broken")}, "maxAuditAttempts": 1}
	for _, want := range []api.State{api.Completed, api.Blocked} {
		auditor := h.Model.Sequence(mockmodel.Inspect(), comeBackIn(3600), mockmodel.Pass("a").Turn()).AsAuditor()
		id := h.StartRun(harness.Plan(reader("a", "p")).With("contract", contract))
		harness.Contains(t, parked(t, h, id, 1).Want(api.Verifying).Reason, "slow down")
		harness.Contains(t, h.CLI("show", id).Stdout, "parked until", "slow down")
		h.Run(harness.Plan(harness.Agent("writer", "p"))).Want(api.Completed)
		calls := 3
		if want == api.Blocked {
			h.WriteFile("broken", "")
			calls = 2
		}
		h.CLI("verify", id).Want(0)
		h.Wait(id).Want(want)
		harness.Equal(t, len(auditor.Requests()), calls)
	}
}

func TestStoppingAParkedTaskClosesItsSessions(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("permission: full"))
	scribble := mockmodel.Bash(`touch "$TMPDIR/x" && echo "$TMPDIR" >> folders`)
	child := h.Model.Script(scribble, comeBackIn(3600))
	id := h.StartRun(harness.Plan(harness.Agent("a", h.Model.Script(scribble, mockmodel.Use("task", subAgent("general", child))).Marker)))
	session := parked(t, h, id, 1).Task("a").SessionID
	folders := func() []bool {
		paths := strings.Fields(h.ReadFile("folders"))
		return []bool{h.Exists(paths[0]), h.Exists(paths[1])}
	}
	harness.Equal(t, folders(), []bool{true, true})

	h.CLI("stop", id).Want(0)
	harness.Eventually(t, "the temporary folders are gone", func() bool { return !folders()[0] && !folders()[1] })
	for _, id := range []string{session, session + "_2_0"} {
		harness.Eventually(t, "the transcript says why it ends", func() bool {
			return h.Get("/session/"+id+"/message").OK().Get("@reverse.0.info.error.data.message").String() == "the run was stopped"
		})
	}
	harness.Lacks(t, h.Get("/session/"+session+"/message").OK().Body, `"running"`)
}
