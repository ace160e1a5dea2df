package api

import "reeve/schema/plan"

// State is the state of a run, a phase or a task.
type State string

// The states. Pending and Skipped are those of tasks; Verifying, Paused and
// Blocked those of runs; a phase is Blocked when all its tasks were skipped.
const (
	Pending    State = "pending"
	Queued     State = "queued"
	Working    State = "working"
	NeedsInput State = "needs_input"
	Verifying  State = "verifying"
	Paused     State = "paused"
	Blocked    State = "blocked"
	Completed  State = "completed"
	Failed     State = "failed"
	Skipped    State = "skipped"
	Stopped    State = "stopped"
)

// Ended reports whether a run or task in this state has nothing more to do.
func (s State) Ended() bool { return s == Completed || s == Failed || s == Skipped || s == Stopped }

// Shown returns the state as the workflow routes and events show it.
func (s State) Shown() State {
	switch s {
	case Verifying:
		return Working
	case Skipped:
		return Blocked
	default:
		return s
	}
}

// Usage is what model calls have consumed.
type Usage struct {
	InputTokens  int64    `json:"inputTokens"`
	OutputTokens int64    `json:"outputTokens"`
	Cost         *float64 `json:"cost,omitzero" doc:"USD; absent if any price is unknown."`
}

// Add returns the sum of u and more. Its cost is known only if both costs are.
func (u Usage) Add(more Usage) Usage {
	sum := Usage{InputTokens: u.InputTokens + more.InputTokens, OutputTokens: u.OutputTokens + more.OutputTokens}
	if u.Cost != nil && more.Cost != nil {
		sum.Cost = new(*u.Cost + *more.Cost)
	}
	return sum
}

// RunInfo is what the workflow routes and the commands both say of a run.
type RunInfo struct {
	ID                    string               `json:"id"`
	DefinitionID          string               `json:"definitionID,omitzero"`
	RevisionID            string               `json:"revisionID,omitzero"`
	Revision              int                  `json:"revision,omitzero"`
	State                 State                `json:"state"`
	CurrentPhaseID        string               `json:"currentPhaseID,omitzero"`
	OriginSessionID       string               `json:"originSessionID,omitzero"`
	LoopID                string               `json:"loopID,omitzero"`
	LoopRunID             string               `json:"loopRunID,omitzero"`
	PermissionMode        plan.PermissionsMode `json:"permissionMode,omitzero"`
	SessionPermissionMode string               `json:"sessionPermissionMode,omitzero"`
	WorkspaceLease        *WorkspaceLease      `json:"workspaceLease,omitzero"`
	CreatedAt             int64                `json:"createdAt"`
	UpdatedAt             int64                `json:"updatedAt"`
	Grant                 plan.Mode            `json:"grant"`
	Permission            plan.Mode            `json:"permission"`
	Reason                string               `json:"reason,omitzero"`
	AuditRetryAt          int64                `json:"auditRetryAt,omitzero" doc:"When an audit that is parked by an outage is tried again."`
	QueuedBehind          string               `json:"queuedBehind,omitzero"`
	Truncated             bool                 `json:"truncated"`
	Scripted              bool                 `json:"scripted"`
	Imported              bool                 `json:"imported"`
}

// WorkspaceLease is the worktree that a run's tasks share.
type WorkspaceLease struct {
	ID        string             `json:"id"`
	Mode      plan.WorkspaceMode `json:"mode"`
	Path      string             `json:"path"`
	State     string             `json:"state" enum:"active,retained,cleaned"`
	Managed   bool               `json:"managed"`
	CreatedAt int64              `json:"createdAt"`
}

// Completion is how far verification has come.
type Completion struct {
	Status         string   `json:"status" enum:"auditing,rejected,blocked,passed"`
	Generation     int      `json:"generation"`
	SourceID       string   `json:"sourceID"`
	AuditAttempts  int      `json:"auditAttempts"`
	Summary        string   `json:"summary,omitzero"`
	FailedCriteria []string `json:"failedCriteria,omitzero"`
	CreatedAt      int64    `json:"createdAt"`
	UpdatedAt      int64    `json:"updatedAt"`
}

// Run is a run in native ids and states.
type Run struct {
	RunInfo
	Name     string      `json:"name"`
	PlanHash string      `json:"planHash,omitzero"`
	Usage    Usage       `json:"usage"`
	Receipt  *Receipt    `json:"receipt,omitzero"`
	Phases   []RunPhase  `json:"phases"`
	Tasks    []RunTask   `json:"tasks,omitzero" doc:"Absent in a list."`
	Params   plan.Values `json:"params,omitzero" doc:"The values of the plan's parameters, defaults included."`

	ParkedUntil int64      `json:"parkedUntil,omitzero" doc:"When it next tries a model, if an outage has parked a task or the audit and no task is working."`
	Merge       MergeState `json:"merge,omitzero" doc:"The state of its latest merge. A retry clears it."`
}

// RunPhase is a phase of a Run.
type RunPhase struct {
	ID      string       `json:"id"`
	Label   string       `json:"label"`
	Title   string       `json:"title"`
	State   State        `json:"state"`
	Barrier plan.Barrier `json:"barrier"`
	Tasks   []string     `json:"tasks"`
}

// RunTask is a task of a Run. Gates come first, and a map's children follow it.
type RunTask struct {
	ID           string            `json:"id"`
	Label        string            `json:"label" doc:"The id as the plan wrote it."`
	Kind         plan.Kind         `json:"kind"`
	Title        string            `json:"title"`
	Needs        []string          `json:"needs"`
	State        State             `json:"state"`
	Attempt      int               `json:"attempt"`
	SessionID    string            `json:"sessionID,omitzero"`
	ParentID     string            `json:"parentID,omitzero"`
	Model        string            `json:"model,omitzero" doc:"The first of its list, or the one that has taken over in its latest attempt."`
	Directory    string            `json:"directory,omitzero"`
	FailureClass plan.FailureClass `json:"failureClass,omitzero"`
	Reason       string            `json:"reason,omitzero" doc:"Why it failed, was skipped or waits; for a human task, the answer's reason."`
	Actor        string            `json:"actor,omitzero" doc:"Who answered a human task."`
	Parked       bool              `json:"parked,omitzero" doc:"Its attempt waits out an outage of its model, and is tried again at retryAt."`
	RetryAt      int64             `json:"retryAt,omitzero"`
	StartedAt    int64             `json:"startedAt,omitzero"`
	CompletedAt  int64             `json:"completedAt,omitzero"`
	Usage        Usage             `json:"usage"`
}

// Changes is the uncommitted files of a folder.
type Changes struct {
	Directory string        `json:"directory"`
	Files     []ChangedFile `json:"files"`
	Tasks     []TaskChanges `json:"tasks,omitzero" doc:"The worktrees of single tasks, once they are made."`
}

// TaskChanges is the uncommitted files of a task's own worktree.
type TaskChanges struct {
	TaskID    string        `json:"taskID"`
	Directory string        `json:"directory"`
	Files     []ChangedFile `json:"files"`
}

// ChangedFile is a file that differs from HEAD.
type ChangedFile struct {
	Path   string `json:"path"`
	Status string `json:"status" enum:"added,modified,deleted"`
	Digest string `json:"digest" doc:"Differs whenever the contents do."`
}
