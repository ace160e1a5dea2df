// Package plan is the native form of a workflow plan and its validation. Every
// plan runs in this form, whichever form it was sent in.
package plan

import (
	"encoding/json"
	"strings"
)

// Plan is a graph of tasks and the contract that says when it is done.
type Plan struct {
	Name              string        `json:"name" notBlank:"true" maxLength:"256"`
	Objective         string        `json:"objective" notBlank:"true" maxBytes:"65536" doc:"What the run is for. Every agent is told."`
	Description       string        `json:"description,omitzero" maxBytes:"65536"`
	Tasks             []Task        `json:"tasks" minItems:"1"`
	Phases            []Phase       `json:"phases,omitzero" doc:"Absent: one phase of all tasks."`
	Final             string        `json:"final,omitzero" minLength:"1" doc:"A task that must complete, whatever the barriers allow."`
	Contract          *Contract     `json:"contract,omitzero" doc:"What must hold at the end, or the name of a contract file."`
	MaxConcurrent     int           `json:"maxConcurrent,omitzero" minimum:"1"`
	MaxRuntimeMinutes int           `json:"maxRuntimeMinutes,omitzero" minimum:"1"`
	OverlapPolicy     OverlapPolicy `json:"overlapPolicy,omitzero" doc:"Absent: matching runs go side by side."`
	OverlapKey        string        `json:"overlapKey,omitzero" maxLength:"256" doc:"Runs with equal keys match. Absent: the name."`
	Retention         *Retention    `json:"retention,omitzero"`

	Params     map[string]Param `json:"params,omitzero" doc:"What {{params.NAME}} stands for in the objective, prompts, criteria and commands."`
	Unattended bool             `json:"unattended,omitzero" doc:"Agents get no question tool, and a call that would need approval only because of the mode is refused."`
	Routing

	Schema string `json:"$schema,omitzero" maxBytes:"4096" doc:"Where an editor finds the output of reeve schema. reeve does not read it."`
}

// OverlapPolicy says what a start does while a matching run is live.
type OverlapPolicy string

// The overlap policies.
const (
	OverlapSkip    OverlapPolicy = "skip"
	OverlapQueue   OverlapPolicy = "queue"
	OverlapReplace OverlapPolicy = "replace"
)

// Retention bounds a run's events and artifacts.
type Retention struct {
	MaxArtifacts *int64 `json:"maxArtifacts,omitzero" minimum:"0"`
	MaxAgeMs     *int64 `json:"maxAgeMs,omitzero" minimum:"0"`
	MaxBytes     *int64 `json:"maxBytes,omitzero" minimum:"0"`
}

// Kind says who does a task.
type Kind string

// The kinds of task.
const (
	KindAgent Kind = "agent"
	KindCheck Kind = "check"
	KindHuman Kind = "human"
	KindMap   Kind = "map"
)

// Task is one node of the graph. Which members it may have depends on its kind.
type Task struct {
	Kind  Kind     `json:"kind"`
	ID    string   `json:"id" pattern:"^[a-z][a-z0-9_-]{0,47}$"`
	Needs []string `json:"needs,omitzero" doc:"Tasks that must complete first."`
	Template
	Inputs         []Selector `json:"inputs,omitzero" kinds:"agent,map,human" doc:"An agent is told them, and a person is shown them."`
	Command        string     `json:"command,omitzero" kinds:"check" requiredFor:"check" maxBytes:"8192" doc:"What a check runs, without a shell."`
	TimeoutSeconds int        `json:"timeoutSeconds,omitzero" kinds:"check" minimum:"1" maximum:"86400" doc:"For a check. Absent: 600."`
	Map            *Map       `json:"map,omitzero" kinds:"map" requiredFor:"map"`

	// Label is the id as the plan wrote it.
	Label string `json:"-"`
	// Gate is the name of the required gate that this human task stands for.
	Gate string `json:"-"`
}

// Template is what an agent task shares with the children of a map.
type Template struct {
	Title          string   `json:"title" notBlank:"true" maxLength:"256"`
	Prompt         string   `json:"prompt,omitzero" kinds:"agent,human" requiredFor:"agent,human" notBlank:"true" maxBytes:"65536" doc:"Required, but checks and maps have none."`
	Mode           Access   `json:"mode,omitzero" kinds:"agent" doc:"Absent: work."`
	Output         *Output  `json:"output,omitzero" kinds:"agent,human" doc:"Absent: text."`
	TimeoutMinutes int      `json:"timeoutMinutes,omitzero" kinds:"agent" minimum:"1" maximum:"1440" doc:"Absent: 60."`
	Retry          *Retry   `json:"retry,omitzero" kinds:"agent,check" doc:"Absent: one attempt."`
	AllowedTools   []string `json:"allowedTools,omitzero" kinds:"agent,map" doc:"Absent: all tools. Empty: none."`
	Routing
}

// Access says whether an agent task may change its workspace.
type Access string

// The two kinds of access.
const (
	AccessRead Access = "read"
	AccessWork Access = "work"
)

// Map makes one agent task for each item of an array.
type Map struct {
	Source       Selector `json:"source"`
	MaxItems     int      `json:"maxItems" minimum:"1" doc:"A longer array fails the map."`
	TaskTemplate Template `json:"taskTemplate"`
}

// Selector picks a value out of another task's output.
type Selector struct {
	TaskID     string `json:"taskId"`
	Path       string `json:"path,omitzero" doc:"A JSON pointer, or dotted as in files.0.name."`
	Projection string `json:"projection,omitzero" doc:"A second path, applied after the first."`
	Required   *bool  `json:"required,omitzero" doc:"Absent: true."`
}

