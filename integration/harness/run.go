package harness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reeve/integration/mockmodel"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// Run is a run in native ids and states, as workflow.get gave it.
type Run struct {
	api.Run
	client *Client
}

// Run starts a plan and waits as Wait does.
func (c *Client) Run(plan any) *Run {
	c.t.Helper()
	return c.Wait(c.StartRun(plan))
}

// StartRun starts a plan, given as an M, a Raw or any other value, and returns the run's id.
func (c *Client) StartRun(plan any) string {
	c.t.Helper()
	return c.Post("/workflow/start", M{"plan": plan}).OK().Str("run.id")
}

// GetRun returns a run as it is now.
func (c *Client) GetRun(runID string) *Run {
	c.t.Helper()
	run := &Run{client: c}
	c.Command(api.CommandWorkflowGet, M{"runID": runID}).OK().Decode(&run.Run)
	return run
}

// Wait returns the run once it has ended, or can go no further without a person.
func (c *Client) Wait(runID string) *Run {
	c.t.Helper()
	return c.WaitFor(runID, func(r *Run) bool {
		return r.State.Ended() || slices.Contains([]api.State{api.Blocked, api.NeedsInput, api.Paused}, r.State)
	})
}

// WaitFor returns the run once it satisfies done, which is asked again after events. A
// state that passes quickly can be missed: hold the run there, or read Events.
func (c *Client) WaitFor(runID string, done func(*Run) bool) *Run {
	c.t.Helper()
	events := c.Events(runID)
	defer events.Close()
	for {
		run := c.GetRun(runID)
		if done(run) {
			return run
		}
		if run.State.Ended() {
			c.t.Fatalf("the run ended without the state waited for: %s", run)
		}
		events.Next()
		for len(events.frames) > 0 {
			events.Next()
		}
	}
}

// Want ends the test unless the run is in state.
func (r *Run) Want(state api.State) *Run {
	r.client.t.Helper()
	if r.State != state {
		r.client.t.Fatalf("the run should be %s, but is %s", state, r)
	}
	return r
}

// Task returns the task that the plan calls id.
func (r *Run) Task(id string) api.RunTask {
	r.client.t.Helper()
	at := slices.IndexFunc(r.Tasks, func(task api.RunTask) bool { return task.Label == id })
	if at < 0 {
		r.client.t.Fatalf("there is no task %s in a run that is %s", id, r)
	}
	return r.Tasks[at]
}

// Output returns a completed task's output: text as it is, and any other value as JSON.
func (r *Run) Output(id string) string {
	r.client.t.Helper()
	return r.client.Command(api.CommandWorkflowOutput, M{"runID": r.ID, "taskID": r.Task(id).ID}).OK().Get("value").String()
}

// String describes the run and its tasks, for a failure's message.
func (r *Run) String() string {
	var text strings.Builder
	fmt.Fprintln(&text, r.State, r.Reason)
	for _, task := range r.Tasks {
		fmt.Fprintf(&text, "  %s: %s, attempt %d %s %s\n", task.Label, task.State, task.Attempt, task.FailureClass, task.Reason)
	}
	return excerpt(text.String())
}

// Outlast returns once the daemon has ended a run for working longer than limit. By
// then any cap of that length that was counting before the call has run out too.
func (h *Reeve) Outlast(limit time.Duration) {
	h.t.Helper()
	endless := h.Model.Script(mockmodel.Say("never").After(mockmodel.NewHold()))
	task := Agent("clock", endless.Marker).With("mode", "read").With("budget", M{"maxRuntimeMs": limit.Milliseconds()})
	Equal(h.t, h.Run(Plan(task)).Want(api.Failed).Task("clock").FailureClass, plan.FailBudget)
}
