package client

import (
	"context"

	"reeve/schema/api"
)

// MergeWorkflow commits a run's work on a branch, merges it with the project's HEAD and runs the
// contract's checks on the result. It leaves the checkout alone, and the daemon goes on if ctx ends.
func (c *Client) MergeWorkflow(ctx context.Context, request api.MergeRequest) (api.Merge, error) {
	return Call[api.Merge](ctx, c, api.CommandWorkflowMerge, request)
}

// ApplyWorkflowMerge fast-forwards the project's branch to the commit of a merge that is ready.
func (c *Client) ApplyWorkflowMerge(ctx context.Context, request api.ApplyMergeRequest) (api.Merge, error) {
	return Call[api.Merge](ctx, c, api.CommandWorkflowMergeApply, request)
}

// GetWorkflowMerge returns a run's latest merge.
func (c *Client) GetWorkflowMerge(ctx context.Context, runID string) (api.Merge, error) {
	return Call[api.Merge](ctx, c, api.CommandWorkflowMergeGet, api.RunRef{RunID: runID})
}

// CancelWorkflowMerge ends the making of a run's merge, and returns the merge once nothing works on it.
func (c *Client) CancelWorkflowMerge(ctx context.Context, runID string) (api.Merge, error) {
	return Call[api.Merge](ctx, c, api.CommandWorkflowMergeCancel, api.RunRef{RunID: runID})
}
