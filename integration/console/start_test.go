package console

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/schema/api"
)

var planField = browser.Role("textbox", "Plan")

// pickFile does what the browser does once a person has chosen a file.
func pickFile(t *testing.T, p *browser.Page, content []byte) {
	p.See(button("Open a file"))
	browser.Eval[bool](p, fmt.Sprintf(`{
		const chosen = new DataTransfer(), input = document.querySelector("input[type=file]");
		chosen.items.add(new File([Uint8Array.from(atob(%s), (char) => char.charCodeAt(0))], "plan.json"));
		input.files = chosen.files;
		input.dispatchEvent(new Event("change"));
	}`, harness.JSON(t, content)))
}

func TestAPlansProblemsAreMarkedWhereTheyAre(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	p := showPage(t, h, "#/new")
	mark := func(line int) browser.Target { return browser.CSS(fmt.Sprintf(`.editor [data-line="%d"] mark`, line)) }

	p.Fill(planField, "{\n  \"name\": oops\n}")
	harness.Equal(t, p.See(mark(2)), "oops")

	p.Fill(planField, `{"name": "n", "objective": "o", "tasks": [
  {"kind": "check", "id": "a", "title": "A", "command": "true"},
  {"kind": "check", "id": "b", "title": "🦉 B", "command": "true", "needs": ["ghost"]}
]}`)
	harness.Equal(t, p.See(mark(3)), `"ghost"`)
	harness.Equal(t, p.Count(mark(2)), 0)
	p.See(off("Start run"))

	p.Click(button("ghost").In(browser.Role("region", "Problems")))
	p.Press(`"a"`)
	p.See(browser.CSS(".planned li", "after a"))
	harness.Equal(t, p.Count(browser.CSS(".editor mark")), 0)
	p.Reload()
	p.See(browser.CSS(".planned li", "after a"))
}

func TestAFileInUTF16StartsOnceAtTheChosenPermission(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	p := showPage(t, h, "#/new")
	pickFile(t, p, []byte{'{', 0xc3, '}'})
	harness.Contains(t, p.See(browser.Role("alert", "")), "plan.json is not text")

	text := "\ufeff" + harness.JSON(t, harness.Plan(harness.Agent("look", "Look")).With("name", "Grüße"))
	for _, order := range []binary.ByteOrder{binary.BigEndian, binary.LittleEndian} {
		p.Fill(planField, "")
		p.Gone(browser.Role("heading", "Grüße"))
		content, _ := binary.Append(nil, order, utf16.Encode([]rune(text)))
		pickFile(t, p, content)
		p.See(browser.Role("heading", "Grüße"))
	}
	p.Fill(browser.Label("Permission"), "Ask")
	harness.Contains(t, p.See(browser.CSS(".preview", "each change needs your approval")), "mock/model")

	// The first start reaches the daemon, and its answer is lost.
	browser.Eval[bool](p, `{
		const real = fetch;
		window.fetch = async (path, init) => {
			const response = await real(path, init);
			if (!init.body?.includes("workflow.start")) return response;
			window.fetch = real;
			throw new TypeError("lost");
		};
		true
	}`)
	p.Click(button("Start run"))
	p.See(browser.Role("alert", "does not answer"))
	p.Click(button("Start run"))
	p.See(runState(api.Completed))
	harness.Equal(t, h.Command(api.CommandWorkflowList, nil).OK().Strings("items.#.grant"), []string{"ask"})
}

func TestASavedPlanStartsAtTheRevisionThatWasShown(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	nightly := func(command string) harness.M {
		return harness.Plan(harness.Check("a", command)).With("name", "nightly")
	}
	shown := h.Post("/workflow/save", harness.M{"plan": nightly("echo shown")}).OK()
	p := showPage(t, h, "#/new")
	p.Fill(browser.Label("Saved plans"), "nightly")
	p.See(browser.CSS(".unasked", "echo shown"))

	h.Post("/workflow/save", harness.M{"plan": nightly("echo later"), "definitionID": shown.Str("definitionID")}).OK()
	p.Click(button("Start run"))
	p.See(runState(api.Completed))
	harness.Equal(t, h.Command(api.CommandWorkflowList, nil).OK().Str("items.0.revisionID"), shown.Str("revisionID"))
}

func TestACommandThatWasNotPreviewedDoesNotRun(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	contract := func(command string) {
		h.WriteFile(".reeve/contracts/release.json", harness.JSON(t, harness.M{"checks": []harness.M{{"id": "c", "command": command}}}))
	}
	contract("touch shown")
	p := showPage(t, h, "#/new")
	p.Fill(planField, harness.JSON(t, harness.Plan(harness.Check("a", "true")).With("contract", "release")))
	p.See(browser.CSS(".unasked", "touch shown"))

	contract("touch unseen")
	p.Click(button("Start run"))
	p.See(browser.Role("alert", "changed since the preview"))
	p.See(browser.CSS(".unasked", "touch unseen"))
	harness.Equal(t, h.Command(api.CommandWorkflowList, nil).OK().Int("items.#"), 0)
}

func TestAYAMLPlanAsksForItsParameters(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	const plan = `name: greet
objective: Greet {{params.who}}
params:
  who: {description: Whom to greet}
  constructor: {description: The greeting, default: Hello}
tasks:
  - kind: check
    id: say
    title: Say it
    command: printf '%s, %s' {{params.constructor}} {{params.who}}
`
	h := harness.Start(t, harness.Files{".reeve/workflows/broken.yaml": strings.ReplaceAll(plan+"    needs: [ghost]\n", "\n", "\r\n")})
	p := showPage(t, h, "#/new")
	pickFile(t, p, []byte(plan))
	harness.Equal(t, p.See(browser.Label("constructor")), "Hello")
	p.See(browser.Text("Whom to greet"))

	// A look at the library loses neither the plan nor what was typed.
	who := "\"O'Neil\" $(touch ran)\n" + markup("who")
	p.Fill(browser.Label("who"), who)
	p.Click(button("broken"))
	harness.Equal(t, p.See(browser.CSS(`.editor [data-line="11"] mark`)), "ghost")
	p.Click(button("fix"))
	p.See(browser.Role("alert", "test command"))
	p.Click(button("Your own plan"))
	p.See(browser.CSS(".unasked", "touch ran"))
	fitsAPhone(p)

	p.Fill(browser.Label("constructor"), "Hi")
	p.Click(button("Start run"))
	p.See(runState(api.Completed))
	harness.Equal(t, h.GetRun(h.Command(api.CommandWorkflowList, nil).OK().Str("items.0.id")).Output("say"), "Hi, "+who)
}
