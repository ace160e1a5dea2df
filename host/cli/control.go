package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// order is what a person tells a run.
type order struct {
	runID, task, phase, reason string
}

// control is a command that steers a run. RUN may be left out only where the
// effect can be undone.
type control struct {
	use, short, done string
	// reason is the help of --reason, if the control takes one.
	reason      string
	needsReason bool
	// candidates, for a control of one task, returns the tasks that could be meant.
	// Each of them is a what.
	candidates func(api.Run) []api.RunTask
	what       string
	// takesPhase offers --phase in place of a task.
	takesPhase bool
	// goesOn offers --follow, as the run may have work to do afterwards.
	goesOn bool
	send   func(context.Context, *client.Client, order) (api.Run, error)
}

func controls() []control {
	const why, gate = "why, for the run's history", "open gate or human task"
	return []control{{
		use: "approve RUN [TASK]", short: "Pass a gate, or answer a human task", done: "Approved",
		reason: "a note, which becomes a human task's output", candidates: view.OpenGates, what: gate, goesOn: true,
		send: toTask((*client.Client).ApproveWorkflowTask),
	}, {
		use: "reject RUN [TASK]", short: "Fail a gate or a human task", done: "Rejected",
		reason: why, candidates: view.OpenGates, what: gate, goesOn: true,
		send: toTask((*client.Client).RejectWorkflowTask),
	}, {
		use: "pause [RUN]", short: "Let working tasks finish, and start no more", done: "Paused",
		reason: why, send: toRun((*client.Client).PauseWorkflow),
	}, {
		use: "resume [RUN]", short: "Let a paused run go on", done: "Resumed",
		reason: why, goesOn: true, send: toRun((*client.Client).ResumeWorkflow),
	}, {
		use: "retry RUN [TASK]", short: "Run a failed task or phase again, and all that follows it", done: "Retrying",
		reason: why, candidates: view.TasksToRetry, what: "failed task", takesPhase: true, goesOn: true,
		send: func(ctx context.Context, c *client.Client, o order) (api.Run, error) {
			if o.phase == "" {
				return toTask((*client.Client).RetryWorkflowTask)(ctx, c, o)
			}
			return c.RetryWorkflowPhase(ctx, api.PhaseRequest{RunID: o.runID, PhaseControl: api.PhaseControl{PhaseID: o.phase, Why: api.Why{Reason: o.reason}}})
		},
	}, {
		use: "verify [RUN]", short: "Verify a blocked run again", done: "Verifying", goesOn: true,
		send: func(ctx context.Context, c *client.Client, o order) (api.Run, error) {
			return c.VerifyWorkflow(ctx, o.runID)
		},
	}, {
		use: "accept RUN", short: "Complete a blocked run without verifying it", done: "Accepted",
		reason: "why the work will do, for the receipt (required)", needsReason: true,
		send: func(ctx context.Context, c *client.Client, o order) (api.Run, error) {
			return c.AcceptWorkflow(ctx, api.AcceptRequest{RunID: o.runID, Reason: o.reason})
		},
	}, {
		use: "stop RUN", short: "End a run for good", done: "Stopped",
		reason: why, send: toRun((*client.Client).StopWorkflow),
	}}
}

func toRun(call func(*client.Client, context.Context, api.ControlRequest) (api.Run, error)) func(context.Context, *client.Client, order) (api.Run, error) {
	return func(ctx context.Context, c *client.Client, o order) (api.Run, error) {
		return call(c, ctx, api.ControlRequest{RunID: o.runID, Reason: o.reason})
	}
}

func toTask(call func(*client.Client, context.Context, api.TaskRequest) (api.Run, error)) func(context.Context, *client.Client, order) (api.Run, error) {
	return func(ctx context.Context, c *client.Client, o order) (api.Run, error) {
		return call(c, ctx, api.TaskRequest{RunID: o.runID, TaskControl: api.TaskControl{TaskID: o.task, Why: api.Why{Reason: o.reason}}})
	}
}

func (a *app) controlCommands() (commands []*cobra.Command) {
	for _, ctl := range controls() {
		var o order
		var follow bool
		cmd := a.onRun(ctl.use, ctl.short, func(ctx context.Context, call runCall) error { return a.steer(ctx, ctl, call, o, follow) })
		if ctl.candidates != nil {
			cmd.Long += "\nTASK may be left out if there is only one " + ctl.what + "."
		}
		if ctl.reason != "" {
			cmd.Flags().StringVarP(&o.reason, "reason", "m", "", ctl.reason)
		}
		if ctl.takesPhase {
			cmd.Flags().StringVar(&o.phase, "phase", "", "retry all tasks of this `phase`")
		}
		if ctl.goesOn {
			cmd.Flags().BoolVarP(&follow, "follow", "f", false, "then follow the run, and exit as reeve run would")
		}
		commands = append(commands, cmd)
	}
	return commands
}

func (a *app) steer(ctx context.Context, ctl control, call runCall, o order, follow bool) (err error) {
	o.runID, o.task = call.run.ID, call.name
	switch {
	case ctl.needsReason && strings.TrimSpace(o.reason) == "":
		return usageError(errors.New("say why with --reason; it goes on the receipt"))
	case o.phase != "" && o.task != "":
		return usageError(errors.New("give a task or --phase, not both"))
	case ctl.candidates != nil && o.phase == "" && o.task == "":
		if o.task, err = ctl.onlyTask(call.run); err != nil {
			return err
		}
	}
	var seen int64
	if follow {
		newest, err := call.WorkflowEvents(ctx, api.LedgerQuery{RunID: o.runID, Limit: 1})
		if err != nil {
			return err
		}
		if len(newest.Items) > 0 {
			seen = newest.Items[0].Sequence
		}
	}
	run, err := ctl.send(ctx, call.Client, o)
	switch {
	case client.Is(err, api.InvalidTransition):
		return &exitError{code: exitFailed, cause: err, stuck: &call.run}
	case err != nil:
		return err
	case follow:
		return a.rejoin(ctx, call, seen)
	case call.asJSON:
		return printJSON(run)
	}
	view.Changed(a.out, strings.TrimSpace(ctl.done+" "+o.task+o.phase), run)
	view.Next(a.log, run)
	return nil
}

// rejoin follows a run from after an event. The run is not this command's own,
// so a signal ends only the command.
func (a *app) rejoin(ctx context.Context, call runCall, after int64) error {
	o, err := outlineOf(ctx, call.Client, call.run)
	if err != nil {
		return err
	}
	run, err := a.watch(ctx, call.Client, call.run, after, a.findPerson(false), nil)
	if err != nil {
		return err
	}
	return a.report(ctx, call.Client, run, o.Final, "", call.asJSON)
}

func (ctl control) onlyTask(run api.Run) (string, error) {
	var labels []string
	for _, task := range ctl.candidates(run) {
		labels = append(labels, task.Label)
	}
	switch len(labels) {
	case 0:
		return "", &exitError{code: exitFailed, cause: fmt.Errorf("run %s has no %s: it is %s", run.ID, ctl.what, run.State), stuck: &run}
	case 1:
		return labels[0], nil
	}
	return "", usageError(fmt.Errorf("there is more than one %s; name one of these:\n  %s", ctl.what, strings.Join(labels, "\n  ")))
}
