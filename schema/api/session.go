package api

import (
	"encoding/json"

	"reeve/schema/plan"
)

// Session is one agent's stored transcript. Its shape is opencode's.
type Session struct {
	ID        string        `json:"id"`
	Slug      string        `json:"slug"`
	ProjectID string        `json:"projectID"`
	Directory string        `json:"directory"`
	ParentID  string        `json:"parentID,omitzero"`
	Title     string        `json:"title"`
	Agent     string        `json:"agent"`
	Version   string        `json:"version"`
	Time      SessionTime   `json:"time"`
	Grant     plan.Mode     `json:"grant"`
	Mode      plan.Mode     `json:"mode"`
	Status    SessionStatus `json:"status"`
	RunID     string        `json:"runID,omitzero"`
	TaskID    string        `json:"taskID,omitzero"`
}

// Standalone reports whether the session is one that a user prompts.
func (s *Session) Standalone() bool { return s.RunID == "" && s.ParentID == "" }

// SessionTime is when a session was made and last prompted or answered.
type SessionTime struct {
	Created int64 `json:"created"`
	Updated int64 `json:"updated"`
}

// The types of a SessionStatus.
const (
	StatusIdle  = "idle"
	StatusBusy  = "busy"
	StatusRetry = "retry"
)

// SessionStatus says whether a session is in a turn.
type SessionStatus struct {
	Type    string `json:"type" enum:"idle,busy,retry"`
	Attempt int    `json:"attempt,omitzero"`
	Message string `json:"message,omitzero"`
	Next    int64  `json:"next,omitzero"`
}

// SessionRef names a session.
type SessionRef struct {
	SessionID string `json:"sessionID"`
}

// CreateSessionRequest makes a standalone session.
type CreateSessionRequest struct {
	Title string            `json:"title,omitzero" maxLength:"256"`
	Agent string            `json:"agent,omitzero" maxLength:"256"`
	Mode  plan.Mode         `json:"mode,omitzero"`
	Env   map[string]string `json:"env,omitzero" doc:"The environment of its commands. Unix socket only."`

	ParentID   json.RawMessage `json:"parentID,omitzero" doc:"Not supported."`
	Permission json.RawMessage `json:"permission,omitzero" doc:"Not supported."`
}

// ModelRef names a model.
type ModelRef struct {
	ProviderID string `json:"providerID"`
	ModelID    string `json:"modelID"`
}

// Prompt begins a turn.
type Prompt struct {
	// Parts are objects with a type. Only {"type": "text", "text": …} is supported.
	Parts   []json.RawMessage `json:"parts" object:"true"`
	Agent   string            `json:"agent,omitzero" maxLength:"256"`
	Model   *ModelRef         `json:"model,omitzero"`
	Variant string            `json:"variant,omitzero" maxLength:"256"`
	System  string            `json:"system,omitzero" maxBytes:"65536"`
	Tools   map[string]bool   `json:"tools,omitzero" doc:"False takes a tool away for this turn."`

	NoReply    json.RawMessage `json:"noReply,omitzero" doc:"Not supported."`
	MessageID  json.RawMessage `json:"messageID,omitzero" doc:"Not supported."`
	Format     json.RawMessage `json:"format,omitzero" doc:"Not supported."`
	ParentID   json.RawMessage `json:"parentID,omitzero" doc:"Not supported."`
	Permission json.RawMessage `json:"permission,omitzero" doc:"Not supported."`
}

// Message is a prompt or one model call, with its parts.
type Message struct {
	Info  MessageInfo `json:"info"`
	Parts []Part      `json:"parts"`
}

// MessageInfo is a message less its parts.
type MessageInfo struct {
	ID        string      `json:"id"`
	SessionID string      `json:"sessionID"`
	Role      string      `json:"role" enum:"user,assistant"`
	Time      MessageTime `json:"time"`
	Agent     string      `json:"agent"`

	// A user's message.
	Model *ModelRef `json:"model,omitzero"`
	Actor string    `json:"actor,omitzero" doc:"Who sent it with workflow.steer."`

	// An assistant's.
	ParentID   string        `json:"parentID,omitzero"`
	ProviderID string        `json:"providerID,omitzero"`
	ModelID    string        `json:"modelID,omitzero"`
	Mode       string        `json:"mode,omitzero"`
	Path       *MessagePath  `json:"path,omitzero"`
	Cost       *float64      `json:"cost,omitzero" doc:"USD; 0 if the price is unknown."`
	Tokens     *Tokens       `json:"tokens,omitzero"`
	Summary    bool          `json:"summary,omitzero" doc:"It condenses the conversation for the model, and is no answer."`
	Notice     string        `json:"notice,omitzero" doc:"Why another model of a list wrote it than the reply before. No model sees this."`
	Finish     string        `json:"finish,omitzero" enum:"stop,tool-calls,length"`
	Error      *MessageError `json:"error,omitzero"`
}

