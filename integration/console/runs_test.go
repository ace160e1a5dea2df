package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func TestTheListOfRunsIsLivePagedAndFiltered(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	done := h.Model.Script(mockmodel.Say("done"))
	for i := range 51 {
		h.Run(harness.Plan(readingTask("a", "A", done.Marker)).With("name", fmt.Sprintf("old %02d", i)))
	}
	rows := browser.CSS(".run-row")
	p := browser.Console(t, h)
	p.See(browser.Role("link", "old 50"))
	harness.Equal(t, p.Count(rows), 50)
	p.Click(browser.Role("button", "Show older runs"))
	p.See(browser.Role("link", "old 00"))

	h.StartRun(harness.Plan(gateTask("ask", "Ask")).With("name", "fresh"))
	p.See(browser.CSS("li:first-child > .run-row[data-waiting]", "fresh"))
	p.Click(browser.Role("tab", "Needs you"))
	p.Gone(browser.Role("link", "old"))
	harness.Equal(t, p.Count(rows), 1)
	p.Fill(browser.Label("Filter by name"), "OLD 07")
	p.See(browser.Text("No run fits"))
	p.Click(browser.Role("tab", "All"))
	harness.Contains(t, p.See(rows), "old 07", "1/1")
}

func TestTheGraphIsLiveAndLaidOutOnlyWhenItsStructureChanges(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	tasks := append(mapTasks(h, 3, h.Model.Script(mockmodel.Say("seen").After(hold)).Marker), gateTask("start", "Start"), gateTask("end", "End"))
	runID := h.StartRun(harness.Plan(tasks...).With("phases", []harness.M{
		phaseOf("one", "Begin", "start"), phaseOf("two", "Study", "list", "each"), phaseOf("three", "Close", "end"),
	}))
	p := showRun(t, h, runID)
	p.See(node("each", api.Pending))
	p.See(browser.Role("region", "Waiting for you"))
	browser.Eval[bool](p, `window.layouts = 0, Worker = class extends Worker { constructor(...args) { super(...args); layouts++ } }, true`)

	h.Post("/workflow/"+runID+"/approve-task", harness.M{"taskID": "start"}).OK()
	p.See(node("each-3", api.Working))
	p.Gone(browser.Role("region", "Waiting for you"))
	p.Wait(`document.querySelector("[data-column=false]")`)
	p.See(browser.Role("heading", "Study"))
	hold.Release()
	p.See(node("end", api.NeedsInput))
	harness.Contains(t, p.See(node("each", api.Completed)), "3 of 3 done")
	harness.Equal(t, browser.Eval[int](p, "layouts"), 1)

	box := func(task, member string) float64 {
		return browser.Eval[float64](p, fmt.Sprintf(`document.querySelector("[data-task=%s]").getBoundingClientRect().%s`, task, member))
	}
	if box("list", "right") >= box("each", "left") || box("each-3", "bottom") >= box("end", "top") {
		t.Error("a task is not drawn after what it waits for")
	}
	before := box("end", "width")
	p.Click(browser.Role("button", "Zoom in"))
	p.Wait(fmt.Sprintf(`document.querySelector("[data-task=end]").getBoundingClientRect().width > %f`, before+1))
	scrolled := browser.Eval[float64](p, `document.querySelector(".graph").scrollTop`)
	browser.Run(p, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 20, 700))
	browser.Run(p, chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, 20, 700, chromedp.ButtonLeft))
	browser.Run(p, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 20, 600, chromedp.ButtonLeft))
	browser.Run(p, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, 20, 600, chromedp.ButtonLeft))
	p.Wait(fmt.Sprintf(`document.querySelector(".graph").scrollTop > %f`, scrolled))
	p.Click(browser.Role("button", "Fit the graph"))
	p.Wait(`((graph) => graph.scrollHeight <= graph.clientHeight + 1)(document.querySelector(".graph"))`)
}

func TestTheTimelineShowsEveryAttempt(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("model_retries: 0"))
	hold := mockmodel.NewHold()
	script := h.Model.Sequence(mockmodel.Fail(http.StatusServiceUnavailable, "busy"), mockmodel.Say("done").After(hold))
	runID := h.StartRun(harness.Plan(readingTask("flaky", "Flaky", script.Marker).With("retry", harness.M{"maxAttempts": 2})))
	p := showRun(t, h, runID)
	harness.Contains(t, p.See(browser.CSS(".node-attempt")), "2")

	p.Click(browser.Role("tab", "Timeline"))
	p.See(browser.Role("img", "Attempt 1: failed"))
	p.See(browser.Role("img", "Attempt 2: working"))
	hold.Release()
	p.See(browser.Role("img", "Attempt 2: completed"))
	p.See(browser.Role("img", "Attempt 1: failed"))

	p.Click(browser.Role("tab", "History"))
	p.See(browser.CSS(".history li:first-child", "Run completed"))
	p.Click(browser.Role("link", "failed and will be retried"))
	p.See(browser.Role("complementary", "Task"))
}

