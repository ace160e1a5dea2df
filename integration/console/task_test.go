package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func said(text string) browser.Target { return browser.CSS(".said", text) }

func TestATranscriptShowsReasoningDiffsAndSubAgentsAsTheyCome(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t, harness.Files{"a.sql": "one\ntwo\n-- old\nfour\n"})
	hold := mockmodel.NewHold()
	child := h.Model.Script(mockmodel.Use("glob", harness.M{"pattern": "*.sql"}), mockmodel.Say("Only one file").After(hold))
	edit := mockmodel.Use("edit", harness.M{"filePath": "a.sql", "oldString": "-- old", "newString": "++ new\u202e"})
	edit.Reasoning = "The comment is stale"
	parent := h.Model.Script(edit,
		mockmodel.Use("task", harness.M{"description": "Look around", "prompt": child.Marker, "subagent_type": "explore"}),
		mockmodel.Say("All done"))
	p := showPage(t, h, "#/runs/"+h.StartRun(harness.Plan(harness.Agent("fix", parent.Marker)))+"/fix")

	harness.Equal(t, strings.Fields(p.See(browser.CSS(".diff-line.del"))), []string{"3", "−", "--", "old"})
	harness.Equal(t, strings.Fields(p.See(browser.CSS(".diff-line.add"))), []string{"3", "+", "++", `new\u202e`})
	harness.Equal(t, p.Count(browser.Text("The comment is stale")), 0)
	p.Click(browser.CSS("summary", "Reasoning"))
	p.See(browser.Text("The comment is stale"))

	p.Click(browser.CSS("summary", "Look around"))
	p.See(browser.CSS(".transcript .transcript summary", "*.sql"))
	hold.Release()
	p.See(browser.CSS(".transcript .transcript", "Only one file"))
	p.See(said("All done"))
	p.See(browser.CSS(".task-facts", "50 in · 25 out"))
}

func TestWordsShowBeforeTheirReplyHasEnded(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	chunks := make(chan string, 2)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for range cap(chunks) {
			select {
			case chunk := <-chunks:
				fmt.Fprintf(w, "data: {\"choices\": [%s]}\n\n", chunk)
				w.(http.Flusher).Flush()
			case <-r.Context().Done():
			}
		}
	}))
	t.Cleanup(model.Close)
	h := harness.Start(t, harness.Config("{providers: {slow: {plugin: openai, base_url: '"+model.URL+"'}}, models: {main: slow/model}}"))
	p := showPage(t, h, "#/runs/"+h.StartRun(harness.Plan(harness.Agent("talk", "Talk")))+"/talk")
	p.See(browser.CSS("summary", "Prompt"))

	chunks <- `{"delta": {"content": "First half, "}}`
	p.See(said("First half,"))
	chunks <- `{"delta": {"content": "second half."}, "finish_reason": "stop"}`
	p.Gone(browser.CSS(".doing"))
	p.See(said("First half, second half."))
	harness.Equal(t, p.Count(said("First half")), 1)
}

func TestAFailedTaskIsRetriedAndItsEarlierAttemptsStayReadable(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	script := h.Model.Sequence(mockmodel.Say("First try\n```TASK_RESULT\nstatus: blocked\nsummary: No map\n```"), mockmodel.Say("Second try"))
	run := h.Run(harness.Plan(harness.Agent("walk", script.Marker), harness.Check("test", "cat absent.txt", "walk"))).Want(api.Failed)
	p := showPage(t, h, "#/runs/"+run.ID+"/walk")

	harness.Contains(t, p.See(browser.CSS(".task-reason")), "Quality failure", "No map")
	p.Click(button("Retry task"))
	p.See(said("Second try"))
	p.Fill(browser.Label("Attempt"), "Attempt 1")
	p.See(said("First try"))
	harness.Equal(t, p.Count(said("Second try")), 0)

	p.Go("#/runs/" + run.ID + "/test")
	p.See(browser.CSS(".task-body .code", "cat absent.txt"))
	p.See(browser.CSS(".task-body .code", "No such file"))
}

