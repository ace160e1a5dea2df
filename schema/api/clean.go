package api

import (
	"fmt"
	"strings"
)

// CommandWorkspaceClean removes the worktrees of a project that hold no work.
const CommandWorkspaceClean = "workspace.clean"

// The events of a worktree's preparation. Their taskID is that of the job that waits for it, if it has one.
const (
	EventSetupStarted  = "workflow.setup.started"
	EventSetupFinished = "workflow.setup.finished"
)

// PreviewCopy is what one glob of workspace.copy would take from the project's folder.
type PreviewCopy struct {
	Glob    string   `json:"glob"`
	Files   int      `json:"files"`
	Paths   []string `json:"paths" doc:"The first files and folders that it matches. A folder ends in a slash."`
	More    int      `json:"more,omitzero" doc:"How many matches paths leaves out."`
	Secrets []string `json:"secrets,omitzero" doc:"The first of its files that are named like secrets."`
}

// Summary says in a line what the glob takes.
func (c PreviewCopy) Summary() string {
	text := strings.Join(c.Paths, ", ")
	switch {
	case c.Files == 0:
		return "nothing"
	case c.More > 0:
		text += fmt.Sprintf(" and %d more", c.More)
	}
	if c.Files > len(c.Paths) {
		text += fmt.Sprintf(" (%d files)", c.Files)
	}
	return text
}

// CleanRequest is the arguments of workspace.clean.
type CleanRequest struct {
	DryRun bool `json:"dryRun,omitzero" doc:"Say what would be removed, and remove nothing."`
}

// Cleaned is the result of workspace.clean.
type Cleaned struct {
	DryRun   bool              `json:"dryRun"`
	Removed  []CleanedWorktree `json:"removed"`
	Kept     []CleanedWorktree `json:"kept"`
	Branches []string          `json:"branches" doc:"The merged reeve/ branches that were deleted."`
}

// CleanedWorktree is a worktree that workspace.clean looked at.
type CleanedWorktree struct {
	Path    string   `json:"path"`
	RunIDs  []string `json:"runIDs" doc:"The runs that worked in it, without those that were deleted."`
	Reason  string   `json:"reason" doc:"Why it was removed or kept."`
	Discard string   `json:"discard,omitzero" doc:"For one that was kept: how to be rid of it."`
}
