package tui

import (
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reeve/host/cli/term"
	"reeve/schema/api"
)

// action is something that a key does. The hints and the help are drawn from the same table.
type action struct {
	// keys are Bubble Tea's names, with spaces between. The first is shown, unless label is set.
	keys, label string
	// hint is a word or two for the footer, or nothing to stay out of it.
	hint string
	// section and help are its place and its line in the help.
	section, help string
	// in lists the panels where it applies, and is empty for all. when narrows that further.
	in   []panel
	when func() bool
	// guard is set if it decides something that must have been seen.
	guard *guard
	do    func(key string)
}

// section completes actions that have their section and, unless they say otherwise, their panels in common.
func section(name string, in []panel, actions ...action) []action {
	for i := range actions {
		if actions[i].section = name; actions[i].in == nil {
			actions[i].in = in
		}
	}
	return actions
}

// just adapts a function that does not care which of its keys was pressed.
func just(do func()) func(string) { return func(string) { do() } }

// direction is -1 for the key back, and 1 for any other.
func direction(key string, back ...string) int {
	if slices.Contains(back, key) {
		return -1
	}
	return 1
}

// actionTable lists every action. Of those that apply, the first with a key takes it.
func (m *model) actionTable() []action {
	return slices.Concat(m.inbox.actions(), m.memory.actions(), m.runActions(), m.transcript.actions(), m.moveActions())
}

func (m *model) moveActions() []action {
	move := func(n int) {
		if m.help != nil {
			m.help.move(n)
		} else {
			m.focus.move(n)
		}
	}
	return section("Anywhere", nil,
		action{keys: "enter", when: func() bool { return m.noProject() && m.help == nil }, do: just(m.adopt)},
		action{keys: "tab shift+tab right left l h", hint: "panel", help: "next panel; shift+tab goes back", do: func(key string) {
			panels := m.panels()
			m.focus = panels[(slices.Index(panels, m.focus)+len(panels)+direction(key, "shift+tab", "left", "h"))%len(panels)]
		}},
		action{keys: "1 2 3 4 5 6", label: "1-6", help: "go to a panel", do: func(key string) {
			n, _ := strconv.Atoi(key)
			m.focus = m.panels()[n-1]
		}},
		action{keys: "down up j k", label: "↑ ↓", help: "select or scroll; also k and j", do: func(key string) { move(direction(key, "up", "k")) }},
		action{keys: "pgdown pgup ctrl+d ctrl+u", label: "pgup pgdn", help: "a page; also ctrl+u and ctrl+d", do: func(key string) {
			rows := direction(key, "pgup", "ctrl+u") * max(m.rowsOf(m.focus)-2, 1)
			if m.help != nil {
				m.help.move(direction(key, "pgup", "ctrl+u") * m.height / 2)
			} else if m.focus == m.inbox {
				m.inbox.page(rows)
			} else {
				move(rows)
			}
		}},
		action{keys: "G g end home", label: "g G", help: "the start, the end", do: func(key string) { move(far * direction(key, "g", "home")) }},
		action{keys: "z", hint: "zoom", help: "give a panel the whole screen", when: func() bool { return !m.zoomed }, do: just(func() { m.zoomed = true })},
		action{keys: "z esc", hint: "unzoom", when: func() bool { return m.zoomed }, do: just(func() { m.zoomed = false })},
		action{keys: "ctrl+r", help: "read everything again", do: just(func() {
			for _, p := range m.panels() {
				p.hear(frame{kind: api.FrameResync})
			}
		})},
		action{keys: "ctrl+z", help: "suspend", do: just(func() { m.start(tea.Suspend) })},
		action{keys: "?", help: "this help", do: just(func() { m.help = new(pager) })},
		action{keys: "q ctrl+c", help: "quit; runs go on", do: just(func() { m.start(tea.Quit) })},
	)
}

func (m *model) applies(a action) bool {
	inPanel := a.in == nil || m.help == nil && !m.noProject() && slices.Contains(a.in, m.focus)
	return inPanel && (a.when == nil || a.when())
}

func (m *model) press(key tea.KeyPressMsg) {
	name := key.String()
	m.failure, m.runs.chosen = nil, m.tasks.runID != ""
	switch {
	case m.prompt != nil:
		m.pressInPrompt(key)
		return
	case m.help != nil && (name == "?" || name == "esc" || name == "q"):
		m.help = nil
		return
	}
	for _, a := range m.actions {
		if !slices.Contains(strings.Fields(a.keys), name) || !m.applies(a) {
			continue
		}
		if a.guard == nil || a.guard.ready {
			a.do(name)
		} else {
			a.guard.restart(m) // so a key that is held down never gets through
		}
		return
	}
}

type hint struct{ key, text string }

func (a action) shownKey() string {
	if a.label != "" {
		return a.label
	}
	return strings.Fields(a.keys)[0]
}

// hints returns the keys that would do something now, the most particular first, and those that are always shown.
func (m *model) hints() (some, always []hint) {
	switch {
	case m.prompt != nil:
		return m.prompt.hints(), nil
	case m.help != nil:
		return []hint{{"↑ ↓", "scroll"}, {"esc", "close"}}, nil
	}
	always = []hint{{"?", "help"}, {"q", "quit"}}
	if m.noProject() {
		return []hint{{"enter", "add this folder"}}, always
	}
	if len(m.inbox.requests) > 0 && m.focus != m.inbox {
		some = []hint{{strconv.Itoa(slices.Index(m.panels(), panel(m.inbox)) + 1), "answer"}}
	}
	for _, a := range m.actions {
		if a.hint != "" && m.applies(a) && (a.guard == nil || a.guard.ready) {
			some = append(some, hint{a.shownKey(), a.hint})
		}
	}
	return some, always
}

func (m *model) hintRow() string {
	spans := func(hints []hint) (all []span) {
		for _, h := range hints {
			all = append(all, accent.Of(" "+h.key), term.Dim.Of(" "+h.text+" "))
		}
		return all
	}
	some, always := m.hints()
	for len(some) > 0 && m.look.measure(spans(some)...)+m.look.measure(spans(always)...) > m.width {
		some = some[:len(some)-1]
	}
	return m.look.paint(m.look.spread(m.width, spans(some), spans(always)...)...)
}

// helpRows sets the sections in as many columns as fit.
func (m *model) helpRows(width int) []string {
	const columnWidth, keyWidth = 48, 11
	var sections [][]string
	total, name := 0, ""
	for _, a := range m.actions {
		if a.section != name {
			name, total = a.section, total+2
			sections = append(sections, []string{" " + m.look.paint(term.Bold.Of(name))})
		}
		if last := len(sections) - 1; a.help != "" {
			sections[last] = append(sections[last], "  "+m.look.paint(accent.Of(term.Pad(a.shownKey(), keyWidth)), term.Plain.Of(a.help)))
			total++
		}
	}
	// The keys that work anywhere come last in the table, and are what a newcomer needs first.
	sections = slices.Concat(sections[len(sections)-1:], sections[:len(sections)-1])
	columns := max(width/columnWidth, 1)
	var rows []string
	x, y := 0, 0
	for _, lines := range sections {
		if y+len(lines)/2 > total/columns && x < columns-1 {
			x, y = x+1, 0
		}
		for _, line := range append(lines, "") {
			if y == len(rows) {
				rows = append(rows, "")
			}
			rows[y] = m.look.fit(rows[y], x*columnWidth) + line
			y++
		}
	}
	return rows[:len(rows)-1]
}
