package api

import (
	"encoding/json"

	"reeve/schema/plan"
)

// PreviewRequest asks what a plan would do.
type PreviewRequest struct {
	Plan       json.RawMessage `json:"plan"`
	Permission plan.Mode       `json:"permission,omitzero"`
	Params     plan.Values     `json:"params,omitzero" doc:"Values for the plan's parameters."`
}

// CheckRequest is the arguments of workflow.check.
type CheckRequest struct {
	Text       string      `json:"text" doc:"What a plan file holds."`
	Permission plan.Mode   `json:"permission,omitzero"`
	Params     plan.Values `json:"params,omitzero" doc:"Values for the plan's parameters."`
}

// Checked is the result of workflow.check: either issues, or the plan and its preview.
type Checked struct {
	Plan    json.RawMessage       `json:"plan,omitzero"`
	Preview *Preview              `json:"preview,omitzero"`
	Issues  []PlacedIssue         `json:"issues"`
	Params  map[string]plan.Param `json:"params,omitzero" doc:"What the plan declares, also when it has issues."`
}

// PlacedIssue is a problem at a place in a plan's text.
type PlacedIssue struct {
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Path    []string `json:"path"`
	Line    int      `json:"line" doc:"From 1."`
	Column  int      `json:"column" doc:"From 1, in Unicode code points."`
}

// SaveRequest stores a plan as the next revision of a definition.
type SaveRequest struct {
	Plan           json.RawMessage `json:"plan"`
	DefinitionID   string          `json:"definitionID,omitzero"`
	Name           string          `json:"name,omitzero" maxLength:"256"`
	Description    *string         `json:"description,omitzero" maxBytes:"65536"`
	Source         string          `json:"source,omitzero" enum:"session-generated,saved,template,package,manual"`
	OwnerSessionID string          `json:"ownerSessionID,omitzero" maxLength:"256"`
	Saved          *bool           `json:"saved,omitzero"`
}

// StartRequest starts a run of a revision, a definition or an inline plan.
type StartRequest struct {
	Plan            json.RawMessage `json:"plan,omitzero"`
	RevisionID      string          `json:"revisionID,omitzero"`
	DefinitionID    string          `json:"definitionID,omitzero"`
	Name            string          `json:"name,omitzero" maxLength:"256"`
	Description     *string         `json:"description,omitzero" maxBytes:"65536"`
	Source          string          `json:"source,omitzero" enum:"session-generated,saved,template,package,manual"`
	OriginSessionID string          `json:"originSessionID,omitzero" maxLength:"256"`
	LoopID          string          `json:"loopID,omitzero" maxLength:"256"`
	LoopRunID       string          `json:"loopRunID,omitzero" maxLength:"256"`
	OverlapKey      string          `json:"overlapKey,omitzero" maxLength:"256"`
	Permission      plan.Mode       `json:"permission,omitzero"`
	Params          plan.Values     `json:"params,omitzero" doc:"Values for the plan's parameters."`
}

// StartCommand is a StartRequest with what only the Unix socket may add.
type StartCommand struct {
	StartRequest
	Env map[string]string `json:"env,omitzero" doc:"The environment of the run's commands. Unix socket only."`
}

// Preview is what a plan would do if it were started.
type Preview struct {
	PhaseCount          int            `json:"phaseCount"`
	TaskCount           int            `json:"taskCount"`
	TaskUpperBound      int            `json:"taskUpperBound"`
	MaxConcurrency      int            `json:"maxConcurrency"`
	MaxFanOut           int            `json:"maxFanOut"`
	SideEffectClasses   []string       `json:"sideEffectClasses"`
	EstimatedTokenLimit *int64         `json:"estimatedTokenLimit,omitzero"`
	EstimatedCostLimit  *float64       `json:"estimatedCostLimit,omitzero"`
	NodeCount           int            `json:"nodeCount"`
	PlanHash            string         `json:"planHash"`
	Permission          plan.Mode      `json:"permission"`
	Checks              []PreviewCheck `json:"checks"`
	Copies              []PreviewCopy  `json:"copies,omitzero" doc:"What workspace.copy would put in a new worktree."`
	Protect             []string       `json:"protect,omitzero" doc:"The globs of contract.protect, of a named contract too."`
	Unattended          bool           `json:"unattended,omitzero" doc:"A call that would need approval is refused instead."`
	Gates               []string       `json:"gates"`
	Models              []string       `json:"models" doc:"Each provider/model that the run would call."`
	Warnings            []string       `json:"warnings"`
	Params              plan.Values    `json:"params,omitzero" doc:"The values of the plan's parameters, defaults included."`
}

// PreviewCheck is a command that a run would execute without asking.
type PreviewCheck struct {
	ID      string `json:"id"`
	Command string `json:"command"`
}

// Saved is the answer to a SaveRequest.
type Saved struct {
	DefinitionID string          `json:"definitionID"`
	RevisionID   string          `json:"revisionID"`
	Revision     int             `json:"revision"`
	Plan         json.RawMessage `json:"plan"`
	Preview      Preview         `json:"preview"`
	PlanHash     string          `json:"planHash"`
}

// Definition is a named workflow, whose plan changes by revisions.
type Definition struct {
	ID              string `json:"id"`
	ProjectID       string `json:"projectID"`
	Name            string `json:"name"`
	Description     string `json:"description"`
	Source          string `json:"source"`
	OwnerSessionID  string `json:"ownerSessionID,omitzero"`
	CurrentRevision int    `json:"currentRevision"`
	Saved           bool   `json:"saved"`
	CreatedAt       int64  `json:"createdAt"`
	UpdatedAt       int64  `json:"updatedAt"`
}

// Revision is a plan as it was sent. It never changes.
type Revision struct {
	ID           string          `json:"id"`
	DefinitionID string          `json:"definitionID"`
	Revision     int             `json:"revision"`
	Plan         json.RawMessage `json:"plan"`
	PlanHash     string          `json:"planHash"`
	Immutable    bool            `json:"immutable"`
	CreatedAt    int64           `json:"createdAt"`
}

// RunRef names a run.
type RunRef struct {
	RunID string `json:"runID"`
}

// LedgerQuery asks for a page of a run's events, artifacts or receipts.
type LedgerQuery struct {
	RunID  string `json:"runID"`
	Limit  int    `json:"limit,omitzero" minimum:"1"`
	Before int64  `json:"before,omitzero" minimum:"1"`
}

// ListQuery asks for a page of a list that has opaque cursors.
type ListQuery struct {
	Limit  int    `json:"limit,omitzero" minimum:"1"`
	Before string `json:"before,omitzero"`
}

// Page is part of a list, newest first. C is the type of its cursor.
type Page[T, C any] struct {
	Items      []T  `json:"items"`
	NextBefore C    `json:"nextBefore,omitzero" doc:"Present exactly when older items remain."`
	Truncated  bool `json:"truncated"`
}

// The bounds of a page.
const (
	DefaultPageItems = 100
	MaxPageItems     = 500
	MaxPageBytes     = 1 << 20
)

// TaskOutput is the whole output of a completed task.
type TaskOutput struct {
	Kind  plan.OutputKind `json:"kind"`
	Value json.RawMessage `json:"value,omitzero"`
}
