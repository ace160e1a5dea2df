// Package scripted is a provider that replays a YAML script in place of a model,
// for demonstrations and tests. It keeps no state: the request alone picks the
// turn, so a script plays the same after a restart and for many agents at once.
package scripted

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reeve/schema/strict"
	"reeve/schema/transcript"
	"reeve/sdk/provider"
)

// quoteRunes bounds what an error quotes of a request.
const quoteRunes = 300

// New reads the script that the option "script" names.
func New(config provider.Config) (provider.Provider, error) {
	var options struct {
		Script string `json:"script" notBlank:"true"`
	}
	if issues := strict.Decode(config.Options, &options); len(issues) > 0 {
		return nil, errors.New("options: " + issues[0].Message)
	}
	return load(options.Script)
}

func (s *script) Describe(context.Context) (provider.Description, error) {
	description := provider.Description{Scripted: true}
	for model, window := range s.ContextWindows {
		description.Models = append(description.Models, provider.Model{ID: model, ContextWindow: window})
	}
	return description, nil
}

func (s *script) Complete(ctx context.Context, request provider.Request, emit func(provider.Delta)) (provider.Reply, error) {
	ruleIndex := slices.IndexFunc(s.Rules, func(r rule) bool { return r.matches(request) })
	if ruleIndex < 0 {
		return provider.Reply{}, fmt.Errorf("%s: no rule matches the prompt %.*q", s.file.Name, quoteRunes, lastText(request, transcript.User))
	}
	replies := 0
	for _, message := range request.Messages {
		if message.Role == transcript.Assistant {
			replies++
		}
	}
	turns := s.Rules[ruleIndex].Turns
	turnIndex := min(replies, len(turns)-1)
	turn := turns[turnIndex]

	if result := lastText(request, transcript.Tool); !strings.Contains(result, turn.Expect) {
		return provider.Reply{}, s.errorAt(turnPointer(ruleIndex, turnIndex)+"/expect",
			"the last tool result should hold %q, but is %.*q", turn.Expect, quoteRunes, result)
	}
	if err := turn.wait(ctx); err != nil {
		return provider.Reply{}, err
	}
	if turn.Text != "" || turn.Reasoning != "" {
		emit(provider.Delta{Text: turn.Text, Reasoning: turn.Reasoning})
	}
	if turn.Error != nil {
		return provider.Reply{}, turn.Error.typed()
	}
	return turn.reply(replies), nil
}

func (r rule) matches(request provider.Request) bool {
	if r.Model != "" && r.Model != request.Model {
		return false
	}
	return r.Prompt == "" || slices.ContainsFunc(request.Messages, func(m transcript.Message) bool {
		return m.Role == transcript.User && strings.Contains(m.Text, r.Prompt)
	})
}

func lastText(request provider.Request, role transcript.Role) string {
	for _, message := range slices.Backward(request.Messages) {
		if message.Role == role {
			return message.Text
		}
	}
	return ""
}

func (t turn) wait(ctx context.Context) error {
	if !t.Hang && t.Delay == "" {
		return nil
	}
	var elapsed <-chan time.Time
	if !t.Hang {
		elapsed = time.After(t.Delay.value())
	}
	select {
	case <-elapsed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// reply returns the turn as the model's answer after so many earlier ones.
func (t turn) reply(earlier int) provider.Reply {
	message := transcript.Message{Role: transcript.Assistant, Text: t.Text, Reasoning: t.Reasoning, Finish: transcript.FinishStop}
	for i, call := range t.Calls {
		id := fmt.Sprintf("call_%d_%d", earlier+1, i+1)
		message.ToolCalls = append(message.ToolCalls, transcript.ToolCall{ID: id, Name: call.Tool, Arguments: call.arguments()})
		message.Finish = transcript.FinishToolCalls
	}
	if t.Truncated {
		message.Finish = transcript.FinishLength
	}
	reply := provider.Reply{Message: message}
	if t.Usage != nil {
		reply.Usage = new(transcript.Usage(*t.Usage))
	}
	return reply
}
