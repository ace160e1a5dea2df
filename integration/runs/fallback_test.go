package runs_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// failing scripts turns, but answers each model that has a failure with that.
func failing(h *harness.Reeve, failures map[string]mockmodel.Turn, turns ...mockmodel.Turn) *mockmodel.Script {
	return h.Model.Func(func(r mockmodel.Request) mockmodel.Turn {
		if failure, fails := failures[r.Model]; fails {
			return failure
		}
		return turns[min(r.Position, len(turns)-1)]
	})
}

func asked(script *mockmodel.Script) string {
	var models []string
	for _, r := range script.Requests() {
		models = append(models, r.Model)
	}
	return strings.Join(models, " ")
}

var noCredit = mockmodel.Turn{Status: 429, Code: "insufficient_quota", Text: "no credit"}

func TestWhichFailuresGoToTheNextModel(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config(`{model_retries: 1, models: {pair: [mock/role, mock/spare]}, agents: {paired: {model: [mock/profile, mock/spare]}},
		prices: {mock/dear: {input: 1, output: 1}, mock/cheap: {input: 1000, output: 0}}, providers: {keyless: {plugin: openai, api_key_env: NOT_SET}, gone: {plugin: /no/such/plugin},
		mock: {options: {context_windows: {tiny: 10}}}}}`))
	failures := map[string]mockmodel.Turn{
		"down": mockmodel.Fail(503, "busy"), "later": comeBackIn(3600), "bad": mockmodel.Fail(400, "bad"), "locked": mockmodel.Fail(401, "bad key"),
		"spent": noCredit, "spent2": noCredit, "spent3": noCredit, "spent4": noCredit, "spent5": noCredit, "spent6": noCredit, "role": noCredit, "profile": noCredit, "dear": noCredit,
	}
	for name, c := range map[string]struct {
		member string
		value  any
		asked  string
		class  string
	}{
		"down pays its backoff once":  {"model", []string{"mock/down", "mock/spare"}, "down down spare spare", ""},
		"out of quota":                {"model", m{"model": []string{"mock/spent", "mock/spare"}}, "spent spare spare", ""},
		"a long wait":                 {"model", []string{"mock/later", "mock/spare"}, "later spare spare", ""},
		"a role":                      {"model", "pair", "role spare spare", ""},
		"a profile":                   {"agent", "paired", "profile spare spare", ""},
		"a fallback with no key":      {"model", []string{"mock/spent2", "keyless/x", "mock/spare"}, "spent2 spare spare", ""},
		"a first model with no key":   {"model", []string{"keyless/y", "mock/spare"}, "spare spare", ""},
		"a first plugin that is gone": {"model", []string{"gone/x", "mock/spare"}, "spare spare", ""},
		"no plugin that starts":       {"model", []string{"gone/y", "keyless/z"}, "", "environment"},
		"a fallback's bad request":    {"model", []string{"mock/spent6", "mock/bad", "mock/spare"}, "spent6 bad spare bad spare", ""},
		"a bad request":               {"model", []string{"mock/bad", "mock/spare"}, "bad", "terminal"},
		"a refused key":               {"model", []string{"mock/locked", "mock/spare"}, "locked", "environment"},
		"none is left":                {"model", []string{"mock/spent3", "mock/spent4"}, "spent3 spent4", "environment"},
		"a window that is too small":  {"model", []string{"mock/spent5", "mock/tiny", "mock/spare"}, "spent5 spare spare", ""},
	} {
		t.Run(name, func(t *testing.T) {
			script := failing(h, failures, mockmodel.Inspect(), mockmodel.Say("ok"))
			run := h.WithT(t).Run(harness.Plan(reader("a", script.Marker).With(c.member, c.value)))
			harness.Equal(t, []string{asked(script), string(run.Task("a").FailureClass)}, []string{c.asked, c.class})
		})
	}

	script := failing(h, failures, mockmodel.Say("ok"))
	capped := harness.Plan(reader("a", script.Marker)).With("model", []string{"mock/dear", "mock/unpriced", "mock/cheap"}).With("budget", m{"maxCost": 1, "maxTurns": 1})
	harness.Equal(t, *h.Run(capped).Want(api.Completed).Usage.Cost, 0.01)
	harness.Equal(t, asked(script), "dear cheap")
	harness.Equal(t, *h.Run(capped.With("model", []string{"gone/z", "mock/unpriced", "mock/cheap"})).Want(api.Completed).Usage.Cost, 0.01)

	repaired := reader("a", h.Model.Sequence(mockmodel.Say("words"), mockmodel.Say("1")).Marker).With("output", m{"kind": "json"})
	run := h.Run(harness.Plan(repaired).With("model", []string{"gone/x", "mock/spare"})).Want(api.Completed)
	harness.Equal(t, len(history(t, h, run.ID, api.EventModelChanged)), 1) // not again in the repair turn
}

