package workflowtools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"reeve/host/policy"
	"reeve/host/service"
	"reeve/host/tools"
	"reeve/schema/api"
	"reeve/schema/plan"
)

var startTool = tools.Tool{
	Name: "workflow_start",
	Description: `Start a workflow: a graph of tasks that runs in the background, survives restarts and is verified at its end. Use it for large or parallel work, not for what you can do directly. The plan is validated, the user is asked, and the run id comes back at once. Give exactly one of plan, definitionID and revisionID.

A plan: {name, objective, tasks, contract?, maxConcurrent?, workspace?: {"mode":"per-run-worktree", setup?: a command that installs dependencies there, copy?: [globs of ignored files to bring along]}, budget?: {maxTokens?, maxCost?}}. Unknown members and nulls are errors. Without a worktree the run works in this project's folder, and its agents' commands may each wait for approval.
Every task has kind, id (matching [a-z][a-z0-9_-]{0,47}) and title, and may have needs: the ids that must complete first. By kind:
- "agent": prompt, which must stand alone, since the agent sees nothing of this conversation. Optional: mode ("read" changes nothing), output ({"kind":"json","schema":{...}}; the default is text), inputs ([{taskId, path?}]: outputs of tasks that it needs), retry ({maxAttempts}).
- "check": command, which must exit with 0. It runs without a shell: for pipes, && or variables write sh -c '...'.
- "human": prompt. It waits for a person; you cannot answer it.
- "map": map: {source: {taskId, path?}, maxItems, taskTemplate: {title, prompt}}. One agent for each item of a JSON array from a task that it needs.
contract says when the work is done: {criteria: [{id, text, owners: [ids of the tasks to run again if it fails]}], checks: [{id, command, covers: [criterion ids]}]}. A model audits the criteria that no check covers.

Example:
{"name":"drop-flag","objective":"The --legacy flag is gone.","tasks":[{"kind":"agent","id":"find","title":"Find its uses","mode":"read","prompt":"List the files that mention --legacy."},{"kind":"agent","id":"remove","title":"Remove it","needs":["find"],"inputs":[{"taskId":"find"}],"prompt":"Remove --legacy from these files."}],"contract":{"criteria":[{"id":"green","text":"The tests pass","owners":["remove"]}],"checks":[{"id":"test","command":"make test","covers":["green"]}]}}`,
	Schema: `{"type":"object","properties":{` +
		`"plan":{"type":"object","additionalProperties":true},` +
		`"definitionID":{"type":"string","description":"A saved workflow, at its current revision"},` +
		`"params":{"type":"object","additionalProperties":{"type":"string"},"description":"Values for the parameters that the plan declares, by name"},` +
		`"revisionID":{"type":"string","description":"One revision of a saved workflow"}}}`,
	Changing: true,
}

func (c call) start() (tools.Work, error) {
	var args struct {
		Plan         json.RawMessage `json:"plan,omitzero" nullable:"true"`
		DefinitionID string          `json:"definitionID,omitzero" nullable:"true"`
		RevisionID   string          `json:"revisionID,omitzero" nullable:"true"`
		Params       plan.Values     `json:"params,omitzero" nullable:"true"`
	}
	if err := c.Decode(&args); err != nil {
		return tools.Work{}, err
	}
	if string(args.Plan) == "null" {
		args.Plan = nil
	}
	if inline, saved, revised := args.Plan != nil, args.DefinitionID != "", args.RevisionID != ""; inline == (saved || revised) || saved && revised {
		return tools.Work{}, errors.New("give exactly one of plan, definitionID and revisionID")
	}
	proposal, err := c.service.Propose(context.Background(), c.as, api.StartRequest{
		Plan: args.Plan, DefinitionID: args.DefinitionID, RevisionID: args.RevisionID, OriginSessionID: c.ID, Params: args.Params,
	})
	if err != nil {
		return tools.Work{}, spelledOut(err)
	}
	return tools.Work{
		Subject: policy.Call{Target: proposal.Plan.Name}, Title: "Start the workflow " + proposal.Plan.Name, AsShown: true,
		Preview: func() (tools.Preview, error) { return tools.Preview{Detail: describe(proposal)}, nil },
		Run: func(ctx context.Context, _ policy.Decision) (tools.Result, error) {
			began := time.Now().UnixMilli()
			started, err := c.service.Start(ctx, c.as, api.StartCommand{StartRequest: proposal.Request})
			if err != nil {
				return tools.Result{}, spelledOut(err)
			}
			run := started.Run
			text := fmt.Sprintf("Started run %s with the permission %s. It goes on in the background; workflow_status shows how far it is.", run.ID, run.Permission)
			if proposal.Plan.OverlapPolicy == plan.OverlapSkip && run.CreatedAt < began {
				text = fmt.Sprintf("Nothing was started: the plan's overlapPolicy is skip, and run %s is %s.", run.ID, run.State)
			}
			return tools.Result{Output: text, Metadata: map[string]any{"runID": run.ID}}, nil
		},
	}, nil
}

// describe is what a person approves. Its commands come first and whole, since they
// run unasked on the strength of having been shown.
func describe(p service.Proposal) string {
	var b strings.Builder
	line := func(format string, args ...any) { b.WriteString(visible(fmt.Sprintf(format, args...)) + "\n") }
	line("Workflow: %s", p.Plan.Name)
	line("Permission: %s", p.Preview.Permission)
	for _, check := range p.Preview.Checks {
		line("Command %s, run without asking: %s", check.ID, check.Command)
	}
	for _, c := range p.Preview.Copies {
		line("Copy %s into the worktree: %s", c.Glob, c.Summary())
	}
	line("Size: %d tasks at most, %d at once", p.Preview.TaskUpperBound, p.Preview.MaxConcurrency)
	if len(p.Preview.Models) > 0 {
		line("Models: %s", strings.Join(p.Preview.Models, ", "))
	}
	if limit := p.Preview.EstimatedTokenLimit; limit != nil {
		line("Budget: %d tokens", *limit)
	}
	if limit := p.Preview.EstimatedCostLimit; limit != nil {
		line("Budget: %g USD", *limit)
	}
	if p.Plan.Workspace.IsWorktree() {
		line("Workspace: a git worktree")
	}
	if p.Plan.OverlapPolicy == plan.OverlapReplace {
		line("Overlap: it stops any live run with the same overlap key")
	}
	for _, warning := range p.Preview.Warnings {
		line("Warning: %s", warning)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Preview.Params)) {
		line("Parameter %s: %s", name, p.Preview.Params[name])
	}
	line("Objective: %s", p.Plan.Objective)
	for _, task := range p.Plan.Tasks {
		line("Task %s (%s): %s", task.Label, task.Kind, task.Title)
	}
	line("Plan hash: %s", p.Preview.PlanHash)
	return strings.TrimSuffix(b.String(), "\n")
}

// visible escapes what does not print, so that a model's text cannot pass for a line of the preview or hide one.
func visible(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(fmt.Sprintf("%q", r), "'"))
		}
	}
	return b.String()
}
