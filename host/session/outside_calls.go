package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"reeve/host/clip"
	"reeve/host/inbox"
	"reeve/host/policy"
	"reeve/host/store"
	"reeve/host/tools"
	"reeve/schema/api"
	"reeve/schema/strict"
	"reeve/schema/transcript"
	"reeve/sdk/engine"
	"reeve/sdk/provider"
)

// What is kept of an outside agent's activity, in bytes.
const (
	maxOutsideArguments = 256 << 10
	maxOutsideOutput    = 50 << 10
	maxOutsideLabel     = 120
)

var errWithdrawn = errors.New("the agent went on without an answer")

// outsideCall is a recorded call of an outside agent. Each has a reply of its own,
// since nothing says which calls one reply of the agent's model made.
type outsideCall struct {
	reply *entry
	// withdraw closes the request about the call, if there is one.
	withdraw context.CancelCauseFunc
}

// Note implements engine.WrapperHost.
func (o *outside) Note(_ context.Context, a engine.Activity) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.Owner.Alive()
	if a.Nudge != "" {
		var writes []store.Write // together, or after a crash the reply would pass for an answer
		if o.text.Len()+o.reasoning.Len() > 0 {
			writes = append(writes, o.log.add(o.takeReply()))
		}
		o.Lane.Queue(append(writes, o.log.add(o.userMessage(engine.Nudge, clip.Head(o.clean(a.Nudge), engine.MaxNudge))))...)
		o.next = o.newEntry(engine.Reply)
	}
	if o.text.Len()+len(a.Text)+o.reasoning.Len()+len(a.Reasoning) > provider.MaxReplyBytes {
		return &engine.Error{Cause: engine.ReplyTooLong, Message: fmt.Sprintf("the agent wrote more than %d MiB in one reply", provider.MaxReplyBytes>>20)}
	}
	o.text.WriteString(a.Text)
	o.reasoning.WriteString(a.Reasoning)
	o.stream(a.Text, a.Reasoning)
	o.count(a.Usage, a.Cost)
	if a.Call == nil {
		return nil
	}
	c := o.recordCall(*a.Call)
	if r := a.Result; r != nil {
		o.settle(c, &result{Outcome: engine.Ran, Output: clip.Head(o.clean(r.Output), maxOutsideOutput), IsError: r.IsError, Title: o.label(a.Call.Title)})
		c.withdraw(errWithdrawn)
	}
	return o.checkTrust()
}

// stream shows more of the reply. Unlike a model of reeve's, the agent's can read a
// key and then spell it over several pieces.
func (o *outside) stream(text, reasoning string) {
	var safe provider.Delta
	safe.Text, o.held.Text = o.Redact.Piece(o.held.Text + text)
	safe.Reasoning, o.held.Reasoning = o.Redact.Piece(o.held.Reasoning + reasoning)
	o.watch(o.next).Delta(safe)
}

func (o *outside) checkTrust() error {
	if o.agentTrust() != o.trust {
		return errOtherSandbox
	}
	return nil
}

// count takes no figure that would lower what a run has spent.
func (o *outside) count(u transcript.Usage, cost *float64) {
	o.usage.Input += max(u.Input, 0)
	o.usage.Output += max(u.Output, 0)
	o.usage.Reasoning += max(u.Reasoning, 0)
	o.usage.CacheRead += max(u.CacheRead, 0)
	o.usage.CacheWrite += max(u.CacheWrite, 0)
	if cost != nil && *cost >= 0 && !math.IsInf(*cost, 0) {
		o.cost = cost
	}
}

func (o *outside) label(text string) string { return strict.Cut(o.clean(text), maxOutsideLabel) }

// takeReply returns what the agent has written since its last call, and begins anew.
func (o *outside) takeReply() *entry {
	reply := o.next
	if o.held.Text != "" || o.held.Reasoning != "" {
		o.watch(reply).Delta(o.held)
		o.held = provider.Delta{}
	}
	reply.Message = transcript.Message{Role: transcript.Assistant, Text: o.clean(o.text.String()), Reasoning: o.clean(o.reasoning.String())}
	reply.Completed = now()
	o.next, o.text, o.reasoning = o.newEntry(engine.Reply), strings.Builder{}, strings.Builder{}
	return reply
}

