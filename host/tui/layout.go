package tui

import "slices"

const (
	// Below stackBelow columns the panels are stacked, and from wideFrom they take three columns.
	stackBelow, wideFrom = 70, 160
	// chrome is the columns of a panel that are not text: its borders and margins.
	chrome = 4
	// smallest is the height of a panel with one row.
	smallest = 3
)

// pane is a part of the screen that can have the keys.
type pane interface {
	// hear takes each frame of the event stream.
	hear(frame)
	// draw is given the room for text. Its rows begin with a margin of one column besides.
	draw(width, height int) content
	// move goes n rows down, or up if n is negative.
	move(n int)
}

// panel is one of the six panes that share the screen.
type panel interface {
	pane
	// appetite returns how many rows the panel has a use for, and its share of those that are scarce.
	appetite(width int) (rows, weight int)
}

// content is a panel as it is drawn.
type content struct {
	name string
	// about follows the name, and note is set in the lower border.
	about, note span
	rows        []string
	// urgent marks a panel that waits for the person.
	urgent bool
}

// column is panels above one another.
type column struct {
	width   int
	panels  []panel
	heights []int
}

// arrange divides the room between the header and the footer.
func (m *model) arrange() []column {
	height := max(m.height-1-len(m.footer()), 0)
	share := func(width int, filler panel, panels ...panel) column {
		return column{width, panels, m.divide(width, height, filler, panels)}
	}
	switch {
	case m.zoomed || height < 4*smallest:
		return []column{{m.width, []panel{m.focus}, []int{height}}}
	case m.width < stackBelow:
		return []column{share(m.width, m.focus, m.panels()...)}
	case m.width < wideFrom:
		left := min(m.width*46/100, 60)
		return []column{share(left, m.tasks, m.runs, m.tasks, m.ledger), share(m.width-left, m.transcript, m.inbox, m.transcript, m.memory)}
	default:
		left, right := min(m.width*36/100, 76), min(m.width*26/100, 64)
		return []column{share(left, m.tasks, m.runs, m.tasks), share(m.width-left-right, m.transcript, m.inbox, m.transcript), share(right, m.ledger, m.ledger, m.memory)}
	}
}

// divide deals rows to panels by weight until each has enough, and the rest to filler.
// Where there are too few, the panels without the keys shrink to their titles.
func (m *model) divide(width, height int, filler panel, panels []panel) []int {
	least := smallest
	if height < (smallest+1)*len(panels) {
		least = 1
	}
	heights, wanted, weights := slices.Repeat([]int{least}, len(panels)), make([]int, len(panels)), make([]int, len(panels))
	for i, p := range panels {
		if wanted[i], weights[i] = p.appetite(max(width-chrome, 1)); p == m.focus {
			weights[i] *= 4
		}
	}
	for range height - least*len(panels) {
		next := -1
		for i := range panels {
			if least > 1 && heights[i] < wanted[i]+2 && (next < 0 || (heights[i]-2)*weights[next] < (heights[next]-2)*weights[i]) {
				next = i
			}
		}
		if next < 0 {
			next = slices.Index(panels, filler)
		}
		heights[next]++
	}
	return heights
}

// rowsOf returns how many rows of a pane are on the screen.
func (m *model) rowsOf(p pane) int {
	if m.covered() {
		if p != m.front() {
			return 0
		}
		return max(m.height-3-len(m.footer()), 0)
	}
	for _, c := range m.arrange() {
		if i := slices.IndexFunc(c.panels, func(q panel) bool { return q == p }); i >= 0 && c.width > chrome {
			return max(c.heights[i]-2, 0)
		}
	}
	return 0
}
