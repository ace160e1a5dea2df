package run

import (
	"fmt"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// maxInterruptions stops a job that itself brings down its engine or the daemon.
const maxInterruptions = 3

var crashLoop = fmt.Sprintf("it was interrupted %d times in a row without finishing a model or tool call", maxInterruptions)

// Suspend records a clean shutdown, which does not count against the live jobs.
func (s *State) Suspend() {
	if len(s.attempts) > 0 || s.roundClaim != nil {
		s.Suspended, s.modified = true, true
	}
}

// Recover takes up the jobs that were live when the run was last stored. Each goes
// on once its lock, which Asked returns, is granted again. crashed is false if the
// daemon itself chose to reload the run.
func (s *State) Recover(crashed bool) {
	counts := crashed && !s.Suspended
	if s.Suspended {
		s.Suspended, s.modified = false, true
	}
	var live []*task
	for t := range s.each {
		if t.takesSlot() && (t.State == api.Working || t.State == api.NeedsInput) {
			live = append(live, t)
		}
	}
	for _, t := range live {
		if !t.State.Ended() && s.survives(t, counts) {
			s.attempts = append(s.attempts, t)
			s.claimFor(t)
		}
	}
	s.settle()
	if s.State == api.Verifying && !s.auditParked() {
		s.interruptAudit(counts)
		s.lockRound()
	}
}

// Interrupted reports that the engine of an agent or audit job died.
func (s *State) Interrupted(ticket Ticket) {
	c := s.claims[ticket]
	if c == nil {
		return
	}
	s.calls -= c.calls // they are made again
	c.calls = 0
	if c.task == nil {
		s.interruptAudit(true)
		s.continueRound()
	} else if s.survives(c.task, true) {
		s.dispatch(c.task, true)
	}
	s.settle()
}

// survives counts an interruption of t, and fails t if it was one too many.
func (s *State) survives(t *task, counts bool) bool {
	if t.State == api.NeedsInput {
		t.Since = s.ActiveMs
		s.setState(t, api.Working)
		s.taskChanged(t)
	} else if counts {
		t.Interruptions++
	}
	if t.Interruptions >= maxInterruptions {
		s.failAttempt(t, Result{Failure: &Failure{plan.FailEnvironment, crashLoop}}, false)
		return false
	}
	s.taskEvent(t, api.EventTaskRecovered, "Task recovered", "goes on after an interruption", api.EventData{})
	return true
}

func (s *State) interruptAudit(counts bool) {
	if round := s.Round; counts && round.Auditing {
		round.Interruptions++
		s.modified = true
	}
}

// Progress reports that a job finished a model or tool call.
func (s *State) Progress(ticket Ticket) {
	switch c := s.claims[ticket]; {
	case c == nil:
	case c.task == nil && s.Round.Interruptions > 0:
		s.Round.Interruptions, s.modified = 0, true
	case c.task != nil && c.task.Interruptions > 0:
		c.task.Interruptions = 0
		s.touch(c.task)
	}
}
