package policy

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"reeve/schema/plan"
)

// subject is one thing that is judged: a path, a URL or one part of a command.
type subject struct {
	permission string
	// text is what a request shows, and what rules and grants match.
	text string
	// path is the absolute form of text, for a file.
	path string
	// kin is a second permission that restricts the subject but cannot allow it.
	kin string
	// aliases are other spellings, which likewise only restrict.
	aliases []string
	// words are those of a shell part.
	words []string
	// guarded keeps wildcards from allowing the subject.
	guarded   bool
	protected bool
	// effect marks what a plan with custom permissions must approve.
	effect bool
	// always is nil if the subject cannot be granted.
	always *Grant
}

type verdict struct {
	action Action
	step   Step
	reason string
}

var byMode = verdict{action: Run, step: StepMode}

// Decide judges a call.
func Decide(s *Session, call Call) Decision {
	why := s.withheld(call.Tool)
	if call.MCP != nil {
		why = s.withheldMCP(call.Tool, *call.MCP)
	}
	if why != "" {
		return refusal("", "the tool %s is not available: %s", call.Tool, why)
	}
	return s.forAuditor(s.decide(call))
}

// forAuditor turns a request into a refusal if the session is an auditor's.
func (s *Session) forAuditor(d Decision) Decision {
	if d.Action == Ask && s.Auditor {
		d.Action, d.Patterns, d.Always = Refuse, nil, nil
		d.Reason = "an auditor cannot ask for approval, and " + d.Reason
	}
	return d
}

func (s *Session) decide(call Call) Decision {
	if call.MCP != nil {
		return s.decideMCP(call.Tool, *call.MCP)
	}
	switch call.Tool {
	case "read", "glob", "grep":
		return s.decideFile(PermissionRead, call.Path)
	case "edit", "write":
		return s.decideFile(PermissionEdit, call.Path)
	case "bash":
		return s.decideCommand(call)
	case "webfetch":
		sub := subject{permission: PermissionWebFetch, text: call.Target, effect: true}
		if u, err := url.Parse(call.Target); err == nil && u.Host != "" {
			sub.always = &Grant{Permission: PermissionWebFetch, Pattern: u.Scheme + "://" + u.Host + "/*"}
			if u.Path == "" {
				u.Path = "/"
				sub.text = u.String()
			}
		}
		return s.decideOne(&sub, s.beyond(&sub, "is on the network"))
	case "task":
		grant := Grant{Permission: PermissionTask, Pattern: call.Target, Exact: true}
		return s.decideOne(&subject{permission: PermissionTask, text: call.Target, effect: true, always: &grant}, byMode)
	case "workflow_start", "workflow_control", "workflow_status", "workflow_events", "workflow_artifacts":
		return s.decideOne(&subject{permission: PermissionWorkflow, text: call.Target, protected: changesWorkflows(call.Tool)}, byMode)
	case "question", "plan_review":
		return Decision{Action: Run, Step: StepMode}
	}
	return refusal("", "the policy knows no tool named %s", call.Tool)
}

func (s *Session) decideOne(sub *subject, mode verdict) Decision {
	v := s.judge(sub, mode)
	d := Decision{Action: v.action, Step: v.step, Reason: v.reason, Permission: sub.permission}
	if v.action == Ask {
		d.Patterns = []string{sub.text}
		if sub.always != nil && !sub.protected {
			d.Always = []Grant{*sub.always}
		}
	}
	return d
}

