package tui

import (
	"context"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// landings keeps the latest merge of each listed run, whoever makes it.
type landings struct {
	m      *model
	feed   feed
	latest map[string]api.Merge
	// current has the runs whose merge has not changed since a read of it began.
	current map[string]bool
}

func newLandings(m *model) *landings {
	l := &landings{m: m, latest: map[string]api.Merge{}, current: map[string]bool{}}
	l.feed.plan = l.read
	return l
}

func (l *landings) read() job {
	var due []string
	for _, run := range l.m.runs.runs {
		if run.State.Ended() && !l.current[run.ID] {
			due, l.current[run.ID] = append(due, run.ID), true
		}
	}
	if due == nil {
		return nil
	}
	return func(ctx context.Context, c *client.Client) (step, error) {
		var found []api.Merge
		for _, id := range due {
			if merge, err := c.GetWorkflowMerge(ctx, id); err == nil {
				found = append(found, merge)
			} else if !client.Is(err, api.NotFound) {
				return nil, err
			}
		}
		return func() { l.take(found...) }, nil
	}
}

func (l *landings) take(merges ...api.Merge) {
	for _, merge := range merges {
		// A read can be overtaken by the answer to a call.
		if known := l.latest[merge.RunID]; known.ID != merge.ID || known.UpdatedAt <= merge.UpdatedAt {
			l.latest[merge.RunID] = merge
		}
	}
	l.m.ledger.heading, l.m.merge.body = drawn{}, drawn{}
}

func (l *landings) hear(f frame) {
	switch {
	case f.fresh():
		clear(l.current)
	case f.kind == api.EventMergeUpdated:
		delete(l.current, f.RunID)
	default:
		return
	}
	l.m.reread(&l.feed)
}

func underWay(state api.MergeState) bool {
	return state == api.MergeWorking || state == api.MergeApplying
}

// label returns a run's state for a list, or that of its merge where this says more.
func (l *landings) label(run api.Run) span {
	switch state, tried := l.latest[run.ID].State, l.m.merge.tries[run.ID]; {
	case !run.State.Ended():
	case state == api.MergeMerged:
		return term.Green.Of("merged")
	case underWay(state):
		return term.Cyan.Of("merging")
	case state == api.MergeReady && tried != nil && tried.undecided:
		return term.Yellow.Of("merge ready")
	case tried != nil && tried.unseen && !view.MergeSucceeded(l.latest[run.ID]):
		return term.Red.Of("not merged")
	}
	return view.RunState(run)
}
