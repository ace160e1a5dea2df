package run

import (
	"slices"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// A Ticket names one claim on the world outside: a directory's lock and the job
// done under it. Results come back with their ticket, and one that the machine
// has released is no longer believed.
type Ticket int64

// claim is what an attempt or a verification round holds.
type claim struct {
	ticket     Ticket
	task       *task // nil for a round
	granted    bool
	calls      int64 // model calls in flight
	heard      int   // how many of the task's messages its job has been handed
	dispatched int64 // when its job last began, by upMs
}

// Lock asks for the lock on the directory of a task or, with no task, of the plan.
type Lock struct {
	Ticket Ticket
	Site
	Shared bool
}

// Site says which part of the plan a lock or a job is for. It is zero for verification.
type Site struct {
	TaskID string
	Label  string
	// Spec is the task in the plan; for a map's child, the map.
	Spec *plan.Task
}

func (t *task) site() Site { return Site{TaskID: t.ID, Label: t.label(), Spec: t.spec} }

// Released returns the tickets given up since the last call. The caller cancels
// their jobs, and frees their locks once the jobs have ceased.
func (s *State) Released() []Ticket {
	released := s.released
	s.released = nil
	return released
}

// Schedule starts all that can start. If it returns locks, it has waited for them
// so as to keep the plan's order: ask for each, report those that are free to
// Granted, and call it again. It returns none when there is no more to do.
func (s *State) Schedule() []Lock {
	s.expire()
	for s.mayStart() {
		s.promote()
		s.refresh()
		if len(s.asked) > 0 || !s.startNext() {
			break
		}
	}
	if s.auditParked() {
		s.probeAudit()
	} else if s.mayStart() && s.unended == 0 && s.roundClaim == nil {
		s.conclude()
	}
	return s.Asked()
}

// Asked returns the locks asked for since the last call, and starts nothing.
func (s *State) Asked() []Lock {
	asked := slices.DeleteFunc(s.asked, func(l Lock) bool { return s.claims[l.Ticket] == nil })
	s.asked = nil
	return asked
}

func (s *State) mayStart() bool {
	return !s.State.Ended() && s.State != api.Paused && s.State != api.Blocked && s.QueuedBehind == ""
}

// QueueBehind holds the run back until it is called with "".
func (s *State) QueueBehind(runID string) {
	if s.QueuedBehind != runID {
		s.QueuedBehind, s.modified = runID, true
	}
}

// Requeue gives a run that was retried after its end a new place among its matches.
func (s *State) Requeue(place int64) { s.Place, s.Replaces, s.modified = place, "", true }

// refresh derives the state of a run that has tasks to do.
func (s *State) refresh() {
	switch {
	case !s.mayStart() || s.unended == 0:
	case s.asking > 0:
		s.enter(api.NeedsInput, Request{})
	default:
		s.enter(api.Working, Request{})
	}
}

func (s *State) isReady(t *task) bool {
	return t.State == api.Pending && t.unmet == 0 && t.phase <= s.frontier
}

// offer queues a task if nothing but time, a lock or a slot holds it back.
func (s *State) offer(t *task) {
	switch {
	case !s.isReady(t):
	case t.kind() == plan.KindHuman:
		s.readyHumans.add(t)
	case t.RetryAt > 0:
		s.backoffs.add(t)
	default:
		s.due.add(t)
	}
}

// promote moves on every ready task: maps expand, people are asked, the rest queue.
func (s *State) promote() {
	for s.backoffs.Len() > 0 && s.backoffs.entries[0].at <= s.now {
		s.due.add(s.backoffs.next())
	}
	for t := s.due.next(); t != nil; t = s.due.next() {
		switch {
		case !s.isReady(t) || t.RetryAt > s.now:
		case t.kind() == plan.KindMap:
			s.refresh()
			s.expand(t)
			s.settle()
		default:
			s.setState(t, api.Queued)
			s.claimFor(t)
		}
	}
	s.openHumanTasks()
}

func (s *State) newClaim(t *task) *claim {
	s.lastTicket++
	c := &claim{ticket: s.lastTicket, task: t, dispatched: s.upMs}
	s.claims[c.ticket] = c
	return c
}

func (s *State) claimFor(t *task) {
	t.claim = s.newClaim(t)
	// An override can be lifted in mid-attempt, so it does not excuse a task from the lock.
	if t.kind() == plan.KindAgent && s.authority(t, overrides{}).Mode == plan.ModePlan {
		s.Granted(t.claim.ticket)
		return
	}
	s.asked = append(s.asked, Lock{Ticket: t.claim.ticket, Site: t.site(), Shared: t.kind() == plan.KindCheck})
}

// Granted says that a ticket's lock is held.
func (s *State) Granted(ticket Ticket) {
	c := s.claims[ticket]
	if c == nil {
		return
	}
	c.granted = true
	switch {
	case c.task == nil:
		s.continueRound()
	case c.task.State == api.Queued:
		s.startable.add(c.task)
	default: // it was working before a restart, and kept its slot
		s.dispatch(c.task, true)
		s.settle()
	}
}

func (s *State) startNext() bool {
	for len(s.attempts) < s.MaxConcurrency {
		t := s.startable.next()
		if t == nil {
			return false
		}
		if t.State == api.Queued && t.claim.granted {
			s.startAttempt(t)
			s.settle()
			return true
		}
	}
	return false
}

// release gives up a task's lock, slot and job, whichever it has.
func (s *State) release(t *task) {
	if t.claim == nil {
		return
	}
	if i := slices.Index(s.attempts, t); i >= 0 {
		s.attempts = slices.Delete(s.attempts, i, i+1)
	}
	s.dropClaim(t.claim)
	t.claim = nil
}

func (s *State) dropClaim(c *claim) {
	// A call that was made and failed or was cancelled is still a turn.
	s.spend(c.task, Spend{Turns: c.calls, Usage: nothingSpent().Usage})
	s.calls -= c.calls
	delete(s.claims, c.ticket)
	s.released = append(s.released, c.ticket)
	s.changes.Jobs = slices.DeleteFunc(s.changes.Jobs, func(j Job) bool { return j.Ticket == c.ticket })
}

// WakeIn returns how many milliseconds may pass before Schedule has something to
// do with no other input, or false if that is never.
func (s *State) WakeIn() (ms int64, ok bool) {
	consider := func(in int64) {
		if !ok || in < ms {
			ms, ok = max(in, 0), true
		}
	}
	if s.mayStart() && s.backoffs.Len() > 0 {
		consider(s.backoffs.entries[0].at - s.now)
	}
	if s.auditParked() {
		consider(s.Round.RetryAt - s.now)
	}
	if limit, capped := s.planTimeLimit(); capped && s.clockRunning() {
		consider(limit - s.ActiveMs)
	}
	for _, t := range s.attempts {
		if left, _, limited := s.timeLeft(t); limited {
			consider(left)
		}
	}
	return ms, ok
}
