package run

import (
	"cmp"
	"slices"

	"reeve/host/policy"
	"reeve/schema/plan"
)

// overrides is what a person has narrowed since the run started.
type overrides struct {
	mode        plan.PermissionsMode
	sessionMode string
}

// sessionModes translates the names that the API gives the modes.
var sessionModes = map[string]plan.Mode{"approval": plan.ModeAsk, "smart": plan.ModeEdits, "full_access": plan.ModeFull}

func (s *State) overrides() overrides { return overrides{s.PermissionMode, s.SessionPermissionMode} }

// Authority returns what a task's sessions may do now. taskID is "" for the auditor.
func (s *State) Authority(taskID string) policy.Authority {
	authority := s.authority(s.byID[taskID], s.overrides())
	if taskID == "" {
		// The plan's tool lists are for its tasks: an auditor that cannot look proves nothing.
		authority.Mode, authority.Permissions.AllowedTools = plan.ModePlan, nil
	}
	return authority
}

// WorkMode returns the mode that a plan's work tasks get under a grant.
func WorkMode(p *plan.Plan, grant plan.Mode) plan.Mode {
	return authorityOf(p, grant, overrides{}).Mode
}

// AsksToRunCommands reports whether some agent of a plan would have to ask before
// it runs a build or a test.
func AsksToRunCommands(p *plan.Plan, grant plan.Mode, sandboxOff bool) bool {
	for i := range p.Tasks {
		task := &p.Tasks[i]
		layers := []*plan.Template{&task.Template}
		if task.Map != nil {
			layers = append(layers, &task.Map.TaskTemplate)
		} else if task.Kind != plan.KindAgent {
			continue
		}
		authority := authorityOf(p, grant, overrides{}, layers...)
		if tools := authority.Permissions.AllowedTools; tools != nil && !slices.Contains(tools, "bash") {
			continue
		}
		worktree := p.Workspace.IsWorktree() || cmp.Or(layers[len(layers)-1].Workspace, task.Workspace).IsWorktree()
		sandboxed := authority.Mode == plan.ModePlan || authority.Mode == plan.ModeEdits && worktree
		if authority.Ceiling != plan.ModeFull && (sandboxOff || !sandboxed) || slices.Contains(authority.Permissions.ApprovalRequiredFor, "bash") {
			return true
		}
	}
	return false
}

// authority is that of t, or if t is nil of the plan alone.
func (s *State) authority(t *task, o overrides) policy.Authority {
	switch {
	case t == nil:
		return authorityOf(s.plan, s.Grant, o)
	case t.parent == nil:
		return authorityOf(s.plan, s.Grant, o, t.settings())
	default:
		return authorityOf(s.plan, s.Grant, o, &t.spec.Template, t.settings())
	}
}

// authorityOf combines the plan's settings with the layers below it.
func authorityOf(p *plan.Plan, grant plan.Mode, o overrides, layers ...*plan.Template) policy.Authority {
	ceiling, readOnly := plan.Lowest(grant, sessionModes[o.sessionMode], p.Permission), p.Workspace.IsReadOnly()
	permissions := []*plan.Permissions{p.Permissions}
	if o.mode != "" {
		permissions = append(permissions, &plan.Permissions{Mode: o.mode})
	}
	for _, layer := range layers {
		ceiling = plan.Lowest(ceiling, layer.Permission)
		readOnly = readOnly || layer.Mode == plan.AccessRead || layer.Workspace.IsReadOnly()
		permissions = append(permissions, layer.Permissions)
		if layer.AllowedTools != nil {
			permissions = append(permissions, &plan.Permissions{Mode: plan.PermissionsNormal, AllowedTools: layer.AllowedTools})
		}
	}
	authority := policy.Authority{Mode: ceiling, Ceiling: ceiling, Unattended: p.Unattended, Permissions: plan.Combine(permissions...)}
	if readOnly || authority.Permissions.Mode == plan.PermissionsReportOnly {
		authority.Mode = plan.ModePlan
	}
	return authority
}
