package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/schema/api"
	"reeve/sdk/engine"
)

// The places of a message's parts. Its tool calls follow.
const (
	reasoningPart = iota
	textPart
	firstToolPart
)

// partID makes ids that sort as the parts do.
func (e *entry) partID(place int) string {
	return fmt.Sprintf("prt_%s_%04d", strings.TrimPrefix(e.ID, "msg_"), place)
}

func (e *entry) toolRef(n int) *api.ToolRef {
	return &api.ToolRef{MessageID: e.ID, CallID: e.partID(firstToolPart + n)}
}

// message returns an entry as clients see it.
func (e *entry) message(sessionID, directory string) api.Message {
	m := api.Message{Info: e.info(sessionID, directory)}
	for place, text := range []string{reasoningPart: e.Message.Reasoning, textPart: e.Message.Text} {
		if text != "" {
			m.Parts = append(m.Parts, api.Part{
				ID: e.partID(place), SessionID: sessionID, MessageID: e.ID, Type: []string{"reasoning", "text"}[place],
				Text: text, Time: &api.PartTime{Start: e.Created, End: e.Completed},
			})
		}
	}
	for n, c := range e.calls {
		m.Parts = append(m.Parts, e.toolPart(sessionID, n, c.result))
	}
	return m
}

func (e *entry) info(sessionID, directory string) api.MessageInfo {
	info := api.MessageInfo{ID: e.ID, SessionID: sessionID, Role: "user", Time: api.MessageTime{Created: e.Created, Completed: e.Completed}, Agent: e.Agent}
	if e.Kind == engine.Prompt || e.Kind == engine.Nudge {
		info.Model, info.Actor = &api.ModelRef{ProviderID: e.Provider, ModelID: e.Model}, e.Actor
		return info
	}
	info.Role, info.ParentID, info.ProviderID, info.ModelID, info.Mode = "assistant", e.Prompt, e.Provider, e.Model, e.Agent
	info.Path, info.Finish, info.Error = &api.MessagePath{Cwd: directory, Root: directory}, string(e.Message.Finish), e.Error
	if info.Cost = e.Cost; e.Cost == nil {
		info.Cost = new(0.0)
	}
	info.Summary, info.Notice = e.Kind == engine.Aside, e.Notice
	u := e.Usage
	info.Tokens = &api.Tokens{
		Input: max(u.Input-u.CacheRead-u.CacheWrite, 0), Output: max(u.Output-u.Reasoning, 0), Reasoning: u.Reasoning,
		Cache: api.CacheTokens{Read: u.CacheRead, Write: u.CacheWrite},
	}
	return info
}

// toolPart shows the nth call with the result r, which is nil while it runs.
func (e *entry) toolPart(sessionID string, n int, r *result) api.Part {
	c := e.Message.ToolCalls[n]
	state := &api.ToolState{Status: "running", Input: json.RawMessage("{}"), Time: api.PartTime{Start: e.Completed}}
	if input := json.RawMessage(c.Arguments); fitsInAPart(input) {
		state.Input = input
	}
	if r != nil {
		state.Metadata, state.Time = r.Metadata, api.PartTime{Start: r.Started, End: r.Ended}
		if state.Status, state.Error = "error", r.Output; !r.IsError {
			state.Status, state.Error, state.Output, state.Title = "completed", "", &r.Output, &r.Title
			if r.Metadata == nil {
				state.Metadata = map[string]any{}
			}
		}
	}
	id := e.partID(firstToolPart + n)
	return api.Part{ID: id, SessionID: sessionID, MessageID: e.ID, Type: "tool", CallID: id, Tool: c.Name, State: state}
}

// maxInputDepth is far below the depth at which encoders give up, since a part is nested in frames and answers.
const maxInputDepth = 500

// fitsInAPart reports whether a call's arguments are one JSON object that is not too deep.
func fitsInAPart(input []byte) bool {
	tokens := jsontext.NewDecoder(bytes.NewBuffer(input))
	if tokens.PeekKind() != '{' {
		return false
	}
	for {
		if _, err := tokens.ReadToken(); err != nil || tokens.StackDepth() > maxInputDepth {
			return false
		}
		if tokens.StackDepth() == 0 {
			_, err := tokens.ReadToken()
			return errors.Is(err, io.EOF)
		}
	}
}
