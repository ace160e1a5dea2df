package tui_test

import (
	"fmt"
	"regexp"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func TestAMapsChildrenAreListedUnderIt(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	h.Run(harness.Plan(
		harness.Agent("list", h.Model.Script(mockmodel.Say(`["a","b"]`)).Marker).With("output", M{"kind": "json"}),
		M{"kind": "map", "id": "each", "title": "Each", "needs": []string{"list"}, "map": M{
			"source": M{"taskId": "list"}, "maxItems": 2, "taskTemplate": M{"title": "One", "prompt": h.Model.Script(done).Marker},
		}},
		harness.Check("last", "true", "each"),
	)).Want(api.Completed)
	term := open(t, h, small).until("two children", regexp.MustCompile(`✓ each .*\n..✓   each.*\n..✓   each.*\n..✓ last`).MatchString)
	term.press("2g", down, down).see("Transcript One", "All done.")
}

func TestOlderRunsAreReadAtTheEndOfTheList(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	gate := harness.Plan(M{"kind": "human", "id": "gate", "title": "Go?", "prompt": "Go?"})
	for i := range api.DefaultPageItems + 1 {
		h.StartRun(gate.With("name", fmt.Sprint("run-", i, "-")))
	}
	term := open(t, h, small).see(fmt.Sprintf("of %d+", api.DefaultPageItems))
	term.press("G").see(fmt.Sprintf("%d of %d ", api.DefaultPageItems, api.DefaultPageItems+1)).press("G").see("Tasks run-0-")
}

func TestAPanelThatCannotBeReadSaysWhyAndHowToTryAgain(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	db := h.Database()
	_, err := db.Exec("ALTER TABLE memory_history RENAME TO aside")
	harness.Must(t, err)
	term := open(t, h, small).see("Could not be read", "memory_history", "ctrl+r tries again")
	_, err = db.Exec("ALTER TABLE aside RENAME TO memory_history")
	harness.Must(t, err)
	term.press("\x12").see("Tell the assistant")
}
