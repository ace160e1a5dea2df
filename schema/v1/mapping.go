package v1

import (
	"cmp"
	"slices"
	"strconv"

	"reeve/schema/plan"
	"reeve/schema/strict"
)

// GatePhase holds the required gates. It cannot be a declared phase's id, which starts with a letter.
const GatePhase = "_gates"

// A mapping is a v1 plan restated as a native one, in two steps. newMapping is
// literal: ids and settings stay as and where they were written, so the native
// rules can judge them and each problem has a place in what was sent. document
// then applies what the v1 form means by them.
type mapping struct {
	source *Plan
	native *plan.Plan
	// phaseOrder holds indexes of source.Phases, by ordinal.
	phaseOrder []int
}

func newMapping(source *Plan) *mapping {
	m := &mapping{source: source, phaseOrder: source.phaseOrder(), native: &plan.Plan{
		Name:          source.Name,
		Objective:     source.Objective,
		Description:   source.Description,
		Tasks:         make([]plan.Task, 0, len(source.RequiredGates)+len(source.Tasks)),
		Phases:        make([]plan.Phase, 0, 1+len(source.Phases)),
		Final:         source.FinalTaskID,
		OverlapPolicy: source.OverlapPolicy,
		Routing:       plan.Routing{Model: source.Model.native(), Permissions: source.Permissions, Workspace: source.Workspace.native()},
	}}
	native := m.native
	if budget := source.Budget; budget != nil {
		native.Budget, native.MaxConcurrent, native.Retention = &budget.Budget, budget.MaxConcurrency, budget.Retention
	}
	m.mapGates()
	for i := range source.Tasks {
		native.Tasks = append(native.Tasks, source.Tasks[i].native())
	}
	for _, i := range m.phaseOrder {
		phase := &source.Phases[i]
		native.Phases = append(native.Phases, plan.Phase{
			ID: phase.ID, Title: phase.Name, Description: phase.Description, Tasks: phase.TaskIDs, Barrier: &phase.Barrier,
		})
	}
	m.mapContract()
	return m
}

func (p *Plan) phaseOrder() []int {
	order := make([]int, len(p.Phases))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Phases[a].Ordinal, p.Phases[b].Ordinal) })
	return order
}

func (m *mapping) mapGates() {
	if len(m.source.RequiredGates) == 0 {
		return
	}
	phase := plan.Phase{ID: GatePhase, Title: "Gates", Hidden: true}
	for i, gate := range m.source.RequiredGates {
		id := "gate-" + strconv.Itoa(i+1)
		phase.Tasks = append(phase.Tasks, id)
		// Even a gate that is refused for being empty must count as a gate.
		m.native.Tasks = append(m.native.Tasks, plan.Task{
			Kind: plan.KindHuman, ID: id, Gate: cmp.Or(gate, id), Template: plan.Template{Title: gate, Prompt: gate},
		})
	}
	m.native.Phases = append(m.native.Phases, phase)
}

func (m *mapping) mapContract() {
	contract := new(plan.Contract)
	ids, texts := map[string]bool{}, map[string]bool{}
	if completion := m.source.Completion; completion != nil {
		for _, criterion := range completion.Criteria {
			contract.Criteria = append(contract.Criteria, plan.Criterion{ID: criterion.ID, Text: criterion.Description, Owners: criterion.OwnerTaskIDs})
			ids[criterion.ID], texts[criterion.Description] = true, true
		}
		for _, check := range completion.ValidationChecks {
			contract.Checks = append(contract.Checks, plan.Check{ID: check.ID, Command: check.Command})
		}
	}
	// These cannot break a native rule, so no pointer ever leads back to them.
	for i, text := range m.source.CompletionCriteria {
		id := "criterion-" + strconv.Itoa(i+1)
		if !ids[id] && !texts[text] && !strict.Blank(text) {
			contract.Criteria = append(contract.Criteria, plan.Criterion{ID: id, Text: text})
		}
	}
	m.native.Contract = contract
}

func (t *Task) native() plan.Task {
	task := plan.Task{ID: t.ID, Needs: t.DependsOn}
	for _, input := range t.Inputs {
		task.Inputs = append(task.Inputs, plan.Selector(input))
	}
	switch t.Kind {
	case KindHuman:
		task.Kind, task.Template = plan.KindHuman, plan.Template{Title: t.Name, Prompt: t.Prompt, Output: &t.Output}
	case KindMap:
		task.Kind, task.Template = plan.KindMap, t.template(t.Name, &t.Output)
		if t.Map != nil {
			child := &t.Map.TaskTemplate
			task.Map = &plan.Map{
				Source:       plan.Selector(t.Map.Source),
				MaxItems:     t.Map.MaxItems,
				TaskTemplate: child.agent(child.Kind, t.Name, child.Prompt, &child.Output),
			}
		}
	default:
		task.Kind, task.Template = plan.KindAgent, t.agent(t.Kind, t.Name, t.Prompt, &t.Output)
	}
	return task
}

func (s *Settings) agent(kind Kind, title, prompt string, output *plan.Output) plan.Template {
	template := s.template(title, output)
	template.Prompt, template.Mode = prompt, plan.AccessWork
	if kind == KindVerify || kind == KindValidate {
		template.Mode = plan.AccessRead
	}
	return template
}

func (s *Settings) template(title string, output *plan.Output) plan.Template {
	return plan.Template{Title: title, Output: output, Retry: s.Retry, AllowedTools: s.AllowedTools, Routing: plan.Routing{
		Model: s.Model.native(), Agent: s.AgentProfile, Permissions: s.Permissions, Budget: s.Budget, Workspace: s.Workspace.native(),
	}}
}

func (m *Model) native() *plan.Model {
	if m == nil {
		return nil
	}
	return &plan.Model{Model: m.ProviderID + "/" + m.ModelID, Variant: m.Variant, Effort: m.Reasoning}
}
