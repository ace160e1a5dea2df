package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"reeve/host/cli/answer"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/sdk/client"
)

// changes returns nil if the run's folders cannot be compared, which is no reason to hold back its receipt.
func (a *app) changes(ctx context.Context, c *client.Client, run api.Run, directory string) *view.Changes {
	diff, err := c.WorkflowDiff(ctx, api.DiffRequest{RunID: run.ID, Stat: true})
	if err != nil {
		a.note(fmt.Sprintf("changed files will not be listed: %v", err))
		return nil
	}
	for _, part := range diff.Parts {
		if part.Problem != "" {
			a.note("changed files will not be listed: " + part.Problem)
		}
	}
	return view.ChangesOf(diff, directory)
}

// report prints what came of a run, and returns the exit that its state calls
// for. Its changed files are listed too if project, the project's folder, is given.
func (a *app) report(ctx context.Context, c *client.Client, run api.Run, final, project string, asJSON bool) error {
	failures, err := failedChecks(ctx, c, run)
	if err != nil {
		a.note(fmt.Sprintf("the output of failed checks cannot be read: %v", err))
	}
	result := view.Result{Run: run, Failures: failures}
	if result.Questions, err = questions(ctx, c, run); err != nil {
		a.note(fmt.Sprintf("what the run asks cannot be read: %v", err))
	}
	if result.Requests, err = agentRequests(ctx, c, run); err != nil {
		a.note(fmt.Sprintf("what the run's agents ask cannot be read: %v", err))
	}
	if task, ok := finalTask(run, final); ok {
		output, err := c.WorkflowOutput(ctx, run.ID, task.ID)
		if err != nil {
			a.note(fmt.Sprintf("the output of %s cannot be read: %v", task.Label, err))
		} else {
			result.Output = &view.Output{TaskID: task.Label, TaskOutput: output}
		}
	}
	if project != "" {
		result.Changes = a.changes(ctx, c, run, project)
	}
	if !asJSON {
		view.Report(a.out, result)
	} else if err := printJSON(result); err != nil {
		return err
	}
	view.Next(a.log, run)
	view.ToLand(a.log, run, result.Changes)
	view.ToAnswer(a.log, result.Requests)
	return exitOf(run)
}

// outline is what commands need of a run's plan.
type outline struct {
	Final string `json:"final"`
	Tasks []struct {
		ID     string `json:"id"`
		Prompt string `json:"prompt"`
	} `json:"tasks"`
}

// outlineOf returns an empty outline for a run that was imported without its plan.
func outlineOf(ctx context.Context, c *client.Client, run api.Run) (o outline, err error) {
	if run.RevisionID == "" {
		return o, nil
	}
	revision, err := c.WorkflowRevision(ctx, run.RevisionID)
	if err != nil {
		return o, err
	}
	err = json.Unmarshal(revision.Native, &o)
	return o, err
}

// questions returns what a run's open gates and human tasks ask.
func questions(ctx context.Context, c *client.Client, run api.Run) ([]view.Question, error) {
	open := view.OpenGates(run)
	if len(open) == 0 {
		return nil, nil
	}
	o, err := outlineOf(ctx, c, run)
	if err != nil {
		return nil, err
	}
	prompts := map[string]string{}
	for _, task := range o.Tasks {
		prompts[task.ID] = task.Prompt
	}
	asked := make([]view.Question, len(open))
	for i, task := range open {
		asked[i] = view.Question{TaskID: task.Label, Attempt: task.Attempt, Title: task.Title, Prompt: prompts[task.ID]}
	}
	// The request of a live gate has its inputs too.
	requests, err := answer.Open(ctx, c)
	for _, request := range requests {
		i := slices.IndexFunc(asked, func(q view.Question) bool { return q.TaskID == request.TaskID })
		if i >= 0 && request.RunID == run.ID && request.Kind == api.RequestGate {
			asked[i].Prompt = request.Detail
		}
	}
	return asked, err
}

// agentRequests returns what a run's agents wait for a person to decide.
func agentRequests(ctx context.Context, c *client.Client, run api.Run) (own []api.Request, err error) {
	if run.State.Ended() {
		return nil, nil
	}
	open, err := answer.Open(ctx, c)
	for _, request := range open {
		if request.RunID == run.ID && request.Kind != api.RequestGate {
			own = append(own, request)
		}
	}
	return own, err
}

// finalTask returns the task whose output is the run's, if it has completed:
// the one that the plan names, else its last agent or map, else its last task.
func finalTask(run api.Run, named string) (api.RunTask, bool) {
	var final api.RunTask
	byModel := func(task api.RunTask) bool { return task.Kind == plan.KindAgent || task.Kind == plan.KindMap }
	for _, task := range run.Tasks {
		if task.ID == named {
			return task, task.State == api.Completed
		}
		if task.ParentID == "" && (byModel(task) || !byModel(final)) {
			final = task
		}
	}
	return final, final.State == api.Completed
}

// failedChecks returns what each failed check task printed in its last attempt,
// in the order in which they failed. With an error, it returns those found so far.
func failedChecks(ctx context.Context, c *client.Client, run api.Run) ([]view.Output, error) {
	wanted := map[string]bool{}
	for _, task := range run.Tasks {
		if task.Kind == plan.KindCheck && task.State == api.Failed {
			wanted[task.Label] = true
		}
	}
	var outputs []view.Output
	if len(wanted) == 0 {
		return nil, nil
	}
	for artifact, err := range ledger(ctx, c.WorkflowArtifacts, run.ID) {
		if err != nil {
			return outputs, err
		}
		if wanted[artifact.TaskID] && artifact.Data != nil && string(artifact.Data.Value) != `""` {
			printed := api.TaskOutput{Kind: plan.OutputText, Value: artifact.Data.Value}
			outputs = slices.Insert(outputs, 0, view.Output{TaskID: artifact.TaskID, TaskOutput: printed})
		}
		if delete(wanted, artifact.TaskID); len(wanted) == 0 {
			break
		}
	}
	return outputs, nil
}
