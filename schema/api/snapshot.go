package api

import (
	"reeve/schema/plan"
	v1 "reeve/schema/v1"
)

// Snapshot is a run as the workflow routes show it: in the shape of the v1 plan
// form, with the ids that the plan wrote and with shown states.
type Snapshot struct {
	SnapshotHead
	Preview    Preview        `json:"preview" doc:"As it was when the run started."`
	Tasks      []SnapshotTask `json:"tasks" doc:"Gates first, then the plan's order, with a map's children after it."`
	Events     []Event        `json:"events" doc:"Newest first."`
	Artifacts  []Artifact     `json:"artifacts" doc:"Newest first, without their data."`
	Pagination Pagination     `json:"pagination"`
}

// SnapshotHead is the members of a Snapshot that describe the run as a whole.
type SnapshotHead struct {
	Definition Definition      `json:"definition"`
	Revision   Revision        `json:"revision"`
	Run        SnapshotRun     `json:"run"`
	Phases     []SnapshotPhase `json:"phases"`
	Gates      []Gate          `json:"gates"`
	Usage      *Usage          `json:"usage,omitzero"`
	Receipt    *Receipt        `json:"receipt,omitzero" doc:"The newest."`
}

// SnapshotRun is the run of a Snapshot.
type SnapshotRun struct {
	RunInfo
	Completion *Completion `json:"completion,omitzero"`
}

// SnapshotPhase is a phase of a Snapshot.
type SnapshotPhase struct {
	ID          string       `json:"id"`
	Ordinal     int          `json:"ordinal"`
	Name        string       `json:"name"`
	Description string       `json:"description,omitzero"`
	State       State        `json:"state"`
	Barrier     plan.Barrier `json:"barrier"`
	Counts      PhaseCounts  `json:"counts"`
	Usage       *Usage       `json:"usage,omitzero"`
}

// PhaseCounts counts the tasks that a phase declares, so neither gates nor a map's children.
type PhaseCounts struct {
	Total     int `json:"total"`
	Queued    int `json:"queued"`
	Working   int `json:"working"`
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
	Blocked   int `json:"blocked" doc:"Skipped or stopped."`
}

// SnapshotTask is a task as the plan describes it, and how far it has come.
type SnapshotTask struct {
	DeclaredTask
	TaskProgress
}

// DeclaredTask is the members of a SnapshotTask that come from the plan.
type DeclaredTask struct {
	v1.Task
	Command string `json:"command,omitzero" doc:"What a check task runs. Its kind is shown as validate."`
}

// TaskProgress is the members of a SnapshotTask that a run adds to the plan's.
type TaskProgress struct {
	State        State             `json:"state"`
	Attempt      int               `json:"attempt" doc:"0 until the first start."`
	SessionID    string            `json:"sessionID,omitzero"`
	StartedAt    int64             `json:"startedAt,omitzero"`
	CompletedAt  int64             `json:"completedAt,omitzero"`
	Blocker      string            `json:"blocker,omitzero" doc:"Why it failed, was skipped or waits."`
	Usage        *Usage            `json:"usage,omitzero"`
	FailureClass plan.FailureClass `json:"failureClass,omitzero"`
	Parked       bool              `json:"parked,omitzero" doc:"Its attempt waits out an outage of its model, and is tried again at retryAt."`
	RetryAt      int64             `json:"retryAt,omitzero"`
	ParentID     string            `json:"parentID,omitzero" doc:"The map that made this task."`
}

// Gate is a required gate or a human task, as an approval.
type Gate struct {
	ID       string `json:"id"`
	TaskID   string `json:"taskID"`
	Kind     string `json:"kind" enum:"approval"`
	Required bool   `json:"required"`
	State    string `json:"state" enum:"pending,pass,fail"`
	Actor    string `json:"actor,omitzero"`
	Reason   string `json:"reason,omitzero"`
}

// Pagination says how to read on from a Snapshot's events and artifacts.
type Pagination struct {
	Events    PageEnd `json:"events"`
	Artifacts PageEnd `json:"artifacts"`
}

// PageEnd is what the headers X-Next-Before and X-Truncated would say.
type PageEnd struct {
	NextBefore int64 `json:"nextBefore,omitzero"`
	Truncated  bool  `json:"truncated"`
}
