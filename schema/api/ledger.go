package api

import (
	"encoding/json"

	"reeve/schema/plan"
)

// The types of a run's events.
const (
	EventRunCreated           = "workflow.run.created"
	EventRunUpdated           = "workflow.run.updated"
	EventRunCompleted         = "workflow.run.completed"
	EventRunFailed            = "workflow.run.failed"
	EventRunStopped           = "workflow.run.stopped"
	EventRunProbed            = "workflow.run.probed"
	EventRunDeleted           = "workflow.run.deleted"
	EventPhaseUpdated         = "workflow.phase.updated"
	EventTaskUpdated          = "workflow.task.updated"
	EventTaskRetrying         = "workflow.task.retrying"
	EventTaskRecovered        = "workflow.task.recovered"
	EventTaskParked           = "workflow.task.parked"
	EventModelChanged         = "workflow.model.changed"
	EventMapExpanded          = "workflow.map.expanded"
	EventArtifactCreated      = "workflow.artifact.created"
	EventPermissionUpdated    = "workflow.permission.updated"
	EventVerificationStarted  = "workflow.verification.started"
	EventVerificationFinished = "workflow.verification.finished"
)

// Event is one entry of a run's history. It names tasks and phases as the plan
// wrote them, and never holds a prompt or an output.
type Event struct {
	ID        string    `json:"id"`
	Sequence  int64     `json:"sequence"`
	Level     string    `json:"level" enum:"info,warning,error,decision"`
	Type      string    `json:"type"`
	Title     string    `json:"title"`
	Summary   string    `json:"summary"`
	CreatedAt int64     `json:"createdAt"`
	Data      EventData `json:"data"`
}

// EventData holds the members that an event's type has.
type EventData struct {
	State                 State                `json:"state,omitzero"`
	Terminal              bool                 `json:"terminal,omitzero"`
	PhaseID               string               `json:"phaseID,omitzero"`
	TaskID                string               `json:"taskID,omitzero"`
	Attempt               *int                 `json:"attempt,omitzero"`
	FailureClass          plan.FailureClass    `json:"failureClass,omitzero"`
	RetryAt               int64                `json:"retryAt,omitzero"`
	Count                 *int                 `json:"count,omitzero"`
	ArtifactID            string               `json:"artifactID,omitzero"`
	Kind                  string               `json:"kind,omitzero"`
	PermissionMode        plan.PermissionsMode `json:"permissionMode,omitzero"`
	SessionPermissionMode string               `json:"sessionPermissionMode,omitzero"`
	Round                 int                  `json:"round,omitzero"`
	Outcome               Outcome              `json:"outcome,omitzero"`
	Merge                 MergeState           `json:"merge,omitzero"`
	Commit                string               `json:"commit,omitzero"`
	Actor                 string               `json:"actor,omitzero"`
	Reason                string               `json:"reason,omitzero"`
}

// Artifact is the record of an attempt, a map, an answer or an audit.
type Artifact struct {
	ID              string        `json:"id"`
	RunID           string        `json:"runID"`
	TaskID          string        `json:"taskID,omitzero"`
	Kind            string        `json:"kind"`
	Summary         string        `json:"summary"`
	Status          string        `json:"status" enum:"valid,invalid"`
	SchemaValidated bool          `json:"schemaValidated"`
	OutputRefs      []string      `json:"outputRefs"`
	Evidence        []string      `json:"evidence"`
	SessionID       string        `json:"sessionID,omitzero"`
	Attempt         int           `json:"attempt,omitzero"`
	CreatedAt       int64         `json:"createdAt"`
	Sequence        int64         `json:"sequence"`
	Data            *ArtifactData `json:"data,omitzero" doc:"Absent in a snapshot."`
}

// ArtifactData is an artifact's whole output or verdict.
type ArtifactData struct {
	Value json.RawMessage `json:"value" nullable:"true"`
}

// Outcome is what a receipt attests.
type Outcome string

// The outcomes.
const (
	OutcomeVerified   Outcome = "verified"
	OutcomeUnverified Outcome = "unverified"
	OutcomeAccepted   Outcome = "accepted"
	OutcomeRejected   Outcome = "rejected"
	OutcomeBlocked    Outcome = "blocked"
	OutcomeFailed     Outcome = "failed"
	OutcomeStopped    Outcome = "stopped"
)

// Receipt says what was checked at the end of a round or a run, and with what result.
type Receipt struct {
	ID             string            `json:"id"`
	Sequence       int64             `json:"sequence"`
	RunID          string            `json:"runID"`
	PlanHash       string            `json:"planHash"`
	Outcome        Outcome           `json:"outcome"`
	Round          int               `json:"round" doc:"0 if no round ran."`
	Summary        string            `json:"summary"`
	Audit          plan.Audit        `json:"audit,omitzero"`
	AuditAttempts  int               `json:"auditAttempts"`
	AuditSessionID string            `json:"auditSessionID,omitzero"`
	Scripted       bool              `json:"scripted"`
	Usage          Usage             `json:"usage"`
	Actor          string            `json:"actor,omitzero"`
	Reason         string            `json:"reason,omitzero"`
	CreatedAt      int64             `json:"createdAt"`
	Criteria       []CriterionResult `json:"criteria"`
	Checks         []CheckResult     `json:"checks"`
	Tree           string            `json:"tree,omitzero" doc:"The git tree of the workspace that the round's checks were given."`
	TreeAfter      string            `json:"treeAfter,omitzero" doc:"The tree that they left, if it is another."`
	Violations     []Violation       `json:"violations,omitzero" doc:"The first 100 protected files that differed."`
}

// Verdict is the status of one criterion.
type Verdict string

// The verdicts.
const (
	Pass      Verdict = "pass"
	Fail      Verdict = "fail"
	Uncertain Verdict = "uncertain"
	Undecided Verdict = "undecided"
)

// CriterionResult is a criterion with its verdict and the evidence for it.
type CriterionResult struct {
	ID       string   `json:"id"`
	Text     string   `json:"text"`
	Required bool     `json:"required"`
	Status   Verdict  `json:"status"`
	By       string   `json:"by,omitzero" enum:"check,audit,both"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
}

// CheckResult is one run of a contract's check.
type CheckResult struct {
	ID         string `json:"id"`
	Command    string `json:"command"`
	Passed     bool   `json:"passed"`
	ExitCode   *int   `json:"exitCode,omitzero"`
	DurationMs int64  `json:"durationMs"`
	Output     string `json:"output"`
}

// Frame is one message of the event stream.
type Frame struct {
	ID         string          `json:"id,omitzero"`
	Type       string          `json:"type"`
	Properties json.RawMessage `json:"properties"`
}

// RunFrame is the properties of a workflow frame.
type RunFrame struct {
	RunID string `json:"runID"`
	Event *Event `json:"event,omitzero"`
}
