package tui

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/sdk/client"
)

// maxFailureRows keeps a long error from taking the screen.
const maxFailureRows = 4

func (m *model) View() tea.View {
	v := tea.View{AltScreen: true, ReportFocus: true, WindowTitle: "reeve"}
	if waiting := len(m.inbox.requests); waiting > 0 {
		v.WindowTitle = fmt.Sprintf("(%d) reeve", waiting)
	}
	if m.width <= chrome {
		return v
	}
	body := m.body(max(m.height-1-len(m.footer()), 0))
	rows := slices.Concat([]string{m.header()}, body, m.footer()) // whose hints depend on what the body has drawn
	rows = rows[max(len(rows)-m.height, 0):]
	if m.prompt != nil && !m.prompt.confirms && len(rows) >= 3 {
		_, column := m.prompt.field(&m.look, m.width-chrome)
		v.Cursor = tea.NewCursor(2+column, len(rows)-3)
	}
	v.Content = strings.Join(rows, "\n")
	return v
}

func (m *model) noProject() bool { return errors.Is(m.offline, ErrNoProject) }

func (m *model) body(height int) []string {
	width, inner := m.width-chrome, max(height-2, 0)
	switch {
	case m.covered():
		return m.box(m.front().draw(width, max(inner, 1)), m.width, height, true)
	case m.noProject():
		return m.box(content{rows: m.look.centred(width, inner, slices.Concat([]span{
			term.Bold.Of("This folder is not a project yet"), term.Dim.Of(m.directory), {},
			accent.Of("enter                 add this folder"),
		}, firstSteps())...)}, m.width, height, false)
	}
	rows := make([]string, height)
	for _, c := range m.arrange() {
		y := 0
		for i, p := range c.panels {
			drawn := p.draw(c.width-chrome, max(c.heights[i]-2, 1))
			drawn.name = fmt.Sprint(slices.Index(m.panels(), p)+1, " ", drawn.name)
			for _, row := range m.box(drawn, c.width, c.heights[i], p == m.focus && m.prompt == nil) {
				rows[y] += row
				y++
			}
		}
	}
	return rows
}

// firstSteps are of one length, so that they line up when they are centred.
func firstSteps() []span {
	return []span{
		term.Cyan.Of("reeve run plan.json   run a plan here"),
		term.Cyan.Of("reeve demo            see a whole run"),
	}
}

// box draws a border around content. The one that has the keys is heavier, so colour is not needed to find it.
func (m *model) box(c content, width, height int, focused bool) []string {
	border, ink, name := lipgloss.RoundedBorder(), term.Dim, term.Bold
	if focused {
		border, ink, name = lipgloss.ThickBorder(), term.Cyan, accent
	}
	if c.urgent {
		ink, name = term.Yellow, alert
	}
	padded := func(s span) span { return s.Style.Of(view.When(s.Text != "", " "+s.Text+" ")) }
	rule := func(n int) span { return ink.Of(strings.Repeat(border.Top, max(n, 0))) }
	title := m.look.clip(width-chrome, padded(name.Of(c.name)), c.about.Style.Of(view.When(c.about.Text != "", c.about.Text+" ")))
	top := func(left, right string) string {
		return m.look.paint(slices.Concat([]span{ink.Of(left + border.Top)}, title, []span{rule(width - 3 - m.look.measure(title...)), ink.Of(right)})...)
	}
	if height < 2 {
		return []string{top(border.Top, border.Top)}[:height]
	}
	rows, side := []string{top(border.TopLeft, border.TopRight)}, m.look.paint(ink.Of(border.Left))
	for _, row := range append(c.rows[:len(c.rows):len(c.rows)], make([]string, height)...)[:height-2] {
		rows = append(rows, side+m.look.fit(row, width-2)+side)
	}
	note := m.look.clip(width-chrome, padded(c.note))
	return append(rows, m.look.paint(slices.Concat([]span{ink.Of(border.BottomLeft), rule(width - 3 - m.look.measure(note...))}, note, []span{ink.Of(border.Top + border.BottomRight)})...))
}

// vacant draws a panel that has nothing to show: why it could not be read, that it is being read, or else empty.
func (m *model) vacant(width, height int, f *feed, loaded bool, empty ...span) []string {
	switch {
	case f.err != nil:
		empty = []span{term.Red.Of("Could not be read: " + f.err.Error()), term.Dim.Of("ctrl+r tries again")}
	case !loaded:
		empty = []span{term.Dim.Of("Loading…")}
	}
	return m.look.centred(width, height, empty...)
}

// room raises the rows that a panel asks for to those in which vacant can tell of a failed read.
func (f *feed) room(rows int) int {
	if f.err != nil {
		return max(rows, maxFailureRows)
	}
	return rows
}

// stale returns the note of a panel whose last read failed, and else note.
func stale(f *feed, note span) span {
	if f.err != nil {
		return term.Red.Of("out of date: " + f.err.Error())
	}
	return note
}

func (m *model) header() string {
	left := []span{accent.Of(" reeve "), term.Plain.Of(" " + filepath.Base(m.directory))}
	if m.notice != "" {
		left = append(left, term.Green.Of("   "+m.notice))
	}
	var right []span
	if waiting := len(m.inbox.requests); waiting > 0 {
		right = []span{term.Plain.Of(" "), badge.Of(fmt.Sprintf(" %d waiting ", waiting))}
	}
	switch {
	case m.noProject():
	case m.offline != nil:
		right = append(right, alert.Of("  ○ reconnecting "))
	case m.client == nil:
		right = append(right, term.Dim.Of("  ○ connecting "))
	default:
		right = append(right, term.Green.Of("  ●"), term.Dim.Of(" live "))
	}
	return m.look.paint(m.look.spread(m.width, left, right...)...)
}

// footer is what has gone wrong, the prompt, and last the keys that apply.
func (m *model) footer() (rows []string) {
	if m.width <= chrome {
		return nil
	}
	problem := func(mark, text span) {
		printed := m.look.print(m.width-2, func(p *term.Printer) { p.Hang([]span{mark}, text) })
		rows = append(rows, printed[:min(len(printed), maxFailureRows)]...)
	}
	switch {
	case m.failure != nil:
		problem(term.Red.Of("✗ "), term.Red.Of(m.failure.Error()))
	case client.Unavailable(m.offline):
		problem(alert.Of("! "), term.Yellow.Of("Lost the daemon. The view goes on once it is back."))
	case m.offline != nil && !m.noProject():
		problem(alert.Of("! "), term.Yellow.Of("Not connected: "+m.offline.Error()+". The view goes on once the daemon is back."))
	}
	if m.prompt != nil {
		rows = append(rows, m.box(m.prompt.draw(&m.look, m.width-chrome), m.width, smallest, true)...)
	}
	return append(rows, m.hintRow())
}
