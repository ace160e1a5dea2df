package routes

import (
	"context"

	"reeve/host/service"
	"reeve/schema/api"
)

// A control is a service method that changes a run and answers with it.
type control[Request any] func(context.Context, service.Call, Request) (*service.Snapshot, error)

// twins declares a control as a route under /workflow/{runID} and as a command.
// The command's arguments are the route's body and the run's id, which forRun joins.
func twins[Body, Request any](verb, routeName, commandName, summary string, apply control[Request], forRun func(string, Body) Request) (route, command) {
	return post("/workflow/{runID}/"+verb, routeName, summary, withPlan, func(c *call, body Body) (snapshot, error) {
		run, err := apply(c.ctx(), c.Call, forRun(c.runID(), body))
		return snapshot{run, api.DefaultPageItems}, err
	}), runCommand(commandName, summary, apply)
}

// runCommand declares a command that answers with a run.
func runCommand[Request any](name, summary string, apply control[Request]) command {
	return do(name, summary, inProject, func(c *call, request Request) (*api.Run, error) { return native(apply(c.ctx(), c.Call, request)) })
}

func (s *server) controls() (routes []route, commands []command) {
	add := func(r route, c command) { routes, commands = append(routes, r), append(commands, c) }
	run := func(id string, body api.Why) api.ControlRequest {
		return api.ControlRequest{RunID: id, Reason: body.Reason}
	}
	task := func(id string, body api.TaskControl) api.TaskRequest {
		return api.TaskRequest{RunID: id, TaskControl: body}
	}
	phase := func(id string, body api.PhaseControl) api.PhaseRequest {
		return api.PhaseRequest{RunID: id, PhaseControl: body}
	}
	overrides := func(id string, body api.Overrides) api.PermissionsRequest {
		return api.PermissionsRequest{RunID: id, Overrides: body}
	}

	add(twins("pause", "pauseWorkflow", api.CommandWorkflowPause, "Let live attempts finish, and start nothing more", s.Service.Pause, run))
	add(twins("resume", "resumeWorkflow", api.CommandWorkflowResume, "Let a paused run go on, or verify a blocked one again", s.Service.Resume, run))
	add(twins("stop", "stopWorkflow", api.CommandWorkflowStop, "Stop a run for good", s.Service.Stop, run))
	add(twins("permission-mode", "setWorkflowPermissions", api.CommandWorkflowPermissions, "Narrow what a run may do, or lift that", s.Service.SetPermissions, overrides))
	add(twins("retry-task", "retryWorkflowTask", api.CommandWorkflowRetry, "Reset a task and all that follows it", s.Service.RetryTask, task))
	add(twins("retry-phase", "retryWorkflowPhase", api.CommandWorkflowRetryPhase, "Reset a phase and all that follows it", s.Service.RetryPhase, phase))
	add(twins("approve-task", "approveWorkflowTask", api.CommandWorkflowApprove, "Approve a gate or a human task", s.Service.Approve, task))
	add(twins("reject-task", "rejectWorkflowTask", api.CommandWorkflowReject, "Reject a gate or a human task", s.Service.Reject, task))

	const deletes = "Delete a run that has ended"
	add(del("/workflow/{runID}", "deleteWorkflow", deletes, withPlan, func(c *call) (bool, error) {
		return s.Service.Delete(c.ctx(), c.Call, api.RunRef{RunID: c.runID()})
	}), do(api.CommandWorkflowDelete, deletes, inProject, direct(s.Service.Delete)))

	return routes, append(commands,
		runCommand(api.CommandWorkflowSteer, "Hand the agent of a running task a message at its next model call", s.Service.Steer),
		runCommand(api.CommandWorkflowVerify, "Start a new round of verification in a blocked run", s.Service.Verify),
		runCommand(api.CommandWorkflowAccept, "Complete a blocked run without verifying it", s.Service.Accept),
	)
}
