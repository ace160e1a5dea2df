package tui

import (
	"context"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// landings keeps the latest merge of each run that has been in view, whoever makes it.
type landings struct {
	m      *model
	feed   feed
	latest map[string]api.Merge
}

func newLandings(m *model) *landings {
	l := &landings{m: m, latest: map[string]api.Merge{}}
	l.feed.plan = l.read
	return l
}

func (l *landings) read() job {
	runID := l.m.tasks.runID
	if runID == "" {
		return nil
	}
	return func(ctx context.Context, c *client.Client) (step, error) {
		merge, err := c.GetWorkflowMerge(ctx, runID)
		if client.Is(err, api.NotFound) {
			return func() {}, nil
		}
		return func() { l.take(merge) }, err
	}
}

// current returns the merge of the run in view, if the run has not worked since.
func (l *landings) current() api.Merge {
	merge, run := l.latest[l.m.tasks.runID], l.m.tasks.run
	if run == nil || !run.State.Ended() || run.Receipt == nil || run.Receipt.ID != merge.ReceiptID {
		return api.Merge{}
	}
	return merge
}

func (l *landings) take(merge api.Merge) {
	// A read can be overtaken by the answer to a call.
	if known := l.latest[merge.RunID]; known.ID != merge.ID || known.UpdatedAt <= merge.UpdatedAt {
		l.latest[merge.RunID] = merge
	}
	l.m.ledger.heading, l.m.merge.body = drawn{}, drawn{}
}

func (l *landings) hear(f frame) {
	if f.fresh() || f.kind == api.EventMergeUpdated && f.RunID == l.m.tasks.runID {
		l.m.reread(&l.feed)
	}
}

// label returns a run's state for a list, unless a merge that was begun here wants a look.
func (l *landings) label(run api.Run) span {
	switch tried := l.m.merge.tries[run.ID]; {
	case tried == nil, run.Merge.UnderWay(), !run.State.Ended():
	case run.Merge == api.MergeReady && tried.undecided:
		return term.Yellow.Of("merge ready")
	case tried.unseen && !run.Merge.Succeeded():
		return term.Red.Of("not merged")
	}
	return view.RunState(run)
}
