package session

import (
	"context"
	"time"

	"reeve/host/models"
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/transcript"
	"reeve/sdk/engine"
	"reeve/sdk/proto"
	"reeve/sdk/provider"
)

// accept counts a request of the engine, and ends a loop that gets nowhere.
func (s *session) accept() error {
	if s.fruitless++; s.fruitless > engine.MaxFruitless {
		return violation("it made %d requests in a row that achieved nothing", engine.MaxFruitless)
	}
	return nil
}

// acceptEntry is accept for a request that adds to the transcript.
func (s *session) acceptEntry() error {
	if index, open := s.log.openCalls(); len(open) > 0 {
		return violation("it went on while call %d of entry %d had no result", open[0], index)
	}
	return s.accept()
}

// Say implements engine.Host.
func (s *session) Say(_ context.Context, text string) (engine.Entry, error) {
	if err := s.acceptEntry(); err != nil {
		return engine.Entry{}, err
	}
	if err := engine.CheckNudge(text); err != nil {
		return engine.Entry{}, err
	}
	nudge := s.userMessage(engine.Nudge, text)
	s.Lane.Queue(s.log.add(nudge))
	return nudge.forEngine(), nil
}

// Complete implements engine.Host.
func (s *session) Complete(ctx context.Context, request engine.Request) (engine.Entry, error) {
	call, err := s.modelRequest(ctx, request)
	if err != nil {
		return engine.Entry{}, err
	}
	if !request.Aside && s.hear() {
		return engine.Entry{}, errSteered
	}
	if !s.Unlimited && s.steps >= s.profile.MaxSteps {
		return engine.Entry{}, s.failure(plan.FailBudget, "the agent gave no answer in %d model calls (max_steps)", s.profile.MaxSteps)
	}
	if err := s.log.sync(); err != nil {
		return engine.Entry{}, err
	}
	if err := s.Owner.Admit(s.model.Price != nil); err != nil {
		return engine.Entry{}, err
	}

	reply := s.newEntry(engine.Reply)
	if request.Aside {
		reply.Kind = engine.Aside
	}
	answer, err := s.callModel(ctx, call, reply)
	s.setStatus(busy)
	if err != nil {
		return engine.Entry{}, err
	}
	s.Owner.Alive()
	s.steps, s.fruitless = s.steps+1, 0

	if request.Aside {
		answer.Message.ToolCalls = nil
	}
	reply.Message, reply.Completed = s.cleanReply(answer.Message), now()
	reply.Usage, reply.Cost, reply.Memo = answer.Usage, answer.Cost, request.Memo
	err = s.record(reply)
	// The reply commits while the engine asks for its calls. A call that changes something brings a commit of its own.
	if calls := reply.Message.ToolCalls; len(calls) > 0 && isConcurrent(calls[0]) && calls[0].Name != taskToolName {
		s.log.hurry()
	}
	return reply.forEngine(), err
}

// record queues a reply with its usage. The next model call or tool call commits it.
func (s *session) record(reply *entry) error {
	writes := []store.Write{s.log.add(reply)}
	if reply.Message.Finish == transcript.FinishLength {
		writes = append(writes, s.skipOpenCalls(cutShort)...)
	}
	usage := api.Usage{InputTokens: reply.Usage.Input, OutputTokens: reply.Usage.Output, Cost: reply.Cost}
	told := Reply{Usage: usage, Provider: reply.Provider, Scripted: s.model.Scripted, Notice: reply.Notice}
	if reply.Notice != "" && s.parent == nil {
		told.ChangedTo = models.Ref{Provider: reply.Provider, Model: reply.Model}.String()
	}
	return s.Owner.Record(told, writes...)
}

// modelRequest checks an engine's request, and spells it out for the provider.
func (s *session) modelRequest(ctx context.Context, request engine.Request) (provider.Request, error) {
	if err := s.acceptEntry(); err != nil {
		return provider.Request{}, err
	}
	entries := s.log.entries
	err := request.Check(len(entries), func(i int) (engine.Kind, int) { return entries[i].Kind, len(entries[i].calls) })
	if err != nil {
		return provider.Request{}, err
	}
	current := s.toolSession()
	call := provider.Request{System: s.systemPrompt(current.Authority.ReadOnly()), Messages: s.messages(request)}
	if !request.Aside {
		s.Tools.Discover(ctx, current)
		call.Tools = s.Tools.Offered(current)
	}
	return call, nil
}

func (s *session) messages(request engine.Request) []transcript.Message {
	entries := s.log.entries
	messages := make([]transcript.Message, 0, 2*len(entries))
	positions := make([]int, len(entries)) // in messages, of each entry's first result
	end := 0                               // of the entries named so far
	for _, piece := range request.Pieces {
		if piece.Text != "" {
			messages = append(messages, transcript.Message{Role: transcript.User, Text: s.clean(piece.Text)})
			continue
		}
		messages, end = keepSteering(messages, entries[end:piece.From]), piece.To
		for i := piece.From; i < piece.To; i++ {
			if entries[i].Kind != engine.Aside && entries[i].Kind != engine.Note {
				positions[i] = len(messages) + 1
				messages = entries[i].forModel(messages)
			}
		}
	}
	if !request.Aside {
		messages = keepSteering(messages, entries[end:])
	}
	for _, r := range request.Replacements {
		messages[positions[r.Entry]+r.Call].Text = s.clean(r.Output)
	}
	return messages
}

func now() int64 { return time.Now().UnixMilli() }

func (s *session) newEntry(kind engine.Kind) *entry {
	e := &entry{
		ID: api.NewID("msg_"), Kind: kind, Created: now(),
		Agent: s.Route.Agent, Provider: s.Route.Model.Provider, Model: s.Route.Model.Model,
	}
	if kind != engine.Prompt {
		e.Prompt = s.log.entries[s.log.turnStart()].ID
	}
	return e
}

func (s *session) userMessage(kind engine.Kind, text string) *entry {
	e := s.newEntry(kind)
	e.Message = transcript.Message{Role: transcript.User, Text: s.clean(text)}
	return e
}

// clean makes text fit for a transcript. What merely looks like a secret stays,
// since an agent must be able to quote a file exactly.
func (s *session) clean(text string) string { return s.Redact.Literals(proto.Text(text)) }

func (s *session) cleanReply(m transcript.Message) transcript.Message {
	m.Text, m.Reasoning = s.clean(m.Text), s.clean(m.Reasoning)
	m.ToolCalls = proto.Each(m.ToolCalls, func(c transcript.ToolCall) transcript.ToolCall {
		return transcript.ToolCall{ID: c.ID, Name: s.clean(c.Name), Arguments: s.clean(c.Arguments)}
	})
	return m
}
