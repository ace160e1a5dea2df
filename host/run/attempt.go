package run

import (
	"slices"
	"time"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// JobKind says what a Job does and which input reports its end.
type JobKind int

// The kinds of job.
const (
	AgentJob      JobKind = iota // AttemptEnded
	CommandJob                   // AttemptEnded
	RoundCheckJob                // CheckEnded
	AuditJob                     // AuditEnded
	LookJob                      // LookEnded
)

// Job is work to start once its step is committed.
type Job struct {
	Kind   JobKind
	Ticket Ticket
	Site
	// Resume says that the job was started before, and interrupted.
	Resume bool
	// Probe says that it was parked, so its first model call gets no retries.
	Probe bool

	// Members of agent and audit jobs.
	SessionID string
	Title     string
	Prompt    string
	// Topic is what the plan itself says in Prompt.
	Topic string
	// TurnsCapped says that a budget bounds the number of model calls.
	TurnsCapped bool
	// CostCapped says that a budget bounds their cost.
	CostCapped bool
	Output     *plan.Output
	Criteria   []string // the ids that an auditor must answer
	// Fingerprint is of the workspace when an interrupted audit began.
	Fingerprint string

	// Members of commands and checks.
	Command string
	Timeout time.Duration
}

// Failure is why an attempt did not complete.
type Failure struct {
	Class  plan.FailureClass
	Reason string
}

func (f *Failure) Error() string { return f.Reason }

// Result is how an attempt ended. A failed command has a Value too.
type Result struct {
	Value   plan.Value
	Failure *Failure
}

func (s *State) startAttempt(t *task) {
	s.attempts = append(s.attempts, t)
	if t.inOutage() {
		s.probe(t)
		return
	}
	s.begin(t, api.Working)
	t.WorkedMs, t.Since, t.Interruptions = 0, s.ActiveMs, 0
	if t.kind() == plan.KindAgent {
		t.SessionID = s.newSession()
	}
	s.dispatch(t, false)
}

// begin counts a new attempt of any kind of task.
func (s *State) begin(t *task, state api.State) {
	t.Attempt++
	t.Tries++
	t.StartedAt, t.RetryAt, t.Class, t.Reason, t.Model = s.now, 0, "", "", ""
	s.setState(t, state)
	s.taskChanged(t)
}

// dispatch asks for the job of a working task, unless it must fail first.
func (s *State) dispatch(t *task, resume bool) {
	t.claim.dispatched = s.upMs
	if s.expire(); t.claim == nil {
		return
	}
	job := Job{Kind: CommandJob, Ticket: t.claim.ticket, Site: t.site(), Resume: resume, Probe: t.inOutage()}
	if t.kind() == plan.KindCheck {
		job.Command, job.Timeout = t.spec.Command, time.Duration(t.spec.TimeoutSeconds)*time.Second
	} else {
		prompt, failure := s.taskPrompt(t)
		if failure != nil {
			t.SessionID = ""
			s.failAttempt(t, Result{Failure: failure}, true)
			return
		}
		settings := t.settings()
		job.Kind, job.SessionID, job.Title, job.Prompt, job.Output = AgentJob, t.SessionID, settings.Title, prompt, settings.Output
		job.Topic = settings.Title + "\n" + settings.Prompt + "\n" + s.plan.Objective
		job.TurnsCapped = capsTurns(settings.Budget) || capsTurns(s.plan.Budget)
		job.CostCapped = capsCost(settings.Budget) || capsCost(s.plan.Budget)
	}
	s.changes.Jobs = append(s.changes.Jobs, job)
}

// attemptOf returns the task that a ticket is for, or nil if the ticket was released.
func (s *State) attemptOf(ticket Ticket) *task {
	if c := s.claims[ticket]; c != nil {
		return c.task
	}
	return nil
}

// AttemptEnded reports the end of an agent or command job.
func (s *State) AttemptEnded(ticket Ticket, result Result) {
	t := s.attemptOf(ticket)
	if t == nil {
		return
	}
	if result.Failure != nil {
		s.failAttempt(t, result, true)
	} else if t.claim.heard < len(t.Messages) { // one came just as the job ended
		s.dispatch(t, true)
	} else {
		s.complete(t, result.Value)
	}
	s.settle()
}

func (s *State) complete(t *task, value plan.Value) {
	t.Output, t.Feedback, t.LastFailure = value.JSON, "", ""
	t.Artifact = s.storeOutput(t, Result{Value: value})
	s.end(t, api.Completed)
}

// failAttempt ends a task's attempt, and with it the task unless another is due.
func (s *State) failAttempt(t *task, result Result, mayRetry bool) {
	t.Class, t.Reason, t.LastFailure = result.Failure.Class, result.Failure.Reason, result.Failure.Reason
	s.storeOutput(t, result)
	policy := t.settings().Retry.Policy()
	if !mayRetry || t.inOutage() || t.Class == plan.FailBudget || t.Tries >= policy.Attempts || !slices.Contains(policy.On, t.Class) {
		s.end(t, api.Failed)
		return
	}
	s.abandon(t, t.Reason)
	s.release(t)
	s.setState(t, api.Pending)
	t.RetryAt = s.now + policy.Backoff
	s.taskEvent(t, api.EventTaskRetrying, "Task will be retried", "failed and will be retried: "+t.Reason,
		api.EventData{FailureClass: t.Class, RetryAt: t.RetryAt})
	s.offer(t)
}

// abandon gives up the session of a task's attempt, if one is under way.
func (s *State) abandon(t *task, why string) {
	if t.SessionID != "" && (t.State == api.Working || t.State == api.NeedsInput || t.parked()) {
		s.changes.Abandoned = append(s.changes.Abandoned, Abandoned{t.SessionID, why})
	}
}

// Asking reports that a person owes an attempt an answer, or no longer does.
// The attempt's clock stands still meanwhile.
func (s *State) Asking(ticket Ticket, asking bool) {
	t := s.attemptOf(ticket)
	if t == nil || asking == (t.State == api.NeedsInput) {
		return
	}
	if t.inOutage() {
		s.endOutage(t)
	}
	if asking {
		t.WorkedMs += s.ActiveMs - t.Since
		s.setState(t, api.NeedsInput)
	} else {
		t.Since = s.ActiveMs
		s.setState(t, api.Working)
	}
	s.taskChanged(t)
}
