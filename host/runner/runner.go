// Package runner is the loop around the run state machine: it applies an input,
// commits what changed, and only then starts the work that follows. Nothing polls.
// A run whose commit fails is dropped and loaded again, as after a restart.
package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	lru "github.com/hashicorp/golang-lru/v2"

	"reeve/host/config"
	"reeve/host/definitions"
	"reeve/host/evidence"
	"reeve/host/inbox"
	"reeve/host/ledger"
	"reeve/host/notify"
	"reeve/host/redact"
	"reeve/host/run"
	"reeve/host/sandbox"
	"reeve/host/session"
	"reeve/host/store"
	"reeve/host/worktree"
	"reeve/schema/api"
	"reeve/schema/plan"
)

const (
	// reloadDelay spaces out the tries of a run that the database keeps failing.
	reloadDelay = time.Second

	cachedViews    = 256
	maxCachedTasks = 64
)

// Deps is what the runner works with.
type Deps struct {
	Home        config.Home
	Store       *store.Store
	Ledger      *ledger.Ledger
	Inbox       *inbox.Inbox
	Definitions *definitions.Library
	Sessions    *session.Manager
	Sandbox     *sandbox.Sandbox
	Worktrees   *worktree.Manager
	Evidence    *evidence.Keeper
	Redact      *redact.Redactor
	Log         hclog.Logger
	Outbox      *notify.Outbox
}

// Runner drives every live run.
type Runner struct {
	Deps
	ctx      context.Context // of all jobs; cancelled by Close
	cancel   context.CancelCauseFunc
	jobs     sync.WaitGroup
	working  atomic.Int64
	locks    lockTable
	overlaps overlapTable
	seals    sealTable
	// ended has the views of runs that nothing is changing. It changes under the run's lock.
	ended *lru.Cache[string, *View]

	mu     sync.Mutex
	actors map[string]*actor // the live runs, and others while they are in use
}

// New returns a runner. Call Recover to have it take up the stored runs.
func New(deps Deps) *Runner {
	r := &Runner{Deps: deps, actors: map[string]*actor{}}
	r.ended, _ = lru.New[string, *View](cachedViews) // fails only for a size below 1
	r.overlaps.moved = r.poke
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	return r
}

// Recover takes up the runs that were live when the daemon last stopped.
func (r *Runner) Recover() error {
	ids, err := r.ids(selectLive)
	if err != nil {
		return err
	}
	// Interrupted jobs ask for their locks before any run schedules, so they get them back.
	var recovered []*actor
	for _, id := range ids {
		a, err := r.acquire(id)
		if err == nil {
			if err = a.activate(true); err == nil {
				recovered = append(recovered, a)
			}
			a.unlock()
		}
		if err != nil {
			r.Log.Error("cannot take up a run", "run", id, "error", err)
			r.reloadLater(id)
		}
	}
	for _, a := range recovered {
		if err := r.stopReplaced(a.id, a.stored.Replaces); err != nil {
			r.Log.Error("cannot stop the runs that a run replaces", "run", a.id, "error", err)
		}
	}
	for _, a := range recovered {
		a.poke()
	}
	r.jobs.Go(func() { r.Worktrees.Recover(r.ctx) })
	r.jobs.Go(r.recoverEvidence)
	return nil
}

func (r *Runner) reloadLater(id string) {
	time.AfterFunc(reloadDelay, func() {
		_, err := r.Control(id, func(*run.State) error { return nil })
		if _, final := errors.AsType[*api.Error](err); final {
			r.overlaps.leave(id) // it was never stored
		} else if err != nil && !errors.Is(err, errCommit) { // a failed commit has asked for a reload of its own
			r.reloadLater(id)
		}
	})
}

// poke has a run look again at what it waits for, if it is in memory.
func (r *Runner) poke(id string) {
	r.mu.Lock()
	a := r.actors[id]
	r.mu.Unlock()
	if a != nil {
		a.poke()
	}
}

// Working returns how many jobs are running.
func (r *Runner) Working() int { return int(r.working.Load()) }

// Close cancels every job, waits until all have ceased, and records that this was no crash.
func (r *Runner) Close() {
	r.mu.Lock()
	r.cancel(api.ErrShuttingDown)
	actors := slices.Collect(maps.Values(r.actors))
	r.mu.Unlock()
	for _, a := range actors {
		a.suspend()
	}
	r.jobs.Wait()
}

func (r *Runner) closing() bool { return r.ctx.Err() != nil }

