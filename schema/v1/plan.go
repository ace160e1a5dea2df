// Package v1 is the door for plans. It takes the native form and the form with
// formatVersion 1, judges both by the same rules, and hands on a native plan, so
// nothing that runs a plan knows that there are two.
package v1

import (
	"reeve/schema/plan"
	"reeve/schema/strict"
)

// Plan is a plan in the v1 form.
type Plan struct {
	FormatVersion      int                `json:"formatVersion" minimum:"1" maximum:"1"`
	Name               string             `json:"name" notBlank:"true" maxLength:"256"`
	Description        string             `json:"description" maxBytes:"65536"`
	Objective          string             `json:"objective" notBlank:"true" maxBytes:"65536"`
	Phases             []Phase            `json:"phases"`
	Tasks              []Task             `json:"tasks" minItems:"1"`
	FinalTaskID        string             `json:"finalTaskID" doc:"A task of the kind synthesize."`
	CompletionCriteria []string           `json:"completionCriteria" maxBytes:"65536" doc:"What an auditor must confirm at the end. Not empty."`
	RequiredGates      []string           `json:"requiredGates" maxLength:"256" doc:"Approvals that every task waits for."`
	Completion         *Completion        `json:"completion,omitzero"`
	Model              *Model             `json:"model,omitzero"`
	Workspace          *Place             `json:"workspace,omitzero"`
	Permissions        *plan.Permissions  `json:"permissions,omitzero"`
	Budget             *Budget            `json:"budget,omitzero"`
	OverlapPolicy      plan.OverlapPolicy `json:"overlapPolicy,omitzero"`
}

// Phase is a group of tasks that later phases wait for.
type Phase struct {
	ID          string       `json:"id" doc:"Written like a task id."`
	Ordinal     int          `json:"ordinal" minimum:"1" doc:"Phases run in this order. Gaps are allowed."`
	Name        string       `json:"name" notBlank:"true" maxLength:"256"`
	Description string       `json:"description,omitzero" maxBytes:"65536"`
	Barrier     plan.Barrier `json:"barrier"`
	TaskIDs     []string     `json:"taskIDs"`
}

// Kind says who does a task, and whether it may change the workspace.
type Kind string

// The kinds of task. Verify and validate are agents that only read.
const (
	KindAgent      Kind = "agent"
	KindSynthesize Kind = "synthesize"
	KindVerify     Kind = "verify"
	KindValidate   Kind = "validate"
	KindHuman      Kind = "human"
	KindMap        Kind = "map"
)

// Enum lists the kinds of task.
func (Kind) Enum() []string {
	return strict.Values(KindAgent, KindSynthesize, KindVerify, KindValidate, KindHuman, KindMap)
}

// Task is one node of the graph.
type Task struct {
	ID        string      `json:"id" doc:"A letter, then up to 127 letters, digits, _ or -."`
	PhaseID   string      `json:"phaseID"`
	Name      string      `json:"name" notBlank:"true" maxLength:"256"`
	Kind      Kind        `json:"kind"`
	Prompt    string      `json:"prompt" notBlank:"true" maxBytes:"65536"`
	DependsOn []string    `json:"dependsOn"`
	Output    plan.Output `json:"output"`
	Inputs    []Selector  `json:"inputs,omitzero"`
	Map       *Map        `json:"map,omitzero" doc:"For the kind map, which requires it."`
	Settings
}

// Settings is what a task and a map's template can each give.
type Settings struct {
	Model        *Model            `json:"model,omitzero"`
	AgentProfile string            `json:"agentProfile,omitzero" notBlank:"true" maxLength:"256"`
	AllowedTools []string          `json:"allowedTools,omitzero" doc:"Absent: all tools. Empty: none."`
	Workspace    *Place            `json:"workspace,omitzero"`
	Permissions  *plan.Permissions `json:"permissions,omitzero"`
	Retry        *plan.Retry       `json:"retry,omitzero" doc:"Absent: 3 attempts on transient failures."`
	Budget       *plan.Budget      `json:"budget,omitzero"`
}

// Map makes one task for each item of an array.
type Map struct {
	Source       Selector `json:"source"`
	MaxItems     int      `json:"maxItems" minimum:"1" doc:"A longer array fails the map."`
	TaskTemplate Template `json:"taskTemplate"`
}

// Template describes the children of a map.
type Template struct {
	Kind   Kind        `json:"kind" enum:"agent,synthesize,verify,validate"`
	Prompt string      `json:"prompt" notBlank:"true" maxBytes:"65536"`
	Output plan.Output `json:"output"`
	Settings

	// title is the children's name where a native plan is shown in this form.
	title string
}

// Selector picks a value out of another task's output.
type Selector struct {
	TaskID     string `json:"taskID"`
	Path       string `json:"path,omitzero" doc:"A JSON pointer, or dotted as in files.0.name."`
	Projection string `json:"projection,omitzero" doc:"A second path, applied after the first."`
	Required   *bool  `json:"required,omitzero" doc:"Absent: true."`
}

// Model names a provider's model, with its settings.
type Model struct {
	ProviderID string `json:"providerID" notBlank:"true"`
	ModelID    string `json:"modelID" notBlank:"true"`
	Variant    string `json:"variant,omitzero"`
	Reasoning  string `json:"reasoning,omitzero" doc:"The reasoning effort."`
}

// Budget caps a whole run.
type Budget struct {
	plan.Budget
	MaxConcurrency int             `json:"maxConcurrency,omitzero" minimum:"1"`
	MaxFanOut      int             `json:"maxFanOut,omitzero" minimum:"1" doc:"The most tasks that the plan may come to, children of maps included."`
	Retention      *plan.Retention `json:"retention,omitzero"`
}

// Completion asks for an independent audit, and adds owners and checks to it.
type Completion struct {
	Confirmation     string      `json:"confirmation,omitzero" enum:"same-run,next-run" doc:"Either way, the audit ends this run."`
	MaxAuditAttempts int         `json:"maxAuditAttempts,omitzero" minimum:"1" doc:"Absent: 2. Above 10 counts as 10."`
	Criteria         []Criterion `json:"criteria,omitzero"`
	ValidationChecks []Check     `json:"validationChecks,omitzero"`
}

// Criterion is one statement that must be true at the end.
type Criterion struct {
	ID           string   `json:"id"`
	Description  string   `json:"description" maxBytes:"65536"`
	OwnerTaskIDs []string `json:"ownerTaskIDs,omitzero" doc:"Tasks that run again if the criterion fails."`
}

// Check is a command that must pass at the end.
type Check struct {
	ID        string `json:"id"`
	Command   string `json:"command" maxBytes:"8192" doc:"Runs without a shell."`
	TimeoutMs int    `json:"timeoutMs,omitzero" minimum:"1" doc:"Absent: 120,000. Above 600,000 counts as 600,000."`
}
