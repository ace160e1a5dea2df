package runner

import "iter"

// unheard yields the actor and text of each message that the job's transcript lacks.
func (j *job) unheard(recorded int) iter.Seq2[string, string] {
	j.actor.mu.Lock()
	defer j.actor.mu.Unlock()
	messages := j.actor.state.Unheard(j.Ticket, recorded)
	return func(yield func(actor, text string) bool) {
		for _, message := range messages {
			if !yield(message.Actor, message.Text) {
				return
			}
		}
	}
}
