package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/host/config"
	"reeve/host/policy"
	"reeve/host/tools"
	"reeve/schema/plan"
	"reeve/schema/strict"
	"reeve/schema/transcript"
	"reeve/sdk/engine"
)

const taskToolName = "task"

type taskArguments struct {
	Description string `json:"description" maxLength:"256"`
	Prompt      string `json:"prompt" notBlank:"true"`
	Profile     string `json:"subagent_type"`
}

func taskTool(cfg *config.Config) tools.Tool {
	var offered, lines []string
	for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
		if profile := cfg.Agents[name]; !profile.Hidden && profile.Mode != "primary" {
			offered, lines = append(offered, name), append(lines, "- "+name+": "+profile.Description)
		}
	}
	return tools.Tool{
		Name: taskToolName,
		Description: "Hand a piece of work to a sub-agent in this workspace, and get its final message. It sees only your prompt, so say everything it needs. " +
			"Read-only sub-agents that you start in one reply run together. The types:\n" + strings.Join(lines, "\n"),
		Schema: `{"type":"object","properties":{"description":{"type":"string","description":"The work, in a few words"},` +
			`"prompt":{"type":"string"},"subagent_type":{"type":"string"}},"required":["description","prompt","subagent_type"]}`,
		Plan: func(r *tools.Request) (tools.Work, error) {
			var args taskArguments
			if err := r.Decode(&args); err != nil {
				return tools.Work{}, err
			}
			if !slices.Contains(offered, args.Profile) {
				return tools.Work{}, fmt.Errorf("there is no subagent_type %s; the types are [%s]", strict.Quote(args.Profile), strings.Join(offered, ", "))
			}
			return tools.Work{
				Subject: policy.Call{Target: args.Profile}, Title: args.Profile + ": " + args.Description,
				Preview: func() (tools.Preview, error) { return tools.Preview{Detail: args.Prompt}, nil },
				Run: func(ctx context.Context, _ policy.Decision) (tools.Result, error) {
					return invocationOf(ctx).delegate(ctx, args)
				},
			}, nil
		},
	}
}

// startsWriter reports whether a call would start a sub-agent that may change the workspace.
func (s *session) startsWriter(call transcript.ToolCall) bool {
	if call.Name != taskToolName || s.authority().ReadOnly() {
		return false
	}
	var args taskArguments
	return json.Unmarshal([]byte(call.Arguments), &args) != nil || s.Config.Agents[args.Profile].Permission != plan.ModePlan
}

// delegate runs a sub-agent. Its id follows from the call, so that after a restart the same one goes on.
func (c *invocation) delegate(ctx context.Context, args taskArguments) (tools.Result, error) {
	profile := c.Config.Agents[args.Profile]
	job := c.Job
	job.ID, job.Title, job.Prompt = fmt.Sprintf("%s_%d_%d", c.ID, c.index, c.n), args.Description, args.Prompt
	job.Topic, job.Unheard = "", nil
	job.Resume, job.Review, job.Owner = c.started(), nil, childOwner{c.Owner, c.session}
	job.Route.Agent, job.Route.Engine = args.Profile, cmp.Or(profile.Engine, c.Route.Engine)
	if len(profile.Model) > 0 {
		refs, err := c.Models.Resolve(profile.Model...)
		if err != nil {
			return tools.Result{}, err
		}
		job.Route.Model, job.Route.Fallbacks = refs[0], refs[1:]
	}
	if !job.Resume {
		if refusal := c.Owner.Delegate(c.depth() + 1); refusal != "" {
			c.recorded = refused(refusal)
			c.Lane.Queue(c.log.finish(c.index, c.n, c.recorded))
			return tools.Result{}, nil
		}
		if c.interrupted = c.log.start(c.index, c.n, &start{Time: now(), Title: args.Description}); c.interrupted != nil {
			return tools.Result{}, nil
		}
	}
	child := c.manager.newSession(job)
	child.parent, child.probing = c.session, c.probing

	done, err := child.work(ctx)
	result := tools.Result{Output: done.Text, Metadata: map[string]any{"sessionId": job.ID}}
	if failure, ok := errors.AsType[*Failure](err); ok {
		result.Output, result.IsError = "The sub-agent failed: "+failure.Reason, true
	} else if errors.Is(err, ErrInterrupted) {
		c.interrupted = engine.ErrLost
	} else {
		c.interrupted = err
	}
	return result, nil
}

func (s *session) depth() int64 {
	if s.parent == nil {
		return 1
	}
	return s.parent.depth() + 1
}

// childOwner gives a sub-agent its parent's budget, and no more than its parent's authority.
type childOwner struct {
	Owner
	parent *session
}

func (o childOwner) Authority() policy.Authority {
	authority := o.parent.authority()
	authority.Inherited = append(slices.Clip(authority.Inherited), o.parent.profile.Rules)
	if tools := o.parent.profile.Tools; tools != nil {
		authority.Permissions = plan.Combine(&authority.Permissions, &plan.Permissions{Mode: plan.PermissionsNormal, AllowedTools: tools})
	}
	return authority
}
