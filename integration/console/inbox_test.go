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

func TestACommandIsShownExactlyAndTakesEachReply(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t, harness.Config("permission: ask"))
	script := h.Model.Script(
		mockmodel.Bash("touch a\u202eb\u200b\x1b[2K"), mockmodel.Bash("touch one"), mockmodel.Bash("touch one"), mockmodel.Say("done"))
	runID := h.StartRun(harness.Plan(harness.Agent("work", script.Marker)))
	p := showPage(t, h, "#/inbox")

	harness.Contains(t, p.See(browser.CSS(".request .code")), `touch a\u202eb\u200b\u001b[2K`)
	p.Fill(browser.Label("Feedback"), "Use a plain name")
	p.Click(button("Reject"))
	p.See(browser.CSS(".request .code", "touch one"))
	harness.Equal(t, p.See(browser.Label("Feedback")), "")
	p.Click(button("Always allow"))
	p.See(browser.Text("Nothing waits for you"))

	h.WaitFor(runID, func(run *harness.Run) bool { return run.State == api.Completed })
	harness.Contains(t, script.Last().ToolResults()[0], "Feedback: Use a plain name")
}

func TestARequestDecidedElsewhereGoesAndTheNextIsNotAnsweredByAccident(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	runID := h.StartRun(harness.Plan(gateTask("first", "First gate"), gateTask("second", "Second gate")))
	h.AwaitRequests(2)
	p := showPage(t, h, "#/inbox")
	p.See(browser.CSS(".request:not(:has([aria-disabled])) h2", "First gate"))

	// The press comes the moment that the next card is there, as the second half of a double click would.
	browser.Eval[bool](p, `new MutationObserver((_, observer) => {
		if (document.querySelector(".request h2")?.textContent !== "Second gate") return;
		observer.disconnect();
		document.querySelector(".request .primary").click();
	}).observe(document.body, {subtree: true, childList: true, characterData: true}), true`)
	h.Post("/workflow/"+runID+"/approve-task", harness.M{"taskID": "first"}).OK()
	p.Gone(browser.Text("First gate"))

	p.Fill(browser.Label("Note"), "Not today")
	p.Click(button("Reject"))
	p.See(browser.Text("Nothing waits for you"))
	second := h.Wait(runID).Task("second")
	harness.Equal(t, second.State, api.Failed)
	harness.Contains(t, second.Reason, "Not today")
}

func TestAnswersToSeveralQuestionsSurviveARestart(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	script := h.Model.Script(
		askFor(
			questionOf("Which store?", "SQLite", "Postgres"),
			questionOf("Which systems?", "Linux", "macOS", "Windows").With("multiple", true),
			questionOf("Which licence?", "MIT").With("custom", false),
		),
		askFor(questionOf("Anything else?")),
		mockmodel.Say("done"),
	)
	runID := h.StartRun(harness.Plan(harness.Agent("ask", script.Marker)))
	p := showPage(t, h, "#/inbox")
	own := func(question string) browser.Target {
		return browser.Label("Your own words").In(browser.CSS("fieldset", question))
	}
	p.Click(browser.Role("radio", "SQLite"))
	p.Fill(own("Which store?"), "Flat files")
	p.Click(browser.Role("checkbox", "Linux"))
	p.Click(browser.Role("checkbox", "macOS"))
	p.Fill(own("Which systems?"), "FreeBSD")
	harness.Equal(t, p.Count(own("Which licence?")), 0)

	h.Terminate()
	h.ServeWith(h.Cmd("serve", "--listen", strings.TrimPrefix(h.URL, "http://")))
	p.See(browser.CSS(fmt.Sprintf(`.inbox-list [href$=%q]`, h.AwaitRequest().ID)))
	p.Click(button("Send answers"))
	p.See(browser.CSS("legend", "Anything else?"))
	p.Click(button("Dismiss"))

	h.WaitFor(runID, func(run *harness.Run) bool { return run.State == api.Completed })
	results := script.Last().ToolResults()
	harness.Contains(t, results[0], `["Flat files"]`, `["Linux","macOS","FreeBSD"]`, `"answers":[]`)
	harness.Contains(t, results[1], "dismissed")
}

func TestAReviewInARunTakesEveryReplyButApply(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	replies := []string{"Request changes", "Reject", "Close undecided", "Accept"}
	var turns []mockmodel.Turn
	for i := range replies {
		turns = append(turns, mockmodel.Use("plan_review", harness.M{"markdown": fmt.Sprint("Draft ", i)}))
	}
	h.StartRun(harness.Plan(harness.Agent("plan", h.Model.Script(append(turns, mockmodel.Say("done"))...).Marker).With("agent", "plan")))
	sessionID := h.AwaitRequest().SessionID
	p := showPage(t, h, "#/inbox")

	p.See(browser.CSS(".review p", "Draft 0"))
	harness.Equal(t, p.Count(button("Apply")), 0)
	p.Fill(browser.Label("Comments"), strings.Repeat("x", 4001))
	p.Click(button("Request changes"))
	harness.Contains(t, p.See(browser.Role("alert", "")), "comments")
	p.Fill(browser.Label("Comments"), "")
	browser.Eval[bool](p, `getSelection().selectAllChildren(document.querySelector(".review p")), true`)
	p.Click(button("Comment on selection"))
	p.Press("Too vague")
	for i, reply := range replies {
		p.See(browser.CSS(".review p", fmt.Sprint("Draft ", i)))
		p.Click(button(reply))
	}
	p.See(browser.Text("Nothing waits for you"))

	saved := h.Command(api.CommandReviewList, harness.M{"sessionID": sessionID}).OK()
	harness.Equal(t, saved.Strings("items.#.reply.action"), []string{"accept", "close", "reject", "edit"})
	harness.Equal(t, saved.Str("items.3.reply.comments"), "> Draft 0\nToo vague")
}

func TestAnInboxTooLargeForOneAnswerIsStillShown(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	for run := range 2 {
		var gates []harness.M
		for i := range 10 {
			gates = append(gates, gateTask(fmt.Sprint("g", i), fmt.Sprint("Gate ", run, i)).With("prompt", strings.Repeat("word ", 12_000)))
		}
		h.Wait(h.StartRun(harness.Plan(gates...)))
	}
	h.Command("interaction.list", nil).Fails(413, api.ListTooLarge)
	p := showPage(t, h, "#/inbox")
	p.See(browser.Text("20 waiting"))
	p.Wait(`document.title.startsWith("(20)")`)
	p.Press("j")
	p.See(browser.CSS(".request h2", "Gate 0 1"))
}
