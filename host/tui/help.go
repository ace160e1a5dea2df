package tui

import (
	"slices"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
)

// helpSheet lists every key.
type helpSheet struct{ sheet }

func (s *helpSheet) hear(frame) {}

func (s *helpSheet) draw(width, height int) content {
	rows := s.pager.window(plainDocument(s.m.helpRows(width)), height)
	return content{name: "Keys", rows: rows, note: term.Dim.Of(view.When(s.pager.more, "↓ more"))}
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
