package runs_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// With these a usual reply, of 10 tokens in and 5 out, costs $0.10.
const prices = harness.Config(`prices: {mock/model: {input: 5000, output: 10000, cache_read: 1000}}`)

func TestCapsOnCallsOfATaskOrAPlan(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, prices)
	for _, c := range []struct {
		cap          string
		value        float64
		calls, files int
		enough       bool
	}{
		{"maxTurns", 0, 0, 0, false}, {"maxTurns", 2, 2, 2, false}, {"maxTurns", 3, 3, 2, true},
		{"maxTokens", 0, 0, 0, false}, {"maxTokens", 29, 2, 1, false}, {"maxTokens", 30, 2, 2, false}, {"maxTokens", 44, 3, 2, false}, {"maxTokens", 45, 3, 2, true},
		{"maxCost", 0, 0, 0, false}, {"maxCost", 0.15, 2, 1, false}, {"maxCost", 0.2, 2, 2, false}, {"maxCost", 0.3, 3, 2, true},
		{"maxRuntimeMs", 0, 0, 0, false},
	} {
		for _, owner := range []string{"task", "plan"} {
			name := fmt.Sprint(owner, "-", c.cap, "-", c.value)
			t.Run(name, func(t *testing.T) {
				write := func(n string) mockmodel.Turn { return mockmodel.Use("write", m{"filePath": name + n, "content": "x"}) }
				script := h.Model.Script(write("a"), write("b"), mockmodel.Say("ok"))
				task := harness.Agent("a", script.Marker).With("retry", m{"maxAttempts": 3, "retryOn": []string{"budget", "transient"}})
				plan := harness.Plan(task, harness.Agent("other", "p")).With("maxConcurrent", 1)
				budget, other := m{c.cap: c.value}, api.Completed
				if owner == "task" {
					task["budget"] = budget
				} else if plan["budget"], other = budget, api.Skipped; c.enough {
					plan["tasks"] = []m{task}
				}

				run := h.WithT(t).Run(plan)

				harness.Equal(t, len(script.Requests()), c.calls)
				harness.Equal(t, []bool{h.Exists(name + "a"), h.Exists(name + "b")}, []bool{c.files > 0, c.files > 1})
				harness.Equal(t, int(run.Task("a").Usage.InputTokens), 10*c.calls)
				if c.enough {
					run.Want(api.Completed)
					return
				}
				a := run.Want(api.Failed).Task("a")
				harness.Equal(t, fmt.Sprint(a.State, " ", a.FailureClass, " ", a.Attempt), "failed budget 1")
				harness.Contains(t, run.Reason, owner+"'s")
				harness.Equal(t, run.Task("other").State, other)
			})
		}
	}
}

func TestCostFollowsTheConfiguredPriceAndNeedsOne(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, prices)
	cached := h.Model.Script(mockmodel.Turn{Text: "ok", Usage: &mockmodel.Usage{Input: 100, Cached: 80, Output: 10}})
	usage := h.Run(harness.Plan(reader("a", cached.Marker)).With("budget", m{"maxTokens": 110})).Want(api.Completed).Usage
	harness.Equal(t, math.Round(*usage.Cost*100), 28)

	script := says(h, "ok")
	unpriced := harness.Plan(reader("a", "p"), reader("b", script.Marker).With("model", m{"model": "mock/unpriced"}))
	b := h.Run(unpriced.With("budget", m{"maxCost": 5})).Want(api.Failed).Task("b")
	harness.Equal(t, fmt.Sprint(b.FailureClass, " ", len(script.Requests())), "budget 0")
	harness.Contains(t, b.Reason, "price")
	harness.Equal(t, shown(h.Client, h.Run(unpriced).Want(api.Completed).ID, "[usage.cost,tasks.#.usage.cost]"), "[[0.1]]")
}

func TestBudgetUseAddsUpOverRetriesAndRestarts(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, prices)
	var runs []string
	var scripts []*mockmodel.Script
	for _, budget := range []m{{"maxTurns": 3}, {"maxTokens": 45}, {"maxCost": 0.3}} {
		for _, owner := range []string{"task", "plan"} {
			script := says(h, "no JSON") // two calls an attempt
			task := reader("a", script.Marker).With("output", m{"kind": "json"})
			plan := harness.Plan(task)
			map[string]m{"task": task, "plan": plan}[owner]["budget"] = budget
			runs, scripts = append(runs, h.Run(plan).Want(api.Failed).ID), append(scripts, script)
		}
	}
	h.Kill()
	h.Serve()
	for i, runID := range runs {
		control(h.Client, runID, "retry-task", m{"taskID": "a"}).OK()
		harness.Equal(t, fmt.Sprint(h.Wait(runID).Task("a").FailureClass, " ", len(scripts[i].Requests())), "budget 3")
	}
}

