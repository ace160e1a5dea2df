package tui

import (
	"context"
	"fmt"
	"slices"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// diffSheet shows what the run in view has changed.
type diffSheet struct {
	sheet
	feed feed
	// patch is nil until it has been read.
	patch *patch
	// file is the one that was last turned to, or -1. Near the end it may be below the top row.
	file int
}

func newDiffSheet(m *model) *diffSheet {
	s := &diffSheet{sheet: sheet{m: m}}
	s.feed.plan = func() job {
		if !s.isOpen() {
			return nil
		}
		id := m.tasks.runID
		return func(ctx context.Context, c *client.Client) (step, error) {
			diff, err := c.WorkflowDiff(ctx, api.DiffRequest{RunID: id})
			read := newPatch(diff)
			return func() {
				if s.isOpen() && id == m.tasks.runID {
					s.patch, s.file = read, -1
				}
			}, err
		}
	}
	return s
}

func (s *diffSheet) isOpen() bool { return slices.Contains(s.m.sheets, pane(s)) }

func (s *diffSheet) open() {
	s.patch, s.pager, s.feed.err = nil, pager{}, nil
	s.m.cover(s)
	s.m.reread(&s.feed)
}

// hear reads again when a piece of work ends. To do so after each tool call would slow the run.
func (s *diffSheet) hear(f frame) {
	if f.fresh() || f.Event != nil && f.RunID == s.m.tasks.runID && f.Event.Data.State.Ended() {
		s.m.reread(&s.feed)
	}
}

func (s *diffSheet) move(n int) { s.file = -1; s.pager.move(n) }

// current returns the index of the file that is being read, or -1 above the first.
func (s *diffSheet) current() int {
	if s.file >= 0 {
		return s.file
	}
	after, _ := slices.BinarySearch(s.patch.starts, s.pager.top.block+1)
	return after - 1
}

func (s *diffSheet) turn(by int) {
	s.pager.top, s.file = place{}, max(min(s.current()+by, len(s.patch.starts)-1), -1)
	if s.file >= 0 {
		s.pager.top = place{block: s.patch.starts[s.file], row: 1} // past the blank row above its name
	}
}

func (s *diffSheet) actions() []action {
	m := s.m
	return section("Its change", []pane{s},
		action{keys: "d", hint: "diff", help: "show what it changed", in: append(m.runPanels(), m.merge),
			when: func() bool { return m.tasks.run != nil && !m.tasks.run.Imported }, do: just(s.open)},
		action{keys: "] [", label: "[ ]", hint: "file", help: "another file of the diff", when: func() bool { return s.patch != nil && len(s.patch.starts) > 0 },
			do: func(key string) { s.turn(direction(key, "[")) }},
	)
}

func (s *diffSheet) draw(width, height int) content {
	c := content{name: "Diff", about: term.Plain.Of(s.m.tasks.run.Name)}
	if s.patch == nil || len(s.patch.blocks) == 0 {
		c.rows = s.m.vacant(width, height, &s.feed, s.patch != nil, term.Dim.Of(view.NoChange))
		return c
	}
	c.rows = s.pager.window(s.patch.document(&s.m.look, width), height)
	c.about.Text = view.Details(c.about.Text, s.patch.summary, view.When(!s.m.tasks.run.State.Ended(), "so far"))
	var where string
	if i := s.current(); i >= 0 {
		where = fmt.Sprintf("%d of %d: %s", i+1, len(s.patch.starts), s.patch.names[i])
	}
	c.note = stale(&s.feed, term.Dim.Of(view.Details(where, view.When(s.pager.more, "↓ more"))))
	return c
}
