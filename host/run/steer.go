package run

import (
	"slices"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// What one task can be sent in all. Every message stays in its model's context.
const (
	maxMessages     = 32
	maxMessageBytes = 64 << 10
)

// Message is what a person has told a task's agent.
type Message struct {
	Actor string `json:"actor"`
	Text  string `json:"text"`
}

// Steer keeps a message for the agent of a task that is running or parked.
func (s *State) Steer(name string, message Message) error {
	t, err := s.findTask(name)
	if err != nil {
		return err
	}
	size := len(message.Text)
	for _, earlier := range t.Messages {
		size += len(earlier.Text)
	}
	switch {
	case t.kind() == plan.KindMap:
		return api.Errorf(api.InvalidTransition, "cannot steer task %s: it is a map; name one of its children, such as %s", t.label(), plan.ChildID(t.label(), 1))
	case t.kind() != plan.KindAgent:
		return api.Errorf(api.InvalidTransition, "cannot steer task %s: it is of kind %s, and only an agent takes a message", t.label(), t.kind())
	case t.State != api.Working && t.State != api.NeedsInput && !t.parked():
		return api.Errorf(api.InvalidTransition, "cannot steer task %s: it is %s, and only a running task takes a message", t.label(), t.State)
	case len(t.Messages) == maxMessages || size > maxMessageBytes:
		return api.Errorf(api.InvalidTransition, "cannot steer task %s: a task takes at most %d messages, of %d KiB together", t.label(), maxMessages, maxMessageBytes>>10)
	}
	t.Messages = append(slices.Clip(t.Messages), message)
	s.taskEvent(t, api.EventTaskSteered, "Task steered", "was sent a message by "+message.Actor, api.EventData{Actor: message.Actor}).Level = "decision"
	return nil
}

// Unheard hands an attempt its task's messages, less the first few that its transcript
// has. The transcript is thus the only record of what was delivered, and no crash can
// make two records disagree.
func (s *State) Unheard(ticket Ticket, recorded int) []Message {
	t := s.attemptOf(ticket)
	if t == nil {
		return nil
	}
	t.claim.heard = len(t.Messages)
	return t.Messages[min(recorded, len(t.Messages)):]
}
