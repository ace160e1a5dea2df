package api

// The commands that compare a run's folders with what they held before.
const (
	CommandWorkflowDiff      = "workflow.diff"
	CommandWorkflowFreshness = "workflow.freshness"
)

// MaxPatchBytes bounds the patches of one Diff together.
const MaxPatchBytes = 32 << 20

// DiffRequest is the arguments of workflow.diff.
type DiffRequest struct {
	RunID string `json:"runID"`
	Stat  bool   `json:"stat,omitzero" doc:"List the files, and leave the patches empty."`
}

// Diff is what a run changed.
type Diff struct {
	Parts []DiffPart `json:"parts" doc:"One for each folder that the run may have changed."`
}

// DiffPart is the change to one folder.
type DiffPart struct {
	TaskID    string     `json:"taskID,omitzero" doc:"The task whose own worktree this is."`
	Directory string     `json:"directory"`
	Base      string     `json:"base" doc:"The git tree before."`
	Tree      string     `json:"tree" doc:"The git tree after."`
	Files     []DiffFile `json:"files"`
	Patch     string     `json:"patch" doc:"For git apply, with paths from the top of the repository."`
	Exact     []byte     `json:"exact,omitzero" doc:"The patch's bytes, if they are not UTF-8."`
	Truncated bool       `json:"truncated" doc:"Whether files are missing from the patch for its size."`
	LeftOut   []string   `json:"leftOut,omitzero" doc:"Untracked repositories, huge untracked files, and submodules that hold files but are not checked out. They are not compared."`
	Problem   string     `json:"problem,omitzero" doc:"Why the folder could not be compared."`
}

// DiffFile is one changed file, by its path in the folder.
type DiffFile struct {
	Path     string `json:"path"`
	Status   string `json:"status" enum:"added,modified,deleted"`
	Added    int    `json:"added"`
	Removed  int    `json:"removed"`
	Binary   bool   `json:"binary,omitzero"`
	Withheld bool   `json:"withheld,omitzero" doc:"It is named like a secret or holds a configured key, so the patch leaves it out."`
}

// The statuses of a changed file.
const (
	FileAdded    = "added"
	FileModified = "modified"
	FileDeleted  = "deleted"
)

// FreshnessRequest is the arguments of workflow.freshness.
type FreshnessRequest struct {
	RunID string `json:"runID"`
}

// Freshness says whether a run's workspace still has the tree of its latest receipt.
type Freshness struct {
	State     string   `json:"state" enum:"same,rewritten,changed,gone,unknown" doc:"rewritten: it differs only as the checks themselves left it."`
	Directory string   `json:"directory"`
	Tree      string   `json:"tree,omitzero" doc:"The receipt's."`
	Current   string   `json:"current,omitzero"`
	Files     []string `json:"files,omitzero" doc:"The first 100 that differ."`
	Reason    string   `json:"reason,omitzero" doc:"Why the state is unknown."`
}

// The states of Freshness.
const (
	FreshSame      = "same"
	FreshRewritten = "rewritten"
	FreshChanged   = "changed"
	FreshGone      = "gone"
	FreshUnknown   = "unknown"
)

// Violation is a protected file that differs from the run's start.
type Violation struct {
	Path   string `json:"path"`
	Change string `json:"change" enum:"added,modified,deleted,mode,replaced"`
	TaskID string `json:"taskID,omitzero" doc:"The task in whose own worktree it is."`
}
