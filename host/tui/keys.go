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
	// in lists the panes where it applies, and is empty for all. when narrows that further.
	in   []pane
	when func() bool
	// guard is set if it decides something that must have been seen.
	guard *guard
	do    func(key string)
}

// section completes actions that have their section and, unless they say otherwise, their panels in common.
func section(name string, in []pane, actions ...action) []action {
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
	return slices.Concat(m.runActions(), m.merge.actions(), m.diff.actions(), m.transcript.actions(), m.inbox.actions(), m.memory.actions(), m.moveActions())
}

func (m *model) moveActions() []action {
	move := func(n int) { m.front().move(n) }
	uncovered := func() bool { return !m.covered() }
	return section("Anywhere", nil,
		action{keys: "enter", when: func() bool { return m.noProject() && uncovered() }, do: just(m.adopt)},
		action{keys: "tab shift+tab right left l h", hint: "panel", help: "next panel; shift+tab goes back", when: uncovered, do: func(key string) {
			panels := m.panels()
			m.focus = panels[(slices.Index(panels, m.focus)+len(panels)+direction(key, "shift+tab", "left", "h"))%len(panels)]
		}},
		action{keys: "1 2 3 4 5 6", label: "1-6", help: "go to a panel", do: func(key string) {
			n, _ := strconv.Atoi(key)
			m.focus, m.sheets = m.panels()[n-1], nil
		}},
		action{keys: "down up j k", label: "↑ ↓", help: "select or scroll; also k and j", do: func(key string) { move(direction(key, "up", "k")) }},
		action{keys: "pgdown pgup ctrl+d ctrl+u", label: "pgup pgdn", help: "a page; also ctrl+u and ctrl+d", do: func(key string) {
			if rows := direction(key, "pgup", "ctrl+u") * max(m.rowsOf(m.front())-2, 1); m.front() == m.inbox {
				m.inbox.page(rows)
			} else {
				move(rows)
			}
		}},
		action{keys: "G g end home", label: "g G", help: "the start, the end", do: func(key string) { move(far * direction(key, "g", "home")) }},
		action{keys: "z", hint: "zoom", help: "give a panel the whole screen", when: func() bool { return !m.zoomed && uncovered() }, do: just(func() { m.zoomed = true })},
		action{keys: "z esc", hint: "unzoom", when: func() bool { return m.zoomed && uncovered() }, do: just(func() { m.zoomed = false })},
		action{keys: "ctrl+r", help: "read everything again", do: just(func() { m.hear(frame{kind: api.FrameResync}) })},
		action{keys: "ctrl+z", help: "suspend", do: just(func() { m.start(tea.Suspend) })},
		action{keys: "?", help: "this help", do: just(func() { m.help.pager = pager{}; m.cover(m.help) })},
		action{keys: "q ctrl+c", help: "quit; runs go on", do: just(func() { m.start(tea.Quit) })},
	)
}

func (m *model) applies(a action) bool {
	inPane := a.in == nil || !m.noProject() && slices.Contains(a.in, m.front())
	return inPane && (a.when == nil || a.when())
}

func (m *model) press(key tea.KeyPressMsg) {
	name := key.String()
	m.failure, m.runs.chosen = nil, m.tasks.runID != ""
	switch {
	case m.prompt != nil:
		m.pressInPrompt(key)
		return
	case m.covered() && (name == "esc" || name == "q" || name == "?" && m.front() == m.help):
		m.uncover()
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
	always = []hint{{"?", "help"}, {"q", "quit"}}
	switch {
	case m.prompt != nil:
		return m.prompt.hints(), nil
	case m.front() == m.help:
		return []hint{{"↑ ↓", "scroll"}, {"esc", "close"}}, nil
	case m.covered():
		always = []hint{{"esc", "close"}}
	case m.noProject():
		return []hint{{"enter", "add this folder"}}, always
	}
	if len(m.inbox.requests) > 0 && m.front() != m.inbox {
		some = []hint{{strconv.Itoa(slices.Index(m.panels(), panel(m.inbox)) + 1), "answer"}}
	}
	for _, a := range m.actions {
		taken := slices.ContainsFunc(some, func(h hint) bool { return h.key == a.shownKey() })
		if a.hint != "" && !taken && m.applies(a) && (a.guard == nil || a.guard.ready) {
			some = append(some, hint{a.shownKey(), a.hint})
		}
	}
	if s, ok := m.front().(interface{ scrolls() bool }); ok && s.scrolls() {
		some = append(some, hint{"↑ ↓", "scroll"})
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
