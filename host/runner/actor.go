package runner

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"reeve/host/definitions"
	"reeve/host/evidence"
	"reeve/host/run"
	"reeve/host/store"
	"reeve/host/workspace"
	"reeve/schema/api"
	"reeve/schema/plan"
)

var errCommit = errors.New("the change could not be stored")

// actor is a run in memory. Its lock makes inputs apply one at a time, and is never
// held while a commit is awaited, so the steps of one run share syncs too.
type actor struct {
	*Runner
	id   string
	lane *store.Lane
	gone chan struct{} // closed once it has left the runner
	// unsynced counts the steps that were sent and are not yet on disk.
	unsynced atomic.Int64
	// unsealed says that the run may have changed its folder since the last snapshot of its end.
	unsealed atomic.Bool

	mu       sync.Mutex
	setup    *Setup
	revision *definitions.Revision
	stored   *run.Header // as it was loaded
	state    *run.State
	// active is false for a run that was loaded only to be shown.
	active bool
	// dropped says that it takes no more inputs.
	dropped    bool
	held       map[run.Ticket]*lockRequest
	running    map[run.Ticket]*job
	tidied     chan struct{} // closes once the abandoned sessions are closed; nil if none is left
	workspaces map[string]*workspace.Workspace
	watches    map[string]*evidence.Watch
	timer      *time.Timer
}

func newActor(r *Runner, id string) *actor {
	a := &actor{
		Runner: r, id: id, gone: make(chan struct{}),
		held: map[run.Ticket]*lockRequest{}, running: map[run.Ticket]*job{}, workspaces: map[string]*workspace.Workspace{},
		watches: map[string]*evidence.Watch{},
	}
	a.lane = r.Store.NewLane(a.commitFailed)
	return a
}

func (a *actor) plan() *plan.Plan { return a.revision.Document.Plan }

// activate lets a loaded run go on. crashed says that the last daemon may have died under it.
func (a *actor) activate(crashed bool) error {
	if a.active {
		return nil
	}
	if a.setup.Imported != nil {
		return api.Errorf(api.InvalidTransition, "run %s was imported: it can only be read or deleted", a.id)
	}
	if err := a.loadState(selectTasksWithOutputs); err != nil {
		return err
	}
	a.active = true
	a.ended.Remove(a.id)
	if a.state.State.Ended() {
		return nil
	}
	a.unsealed.Store(true)
	a.overlaps.restore(a.match(), a.id, a.state.Place)
	a.showGates(a.state.Gates())
	a.state.Recover(crashed)
	a.askLocks(a.state.Asked())
	return nil
}

// unlock ends a use of the actor, and lets it leave memory if nothing needs it there.
func (a *actor) unlock() {
	defer a.mu.Unlock()
	finished := !a.active || a.state.State.Ended() && a.unsynced.Load() == 0
	if len(a.running) > 0 || a.tidied != nil || !finished && !a.dropped {
		return
	}
	a.dropped = true
	a.Runner.mu.Lock()
	defer a.Runner.mu.Unlock()
	if a.actors[a.id] == a {
		delete(a.actors, a.id)
		close(a.gone)
		if a.active && finished {
			a.overlaps.leave(a.id)
		}
	}
}

// apply gives the run an input from one of its own jobs, locks or timers.
func (a *actor) apply(input func(*run.State), writes ...store.Write) {
	a.mu.Lock()
	defer a.unlock()
	if a.active && !a.dropped {
		a.state.Advance(time.Now())
		input(a.state)
		a.step(writes, false)
	}
}

func (a *actor) poke() { a.apply(func(*run.State) {}) }

// answer finishes a client's request and unlocks the actor. The view is from before
// the scheduler's step, which shares the commit.
func (a *actor) answer(writes []store.Write) (*View, error) {
	a.keepPlace()
	a.state.OpenGates()
	view := a.view()
	wait := a.step(writes, true)
	a.unlock()
	if err := wait(); err != nil {
		return nil, fmt.Errorf("%w: %w", errCommit, err)
	}
	return view, nil
}

// step schedules, sends what changed to the store, and starts the jobs behind that
// commit. A step that nothing outside can see yet rides along with a later one.
func (a *actor) step(writes []store.Write, awaited bool) (wait func() error) {
	a.keepPlace()
	for a.releaseClaims(); !a.closing(); {
		locks := a.state.Schedule()
		if !a.releaseClaims() && len(locks) == 0 {
			break
		}
		a.askLocks(locks)
	}
	changes := a.state.Drain()
	writes = a.appendNotifications(a.appendChanges(writes, changes), changes)
	a.setTimer()
	if len(writes) == 0 && len(changes.Jobs) == 0 {
		if awaited {
			return a.barrier()
		}
		return nil
	}
	a.unsynced.Add(1)
	ended := a.state.State.Ended()
	if ended {
		a.seal()
		a.overlaps.end(a.id)
	}
	writes = append(writes, store.After(func() {
		a.showGates(changes.Gates)
		if a.unsynced.Add(-1) == 0 && ended {
			go a.poke() // so that it leaves memory
		}
	}))
	if !awaited && len(changes.Events)+len(changes.Jobs)+len(changes.Abandoned) == 0 {
		a.lane.Queue(writes...)
		return nil
	}
	wait = a.lane.Submit(writes...)
	for _, spec := range changes.Jobs {
		a.startJob(spec, wait)
	}
	a.closeSessions(changes.Abandoned, wait)
	return wait
}