// IsRequired reports whether a missing value fails the task.
func (s Selector) IsRequired() bool { return s.Required == nil || *s.Required }

// OutputKind says what is kept of a task's final message.
type OutputKind string

// The kinds of output.
const (
	OutputText     OutputKind = "text"
	OutputJSON     OutputKind = "json"
	OutputArtifact OutputKind = "artifact"
	OutputNone     OutputKind = "none"
)

// Output is the contract for a task's result.
type Output struct {
	Kind         OutputKind      `json:"kind"`
	MaxChars     int             `json:"maxChars,omitzero" kinds:"text" minimum:"1" doc:"For text: where it is cut."`
	ArtifactKind string          `json:"artifactKind,omitzero" kinds:"artifact" requiredFor:"artifact" doc:"Required for an artifact."`
	Schema       json.RawMessage `json:"schema,omitzero" kinds:"json,artifact" doc:"For json and artifact: JSON Schema 2020-12."`
}

// IsJSON reports whether the output is a JSON value and not plain text.
func (o *Output) IsJSON() bool {
	return o.Kind == OutputJSON || o.Kind == OutputArtifact && o.Schema != nil
}

// FailureClass is why an attempt failed, as far as retrying is concerned.
type FailureClass string

// The failure classes.
const (
	FailTransient   FailureClass = "transient"
	FailEnvironment FailureClass = "environment"
	FailPolicy      FailureClass = "policy"
	FailQuality     FailureClass = "quality"
	FailBudget      FailureClass = "budget"
	FailUserInput   FailureClass = "user_input"
	FailTerminal    FailureClass = "terminal"
)

// Retry says which failed attempts are made again.
type Retry struct {
	MaxAttempts int            `json:"maxAttempts,omitzero" minimum:"1" doc:"Counts the first attempt. Above 6 is unsupported."`
	BackoffMs   *int64         `json:"backoffMs,omitzero" minimum:"0" doc:"Above 3,600,000 is unsupported."`
	RetryOn     []FailureClass `json:"retryOn,omitzero"`
	// Implied says that the plan gave no retry, and its form stands this one in.
	Implied bool `json:"-"`
}

// BarrierKind says when a phase lets the next one start.
type BarrierKind string

// The kinds of barrier.
const (
	BarrierAll        BarrierKind = "all"
	BarrierQuorum     BarrierKind = "quorum"
	BarrierBestEffort BarrierKind = "best-effort"
	BarrierCondition  BarrierKind = "condition"
)

// Barrier closes a phase.
type Barrier struct {
	Kind       BarrierKind `json:"kind"`
	Quorum     int         `json:"quorum,omitzero" kinds:"quorum" requiredFor:"quorum" minimum:"1" doc:"For a quorum: how many tasks must complete."`
	Expression string      `json:"expression,omitzero" kinds:"condition" requiredFor:"condition" doc:"For a condition: true, all, completed or false."`
}

// Never reports whether the barrier is the condition false, which is never met.
func (b Barrier) Never() bool { return b.Kind == BarrierCondition && b.condition() == "false" }

func (b Barrier) condition() string { return strings.ToLower(strings.TrimSpace(b.Expression)) }

// Phase is a group of tasks that later phases wait for.
type Phase struct {
	ID          string   `json:"id" doc:"Written like a task id."`
	Title       string   `json:"title" notBlank:"true" maxLength:"256"`
	Description string   `json:"description,omitzero" maxBytes:"65536"`
	Tasks       []string `json:"tasks"`
	Barrier     *Barrier `json:"barrier,omitzero" doc:"Absent: all."`

	// Label is the id as the plan wrote it.
	Label string `json:"-"`
	// Hidden marks the leading phase of required gates, which the plan did not declare.
	Hidden bool `json:"-"`
}

// Audit says which criteria a model is asked to judge.
type Audit string

// The audit settings.
const (
	AuditAuto        Audit = "auto"
	AuditIndependent Audit = "independent"
	AuditNone        Audit = "none"
)

// Contract is what must hold for a run to count as verified.
type Contract struct {
	Criteria         []Criterion `json:"criteria,omitzero"`
	Checks           []Check     `json:"checks,omitzero"`
	Protect          []string    `json:"protect,omitzero" doc:"Globs, from the project's folder, of files that no task may change, delete or add."`
	Audit            Audit       `json:"audit,omitzero" doc:"Absent: auto."`
	MaxRepairs       *int        `json:"maxRepairs,omitzero" minimum:"0" maximum:"10" doc:"Absent: 2."`
	MaxAuditAttempts int         `json:"maxAuditAttempts,omitzero" minimum:"1" maximum:"10" doc:"Absent: 3."`
}

// Criterion is one statement that must be true at the end.
type Criterion struct {
	ID       string   `json:"id" doc:"Written like a task id."`
	Text     string   `json:"text" maxBytes:"65536"`
	Owners   []string `json:"owners,omitzero" doc:"Tasks that run again if the criterion fails."`
	Required *bool    `json:"required,omitzero" doc:"Absent: true."`
}

// IsRequired reports whether the criterion's failure rejects a round.
func (c Criterion) IsRequired() bool { return c.Required == nil || *c.Required }

// Check is a command whose exit status decides the criteria that it covers.
type Check struct {
	ID             string   `json:"id" doc:"Written like a task id."`
	Command        string   `json:"command" maxBytes:"8192"`
	Covers         []string `json:"covers,omitzero" doc:"Criteria that this check decides."`
	TimeoutSeconds int      `json:"timeoutSeconds,omitzero" minimum:"1" maximum:"86400" doc:"Absent: 600."`
}
