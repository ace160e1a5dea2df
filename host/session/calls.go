package session

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"reeve/host/policy"
	"reeve/host/sandbox"
	"reeve/host/store"
	"reeve/host/tools"
	"reeve/schema/plan"
	"reeve/schema/transcript"
	"reeve/sdk/engine"
	"reeve/sdk/proto"
)

// maxTogether is how many calls of one session run at once.
const maxTogether = 4

// What a model is told of a call that has no result of its own.
const (
	cutOff         = "This call was interrupted after it had started, so its outcome is unknown: it may have had all, some or none of its effect. Check the current state before you repeat it."
	cutShort       = "This call did not run, because the reply that made it was cut off by the output limit."
	afterRejection = "This call did not run, because the user rejected an earlier call of the same reply."
	endedFirst     = "This call did not run, because the turn ended first."
)

// isConcurrent reports whether an engine may ask for a call together with others.
func isConcurrent(c transcript.ToolCall) bool {
	return slices.Contains([]string{"read", "glob", "grep", "webfetch", taskToolName}, c.Name)
}

// CallTools implements engine.Host.
func (s *session) CallTools(ctx context.Context, index int, calls ...int) ([]engine.Result, error) {
	reply := s.log.entry(index)
	if err := checkCalls(reply, index, calls); err != nil {
		return nil, err
	}
	open := slices.DeleteFunc(slices.Clone(calls), func(n int) bool { return reply.calls[n].result != nil })
	var err error
	if len(open) == 0 {
		err = s.accept()
	} else {
		s.fruitless = 0
		err = s.runGroup(ctx, index, open)
	}
	if err != nil {
		return nil, err
	}
	results := make([]engine.Result, len(calls))
	for i, n := range calls {
		results[i] = reply.calls[n].result.forEngine()
	}
	return results, nil
}

func checkCalls(reply *entry, index int, calls []int) error {
	var concurrent []bool
	if reply != nil {
		concurrent = proto.Each(reply.Message.ToolCalls, isConcurrent)
	}
	return engine.CheckCalls(index, calls, concurrent)
}

// runGroup makes calls that may run together, but a sub-agent that can write waits
// for those before it, and those after it wait for it.
func (s *session) runGroup(ctx context.Context, index int, calls []int) error {
	for len(calls) > 0 {
		together := len(calls)
		if writer := slices.IndexFunc(calls, func(n int) bool { return s.startsWriter(s.log.entries[index].Message.ToolCalls[n]) }); writer >= 0 {
			together = max(writer, 1)
		}
		if err := s.runTogether(ctx, index, calls[:together]); err != nil {
			return err
		}
		calls = calls[together:]
	}
	return nil
}

