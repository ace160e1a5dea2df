package run

import (
	"fmt"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// phase is a plan's phase with the counts that decide its barrier.
type phase struct {
	spec  *plan.Phase
	tasks []*task

	completed int
	failed    int // skipped tasks too
	cutShort  int
	met, lost bool
}

// cause is why something cannot happen: a task that failed, or else a sentence.
type cause struct {
	task *task
	text string
}

func (c cause) String() string {
	switch t := c.task; {
	case t == nil:
		return c.text
	case t.spec.Gate != "":
		return fmt.Sprintf("gate %q was rejected", t.spec.Gate)
	case t.kind() == plan.KindHuman:
		return "task " + t.label() + " was rejected"
	default:
		return "task " + t.label() + " failed"
	}
}

const skippedBecause = "skipped because "

// causeOf returns the failure that a failed or skipped task goes back to.
func (s *State) causeOf(t *task) cause {
	if t.State == api.Failed {
		return cause{task: t}
	}
	return cause{task: s.byID[t.Cause], text: t.Reason[len(skippedBecause):]}
}

// setState is the only way that a task's state changes, which keeps the counts true.
func (s *State) setState(t *task, state api.State) {
	s.count(t, -1)
	t.State = state
	s.count(t, +1)
}

func (s *State) count(t *task, n int) {
	switch {
	case t.State == api.Working && t.takesSlot() && !t.inOutage():
		s.working += n
	case t.State == api.NeedsInput:
		s.asking += n
		if t.kind() == plan.KindHuman {
			s.openGates += n
		}
	}
	p := &s.phases[t.phase]
	switch {
	case t.parent != nil:
		if !t.State.Ended() {
			t.parent.unended += n
		}
	case !t.State.Ended():
		s.unended += n
	case t.State == api.Completed:
		p.completed += n
	case t.State != api.Stopped:
		p.failed += n
		if t.CutShort {
			p.cutShort += n
		}
	}
}

// reindex derives the counts, barriers, skips and queues from the records alone.
// It is the one step that visits every task, and follows only a load or a reset.
func (s *State) reindex() {
	s.frontier, s.skippedFrom, s.doom = 0, len(s.phases), cause{}
	s.unended, s.working, s.asking, s.openGates = 0, 0, 0, 0
	s.due.entries, s.readyHumans.entries, s.backoffs.entries = nil, nil, nil
	for i, p := range s.phases {
		s.phases[i] = phase{spec: p.spec, tasks: p.tasks}
	}
	for t := range s.each {
		if t.unended = 0; t.parent == nil {
			t.unmet = len(t.spec.Needs)
		}
		s.count(t, +1)
		if t.parent == nil && t.State.Ended() && t.State != api.Stopped {
			s.unsettled = append(s.unsettled, t)
		}
	}
	s.quiet = true
	s.settle()
	s.quiet = false
	for t := range s.each {
		s.offer(t)
	}
}

// end gives a task its last state. Call settle afterwards.
func (s *State) end(t *task, state api.State) {
	if state != api.Completed {
		s.abandon(t, t.Reason)
	}
	s.release(t)
	s.setState(t, state)
	t.CompletedAt, t.RetryAt, t.Parking = s.now, 0, Parking{}
	s.taskChanged(t)
	if state != api.Stopped {
		s.unsettled = append(s.unsettled, t)
	}
}

func (s *State) skip(t *task, why cause) {
	if t.State.Ended() {
		return
	}
	t.Reason, t.Cause, t.Class = skippedBecause+why.String(), "", ""
	if why.task != nil {
		t.Cause = why.task.ID
	}
	s.end(t, api.Skipped)
}

// settle follows the ends of tasks to their dependents, maps and barriers.
func (s *State) settle() {
	for len(s.unsettled) > 0 {
		t := s.unsettled[0]
		s.unsettled = s.unsettled[1:]
		if t.parent != nil {
			s.closeMapIfDone(t.parent)
			continue
		}
		for _, dependent := range t.dependents {
			if t.State == api.Completed {
				dependent.unmet--
				s.offer(dependent)
			} else {
				s.skip(dependent, s.causeOf(t))
			}
		}
		s.judgeBarriers(t.phase)
		if t.ID == s.plan.Final && t.State != api.Completed {
			s.cannotSucceed(s.causeOf(t))
		}
	}
}

// judgeBarriers looks at phase i, whose counts changed. A barrier can be lost at
// any time, but is met only once the run has reached its phase.
func (s *State) judgeBarriers(i int) {
	if p := &s.phases[i]; !p.met && !p.lost && p.outOfReach() {
		p.lost = true
		s.phaseChanged(p)
		why := s.whyLost(p)
		for j := i + 1; j < s.skippedFrom; j++ {
			for _, t := range s.phases[j].tasks {
				s.skip(t, why)
			}
		}
		s.skippedFrom = min(s.skippedFrom, i+1)
		s.cannotSucceed(why)
	}
	for s.frontier < len(s.phases) && s.phases[s.frontier].satisfied() {
		s.phases[s.frontier].met = true
		s.phaseChanged(&s.phases[s.frontier])
		if s.frontier++; s.frontier < len(s.phases) {
			for _, t := range s.phases[s.frontier].tasks {
				s.offer(t)
			}
		}
	}
}

func (p *phase) satisfied() bool {
	switch barrier := p.spec.Barrier; {
	case barrier.Never():
		return false
	case barrier.Kind == plan.BarrierQuorum:
		return p.completed >= barrier.Quorum
	case barrier.Kind == plan.BarrierBestEffort:
		return p.completed+p.failed == len(p.tasks) && p.cutShort == 0
	default:
		return p.completed == len(p.tasks)
	}
}

func (p *phase) outOfReach() bool {
	switch barrier := p.spec.Barrier; {
	case barrier.Never():
		return p.completed+p.failed == len(p.tasks)
	case barrier.Kind == plan.BarrierQuorum:
		return len(p.tasks)-p.failed < barrier.Quorum
	case barrier.Kind == plan.BarrierBestEffort:
		return p.cutShort > 0
	default:
		return p.failed > 0
	}
}

// whyLost returns the first failure among a lost phase's tasks.
func (s *State) whyLost(p *phase) cause {
	var first *task
	for _, t := range p.tasks {
		if (t.State == api.Failed || t.State == api.Skipped) && (first == nil || t.CompletedAt < first.CompletedAt) {
			first = t
		}
	}
	if first == nil {
		return cause{text: "the barrier of phase " + p.spec.Label + " is never met"}
	}
	return s.causeOf(first)
}

// cannotSucceed spares people the questions whose answers no longer matter.
func (s *State) cannotSucceed(why cause) {
	if s.doom != (cause{}) {
		return
	}
	s.doom = why
	for _, t := range s.tasks {
		if t.kind() == plan.KindHuman {
			s.skip(t, why)
		}
	}
}
