package tui_test

import (
	"regexp"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
)

func hostile(field string) string { return field + "\x1b]0;owned\a\u202e\u009b" }
func shown(field string) string   { return field + `\x1b]0;owned\a\u202e\u009b` }

var (
	hostileQuestion = mockmodel.Use("question", M{"questions": []M{{"header": hostile("head"), "question": hostile("ask"), "options": options(hostile("label"), hostile("about"), "other", "none")}}})
	hostilePlan     = mockmodel.Use("plan_review", M{"title": hostile("title"), "markdown": "# " + hostile("heading") + "\n```" + hostile("fence") + "\n" + hostile("code") + "\n```"})
	hostileCommand  = mockmodel.Bash("touch '" + hostile("command") + "'")
)

func TestEveryKindOfRequestShowsHostileTextAsText(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, asks)
	folder := h.NewRepo("folder\u202e\u009b", harness.Files{"notes": "none"})
	h.AddProject(folder)
	h.Project, h.Client = folder, h.WithProject(folder)
	term := open(t, h, large).see(`folder\u202e\u009b`).press("3")

	work(h, "plan", hostileQuestion, hostilePlan)
	term.see(shown("head"), shown("ask"), shown("label"), shown("about"), "enter choose").press("G", enter).see("Your answer", "esc cancel")
	term.press("\x1b[200~one\ry\rq\u202e\x1b[201~").see(`one\ny\nq\u202e`).press(enter)
	term.see(shown("title"), shown("heading"), shown("fence"), shown("code"), "a accept").press("a").see("Comments").press(enter).see("All done.")

	work(h, "build", hostileCommand)
	term.see(shown("command"), "y allow").press("n").see("What it should do").press(enter).see("Nothing waits")
	h.StartRun(harness.Plan(M{"kind": "human", "id": "gate", "title": "Gate\u202e", "prompt": hostile("gate")}))
	term.see(shown("gate"), "y approve").press("y").see("A note").press(enter).see("Nothing waits")

	script := h.Model.Script(mockmodel.Say(harness.JSON(t, M{"reply": hostile("reply"), "actions": []M{{"kind": "create-memory", "text": hostile("fact")}}})))
	term.press("6z", enter, script.Marker, enter).see(shown("reply"), "1 proposal")

	harness.Lacks(t, term.raw(), "\x1b]0;owned", "\u202e", "\u009b")
	titles := regexp.MustCompile("\x1b][02];(\\(\\d+\\) )?reeve\a")
	harness.Contains(t, term.raw(), "(1) reeve\a")
	harness.Lacks(t, titles.ReplaceAllString(term.raw(), ""), "\x1b]0;", "\x1b]2;")
}

func TestThePromptsOfARunShowHostileTextAsText(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, asks)
	script := h.Model.Script(hostileQuestion, hostilePlan, done)
	plan := harness.Plan(
		harness.Agent("design", script.Marker).With("agent", "plan"),
		M{"kind": "human", "id": "gate", "title": "Gate\u202e", "prompt": hostile("gate"), "needs": []string{"design"}},
		harness.Agent("job", h.Model.Script(hostileCommand, done).Marker, "gate"))
	running := large
	running.args = []string{"run", h.WriteFile(h.Root+"/plan.json", harness.JSON(t, plan)), "--yes"}
	running.logs = true
	term := open(t, h, running)
	term.see(shown("ask"), shown("label"), shown("about"), "(Enter skips):").press("1", enter)
	term.see(shown("title"), shown("heading"), shown("code"), "Decide, or").press("k", enter).see("Comments").press(enter)
	term.see(shown("gate"), "Approve, reject").press("a", enter).see("Note (optional)").press(enter)
	term.see(shown("command"), "Allow it?").press("y", enter).see("Completed")
	harness.Lacks(t, term.raw(), "\x1b]", "\u202e", "\u009b")
}
