package run

import (
	"cmp"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// Request says who asked for a control, and why.
type Request struct {
	Actor  string
	Reason string
}

// The controls below return an *api.Error, and change nothing, if the run's state forbids them.

func (s *State) refuse(verb string) error {
	return api.Errorf(api.InvalidTransition, "cannot %s run %s: it is %s", verb, s.ID, s.State)
}

// Pause lets live attempts finish and starts nothing more.
func (s *State) Pause(by Request) error {
	if s.State.Ended() {
		return s.refuse("pause")
	}
	if s.State == api.Paused {
		return nil
	}
	s.cancelRound()
	for t := range s.each {
		if t.State == api.Queued { // a paused run must not keep a directory from others
			s.release(t)
			s.setState(t, api.Pending)
			s.offer(t)
		}
	}
	s.enter(api.Paused, by)
	s.Reason = cmp.Or(by.Reason, "paused by "+by.Actor)
	return nil
}

// Resume lets a paused run go on, or verifies a blocked one again.
func (s *State) Resume(by Request) error {
	switch {
	case s.State.Ended():
		return s.refuse("resume")
	case s.State == api.NeedsInput && s.openGates > 0:
		return api.Errorf(api.InvalidTransition, "cannot resume run %s: it is needs_input, and only an answer passes a gate or a human task", s.ID)
	case s.State == api.Paused || s.State == api.Blocked:
		s.enter(api.Queued, by)
	}
	return nil
}

// Stop cancels everything and ends the run for good.
func (s *State) Stop(by Request) error {
	if s.State == api.Stopped {
		return nil
	}
	if s.State.Ended() {
		return s.refuse("stop")
	}
	s.cancelRound()
	for t := range s.each {
		if !t.State.Ended() {
			t.Class, t.Reason = "", "the run was stopped"
			s.end(t, api.Stopped)
		}
	}
	s.finish(api.Stopped, api.OutcomeStopped, cmp.Or(by.Reason, "stopped by "+by.Actor), by)
	return nil
}

// Verify starts a new round in a blocked run, or tries a parked audit at once.
func (s *State) Verify(by Request) error {
	if s.prodAudit() {
		return nil
	}
	if s.State != api.Blocked {
		return s.refuse("verify")
	}
	s.enter(api.Queued, by)
	return nil
}

// Accept completes a blocked run on a person's word.
func (s *State) Accept(by Request) error {
	if s.State != api.Blocked {
		return s.refuse("accept")
	}
	s.Round.Status, s.Round.UpdatedAt = roundPassed, s.now
	s.finish(api.Completed, api.OutcomeAccepted, "accepted by "+by.Actor+" without being verified", by)
	return nil
}

// Override stores permission overrides. An empty argument leaves that one as it is.
func (s *State) Override(mode plan.PermissionsMode, sessionMode api.SessionMode, by Request) error {
	if s.State.Ended() {
		return s.refuse("change the permissions of")
	}
	next := overrides{cmp.Or(mode, s.PermissionMode), cmp.Or(string(sessionMode), s.SessionPermissionMode)}
	if sessionMode == api.SessionDefault {
		next.sessionMode = ""
	}
	if mode == plan.PermissionsReportOnly && len(Commands(s.plan))+len(Setups(s.plan)) > 0 {
		return api.Errorf(api.InvalidTransition, "run %s cannot be report-only: its plan has checks or a setup, which may write", s.ID)
	}
	if next != s.overrides() {
		s.PermissionMode, s.SessionPermissionMode = next.mode, next.sessionMode
		s.emit(api.EventPermissionUpdated, "Permissions changed", by.Actor+" changed the run's permissions",
			api.EventData{PermissionMode: next.mode, SessionPermissionMode: next.sessionMode, Actor: by.Actor, Reason: by.Reason})
	}
	return nil
}

// Commands lists every command that a plan runs by itself.
func Commands(p *plan.Plan) []api.PreviewCheck {
	var commands []api.PreviewCheck
	for i := range p.Tasks {
		if t := &p.Tasks[i]; t.Kind == plan.KindCheck {
			commands = append(commands, api.PreviewCheck{ID: t.Label, Command: t.Command})
		}
	}
	if p.Contract != nil {
		for _, check := range p.Contract.Checks {
			commands = append(commands, api.PreviewCheck{ID: check.ID, Command: check.Command})
		}
	}
	return commands
}

// findTask looks a task up by the id that the plan wrote, then by its native id.
func (s *State) findTask(name string) (*task, error) {
	var native *task
	for t := range s.each {
		if t.label() == name {
			return t, nil
		}
		if t.ID == name {
			native = t
		}
	}
	if native == nil {
		return nil, api.Errorf(api.NotFound, "run %s has no task %q", s.ID, name)
	}
	return native, nil
}
