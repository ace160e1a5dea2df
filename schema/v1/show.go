package v1

import (
	"cmp"
	"strings"

	"reeve/schema/plan"
)

// Shown is a plan of either form in the v1 shape, with the ids that it wrote.
type Shown struct {
	// Phases parallels the document's phases that are not hidden.
	Phases []Phase
	// Tasks parallels the document's tasks, so gates come first.
	Tasks []Task
}

// Show returns a plan as the workflow routes show it. The result shares memory with doc.
func Show(doc *plan.Document) Shown {
	source, inV1 := doc.Source.(*Plan)
	if !inV1 {
		return showNative(doc.Plan)
	}
	shown := Shown{Tasks: make([]Task, 0, len(doc.Plan.Tasks))}
	for _, i := range source.phaseOrder() {
		shown.Phases = append(shown.Phases, source.Phases[i])
	}
	for i := range source.RequiredGates {
		shown.Tasks = append(shown.Tasks, showTask(&doc.Plan.Tasks[i], shown.Phases[0].ID))
	}
	shown.Tasks = append(shown.Tasks, source.Tasks...)
	return shown
}

// Child returns the nth child, counted from 1, of a map that Show returned.
func Child(mapTask Task, n int) Task {
	template := &mapTask.Map.TaskTemplate
	return Task{
		ID:        plan.ChildID(mapTask.ID, n),
		PhaseID:   mapTask.PhaseID,
		Name:      cmp.Or(template.title, mapTask.Name),
		Kind:      template.Kind,
		Prompt:    template.Prompt,
		DependsOn: mapTask.DependsOn,
		Output:    template.Output,
		Inputs:    mapTask.Inputs,
		Settings:  template.Settings,
	}
}

func showNative(native *plan.Plan) Shown {
	shown := Shown{Tasks: make([]Task, len(native.Tasks))}
	phaseOf := make(map[string]string, len(native.Tasks))
	for i, phase := range native.Phases {
		shown.Phases = append(shown.Phases, Phase{
			ID: phase.ID, Ordinal: i + 1, Name: phase.Title, Description: phase.Description, Barrier: *phase.Barrier, TaskIDs: phase.Tasks,
		})
		for _, id := range phase.Tasks {
			phaseOf[id] = phase.ID
		}
	}
	for i := range native.Tasks {
		shown.Tasks[i] = showTask(&native.Tasks[i], phaseOf[native.Tasks[i].ID])
	}
	return shown
}

func showTask(native *plan.Task, phaseID string) Task {
	task := Task{
		ID:        native.ID,
		PhaseID:   phaseID,
		Name:      native.Title,
		Kind:      Kind(native.Kind),
		Prompt:    native.Prompt,
		DependsOn: append([]string{}, native.Needs...),
		Output:    *native.Output,
		Settings:  showSettings(&native.Template),
	}
	if native.Kind == plan.KindCheck {
		task.Kind = KindValidate
	}
	for _, input := range native.Inputs {
		task.Inputs = append(task.Inputs, Selector(input))
	}
	if native.Map != nil {
		child := &native.Map.TaskTemplate
		task.Map = &Map{Source: Selector(native.Map.Source), MaxItems: native.Map.MaxItems, TaskTemplate: Template{
			Kind: KindAgent, Prompt: child.Prompt, Output: *child.Output, Settings: showSettings(child), title: child.Title,
		}}
	}
	return task
}

func showSettings(native *plan.Template) Settings {
	settings := Settings{
		AgentProfile: native.Agent,
		AllowedTools: native.AllowedTools,
		Workspace:    showPlace(native.Workspace),
		Permissions:  native.Permissions,
		Retry:        native.Retry,
		Budget:       native.Budget,
	}
	if model := native.Model; model != nil {
		// The v1 form has no way to name a role.
		if provider, id, named := strings.Cut(model.Model, "/"); named {
			settings.Model = &Model{ProviderID: provider, ModelID: id, Variant: model.Variant, Reasoning: model.Effort}
		}
	}
	return settings
}
