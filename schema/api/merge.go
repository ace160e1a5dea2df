package api

import "reeve/schema/strict"

// The names of the commands that land a run's work.
const (
	CommandWorkflowMerge       = "workflow.merge"
	CommandWorkflowMergeApply  = "workflow.merge.apply"
	CommandWorkflowMergeGet    = "workflow.merge.get"
	CommandWorkflowMergeCancel = "workflow.merge.cancel"
)

// EventMergeUpdated is the type of the event, in a run's history, for each step and state of a merge.
const EventMergeUpdated = "workflow.merge.updated"

// MergeRequest is the arguments of workflow.merge.
type MergeRequest struct {
	RunID      string            `json:"runID"`
	BranchOnly bool              `json:"branchOnly,omitzero" doc:"Stop once the run's branch is made."`
	Message    string            `json:"message,omitzero" maxBytes:"65536" doc:"The commit's message, in place of the plan's objective."`
	Env        map[string]string `json:"env,omitzero" doc:"The environment of the set-up and the checks; if absent, the run's. Unix socket only."`
}

// ApplyMergeRequest is the arguments of workflow.merge.apply.
type ApplyMergeRequest struct {
	RunID  string `json:"runID"`
	Commit string `json:"commit" doc:"The commit of the merge that is ready."`
}

// MergeState is how far a merge has come.
type MergeState string

// The states of a merge. Only MergeApplying and MergeMerged touch the user's checkout.
const (
	MergeWorking     MergeState = "working"
	MergeReady       MergeState = "ready" // checked, and waiting for a yes
	MergeApplying    MergeState = "applying"
	MergeMerged      MergeState = "merged"   // now or earlier
	MergeBranched    MergeState = "branched" // only the branch was asked for
	MergeEmpty       MergeState = "empty"    // the worktrees hold no change, or are gone
	MergeConflict    MergeState = "conflict"
	MergeRejected    MergeState = "rejected"   // a check failed, or a protected file differs
	MergeObstructed  MergeState = "obstructed" // the checkout cannot take it as it is
	MergeStale       MergeState = "stale"      // the target has moved on, or a worktree has changed; merge again
	MergeInterrupted MergeState = "interrupted"
	MergeFailed      MergeState = "failed"
)

// Enum lists the states of a merge.
func (MergeState) Enum() []string {
	return strict.Values(MergeWorking, MergeReady, MergeApplying, MergeMerged, MergeBranched, MergeEmpty,
		MergeConflict, MergeRejected, MergeObstructed, MergeStale, MergeInterrupted, MergeFailed)
}

// UnderWay reports whether the daemon is at work on a merge in this state.
func (s MergeState) UnderWay() bool { return s == MergeWorking || s == MergeApplying }

// Succeeded reports whether a merge in this state has done all that there was to do.
func (s MergeState) Succeeded() bool {
	return s == MergeMerged || s == MergeBranched || s == MergeEmpty
}

// Merge is one try at landing a run's work. Its paths start at the top of the repository.
type Merge struct {
	ID     string     `json:"id"`
	RunID  string     `json:"runID"`
	State  MergeState `json:"state"`
	Reason string     `json:"reason" doc:"What it is doing, or why it is in this state."`
	Next   string     `json:"next,omitzero" doc:"What a person can do now."`

	Work         string `json:"work,omitzero" doc:"A digest of the work that it found. Another merge of the run has the same if that has not changed."`
	Branch       string `json:"branch,omitzero" doc:"The branch that holds the run's work, such as reeve/fix-login."`
	BranchCommit string `json:"branchCommit,omitzero"`
	Target       string `json:"target,omitzero" doc:"The branch that the project has checked out."`
	Onto         string `json:"onto,omitzero" doc:"The commit that the target named when the merge was made."`
	Commit       string `json:"commit,omitzero" doc:"What the checks ran on, and what a yes moves the target to."`

	Files     []DiffFile    `json:"files" doc:"The first 1,000 that the merge changes."`
	FileCount int           `json:"fileCount"`
	Checks    []CheckResult `json:"checks" doc:"The contract's, on the merged tree."`
	Conflicts []string      `json:"conflicts,omitzero"`
	Protected []string      `json:"protected,omitzero" doc:"The protected files that the work changes."`
	InTheWay  []string      `json:"inTheWay,omitzero" doc:"The uncommitted files that the merge would overwrite."`

	ReceiptID string   `json:"receiptID,omitzero"`
	Outcome   Outcome  `json:"outcome,omitzero" doc:"That of the run's newest receipt."`
	Warnings  []string `json:"warnings" doc:"What to know before a yes: no checks, work changed since it was verified, files left out."`

	CreatedAt int64 `json:"createdAt"`
	UpdatedAt int64 `json:"updatedAt"`
}
