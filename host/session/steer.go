package session

import (
	"context"
	"errors"

	"reeve/schema/transcript"
	"reeve/sdk/engine"
)

// steeringNote follows a person's message, or the reply to it could take the place of the task's answer.
const steeringNote = "\n\n(The user sent this while you were at work. Take it into account and carry on. " +
	"Your last reply must still be the whole answer to the task, in the form first asked for.)"

// errSteered cuts off an engine whose transcript has grown without its asking.
var errSteered = errors.New("a person has sent a message")

// steeredTurn is turn, for as long as people have more to say. An engine counts the
// entries, so none can be slipped in behind its back. But it must be able to begin again
// at any moment, and does so with the message as the newest prompt.
func (s *session) steeredTurn(ctx context.Context) (string, error) {
	if _, open := s.log.openCalls(); len(open) == 0 {
		s.hear()
	}
	for {
		answer, err := s.turn(ctx)
		if !errors.Is(err, errSteered) && (err != nil || !s.hear()) {
			return answer, err
		}
	}
}

// hear records the messages that wait, and reports whether there were any.
func (s *session) hear() bool {
	if s.Unheard == nil {
		return false
	}
	recorded := 0
	for _, e := range s.log.entries {
		if e.isSteering() {
			recorded++
		}
	}
	heard := false
	for actor, text := range s.Unheard(recorded) {
		s.closeCalls() // an engine may have answered with calls still open
		message := s.userMessage(engine.Prompt, text)
		message.Actor = actor
		s.Lane.Queue(s.log.add(message))
		s.fruitless, heard = 0, true
	}
	return heard
}

func (e *entry) isSteering() bool { return e.Actor != "" }

// told is an entry's message as an agent gets it.
func (e *entry) told() transcript.Message {
	message := e.Message
	if e.isSteering() {
		message.Text += steeringNote
	}
	return message
}

// keepSteering appends what people said in entries that an engine leaves out, as it does
// when it compacts. A summary might lose their words.
func keepSteering(messages []transcript.Message, leftOut []*entry) []transcript.Message {
	for _, e := range leftOut {
		if e.isSteering() {
			messages = append(messages, e.told())
		}
	}
	return messages
}

// repairing reports whether the turn under way was begun to have an answer repaired.
func (j *journal) repairing() bool {
	start := j.turnStart()
	return start > 0 && !j.entries[start].isSteering()
}
