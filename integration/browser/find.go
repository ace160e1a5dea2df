package browser

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"reeve/integration/harness"
)

//go:embed find.js
var finder string

// A Target is the visible elements that fit a description. Text fits if it contains what is
// given, whatever its spacing; elements that fit exactly come first, then document order.
type Target struct {
	By     string  `json:"by"`
	Kind   string  `json:"kind"`
	Text   string  `json:"text"`
	Within *Target `json:"within,omitzero"`
}

// Text finds the innermost elements that show text.
func Text(text string) Target { return Target{By: "text", Text: text} }

// Label finds elements by their label, aria-label or placeholder.
func Label(text string) Target { return Target{By: "label", Text: text} }

// Role finds elements by their role, stated or implied, and their name, which may be empty.
func Role(role, name string) Target { return Target{By: "role", Kind: role, Text: name} }

// CSS finds elements by a selector and, if given, their text.
func CSS(selector string, text ...string) Target {
	return Target{By: "css", Kind: selector, Text: strings.Join(text, " ")}
}

// In narrows a target to what is inside another.
func (t Target) In(outer Target) Target {
	t.Within = &outer
	return t
}

// Wait returns once a JavaScript expression is true. It is tried whenever the page changes.
func (p *Page) Wait(condition string) {
	p.t.Helper()
	until[bool](p, condition, "Boolean("+condition+")")
}

// See waits for a target to show, and returns its text, or its value if it is a field.
func (p *Page) See(target Target) string {
	p.t.Helper()
	what := harness.JSON(p.t, target)
	return until[[]string](p, what, "finder.read("+what+")")[0]
}

// Gone waits until nothing visible fits a target.
func (p *Page) Gone(target Target) {
	p.t.Helper()
	what := harness.JSON(p.t, target)
	until[bool](p, "the end of "+what, "finder.all("+what+").length === 0")
}

// Count returns how many elements fit a target now.
func (p *Page) Count(target Target) int {
	p.t.Helper()
	return Eval[int](p, withFinder("finder.all("+harness.JSON(p.t, target)+").length"))
}

const maxClicks = 10

// Click waits until a target is enabled, still and uncovered, and clicks it with the mouse:
// again, if the target moved away or was turned off at the last moment.
func (p *Page) Click(target Target) {
	p.t.Helper()
	what := harness.JSON(p.t, target)
	for range maxClicks {
		point := until[[2]float64](p, "a chance to click "+what, "finder.aim("+what+")")
		Run(p, chromedp.MouseClickXY(point[0], point[1]))
		if until[[1]bool](p, "the click on "+what, "[!window.unlandedClick]")[0] {
			return
		}
	}
	p.t.Fatalf("%d clicks missed %s", maxClicks, what)
}

// Fill replaces the text of a field, as pasting would, or picks an option of a select by its text.
func (p *Page) Fill(target Target, text string) {
	p.t.Helper()
	what := harness.JSON(p.t, target)
	switch state := until[string](p, "a chance to fill "+what, "finder.prepare("+what+", "+harness.JSON(p.t, text)+")"); {
	case state == "picked":
	case text == "":
		p.Press(kb.Backspace)
	default:
		p.Paste(text)
	}
}

// Paste inserts text at whatever has the focus.
func (p *Page) Paste(text string) {
	p.t.Helper()
	send(p, input.InsertText, input.InsertTextParams{Text: text})
}

// Press types keys, such as "j" or kb.Enter, at whatever has the focus.
func (p *Page) Press(keys string, modifiers ...kb.Modifier) {
	p.t.Helper()
	Run(p, chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// until returns the first true value of an expression. It goes on across a navigation.
func until[T any](p *Page, what, expression string) T {
	p.t.Helper()
	for {
		value, err := try(p, chromedp.Evaluate[T](withFinder("finder.until(() => "+expression+")"), chromedp.EvalAwaitPromise))
		if err == nil {
			return value
		}
		if !strings.Contains(err.Error(), "navigated or closed") && !strings.Contains(err.Error(), "context was destroyed") {
			shown, _ := try(p, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText.slice(0, 4000)`)) // the page may be gone
			p.t.Fatalf("waited for %s: %v\nthe page is %s", what, err, shown)
		}
	}
}

func withFinder(expression string) string {
	return fmt.Sprintf("(() => {\n%s\nreturn %s;\n})()", finder, expression)
}
