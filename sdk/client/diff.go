package client

import (
	"context"

	"reeve/schema/api"
)

// WorkflowDiff returns what a run changed.
func (c *Client) WorkflowDiff(ctx context.Context, request api.DiffRequest) (api.Diff, error) {
	return Call[api.Diff](ctx, c, api.CommandWorkflowDiff, request)
}

// WorkflowFreshness says whether a run's workspace still has the tree of its latest receipt.
func (c *Client) WorkflowFreshness(ctx context.Context, runID string) (api.Freshness, error) {
	return Call[api.Freshness](ctx, c, api.CommandWorkflowFreshness, api.FreshnessRequest{RunID: runID})
}
