package plan

import (
	"fmt"
	"strconv"

	"reeve/schema/plan/internal/outschema"
	"reeve/schema/strict"
)

// Form is how the form that a plan was sent in differs from the native one. The
// zero Form is the native form.
type Form struct {
	// NoHumanInputs makes the inputs of a human task unsupported.
	NoHumanInputs bool
	// WideIDs lets ids have capitals and up to 128 characters.
	WideIDs bool
	// Slug returns the id that a task or phase will run under.
	Slug func(id string) string
	// Pointer translates a pointer into the native plan to one into the plan as sent.
	Pointer func(native string) string
}

// maxNodeLimit is the highest node limit that a config can set.
const maxNodeLimit = 10_000

// Validate adds to found every rule that the plan breaks. The plan has its ids
// as they were written and no defaults yet, and may be only partly decoded.
func (p *Plan) Validate(form Form, maxNodes int, found *Findings) {
	v := validator{Plan: p, form: form, found: found}
	if size := p.Size(); size.Nodes > maxNodes {
		v.add(CodeUnsafeFanOut, "/tasks",
			"the plan has %d nodes (tasks, gates and every map's maxItems), and limits.tasks_per_run is %d", size.Nodes, maxNodes)
		if len(p.Tasks) > maxNodeLimit {
			return
		}
	}
	v.checkTaskIDs()
	v.checkPhases()
	v.checkGraph()
	v.checkPolicy()
	v.checkProtect()
	for i := range p.Tasks {
		v.checkTask(i)
	}
	if p.Final != "" {
		if _, known := v.task(p.Final); !known {
			v.missingTask("/final", "the final task is", p.Final)
		}
	}
	if p.Contract != nil {
		v.checkContract()
	}
}

type validator struct {
	*Plan
	form  Form
	found *Findings

	schemas   outschema.Allowance
	taskIndex map[string]int
	// phaseOf holds each task's phase index, or noPhase.
	phaseOf []int
}

// add records an issue at a pointer into the native plan.
func (v *validator) add(code, pointer, format string, args ...any) {
	if !v.found.full() {
		v.found.Add(code, v.asSent(pointer), format, args...)
	}
}

func (v *validator) asSent(pointer string) string {
	if v.form.Pointer == nil {
		return pointer
	}
	return v.form.Pointer(pointer)
}

// task finds a task that the plan declares, which a gate is not.
func (v *validator) task(id string) (index int, known bool) {
	index, known = v.taskIndex[id]
	return index, known && v.Tasks[index].Gate == ""
}

func (v *validator) missingTask(pointer, who, id string) {
	v.add(CodeMissingReference, pointer, "%s %s, but no task has that id", who, name(id))
}

// A place is an item of one of the plan's arrays, or a member below it. It is
// spelled out only for an issue, so a valid plan pays nothing for pointers.
type place struct {
	array string
	index int
	below string
}

func taskAt(index int) place { return place{array: "/tasks", index: index} }

func (p place) pointer(member string) string {
	if p.array == "" {
		return member
	}
	return p.array + "/" + strconv.Itoa(p.index) + p.below + member
}

func (p place) item(member string, index int) string {
	return fmt.Sprintf("%s/%d", p.pointer(member), index)
}

// name spells an id for a message: bare if it looks like one, else quoted.
func name(id string) string {
	if isID(id, true) {
		return id
	}
	return strict.Quote(id)
}
