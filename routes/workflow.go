package routes

import (
	"context"
	"encoding/json"

	"reeve/host/service"
	"reeve/schema/api"
)

// listedEntries is how many events and artifacts each snapshot of a list holds.
const listedEntries = 5

type limitQuery struct {
	Limit int `json:"limit,omitzero" minimum:"1" doc:"How many events and artifacts to include: 100 if absent, 500 at most."`
}

type ledgerQuery struct {
	Limit  int   `json:"limit,omitzero" minimum:"1" doc:"100 if absent, 500 at most."`
	Before int64 `json:"before,omitzero" minimum:"1" doc:"Only entries with a lower sequence."`
}

// ledger is a service method that reads a page of a run's entries.
type ledger func(context.Context, service.Call, api.LedgerQuery) (api.Page[json.RawMessage, int64], error)

func (s *server) workflowRoutes() []route {
	return []route{
		post("/workflow/preview", "previewWorkflow", "Validate a plan and say what it would do", withPlan, direct(s.Service.Preview)),
		post("/workflow/save", "saveWorkflow", "Store a plan as the next revision of a definition", withPlan, direct(s.Service.Save)),
		post("/workflow/start", "startWorkflow", "Start a run of a revision, a definition or a plan", withPlan,
			func(c *call, body api.StartRequest) (snapshot, error) {
				run, err := s.Service.Start(c.ctx(), c.Call, api.StartCommand{StartRequest: body})
				return snapshot{run, api.DefaultPageItems}, err
			}),
		get("/workflow", "listWorkflows", "List runs, the last updated first", withPlan,
			func(c *call, query api.ListQuery) (routePage[api.Snapshot, string], error) {
				page, err := c.listRuns(query, func(b *builder, run *service.Snapshot) { snapshot{run, listedEntries}.write(b) })
				return routePage[api.Snapshot, string](page), err
			}),
		get("/workflow/{runID}", "getWorkflow", "Read a run", withPlan,
			func(c *call, query limitQuery) (snapshot, error) {
				run, err := s.Service.Get(c.ctx(), c.Call, c.runID())
				return snapshot{run, query.Limit}, err
			}),
		get("/workflow/{runID}/events", "listWorkflowEvents", "Read a run's events, newest first", withPlan, ledgerRoute[api.Event](s.Service.Events)),
		get("/workflow/{runID}/artifacts", "listWorkflowArtifacts", "Read a run's artifacts, newest first", withPlan, ledgerRoute[api.Artifact](s.Service.Artifacts)),
	}
}

func (s *server) workflowCommands() []command {
	return []command{
		do(api.CommandWorkflowPreview, "Validate a plan and say what it would do", inProject, direct(s.Service.Preview)),
		do(api.CommandWorkflowCheck, "Preview the text of a plan file, placing each problem in it", inProject, direct(s.Service.Check)),
		do(api.CommandWorkflowLibrary, "List the workflows that can be run by name", inProject, direct(s.Service.Library)),
		do(api.CommandWorkflowLibraryGet, "Read a named workflow as the text of a plan file", inProject, direct(s.Service.LibraryText)),
		do(api.CommandWorkflowSave, "Store a plan as the next revision of a definition", inProject, direct(s.Service.Save)),
		runCommand(api.CommandWorkflowStart, "Start a run of a revision, a definition or a plan", s.Service.Start),
		do(api.CommandWorkflowList, "List runs without their tasks, the last updated first", inProject,
			func(c *call, args api.ListQuery) (commandPage[api.Run, string], error) {
				page, err := c.listRuns(args, func(b *builder, listed *service.Snapshot) {
					run := listed.Run
					run.Tasks = nil
					b.value(&run)
				})
				return commandPage[api.Run, string](page), err
			}),
		do(api.CommandWorkflowFind, "List the ids of runs that begin with a prefix", inProject, direct(s.Service.Find)),
		do(api.CommandWorkflowGet, "Read a run", inProject, func(c *call, args api.RunRef) (*api.Run, error) {
			return native(s.Service.Get(c.ctx(), c.Call, args.RunID))
		}),
		do(api.CommandWorkflowOutput, "Read the whole output of a completed task", inProject, func(c *call, args api.OutputRequest) (api.TaskOutput, error) {
			return s.Service.Output(c.ctx(), c.Call, args.RunID, args.TaskID)
		}),
		do(api.CommandWorkflowEvents, "Read a run's events, newest first", inProject, ledgerCommand[api.Event](s.Service.Events)),
		do(api.CommandWorkflowArtifacts, "Read a run's artifacts, newest first", inProject, ledgerCommand[api.Artifact](s.Service.Artifacts)),
		do(api.CommandWorkflowReceipt, "Read a run's receipts, newest first", inProject, ledgerCommand[api.Receipt](s.Service.Receipts)),
		do(api.CommandWorkflowStatus, "Read the states and counts of runs, and none of their text", access{readOnly: true}, direct(s.Service.Status)),
		do(api.CommandWorkflowDefinitions, "List the saved definitions, the last updated first", inProject, direct(s.Service.SavedDefinitions)),
		do(api.CommandWorkflowRevision, "Read a revision and the plan that runs for it", inProject, direct(s.Service.Revision)),
		do(api.CommandWorkflowExport, "Read a run with its whole ledger", inProject, direct(s.Service.Export)),
		runCommand(api.CommandWorkflowImport, "Store an exported run under a new id, to be read", s.Service.Import),
		do(api.CommandWorkspaceClean, "Remove the project's worktrees that are merged or unchanged", inProject, direct(s.Service.Clean)),
		do(api.CommandWorkflowDiff, "Read what a run changed", inProject, direct(s.Service.Diff)),
		do(api.CommandWorkflowFreshness, "Compare a run's workspace with the tree of its receipt", inProject, direct(s.Service.Freshness)),
		do(api.CommandWorkspaceChanges, "List the uncommitted files of the project's folder or a run's", inProject, func(c *call, args api.ChangesRequest) (api.Changes, error) {
			return s.Service.Changes(c.ctx(), c.Call, args.RunID)
		}),
	}
}

// native is the result of a command that answers with a run.
func native(snapshot *service.Snapshot, err error) (*api.Run, error) {
	if err != nil {
		return nil, err
	}
	return &snapshot.Run, nil
}

func ledgerRoute[Entry any](read ledger) func(*call, ledgerQuery) (routePage[Entry, int64], error) {
	return func(c *call, query ledgerQuery) (routePage[Entry, int64], error) {
		page, err := read(c.ctx(), c.Call, api.LedgerQuery{RunID: c.runID(), Limit: query.Limit, Before: query.Before})
		return routePage[Entry, int64](page), err
	}
}

func ledgerCommand[Entry any](read ledger) func(*call, api.LedgerQuery) (commandPage[Entry, int64], error) {
	return func(c *call, args api.LedgerQuery) (commandPage[Entry, int64], error) {
		page, err := read(c.ctx(), c.Call, args)
		return commandPage[Entry, int64](page), err
	}
}