// judge tries the steps in order. mode is the verdict of the last one.
func (s *Session) judge(sub *subject, mode verdict) verdict {
	rule := s.ruleFor(sub)
	switch {
	case rule.Action == "deny":
		return verdict{Refuse, StepRule, fmt.Sprintf("%s is denied by the rule %s; only a change to the config can allow it", brief(sub.text), showRule(rule))}
	case sub.protected && sub.permission == PermissionWorkflow:
		return verdict{Ask, StepProtected, "starting or controlling a workflow needs approval every time, in every mode"}
	case sub.protected && s.unattended():
		return verdict{Refuse, StepProtected, brief(sub.text) + " writes in .git or .reeve, which needs approval" + nobodyToAsk}
	case sub.protected:
		return verdict{Ask, StepProtected, brief(sub.text) + " writes in .git or .reeve, which needs approval every time, in every mode"}
	case s.granted(sub):
		return verdict{action: Run, step: StepGrant}
	}
	if why := s.required(sub); why != "" {
		return verdict{Ask, StepRequired, brief(sub.text) + " needs approval because " + why}
	}
	switch rule.Action {
	case "ask":
		return verdict{Ask, StepRule, fmt.Sprintf("%s needs approval under the rule %s; a later allow rule would let it run", brief(sub.text), showRule(rule))}
	case "allow":
		return verdict{action: Run, step: StepRule}
	}
	return mode
}

// required returns why the plan wants a person to approve the subject, or "".
func (s *Session) required(sub *subject) string {
	p := &s.Permissions
	if i := slices.IndexFunc(p.ApprovalRequiredFor, sub.isNamed); i >= 0 {
		return fmt.Sprintf("the plan lists %q in approvalRequiredFor", p.ApprovalRequiredFor[i])
	}
	if (sub.permission == PermissionWebFetch || sub.permission == PermissionMCP) && isFalse(p.AllowExternalSend) {
		return "the plan sets allowExternalSend: false"
	}
	if sub.effect && s.unapproved(sub) {
		return "the plan's permissions are custom and its approvedActions do not name it"
	}
	return ""
}

func (s *Session) unapproved(sub *subject) bool {
	return s.Permissions.Mode == plan.PermissionsCustom && !slices.ContainsFunc(s.Permissions.ApprovedActions, sub.isNamed)
}

// isNamed reports whether one of a plan's action names stands for the subject.
func (sub *subject) isNamed(action string) bool {
	if action = plan.ActionName(action); isPermission(action) {
		return action == sub.permission || action == sub.kin && sub.kin != PermissionExternal
	}
	return slices.ContainsFunc(sub.words, func(word string) bool { return strings.EqualFold(word, action) })
}

// mode is the mode in force.
func (s *Session) mode() plan.Mode {
	if s.readOnly() {
		return plan.ModePlan
	}
	return s.Mode
}

// trusted reports whether the user gave the session full, even if it has since
// been narrowed. Such a session may look anywhere and keeps the network.
func (s *Session) trusted() bool { return s.Mode == plan.ModeFull || s.Ceiling == plan.ModeFull }

// beyond is the mode's verdict on what reaches past the ordinary files of the workspace.
func (s *Session) beyond(sub *subject, why string) verdict {
	if s.trusted() {
		return byMode
	}
	return s.askByMode(sub, why, plan.ModeFull)
}

const nobodyToAsk = ", and this run is unattended; go on without it"

// unattended reports whether what the mode would ask about is refused instead.
// A user who has chosen the mode ask wants to be asked, whatever the plan says.
func (s *Session) unattended() bool {
	return s.Unattended && s.Mode != plan.ModeAsk && s.Ceiling != plan.ModeAsk
}

func (s *Session) askByMode(sub *subject, why string, enough plan.Mode) verdict {
	rule := "an allow rule for " + sub.permission
	if sub.guarded {
		rule += " with its exact text"
	}
	if s.unattended() {
		return verdict{Refuse, StepMode, fmt.Sprintf("%s %s, which needs approval%s (permission %s or %s would let it run)",
			brief(sub.text), why, nobodyToAsk, enough, rule)}
	}
	return verdict{Ask, StepMode, fmt.Sprintf("%s %s, which needs approval in mode %s; permission %s or %s would let it run",
		brief(sub.text), why, s.mode(), enough, rule)}
}

func refusal(permission, format string, args ...any) Decision {
	return Decision{Action: Refuse, Step: StepLimit, Permission: permission, Reason: fmt.Sprintf(format, args...)}
}

// brief quotes the start of a model's text for use in a reason.
func brief(text string) string { return fmt.Sprintf("%.200q", text) }