func TestAChangeOfModelIsToldToPeopleAndNotToModels(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("{model_retries: 0, models: {main: [mock/first, mock/spare]}}"))
	const notice = "mock/spare answers in place of mock/first"
	script := failing(h, map[string]mockmodel.Turn{"first": noCredit}, mockmodel.Inspect(), mockmodel.Say("ok"))
	plan := harness.Plan(reader("a", script.Marker))

	task := h.Run(plan).Want(api.Completed).Task("a")
	harness.Equal(t, task.Model, "mock/spare")
	messages := h.Get("/session/" + task.SessionID + "/message").OK()
	harness.Equal(t, messages.Strings("#.info.modelID"), []string{"spare", "spare"})
	harness.Equal(t, len(messages.Strings("#.info.notice")), 1)
	harness.Contains(t, messages.Str("1.info.notice"), notice, "no credit")
	harness.Lacks(t, script.Last().Body.Raw, "in place of mock", "no credit")

	h.WriteFile("plan.json", harness.JSON(t, plan))
	ran := h.CLI("run", "plan.json", "--yes").Want(0)
	harness.Contains(t, ran.Stdout+ran.Stderr, "mock/first, mock/spare", notice)
	harness.Contains(t, h.CLI("ask", script.Marker).Want(0).Stderr, notice)
	harness.Contains(t, h.CLI("models").Want(0).Stdout, "mock/first", "mock/spare", "main (fallback 1)")
}

func TestTheFirstModelIsUsedAgainOnceItIsBack(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("{model_retries: 0, permission: full, models: {main: [mock/first, mock/spare]}}"))
	var failed atomic.Bool
	script := h.Model.Func(func(r mockmodel.Request) mockmodel.Turn {
		switch {
		case !failed.Swap(true):
			return comeBackIn(1)
		case r.Model == "spare":
			return mockmodel.Bash("sleep 0.3") // the work that it does meanwhile
		}
		return mockmodel.Say("ok")
	})
	run := h.Run(harness.Plan(harness.Agent("a", script.Marker))).Want(api.Completed)
	harness.Contains(t, h.Get("/session/"+run.Task("a").SessionID+"/message").OK().Body, "mock/first answers again")
	harness.Equal(t, len(history(t, h, run.ID, api.EventModelChanged)), 2)
	harness.Equal(t, run.Task("a").Model, "mock/first")
}

func TestSubAgentsAndAuditsFollowTheirLists(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config(`{models: {main: [mock/first, mock/spare], audit: [mock/judge, mock/deputy]},
		agents: {scout: {description: Looks, mode: subagent, permission: plan, model: [mock/own, mock/other]}}}`))
	failures := map[string]mockmodel.Turn{"first": noCredit, "judge": noCredit, "own": noCredit}
	scout, heir := failing(h, failures, mockmodel.Say("seen")), failing(h, failures, mockmodel.Say("seen too"))
	parent := failing(h, failures, mockmodel.Use("task", subAgent("scout", scout)).And("task", subAgent("explore", heir)), mockmodel.Say("ok"))
	auditor := failing(h, failures, mockmodel.Inspect(), mockmodel.Pass("a").Turn())

	run := h.Run(harness.Plan(harness.Agent("a", parent.Marker)).With("contract", m{"criteria": []m{criterion("a").With("text", auditor.Marker)}})).Want(api.Completed)
	harness.Equal(t, []string{asked(scout), asked(heir), asked(auditor)}, []string{"own other", "spare", "judge deputy deputy"})
	harness.Contains(t, h.CLI("events", run.ID).Stdout, "mock/other answers in place of mock/own", "The audit changed model: mock/deputy")
	harness.Equal(t, run.Task("a").Model, "mock/spare")
}

func TestAFallbackThatCannotHelpStillLetsATaskPark(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("providers: {mock: {options: {context_windows: {tiny: 10}}}}"))
	failures := map[string]mockmodel.Turn{"later": comeBackIn(3600), "typo": mockmodel.Fail(404, "no such model")}
	for fallback, why := range map[string]string{"mock/typo": "no such model", "mock/tiny": "context window"} {
		id := h.StartRun(harness.Plan(reader("a", failing(h, failures).Marker)).With("model", []string{"mock/later", fallback}))
		task := h.WaitFor(id, func(r *harness.Run) bool { return r.Task("a").Parked || r.State.Ended() }).Want(api.Working).Task("a")
		harness.Contains(t, task.Reason, "slow down", why)
	}
}
