package console

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

const manyTasks = 1000

// numberedTasks is t1 to t1000, each with the needs that it is given.
func numberedTasks(prompt string, needs func(i int) []string) []harness.M {
	tasks := make([]harness.M, manyTasks)
	for i := range tasks {
		tasks[i] = readingTask(fmt.Sprint("t", i+1), fmt.Sprint("Task ", i+1), prompt, needs(i)...)
	}
	return tasks
}

func watchPauses(p *browser.Page) {
	browser.Eval[bool](p, `window.longest = 0, new PerformanceObserver((list) => {
		longest = Math.max(longest, ...list.getEntries().map((task) => task.duration))
	}).observe({type: "longtask"}), true`)
}

// timed logs how long a step took in a page whose pauses are watched.
func timed(t *testing.T, p *browser.Page, what string, step func()) {
	t.Helper()
	began := time.Now()
	step()
	t.Logf("%s: %d ms; longest pause over 50 ms: %.0f", what, time.Since(began).Milliseconds(), browser.Eval[float64](p, "[longest, longest = 0][0]"))
}

// With -v this logs how long the page took, and how long it ever kept input waiting.
func TestAThousandTasks(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	for _, shape := range []struct {
		name, first, last string
		// mostDrawn is all of a map, whose small squares fit on a screen.
		mostDrawn int
		tasks     func(h *harness.Reeve, prompt string) []harness.M
	}{
		{"map", "each-1", "each-1000", manyTasks + 2, func(h *harness.Reeve, prompt string) []harness.M { return mapTasks(h, manyTasks, prompt) }},
		{"flat", "t1", "t1000", 100, func(_ *harness.Reeve, prompt string) []harness.M {
			return numberedTasks(prompt, func(int) []string { return nil })
		}},
		{"chain", "t1", "t1000", 100, func(_ *harness.Reeve, prompt string) []harness.M {
			return numberedTasks(prompt, func(i int) []string { return []string{fmt.Sprint("t", i)}[:min(i, 1)] })
		}},
	} {
		t.Run(shape.name, func(t *testing.T) {
			h := harness.Start(t, harness.Config("limits: {tasks_per_run: 2000}"))
			hold := mockmodel.NewHold()
			runID := h.StartRun(harness.Plan(shape.tasks(h, h.Model.Script(mockmodel.Say("done").After(hold)).Marker)...))
			harness.Await(t, hold.Arrived)
			p := browser.Console(t, h)
			p.See(browser.CSS(".run-row"))
			watchPauses(p)
			toTheEnd := func(view string, mostDrawn int) {
				browser.Eval[bool](p, `document.querySelector("[data-task][tabindex='0']").focus(), true`)
				timed(t, p, "to the end of the "+view, func() {
					p.Press(kb.End)
					p.See(focusedTask(shape.last))
				})
				if drawn := p.Count(browser.CSS("[data-task]")); drawn > mostDrawn {
					t.Errorf("the %s draws %d tasks, want at most %d", view, drawn, mostDrawn)
				}
			}

			timed(t, p, "open the graph", func() {
				p.Go("#/runs/" + runID)
				p.See(node(shape.first, api.Working))
			})
			timed(t, p, "follow the whole run", func() {
				hold.Release()
				p.See(runState(api.Completed))
			})
			if shape.name != "chain" { // too deep for the layout library, so it stays a column
				p.Wait(`document.querySelector("[data-column=false]")`)
			}
			toTheEnd("graph", shape.mostDrawn)
			p.See(node(shape.last, api.Completed))

			timed(t, p, "open the timeline", func() {
				p.Press("2")
				p.See(browser.Role("img", "Attempt 1: completed"))
			})
			toTheEnd("timeline", 100)
		})
	}
}
