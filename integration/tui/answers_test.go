package tui_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

const asks = harness.Config("permission: ask")

var done = mockmodel.Say("All done.")

// work starts a run of one agent.
func work(h *harness.Reeve, agent string, turns ...mockmodel.Turn) (*mockmodel.Script, string) {
	script := h.Model.Script(append(turns, done)...)
	return script, h.StartRun(harness.Plan(harness.Agent("job", script.Marker).With("agent", agent)))
}

func write(path, content string) mockmodel.Turn {
	return mockmodel.Use("write", M{"filePath": path, "content": content})
}

func TestPermissionsAreAnsweredWithTheWholeDiffInReach(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, asks)
	var long strings.Builder
	for i := range 80 {
		fmt.Fprintln(&long, "row", i)
	}
	script, run := work(h, "build", write("long.txt", long.String()), mockmodel.Bash("touch refused"), mockmodel.Bash("touch granted"))
	term := open(t, h, small).see("1 waiting", "+row 0", "more lines")
	term.press("3G").see("+row 79", "lines above", "y allow").press("y")
	term.see("touch refused", "y allow").press("n").see("What it should do instead").press("use the othr", "\x7fer way", enter)
	term.see("touch granted", "a always").press("a").see("Nothing waits for you", "All done.")

	session := h.Wait(run).Want(api.Completed).Task("job").SessionID
	harness.Equal(t, []bool{h.Exists("long.txt"), h.Exists("refused"), h.Exists("granted")}, []bool{true, false, true})
	harness.Contains(t, script.Last().ToolResults()[1], "Feedback: use the other way")
	harness.Equal(t, h.Command(api.CommandPermissionsList, M{"sessionID": session}).Int("grants.#"), 1)
}

func TestKeysTypedAheadAnswerNothing(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, asks)
	for i, name := range []string{"first", "second"} {
		script := h.Model.Script(mockmodel.Bash("touch "+name), done)
		session := h.Post("/session", M{}).OK().Str("id")
		h.Post("/session/"+session+"/prompt_async", M{"parts": []M{{"type": "text", "text": script.Marker}}})
		h.AwaitRequests(i + 1)
	}
	early := small
	early.typed = "3yyy"
	term := open(t, h, early).see("│ touch first", "y allow")
	term.press("]yyy").see("│ touch second", "y allow")
	term.press("yyy").see("1 waiting", "│ touch first", "y allow")
	harness.Eventually(t, "the command that was allowed", func() bool { return h.Exists("second") })
	harness.Contains(t, h.AwaitRequest().Detail, "touch first")
}

func TestARequestDecidedElsewhereTakesNothingThatIsTyped(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, asks)
	work(h, "build", mockmodel.Bash("touch first"), mockmodel.Bash("touch second"))
	term := open(t, h, small).press("3").see("y allow").press("n", "not toda").see("not toda")
	h.Permit(h.AwaitRequest().ID, api.ReplyOnce).OK()
	term.see("│ touch second", "this request has closed").press("y, quite").see("not today, quite")
	term.press(enter).lose("not today").see("y allow")
	harness.Contains(t, h.AwaitRequest().Detail, "touch second")
}

func TestQuestions(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	ask := func(questions ...M) mockmodel.Turn { return mockmodel.Use("question", M{"questions": questions}) }
	question := func(text string) M {
		return M{"question": text, "header": "Choice", "options": options("red", "warm", "green", "calm", "blue", "cool")}
	}
	script, run := work(h, "build",
		ask(question("One?").With("custom", false), question("Some?").With("multiple", true), question("Skipped?"), question("Own?")), ask(question("Unwanted?")))
	term := open(t, h, small).press("3").see("One?", "enter choose")
	term.press(enter).see("Some?").press("\x7f").see("(•) red").press(down, down, down, down, enter)
	term.see("Some?").press(" ", down, down, " ").see("[x] red", "[ ] green", "[x] blue").press(down, enter, "紫", enter)
	term.see("Skipped?").press("s").see("Own?").press("G", enter, "none of them", enter)
	term.see("Unwanted?", "n dismiss").press("n").see("All done.")
	h.Wait(run).Want(api.Completed)
	harness.Equal(t, script.Last().ToolResults()[0], `[{"question":"One?","answers":["blue"]},{"question":"Some?","answers":["red","blue","紫"]},`+
		`{"question":"Skipped?","answers":[]},{"question":"Own?","answers":["none of them"]}]`)
	harness.Contains(t, script.Last().ToolResults()[1], "dismissed")
}

