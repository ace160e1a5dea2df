package run

import (
	"cmp"
	"slices"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// View describes the run in native ids and states. place adds to each task what
// only the caller knows: its model, its directory, and who holds a lock that it
// waits for (waitsForLock).
func (s *State) View(place func(task *api.RunTask, site Site, waitsForLock bool)) api.Run {
	s.stamp()
	view := api.Run{
		RunInfo: s.RunInfo, Name: s.plan.Name, PlanHash: s.PlanHash, Usage: s.Usage, Merge: s.Merge,
		Phases: make([]api.RunPhase, len(s.phases)), Tasks: make([]api.RunTask, 0, len(s.byID)),
	}
	view.Permission = s.authority(nil, s.overrides()).Mode
	for i := range s.phases {
		p := &s.phases[i]
		view.Phases[i] = api.RunPhase{ID: p.spec.ID, Label: p.spec.Label, Title: p.spec.Title, State: s.phaseState(p), Barrier: *p.spec.Barrier, Tasks: p.spec.Tasks}
		if view.CurrentPhaseID == "" && !p.met && !p.spec.Hidden {
			view.CurrentPhaseID = p.spec.ID
		}
	}
	idle := s.State == api.Working && s.working == 0
	for t := range s.each {
		view.Tasks = append(view.Tasks, t.view())
		task := &view.Tasks[len(view.Tasks)-1]
		place(task, t.site(), t.claim != nil && !t.claim.granted)
		if s.State == api.NeedsInput && view.Reason == "" && t.State == api.NeedsInput {
			view.Reason = "task " + task.Label + " is " + task.Reason
		}
		if idle && t.parked() {
			view.ParkedUntil = min(cmp.Or(view.ParkedUntil, t.RetryAt), t.RetryAt)
		}
	}
	if s.auditParked() {
		view.Reason, view.AuditRetryAt = "the audit is "+s.Round.Summary, s.Round.RetryAt
		if s.State == api.Verifying {
			view.ParkedUntil = s.Round.RetryAt
		}
	}
	if s.QueuedBehind != "" && view.Reason == "" {
		view.Reason = "waiting for run " + s.QueuedBehind + " to end"
	}
	return view
}

func (t *task) view() api.RunTask {
	view := api.RunTask{
		ID: t.ID, Label: t.label(), Kind: t.kind(), Title: t.settings().Title, State: t.State, Attempt: t.Attempt,
		SessionID: t.SessionID, ParentID: t.Parent, FailureClass: t.Class, Reason: t.Reason, Actor: t.Actor, Model: t.Model,
		Parked: t.parked(), RetryAt: t.RetryAt, StartedAt: t.StartedAt, CompletedAt: t.CompletedAt, Usage: t.Usage,
	}
	if t.parent == nil {
		view.Needs = t.spec.Needs
	}
	switch t.State {
	case api.NeedsInput:
		view.Reason = "waiting for a person's answer"
	case api.Queued:
		view.Reason = "waiting for one of the run's slots"
	}
	return view
}

func (s *State) phaseState(p *phase) api.State {
	seen := map[api.State]int{}
	if !p.met {
		for _, t := range p.tasks {
			seen[t.State]++
			for _, child := range t.children[:t.Items] {
				if child.State == api.NeedsInput {
					seen[api.NeedsInput]++
				}
			}
		}
	}
	switch {
	case p.met:
		return api.Completed
	case s.State == api.Stopped:
		return api.Stopped
	case seen[api.Skipped] == len(p.tasks):
		return api.Blocked
	case p.lost:
		return api.Failed
	}
	active := []api.State{api.NeedsInput, api.Working, api.Queued}
	if i := slices.IndexFunc(active, func(state api.State) bool { return seen[state] > 0 }); i >= 0 {
		return active[i]
	}
	return api.Pending
}

// Completion describes the latest round, or is nil before the first.
func (s *State) Completion() *api.Completion {
	round := s.Round
	if round == nil {
		return nil
	}
	source := cmp.Or(s.byID[s.plan.Final], s.tasks[len(s.tasks)-1])
	return &api.Completion{
		Status: round.Status, Generation: round.Number, SourceID: source.label(), AuditAttempts: round.AuditAttempts,
		Summary: round.Summary, FailedCriteria: required(s.criteria(), api.Fail), CreatedAt: round.CreatedAt, UpdatedAt: round.UpdatedAt,
	}
}

// CompletedTask returns the native id and the output contract of a task that has an output.
func (s *State) CompletedTask(name string) (id string, output *plan.Output, err error) {
	t, err := s.findTask(name)
	if err != nil {
		return "", nil, err
	}
	if t.State != api.Completed {
		return "", nil, api.Errorf(api.NotFound, "task %s has no output: it is %s", t.label(), t.State)
	}
	return t.ID, t.settings().Output, nil
}
