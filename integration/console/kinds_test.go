package console

import (
	"net/http"
	"strings"
	"testing"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func TestMapsChecksAndAgentsHavePanelsBeforeAndAfterAnImport(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t, harness.Config("permission: full\nsandbox: {mode: off}"))
	tasks := append(mapTasks(h, 2, h.Model.Script(mockmodel.Say("nothing amiss")).Marker),
		harness.Check("good", "expr 40 + 2", "each"), harness.Check("bad", "sh -c 'expr 50 + 3; false'", "good"))
	runID := h.Run(harness.Plan(tasks...)).Want(api.Failed).ID
	h.WriteFile("run.json", h.CLI("export", runID).Want(0).Stdout)
	imported := strings.TrimSpace(h.CLI("import", "run.json").Want(0).Stdout)

	p := showPage(t, h, "#/runs")
	for id, retries := range map[string]int{runID: 1, imported: 0} {
		p.Go("#/runs/" + id + "/each")
		p.See(browser.CSS(`.task-items a[href*="` + id + `"]`))
		p.Click(browser.CSS(".task-items a:last-child"))
		p.See(browser.CSS(".task-head", "each-2"))
		p.See(browser.CSS(".task-panel", "nothing amiss"))
		p.Go("#/runs/" + id + "/good")
		p.See(browser.CSS(".task-body pre", "42"))
		p.Go("#/runs/" + id + "/bad")
		p.See(browser.CSS(".task-body pre", "53"))
		harness.Equal(t, p.Count(button("Retry task")), retries)
	}
}

func TestAV1PlanStartsAndItsPhaseIsRetried(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	task := func(id, kind string, script *mockmodel.Script, needs ...string) harness.M {
		return harness.M{"id": id, "phaseID": "Work", "name": id, "kind": kind, "prompt": script.Marker,
			"dependsOn": append([]string{}, needs...), "output": harness.M{"kind": "text"}}
	}
	flaky := func() *mockmodel.Script {
		return h.Model.Sequence(mockmodel.Fail(http.StatusBadRequest, "not now"), mockmodel.Say("drafted"))
	}
	h.Model.Auditor(mockmodel.Pass("criterion-1"))
	p := showPage(t, h, "#/new")
	p.Fill(browser.Role("textbox", "Plan"), harness.JSON(t, harness.M{
		"formatVersion": 1, "name": "old form", "description": "d", "objective": "o", "finalTaskID": "Sum", "completionCriteria": []string{"It is summed up"},
		"requiredGates": []string{},
		"phases":        []harness.M{{"id": "Work", "ordinal": 1, "name": "Work", "barrier": harness.M{"kind": "all"}, "taskIDs": []string{"Draft", "Redraft", "Sum"}}},
		"tasks": []harness.M{
			task("Draft", "verify", flaky()), task("Redraft", "verify", flaky()),
			task("Sum", "synthesize", h.Model.Script(mockmodel.Say("summed")), "Draft", "Redraft"),
		},
	}))
	p.See(browser.CSS("button:enabled:not([aria-disabled=true])", "Start run"))
	p.Click(button("Start run"))
	p.See(runState(api.Failed))
	p.See(browser.CSS("[data-column=false]"))
	const downwards = `[...document.querySelectorAll(".node-title")].sort((a, b) => a.getBoundingClientRect().y - b.getBoundingClientRect().y).map((e) => e.textContent)`
	harness.Equal(t, browser.Eval[[]string](p, downwards), []string{"Draft", "Sum", "Redraft"})
	p.Click(browser.CSS(".node", "Redraft"))
	p.See(browser.CSS(".task-reason", "not now"))
	p.Click(control("Retry"))
	p.Click(button("Run every task again"))
	p.See(runState(api.Completed))
	p.Click(browser.Role("tab", "Output"))
	p.See(browser.CSS(".task-body", "drafted"))
	p.Click(browser.Role("tab", "Receipt"))
	p.See(browser.CSS(".receipts", "It is summed up"))
}
