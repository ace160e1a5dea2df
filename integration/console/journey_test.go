package console

import (
	"strings"
	"testing"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
)

// markup would run, or fetch, if the page ever took it for HTML.
func markup(where string) string {
	return "<script>window.ran = '" + where + "'</script><img src=/fetched onerror=window.ran='" + where + "'>"
}

func button(name string) browser.Target { return browser.Role("button", name) }

// showPage returns a signed-in page at a fragment.
func showPage(t *testing.T, h *harness.Reeve, fragment string) *browser.Page {
	t.Helper()
	p := browser.Console(t, h)
	p.See(browser.CSS(`[data-connection="live"]`))
	p.Go(fragment)
	return p
}

// beginSession prompts a new standalone session, and does not wait for its turn.
func beginSession(h *harness.Reeve, prompt string) {
	id := h.Post("/session", harness.M{}).OK().Str("id")
	h.Post("/session/"+id+"/prompt_async", harness.M{"parts": []harness.M{{"type": "text", "text": prompt}}})
}

func askFor(questions ...harness.M) mockmodel.Turn {
	return mockmodel.Use("question", harness.M{"questions": questions})
}

func questionOf(text string, labels ...string) harness.M {
	options := []harness.M{}
	for _, label := range labels {
		options = append(options, harness.M{"label": label, "description": ""})
	}
	return harness.M{"question": text, "header": "Choice", "options": options}
}

func TestFromAPastedPlanToItsReceipt(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t, harness.Config("permission: ask"), harness.Files{"page.html": markup("result")})
	worker := h.Model.Script(
		mockmodel.Use("read", harness.M{"filePath": "page.html"}),
		mockmodel.Use("write", harness.M{"filePath": "greeting.txt", "content": "hello\n"}),
		askFor(questionOf("Which tone?", "Formal", "Friendly")),
		mockmodel.Say("**Done.** "+markup("output")),
	)
	plan := harness.Plan(gateTask("go", "Go ahead"), harness.Agent("greet", worker.Marker+" "+markup("prompt"), "go")).
		With("contract", harness.M{
			"criteria": []harness.M{{"id": "greets", "text": "There is a greeting"}},
			"checks":   []harness.M{{"id": "grep", "command": "grep hello greeting.txt", "covers": []string{"greets"}}},
		})

	p := showPage(t, h, "#/new")
	p.Fill(browser.Role("textbox", "Plan"), harness.JSON(t, plan))
	harness.Contains(t, p.See(browser.CSS(".unasked")), "grep hello greeting.txt")
	p.Click(button("Start run"))

	p.Fill(browser.Label("Note"), "Ship it")
	runID := h.AwaitRequest().RunID
	p.Click(button("Approve"))
	harness.Contains(t, p.See(browser.CSS(".request .diff")), "greeting.txt", "hello")
	p.Click(button("Allow once"))
	p.Click(browser.Role("radio", "Friendly"))
	p.Click(button("Send answer"))

	p.See(runState("completed"))
	p.Click(browser.Role("tab", "Receipt"))
	harness.Contains(t, p.See(browser.CSS(".receipts", "Verified")), "There is a greeting", "grep hello greeting.txt")
	harness.Contains(t, worker.Last().Prompt(), "Ship it")
	harness.Contains(t, worker.Last().ToolResults()[2], "Friendly")

	p.Go("#/runs/" + runID + "/greet")
	p.Click(browser.CSS("summary", "Prompt"))
	p.Click(browser.CSS("summary", "page.html"))
	for _, where := range []string{"prompt", "result", "output"} {
		p.See(browser.CSS(".transcript", markup(where)))
	}
	const inert = `window.ran === undefined && !document.querySelector("main script, main img")`
	harness.Equal(t, browser.Eval[bool](p, inert), true)
	p.Click(browser.Role("tab", "Output"))
	p.See(browser.CSS(".task-body", "Done. "+markup("output")))
	harness.Equal(t, browser.Eval[bool](p, inert), true)

	harness.Equal(t, browser.Eval[string](p, `try { document.createElement("p").innerHTML = "<b>" } catch (error) { error.name }`), "TypeError")
	harness.Eventually(t, "the report of the breach", func() bool {
		return strings.Contains(strings.Join(p.TakeProblems(), ""), "require-trusted-types-for")
	})

	// Only a session outside a run may implement its plan.
	planner := h.Model.Script(mockmodel.Use("plan_review", harness.M{"markdown": "# Tidy up\n\n1. Delete *everything*"}), mockmodel.Say("on it"))
	beginSession(h, planner.Marker)
	p.Wait(`document.title.startsWith("(1)")`)
	p.Go("#/inbox")
	p.See(browser.CSS(".review li em", "everything"))
	p.Click(browser.Role("tab", "Edit"))
	p.Fill(browser.Label("Plan in Markdown"), "# Tidy up\n\n1. Delete **the logs**")
	p.Click(browser.Role("tab", "Plan"))
	p.See(browser.CSS(".review li strong", "the logs"))
	p.Fill(browser.Label("Comments"), "Keep the rest")
	sessionID := h.AwaitRequest().SessionID
	p.Click(button("Apply"))
	p.See(browser.Text("Nothing waits for you"))
	reply := h.Command("plan.review.list", harness.M{"sessionID": sessionID}).OK()
	harness.Equal(t, reply.Str("items.0.reply.action"), "apply")
	harness.Equal(t, reply.Str("items.0.reply.markdown"), "# Tidy up\n\n1. Delete **the logs**")
	harness.Equal(t, reply.Str("items.0.reply.comments"), "Keep the rest")
}
