package http_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// mixedRun is a failed run of a native plan, with a map, outputs of several kinds and a skipped task.
func mixedRun(h *harness.Reeve) *harness.Run {
	return h.Run(fanOut(h.Model.Script(mockmodel.Say(`["x",null]`)).Marker, 3,
		harness.Agent("null", h.Model.Script(mockmodel.Say("null")).Marker).With("output", M{"kind": "json"}),
		harness.Agent("none", "p").With("output", M{"kind": "none"}),
		harness.Check("test", "false", "each"), harness.Agent("after", "p", "test"),
	)).Want(api.Failed)
}

// gatedRun is a verified run of a v1 plan, with a gate and a map.
func gatedRun(h *harness.Reeve) *harness.Run {
	plan := v1Plan().With("requiredGates", []string{"review"})
	tasks, list := plan["tasks"].([]M), M{"kind": "json", "schema": M{"type": "array"}}
	tasks[0] = tasks[0].With("prompt", h.Model.Script(mockmodel.Say(`["x"]`)).Marker).With("output", list)
	plan["tasks"] = append(tasks, tasks[1].With("id", "Each").With("kind", "map").With("output", list).With("map", M{
		"source": M{"taskID": "LookAround"}, "maxItems": 2, "taskTemplate": M{"kind": "agent", "prompt": "p", "output": M{"kind": "text"}},
	}))
	plan["phases"].([]M)[0]["taskIDs"] = []string{"WriteUp", "Each"}
	h.Model.Auditor(mockmodel.Pass("criterion-1"))
	runID := h.StartRun(plan)
	h.Post("/workflow/"+runID+"/approve-task", M{"taskID": "review", "reason": "fine"}).OK()
	return h.Wait(runID).Want(api.Completed)
}

func export(c *harness.Client, runID string) string {
	return c.Command(api.CommandWorkflowExport, M{"runID": runID}).OK().Body
}

func load(c *harness.Client, export string) *harness.Response {
	return c.Command(api.CommandWorkflowImport, M{"export": harness.Raw(export)})
}

// edit sets the value at a path to a JSON text, or removes it if that is empty.
func edit(t *testing.T, text, path, value string) string {
	t.Helper()
	edited, err := sjson.SetRaw(text, path, value)
	if value == "" {
		edited, err = sjson.Delete(text, path)
	}
	harness.Must(t, err)
	return edited
}

func TestExportedRunIsTheSameInAnotherHome(t *testing.T) {
	t.Parallel()
	for form, run := range map[string]func(*harness.Reeve) *harness.Run{"native": mixedRun, "v1": gatedRun} {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			from, to := harness.Start(t), harness.Start(t)
			original := run(from)
			exported := export(from.Client, original.ID)
			harness.Equal(t, gjson.Get(exported, "events|@reverse").Raw, from.Get("/workflow/"+original.ID+"/events").OK().Body)
			imported := load(to.Client, exported).OK()
			id := imported.Str("id")
			harness.Equal(t, imported.Get("[imported,truncated]").Raw, "[true,false]")
			harness.Lacks(t, imported.Body, original.ID, original.DefinitionID, original.RevisionID)
			to.Restart()

			again := export(to.Client, id)
			for _, path := range []string{
				"run.[name,state,reason,planHash,usage,phases,tasks,createdAt,updatedAt]", "revision.[plan,planHash]",
				"events.#.[sequence,type,summary,createdAt]", "artifacts.#.[sequence,taskID,kind,status,summary,data]",
				"receipts.#.[sequence,outcome,criteria,checks]",
			} {
				harness.Equal(t, gjson.Get(again, path).Raw, gjson.Get(exported, path).Raw)
			}
			harness.Equal(t, gjson.Get(again, "events.#.data.artifactID").Raw, gjson.Get(again, "artifacts.#.id").Raw)
			const shown = "[phases,tasks,gates,usage,receipt.outcome,preview.nodeCount]"
			harness.Equal(t, to.Get("/workflow/"+id).OK().Get(shown).Raw, from.Get("/workflow/"+original.ID).OK().Get(shown).Raw)
			harness.Equal(t, to.Get("/workflow").OK().Strings("#.run.id"), []string{id})
			harness.Equal(t, len(to.Model.Requests()), 0)
		})
	}
}

func TestImportedRunCanOnlyBeReadOrDeleted(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	original := mixedRun(h)
	before := export(h.Client, original.ID)
	id := load(h.Client, before).OK().Str("id")
	for _, e := range endpoints(t, h) {
		if e.takesRun && e.takes("reason") || e.command == api.CommandWorkflowVerify {
			harness.Contains(t, e.call(h.Client, id, "").Fails(400, api.InvalidTransition).Str("error"), "imported")
		}
	}
	h.Command(api.CommandWorkflowOutput, M{"runID": id, "taskID": "list"}).Fails(404, api.NotFound)
	h.Do(h.Request(http.MethodDelete, "/workflow/"+id, nil)).OK()
	h.Get("/workflow/"+id).Fails(404, api.NotFound)
	harness.Equal(t, export(h.Client, original.ID), before)
}

