package console

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// tabTo presses Tab until an element with this text has the focus, and waits until it takes a press.
func tabTo(t *testing.T, p *browser.Page, selector, text string) {
	t.Helper()
	p.See(browser.CSS(selector, text))
	for presses := 0; p.Count(browser.CSS(selector+":focus", text)) == 0; presses++ {
		if presses == 40 {
			t.Fatalf("Tab does not reach %s %q", selector, text)
		}
		p.Press(kb.Tab)
	}
	p.See(browser.CSS(selector+":focus-visible:not([aria-disabled=true])", text))
}

func TestEveryRequestIsAnsweredWithoutAMouse(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t, harness.Config("permission: ask"))
	worker := h.Model.Script(
		mockmodel.Use("write", harness.M{"filePath": "a.txt", "content": "a\n"}),
		askFor(questionOf("Which tone?", "Formal", "Friendly")),
		mockmodel.Say("done"),
	)
	p := showPage(t, h, "#/runs")
	press := func(name string) {
		t.Helper()
		tabTo(t, p, "button:enabled", name)
		p.Press(kb.Enter)
	}

	p.Press("n")
	tabTo(t, p, "textarea", "")
	p.Paste(harness.JSON(t, harness.Plan(gateTask("go", "Go ahead"), harness.Agent("work", worker.Marker, "go"))))
	p.See(browser.CSS("button:enabled:not([aria-disabled=true])", "Start run"))
	press("Start run")

	tabTo(t, p, ".request textarea", "")
	p.Press("fine")
	press("Approve")
	p.See(button("Allow once"))
	p.Wait(`document.querySelector("main").contains(document.activeElement)`)
	press("Allow once")
	tabTo(t, p, "input[type=radio]", "")
	p.Press(kb.ArrowDown)
	press("Send answer")

	p.See(runState(api.Completed))
	p.Press("4")
	p.See(browser.CSS(".receipts"))
	harness.Contains(t, worker.Last().Prompt(), "fine")
	harness.Contains(t, worker.Last().ToolResults()[1], "Friendly")

	beginSession(h, h.Model.Script(mockmodel.Use("plan_review", harness.M{"markdown": "# Tidy up"}), mockmodel.Say("on it")).Marker)
	p.Press("i")
	press("Apply")
	p.See(browser.Text("Nothing waits for you"))
}
