package client

import (
	"context"

	"reeve/schema/api"
)

// PauseWorkflow lets a run's live attempts finish and starts nothing more.
func (c *Client) PauseWorkflow(ctx context.Context, request api.ControlRequest) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowPause, request)
}

// ResumeWorkflow lets a paused run go on, or verifies a blocked one again.
func (c *Client) ResumeWorkflow(ctx context.Context, request api.ControlRequest) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowResume, request)
}

// RetryWorkflowTask resets a task that did not complete, and all that follows it.
func (c *Client) RetryWorkflowTask(ctx context.Context, request api.TaskRequest) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowRetry, request)
}

// RetryWorkflowPhase resets a phase that did not complete, and all that follows it.
func (c *Client) RetryWorkflowPhase(ctx context.Context, request api.PhaseRequest) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowRetryPhase, request)
}

// ApproveWorkflowTask passes a gate or completes a human task.
func (c *Client) ApproveWorkflowTask(ctx context.Context, request api.TaskRequest) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowApprove, request)
}

// RejectWorkflowTask fails a gate or a human task.
func (c *Client) RejectWorkflowTask(ctx context.Context, request api.TaskRequest) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowReject, request)
}

// SteerWorkflowTask hands the agent of a running task a message at its next model call.
func (c *Client) SteerWorkflowTask(ctx context.Context, request api.SteerRequest) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowSteer, request)
}

// SetWorkflowPermissions narrows what a live run may do, or lifts that.
func (c *Client) SetWorkflowPermissions(ctx context.Context, request api.PermissionsRequest) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowPermissions, request)
}

// AcceptWorkflow completes a blocked run without verifying it.
func (c *Client) AcceptWorkflow(ctx context.Context, request api.AcceptRequest) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowAccept, request)
}

// VerifyWorkflow starts a new round of verification in a blocked run.
func (c *Client) VerifyWorkflow(ctx context.Context, runID string) (api.Run, error) {
	return Call[api.Run](ctx, c, api.CommandWorkflowVerify, api.RunRef{RunID: runID})
}

// DeleteWorkflow removes a run that has ended.
func (c *Client) DeleteWorkflow(ctx context.Context, runID string) error {
	_, err := Call[bool](ctx, c, api.CommandWorkflowDelete, api.RunRef{RunID: runID})
	return err
}
