package tui

import "slices"

// sheet is what the panes have in common that cover the panels until they are closed.
type sheet struct {
	m     *model
	pager pager
}

func (s *sheet) move(n int) { s.pager.move(n) }

func (s *sheet) scrolls() bool { return s.pager.more || s.pager.top != place{} }

// front returns the pane that has the keys.
func (m *model) front() pane {
	if n := len(m.sheets); n > 0 {
		return m.sheets[n-1]
	}
	return m.focus
}

func (m *model) covered() bool { return len(m.sheets) > 0 }

// cover brings a sheet to the front.
func (m *model) cover(s pane) {
	m.sheets = append(slices.DeleteFunc(m.sheets, func(other pane) bool { return other == s }), s)
}

// uncover closes the sheet in front.
func (m *model) uncover() { m.sheets = m.sheets[:len(m.sheets)-1] }
