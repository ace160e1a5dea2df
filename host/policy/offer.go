package policy

import (
	"slices"
	"strings"

	"reeve/schema/plan"
)

// Offers reports whether the model is shown the tool.
func (s *Session) Offers(tool string) bool { return s.withheld(tool) == "" }

// withheld returns why the session does not get the tool, or "" if it does.
func (s *Session) withheld(tool string) string {
	if why := s.unlisted(tool); why != "" {
		return why
	}
	edits := tool == "edit" || tool == "write"
	switch {
	case edits && isFalse(s.Permissions.AllowEdits):
		return "the plan sets allowEdits: false"
	case s.readOnly() && (edits || changesWorkflows(tool) || tool == "task" && !s.Standalone && !s.Child):
		return "this session is read-only"
	case tool == "question" && (s.Child || s.Auditor):
		return "sub-agents and auditors cannot ask questions"
	case (tool == "question" || tool == "plan_review") && s.unattended():
		return "the plan is unattended"
	case tool == "plan_review" && !s.Standalone && (s.Child || s.Auditor || s.ProfileName != "plan"):
		return "only a standalone session or a task with the profile plan has it"
	case strings.HasPrefix(tool, "workflow_") && !s.Standalone:
		return "only a standalone session has it"
	}
	return ""
}

// unlisted returns which list of tools keeps this one from the session, or "".
func (s *Session) unlisted(tool string) string {
	switch {
	case slices.Contains(s.TakenAway, tool) && !s.Child:
		return "the prompt took it away for this turn"
	case s.Child && (slices.Contains(s.TakenAway, tool) || !listed(s.Permissions.AllowedTools, tool)):
		return "the agent that started this one does not have it"
	case !listed(s.Permissions.AllowedTools, tool):
		return "the plan's allowedTools leaves it out"
	case !listed(s.Profile.Tools, tool):
		return "the agent profile's tools leave it out"
	}
	return ""
}

func (s *Session) readOnly() bool { return s.Auditor || s.ReadOnly() }

// listed reads an allow-list, in which nil stands for every tool.
func listed(tools []string, tool string) bool {
	return tools == nil || slices.ContainsFunc(tools, func(name string) bool { return plan.ToolName(name) == tool })
}

func changesWorkflows(tool string) bool {
	return tool == "workflow_start" || tool == "workflow_control"
}

func isFalse(flag *bool) bool { return flag != nil && !*flag }
