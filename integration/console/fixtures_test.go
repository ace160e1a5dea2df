package console

import (
	"fmt"
	"strings"
	"testing"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// readingTask is an agent that takes no lock, so that several can work at once.
func readingTask(id, title, prompt string, needs ...string) harness.M {
	return harness.Agent(id, prompt, needs...).With("title", title).With("mode", "read")
}

func gateTask(id, title string, needs ...string) harness.M {
	return harness.Agent(id, "May this go on?", needs...).With("kind", "human").With("title", title)
}

// mapTasks is a task named list that gives n items, and a map of them named each.
func mapTasks(h *harness.Reeve, n int, childPrompt string) []harness.M {
	items := h.Model.Script(mockmodel.Say(fmt.Sprintf(`{"items": [%s0]}`, strings.Repeat("0, ", n-1))))
	return []harness.M{
		readingTask("list", "List the items", items.Marker).With("output", harness.M{"kind": "json"}),
		{"kind": "map", "id": "each", "title": "Look at each", "needs": []string{"list"}, "map": harness.M{
			"source": harness.M{"taskId": "list", "path": "items"}, "maxItems": n,
			"taskTemplate": harness.M{"title": "Look at one", "mode": "read", "prompt": childPrompt},
		}},
	}
}

func phaseOf(id, title string, tasks ...string) harness.M {
	return harness.M{"id": id, "title": title, "tasks": tasks}
}

// showRun returns a signed-in page at a run.
func showRun(t *testing.T, h *harness.Reeve, runID string) *browser.Page {
	t.Helper()
	p := browser.Console(t, h)
	p.See(browser.Role("heading", "Runs"))
	p.Go("#/runs/" + runID)
	return p
}

func node(task string, state api.State) browser.Target {
	return browser.CSS(fmt.Sprintf(".node[data-task=%q][data-state=%q]", task, state))
}

func runState(state api.State) browser.Target {
	return browser.CSS(fmt.Sprintf(".run-title [data-state=%q]", state))
}

func focusedTask(task string) browser.Target {
	return browser.CSS(fmt.Sprintf("[data-task=%q]:focus", task))
}

func control(name string) browser.Target {
	return browser.Role("button", name).In(browser.Role("group", "Controls"))
}

// overflowingScript lists the elements that make the page, or a view that should fit it, scroll sideways.
const overflowingScript = `[...document.querySelectorAll("html, main, .run-main, .run-side, .graph, .history, .receipts, .changes, .merge-body")]
	.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.className || e.tagName).join()`

func overflowing(p *browser.Page) string { return browser.Eval[string](p, overflowingScript) }

// fitsAPhone narrows the page for the rest of the test, and waits until nothing overflows.
func fitsAPhone(p *browser.Page) {
	p.Size(390, 800)
	p.Wait("innerWidth === 390 && !" + overflowingScript)
}
