package console

import (
	"flag"
	"net/http"
	"os"
	"testing"
	"time"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

var screenshots = flag.Bool("screenshots", false, "write docs/images/console.png")

const stagedConfig = `
permission: edits
model_retries: 0
models: {main: mock/coder}
prices: {mock/coder: {input: 3, output: 15}}
`

const stagedSource = `package billing

func (c *Client) Charge(order Order) error {
	key := uuid.NewString()
	return c.post("/charges", key, order)
}
`

// paced scripts turns that use a believable number of tokens and, for the picture, of seconds.
func paced(h *harness.Reeve, turn func(mockmodel.Request) mockmodel.Turn) string {
	return h.Model.Func(func(r mockmodel.Request) mockmodel.Turn {
		if *screenshots {
			time.Sleep(time.Duration(1900+r.Index*730) * time.Millisecond)
		}
		reply := turn(r)
		reply.Usage = &mockmodel.Usage{Input: 8200 + 1370*r.Index, Output: 410 + 95*r.Index}
		return reply
	}).Marker
}

// stage starts a run in a project of its own, and returns once it is in the middle of its second phase.
func stage(t *testing.T, h *harness.Reeve) (runID string) {
	t.Helper()
	inTurn := func(turns ...mockmodel.Turn) string {
		return paced(h, func(r mockmodel.Request) mockmodel.Turn { return turns[r.Position] })
	}
	hold := mockmodel.NewHold()
	find := inTurn(mockmodel.Say(`{"callers": ["checkout", "renewal", "invoice", "refund"]}`))
	review := paced(h, func(r mockmodel.Request) mockmodel.Turn {
		if r.Index == 1 {
			return mockmodel.Fail(http.StatusServiceUnavailable, "overloaded")
		}
		return mockmodel.Say("It calls Charge again after a timeout.")
	})
	fix := inTurn(
		mockmodel.Turn{Text: "All four callers try again after a timeout, so the fix belongs in the client."}.
			And("read", harness.M{"filePath": "billing/charge.go"}),
		mockmodel.Turn{Text: "`Charge` makes a **new key on every call**, so the gateway takes a retry for a second purchase. The key should come from the order."}.
			And("edit", harness.M{"filePath": "billing/charge.go", "oldString": "key := uuid.NewString()", "newString": "// A retry must repeat the key.\n\tkey := \"order-\" + order.ID"}),
		mockmodel.Turn{Text: "Now I will check that nothing else makes a key of its own."}.And("grep", harness.M{"pattern": "uuid.NewString"}),
		mockmodel.Say("Fixed.").After(hold),
	)

	dir := h.NewRepo("storefront", harness.Files{"billing/charge.go": stagedSource})
	h.ProjectID, h.Client = h.AddProject(dir), h.WithProject(dir)
	runID = h.StartRun(harness.Plan(
		readingTask("find", "Find the callers", find).With("output", harness.M{"kind": "json"}),
		harness.M{"kind": "map", "id": "review", "title": "Review each caller", "needs": []string{"find"}, "map": harness.M{
			"source": harness.M{"taskId": "find", "path": "callers"}, "maxItems": 8,
			"taskTemplate": harness.M{"title": "Review a caller", "mode": "read", "prompt": review, "retry": harness.M{"maxAttempts": 3}},
		}},
		readingTask("sum", "Name the cause", inTurn(mockmodel.Say("Each retry has a new key.")), "review"),
		harness.Agent("fix", "Make charges safe to repeat. "+fix).With("title", "Make charges repeatable"),
		gateTask("refunds", "Approve the refunds").With("prompt", "41 customers were charged twice, $2,310 in all. Draft their refunds?"),
		harness.Check("test", "go test ./...", "fix").With("title", "Run the tests"),
		harness.Agent("draft", "Draft the refunds.", "refunds").With("title", "Draft the refunds"),
		harness.Agent("notes", "Write the incident note.", "test", "draft").With("title", "Write the incident note"),
	).With("name", "Stop double charges on retry").With("objective", "No order is charged twice.").With("phases", []harness.M{
		phaseOf("study", "Investigate", "find", "review", "sum"), phaseOf("mend", "Repair", "fix", "refunds", "test", "draft", "notes"),
	}))
	harness.Await(t, hold.Arrived)
	return runID
}

// Without -screenshots, this only checks that the scene can still be staged.
func TestScreenshot(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t, harness.Config(stagedConfig))
	runID := stage(t, h)
	p := browser.New(t, h.URL)
	p.Size(1440, 920, 2)
	p.Visit(h.Socket.WithHeader(api.HeaderDirectory, "").WithHeader(api.HeaderWorkspace, h.ProjectID).Command(api.CommandConsoleLink, nil).OK().Str("url"))
	p.See(browser.CSS(".run-row"))
	p.Go("#/runs/" + runID + "/fix")
	p.See(browser.Role("button", "Approve"))
	p.See(browser.Text("nothing else makes a key"))
	p.See(node("refunds", api.NeedsInput).In(browser.CSS("[data-column=false]")))
	p.See(browser.CSS(".node-chip .node-attempt"))
	p.Gone(browser.CSS(".request :is(:disabled, [aria-disabled])"))

	if *screenshots {
		if err := os.WriteFile("../../docs/images/console.png", p.Screenshot(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
