package runner

import (
	"context"
	"sync/atomic"
	"time"

	"reeve/host/evidence"
	"reeve/host/policy"
	"reeve/host/run"
	"reeve/host/session"
	"reeve/host/store"
	"reeve/host/workspace"
	"reeve/schema/plan"
)

// errReleased cancels a job whose result the run no longer wants. As a Failure, it
// tells the job's session that it will not be resumed.
var errReleased error = &session.Failure{Class: plan.FailEnvironment, Reason: "the job was cancelled"}

// job is an attempt, a check or an audit that is running. It is its session's Owner.
type job struct {
	run.Job
	actor     *actor
	workspace *workspace.Workspace
	watch     *evidence.Watch
	grant     plan.Mode
	committed func() error // waits until the step that started it is on disk
	cancel    context.CancelCauseFunc
	done      chan struct{}
	lastSign  atomic.Int64 // of life, as a time since began
	began     time.Time
	released  bool // under the actor's lock
	requests  int  // of its sessions that are open; under the actor's lock
}

// A report gives the run a job's result.
type report func(*run.State)

// startJob runs a job once its step is committed.
func (a *actor) startJob(spec run.Job, committed func() error) {
	if a.closing() {
		return
	}
	ctx, cancel := context.WithCancelCause(a.ctx)
	j := &job{Job: spec, actor: a, grant: a.state.Grant, workspace: a.workspaceAt(a.directoryOf(spec.Site)), cancel: cancel, done: make(chan struct{}), began: time.Now()}
	j.committed, j.watch = committed, a.watchOf(spec.Site)
	early := j.Kind == run.AgentJob && a.worktreeOf(j.Site) == ""
	a.running[j.Ticket] = j
	a.working.Add(1)
	a.jobs.Go(func() {
		defer close(j.done)
		defer cancel(nil)
		var result report
		// An agent's engine and prompt are made ready during the commit; its session waits for that before it acts.
		if (early || committed() == nil) && ctx.Err() == nil {
			result = j.run(ctx)
		}
		a.working.Add(-1)
		a.jobEnded(j, result)
	})
}

func (j *job) run(ctx context.Context) report {
	if failed := j.enterWorkspace(ctx); failed != nil {
		return failed
	}
	if path := j.actor.worktreeOf(j.Site); path != "" && (j.Kind == run.CommandJob || j.Kind == run.RoundCheckJob) {
		defer j.actor.Worktrees.Watch(ctx, path, j.Kind == run.CommandJob)()
	}
	switch j.Kind {
	case run.AgentJob:
		return j.runAgent(ctx)
	case run.AuditJob:
		return j.runAudit(ctx)
	case run.LookJob:
		return j.runLook(ctx)
	case run.CommandJob:
		return j.runCheckTask(ctx)
	default:
		return j.runRoundCheck(ctx)
	}
}

func (a *actor) jobEnded(j *job, result report) {
	a.mu.Lock()
	defer a.unlock()
	delete(a.running, j.Ticket)
	if j.released {
		a.release(j.Ticket)
	}
	// What a shutdown or a failed commit cut off is not a result: the job is taken up again.
	if a.dropped || a.closing() || a.lane.Err() != nil {
		return
	}
	a.state.Advance(time.Now())
	if result != nil {
		result(a.state)
	}
	a.step(nil, false)
}

func (j *job) Authority() policy.Authority {
	j.actor.mu.Lock()
	defer j.actor.mu.Unlock()
	return j.actor.state.Authority(j.TaskID)
}

func (j *job) Admit(priced bool) error {
	return j.ask(func(s *run.State) bool { return s.Admit(j.Ticket, priced) })
}

func (j *job) Record(reply session.Reply, writes ...store.Write) error {
	return j.ask(func(s *run.State) bool {
		s.Answered(j.Ticket, reply.Provider, reply.Notice)
		if reply.ChangedTo != "" {
			s.ModelChanged(j.Ticket, reply.ChangedTo)
		}
		return s.Replied(j.Ticket, j.TaskID, reply.Usage, reply.Scripted)
	}, writes...)
}

// ask applies an input that says whether the job may go on. If not, the run has dealt with the attempt.
func (j *job) ask(input func(*run.State) bool, writes ...store.Write) error {
	err := errReleased
	j.actor.apply(func(s *run.State) {
		if input(s) {
			err = nil
		}
	}, writes...)
	return err
}

func (j *job) Delegate(depth int64) (refusal string) {
	refusal = errReleased.Error()
	j.actor.apply(func(s *run.State) { refusal = s.Delegate(j.Ticket, depth) })
	return refusal
}

func (j *job) Asking(change int) {
	j.actor.apply(func(s *run.State) {
		j.requests += change
		s.Asking(j.Ticket, j.requests > 0)
	})
}

func (j *job) Progress() { j.actor.apply(func(s *run.State) { s.Progress(j.Ticket) }) }

func (j *job) Alive() { j.lastSign.Store(int64(time.Since(j.began))) }
