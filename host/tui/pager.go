package tui

import (
	"math"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
)

// far is a move that reaches the end of anything.
const far = math.MaxInt32

// document is blocks of rows, each of which is drawn only when it is asked for.
type document struct {
	blocks int
	block  func(i int) []string
}

func plainDocument(rows []string) document {
	return document{1, func(int) []string { return rows }}
}

// place is a row of a document.
type place struct{ block, row int }

func (p place) before(q place) bool { return p.block < q.block || p.block == q.block && p.row < q.row }

// shift returns the place n rows after p, or before it if n is negative.
func (d document) shift(p place, n int) place {
	for p.row += n; p.row < 0 && p.block > 0; {
		p.block--
		p.row += len(d.block(p.block))
	}
	for p.block < d.blocks && p.row >= len(d.block(p.block)) {
		p = place{p.block + 1, p.row - len(d.block(p.block))}
	}
	return place{p.block, max(p.row, 0)}
}

// pager is a window on a document. It keeps its place by block, so it never has
// to know how long the rest is.
type pager struct {
	top place
	// tails makes a window that reaches the end stay there as the document grows.
	tails, scrolled bool
	// more says that the document goes on below the window.
	more bool
	last document
}

func (p *pager) window(d document, height int) (rows []string) {
	end := d.shift(place{block: d.blocks}, -height)
	if p.top.block < d.blocks {
		p.top = d.shift(p.top, 0) // its block may have shrunk
	}
	if p.tails && !p.scrolled || !p.top.before(end) {
		p.top, p.scrolled = end, false
	}
	p.last, p.more = d, p.top != end
	for at := p.top; at.block < d.blocks && len(rows) < height; at = (place{block: at.block + 1}) {
		rest := d.block(at.block)[at.row:]
		rows = append(rows, rest[:min(len(rest), height-len(rows))]...)
	}
	if p.top == d.shift(place{}, 0) {
		p.top = place{} // a window at the start stays there when an empty first block fills
	}
	return rows
}

func (p *pager) move(n int) {
	switch p.scrolled = true; n {
	case -far:
		p.top = place{}
	case far:
		p.top = place{block: p.last.blocks}
	default:
		p.top.block = min(p.top.block, p.last.blocks)
		p.top = p.last.shift(p.top, n)
	}
}

// reveal moves the window of a plain document no further than it takes to show the rows from first up to end.
func (p *pager) reveal(first, end, height int) {
	p.top, p.scrolled = place{row: min(max(p.top.row, end-height), first)}, true
}

// position tells how much of a plain document of so many rows is out of view.
func (p *pager) position(rows, height int) span {
	if below := rows - p.top.row - height; below > 0 {
		return alert.Of("↓ " + view.Count(below, "more line"))
	}
	return term.Dim.Of(view.When(p.top.row > 0, "↑ "+view.Count(p.top.row, "line")+" above"))
}

// slide returns the first row to show of a list, so that the cursor is in view and not on the edge.
func slide(top, cursor, length, height int) int {
	margin := min(1, (height-1)/2)
	top = min(max(top, cursor+margin-height+1), cursor-margin)
	return max(min(top, length-height), 0)
}

func clamp(i, length int) int { return max(min(i, length-1), 0) }

// drawn keeps rows for as long as the width stays, or until it is set to its zero value.
type drawn struct {
	width int
	rows  []string
}

func (d *drawn) at(width int, draw func() []string) []string {
	if d.width != width {
		*d = drawn{width, draw()}
	}
	return d.rows
}
