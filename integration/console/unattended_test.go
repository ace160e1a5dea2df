package console

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func TestAnOutageIsShownAndAParkedTaskIsSteered(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t, harness.Config("{model_retries: 1, models: {main: [mock/first, mock/spare]}}"))
	down := mockmodel.Turn{Status: http.StatusTooManyRequests, Text: "<b>come back later", RetryAfter: 3600}
	worker := h.Model.Sequence(down, down, down, mockmodel.Say("Done, with tabs."))
	h.Model.Sequence(down, mockmodel.Inspect(), mockmodel.Pass("tidy").Turn()).AsAuditor()
	runID := h.StartRun(harness.Plan(harness.Agent("a", worker.Marker).With("title", "Tidy up")).
		With("contract", harness.M{"criteria": []harness.M{{"id": "tidy", "text": "It is tidy"}}}))

	p := showRun(t, h, runID)
	harness.Contains(t, p.See(node("a", "parked")), "Parked until")
	harness.Contains(t, p.See(browser.CSS(".run-header .parked")), "“Tidy up” is parked by an outage until", "<b>come back later")
	p.See(runState("parked"))
	p.Click(node("a", "parked"))
	message := "Use tabs " + markup("steer")
	p.Fill(browser.Label("Message to the agent"), message)
	p.Press(kb.Enter)
	p.See(browser.Role("status", "Sent."))
	p.Click(button("Try now").In(browser.CSS(".task-panel")))

	harness.Contains(t, p.See(browser.CSS(".steered")), "Message from console-", message)
	harness.Contains(t, p.See(browser.CSS(".transcript .notice", "Model changed")), "mock/spare")
	p.See(said("Done, with tabs."))
	harness.Contains(t, worker.Last().LastMessage(), message)
	p.Gone(browser.Label("Message to the agent"))

	p.See(browser.CSS(".parked", "The audit is parked by an outage until"))
	p.Click(browser.Role("tab", "History"))
	harness.Contains(t, p.See(browser.CSS(".history", "was sent a message")), "is parked until", "changed model")
	p.Click(button("Try now"))
	p.See(runState(api.Completed))
	p.Click(browser.Role("tab", "Timeline"))
	p.See(browser.Role("img", "An outage: parked"))
}
