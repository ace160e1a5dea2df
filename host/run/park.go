package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"reeve/schema/api"
	"reeve/schema/plan"
)

const (
	longestOutage = 6 * time.Hour
	probeInterval = time.Minute
	// shortestPark keeps a service that names tiny waits from being called in a loop.
	shortestPark = time.Second
)

// Outage is a model call that no model of its list could answer.
type Outage struct {
	Reason string
	// Down has the models that may come back by themselves.
	Down []Down
}

// Down is one model's part in an Outage.
type Down struct {
	Provider string
	// Wait is what the service asked for, or 0. LongWait says that no call would sit it out.
	Wait     time.Duration
	LongWait bool
}

// Parking is the stored state of an attempt or an audit that waits out an outage. It lasts
// until a model answers, so through the probes too: the jobs that find out whether one will.
type Parking struct {
	DownSince int64 `json:"downSince,omitzero"`
	// Prodded says that a person asked for the next probe, and should hear how it went.
	Prodded bool `json:"prodded,omitzero"`
}

func (p *Parking) inOutage() bool { return p.DownSince != 0 }

// parked reports whether the task is in an outage, and between two probes.
func (t *task) parked() bool {
	return t.inOutage() && (t.State == api.Pending || t.State == api.Queued)
}

func (s *State) auditParked() bool { return s.Round != nil && s.Round.RetryAt != 0 }

func (s *State) parkingOf(c *claim) *Parking {
	if c.task == nil {
		return &s.Round.Parking
	}
	return &c.task.Parking
}

// Answered records that a provider has replied to a job, and the notice, if any, of a
// change of model. It ends the job's outage. Call it before Replied.
func (s *State) Answered(ticket Ticket, provider, notice string) {
	if !slices.Contains(s.Providers, provider) {
		s.Providers, s.modified = append(s.Providers, provider), true
	}
	c := s.claims[ticket]
	if c == nil {
		return
	}
	if s.parkingOf(c).inOutage() {
		s.endOutage(c.task)
	}
	if notice != "" {
		s.jobEvent(c.task, api.EventModelChanged, "Model changed", "changed model: "+notice, api.EventData{Reason: notice})
	}
}

// ModelChanged records which model of its list now answers a task's own agent.
func (s *State) ModelChanged(ticket Ticket, model string) {
	if c := s.claims[ticket]; c != nil && c.task != nil {
		c.task.Model = model
		s.touch(c.task)
	}
}

func (s *State) endOutage(t *task) {
	if t == nil {
		s.Round.Parking, s.Round.Summary = Parking{}, ""
	} else {
		s.count(t, -1)
		t.Parking, t.Reason, t.Since = Parking{}, "", s.ActiveMs
		s.count(t, +1)
	}
	s.jobEvent(t, api.EventTaskRecovered, "Outage over", "goes on after an outage", api.EventData{Reason: "the outage is over"})
}

// jobEvent is about a task, or with none about the audit.
func (s *State) jobEvent(t *task, eventType, title, what string, data api.EventData) {
	if t != nil {
		s.taskEvent(t, eventType, title, what, data)
		return
	}
	data.Round = s.Round.Number
	s.emit(eventType, title, "The audit "+what, data)
}

// Outlasts reports whether a job that met an outage is to be parked. If not, it is to
// fail, and whyNot is set if that is only because of the outage's length. It changes nothing.
func (s *State) Outlasts(ticket Ticket, outage Outage) (parks bool, whyNot string) {
	c := s.claims[ticket]
	if c == nil || c.task != nil && !c.task.mayPark() {
		return false, ""
	}
	parking := s.parkingOf(c)
	next, hopeful := s.nextProbe(parking, outage)
	left := longestOutage - time.Duration(s.now-cmp.Or(parking.DownSince, s.now))*time.Millisecond
	switch {
	case !hopeful:
		return false, ""
	case left <= 0:
		return false, "the outage has lasted six hours, the longest that a run waits"
	case next.Wait > left:
		return false, "the outage would last over six hours, the longest that a run waits"
	}
	return true, ""
}

