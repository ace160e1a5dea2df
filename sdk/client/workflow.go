package client

import (
	"context"

	"reeve/schema/api"
)

// PreviewWorkflow says what a plan would do. It stores and runs nothing.
func (c *Client) PreviewWorkflow(ctx context.Context, request api.PreviewRequest) (api.Preview, error) {
	return Call[api.Preview](ctx, c, api.CommandWorkflowPreview, request)
}

// CheckWorkflow previews the text of a plan file. Its problems are in the result, each with its place.
func (c *Client) CheckWorkflow(ctx context.Context, request api.CheckRequest) (api.Checked, error) {
	return Call[api.Checked](ctx, c, api.CommandWorkflowCheck, request)
}

// PreviewInFolder is PreviewWorkflow for a folder that need not be a registered
// project. A plan that could not start there is refused. Unix socket only.
func (c *Client) PreviewInFolder(ctx context.Context, request api.ProjectPreviewRequest) (api.Preview, error) {
	return Call[api.Preview](ctx, c, api.CommandProjectPreview, request)
}

// SaveWorkflow stores a plan as the next revision of a definition.
func (c *Client) SaveWorkflow(ctx context.Context, request api.SaveRequest) (api.Saved, error) {
	return Call[api.Saved](ctx, c, api.CommandWorkflowSave, request)
}

// StartWorkflow starts a run and returns as soon as it is stored.
func (c *Client) StartWorkflow(ctx context.Context, request api.StartCommand) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowStart, request)
}

// ListWorkflows returns a page of runs, without their tasks, the latest changed first.
func (c *Client) ListWorkflows(ctx context.Context, query api.ListQuery) (api.Page[api.Run, string], error) {
	return Call[api.Page[api.Run, string]](ctx, c, api.CommandWorkflowList, query)
}

// FindWorkflows returns the ids of the runs that begin with prefix, the latest started first.
func (c *Client) FindWorkflows(ctx context.Context, prefix string) (api.FoundRuns, error) {
	return Call[api.FoundRuns](ctx, c, api.CommandWorkflowFind, api.FindRequest{Prefix: prefix})
}

// GetWorkflow returns a run with its tasks and its newest receipt.
func (c *Client) GetWorkflow(ctx context.Context, runID string) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowGet, api.RunRef{RunID: runID})
}

// WorkflowOutput returns the whole output of a completed task.
func (c *Client) WorkflowOutput(ctx context.Context, runID, taskID string) (api.TaskOutput, error) {
	return Call[api.TaskOutput](ctx, c, api.CommandWorkflowOutput, api.OutputRequest{RunID: runID, TaskID: taskID})
}

// WorkflowEvents returns a page of a run's events, newest first.
func (c *Client) WorkflowEvents(ctx context.Context, query api.LedgerQuery) (api.Page[api.Event, int64], error) {
	return Call[api.Page[api.Event, int64]](ctx, c, api.CommandWorkflowEvents, query)
}

// WorkflowArtifacts returns a page of a run's artifacts, newest first.
func (c *Client) WorkflowArtifacts(ctx context.Context, query api.LedgerQuery) (api.Page[api.Artifact, int64], error) {
	return Call[api.Page[api.Artifact, int64]](ctx, c, api.CommandWorkflowArtifacts, query)
}

// WorkflowReceipts returns a page of a run's receipts, newest first.
func (c *Client) WorkflowReceipts(ctx context.Context, query api.LedgerQuery) (api.Page[api.Receipt, int64], error) {
	return Call[api.Page[api.Receipt, int64]](ctx, c, api.CommandWorkflowReceipt, query)
}

// StopWorkflow ends a live run. Stopping a stopped run changes nothing.
func (c *Client) StopWorkflow(ctx context.Context, request api.ControlRequest) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowStop, request)
}

// WorkspaceChanges returns the uncommitted files of a run's folder, or of the
// project's if runID is empty.
func (c *Client) WorkspaceChanges(ctx context.Context, runID string) (api.Changes, error) {
	return Call[api.Changes](ctx, c, api.CommandWorkspaceChanges, api.ChangesRequest{RunID: runID})
}

// CleanWorkspace removes the project's worktrees that are merged or unchanged, and says why others stay.
func (c *Client) CleanWorkspace(ctx context.Context, request api.CleanRequest) (api.Cleaned, error) {
	return Call[api.Cleaned](ctx, c, api.CommandWorkspaceClean, request)
}

// WorkflowStatus returns the states and counts of runs. A read-only token may call it.
func (c *Client) WorkflowStatus(ctx context.Context, query api.StatusQuery) (api.Page[api.RunStatus, string], error) {
	return Call[api.Page[api.RunStatus, string]](ctx, c, api.CommandWorkflowStatus, query)
}

// WorkflowDefinitions returns a page of the saved definitions, the latest changed first.
func (c *Client) WorkflowDefinitions(ctx context.Context, query api.ListQuery) (api.Page[api.Definition, string], error) {
	return Call[api.Page[api.Definition, string]](ctx, c, api.CommandWorkflowDefinitions, query)
}

// WorkflowRevision returns a plan as it was sent, and as it runs.
func (c *Client) WorkflowRevision(ctx context.Context, revisionID string) (api.NativeRevision, error) {
	return Call[api.NativeRevision](ctx, c, api.CommandWorkflowRevision, api.RevisionRef{RevisionID: revisionID})
}

// CurrentWorkflowRevision is WorkflowRevision for the newest revision of a definition.
func (c *Client) CurrentWorkflowRevision(ctx context.Context, definitionID string) (api.NativeRevision, error) {
	return Call[api.NativeRevision](ctx, c, api.CommandWorkflowRevision, api.RevisionRef{DefinitionID: definitionID})
}

// ExportWorkflow returns a run with its whole ledger.
func (c *Client) ExportWorkflow(ctx context.Context, request api.ExportRequest) (api.Export, error) {
	return Call[api.Export](ctx, c, api.CommandWorkflowExport, request)
}

// ImportWorkflow stores an exported run under a new id. It can then be read or deleted.
func (c *Client) ImportWorkflow(ctx context.Context, export api.Export) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowImport, api.ImportRequest{Export: export})
}
