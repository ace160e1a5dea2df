package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"reeve/host/clip"
	"reeve/host/run"
	"reeve/host/session"
	"reeve/schema/plan"
)

const (
	maxReasonBytes = 8 << 10
	auditSilence   = 10 * time.Minute
	auditLimit     = 60 * time.Minute
)

// converse runs the job's session, and reads its answer with parse. An answer that
// parse refuses gets one repair turn.
func converse[T any](ctx context.Context, j *job, parse func(string) (T, error)) (value T, looked bool, err error) {
	a := j.actor
	route, _ := a.setup.routeOf(j.Site)
	var problem error
	result, err := a.Sessions.Run(ctx, session.Job{
		ID: j.SessionID, ProjectID: a.setup.ProjectID, RunID: a.id, TaskID: j.Label, Title: j.Title,
		Grant: j.grant, Auditor: j.Kind == run.AuditJob, Route: route,
		Workspace: j.workspace, Worktree: j.workspace.Dir() != a.setup.Directory, Env: a.setup.Env, Checks: a.revision.Commands,
		Prompt: j.Prompt, Topic: j.Topic, Resume: j.Resume, Unlimited: j.TurnsCapped, Lane: a.lane, Started: j.committed, Owner: j,
		Unheard: j.unheard, Announce: j.announce,
		Probe: j.Probe, CostCapped: j.CostCapped, Outlasts: j.outlasts,
		Review: func(answer string) string {
			value, problem = parse(answer)
			if _, gaveUp := errors.AsType[*plan.BlockedError](problem); problem == nil || gaveUp {
				return ""
			}
			return run.RepairPrompt(problem)
		},
	})
	if blocked, ok := errors.AsType[*plan.BlockedError](problem); err == nil && ok {
		err = &session.Failure{Class: plan.FailQuality, Reason: blocked.Error()}
	} else if err == nil && problem != nil {
		err = &session.Failure{Class: plan.FailQuality, Reason: "the output is not as the plan asks, even after a repair turn: " + problem.Error()}
	}
	return value, result.ToolSucceeded, err
}

// failure puts an error as the run stores it.
func (j *job) failure(err error) *run.Failure {
	class := plan.FailEnvironment
	if failure, ok := errors.AsType[*session.Failure](err); ok {
		class = failure.Class
	}
	return &run.Failure{Class: class, Reason: clip.Head(j.actor.Redact.All(err.Error()), maxReasonBytes)}
}

func (j *job) runAgent(ctx context.Context) report {
	value, _, err := converse(ctx, j, j.Output.Parse)
	if later := j.unfinished(err); later != nil {
		return later
	}
	result := run.Result{Value: value}
	if err != nil {
		result = run.Result{Failure: j.failure(err)}
	}
	return func(s *run.State) { s.AttemptEnded(j.Ticket, result) }
}

func (j *job) runAudit(ctx context.Context) report {
	ctx, stop := j.watchAudit(ctx)
	defer stop()
	verdict, err := j.audit(ctx)
	if later := j.unfinished(err); later != nil {
		return later
	}
	problem := ""
	if err != nil {
		problem = j.failure(err).Reason
	}
	return func(s *run.State) { s.AuditEnded(j.Ticket, verdict, problem) }
}

// audit returns the auditor's verdict, with an error too if it is void.
func (j *job) audit(ctx context.Context) (*run.Verdict, error) {
	before := j.Fingerprint
	if before == "" || j.Probe {
		var err error
		if before, err = j.workspace.Fingerprint(ctx); err != nil {
			return nil, fmt.Errorf("look at the workspace: %w", err)
		}
		if j.Fingerprint != "" && before != j.Fingerprint {
			return nil, errOutdated
		}
		j.actor.apply(func(s *run.State) { s.AuditBegan(j.Ticket, before) })
	}
	verdict, looked, err := converse(ctx, j, func(answer string) (*run.Verdict, error) { return run.ParseVerdict(answer, j.Criteria) })
	if err != nil {
		return nil, err
	}
	if !looked {
		return verdict, errors.New("the verdict is void: the auditor made no successful tool call")
	}
	after, err := j.workspace.Fingerprint(ctx)
	if err != nil {
		return verdict, fmt.Errorf("look at the workspace: %w", err)
	}
	if after != before {
		return verdict, errors.New("the verdict is void: the workspace changed during the audit")
	}
	return verdict, nil
}

// watchAudit cancels an audit that takes too long or falls silent.
func (j *job) watchAudit(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for {
			age := time.Since(j.began)
			silence := age - time.Duration(j.lastSign.Load())
			switch {
			case age >= auditLimit:
				cancel(&session.Failure{Class: plan.FailTransient, Reason: fmt.Sprintf("the audit took longer than %s", auditLimit)})
			case silence >= auditSilence:
				cancel(&session.Failure{Class: plan.FailTransient, Reason: fmt.Sprintf("the auditor was silent for %s", auditSilence)})
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(max(min(auditLimit-age, auditSilence-silence), time.Second)):
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
