package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// runsPanel lists the project's runs, the latest started first, so that a row stays put while its run works.
type runsPanel struct {
	m      *model
	feed   feed
	loaded bool
	runs   []api.Run
	// wanted is how many to read, and older whether the project has more.
	wanted int
	older  bool
	top    int
	// chosen is set once a person is at the keys. Until then a run that has ended gives way to a newer one.
	chosen bool
}

func newRunsPanel(m *model) *runsPanel {
	p := &runsPanel{m: m, wanted: api.DefaultPageItems}
	p.feed.plan = func() job {
		wanted := p.wanted
		return func(ctx context.Context, c *client.Client) (step, error) {
			var runs []api.Run
			for before := ""; ; {
				page, err := c.ListWorkflows(ctx, api.ListQuery{Before: before})
				if runs, before = append(runs, page.Items...), page.NextBefore; err != nil || before == "" || len(runs) >= wanted {
					return func() { p.take(runs, before != "") }, err
				}
			}
		}
	}
	return p
}

func (p *runsPanel) hear(f frame) {
	if f.kind == api.EventRunDeleted {
		p.forget(f.RunID)
	}
	if f.fresh() || f.RunID != "" {
		p.m.reread(&p.feed)
	}
}

// forget leaves a run that no longer exists.
func (p *runsPanel) forget(id string) {
	if id == p.m.tasks.runID {
		p.m.openRun("")
		p.m.reread(&p.feed)
	}
}

func (p *runsPanel) take(runs []api.Run, older bool) {
	current := p.m.tasks.run
	if len(runs) > 0 && (p.m.tasks.runID == "" || !p.chosen && current != nil && current.State.Ended() && runs[0].CreatedAt > current.CreatedAt) {
		p.m.openRun(runs[0].ID)
	}
	p.runs, p.older, p.loaded = runs, older, true
	p.include(p.m.tasks.run)
}

// include puts the list in order, with the run in view even if it is older than all that were read.
func (p *runsPanel) include(run *api.Run) {
	if run != nil && p.cursor() < 0 {
		p.runs = append(p.runs, *run)
	}
	slices.SortFunc(p.runs, func(a, b api.Run) int { return cmp.Compare(b.ID, a.ID) })
}

func (p *runsPanel) cursor() int {
	return slices.IndexFunc(p.runs, func(run api.Run) bool { return run.ID == p.m.tasks.runID })
}

func (p *runsPanel) move(n int) {
	if len(p.runs) == 0 {
		return
	}
	to := clamp(p.cursor()+n, len(p.runs))
	if p.m.openRun(p.runs[to].ID); to == len(p.runs)-1 && p.older {
		p.wanted = len(p.runs) + api.DefaultPageItems
		p.m.reread(&p.feed)
	}
}

func (p *runsPanel) appetite(int) (rows, weight int) { return p.feed.room(min(len(p.runs), 12)), 2 }

func (p *runsPanel) draw(width, height int) content {
	c := content{name: "Runs"}
	if len(p.runs) == 0 {
		c.rows = p.m.vacant(width, height, &p.feed, p.loaded, term.Dim.Of("No runs yet"))
		return c
	}
	cursor := p.cursor()
	p.top = slide(p.top, cursor, len(p.runs), height)
	for i := p.top; i < min(p.top+height, len(p.runs)); i++ {
		run := p.runs[i]
		state := p.m.landings.label(run)
		left := []span{view.StateLook(run.State), term.Plain.Of(" " + run.Name)}
		for _, param := range view.ParamRows(run.Params) { // which tell the runs of one recipe apart
			left = append(left, term.Dim.Of(" "+param[0].Text+"="+param[1].Text))
		}
		right := []span{state.Style.Of(fmt.Sprintf(" %11s", state.Text))}
		if width >= 40 {
			right = append(right, term.Dim.Of(fmt.Sprintf(" %9s", view.Age(run.CreatedAt, time.Now()))))
		}
		c.rows = append(c.rows, p.m.look.item(width, i == cursor, p.m.focus == p, left, right...))
	}
	c.note = stale(&p.feed, term.Dim.Of(view.When(len(p.runs) > height, fmt.Sprintf("%d of %d%s", cursor+1, len(p.runs), view.When(p.older, "+")))))
	return c
}
