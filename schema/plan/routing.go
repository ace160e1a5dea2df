package plan

import "slices"

// Routing is the settings that a plan, a map and a task can each give.
type Routing struct {
	Model       *Model       `json:"model,omitzero" kinds:"agent,map"`
	Engine      string       `json:"engine,omitzero" kinds:"agent,map" notBlank:"true" maxLength:"256"`
	Agent       string       `json:"agent,omitzero" kinds:"agent,map" notBlank:"true" maxLength:"256" doc:"An agent profile."`
	Permission  Mode         `json:"permission,omitzero" kinds:"agent,map" doc:"Can only lower what the run is granted."`
	Permissions *Permissions `json:"permissions,omitzero" kinds:"agent,map"`
	Budget      *Budget      `json:"budget,omitzero" kinds:"agent"`
	Workspace   *Workspace   `json:"workspace,omitzero" kinds:"agent,map"`
}

// Mode is how much an agent may do without asking.
type Mode string

// The modes, from the least to the most.
const (
	ModePlan  Mode = "plan"
	ModeAsk   Mode = "ask"
	ModeEdits Mode = "edits"
	ModeFull  Mode = "full"
)

// Modes lists the modes in rising order.
var Modes = []Mode{ModePlan, ModeAsk, ModeEdits, ModeFull}

// Lowest returns the lowest of the modes that are set, or full if none is.
func Lowest(modes ...Mode) Mode {
	for _, mode := range Modes {
		if slices.Contains(modes, mode) {
			return mode
		}
	}
	return ModeFull
}

// PermissionsMode is the broad setting of Permissions.
type PermissionsMode string

// The settings of Permissions.Mode.
const (
	PermissionsNormal     PermissionsMode = "normal"
	PermissionsCustom     PermissionsMode = "custom"
	PermissionsReportOnly PermissionsMode = "report-only"
)

// Permissions narrows what a mode allows. A nil list or flag says nothing.
type Permissions struct {
	Mode                  PermissionsMode `json:"mode"`
	AllowedTools          []string        `json:"allowedTools,omitzero" doc:"Absent: all tools. Empty: none."`
	ApprovalRequiredFor   []string        `json:"approvalRequiredFor,omitzero" doc:"Actions that always ask."`
	ApprovedActions       []string        `json:"approvedActions,omitzero" doc:"Under custom, the side effects that need not ask."`
	AllowEdits            *bool           `json:"allowEdits,omitzero"`
	AllowMutatingCommands *bool           `json:"allowMutatingCommands,omitzero"`
	AllowExternalSend     *bool           `json:"allowExternalSend,omitzero"`
}

// Budget caps what a run or a task may spend. Zero is a real cap.
type Budget struct {
	MaxTurns     *int64   `json:"maxTurns,omitzero" minimum:"0" doc:"Model calls."`
	MaxRuntimeMs *int64   `json:"maxRuntimeMs,omitzero" minimum:"0"`
	MaxTokens    *int64   `json:"maxTokens,omitzero" minimum:"0"`
	MaxCost      *float64 `json:"maxCost,omitzero" minimum:"0" doc:"USD."`
	MaxChildren  *int64   `json:"maxChildren,omitzero" minimum:"0" doc:"Sub-agents started."`
	MaxDepth     *int64   `json:"maxDepth,omitzero" minimum:"0"`
}

// WorkspaceMode says which folder a task works in.
type WorkspaceMode string

// The workspace modes.
const (
	WorkspaceInPlace      WorkspaceMode = "in-place"
	WorkspaceReadOnly     WorkspaceMode = "read-only"
	WorkspaceRunWorktree  WorkspaceMode = "per-run-worktree"
	WorkspaceLoopWorktree WorkspaceMode = "per-loop-worktree"
)

// Workspace chooses a task's folder, and says how to prepare it if it is a new worktree.
type Workspace struct {
	Mode                WorkspaceMode `json:"mode"`
	Copy                []string      `json:"copy,omitzero" maxItems:"100" maxBytes:"1024" doc:"Globs of the files that git ignores in the project's folder, to copy into a new worktree."`
	Setup               string        `json:"setup,omitzero" notBlank:"true" maxBytes:"8192" doc:"A command to run in a new worktree after the copy. It has no shell."`
	SetupTimeoutSeconds int           `json:"setupTimeoutSeconds,omitzero" minimum:"1" maximum:"86400" doc:"1200 if absent."`
}

// IsWorktree reports whether w, which may be nil, asks for a git worktree.
func (w *Workspace) IsWorktree() bool {
	return w != nil && (w.Mode == WorkspaceRunWorktree || w.Mode == WorkspaceLoopWorktree)
}

// IsReadOnly reports whether w, which may be nil, forbids changes.
func (w *Workspace) IsReadOnly() bool { return w != nil && w.Mode == WorkspaceReadOnly }
