package session

import (
	"reeve/schema/api"
	"reeve/schema/transcript"
	"reeve/sdk/engine"
)

// entry is one message of a transcript, as it is stored. Times are Unix milliseconds.
type entry struct {
	ID      string      `json:"id"`
	Kind    engine.Kind `json:"kind"`
	Created int64       `json:"created"`
	Agent   string      `json:"agent,omitzero"`
	// Provider and Model wrote a reply, or were asked by a prompt.
	Provider string             `json:"provider"`
	Model    string             `json:"model"`
	Message  transcript.Message `json:"message"`
	// Prompt is the id of the message that began the turn, unless this is it.
	Prompt string `json:"prompt,omitzero"`
	// Actor is who sent a prompt to a task that was already running.
	Actor string `json:"actor,omitzero"`
	// Error is why a turn failed. Only a note has one.
	Error *api.MessageError `json:"error,omitzero"`

	// Members of a reply or an aside.
	Completed int64            `json:"completed,omitzero"`
	Usage     transcript.Usage `json:"usage,omitzero"`
	Cost      *float64         `json:"cost,omitzero"`
	Memo      []byte           `json:"memo,omitzero"`
	Notice    string           `json:"notice,omitzero"`

	index int
	// calls is parallel to Message.ToolCalls, and stored in rows of its own.
	calls []call
}

// call is how far a tool call has come.
type call struct {
	start  *start // only a call that may change something has one
	result *result
}

// start is the record that a call is about to change something.
type start struct {
	Time  int64  `json:"time"`
	Title string `json:"title,omitzero"`
}

// result is what became of a call.
type result struct {
	Outcome  engine.Outcome `json:"outcome"`
	Output   string         `json:"output"`
	IsError  bool           `json:"isError,omitzero"`
	Title    string         `json:"title,omitzero"`
	Metadata map[string]any `json:"metadata,omitzero"`
	// SkipsRest keeps the calls of the same reply that have not started from doing so.
	SkipsRest bool  `json:"skipsRest,omitzero"`
	Started   int64 `json:"started"`
	Ended     int64 `json:"ended"`
}

func (r *result) forEngine() engine.Result {
	return engine.Result{Outcome: r.Outcome, Output: r.Output, IsError: r.IsError}
}

// forEngine leaves out the model's reasoning and the provider's opaque data.
func (e *entry) forEngine() engine.Entry {
	shown := engine.Entry{
		Kind: e.Kind, Text: e.told().Text, Calls: make([]engine.Call, len(e.calls)),
		Cut: e.Message.Finish == transcript.FinishLength, Usage: e.Usage, Memo: e.Memo,
	}
	for i, c := range e.Message.ToolCalls {
		shown.Calls[i] = engine.Call{ToolCall: c, Concurrent: isConcurrent(c)}
		if r := e.calls[i].result; r != nil {
			shown.Calls[i].Result = new(r.forEngine())
		}
	}
	return shown
}

// forModel appends what a model sees of e: the message, then the result of each
// call. Every call must have one.
func (e *entry) forModel(messages []transcript.Message) []transcript.Message {
	messages = append(messages, e.told())
	for i, c := range e.Message.ToolCalls {
		r := e.calls[i].result
		messages = append(messages, transcript.Message{Role: transcript.Tool, Text: r.Output, CallID: c.ID, ToolName: c.Name, IsError: r.IsError})
	}
	return messages
}
