package tui

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
)

// prompt asks for a line of text, or for a yes, and has the keys until it is closed.
type prompt struct {
	title, placeholder string
	// subject is what the text is about. Text that is not delivered comes back with the next prompt of its subject.
	subject string
	// required refuses a blank text, and confirms takes y or n in place of any.
	required, confirms bool
	// verb is what Enter does.
	verb string
	// void, if set, reports whether there is no longer anything to answer. The prompt then stays, so that
	// the rest of what is being typed does not turn into commands.
	void   func() bool
	voided string // says why
	submit func(text string)

	text   []rune
	cursor int
}

func (m *model) ask(p prompt) {
	p.insert(m.unsent[p.subject])
	m.prompt = &p
}

func (m *model) confirm(title, consequence, verb string, yes func()) {
	m.ask(prompt{title: title, placeholder: consequence, verb: verb, confirms: true, submit: func(string) { yes() }})
}

func (p *prompt) isVoid() bool { return p.void != nil && p.void() }

func (m *model) pressInPrompt(key tea.KeyPressMsg) {
	p, name := m.prompt, key.String()
	text := strings.TrimSpace(string(p.text))
	switch {
	case name == "esc", name == "ctrl+c", p.confirms && name == "n", name == "enter" && p.isVoid():
		m.prompt, m.unsent[p.subject] = nil, text
	case p.confirms && name == "y", !p.confirms && name == "enter" && (text != "" || !p.required):
		m.prompt, m.unsent[p.subject] = nil, text
		p.submit(text)
	case !p.confirms:
		p.edit(key)
	}
}

func (p *prompt) insert(text string) {
	if !p.confirms {
		typed := []rune(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
		p.text, p.cursor = slices.Insert(p.text, p.cursor, typed...), p.cursor+len(typed)
	}
}

// edit knows a shell's keys for a line.
func (p *prompt) edit(key tea.KeyPressMsg) {
	cut := func(from, to int) { p.text, p.cursor = slices.Delete(p.text, from, to), from }
	previous, next := max(p.cursor-1, 0), min(p.cursor+1, len(p.text))
	word := len([]rune(strings.TrimRightFunc(strings.TrimRight(string(p.text[:p.cursor]), " "), func(r rune) bool { return !unicode.IsSpace(r) })))
	switch key.String() {
	case "left", "ctrl+b":
		p.cursor = previous
	case "right", "ctrl+f":
		p.cursor = next
	case "home", "ctrl+a":
		p.cursor = 0
	case "end", "ctrl+e":
		p.cursor = len(p.text)
	case "backspace", "ctrl+h":
		cut(previous, p.cursor)
	case "delete", "ctrl+d":
		cut(p.cursor, next)
	case "ctrl+w", "alt+backspace":
		cut(word, p.cursor)
	case "ctrl+u":
		cut(0, p.cursor)
	case "ctrl+k":
		cut(p.cursor, len(p.text))
	default:
		p.insert(key.Text)
	}
}

// field returns the part of the text that is around the cursor, and the cursor's column in it.
func (p *prompt) field(l *look, width int) (text string, column int) {
	first := max(p.cursor-width, 0)
	before := func() int { return l.measure(term.Plain.Of(string(p.text[first:p.cursor]))) }
	for first < p.cursor && before() >= width {
		first++
	}
	return string(p.text[first:min(first+width, len(p.text))]), before()
}

func (p *prompt) draw(l *look, width int) content {
	text, _ := p.field(l, width)
	line := term.Plain.Of(text)
	if p.confirms {
		line.Text = p.placeholder
	} else if len(p.text) == 0 {
		line = term.Dim.Of(p.placeholder)
	}
	return content{
		name: p.title, rows: []string{" " + l.paint(l.clip(width, line)...)}, urgent: p.confirms,
		note: alert.Of(view.When(p.isVoid(), p.voided+", so nothing will be sent")),
	}
}

func (p *prompt) hints() []hint {
	switch {
	case p.isVoid():
		return []hint{{"esc", "close"}}
	case p.confirms:
		return []hint{{"y", p.verb}, {"n", "cancel"}}
	default:
		return []hint{{"enter", p.verb}, {"esc", "cancel"}}
	}
}
