// Package merge lands the work in a run's worktrees on the user's branch. All that
// can go wrong is tried on a branch and in a scratch worktree; the checkout moves only
// after a yes, and only to the commit that was checked. What is about to be done is
// recorded first, so after a crash the merge is either whole or undone. Git runs only
// in the sandbox, and can never write the user's files.
package merge

import (
	"context"
	"errors"
	"sync"
	"time"

	"reeve/host/runner"
	"reeve/host/snapshot"
	"reeve/schema/api"
)

var (
	errCancelled = errors.New("it was cancelled")
	errRetried   = errors.New("the run was retried")
)

// Merger makes the merges of one home. It is safe for concurrent use.
type Merger struct {
	runs      *runner.Runner
	snapshots *snapshot.Taker
	began     time.Time

	ctx       context.Context // of all work; cancelled by Close
	cancel    context.CancelCauseFunc
	work      sync.WaitGroup
	recovered chan struct{}

	// moving is held while a branch or a checkout is judged and then changed.
	moving   sync.Mutex
	deleting sync.Mutex

	mu    sync.Mutex
	calls map[string]*call // by run
}

// call is an operation in progress. It outlives the request that began it, and an equal one joins it.
type call struct {
	what   intent
	cancel context.CancelCauseFunc
	done   chan struct{}
	result api.Merge
	err    error
}

// intent tells the operations on one run apart.
type intent struct {
	branchOnly, deletion bool
	message, commit      string
}

// New returns a merger, whose operations wait for Recover.
func New(runs *runner.Runner) *Merger {
	m := &Merger{
		runs: runs, snapshots: snapshot.New(runs.Home, runs.Sandbox), began: time.Now(),
		recovered: make(chan struct{}), calls: map[string]*call{},
	}
	m.ctx, m.cancel = context.WithCancelCause(context.Background())
	return m
}

// Close cancels the merges that are being made, and waits for those that are being applied.
func (m *Merger) Close() {
	m.mu.Lock()
	m.cancel(api.ErrShuttingDown)
	m.mu.Unlock()
	m.work.Wait()
}

// Working returns how many operations are in progress.
func (m *Merger) Working() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.calls)
}

// Request is a merge to make.
type Request struct {
	RunID, Actor string
	BranchOnly   bool
	Message      string
	// Env is that of the set-up and the checks; nil for the run's.
	Env []string
	// Receipt is the run's newest, if it has one.
	Receipt *api.Receipt
	// Freshness compares the run's workspace with that receipt.
	Freshness func(context.Context) (api.Freshness, error)
}

// Prepare does all of a merge that leaves the user's checkout alone.
func (m *Merger) Prepare(ctx context.Context, request Request) (api.Merge, error) {
	return m.do(ctx, request.RunID, intent{branchOnly: request.BranchOnly, message: request.Message}, func(ctx context.Context) (api.Merge, error) {
		p, err := m.begin(request)
		if err != nil {
			return api.Merge{}, err
		}
		return p.end(p.prepare(ctx))
	})
}

// Apply fast-forwards the user's branch to the commit of a merge that is ready. It cannot be cancelled.
func (m *Merger) Apply(ctx context.Context, request api.ApplyMergeRequest, actor string) (api.Merge, error) {
	return m.do(ctx, request.RunID, intent{commit: request.Commit}, func(ctx context.Context) (api.Merge, error) {
		a, err := m.current(request.RunID)
		switch {
		case err != nil:
			return api.Merge{}, err
		case a.Commit != request.Commit || a.Commit == "":
			return api.Merge{}, api.Errorf(api.Conflict, "%.64q is not the commit of the latest merge of run %s", request.Commit, a.RunID)
		case a.State == api.MergeMerged:
			return a.Merge, nil
		case a.State != api.MergeReady:
			return api.Merge{}, api.Errorf(api.InvalidTransition, "the merge of run %s is %s, not ready: %s", a.RunID, a.State, a.Reason)
		}
		if _, err := m.mergeable(a.RunID); err != nil {
			return api.Merge{}, err
		}
		m.moving.Lock()
		defer m.moving.Unlock()
		a.actor = actor
		return a.end(a.apply(context.WithoutCancel(ctx)))
	})
}

// Get returns a run's latest merge since it last worked.
func (m *Merger) Get(runID string) (api.Merge, error) {
	<-m.recovered
	a, err := m.current(runID)
	if err != nil {
		return api.Merge{}, err
	}
	return a.Merge, nil
}

// Cancel ends the making of a run's merge, and returns the merge once nothing works on it.
func (m *Merger) Cancel(runID string) (api.Merge, error) {
	m.interrupt(runID, errCancelled)
	return m.Get(runID)
}

// Retire ends the making of a merge whose run has been retried, so that no later one joins it.
func (m *Merger) Retire(runID string) { m.interrupt(runID, errRetried) }

func (m *Merger) interrupt(runID string, cause error) {
	m.mu.Lock()
	c := m.calls[runID]
	m.mu.Unlock()
	if c != nil {
		c.cancel(cause)
		<-c.done
	}
}

// do runs work as the only operation on a run, and waits for it for as long as ctx lasts.
func (m *Merger) do(ctx context.Context, runID string, what intent, work func(context.Context) (api.Merge, error)) (api.Merge, error) {
	c, err := m.join(runID, what, work)
	if err != nil {
		return api.Merge{}, err
	}
	select {
	case <-c.done:
		return c.result, c.err
	case <-ctx.Done():
		return api.Merge{}, context.Cause(ctx)
	}
}

func (m *Merger) join(runID string, what intent, work func(context.Context) (api.Merge, error)) (*call, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch c := m.calls[runID]; {
	case m.ctx.Err() != nil:
		return nil, api.ErrShuttingDown
	case c != nil && c.what == what:
		return c, nil
	case c != nil:
		return nil, api.Errorf(api.Conflict, "a merge of run %s is in progress; wait for it to end", runID)
	}
	ctx, cancel := context.WithCancelCause(m.ctx)
	c := &call{what: what, cancel: cancel, done: make(chan struct{})}
	m.calls[runID] = c
	m.work.Go(func() {
		defer close(c.done)
		defer cancel(nil)
		<-m.recovered
		c.result, c.err = work(ctx)
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.calls, runID)
	})
	return c, nil
}

// mergeable returns a run whose worktrees nothing is working in, or says why it cannot be merged.
func (m *Merger) mergeable(runID string) (*runner.View, error) {
	view, err := m.runs.View(runID)
	switch {
	case err != nil:
		return nil, err
	case view.Setup.Imported != nil:
		return nil, api.Errorf(api.InvalidTransition, "run %s was imported: it has no worktree here to merge", runID)
	case view.Setup.Worktrees == nil:
		return nil, api.Errorf(api.InvalidTransition, "run %s works in place, so there is nothing to merge: its changes are in %s, for you to commit", runID, view.Setup.Directory)
	case !view.Run.State.Ended():
		return nil, api.Errorf(api.InvalidTransition, "cannot merge run %s: its state is %s; let it end, or stop it", runID, view.Run.State)
	}
	other, err := m.runs.Worktrees.LiveSharer(runID)
	if other != "" {
		return nil, api.Errorf(api.InvalidTransition, "cannot merge run %s: the live run %s shares its worktree; let that end, or stop it", runID, other)
	}
	return view, err
}
