// Package policy decides whether a tool call runs, waits for a person or is
// refused. A decision depends on its arguments alone: what it must know about the
// file system comes in through Files, and it changes nothing.
package policy

import (
	"reeve/host/config"
	"reeve/host/sandbox"
	"reeve/schema/plan"
)

// Authority is what a run or a user has given a session.
type Authority struct {
	Mode plan.Mode
	// Ceiling is what Mode would be if nothing made the session read-only or
	// capped its profile.
	Ceiling plan.Mode
	// Permissions are those of every level of the plan, combined.
	Permissions plan.Permissions
	// Inherited are the rules of each profile above a sub-agent.
	Inherited [][]config.Rule
	// TakenAway names the tools that a user's prompt has turned off.
	TakenAway []string
	// Unattended says that the plan would rather be refused than wait for a person.
	Unattended bool
}

// ReadOnly reports whether the session may not change its workspace.
func (a Authority) ReadOnly() bool {
	return a.Mode == plan.ModePlan || a.Permissions.Mode == plan.PermissionsReportOnly
}

// Session is everything about a caller that a decision depends on.
type Session struct {
	Authority
	// A session that is none of these is a task's attempt.
	Auditor, Child, Standalone bool

	ProfileName string
	Profile     config.Agent
	// Rules are the config's. The profile's follow them.
	Rules  []config.Rule
	Grants []Grant
	// Checks are the commands of the run's checks.
	Checks []string

	// Workspace and TmpDir are real paths. Home is what ~ stands for.
	Workspace, TmpDir, Home string
	Worktree                bool
	SandboxOff              bool
	Files                   Files

	online bool // its commands cannot be taken offline
}

// Files answers questions about absolute paths.
type Files interface {
	// Resolve follows links and .. as the kernel would, dangling links too.
	Resolve(path string) (Path, error)
	// List returns at most limit names from a folder.
	List(resolved string, limit int) []string
	Hidden(resolved string) bool
	Writable(resolved string) bool
	// Library reports whether the path is in a toolchain or a store of dependencies.
	Library(resolved string) bool
}

// Path is a path as a model wrote it, and what it leads to.
type Path struct {
	Given, Real   string
	Exists, IsDir bool
}

// Call is what a tool is about to do.
type Call struct {
	Tool string
	// Path is the target of a file tool, or the folder of a command.
	Path Path
	// Command is shell text, and Network says that it wants to be online.
	Command string
	Network bool
	// Target is the URL to fetch, the profile of a child, or a workflow's name or id.
	Target string
	// MCP is set if the tool is an MCP server's.
	MCP *MCPTool
}

// Action is what becomes of a call. A greater one is stricter.
type Action int

// The actions. The zero value is none of them, so an empty Decision runs nothing.
const (
	Run Action = iota + 1
	Ask
	Refuse
)

// Step names the stage of the policy that decided.
type Step string

// The steps, in the order in which they are tried. Rules have two turns: deny
// before StepProtected, ask and allow after StepRequired.
const (
	StepLimit     Step = "limit"
	StepProtected Step = "protected"
	StepGrant     Step = "grant"
	StepRequired  Step = "required"
	StepRule      Step = "rule"
	StepMode      Step = "mode"
)

// The permissions that rules, grants and plans name.
const (
	PermissionRead     = "read"
	PermissionEdit     = "edit"
	PermissionExternal = "external_directory"
	PermissionBash     = "bash"
	PermissionWebFetch = "webfetch"
	PermissionTask     = "task"
	PermissionWorkflow = "workflow"
	PermissionMCP      = "mcp"
)

func isPermission(name string) bool {
	switch name {
	case PermissionRead, PermissionEdit, PermissionExternal, PermissionBash, PermissionWebFetch, PermissionTask, PermissionWorkflow, PermissionMCP:
		return true
	}
	return false
}

// Decision is the verdict on one call.
type Decision struct {
	Action Action
	Step   Step
	// Reason is, unless the call runs, its cause and what would allow it.
	Reason     string
	Permission string
	// Patterns are what a request shows, and Always what an answer of "always"
	// grants. Both are set only if the call asks.
	Patterns []string
	Always   []Grant
	// Exec is how a command runs, now or once it is approved.
	Exec Exec
}

// Exec is what the sandbox gives a command.
type Exec struct {
	Trust             sandbox.Trust
	ReadOnly, Offline bool
	// Argv is set if the command is one of the run's checks, which get no shell.
	Argv []string
}
