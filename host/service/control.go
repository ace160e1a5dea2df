package service

import (
	"context"

	"reeve/host/run"
	"reeve/host/runner"
	"reeve/host/store"
	"reeve/schema/api"
)

// control applies an input to a run of the caller's project, in the caller's name.
func (s *Service) control(c Call, runID, reason string, input func(*run.State, run.Request) error) (*Snapshot, error) {
	if err := s.own(c, runID); err != nil {
		return nil, err
	}
	by := run.Request{Actor: c.Name, Reason: s.Redact.Literals(reason)}
	return s.snapshot(s.runner.Control(runID, func(state *run.State) error { return input(state, by) }))
}

// Pause lets a run's live attempts finish and starts nothing more.
func (s *Service) Pause(_ context.Context, c Call, request api.ControlRequest) (*Snapshot, error) {
	return s.control(c, request.RunID, request.Reason, (*run.State).Pause)
}

// Resume lets a paused run go on, or verifies a blocked one again.
func (s *Service) Resume(_ context.Context, c Call, request api.ControlRequest) (*Snapshot, error) {
	return s.control(c, request.RunID, request.Reason, (*run.State).Resume)
}

// Stop ends a run for good.
func (s *Service) Stop(_ context.Context, c Call, request api.ControlRequest) (*Snapshot, error) {
	return s.control(c, request.RunID, request.Reason, (*run.State).Stop)
}

// Verify starts a new round in a blocked run.
func (s *Service) Verify(_ context.Context, c Call, request api.RunRef) (*Snapshot, error) {
	return s.control(c, request.RunID, "", (*run.State).Verify)
}

// Accept completes a blocked run on the caller's word.
func (s *Service) Accept(_ context.Context, c Call, request api.AcceptRequest) (*Snapshot, error) {
	return s.control(c, request.RunID, request.Reason, (*run.State).Accept)
}

// RetryTask resets a task that did not complete, and all that follows it.
func (s *Service) RetryTask(_ context.Context, c Call, request api.TaskRequest) (*Snapshot, error) {
	return s.retry(c, request.RunID, request.Reason, func(state *run.State, by run.Request) error { return state.RetryTask(request.TaskID, by) })
}

// RetryPhase resets a phase that did not complete, and all that follows it.
func (s *Service) RetryPhase(_ context.Context, c Call, request api.PhaseRequest) (*Snapshot, error) {
	return s.retry(c, request.RunID, request.Reason, func(state *run.State, by run.Request) error { return state.RetryPhase(request.PhaseID, by) })
}

func (s *Service) retry(c Call, runID, reason string, reset func(*run.State, run.Request) error) (*Snapshot, error) {
	snapshot, err := s.control(c, runID, reason, reset)
	if err == nil {
		s.Merges.Retire(runID)
	}
	return snapshot, err
}

// Approve passes a gate or completes a human task.
func (s *Service) Approve(_ context.Context, c Call, request api.TaskRequest) (*Snapshot, error) {
	return s.control(c, request.RunID, request.Reason, func(state *run.State, by run.Request) error { return state.Answer(request.TaskID, true, by) })
}

// Reject fails a gate or a human task.
func (s *Service) Reject(_ context.Context, c Call, request api.TaskRequest) (*Snapshot, error) {
	return s.control(c, request.RunID, request.Reason, func(state *run.State, by run.Request) error { return state.Answer(request.TaskID, false, by) })
}

// Steer hands the agent of a running task a message in the caller's name.
func (s *Service) Steer(_ context.Context, c Call, request api.SteerRequest) (*Snapshot, error) {
	message := run.Message{Actor: c.Name, Text: s.Redact.Literals(request.Message)}
	return s.control(c, request.RunID, "", func(state *run.State, _ run.Request) error { return state.Steer(request.TaskID, message) })
}

// SetPermissions stores a run's overrides.
func (s *Service) SetPermissions(_ context.Context, c Call, request api.PermissionsRequest) (*Snapshot, error) {
	return s.control(c, request.RunID, request.Reason, func(state *run.State, by run.Request) error {
		return state.Override(request.Mode, request.SessionMode, by)
	})
}

// Delete removes a run that has ended, and those of its worktrees that hold no
// work. Its definition and revision stay.
func (s *Service) Delete(ctx context.Context, c Call, request api.RunRef) (bool, error) {
	if err := s.own(c, request.RunID); err != nil {
		return false, err
	}
	var setup *runner.Setup
	err := s.Merges.Delete(request.RunID, func(alongside ...store.Write) (err error) {
		setup, err = s.runner.Delete(request.RunID, append(alongside, freeKeys.With(request.RunID))...)
		return err
	})
	if err == nil {
		s.runner.AwaitSeal(request.RunID)
		s.Evidence.Release(request.RunID)
	}
	if err == nil && setup.Worktrees != nil {
		s.Worktrees.Release(context.WithoutCancel(ctx), request.RunID)
	}
	return err == nil, err
}
