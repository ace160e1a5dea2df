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
	newest, earlier, verdicts, comparison feed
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
	// freshness compares the workspace with the receipt whose id is compared.
	freshness api.Freshness
	compared  string
	// By a task's label: the set-up that it waits for, in words, and when it was sent messages.
	setups  map[string]string
	steered map[string][]int64
}

func newHistory(runID string) *history {
	return &history{runID: runID, setups: map[string]string{}, steered: map[string][]int64{}}
}

func newLedgerPanel(m *model) *ledgerPanel {
	p := &ledgerPanel{m: m, history: newHistory("")}
	p.comparison.plan = p.readFreshness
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
	clear(h.setups)
	clear(h.steered)
	for _, event := range h.events {
		h.note(event)
	}
}

// note keeps what only events tell of a task. It takes them in order.
func (h *history) note(event api.Event) {
	switch label := event.Data.TaskID; event.Type {
	case api.EventSetupStarted:
		h.setups[label] = event.Summary
	case api.EventSetupFinished, api.EventTaskUpdated, api.EventTaskRetrying, api.EventTaskRecovered, api.EventVerificationFinished:
		delete(h.setups, label)
	case api.EventTaskSteered:
		h.steered[label] = append(h.steered[label], event.CreatedAt)
	}
}

func (p *ledgerPanel) open(runID string) {
	p.history = newHistory(runID)
	p.hear(frame{kind: api.FrameResync})
}

func (p *ledgerPanel) hear(f frame) {
	if f.fresh() {
		p.m.reread(&p.newest)
		p.m.reread(&p.verdicts)
	}
	// Any run that ends, or is merged, may have changed the folder.
	if f.fresh() || f.Event != nil && (f.Event.Data.Terminal || f.kind == api.EventMergeUpdated && !f.Event.Data.Merge.UnderWay()) {
		p.compareWorkspace()
	}
	if f.Event == nil || f.RunID != p.runID {
		return
	}
	if f.Event.Data.Terminal || f.kind == api.EventVerificationFinished || f.kind == api.EventRunUpdated && f.Event.Data.State == api.Blocked {
		p.m.reread(&p.verdicts)
	}
	if n := len(p.events); n == 0 || f.Event.Sequence > p.events[n-1].Sequence {
		p.note(*f.Event)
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
	return p.newest.room(3*len(p.events) + len(p.heading.rows)), 2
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
			return h.heading.at(width, func() []string { return unheaded(look.print(width, p.printHeading)) })
		}
		event := events[len(events)-i]
		if echoes(event) {
			return nil
		}
		return look.print(width, func(out *term.Printer) {
			view.EventAfter(out, fmt.Sprintf("%5s  ", view.Clock(event.CreatedAt-run.CreatedAt)), retold(event))
		})
	}}, height)
	c.about = alert.Of(map[string]string{api.FreshChanged: "workspace changed", api.FreshRewritten: "files rewritten"}[h.freshness.State])
	c.note = stale(&feed{err: cmp.Or(p.newest.err, p.earlier.err, p.verdicts.err)}, term.Dim.Of(view.When(h.pager.more, "↓ more")))
	return c
}

// echoes reports whether an event only repeats what a task's own event says.
func echoes(event api.Event) bool {
	followsTask := event.Data.Actor == "" && (event.Data.State == api.Working || event.Data.State == api.NeedsInput)
	return event.Type == api.EventArtifactCreated || event.Type == api.EventRunUpdated && followsTask
}

// retold gives an event's time as the person's clock has it, and names its actor once.
func retold(event api.Event) api.Event {
	data := event.Data
	switch {
	case event.Type == api.EventTaskParked:
		subject := cmp.Or(view.When(data.TaskID != "", "Task "+data.TaskID), "The audit")
		event.Summary = subject + " is " + view.ParkedUntil(data.RetryAt, event.CreatedAt) + ": " + data.Reason
	case event.Type == api.EventTaskSteered, data.Merge != "" && data.Merge != api.MergeApplying:
		event.Data.Actor = ""
	case data.Actor != "":
		event.Data.Actor = "by " + data.Actor
	}
	return event
}
