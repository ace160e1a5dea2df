package run

import (
	"slices"

	"reeve/schema/api"
)

// RetryTask resets a task that did not complete, and all that depends on it.
// A parked one keeps its attempt, and is tried at once.
func (s *State) RetryTask(name string, by Request) error {
	t, err := s.findTask(name)
	if err != nil {
		return err
	}
	if s.prod(by, t) {
		return nil
	}
	if t.State != api.Failed && t.State != api.Skipped && t.State != api.NeedsInput && s.mayRetry() {
		return api.Errorf(api.InvalidTransition, "cannot retry task %s: it is %s", t.label(), t.State)
	}
	return s.retry("task "+t.label(), []*task{t}, nil, by)
}

// RetryPhase resets all tasks of a phase that did not complete, and all that follows.
func (s *State) RetryPhase(name string, by Request) error {
	i := slices.IndexFunc(s.phases, func(p phase) bool { return p.spec.Label == name || p.spec.ID == name })
	if i < 0 || s.phases[i].spec.Hidden {
		return api.Errorf(api.NotFound, "run %s has no phase %q", s.ID, name)
	}
	p := &s.phases[i]
	if state := s.phaseState(p); state != api.Failed && state != api.Blocked && state != api.NeedsInput && s.mayRetry() {
		if s.prod(by, p.tasks...) {
			return nil
		}
		return api.Errorf(api.InvalidTransition, "cannot retry phase %s: it is %s", p.spec.Label, state)
	}
	return s.retry("phase "+p.spec.Label, p.tasks, p, by)
}

func (s *State) mayRetry() bool { return s.State != api.Completed && s.State != api.Stopped }

func (s *State) retry(what string, targets []*task, retried *phase, by Request) error {
	if !s.mayRetry() {
		return s.refuse("retry " + what + " of")
	}
	for _, t := range targets {
		if reason := s.whySpent(t); reason != "" {
			return api.Errorf(api.InvalidTransition, "cannot retry %s: %s", what, reason)
		}
	}
	if why, futile := s.wouldSkipAgain(targets); futile {
		return api.Errorf(api.InvalidTransition, "cannot retry %s: it would be skipped again, because %s", what, why)
	}
	if s.State.Ended() && s.NoRoom != nil {
		return api.Errorf(api.InvalidTransition, "cannot retry %s: %v", what, s.NoRoom)
	}
	s.cancelRound()
	s.reset(targets, retried, by)
	s.enter(api.Queued, by)
	return nil
}

// wouldSkipAgain tries the reset on a copy of the run.
func (s *State) wouldSkipAgain(targets []*task) (why cause, futile bool) {
	var records []Record
	for t := range s.each {
		records = append(records, t.Record)
	}
	trial := Load(s.Header, s.plan, records, s.clock)
	copies := make([]*task, len(targets))
	for i, t := range targets {
		copies[i] = trial.byID[t.ID]
	}
	trial.reset(copies, nil, Request{})
	if slices.ContainsFunc(copies, func(t *task) bool { return t.State != api.Skipped }) {
		return cause{}, false
	}
	return trial.causeOf(copies[0]), true
}

// reset makes targets and everything downstream pending again, and works the skips out afresh.
func (s *State) reset(targets []*task, retried *phase, by Request) {
	stale := s.downstream(targets)
	before := map[*task]api.State{}
	for t := range s.each {
		before[t] = t.State
	}
	barriers := slices.Clone(s.phases)

	for t := range s.each {
		switch {
		case stale[t] && t.parent == nil:
			for _, child := range t.children[:t.Items] {
				s.dropOutput(child)
			}
			fallthrough
		case stale[t], t.State == api.Skipped && t.Items == 0 && t.parent == nil:
			s.dropOutput(t)
		}
	}
	for _, t := range targets {
		if parent := t.parent; parent != nil {
			items, feedback := parent.Items, parent.Feedback
			s.dropOutput(parent)
			parent.State, parent.Items, parent.Feedback, parent.StartedAt = api.Working, items, feedback, s.now
		}
	}
	s.Exhausted = ""
	s.reindex()

	for t := range s.each {
		if t.State != before[t] && (before[t] != api.Queued || t.State != api.Pending) {
			s.taskChangedBy(t, by)
		}
	}
	for i := range s.phases {
		if p := &s.phases[i]; p == retried || p.met != barriers[i].met || p.lost != barriers[i].lost {
			s.phaseChanged(p)
		}
	}
}

// downstream returns targets, their direct and indirect dependents, and all tasks of later phases.
func (s *State) downstream(targets []*task) map[*task]bool {
	stale := map[*task]bool{}
	work := slices.Clone(targets)
	first := len(s.phases)
	for len(work) > 0 {
		t := work[len(work)-1]
		if work = work[:len(work)-1]; stale[t] {
			continue
		}
		stale[t], first = true, min(first, t.phase)
		work = append(work, s.tasks[t.index].dependents...) // for a child, its map's
	}
	for _, later := range s.phases[first+1:] {
		for _, t := range later.tasks {
			stale[t] = true
		}
	}
	return stale
}

// dropOutput makes t pending, whatever it was. It leaves the counts to reindex.
func (s *State) dropOutput(t *task) {
	s.abandon(t, "the task was reset")
	s.release(t)
	if t.Artifact != 0 {
		s.changes.Invalidated = append(s.changes.Invalidated, t.Artifact)
	}
	t.clear()
	s.touch(t)
}

// clear leaves only what outlasts a reset.
func (t *task) clear() {
	t.Record = Record{
		ID: t.ID, State: api.Pending, Attempt: t.Attempt, Spend: t.Spend, Feedback: t.Feedback, LastFailure: t.LastFailure,
		Parent: t.Parent, Number: t.Number, Item: t.Item, Messages: t.Messages,
	}
}
