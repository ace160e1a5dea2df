package tui

import (
	"context"
	"slices"

	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/sdk/client"
)

// runActions are the keys that act on the run in view.
func (m *model) runActions() []action {
	runIs := func(states ...api.State) func() bool {
		return func() bool {
			return m.tasks.run != nil && !m.tasks.run.Imported && slices.Contains(states, m.tasks.run.State)
		}
	}
	going := []api.State{api.Queued, api.Working, api.NeedsInput, api.Verifying}
	live := append([]api.State{api.Paused, api.Blocked}, going...)
	canRetry := func() bool {
		task := m.tasks.selected().task
		return runIs(append(live, api.Failed)...)() && task != nil && (task.State == api.Failed || task.State == api.Skipped)
	}
	retry := func() {
		task := m.tasks.selected().task
		m.change("Retrying "+task.Label, control((*client.Client).RetryWorkflowTask, api.TaskRequest{RunID: m.tasks.runID, TaskControl: api.TaskControl{TaskID: task.ID}}))
	}
	verify := func() { m.change("Verifying", control((*client.Client).VerifyWorkflow, m.tasks.runID)) }
	return section("A run", m.runPanels(),
		action{keys: "enter", hint: "open", help: "a run's tasks, a task's transcript", in: []pane{m.runs, m.tasks},
			when: func() bool { return m.tasks.run != nil }, do: just(m.descend)},
		action{keys: "t", hint: "steer", help: "send a running agent a message", when: func() bool { return takesMessage(m.tasks.selected().task) }, do: just(m.steer)},
		action{keys: "r", hint: "try now", when: func() bool { task := m.tasks.selected().task; return task != nil && task.Parked }, do: just(retry)},
		action{keys: "r v", hint: "try now", when: func() bool { return m.tasks.selected().id == auditRow && m.tasks.run.AuditRetryAt > 0 }, do: just(verify)},
		action{keys: "p", hint: "pause", help: "pause, or resume", when: runIs(going...), do: just(func() {
			m.change("Paused", control((*client.Client).PauseWorkflow, api.ControlRequest{RunID: m.tasks.runID}))
		})},
		action{keys: "p", hint: "resume", when: runIs(api.Paused), do: just(func() {
			m.change("Resumed", control((*client.Client).ResumeWorkflow, api.ControlRequest{RunID: m.tasks.runID}))
		})},
		action{keys: "r", hint: "retry", help: "retry a failed or parked task", when: canRetry, do: just(retry)},
		action{keys: "R", help: "retry its whole phase", when: canRetry, do: just(func() {
			phase := m.tasks.selected().phase
			m.change("Retrying "+phase.Label, control((*client.Client).RetryWorkflowPhase, api.PhaseRequest{RunID: m.tasks.runID, PhaseControl: api.PhaseControl{PhaseID: phase.ID}}))
		})},
		action{keys: "v", hint: "verify", help: "verify a blocked run again", when: runIs(api.Blocked), do: just(verify)},
		action{keys: "A", hint: "accept", help: "accept a blocked run unverified", when: runIs(api.Blocked), do: just(func() {
			run := m.tasks.run
			m.ask(prompt{title: "Accept " + run.Name + " unverified", placeholder: "Why the work will do; it goes on the receipt", subject: run.ID, required: true, verb: "accept",
				submit: func(reason string) {
					m.change("Accepted", control((*client.Client).AcceptWorkflow, api.AcceptRequest{RunID: run.ID, Reason: reason}))
				}})
		})},
		action{keys: "s", hint: "stop", help: "stop it for good, after asking", when: runIs(live...), do: just(func() {
			run := m.tasks.run
			m.confirm("Stop "+run.Name+"?", "Its tasks are cancelled, and it cannot be resumed.", "stop", func() {
				m.change("Stopped", control((*client.Client).StopWorkflow, api.ControlRequest{RunID: run.ID, Reason: "stopped at the terminal"}))
			})
		})},
	)
}

func takesMessage(task *api.RunTask) bool {
	return task != nil && task.Kind == plan.KindAgent && (task.State == api.Working || task.State == api.NeedsInput || task.Parked)
}

// steer asks for a message to the selected task. The cursor stays there, so that the person sees it arrive.
func (m *model) steer() {
	runID, task := m.tasks.runID, m.tasks.selected().task
	subject := runID + "/" + task.ID
	m.tasks.chosen = true
	m.ask(prompt{title: "Steer " + task.Label, placeholder: "A message, which it gets at its next model call", subject: subject, required: true, verb: "send",
		void: func() bool { return runID != m.tasks.runID || !takesMessage(m.tasks.selected().task) }, voided: "the task is no longer running",
		submit: func(text string) {
			m.call(control((*client.Client).SteerWorkflowTask, api.SteerRequest{RunID: runID, TaskID: task.ID, Message: text}), func(err error) {
				if err == nil {
					delete(m.unsent, subject)
					m.say("Sent to " + task.Label)
				}
			})
		}})
}

// descend goes from a run to its tasks, and from a task to what it asks or else to its transcript.
func (m *model) descend() {
	switch task := m.tasks.selected().task; {
	case m.focus == m.runs:
		m.focus = m.tasks
	case task != nil && m.inbox.selectOf(m.tasks.runID, task):
		m.focus = m.inbox
	default:
		m.focus = m.transcript
	}
}

// control binds a method of the client to its argument. Its result is dropped, since the stream tells what changed.
func control[A, R any](method func(*client.Client, context.Context, A) (R, error), argument A) func(context.Context, *client.Client) error {
	return func(ctx context.Context, c *client.Client) error {
		_, err := method(c, ctx, argument)
		return err
	}
}

// change makes a call, and says done if it succeeds.
func (m *model) change(done string, change func(context.Context, *client.Client) error) {
	m.call(change, func(err error) {
		if err == nil {
			m.say(done)
		}
	})
}