func TestAPlansCapEndsAllWorkWhateverTheBarrier(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	never, hold := mockmodel.NewHold(), mockmodel.NewHold()
	runID := h.StartRun(harness.Plan(
		reader("live", h.Model.Script(mockmodel.Say("ok").After(never)).Marker), reader("greedy", h.Model.Script(mockmodel.Inspect().After(hold)).Marker), human("ask"),
	).With("budget", m{"maxTurns": 2}).With("phases", []m{phase("one", barrierBestEffort, "live", "greedy", "ask")}))
	harness.Await(t, never.Arrived)
	hold.Release()
	harness.Await(t, never.Dropped)
	harness.Equal(t, shown(h.Client, runID, "[run.state,tasks.#.[state,failureClass]]"), `["failed",[["failed","budget"],["failed","budget"],["blocked"]]]`)
	harness.Equal(t, len(h.Model.Requests()), 2)
}

func TestAPlansCapIncludesAuditsAndRepairs(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	h.Model.Auditor(mockmodel.Verdict{"good": "fail"})
	contract := m{"criteria": []m{criterion("good", "a")}}

	run := h.Run(harness.Plan(reader("a", "p")).With("contract", contract).With("budget", m{"maxTurns": 2})).Want(api.Blocked)
	harness.Contains(t, run.Reason, "maxTurns")
	control(h.Client, run.ID, "resume", nil).OK()
	h.Wait(run.ID).Want(api.Blocked)
	harness.Equal(t, len(h.Model.Requests()), 2)

	// The audit's turns are not the task's, but the repair's are.
	run = h.Run(harness.Plan(reader("a", "p").With("budget", m{"maxTurns": 2})).With("contract", contract)).Want(api.Failed)
	harness.Equal(t, fmt.Sprint(run.Task("a").FailureClass, " ", run.Task("a").Attempt), "budget 3")
}

func TestTimeCapsCutWorkShort(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	endless := h.Model.Script(mockmodel.Say("ok").After(mockmodel.NewHold())).AsAuditor()
	brief := m{"maxRuntimeMs": 200}
	for want, plan := range map[string]m{
		`["failed",[["failed","budget"],["completed"]]]`: harness.Plan(reader("a", endless.Marker).With("budget", brief), reader("b", "p")),
		`["failed",[["failed","budget"],["blocked"]]]`: harness.Plan(reader("a", endless.Marker), reader("b", "p")).
			With("budget", brief).With("maxRuntimeMinutes", 5),
		`["failed",[["failed","budget"]]]`: harness.Plan(harness.Check("a", "sleep 600")).With("budget", brief),
	} {
		run := h.Run(plan.With("maxConcurrent", 1))
		harness.Equal(t, shown(h.Client, run.ID, "[run.state,tasks.#.[state,failureClass]]"), want)
		harness.Contains(t, run.Reason, "200ms")
	}

	runID := h.StartRun(harness.Plan(human("ask")).With("budget", brief).With("contract", m{"criteria": []m{criterion("good")}}))
	control(h.Client, runID, "approve-task", m{"taskID": "ask"}).OK()
	harness.Contains(t, h.Wait(runID).Want(api.Blocked).Reason, "200ms")
}

func TestTimeCapsLeaveOutWaiting(t *testing.T) {
	t.Parallel()
	const limit = 3 * time.Second
	h := harness.Start(t)
	budget := m{"maxRuntimeMs": limit.Milliseconds()}
	capped := func(tasks ...m) string {
		tasks[len(tasks)-1]["budget"] = budget
		return h.StartRun(harness.Plan(tasks...).With("budget", budget))
	}
	clock := harness.Start(t) // it goes on while h's workspace is locked, and while h is down
	hold := mockmodel.NewHold()
	slow := h.Model.Script(mockmodel.Say("ok").After(hold))
	h.StartRun(harness.Plan(harness.Agent("holder", slow.Marker)))
	harness.Await(t, hold.Arrived)
	queued, asking := capped(harness.Agent("a", "p")), capped(human("ask"), reader("a", "p", "ask"))
	clock.Outlast(limit)
	interrupted := capped(reader("a", slow.Marker))
	harness.Await(t, hold.Arrived)
	h.Terminate()
	clock.Outlast(limit)
	hold.Release()
	h.Serve()

	control(h.Client, asking, "approve-task", m{"taskID": "ask"}).OK()
	for _, runID := range []string{queued, asking, interrupted} {
		h.Wait(runID).Want(api.Completed)
	}
}