func TestMarkdownLoadsNothingLinksSafelyAndCannotHangThePage(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	intricate := []string{
		strings.Repeat(">", 50_000), strings.Repeat("- ", 30_000), strings.Repeat("*a **a ", 9_000), strings.Repeat("[", 60_000),
		strings.Repeat("|a", 5_000) + "\n" + strings.Repeat("|-", 5_000) + strings.Repeat("\nx", 20_000), strings.Repeat("word ", 40_000),
	}
	var turns []mockmodel.Turn
	for i, text := range intricate {
		turn := mockmodel.Inspect()
		turn.Text = fmt.Sprint("Case ", i, "\n\n", text)
		turns = append(turns, turn)
	}
	script := h.Model.Script(append(turns, mockmodel.Say("[web](https://example.com/a) [mail](mailto:a@example.com) "+
		"[run](javascript:alert(1)) [local](#/inbox) ![chart](/fetched)\n\n[unseen]: https://example.com/b\n\n| a |\n|---|\n| `b` &amp; c |"))...)
	run := h.Run(harness.Plan(harness.Agent("write", script.Marker))).Want(api.Completed)
	p := showPage(t, h, "#/runs/"+run.ID+"/write")

	harness.Contains(t, p.See(said("web")), "[run](javascript:alert(1))", "![chart](/fetched)", "[unseen]: https://example.com/b")
	harness.Equal(t, p.See(browser.CSS(".said td")), "b & c")
	harness.Equal(t, browser.Eval[[]string](p, `[...document.querySelectorAll(".said a")].map((a) => a.href)`),
		[]string{"https://example.com/a", "mailto:a@example.com"})
	harness.Equal(t, p.Count(said("Case")), len(intricate))
	if elements := p.Count(browser.CSS(".said *")); elements > 200 {
		t.Errorf("the texts took %d elements", elements)
	}
	harness.Lacks(t, strings.Join(p.TakeRequests(), "\n"), "/fetched")
}

func TestATranscriptOfFiveThousandEntries(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t, harness.Files{"a.txt": "a"})
	const short, long = 220, 24 // replies of 2 entries, then of 191
	begin, more, end := mockmodel.NewHold(), mockmodel.NewHold(), mockmodel.NewHold()
	script := h.Model.Func(func(r mockmodel.Request) mockmodel.Turn {
		turn, calls := mockmodel.Say(fmt.Sprintf("Step **%d**.", r.Index)), 1
		switch {
		case r.Index == 0:
			turn = turn.After(begin)
		case r.Index == short+long:
			turn = turn.After(more)
		case r.Index > short+long:
			return mockmodel.Say("The end.").After(end)
		case r.Index >= short:
			calls = 190
		}
		for range calls {
			turn = turn.And("read", harness.M{"filePath": "a.txt"})
		}
		return turn
	})
	p := showPage(t, h, "#/runs/"+h.StartRun(harness.Plan(harness.Agent("long", script.Marker).With("budget", harness.M{"maxTurns": 300})))+"/long")
	const view = `document.querySelector(".transcript-scroll")`
	const atEnd = view + ".scrollHeight - " + view + ".scrollTop - " + view + ".clientHeight < 2"
	measure := func(what string, steps func()) {
		browser.Eval[bool](p, `window.began = performance.now(), window.stall = 0,
			new PerformanceObserver((list) => list.getEntries().forEach((task) => stall = Math.max(stall, task.duration))).observe({type: "longtask"}), true`)
		steps()
		t.Log(what, browser.Eval[string](p, "`took ${Math.round(performance.now() - began)} ms; longest stall ${stall} ms`"))
		if drawn := p.Count(browser.CSS(".entry")); drawn > 1000 {
			t.Errorf("%s drew %d entries", what, drawn)
		}
	}

	p.See(browser.CSS("summary", "Prompt"))
	measure("following it live", func() {
		begin.Release()
		harness.Await(t, more.Arrived)
		p.Wait(view + ".scrollHeight > 150000 && " + atEnd)
	})

	p.Click(button("Close the task"))
	measure("opening it", func() {
		p.Click(node("long", api.Working))
		p.See(button("Show earlier entries"))
		p.Wait(atEnd)
	})
	measure("going to its start", func() {
		p.Click(button("Show earlier entries"))
		p.Gone(button("Show earlier entries"))
		p.Wait(`[...document.querySelectorAll(".said")].some((e) => e.textContent === "Step 44." && e.getBoundingClientRect().top < innerHeight)`)
		p.Press(kb.Home)
		p.See(said("Step 0."))
		p.Wait(view + ".scrollTop === 0")
	})

	more.Release()
	p.See(said(fmt.Sprintf("Step %d.", short+long)))
	harness.Equal(t, browser.Eval[int](p, view+".scrollTop"), 0)
	p.Click(button("Latest"))
	end.Release()
	p.See(said("The end."))
	p.Wait(atEnd)
}
