package service

import (
	"reeve/host/policy"
	"reeve/host/run"
	"reeve/host/session"
	"reeve/schema/plan"
	"reeve/schema/strict"
	v1 "reeve/schema/v1"
)

// restriction is a limit that an engine with tools of its own cannot keep.
type restriction struct{ pointer, name string }

// unenforceable returns an issue for each restriction of a plan that binds a task,
// or the auditor, whose engine cannot keep it.
func (s *Service) unenforceable(doc *plan.Document) (issues []strict.Issue) {
	if !s.config.HasWrapper() {
		return nil
	}
	reported := map[string]bool{}
	report := func(who string, route session.Route, found []restriction) {
		for _, r := range found {
			if !reported[r.pointer] && len(issues) < strict.MaxIssues {
				reported[r.pointer] = true
				issues = append(issues, strict.NewIssue(plan.CodeEngineCannotEnforce, r.pointer,
					"%s runs on the engine %q, which runs its own tools and cannot enforce %s; remove that, or use another engine", who, route.Engine, r.name))
			}
		}
	}
	native := doc.Plan
	shared := restrictions(&plan.Template{Routing: native.Routing}, "", "")
	for i := range native.Tasks {
		task, at := &native.Tasks[i], doc.TaskPointer(i)
		route, _ := s.taskRoute(native, task) // a task with no route is refused when it is started
		if !s.config.Engines[route.Engine].Wraps() {
			continue
		}
		found := restrictions(&task.Template, at, at)
		if task.Map != nil {
			found = append(found, restrictions(&task.Map.TaskTemplate, at+"/map/taskTemplate", childBudgetOwner(doc, i))...)
		}
		if s.config.Agents[route.Agent].Tools != nil {
			found = append(found, restriction{at, "the tools of the agent profile " + strict.Quote(route.Agent)})
		}
		report("task "+strict.Quote(task.Label), route, append(found, shared...))
	}
	if len(run.Audited(native.Contract)) > 0 {
		if route, _ := s.Sessions.AuditRoute(native.Routing); s.config.Engines[route.Engine].Wraps() {
			report("the auditor", route, shared)
		}
	}
	return issues
}

// restrictions lists those of one layer of settings, sent at a pointer. Its budget was sent at budgetAt.
func restrictions(layer *plan.Template, at, budgetAt string) (found []restriction) {
	if layer.AllowedTools != nil {
		found = append(found, restriction{at + "/allowedTools", "allowedTools"})
	}
	for _, member := range policy.Unenforceable(layer.Permissions) {
		name := "permissions." + member
		if member == "mode" {
			name = "custom permissions"
		}
		found = append(found, restriction{at + "/permissions/" + member, name})
	}
	if b := layer.Budget; b != nil {
		for _, member := range []struct {
			name string
			set  bool
		}{
			{"maxTurns", b.MaxTurns != nil}, {"maxTokens", b.MaxTokens != nil}, {"maxCost", b.MaxCost != nil},
			{"maxChildren", b.MaxChildren != nil}, {"maxDepth", b.MaxDepth != nil},
		} {
			if member.set {
				found = append(found, restriction{budgetAt + "/budget/" + member.name, "budget." + member.name})
			}
		}
	}
	return found
}

// childBudgetOwner points at what holds the budget of a map's children: in the v1 form, that can be the map.
func childBudgetOwner(doc *plan.Document, index int) string {
	if sent, ok := doc.Source.(*v1.Plan); ok && sent.Tasks[index-len(sent.RequiredGates)].Map.TaskTemplate.Budget == nil {
		return doc.TaskPointer(index)
	}
	return doc.TaskPointer(index) + "/map/taskTemplate"
}

// describeWrapper warns of what changes when a route's engine wraps an outside agent.
func (s *Service) describeWrapper(p *preparation, route session.Route) {
	if s.config.Engines[route.Engine].Wraps() {
		p.warn("the engine %q brings its own model and runs its own tools: a model that the plan names is not used, and only what its agent asks about is judged", route.Engine)
		if p.grant != plan.ModeFull {
			p.warn("the commands of the engine %q cannot be taken offline, so they %s even in a worktree or a read-only task; to have them run, allow them by rules or grant the permission full", route.Engine, p.fateOfAsking())
		}
	}
}
