package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/host/clip"
	"reeve/host/run"
	"reeve/host/worktree"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// worktreeOf returns the top of the worktree that a part of the plan works in, or "".
func (a *actor) worktreeOf(site run.Site) string {
	if a.setup.Worktrees == nil {
		return ""
	}
	return a.setup.Worktrees.Path(a.settingOf(site))
}

// settingOf returns the setting that gives a part of the plan its worktree, and the task that has it, if one does.
// The nearest setting decides, and one that asks for no worktree gets the plan's.
func (a *actor) settingOf(site run.Site) (own *plan.Workspace, taskID string) {
	switch task := site.Spec; {
	case task == nil:
	case site.TaskID != task.ID && task.Map != nil && task.Map.TaskTemplate.Workspace != nil:
		own, taskID = a.plan().WorkspaceOf(task.Workspace, task.Map.TaskTemplate.Workspace), site.TaskID
	default:
		own, taskID = a.plan().WorkspaceOf(task.Workspace), task.ID
	}
	if own == nil {
		return a.plan().WorkspaceOf(), ""
	}
	return own, taskID
}

// preparation is what the job does to its worktree if that is new.
func (j *job) preparation(ctx context.Context) worktree.Preparation {
	a := j.actor
	setting, _ := a.settingOf(j.Site)
	began := func() func(error) {
		var steps []string
		if len(setting.Copy) > 0 {
			steps = append(steps, "copy "+strings.Join(setting.Copy, ", "))
		}
		if setting.Setup != "" {
			steps = append(steps, setting.Setup)
		}
		a.apply(func(s *run.State) {
			s.SetupBegan(j.Site, clip.Head(a.Redact.All(strings.Join(steps, ", then ")), maxReasonBytes))
		})
		return func(err error) {
			j.Alive()
			switch {
			case ctx.Err() != nil: // the history says what cut it short
			case err != nil:
				a.apply(func(s *run.State) { s.SetupEnded(j.Site, api.Failed) })
			default:
				a.apply(func(s *run.State) { s.SetupEnded(j.Site, api.Completed) })
			}
		}
	}
	return worktree.Preparation{Setting: setting, Env: a.setup.Env, Redact: a.Redact.All, Began: began}
}

func (a *actor) directoryOf(site run.Site) string {
	if path := a.worktreeOf(site); path != "" {
		return a.setup.Worktrees.Directory(path)
	}
	return a.setup.Directory
}

// showLease adds the plan's worktree to a view of the run.
func (a *actor) showLease(shown *api.Run) {
	path := a.worktreeOf(run.Site{})
	if path == "" {
		return
	}
	lease := &api.WorkspaceLease{ID: filepath.Base(path), Mode: plan.WorkspaceRunWorktree, Path: path, State: "active", Managed: true, CreatedAt: shown.CreatedAt}
	if path == a.setup.Worktrees.Loop {
		lease.Mode = plan.WorkspaceLoopWorktree
	}
	if shown.State.Ended() {
		if lease.State = "retained"; a.Worktrees.Cleaned(a.id, path) {
			lease.State = "cleaned"
		}
	}
	shown.WorkspaceLease = lease
}

// Clean removes those of a project's worktrees that hold no work and that no run needs.
func (r *Runner) Clean(ctx context.Context, projectID, directory string, dryRun bool) (api.Cleaned, error) {
	defer r.ended.Purge() // the views say whether their worktrees are there
	return r.Worktrees.Clean(ctx, projectID, directory, dryRun, r.holder)
}

func (r *Runner) holder(runID, path string) (h worktree.Holder, err error) {
	a, err := r.acquire(runID)
	if problem, ok := errors.AsType[*api.Error](err); ok && problem.Name == api.NotFound {
		return h, nil // it has just been deleted
	} else if err != nil {
		return h, err
	}
	defer a.unlock()
	shown := a.view().Run
	return worktree.Holder{
		Live: !shown.State.Ended() || len(a.running) > 0, Loop: path == a.setup.Worktrees.Loop, Retriable: shown.State == api.Failed,
		Built: slices.ContainsFunc(shown.Tasks, func(t api.RunTask) bool { return t.Kind == plan.KindCheck && t.State == api.Completed }),
	}, nil
}

// enterWorkspace makes the job's worktree if it needs one. If the job has no folder to work in, it returns the report of that.
func (j *job) enterWorkspace(ctx context.Context) report {
	a := j.actor
	var err error
	if path := a.worktreeOf(j.Site); path != "" {
		err = a.Worktrees.Ensure(ctx, a.setup.Worktrees, path, j.preparation(ctx))
	} else if _, err = os.Stat(a.setup.Directory); err != nil {
		err = fmt.Errorf("the project's folder is gone; put it back and retry: %w", err)
	}
	if err == nil {
		err = j.guard(ctx)
	}
	if err == nil {
		return nil
	}
	failure := j.failure(err)
	return func(s *run.State) {
		switch j.Kind {
		case run.AuditJob:
			s.AuditEnded(j.Ticket, nil, failure.Reason)
		case run.LookJob:
			s.LookEnded(j.Ticket, run.Look{Problem: failure.Reason})
		case run.RoundCheckJob:
			s.CheckEnded(j.Ticket, api.CheckResult{Output: failure.Reason})
		default:
			s.AttemptEnded(j.Ticket, run.Result{Failure: failure})
		}
	}
}