// barrier returns a function that waits until the steps so far are on disk.
func (a *actor) barrier() (wait func() error) {
	if a.unsynced.Load() == 0 {
		return func() error { return nil }
	}
	return a.lane.Submit()
}

func (a *actor) setTimer() {
	ms, ok := a.state.WakeIn()
	wait := time.Duration(min(ms, time.Hour.Milliseconds())) * time.Millisecond
	switch {
	case ok && !a.closing() && a.timer == nil:
		a.timer = time.AfterFunc(wait, a.poke)
	case ok && !a.closing():
		a.timer.Reset(wait)
	case a.timer != nil:
		a.timer.Stop()
	}
}

// suspend marks the run's jobs as cut off by a shutdown.
func (a *actor) suspend() {
	a.mu.Lock()
	defer a.unlock()
	if a.active && !a.dropped {
		a.state.Advance(time.Now())
		a.state.Suspend()
		a.step(nil, true)
	}
}

// commitFailed gives up a state that is ahead of the disk.
func (a *actor) commitFailed(err error) {
	a.Log.Error("a run's commit failed; it will go on from what is stored", "run", a.id, "error", err)
	a.mu.Lock()
	defer a.unlock()
	a.dropped = true
	for ticket, j := range a.running {
		j.cancel(errCommit) // not errReleased: the job will be resumed
		a.release(ticket)
	}
	for ticket := range a.held {
		a.release(ticket)
	}
	a.reloadLater(a.id)
}

// askLocks asks for each lock, and tells the run of those that are free.
func (a *actor) askLocks(locks []run.Lock) {
	for _, lock := range locks {
		request := &lockRequest{actor: a, Lock: lock, directory: a.directoryOf(lock.Site)}
		if a.held[lock.Ticket] = request; a.locks.ask(request) {
			a.state.Granted(lock.Ticket)
		}
	}
}

// releaseClaims acts on the tickets that the run gave up, and reports whether there were any.
func (a *actor) releaseClaims() bool {
	tickets := a.state.Released()
	for _, ticket := range tickets {
		a.release(ticket)
	}
	return len(tickets) > 0
}

// release cancels a ticket's job, or frees its lock if no job is running under it.
func (a *actor) release(ticket run.Ticket) {
	if j := a.running[ticket]; j != nil {
		j.released = true
		j.cancel(errReleased)
		return
	}
	request := a.held[ticket]
	if request == nil {
		return
	}
	delete(a.held, ticket)
	for _, next := range a.locks.release(request) {
		if next.actor == a && !a.dropped {
			a.state.Granted(next.Ticket) // in this step, so that it shares the commit
		} else {
			go next.actor.apply(func(s *run.State) { s.Granted(next.Ticket) })
		}
	}
}

// showGates brings the inbox up to date with gates whose state is on disk.
func (a *actor) showGates(gates []run.Gate) {
	for _, gate := range gates {
		slot := a.gateSlot(gate)
		if !gate.Open {
			cause := api.CauseCancelled
			if gate.Answered {
				cause = api.CauseUser
			}
			a.Inbox.CloseGate(slot, cause)
			continue
		}
		a.Inbox.ShowGate(a.setup.ProjectID, slot, a.gateRequest(gate))
	}
}

// gateSlot names a gate through all its attempts.
func (a *actor) gateSlot(gate run.Gate) string { return a.id + " " + gate.Label }

func (a *actor) gateRequest(gate run.Gate) api.Request {
	return api.Request{
		ID: run.EntryID(a.id, "gat_", int64(gate.Attempt)) + "_" + gate.Label, Kind: api.RequestGate,
		Title: gate.Title, Detail: gate.Prompt, CreatedAt: gate.OpenedAt, RunID: a.id, TaskID: gate.Label,
	}
}

// workspaceAt returns the run's one view of a folder, which reads instruction files once.
func (a *actor) workspaceAt(directory string) *workspace.Workspace {
	w := a.workspaces[directory]
	if w == nil {
		w = workspace.Open(a.Sandbox, a.Home, a.setup.ProjectID, directory)
		a.workspaces[directory] = w
	}
	return w
}
