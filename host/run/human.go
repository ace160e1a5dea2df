package run

import (
	"cmp"
	"slices"
	"strings"

	"reeve/host/clip"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// maxShownBytes is how much a person is shown of one input.
const maxShownBytes = 64 << 10

// OpenGates asks about the human tasks that a queued run would open first, so that
// the answer to a start, resume or retry can show them.
func (s *State) OpenGates() {
	if s.State == api.Queued && s.mayStart() && s.openHumanTasks() {
		s.enter(api.NeedsInput, Request{})
	}
}

// Gate is a gate or human task as a person is asked about it.
type Gate struct {
	Label, Title, Prompt string
	Attempt              int
	OpenedAt             int64
	Open, Answered       bool
}

// gate puts a task's inputs below its prompt, so that they are at hand wherever it is answered.
func (s *State) gate(t *task) Gate {
	prompt := t.spec.Prompt
	for _, input := range t.spec.Inputs {
		if value, found := s.selected(input); found {
			prompt = strings.TrimRight(prompt, "\n") + "\n\nThis is " + s.describe(input) + ":\n\n" + clip.Head(Text(value), maxShownBytes)
		}
	}
	return Gate{
		Label: t.label(), Title: t.spec.Title, Prompt: prompt, Attempt: t.Attempt, OpenedAt: t.StartedAt,
		Open: t.State == api.NeedsInput, Answered: t.Actor != "",
	}
}

// Gates returns the gates and human tasks that wait for an answer.
func (s *State) Gates() (open []Gate) {
	for _, t := range s.tasks {
		if t.kind() == plan.KindHuman && t.State == api.NeedsInput {
			open = append(open, s.gate(t))
		}
	}
	return open
}

// openHumanTasks asks about every human task that is ready, and reports whether any now waits.
func (s *State) openHumanTasks() bool {
	for t := s.readyHumans.next(); t != nil; t = s.readyHumans.next() {
		if s.isReady(t) {
			s.begin(t, api.NeedsInput)
		}
	}
	return s.openGates > 0
}

// Answer approves or rejects the human task or gate that name identifies.
func (s *State) Answer(name string, approve bool, by Request) error {
	t, err := s.findTask(name)
	if err != nil {
		i := slices.IndexFunc(s.tasks, func(t *task) bool { return t.spec.Gate == name })
		if i < 0 || name == "" {
			return err
		}
		t = s.tasks[i]
	}
	switch {
	case t.kind() != plan.KindHuman:
		return api.Errorf(api.InvalidTransition, "task %s is of kind %s: only a gate or a human task can be answered", t.label(), t.kind())
	case t.State != api.NeedsInput:
		return api.Errorf(api.InvalidTransition, "task %s is %s: only one that needs input can be answered", t.label(), t.State)
	}
	t.Actor, t.Reason = by.Actor, by.Reason
	answer := plan.Value{JSON: jsonString(by.Reason)}
	if approve {
		if t.spec.Output.Kind != plan.OutputNone {
			t.Output = answer.JSON
		}
		t.Artifact = s.storeOutput(t, Result{Value: answer})
		s.end(t, api.Completed)
	} else {
		t.Class = plan.FailUserInput
		s.storeOutput(t, Result{Value: answer, Failure: &Failure{t.Class, cmp.Or(by.Reason, "rejected")}})
		s.end(t, api.Failed)
	}
	s.settle()
	if s.State == api.NeedsInput && s.asking == 0 {
		s.enter(api.Working, Request{Actor: by.Actor})
	}
	return nil
}