// reviewing opens a session that proposes two plans, and a view whose editor adds a step.
func reviewing(t *testing.T) (h *harness.Reeve, session string, term *terminal) {
	h = harness.Start(t, harness.Config("agents: {careful: {prompt: Take care.}}"))
	propose := func(text string) mockmodel.Turn { return mockmodel.Use("plan_review", M{"markdown": text}) }
	script := h.Model.Script(propose("# First idea"), propose("# Second idea\n\n- one step <!-- unseen -->"), done)
	session = h.Post("/session", M{"agent": "plan"}).OK().Str("id")
	h.Post("/session/"+session+"/prompt_async", M{"parts": []M{{"type": "text", "text": script.Marker}}})
	editing := small
	editing.env = []string{"EDITOR=false", "VISUAL=echo '- my own step' >>"}
	return h, session, open(t, h, editing).press("3").see("First idea", "y apply")
}

func TestAPlanIsSentBackEditedAndApplied(t *testing.T) {
	t.Parallel()
	h, session, term := reviewing(t)
	term.press("c", enter, "think again", enter).see("Second idea", "• one step <!-- unseen -->", "e edit")
	term.press("e").see("Your edits", "+- my own step", "y apply").press("y", "go on", enter).see("Nothing waits for you")
	reviews := h.Command(api.CommandReviewList, M{"sessionID": session}).OK()
	harness.Equal(t, reviews.Strings("items.#.reply.action"), []string{"apply", "edit"})
	harness.Equal(t, reviews.Strings("items.#.reply.comments"), []string{"go on", "think again"})
	harness.Equal(t, reviews.Str("items.0.reply.markdown"), "# Second idea\n\n- one step <!-- unseen -->\n- my own step\n")
	harness.Lacks(t, term.see("Applied").quit().Stderr, "kept")
}

func TestAnEditThatWasNotSentIsKept(t *testing.T) {
	t.Parallel()
	h, _, term := reviewing(t)
	term.press("e").see("Your edits")
	h.Post("/plan-review/"+h.AwaitRequest().ID+"/reply", M{"action": "reject"}).OK()
	_, path, _ := strings.Cut(term.see("Second idea").quit().Stderr, "is kept in ")
	kept, err := os.ReadFile(strings.TrimSpace(path))
	harness.Must(t, err)
	harness.Equal(t, string(kept), "# First idea\n- my own step\n")
}

func TestGates(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	human := func(id string) M {
		return M{"kind": "human", "id": id, "title": "Ask " + id, "prompt": "What of " + id + "?"}
	}
	id := h.StartRun(harness.Plan(human("left"), human("right")))
	term := open(t, h, small).see("2 waiting", "What of left?", "0/2 done") // each panel is read by itself
	term.press("2", down, enter).see("What of right?", "y approve").press("y", "ship it", enter)
	term.see("1 waiting", "What of left?", "y approve").press("n", "too soon", enter).see("Nothing waits for you")
	run := h.Wait(id).Want(api.Failed)
	harness.Equal(t, run.Output("right"), "ship it")
	harness.Contains(t, run.Task("left").Reason, "too soon")
}

func TestTheMemoryAssistant(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	thinking := mockmodel.NewHold()
	script := h.Model.Script(mockmodel.Say(harness.JSON(t, M{"reply": "Two ideas.", "actions": []M{
		{"kind": "create-memory", "text": "Use pnpm."}, {"kind": "create-memory", "text": "Use tabs."},
	}})).After(thinking))
	term := open(t, h, small).see("Tell the assistant").press("6", enter, "half a thought ", escape).lose("half a thought")
	term.press(enter, " ", script.Marker, enter).see("half a thought "+script.Marker, "Thinking…")
	thinking.Release()
	term.see("Two ideas.", "2 proposals", "y apply").press("y").see("1 proposal ", "n reject").press("n").see("Proposal rejected")
	harness.Equal(t, h.Command(api.CommandMemoryList, nil).Strings("items.#.text"), []string{"Use pnpm."})
	term.press("C").see("Clear the conversation?").press("y").see("Tell the assistant")
}

func TestAPlanGoesToTheAgentThatWasChosen(t *testing.T) {
	t.Parallel()
	h, session, term := reviewing(t)
	term.see("implemented by build", "w agent").press("zw").see("implemented by careful").press("y", enter).see("Applied")
	harness.Equal(t, h.Command(api.CommandReviewList, M{"sessionID": session}).OK().Strings("items.#.reply.destination"), []string{"careful"})
}