func TestHistoricalRunIsOnlyForCommands(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	original := mixedRun(h)
	bare := h.Command(api.CommandWorkflowExport, M{"runID": original.ID, "includePlan": false}).OK()
	harness.Equal(t, bare.Get("revision").Exists(), false)
	id := load(h.Client, edit(t, bare.Body, "events", "")).OK().Str("id")
	h.Restart()

	harness.Equal(t, h.Command(api.CommandWorkflowGet, M{"runID": id}).OK().Get("[definitionID,revisionID,revision,planHash,imported,truncated]").Raw, "[true,true]")
	harness.Equal(t, h.Command(api.CommandWorkflowEvents, M{"runID": id}).OK().Body, `{"items":[],"truncated":true}`)
	harness.Equal(t, gjson.Get(export(h.Client, id), "[revision,artifacts.#.summary]").Raw, bare.Get("[artifacts.#.summary]").Raw)
	harness.Equal(t, h.Get("/workflow").OK().Strings("#.run.id"), []string{original.ID})
	harness.Contains(t, h.Command(api.CommandWorkflowList, nil).OK().Body, id)
	for _, e := range endpoints(t, h) {
		if strings.Contains(e.path, "{runID}") {
			e.call(h.Client, id, "").Fails(501, api.Unsupported)
		}
	}
	h.Command(api.CommandWorkflowDelete, M{"runID": id}).OK()
	h.Command(api.CommandWorkflowGet, M{"runID": id}).Fails(404, api.NotFound)
}

func TestImportNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	exported := export(h.Client, mixedRun(h).ID)
	for _, c := range []struct{ path, value, pointer string }{
		{"exportVersion", "2", "exportVersion"},
		{"revision.plan.objective", `"Something else"`, "revision/planHash"},
		{"run.planHash", `"0"`, "revision/planHash"},
		{"revision.plan.final", `"nobody"`, "revision/plan/final"},
		{"run.phases", "[]", "run/phases"},
		{"run.tasks.0", "", "run/tasks/0"},
		{"run.tasks.2.parentID", `"list"`, "run/tasks/2"},
		{"run.tasks.2.id", `"list"`, "run/tasks/2/id"},
		{"run.tasks.0.state", `"working"`, "run/tasks/0/state"},
		{"run.tasks.0.usage.cost", "1e308", "run/tasks/0/usage"},
		{"run.usage.inputTokens", "-1", "run/usage"},
		{"events.1.sequence", "1", "events/1/sequence"},
	} {
		refused := load(h.Client, edit(t, exported, c.path, c.value))
		harness.Equal(t, []any{refused.Status, refused.Get("issues.0.pointer").Str}, []any{400, "/export/" + c.pointer})
	}
	harness.Equal(t, load(h.Client, export(h.Client, h.StartRun(waiting()))).Fails(400, api.BadRequest).Str("issues.0.pointer"), "/export/run/state")
	harness.Equal(t, h.Command(api.CommandWorkflowList, nil).OK().Int("items.#"), 2)
}

// Each value of an export is spoiled in turn. The import is refused, or all that reads it works.
func TestNoExportBreaksARoute(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	exported := export(h.Client, gatedRun(h).ID)
	for _, ledger := range []string{"events", "artifacts", "receipts"} {
		exported = edit(t, exported, ledger, gjson.Get(exported, "["+ledger+".0]").Raw)
	}
	spoiled := map[gjson.Type][]string{gjson.String: {`"gate-1"`}, gjson.Number: {"-1", "9007199254740991"}, gjson.JSON: {""}}
	accepted, refused := 0, 0
	var walk func(path string)
	walk = func(path string) {
		value := gjson.Get(exported, path)
		for _, with := range spoiled[value.Type] {
			answer := load(h.Client, edit(t, exported, path, with))
			if answer.Status == http.StatusBadRequest {
				refused++
				continue
			}
			accepted++
			id := answer.OK().Str("id")
			h.Command(api.CommandWorkflowExport, M{"runID": id}).OK()
			if path != "revision" {
				h.Get("/workflow/" + id).OK()
			}
			harness.Contains(t, h.Command(api.CommandWorkflowStatus, nil).OK().Body, id)
			h.Command(api.CommandWorkflowDelete, M{"runID": id}).OK()
		}
		if value.Type == gjson.JSON && path != "revision.plan" && path != "run.receipt" {
			value.ForEach(func(key, _ gjson.Result) bool {
				walk(path + "." + key.String())
				return true
			})
		}
	}
	for _, member := range []string{"run", "revision", "events", "artifacts", "receipts"} {
		walk(member)
	}
	if accepted == 0 || refused == 0 {
		t.Errorf("%d were accepted and %d refused", accepted, refused)
	}
}
