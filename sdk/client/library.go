package client

import (
	"context"

	"reeve/schema/api"
)

// WorkflowLibrary lists the workflows that can be run by name: the project's, the user's and the built-in ones.
func (c *Client) WorkflowLibrary(ctx context.Context) ([]api.LibraryEntry, error) {
	return Call[[]api.LibraryEntry](ctx, c, api.CommandWorkflowLibrary, struct{}{})
}

// LibraryWorkflow returns one of them as text, which CheckWorkflow turns into a plan.
func (c *Client) LibraryWorkflow(ctx context.Context, name string) (api.LibraryText, error) {
	return Call[api.LibraryText](ctx, c, api.CommandWorkflowLibraryGet, api.LibraryRequest{Name: name})
}
