package plans

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func withParams(tasks ...M) M {
	return harness.Plan(tasks...).With("params", M{
		"bug":  M{"description": "What goes wrong"},
		"area": M{"description": "Where to look", "default": "all"},
	})
}

func TestParametersAreFilledEverywhereTheyMayStand(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".reeve/contracts/named.json": `{
		"criteria": [{"id": "gone", "text": "No {{params.bug}}"}],
		"checks": [{"id": "unit", "command": "echo --in={{ params.area }} '{{params.bug}}'", "covers": ["gone"]}]}`})
	plan := withParams(
		M{"kind": "human", "id": "ask", "title": "Ask", "prompt": "Fix {{params.bug}}?"},
		harness.Agent("list", "List {{params.area}} {{ .area }}", "ask").With("output", M{"kind": "json"}),
		M{"kind": "map", "id": "each", "title": "Each", "needs": []string{"list"}, "map": M{
			"source": M{"taskId": "list"}, "maxItems": 1, "taskTemplate": M{"title": "One", "prompt": "Find {{params.bug}}"},
		}},
	).With("objective", "End {{params.bug}}").With("contract", "named").
		With("workspace", M{"mode": "per-run-worktree", "setup": "echo {{params.area}}"})

	started := h.Post("/workflow/start", M{"plan": plan, "params": M{"bug": "{{params.area}} x"}}).OK()
	h.Restart()
	native := h.Command(api.CommandWorkflowRevision, M{"revisionID": started.Str("revision.id")}).OK()
	for path, want := range map[string]string{
		"objective":                       "End {{params.area}} x",
		"tasks.0.prompt":                  "Fix {{params.area}} x?",
		"tasks.1.prompt":                  "List all {{ .area }}",
		"tasks.2.map.taskTemplate.prompt": "Find {{params.area}} x",
		"contract.criteria.0.text":        "No {{params.area}} x",
		"contract.checks.0.command":       "echo --in=all '{{params.area}} x'",
		"workspace.setup":                 "echo all",
	} {
		harness.Equal(t, native.Str("native."+path), want)
	}
}

func TestWhatIsWrongWithParametersIsNamed(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plain, bug := withParams(harness.Agent("a", "{{params.bug}}")), M{"bug": "x"}
	var criteria []M
	for i := range 300 {
		criteria = append(criteria, M{"id": "c" + strconv.Itoa(i), "text": "{{params.bug}}"})
	}
	for _, c := range []struct {
		plan, values M
		fault, says  string
	}{
		{plain, M{}, "missing-param /plan/params/bug", "bug needs a value: What goes wrong"},
		{plain, bug.With("aera", "y"), "unknown-param /plan/params", "aera, but the plan declares only area (Where to look)"},
		{harness.Plan(harness.Agent("a", "x")), bug, "unknown-param /plan/params", "declares no parameters"},
		{v1Plan(v1Task("end", "synthesize")), bug, "unknown-param /plan/params", "declares no parameters"},
		{withParams(harness.Agent("a", "{{params.bgu}}")), bug, "unknown-param /plan/tasks/0/prompt", "bgu"},
		{withParams(harness.Agent("a", "Fix {{ bug }}")), bug, "invalid-placeholder /plan/tasks/0/prompt", "write {{params.bug}}"},
		{withParams(harness.Check("a", "echo {{inputs.bug}}")), bug, "invalid-placeholder /plan/tasks/0/command", "write {{params.bug}}"},
		{plain.With("name", "fix {{params.bug}}"), bug, "invalid-placeholder /plan/name", "not filled"},
		{plain.With("params", M{"bug": M{"description": "d"}, "a b": M{"description": "d"}}), bug, "invalid-identifier /plan/params/a b", "a b"},
		{withParams(harness.Check("a", "{{params.bug}} x")), bug, "invalid-placeholder /plan/tasks/0/command", "program"},
		{withParams(harness.Check("a", "bash -lc 'echo {{params.bug}}'")), bug, "invalid-placeholder /plan/tasks/0/command", `"$1"`},
		{withParams(harness.Check("a", "echo {{params.bug}}")), M{"bug": "\x00"}, "invalid-command /plan/tasks/0/command", "NUL"},
		{withParams(harness.Check("a", "echo {{params.bug}}")), M{"bug": strings.Repeat("x", 8192)}, "invalid-value /plan/tasks/0/command", "8192"},
		{plain, M{"bug": " "}, "invalid-value /plan/tasks/0/prompt", "blank"},
		{withParams(harness.Agent("a", strings.Repeat("{{params.bug}}", 4000))), M{"bug": strings.Repeat("x", 60_000)}, "invalid-value /plan/tasks/0/prompt", "65536"},
		{plain.With("contract", M{"criteria": criteria}), M{"bug": strings.Repeat("x", 60_000)}, "invalid-value /plan/params", "16 MiB"},
	} {
		for _, door := range []string{"/workflow/preview", "/workflow/start"} {
			refused := h.Post(door, M{"plan": c.plan, "params": c.values}).Fails(http.StatusBadRequest, api.InvalidPlan)
			harness.Equal(t, faults(refused), []string{c.fault})
			harness.Contains(t, refused.Str("issues.0.message"), c.says)
		}
	}

	checked := h.Command(api.CommandWorkflowCheck, M{"text": harness.JSON(t, plain)}).OK()
	harness.Equal(t, checked.Get("[issues.0.code,params.bug.description,params.area.default]").Raw, `["missing-param","What goes wrong","all"]`)
	harness.Equal(t, h.Command(api.CommandWorkflowCheck, M{"text": harness.JSON(t, plain), "params": bug}).OK().Str("preview.params.bug"), "x")
}

