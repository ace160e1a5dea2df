package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// ledgerPanel shows the receipts of the run in view and then its events, the newest first.
type ledgerPanel struct {
	m *model
	// newest reads the latest events, and earlier the page before those that are here.
	newest, earlier, verdicts feed
	*history
}

// history is what has been read of one run's ledger.
type history struct {
	runID    string
	loaded   bool
	events   []api.Event // oldest first
	before   int64       // the cursor of the events not read
	receipts []api.Receipt
	heading  drawn
	pager    pager
}

func newLedgerPanel(m *model) *ledgerPanel {
	p := &ledgerPanel{m: m, history: new(history)}
	events := func(h *history, before int64) job {
		return func(ctx context.Context, c *client.Client) (step, error) {
			page, err := c.WorkflowEvents(ctx, api.LedgerQuery{RunID: h.runID, Before: before})
			return func() { h.take(page, before) }, err
		}
	}
	p.newest.plan = func() job {
		if p.runID == "" {
			return nil
		}
		return events(p.history, 0)
	}
	p.earlier.plan = func() job {
		if p.before == 0 {
			return nil
		}
		return events(p.history, p.before)
	}
	p.verdicts.plan = func() job {
		h := p.history
		if h.runID == "" {
			return nil
		}
		return func(ctx context.Context, c *client.Client) (step, error) {
			page, err := c.WorkflowReceipts(ctx, api.LedgerQuery{RunID: h.runID})
			return func() { h.receipts, h.heading = page.Items, drawn{} }, err
		}
	}
	return p
}

func (h *history) take(page api.Page[api.Event, int64], before int64) {
	if before != 0 && before != h.before {
		return
	}
	slices.Reverse(page.Items)
	// What came before the page may have a gap. What the stream has brought since has none.
	if n := len(page.Items); n > 0 {
		h.events = slices.DeleteFunc(h.events, func(e api.Event) bool { return e.Sequence <= page.Items[n-1].Sequence })
	}
	h.events, h.before, h.loaded = append(page.Items, h.events...), page.NextBefore, true
}

func (p *ledgerPanel) open(runID string) {
	p.history = &history{runID: runID}
	p.hear(frame{kind: api.FrameResync})
}

func (p *ledgerPanel) hear(f frame) {
	if f.fresh() {
		p.m.reread(&p.newest)
		p.m.reread(&p.verdicts)
	}
	if f.Event == nil || f.RunID != p.runID {
		return
	}
	if f.Event.Data.Terminal || f.kind == api.EventVerificationFinished || f.kind == api.EventRunUpdated && f.Event.Data.State == api.Blocked {
		p.m.reread(&p.verdicts)
	}
	if n := len(p.events); n == 0 || f.Event.Sequence > p.events[n-1].Sequence {
		if p.events = append(p.events, *f.Event); p.pager.top.block > 1 {
			p.pager.top.block++ // so that what is being read stays put
		}
	}
}

func (p *ledgerPanel) move(n int) {
	if p.pager.move(n); n > 0 && (!p.pager.more || p.pager.top.block+p.m.height > len(p.events)) {
		p.m.reread(&p.earlier)
	}
}

func (p *ledgerPanel) appetite(int) (rows, weight int) {
	if len(p.receipts) > 0 {
		return far - 2, 3
	}
	return p.newest.room(3 * len(p.events)), 2
}

func (p *ledgerPanel) draw(width, height int) content {
	c := content{name: "Ledger"}
	run := p.m.tasks.run
	if !p.loaded || run == nil {
		c.rows = p.m.vacant(width, height, &p.newest, p.runID == "" && p.m.runs.loaded, term.Dim.Of("No events or receipts"))
		return c
	}
	h, look := p.history, &p.m.look
	events := h.events
	c.rows = h.pager.window(document{1 + len(events), func(i int) []string {
		if i == 0 {
			return h.heading.at(width, func() []string { return unheaded(look.print(width, h.printReceipts)) })
		}
		event := events[len(events)-i]
		if echoes(event) {
			return nil
		}
		event.Data.Actor = view.When(event.Data.Actor != "", "by "+event.Data.Actor)
		return look.print(width, func(out *term.Printer) {
			view.EventAfter(out, fmt.Sprintf("%5s  ", view.Clock(event.CreatedAt-run.CreatedAt)), event)
		})
	}}, height)
	c.note = stale(&feed{err: cmp.Or(p.newest.err, p.earlier.err, p.verdicts.err)}, term.Dim.Of(view.When(h.pager.more, "↓ more")))
	return c
}

// echoes reports whether an event only repeats what a task's own event says.
func echoes(event api.Event) bool {
	followsTask := event.Data.Actor == "" && (event.Data.State == api.Working || event.Data.State == api.NeedsInput)
	return event.Type == api.EventArtifactCreated || event.Type == api.EventRunUpdated && followsTask
}

func (h *history) printReceipts(out *term.Printer) {
	for _, receipt := range h.receipts {
		view.Receipt(out, receipt)
	}
	if len(h.receipts) > 0 {
		out.Heading("Events")
	}
}