func TestARunOffersTheControlsOfItsState(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	script := h.Model.Sequence(mockmodel.Fail(http.StatusBadRequest, "no such model\u202e"), mockmodel.Say("done"))
	run := h.Run(harness.Plan(readingTask("work", "Work", script.Marker), gateTask("ask", "Ask", "work"))).Want(api.Failed)
	p := showRun(t, h, run.ID)
	offers := func(state api.State, want string) {
		t.Helper()
		p.See(runState(state))
		harness.Equal(t, strings.Join(strings.Fields(p.See(browser.Role("group", "Controls"))), " "), want)
	}

	offers(api.Failed, "Retry")
	p.Click(control("Retry"))
	harness.Contains(t, p.See(browser.Role("dialog", "Retry")), `no such model\u202e`)
	p.Click(browser.Role("button", "Retry work"))
	offers(api.NeedsInput, "Pause Stop")
	p.Click(control("Pause"))
	offers(api.Paused, "Resume Stop")
	p.Click(control("Resume"))
	offers(api.NeedsInput, "Pause Stop")

	p.Click(control("Stop"))
	p.Click(browser.Role("button", "Cancel"))
	h.GetRun(run.ID).Want(api.NeedsInput)
	p.Click(control("Stop"))
	p.Fill(browser.Label("Reason (optional)"), "wrong branch")
	p.Click(browser.Role("button", "Stop run"))
	offers(api.Stopped, "")
	harness.Contains(t, p.See(browser.CSS(".run-header .notice")), "rong branch")

	h.Command(api.CommandWorkflowDelete, harness.M{"runID": run.ID}).OK()
	p.See(browser.Text("This run is not here"))
}

// blockedRun returns a run whose check fails until the project has a file named proof.
func blockedRun(h *harness.Reeve) string {
	h.Model.Auditor(mockmodel.Pass("clear"))
	return h.Run(harness.Plan(readingTask("work", "Work", h.Model.Script(mockmodel.Say("done")).Marker)).With("contract", harness.M{
		"criteria": []harness.M{{"id": "proven", "text": "There is proof"}, {"id": "clear", "text": "It reads well"}},
		"checks":   []harness.M{{"id": "look", "command": "cat proof", "covers": []string{"proven"}}},
	})).Want(api.Blocked).ID
}

func TestTheReceiptShowsEvidenceOutputAndEarlierRounds(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("permission: full\nsandbox: {mode: off}"))
	runID := blockedRun(h)
	p := showRun(t, h, runID)
	receipt := browser.Role("article", "Receipt")
	p.Click(browser.Role("tab", "Receipt"))
	harness.Contains(t, p.See(receipt), "Blocked", "There is proof", "exit 1", "No such file")

	h.WriteFile("proof", "<img src=x onerror=alert(1)>")
	p.Click(control("Verify again"))
	p.See(browser.Role("heading", "Verified"))
	harness.Contains(t, p.See(receipt), "2 of 2 passed", "Judged by the auditor", h.GetRun(runID).Receipt.Criteria[1].Evidence[0])
	harness.Equal(t, browser.Eval[string](p, `getComputedStyle(document.querySelector(".evidence")).paddingLeft`), "10px")
	p.Click(browser.CSS("summary", "cat proof").In(receipt))
	harness.Equal(t, p.See(browser.CSS("pre").In(receipt)), "<img src=x onerror=alert(1)>")
	p.Click(browser.CSS("summary", "Round 1"))
	p.See(browser.CSS("details pre", "No such file"))
}

func TestAcceptingARunKeepsTheReason(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("permission: full\nsandbox: {mode: off}"))
	p := showRun(t, h, blockedRun(h))
	p.Click(control("Accept"))
	p.Fill(browser.Label("Reason"), " ")
	p.Click(browser.Role("button", "Accept run"))
	p.See(browser.Role("alert", "reason").In(browser.Role("dialog", "")))
	p.Fill(browser.Label("Reason"), "The proof is on paper")
	p.Click(browser.Role("button", "Accept run"))
	p.Click(browser.Role("link", "Accepted"))
	harness.Contains(t, p.See(browser.Role("article", "Receipt")), "Accepted", "The proof is on paper")
}

func TestNothingScrollsSidewaysOnAPhone(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	long := strings.Repeat("unbroken", 30)
	tasks := append(mapTasks(h, 26, h.Model.Script(mockmodel.Say("seen")).Marker), gateTask("ask", long, "each"), gateTask("last", "Last", "ask"))
	h.Run(harness.Plan(tasks...).With("name", long).With("phases", []harness.M{phaseOf("one", long, "list", "each"), phaseOf("two", "Two", "ask", "last")}))
	p := browser.Console(t, h)
	p.Size(360, 740)
	fits := func(shown browser.Target) {
		t.Helper()
		p.See(shown)
		harness.Equal(t, overflowing(p), "")
	}

	fits(browser.CSS(".run-row"))
	p.Click(browser.CSS(".run-row"))
	fits(browser.CSS("[data-task=last]", "After unbroken"))
	fits(browser.Role("region", "Waiting for you"))
	p.Wait(`document.querySelector("h1").scrollWidth <= document.querySelector("h1").clientWidth`) // the name wraps
	p.Click(browser.Role("tab", "Timeline"))
	fits(browser.CSS(".timeline .span"))
	p.Click(browser.Role("tab", "Receipt"))
	fits(browser.Text("No receipt yet"))
	p.Click(browser.Role("tab", "History"))
	fits(browser.CSS(".history"))
	p.Click(browser.CSS(".history [data-task=ask]"))
	fits(browser.Role("complementary", "Task"))
	p.Click(browser.Role("button", "Close the task"))
	p.See(focusedTask("ask"))
}
