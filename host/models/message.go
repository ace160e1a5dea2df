package models

import (
	"bytes"
	"crypto/rand"
	"slices"
	"unicode/utf8"

	"reeve/schema/transcript"
	"reeve/sdk/provider"
)

// asReply makes of whatever a provider returned a reply that the host can rely on:
// it has a finish reason, and each of its tool calls an id of its own.
func asReply(signer string, m transcript.Message) transcript.Message {
	reply := transcript.Message{Role: transcript.Assistant, Text: m.Text, Reasoning: m.Reasoning, ToolCalls: m.ToolCalls}
	switch {
	case m.Finish == transcript.FinishLength:
		reply.Finish = transcript.FinishLength
	case len(m.ToolCalls) > 0:
		reply.Finish = transcript.FinishToolCalls
	default:
		reply.Finish = transcript.FinishStop
	}
	taken := map[string]bool{"": true}
	for i := range reply.ToolCalls {
		call := &reply.ToolCalls[i]
		if taken[call.ID] {
			call.ID = "call_" + rand.Text()
		}
		taken[call.ID] = true
	}
	if len(m.Opaque) > 0 {
		reply.Opaque = append(seal(signer), m.Opaque...)
	}
	return reply
}

// signer is whose opaque data a model makes and is shown. A fallback's is its own, since
// one provider, such as a router, may serve models that refuse each other's signatures.
func (r Ref) signer() string {
	if r.standsIn {
		return r.String()
	}
	return r.Provider
}

// seal is the prefix that marks opaque data as one signer's. It is stored with
// the data, so it holds across restarts and changes of model.
func seal(signer string) []byte { return []byte(signer + "\x00") }

// unseal returns messages with only the opaque data that this signer made, as it made it.
func unseal(signer string, messages []transcript.Message) []transcript.Message {
	if !slices.ContainsFunc(messages, func(m transcript.Message) bool { return len(m.Opaque) > 0 }) {
		return messages
	}
	messages = slices.Clone(messages)
	prefix := seal(signer)
	for i := range messages {
		data, own := bytes.CutPrefix(messages[i].Opaque, prefix)
		if !own {
			data = nil
		}
		messages[i].Opaque = data
	}
	return messages
}

// EstimateInput guesses the tokens of a request, at four characters each.
func EstimateInput(request provider.Request) int64 {
	n := utf8.RuneCountInString(request.System)
	for _, message := range request.Messages {
		n += characters(message)
	}
	for _, tool := range request.Tools {
		n += utf8.RuneCountInString(tool.Name) + utf8.RuneCountInString(tool.Description) + utf8.RuneCount(tool.Schema)
	}
	return tokens(n)
}

func characters(m transcript.Message) int {
	n := utf8.RuneCountInString(m.Text) + utf8.RuneCountInString(m.Reasoning)
	for _, call := range m.ToolCalls {
		n += utf8.RuneCountInString(call.Name) + utf8.RuneCountInString(call.Arguments)
	}
	return n
}

func tokens(characters int) int64 { return int64(characters+3) / 4 }