// MessageTime is when a message began and ended.
type MessageTime struct {
	Created   int64 `json:"created"`
	Completed int64 `json:"completed,omitzero"`
}

// MessagePath is the folder that an agent worked in.
type MessagePath struct {
	Cwd  string `json:"cwd"`
	Root string `json:"root"`
}

// Tokens counts each token of a model call once.
type Tokens struct {
	Input     int64       `json:"input"`
	Output    int64       `json:"output"`
	Reasoning int64       `json:"reasoning"`
	Cache     CacheTokens `json:"cache"`
}

// CacheTokens is the input that was read from a prompt cache or written to it.
type CacheTokens struct {
	Read  int64 `json:"read"`
	Write int64 `json:"write"`
}

// The names of a MessageError.
const (
	ProviderAuthError        = "ProviderAuthError"
	APIError                 = "APIError"
	ContextOverflowError     = "ContextOverflowError"
	MessageOutputLengthError = "MessageOutputLengthError"
	MessageAbortedError      = "MessageAbortedError"
	UnknownError             = "UnknownError"
)

// MessageError is why a turn failed.
type MessageError struct {
	Name string           `json:"name"`
	Data MessageErrorData `json:"data"`
}

// MessageErrorData is the details of a MessageError.
type MessageErrorData struct {
	Message     string `json:"message"`
	ProviderID  string `json:"providerID,omitzero"`
	IsRetryable *bool  `json:"isRetryable,omitzero"`
}

// Part is text, reasoning or one tool call of a message.
type Part struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionID"`
	MessageID string `json:"messageID"`
	Type      string `json:"type" enum:"text,reasoning,tool"`

	Text string    `json:"text,omitzero"`
	Time *PartTime `json:"time,omitzero"`

	CallID string     `json:"callID,omitzero"`
	Tool   string     `json:"tool,omitzero"`
	State  *ToolState `json:"state,omitzero"`
}

// PartTime is when a part began and ended.
type PartTime struct {
	Start int64 `json:"start"`
	End   int64 `json:"end,omitzero"`
}

// ToolState is how far a tool call has come. One that waits for a person is running.
type ToolState struct {
	Status   string          `json:"status" enum:"running,completed,error"`
	Input    json.RawMessage `json:"input" object:"true"`
	Output   *string         `json:"output,omitzero"`
	Title    *string         `json:"title,omitzero"`
	Metadata map[string]any  `json:"metadata,omitzero"`
	Error    string          `json:"error,omitzero"`
	Time     PartTime        `json:"time"`
}

// The types of the frames about sessions.
const (
	FrameSessionCreated = "session.created"
	FrameSessionDeleted = "session.deleted"
	FrameSessionStatus  = "session.status"
	FrameSessionError   = "session.error"
	FrameSessionIdle    = "session.idle"
	FrameMessageUpdated = "message.updated"
	FramePartUpdated    = "message.part.updated"
	FramePartDelta      = "message.part.delta"
)

// SessionFrame is the properties of session.created and session.deleted.
type SessionFrame struct {
	SessionID string  `json:"sessionID"`
	Info      Session `json:"info"`
}

// ActivityFrame is the properties of every other frame about a session.
type ActivityFrame struct {
	SessionID string         `json:"sessionID"`
	Info      *MessageInfo   `json:"info,omitzero"`
	Part      *Part          `json:"part,omitzero"`
	Time      int64          `json:"time,omitzero"`
	Status    *SessionStatus `json:"status,omitzero"`
	Error     *MessageError  `json:"error,omitzero"`
	MessageID string         `json:"messageID,omitzero"`
	PartID    string         `json:"partID,omitzero"`
	PartType  string         `json:"partType,omitzero" enum:"text,reasoning" doc:"What a delta adds to, since its part is announced only once it is whole."`
	Field     string         `json:"field,omitzero"`
	Delta     string         `json:"delta,omitzero"`
}