func TestAPlanWithoutParamsKeepsItsBraces(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	const command = "sh -c 'echo {{params.x}} {{ y }}'"
	preview := h.Post("/workflow/preview", M{"plan": harness.Plan(harness.Check("a", command))}).OK()
	harness.Equal(t, preview.Str("checks.0.command"), command)
	harness.Contains(t, preview.Get("warnings").Raw, "{{params.x}}", "declares no params")
}

func TestValuesGoIntoTheRunsRevisionAndNotIntoTheSavedPlan(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plan := withParams(harness.Check("a", "echo {{params.bug}} {{params.area}}"))
	saved := h.Post("/workflow/save", M{"plan": plan}).OK()
	definition := M{"definitionID": saved.Str("definitionID")}
	run := func(request M) *harness.Run {
		return h.Wait(h.Post("/workflow/start", request).OK().Str("run.id")).Want(api.Completed)
	}

	first := run(definition.With("params", M{"bug": "one", "area": "here"}))
	h.Restart()
	h.Post("/workflow/start", definition).Fails(http.StatusBadRequest, api.InvalidPlan)
	second := run(M{"revisionID": saved.Str("revisionID"), "params": M{"bug": "two"}})
	again := run(M{"revisionID": first.RevisionID})
	harness.Contains(t, first.Output("a"), "one here")
	harness.Contains(t, second.Output("a"), "two all")
	harness.Contains(t, again.Output("a"), "one here")
	harness.Equal(t, second.DefinitionID, saved.Str("definitionID"))
	harness.Equal(t, first.Receipt.PlanHash != second.Receipt.PlanHash, true)
	harness.Equal(t, again.RevisionID, first.RevisionID)
	harness.Equal(t, h.Post("/workflow/preview", M{"plan": plan, "params": M{"bug": "two", "area": "all"}}).OK().Str("planHash"), second.Receipt.PlanHash)
	harness.Equal(t, h.Post("/workflow/save", definition.With("plan", plan)).OK().Int("revision"), 4)

	export := h.Command(api.CommandWorkflowExport, M{"runID": first.ID}).OK()
	harness.Equal(t, export.Str("revision.plan.params.area.value"), "here")
	imported := h.Command(api.CommandWorkflowImport, M{"export": harness.Raw(export.Body)}).OK()
	harness.Equal(t, imported.Strings("[planHash,params.bug,params.area]"), []string{first.PlanHash, "one", "here"})
}
