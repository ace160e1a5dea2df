package session

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc"

	"reeve/host/policy"
	"reeve/host/sandbox"
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/transcript"
	"reeve/sdk/engine"
	"reeve/sdk/provider"
)

// maxAgentCrashes is how often a turn goes on after its outside agent has died at work.
const maxAgentCrashes = 2

// errOtherSandbox ends an agent whose session is no longer allowed what it was spawned with.
var errOtherSandbox = errors.New("the agent needs another sandbox")

// outside is one life of an outside agent, which brings its own model and runs its
// own tools. It is the engine.WrapperHost of that time.
type outside struct {
	*session
	job   context.Context // outlives the agent
	trust sandbox.Trust
	agent *sandbox.Agent

	mu              sync.Mutex // guards the journal too
	next            *entry     // the reply being written
	text, reasoning strings.Builder
	held            provider.Delta // their ends that are not streamed yet
	calls           map[string]*outsideCall
	usage           transcript.Usage
	cost            *float64
}

// wraps reports whether the session's engine wraps an outside agent.
func (s *session) wraps() bool { return s.Config.Engines[s.Route.Engine].Wraps() }

// outsideTurn has a wrapper drive the transcript to an answer. Each time that its
// agent starts, it is told the story so far.
func (s *session) outsideTurn(ctx context.Context, conn grpc.ClientConnInterface) (string, error) {
	if last := s.log.entries[len(s.log.entries)-1].forEngine(); last.IsAnswer() {
		return last.Text, nil
	}
	if err := s.checkEnforceable(); err != nil {
		return "", err
	}
	s.Route.Model = ownModel(s.Route.Engine)
	for crashes := 0; ; {
		o := &outside{session: s, job: ctx, trust: s.agentTrust(), next: s.newEntry(engine.Reply), calls: map[string]*outsideCall{}}
		answer, crashed, err := o.live(conn)
		if crashed && crashes < maxAgentCrashes {
			crashes++
			s.Log.Warn("an outside agent died during a turn", "engine", s.Route.Engine, "session", s.ID, "error", err)
		} else if !errors.Is(err, errOtherSandbox) {
			return answer, err
		}
	}
}

// checkEnforceable catches what no plan showed: the tools of a prompt, the limits
// of a sub-agent's parent, and an engine that was another when the run started.
func (s *session) checkEnforceable() error {
	authority := s.authority()
	members := policy.Unenforceable(&authority.Permissions)
	if len(authority.TakenAway) > 0 {
		members = append(members, "allowedTools")
	}
	// An override can bring custom at any time. It then binds the calls that the agent asks about.
	members = slices.DeleteFunc(members, func(member string) bool { return member == "mode" })
	if s.profile.Tools != nil {
		members = append(members, "the tools of the profile "+s.Route.Agent)
	}
	if len(members) > 0 {
		return s.failure(plan.FailPolicy, "engine %q runs its own tools, and cannot enforce %s", s.Route.Engine, strings.Join(members, ", "))
	}
	return nil
}

// agentTrust is the sandbox for an agent and all that it runs, asked about or not.
func (s *session) agentTrust() sandbox.Trust {
	switch authority := s.authority(); {
	case authority.ReadOnly():
		return sandbox.Contained
	case authority.Mode == plan.ModeFull:
		return sandbox.Approved
	}
	return sandbox.Confined
}

// live returns once nothing is left of the agent. crashed says that it died after it had begun to work.
func (o *outside) live(conn grpc.ClientConnInterface) (answer string, crashed bool, err error) {
	if err := o.Owner.Admit(false); err != nil {
		return "", false, err
	}
	answer, err = engine.NewWrapperClient(conn).Wrap(o.job, engine.Assignment{
		Transcript: o.log.forEngine(), Instructions: o.systemPrompt(o.trust == sandbox.Contained), Workspace: o.Workspace.Dir(),
	}, o)
	if o.agent != nil {
		_, gaveUp := errors.AsType[*engine.Error](err)
		crashed = o.agent.Wait() && gaveUp && len(o.calls) > 0
	}
	o.reportCutOff(false)

	var writes []store.Write
	if answer = o.clean(answer); err == nil {
		reply := o.takeReply()
		reply.Message.Text, reply.Message.Finish, reply.Usage, reply.Cost = answer, transcript.FinishStop, o.usage, o.cost
		writes = append(writes, o.log.add(reply))
	}
	usage := api.Usage{InputTokens: o.usage.Input, OutputTokens: o.usage.Output, Cost: o.cost}
	if over := o.Owner.Record(Reply{Usage: usage, Provider: o.Route.Model.Provider}, writes...); over != nil {
		return "", false, over
	}
	return answer, crashed, err
}

// Spawn implements engine.WrapperHost.
func (o *outside) Spawn(ctx context.Context) (io.ReadWriter, error) {
	err := o.Lane.Commit() // so that after a crash it is known that an agent may have been at work
	if err != nil {
		return nil, err
	}
	if o.trust != sandbox.Contained {
		o.Owner.BeforeChange(ctx)
	}
	if o.agent, err = o.Sandbox.Spawn(ctx, o.toolSession().Scope, o.trust, o.Config.Engines[o.Route.Engine]); err != nil {
		return nil, o.failure(plan.FailEnvironment, "engine %q: %v", o.Route.Engine, err)
	}
	return o.agent, nil
}
