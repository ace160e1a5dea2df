package cli

import (
	"context"
	"strings"
	"time"

	"reeve/host/cli/launch"
	"reeve/host/cli/view"
	"reeve/schema/api"
)

// maxRunChoices is how many of the latest runs are offered.
const maxRunChoices = 50

// runningProject is openProject for completion, which starts no daemon. Without
// one the project counts as unregistered, and so has no runs, requests or saved plans.
func (a *app) runningProject(ctx context.Context) here {
	c, _, err := launch.Connect(ctx, a.home)
	if err != nil {
		return here{}
	}
	directory, registered, _ := findProject(ctx, c)
	return here{c.In(directory), directory, registered}
}

func (a *app) runChoices(ctx context.Context, line typed) (choices []suggestion) {
	here := a.runningProject(ctx)
	runs, _ := here.runs(ctx, maxRunChoices)
	rivals, err := here.rivals(ctx, runs)
	if err != nil {
		return nil
	}
	short := shortIDs(rivals)
	for _, run := range runs {
		word := short[run.ID]
		if strings.HasPrefix(line.partial, runPrefix[:1]) {
			word = run.ID
		} else if len(line.partial) > len(word) {
			word = strings.TrimPrefix(run.ID, runPrefix)
		}
		choices = append(choices, suggestion{word, view.Details(view.Words(run.State), view.Age(run.UpdatedAt, time.Now()), run.Name)})
	}
	return choices
}

// typedRun returns the run that the line's first argument names, or an empty one.
func (a *app) typedRun(ctx context.Context, line typed) api.Run {
	run, _ := a.runningProject(ctx).findRun(ctx, optional(line.args, 0))
	return run
}

// taskChoices offers a control only the tasks that it could act on.
func (a *app) taskChoices(ctx context.Context, line typed) (choices []suggestion) {
	run := a.typedRun(ctx, line)
	tasks := run.Tasks
	for _, ctl := range controls() {
		if ctl.use == line.cmd.Use && ctl.candidates != nil {
			tasks = ctl.candidates(run)
		}
	}
	for _, task := range tasks {
		choices = append(choices, suggestion{task.Label, view.Details(view.Words(task.State), task.Title)})
	}
	return choices
}

func (a *app) phaseChoices(ctx context.Context, line typed) (choices []suggestion) {
	for _, phase := range a.typedRun(ctx, line).Phases {
		choices = append(choices, suggestion{phase.Label, view.Details(view.Words(phase.State), phase.Title)})
	}
	return choices
}

func (a *app) requestChoices(ctx context.Context, _ typed) (choices []suggestion) {
	open, _ := a.runningProject(ctx).requests(ctx, "")
	for _, request := range open {
		choices = append(choices, suggestion{view.ShortID(request.ID), view.Details(view.Words(request.Kind), request.Title)})
	}
	return choices
}

func (a *app) replyChoices(ctx context.Context, line typed) (choices []suggestion) {
	open, _ := a.runningProject(ctx).requests(ctx, line.args[0])
	if len(open) != 1 {
		return nil
	}
	switch request, given := open[0], len(line.args)-1; {
	case given < len(request.Questions):
		for _, option := range request.Questions[given].Options {
			choices = append(choices, suggestion{option.Label, option.Description})
		}
	case given > 0:
	case request.Kind == api.RequestPermission:
		return plainChoices("once", "always", "reject")
	case request.Kind == api.RequestPlanReview:
		return plainChoices("apply", "accept", "edit", "reject", "close")
	case request.Kind == api.RequestGate:
		return plainChoices("approve", "reject")
	}
	return choices
}
