package plan

import (
	"reeve/schema/plan/internal/outschema"
	"reeve/schema/strict"
)

// checkPolicy refuses settings that claim what the plan has given up.
func (v *validator) checkPolicy() {
	outer := Combine(v.Permissions)
	v.checkRouting(&v.Routing, &Permissions{}, place{})
	for i := range v.Tasks {
		task := &v.Tasks[i]
		v.checkRouting(&task.Routing, &outer, taskAt(i))
		if task.Map != nil {
			v.checkRouting(&task.Map.TaskTemplate.Routing, &outer, templateAt(i))
		}
	}
	v.checkLoopWorktree()
	if plan := v.changesNothing(); plan != "" {
		v.checkChangesNothing(plan)
	}
}

// changesNothing describes a plan that has promised so, and is empty for any other.
func (v *validator) changesNothing() string {
	switch {
	case Combine(v.Permissions).Mode == PermissionsReportOnly:
		return "a report-only plan"
	case v.Workspace.IsReadOnly():
		return "a plan with a read-only workspace"
	case v.Permission == ModePlan:
		return "a plan with the permission plan"
	}
	return ""
}

func (v *validator) checkChangesNothing(plan string) {
	if v.OverlapPolicy == OverlapReplace {
		v.add(CodePolicyContradiction, "/overlapPolicy", "%s cannot have the overlapPolicy replace, which stops other runs", plan)
	}
	const hasCheck = "%s cannot have the check %s, since a command may change the workspace"
	for i := range v.Tasks {
		if v.Tasks[i].Kind == KindCheck {
			v.add(CodePolicyContradiction, taskAt(i).pointer("/command"), hasCheck, plan, name(v.Tasks[i].ID))
		}
	}
	if v.Contract != nil {
		for i, check := range v.Contract.Checks {
			v.add(CodePolicyContradiction, place{array: "/contract/checks", index: i}.pointer(""), hasCheck, plan, name(check.ID))
		}
	}
}

// checkRouting judges the settings at a place under the permissions around them.
func (v *validator) checkRouting(routing *Routing, outer *Permissions, at place) {
	if model := routing.Model; model != nil && model.Parameters != nil {
		if depth := outschema.Depth(model.Parameters); depth > maxValueDepth {
			v.add(strict.InvalidValue, at.pointer("/model/parameters"), "parameters has %d levels, and the limit is %d", depth, maxValueDepth)
		}
	}
	if own := routing.Workspace; own != nil && !own.IsReadOnly() && v.Workspace.IsReadOnly() {
		v.add(CodePolicyContradiction, at.pointer("/workspace/mode"), "%s has the workspace %s in a read-only plan", v.owner(at), own.Mode)
	}
	if routing.Workspace != nil {
		v.checkWorkspace(routing.Workspace, at)
	}
	if routing.Permissions != nil {
		v.checkPermissions(routing.Permissions, outer, at)
	}
}

func (v *validator) checkPermissions(own, outer *Permissions, at place) {
	if outer.Mode == PermissionsReportOnly && own.Mode != PermissionsReportOnly {
		v.add(CodePolicyContradiction, at.pointer("/permissions/mode"), "%s has %s permissions in a report-only plan", v.owner(at), own.Mode)
	}
	for _, flag := range []struct {
		name       string
		own, outer *bool
	}{
		{"allowEdits", own.AllowEdits, outer.AllowEdits},
		{"allowMutatingCommands", own.AllowMutatingCommands, outer.AllowMutatingCommands},
		{"allowExternalSend", own.AllowExternalSend, outer.AllowExternalSend},
	} {
		switch {
		case flag.own == nil || !*flag.own:
		case own.Mode == PermissionsReportOnly:
			v.add(CodePolicyContradiction, at.pointer("/permissions/"+flag.name), "%s is report-only but sets %s to true", v.owner(at), flag.name)
		case isFalse(flag.outer):
			v.add(CodePolicyContradiction, at.pointer("/permissions/"+flag.name), "%s sets %s to true, but its plan sets it to false", v.owner(at), flag.name)
		}
	}
	for i, action := range own.ApprovedActions {
		if !allows(outer.ApprovedActions, ActionName(action)) {
			v.add(CodePolicyContradiction, at.item("/permissions/approvedActions", i),
				"%s approves %s, which is not among its plan's approvedActions", v.owner(at), strict.Quote(action))
		}
	}
}

// owner names the plan, task or template at a place.
func (v *validator) owner(at place) string {
	switch {
	case at.array == "":
		return "the plan"
	case at.below == "":
		return "task " + name(v.Tasks[at.index].ID)
	default:
		return "the template of map " + name(v.Tasks[at.index].ID)
	}
}
