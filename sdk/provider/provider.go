// Package provider is what a model provider plugin implements. The host calls
// the same interface over gRPC.
package provider

import (
	"context"
	"encoding/json"
	"time"

	"reeve/schema/transcript"
)

// Provider calls the models of one service. Its methods are called concurrently.
type Provider interface {
	// Describe says what the provider is and which models it knows.
	Describe(ctx context.Context) (Description, error)
	// Complete makes one model call, with no retry, and passes text to emit as it
	// arrives, from one goroutine at a time. An error that is not an *Error counts
	// as a BadRequest.
	Complete(ctx context.Context, request Request, emit func(Delta)) (Reply, error)
}

// Config is the provider's entry in the host's config file.
type Config struct {
	Name    string `json:"-"`
	BaseURL string `json:"base_url,omitzero"`
	APIKey  string `json:"api_key,omitzero"`
	// Options is a JSON object, or empty. A relative path in it starts at the
	// config file's folder, which is where the plugin runs.
	Options json.RawMessage `json:"options,omitzero"`
}

// Description is what a provider says of itself.
type Description struct {
	// Scripted is true if no real model answers.
	Scripted bool
	Models   []Model
}

// Model is a model that a provider knows. A provider may serve others too.
type Model struct {
	ID            string
	ContextWindow int64 // tokens; 0 if unknown
}

// Request is one model call.
type Request struct {
	Model      string
	Variant    string
	Effort     string
	Parameters json.RawMessage
	System     string
	Messages   []transcript.Message
	Tools      []transcript.ToolSpec
}

// Delta is a piece of a reply in progress. An empty one says that the model is still writing.
type Delta struct {
	Text      string
	Reasoning string
}

// MaxReplyBytes bounds one reply: its text, reasoning, tool calls and opaque data
// together. The host ends a call that passes it, in its deltas or in its Reply.
const MaxReplyBytes = 8 << 20

// Reply is a model's whole answer.
type Reply struct {
	Message transcript.Message
	// Usage is nil if the service reported none.
	Usage *transcript.Usage
}

// ErrorKind says how the host should treat a failed call.
type ErrorKind string

// The kinds of error. The first three are retried.
const (
	RateLimited    ErrorKind = "rate_limited"
	Overloaded     ErrorKind = "overloaded"      // any 5xx too
	ConnectionLost ErrorKind = "connection_lost" // a stream cut short too
	Auth           ErrorKind = "auth"
	QuotaSpent     ErrorKind = "quota_spent"
	ContextTooLong ErrorKind = "context_too_long"
	BadRequest     ErrorKind = "bad_request"
)

// Error is a failed model call.
type Error struct {
	Kind    ErrorKind
	Message string
	// RetryAfter is the wait that the service asked for, if any.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Retryable reports whether the same call may succeed later.
func (e *Error) Retryable() bool {
	return e.Kind == RateLimited || e.Kind == Overloaded || e.Kind == ConnectionLost
}