// Start stores a new run, in one commit with the writes that alongside returns for
// its id, and lets it go. If its plan's overlap policy makes it yield to a live run,
// nothing is stored and the error is a *Skipped.
func (r *Runner) Start(header run.Header, setup *Setup, revision *definitions.Revision, actor string, alongside func(runID string) []store.Write) (*View, error) {
	header.ID = api.NewID(run.IDPrefix)
	header.DefinitionID, header.RevisionID, header.Revision = revision.DefinitionID, revision.ID, revision.Revision.Revision
	header.PlanHash = revision.PlanHash
	a, err := r.enlist(header.ID)
	if err != nil {
		return nil, err
	}
	a.setup, a.revision = setup, revision
	if header.Place, err = r.overlaps.admit(a.match(), a.id, a.plan().OverlapPolicy); err != nil {
		a.unlock()
		return nil, err
	}
	if a.plan().OverlapPolicy == plan.OverlapReplace {
		header.Replaces = actor
	}
	a.state, a.active = run.New(header, a.plan(), time.Now(), actor), true
	writes := alongside(a.id)
	if setup.Worktrees != nil {
		writes = append(writes, setup.Worktrees.Bind(a.id)...)
	}
	view, err := a.answer(append(writes, insertSetup.With(a.id, []byte(ledger.Encode(setup)))))
	if err != nil {
		return nil, err
	}
	return view, r.stopReplaced(a.id, header.Replaces)
}

// Control applies an input to a run, and returns the run as the input left it, once
// that is on disk. An input that fails must change nothing.
func (r *Runner) Control(runID string, input func(*run.State) error) (*View, error) {
	a, err := r.acquire(runID)
	if err != nil {
		return nil, err
	}
	if err = a.activate(false); err == nil {
		a.state.Advance(time.Now())
		ended := a.state.State.Ended()
		a.state.NoRoom = r.QueueFull(a.setup.ProjectID, a.plan())
		if err = input(a.state); ended && !a.state.State.Ended() {
			a.state.Requeue(r.overlaps.rejoin(a.match(), a.id))
		}
	}
	if err != nil {
		if a.active {
			a.step(nil, false) // activating may have recovered jobs
		}
		a.unlock()
		return nil, err
	}
	return a.answer(nil)
}

// View returns a run, once all that it shows is on disk.
func (r *Runner) View(runID string) (*View, error) {
	defer r.seals.await(func(s *seal) bool { return s.RunID == runID && s.begun.Load() })
	if view, ok := r.ended.Get(runID); ok {
		return view, nil
	}
	for {
		a, err := r.acquire(runID)
		if err != nil {
			return nil, err
		}
		view, wait := a.view(), a.barrier()
		if !a.active && view.Run.State.Ended() && len(view.Run.Tasks) <= maxCachedTasks {
			r.ended.Add(runID, view)
		}
		a.unlock()
		if wait() == nil { // else the run is dropped, and the next try shows what is stored
			return view, nil
		}
	}
}

// Delete removes a run that has ended, with its ledger and sessions, and returns its setup.
func (r *Runner) Delete(runID string, alongside ...store.Write) (*Setup, error) {
	for {
		a, err := r.acquire(runID)
		if err != nil {
			return nil, err
		}
		if a.state != nil && !a.state.State.Ended() {
			defer a.unlock()
			return nil, api.Errorf(api.InvalidTransition, "cannot delete run %s: it is %s; stop it first", runID, a.state.State)
		}
		if len(a.running) == 0 && a.tidied == nil {
			defer a.unlock()
			a.active = false // so that it leaves memory, whichever way this goes
			r.overlaps.leave(a.id)
			r.ended.Remove(a.id)
			return a.setup, a.lane.Commit(append(a.deletion(), alongside...)...)
		}
		writers := a.sessionWriters(func(*job) bool { return true })
		a.unlock()
		for _, done := range writers {
			<-done
		}
	}
}

// acquire returns a run's actor, locked, loading it if it is not in memory.
func (r *Runner) acquire(id string) (*actor, error) {
	for {
		a, err := r.enlist(id)
		switch {
		case err != nil:
			return nil, err
		case a.dropped || a.lane.Err() != nil:
			a.unlock()
			<-a.gone // its jobs must cease before they are started again
		case a.setup == nil:
			if err := a.load(); err != nil {
				a.unlock()
				return nil, err
			}
			return a, nil
		default:
			return a, nil
		}
	}
}

// enlist returns the one actor for an id, locked. A new one is empty.
func (r *Runner) enlist(id string) (*actor, error) {
	r.mu.Lock()
	if r.closing() {
		r.mu.Unlock()
		return nil, api.ErrShuttingDown
	}
	a := r.actors[id]
	if a == nil {
		a = newActor(r, id)
		r.actors[id] = a
	}
	r.mu.Unlock()
	a.mu.Lock()
	return a, nil
}
