package service

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"reeve/host/run"
	"reeve/host/session"
	"reeve/host/worktree"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
)

// preparation is all that can be known of a run before it starts.
type preparation struct {
	preview api.Preview
	grant   plan.Mode
	routes  map[string]session.Route
	source  *worktree.Source // nil if the plan asks for no worktree
	// obstacles are the reasons why it cannot start.
	obstacles []string
}

func (p *preparation) warn(format string, args ...any) {
	p.preview.Warnings = appendNew(p.preview.Warnings, fmt.Sprintf(format, args...))
}

func (p *preparation) refuse(format string, args ...any) {
	p.obstacles = append(p.obstacles, fmt.Sprintf(format, args...))
	p.warn("cannot start: "+format, args...)
}

// fateOfAsking says what becomes of calls that need approval.
func (p *preparation) fateOfAsking() string {
	if p.preview.Unattended {
		return "will be refused"
	}
	return "will stop to ask"
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (s *Service) prepare(ctx context.Context, c Call, doc *plan.Document, asked plan.Mode) *preparation {
	native, size := doc.Plan, doc.Plan.Size()
	p := &preparation{grant: s.grant(c, asked), preview: api.Preview{
		PhaseCount: size.Phases, TaskCount: size.Tasks, TaskUpperBound: size.UpperBound, NodeCount: size.Nodes,
		MaxConcurrency: min(s.config.Limits.ConcurrentTasks, cmp.Or(native.MaxConcurrent, size.UpperBound)),
		MaxFanOut:      cmp.Or(doc.MaxFanOut, size.UpperBound),
		PlanHash:       doc.Hash, Checks: append(run.Setups(native), run.Commands(native)...), Warnings: slices.Clone(doc.Warnings),
		Params: native.Values(), Protect: native.Contract.Protected(),
	}}
	p.preview.Permission = run.WorkMode(native, p.grant)
	p.preview.Unattended = native.Unattended && p.preview.Permission != plan.ModeAsk
	if budget := native.Budget; budget != nil {
		p.preview.EstimatedTokenLimit, p.preview.EstimatedCostLimit = budget.MaxTokens, budget.MaxCost
	}
	for i := range native.Tasks {
		if task := &native.Tasks[i]; task.Kind == plan.KindHuman {
			p.preview.Gates = append(p.preview.Gates, cmp.Or(task.Gate, task.Label))
		}
	}
	if native.MaxConcurrent > p.preview.MaxConcurrency {
		p.warn("the plan asks for %d tasks at once, and gets %d (limits.concurrent_tasks)", native.MaxConcurrent, p.preview.MaxConcurrency)
	}
	p.describePermissions(native, asked, s.Sessions.Tools.Has)
	s.route(p, native)
	if len(p.preview.Checks) > 0 && p.grant == plan.ModePlan {
		p.refuse("the plan has checks or a setup, which may write, and the run is granted only the permission plan")
	}
	if run.AsksToRunCommands(native, p.grant, s.Sandbox.Off()) {
		p.warn("commands that can change files %s; to have them run, use a worktree, allow them by rules, or grant the permission full", p.fateOfAsking())
	}
	if full := s.runner.QueueFull(c.Project.ID, native); full != nil {
		p.refuse("%v", full)
	}
	s.findSource(ctx, c, p, native)
	s.checkProtected(ctx, c, p, native.Contract.Protected())
	if s.Sandbox.Off() {
		p.warn("the sandbox is off (sandbox.mode): commands can read and change all that you can")
	}
	return p
}

// grant is the most that a run started now may do.
func (s *Service) grant(c Call, asked plan.Mode) plan.Mode {
	limit := s.config.Permission
	if limit == "" && (!c.Local || asked == "") {
		limit = plan.ModeEdits
	}
	return plan.Lowest(limit, asked, c.cap)
}

// layers yields the settings of the plan and of each task and template.
func layers(p *plan.Plan) iter.Seq[*plan.Template] {
	return func(yield func(*plan.Template) bool) {
		if !yield(&plan.Template{Routing: p.Routing}) {
			return
		}
		for i := range p.Tasks {
			task := &p.Tasks[i]
			if !yield(&task.Template) || task.Map != nil && !yield(&task.Map.TaskTemplate) {
				return
			}
		}
	}
}

func (p *preparation) describePermissions(native *plan.Plan, asked plan.Mode, isTool func(string) bool) {
	clamped := func(mode plan.Mode) {
		if mode != "" && plan.Lowest(mode, p.grant) != mode {
			p.warn("the permission %s is lowered to %s, the most that this run is granted", mode, p.grant)
		}
	}
	clamped(asked)
	var writes, sends, approves bool
	unknown := map[string]bool{}
	for layer := range layers(native) {
		clamped(layer.Permission)
		names := layer.AllowedTools
		if permissions := layer.Permissions; permissions != nil {
			writes = writes || isTrue(permissions.AllowEdits) || isTrue(permissions.AllowMutatingCommands)
			sends = sends || isTrue(permissions.AllowExternalSend)
			approves = approves || len(permissions.ApprovalRequiredFor) > 0
			names = slices.Concat(names, permissions.AllowedTools)
		}
		for _, name := range names {
			if !isTool(plan.ToolName(name)) && !unknown[name] && len(unknown) < strict.MaxIssues {
				unknown[name] = true
				p.warn("allowedTools names %s, which is no tool", strict.Quote(name))
			}
		}
	}
	for _, class := range []struct {
		name    string
		present bool
	}{{"filesystem-or-shell", writes}, {"external-send", sends}, {"approval-required", approves}} {
		if class.present {
			p.preview.SideEffectClasses = append(p.preview.SideEffectClasses, class.name)
		}
	}
}

func isTrue(flag *bool) bool { return flag != nil && *flag }

// route resolves the engine, profile and model of each task and of the auditor.
func (s *Service) route(p *preparation, native *plan.Plan) {
	p.routes = map[string]session.Route{}
	refused := map[string]bool{}
	keep := func(id, who string, route session.Route, err error) {
		if err == nil {
			p.routes[id] = route
			s.describeWrapper(p, route)
			for _, model := range route.Models() {
				p.preview.Models = appendNew(p.preview.Models, model.String())
			}
		} else if !refused[err.Error()] && len(refused) < strict.MaxIssues {
			refused[err.Error()] = true
			p.refuse("%s: %v", who, err)
		}
	}
	for i := range native.Tasks {
		if task := &native.Tasks[i]; task.Kind == plan.KindAgent || task.Kind == plan.KindMap {
			route, err := s.taskRoute(native, task)
			keep(task.ID, "task "+task.Label, route, err)
		}
	}
	if len(run.Audited(native.Contract)) > 0 {
		route, err := s.Sessions.AuditRoute(native.Routing)
		keep("", "the auditor", route, err)
	}
}

// taskRoute returns the route of an agent task or of a map's children, and none for another kind.
func (s *Service) taskRoute(native *plan.Plan, task *plan.Task) (session.Route, error) {
	switch task.Kind {
	case plan.KindAgent:
		return s.Sessions.Route(task.Routing, native.Routing)
	case plan.KindMap:
		return s.Sessions.Route(task.Map.TaskTemplate.Routing, task.Routing, native.Routing)
	}
	return session.Route{}, nil
}