func (s *session) runTogether(ctx context.Context, index int, calls []int) error {
	if len(calls) == 1 {
		return s.runCall(ctx, index, calls[0])
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxTogether)
	outages := make([]error, len(calls))
	for i, n := range calls {
		group.Go(func() error {
			err := s.runCall(ctx, index, n)
			if _, down := errors.AsType[*Outage](err); down { // it must not cut off the other calls
				outages[i], err = err, nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return cmp.Or(outages...)
}

// runCall makes one call and queues its result.
func (s *session) runCall(ctx context.Context, index, n int) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c := &invocation{session: s, index: index, n: n}
	r, err := c.attempt(ctx)
	if err != nil {
		return err
	}
	if r != c.recorded {
		s.Lane.Queue(s.log.finish(index, n, r))
	}
	s.Owner.Alive()
	s.Owner.Progress()
	return nil
}

// invocation is one tool call being made. The session's own tools find it in their context.
type invocation struct {
	*session
	index, n int
	// recorded is a result that was committed with a person's answer.
	recorded *result
	// interrupted is why the call has no result, and the turn cannot go on.
	interrupted error
}

type invocationKey struct{}

func invocationOf(ctx context.Context) *invocation { return ctx.Value(invocationKey{}).(*invocation) }

func (c *invocation) reply() *entry { return c.log.entries[c.index] }

func (c *invocation) started() bool { return c.reply().calls[c.n].start != nil }

// judge prepares the call under today's authority. A result says why it cannot run.
func (c *invocation) judge() (*tools.Call, *result) {
	if c.log.rejected(c.index) {
		return nil, notRun(engine.Skipped, afterRejection)
	}
	current := c.toolSession()
	current.Grants = c.grants()
	call, r := admitted(c.Tools.Prepare(current, c.reply().Message.ToolCalls[c.n]))
	if r == nil && call.Changing && call.Path != "" && c.Owner.Protects(call.Path) {
		return nil, refused("the plan protects this file (contract.protect), so the work would be rejected. Do the task without changing it.")
	}
	return call, r
}

// admitted returns a judged call if it may run or ask, and otherwise its result.
func admitted(call *tools.Call, err error) (*tools.Call, *result) {
	switch {
	case err != nil:
		return nil, notRun(engine.Malformed, err.Error())
	case call.Decision.Action != policy.Run && call.Decision.Action != policy.Ask:
		return nil, refused(call.Decision.Reason)
	}
	return call, nil
}

// attempt judges the call, asks a person if it must, and runs it if it may.
func (c *invocation) attempt(ctx context.Context) (*result, error) {
	if name := c.reply().Message.ToolCalls[c.n].Name; c.Tools.IsRemote(name) {
		if c.Tools.AwaitRemote(ctx, c.toolSession(), name); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	call, r := c.judge()
	var err error
	if r == nil && call.Decision.Action == policy.Ask && !c.started() {
		call, r, err = c.askPermission(ctx)
	}
	if r != nil || err != nil {
		return r, err
	}

	if authority := c.authority(); call.Changing && !authority.ReadOnly() {
		if c.Owner.BeforeChange(ctx); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	began := now()
	if call.Changing && !c.started() {
		err = c.log.start(c.index, c.n, &start{Time: began, Title: call.Title})
	} else {
		err = c.log.sync()
	}
	if err != nil {
		return nil, err
	}
	done := call.Run(context.WithValue(ctx, invocationKey{}, c))
	switch {
	case c.recorded != nil || c.interrupted != nil:
		return c.recorded, c.interrupted
	case done.IsError && ctx.Err() != nil:
		// The error is the interruption's, not the tool's: leave the call as a crash would.
		return nil, context.Cause(ctx)
	}
	return &result{
		Outcome: engine.Ran, Output: done.Output, IsError: done.IsError,
		Title: done.Title, Metadata: done.Metadata, Started: began, Ended: now(),
	}, nil
}

func refused(reason string) *result { return notRun(engine.Refused, "This call was refused: "+reason) }

func notRun(outcome engine.Outcome, why string) *result {
	at := now()
	return &result{Outcome: outcome, Output: why, IsError: true, Started: at, Ended: at}
}

// reportCutOff gives a result to each call that started and has none, so that it
// is never run again. A call that had not started stays open, to be judged afresh.
// So does a sub-agent's, if the session is resuming: the sub-agent resumes too.
func (s *session) reportCutOff(resuming bool) {
	for index, reply := range s.log.entries { // an outside agent's calls overlap
		for n, c := range reply.calls {
			if c.start != nil && c.result == nil && (!resuming || s.wraps() || reply.Message.ToolCalls[n].Name != taskToolName) {
				r := notRun(engine.Unknown, cutOff)
				r.Title, r.Started = c.start.Title, c.start.Time
				s.Lane.Queue(s.log.finish(index, n, r))
			}
		}
	}
}

// closeCalls gives every open call a result, since its turn is over.
func (s *session) closeCalls() {
	s.reportCutOff(false)
	if writes := s.skipOpenCalls(endedFirst); len(writes) > 0 {
		s.Lane.Queue(writes...)
	}
}

func (s *session) skipOpenCalls(why string) (writes []store.Write) {
	index, open := s.log.openCalls()
	for _, n := range open {
		writes = append(writes, s.log.finish(index, n, notRun(engine.Skipped, why)))
	}
	return writes
}

// authority is what the session may do at this moment.
func (s *session) authority() policy.Authority {
	authority := s.Owner.Authority()
	authority.Mode = plan.Lowest(authority.Mode, s.profile.Permission)
	return authority
}

// toolSession is the session as the tools see it at this moment, less its grants.
func (s *session) toolSession() tools.Session {
	return tools.Session{
		ID: s.ID, Scope: sandbox.Scope{ProjectID: s.ProjectID, Workspace: s.Workspace.Dir(), TmpDir: s.Sandbox.TmpDir(s.ID), Env: s.Env},
		Files: s.Workspace, Worktree: s.Worktree, Auditor: s.Auditor, Child: s.parent != nil, Standalone: s.standalone, Checks: s.Checks,
		ProfileName: s.Route.Agent, Profile: s.profile, Authority: s.authority(), Redact: s.Redact,
	}
}