// mayPark holds for a task with no retry of its own.
func (t *task) mayPark() bool {
	retry := t.settings().Retry
	return t.kind() == plan.KindAgent && (retry == nil || retry.Implied)
}

func (d Down) delay() time.Duration { return max(cmp.Or(d.Wait, probeInterval), shortestPark) }

// nextProbe returns the model that may be back first. One that has never answered and
// names no time is more likely misconfigured than down, so it gives no hope.
func (s *State) nextProbe(parking *Parking, outage Outage) (next Down, hopeful bool) {
	for _, down := range outage.Down {
		if (down.LongWait || parking.inOutage() || slices.Contains(s.Providers, down.Provider)) && (!hopeful || down.delay() < next.delay()) {
			next, hopeful = down, true
		}
	}
	return next, hopeful
}

// Park reports the end of a job for which Outlasts held. Its attempt or audit gives
// up its slot and lock, and goes on later in the same session.
func (s *State) Park(ticket Ticket, outage Outage) {
	c := s.claims[ticket]
	if c == nil {
		return
	}
	t, parking := c.task, s.parkingOf(c)
	next, _ := s.nextProbe(parking, outage)
	retryAt, reason := s.now+next.delay().Milliseconds(), "parked by an outage: "+outage.Reason
	// The probes of each minute would fill the ledger and say nothing new.
	news := !parking.inOutage() || parking.Prodded || next.LongWait
	s.calls, c.calls = s.calls-c.calls, 0 // they are made again

	if t == nil {
		s.dropClaim(c)
		s.roundClaim, s.modified = nil, true
		s.Round.RetryAt, s.Round.Summary, s.Round.Interruptions = retryAt, reason, 0
	} else {
		if t.State == api.Working && !t.inOutage() {
			t.WorkedMs += s.ActiveMs - t.Since
		}
		s.release(t)
		s.setState(t, api.Pending)
		t.RetryAt, t.Reason, t.Interruptions = retryAt, reason, 0
		s.touch(t)
		s.offer(t)
	}
	*parking = Parking{DownSince: cmp.Or(parking.DownSince, s.now)}
	if news {
		until := time.UnixMilli(retryAt).UTC().Format(time.RFC3339)
		s.jobEvent(t, api.EventTaskParked, "Parked by an outage", fmt.Sprintf("is parked until %s: %s", until, outage.Reason),
			api.EventData{RetryAt: retryAt, Reason: outage.Reason})
	} else {
		s.changes.Probed = true
	}
}

// probe takes up the attempt of a parked task that has its slot and lock again.
func (s *State) probe(t *task) {
	t.RetryAt, t.Since, s.changes.Probed = 0, s.ActiveMs, true
	s.setState(t, api.Working)
	s.touch(t)
	s.dispatch(t, true)
}

// probeAudit takes up a parked audit, if it is due.
func (s *State) probeAudit() {
	if s.Round.RetryAt <= s.now {
		s.Round.RetryAt, s.modified, s.changes.Probed = 0, true, true
		s.lockRound()
	}
}

// AuditOutdated reports that the workspace changed while an audit was parked. The
// round starts over, since what its checks found may no longer be true.
func (s *State) AuditOutdated(ticket Ticket) {
	if s.isRound(ticket) {
		s.cancelRound()
	}
}

// prod makes the parked ones among tasks and their children due now, and reports whether there were any.
func (s *State) prod(by Request, tasks ...*task) (found bool) {
	for _, declared := range tasks {
		for _, t := range append([]*task{declared}, declared.children[:declared.Items]...) {
			if t.inOutage() && t.State != api.NeedsInput {
				found, t.Prodded = true, true
				if s.touch(t); t.parked() {
					t.RetryAt = min(t.RetryAt, s.now)
					s.offer(t)
				}
			}
		}
	}
	if found && s.State == api.Paused {
		s.enter(api.Queued, by)
	}
	return found
}

// prodAudit makes a parked audit due now, and reports whether there was one.
func (s *State) prodAudit() bool {
	if s.auditParked() {
		s.Round.RetryAt, s.Round.Prodded, s.modified = s.now, true, true
	}
	return s.auditParked()
}