// recordCall returns the record of a call, made now if it is new. The call counts
// as started, since the agent may make it without asking.
func (o *outside) recordCall(call engine.AgentCall) *outsideCall {
	if known := o.calls[call.ID]; known != nil {
		return known
	}
	arguments := "{}"
	if call.Arguments != "" && len(call.Arguments) <= maxOutsideArguments {
		arguments = o.clean(call.Arguments)
	}
	reply := o.takeReply()
	reply.Message.Finish = transcript.FinishToolCalls
	reply.Message.ToolCalls = []transcript.ToolCall{{ID: api.NewID("call_"), Name: o.label(cmp.Or(call.Name, "tool")), Arguments: arguments}}
	added := o.log.add(reply)
	reply.calls[0].start = &start{Time: now(), Title: o.label(call.Title)}
	o.Lane.Queue(added, o.log.write(reply.index, stepStart, 0, reply.calls[0].start))
	o.calls[call.ID] = &outsideCall{reply: reply, withdraw: func(error) {}}
	return o.calls[call.ID]
}

// settle gives a call its result, unless it has one: a denial stands, however the agent words it later.
func (o *outside) settle(c *outsideCall, r *result) {
	if state := c.reply.calls[0]; state.result == nil {
		r.Started, r.Ended = state.start.Time, now()
		o.Lane.Queue(o.log.finish(c.reply.index, 0, r))
		o.Owner.Progress()
	}
}

// Authorize implements engine.WrapperHost.
func (o *outside) Authorize(life context.Context, call engine.AgentCall) (engine.Verdict, error) {
	ctx, withdraw := context.WithCancelCause(life)
	defer withdraw(nil)
	o.mu.Lock()
	c := o.recordCall(call)
	c.withdraw = withdraw
	o.mu.Unlock()
	o.Owner.Alive()

	judged, denial := o.judge(call)
	var feedback bool
	err := o.checkTrust()
	if err == nil && denial == nil && judged.Decision.Action == policy.Ask {
		if denial, feedback, err = o.ask(ctx, c, call); err == nil && denial == nil {
			err = o.checkTrust()
		}
	} else if err == nil && denial == nil && judged.Changing {
		err = o.Lane.Commit()
	}
	if err != nil {
		denial = notRun(engine.Skipped, endedFirst)
	}
	if denial == nil {
		return engine.Verdict{}, nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.settle(c, denial)
	if errors.Is(err, errWithdrawn) {
		err = nil
	}
	return engine.Verdict{Denial: new(denial.forEngine()), Feedback: feedback}, err
}

// judge returns the call as judged under today's authority, or else why it cannot run.
func (o *outside) judge(call engine.AgentCall) (*tools.Call, *result) {
	current := o.toolSession()
	current.Grants = o.grants()
	return admitted(o.Tools.JudgeOutside(current, call))
}

// ask puts a call to a person, and returns no denial if it may run.
func (o *outside) ask(ctx context.Context, c *outsideCall, call engine.AgentCall) (denial *result, feedback bool, err error) {
	o.asking.Lock()
	defer o.asking.Unlock()
	if ctx.Err() != nil {
		return nil, false, context.Cause(ctx)
	}
	shown, denial := o.judge(call) // the answer about another call may have settled this one
	if denial != nil || shown.Decision.Action == policy.Run {
		return denial, false, o.Lane.Commit()
	}
	ref := c.reply.toolRef(0)
	answer, err := o.await(ctx, o.permissionAsk(shown, ref), ref, inbox.Waiter{
		Record: func(answer inbox.Answer) []store.Write {
			if answer.Permission.Reply == api.ReplyAlways {
				return o.grant(shown.Decision.Always)
			}
			return nil
		},
		Answered: func() { o.Owner.Asking(-1) },
	})
	switch {
	case err != nil:
		if o.job.Err() == nil { // the job goes on, and no longer waits
			o.Owner.Asking(-1)
		}
		return nil, false, err
	case answer.Permission.Reply == api.ReplyReject:
		return o.rejection(answer.Permission.Message), !strict.Blank(answer.Permission.Message), nil
	}
	_, denial = o.judge(call) // the workspace or the run's permissions may have changed while the person thought
	return denial, false, nil
}
