package plan

import (
	"encoding/json"
	"math"
	"strconv"
)

// Document is a valid plan, as it was sent and as it runs. It never changes, so
// goroutines share it.
type Document struct {
	// Raw is the plan as sent, compact, with a contract's contents in place of its name
	// and the values of its parameters bound.
	Raw json.RawMessage
	// Hash is the SHA-256 of Raw in RFC 8785 canonical form, in hex.
	Hash string
	// Plan is the native plan with its defaults and parameters filled in. Gates are its first tasks.
	Plan *Plan
	// MaxFanOut is the plan's own bound on its tasks, or 0.
	MaxFanOut int
	// Warnings has a line for each number of the plan that was clamped.
	Warnings []string
	// Source is the *v1.Plan, if the plan was sent in that form.
	Source any
	// TaskPointer returns the JSON pointer into Raw of Plan.Tasks[index].
	TaskPointer func(index int) string
}

// Options is what judging a plan needs from its surroundings.
type Options struct {
	// MaxNodes is the most task nodes that a run may have.
	MaxNodes int
	// Contract returns the contract with that name, or fs.ErrNotExist. Nil knows no name.
	Contract func(name string) ([]byte, error)
	// PlaceInContract returns the FILE:LINE:COLUMN of an issue in that contract. It may be nil.
	PlaceInContract func(pointer string) string
	// Values are given for the plan's parameters.
	Values Values
	// NeedValues is set if the plan is to run, and not only to be kept.
	NeedValues bool
}

// The codes of the issues that a plan of the right shape can have.
const (
	CodeInvalidIdentifier         = "invalid-identifier"
	CodeDuplicateIdentifier       = "duplicate-identifier"
	CodeMissingReference          = "missing-reference"
	CodeDependencyCycle           = "dependency-cycle"
	CodeMissingArtifactDependency = "missing-artifact-dependency"
	CodeInvalidPhase              = "invalid-phase"
	CodeInvalidPhaseDependency    = "invalid-phase-dependency"
	CodeInvalidBarrier            = "invalid-barrier"
	CodeUnsupportedOutput         = "unsupported-output"
	CodeUnsafeFanOut              = "unsafe-fan-out"
	CodePolicyContradiction       = "policy-contradiction"
	CodeInvalidCompletionCriteria = "invalid-completion-criteria"
	CodeInvalidCommand            = "invalid-command"
	CodeInvalidFinalTask          = "invalid-final-task"
	CodeEngineCannotEnforce       = "engine-cannot-enforce"
	// CodeUnsupported marks what a plan may say but reeve does not run.
	CodeUnsupported = "unsupported"
)

// Size counts a plan's parts.
type Size struct {
	// Phases and Tasks count what the plan declares, so not its gates.
	Phases, Tasks int
	// UpperBound is the tasks other than maps, and the most children that the maps can have.
	UpperBound int
	// Nodes is the tasks, the gates and the most children.
	Nodes int
}

// Size counts the plan's parts. A plan without phases has one.
func (p *Plan) Size() Size {
	var size Size
	for i := range p.Phases {
		if !p.Phases[i].Hidden {
			size.Phases++
		}
	}
	size.Phases = max(size.Phases, 1)
	children := 0
	for i := range p.Tasks {
		task := &p.Tasks[i]
		if task.Gate != "" {
			continue
		}
		size.Tasks++
		if task.Map == nil {
			size.UpperBound++
		} else {
			children = min(children+task.Map.MaxItems, math.MaxInt/2) // a sum that wrapped would pass any limit
		}
	}
	size.UpperBound += children
	size.Nodes = len(p.Tasks) + children
	return size
}

// ChildID returns the id of a map's nth child, counted from 1.
func ChildID(mapID string, n int) string { return mapID + "-" + strconv.Itoa(n) }
