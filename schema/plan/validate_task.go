package plan

import (
	"encoding/json"

	"reeve/schema/command"
	"reeve/schema/strict"
)

func (v *validator) checkTask(index int) {
	task, at := &v.Tasks[index], taskAt(index)
	switch task.Kind {
	case KindHuman:
		v.checkHuman(task, at)
		return
	case KindCheck:
		v.checkCommand(task.Command, at, "task "+name(task.ID), CodeInvalidCommand)
	case KindAgent, KindMap:
	}
	v.checkTemplate(&task.Template, at)
	if task.Map != nil {
		v.checkTemplate(&task.Map.TaskTemplate, templateAt(index))
	}
}

func templateAt(index int) place {
	return place{array: "/tasks", index: index, below: "/map/taskTemplate"}
}

func (v *validator) checkHuman(task *Task, at place) {
	if v.form.NoHumanInputs && len(task.Inputs) > 0 {
		v.unsupported(at.pointer("/inputs"), "the human task %s has inputs, which are not supported", name(task.ID))
	}
	if output := task.Output; output != nil && (output.Kind == OutputJSON || output.Kind == OutputArtifact) {
		v.unsupported(at.pointer("/output"),
			"the human task %s has an output of kind %s; only text and none are supported", name(task.ID), output.Kind)
	}
}

func (v *validator) unsupported(pointer, format string, args ...any) {
	v.found.addUnsupported(v.asSent(pointer), format, args...)
}

func (v *validator) checkTemplate(template *Template, at place) {
	if retry := template.Retry; retry != nil {
		if retry.MaxAttempts > maxAttempts {
			v.unsupported(at.pointer("/retry/maxAttempts"), "maxAttempts is %d, and at most %d is supported", retry.MaxAttempts, maxAttempts)
		}
		if retry.BackoffMs != nil && *retry.BackoffMs > maxBackoffMs {
			v.unsupported(at.pointer("/retry/backoffMs"), "backoffMs is %d, and at most %d is supported", *retry.BackoffMs, maxBackoffMs)
		}
	}
	if output := template.Output; output != nil {
		id := v.Tasks[at.index].ID
		if output.Kind == OutputArtifact && strict.Blank(output.ArtifactKind) {
			v.add(CodeUnsupportedOutput, at.pointer("/output/artifactKind"), "the artifactKind of task %s is blank", name(id))
		}
		if output.Schema != nil && !v.found.full() {
			v.checkSchema(output.Schema, at, id)
		}
	}
}

func (v *validator) checkSchema(schema json.RawMessage, at place, taskID string) {
	for _, problem := range v.schemas.Judge(schema) {
		code := CodeUnsupportedOutput
		if problem.Limit {
			code = strict.InvalidValue
		}
		v.add(code, at.pointer("/output/schema"+problem.Pointer), "the output schema of task %s: %s", name(taskID), problem.Message)
	}
}

func (v *validator) checkCommand(text string, at place, owner, blankCode string) {
	if strict.Blank(text) {
		v.add(blankCode, at.pointer("/command"), "%s has a blank command", owner)
	} else if _, err := command.Split(text); err != nil {
		v.add(CodeInvalidCommand, at.pointer("/command"), "%s: %v", owner, err)
	}
}

func (v *validator) checkContract() {
	contract := v.Contract
	criteria, owners := make(map[string]int, len(contract.Criteria)), newRoll(len(v.Tasks))
	for i, criterion := range contract.Criteria {
		at := place{array: "/contract/criteria", index: i}
		v.declare("criterion", criterion.ID, at, criteria)
		if strict.Blank(criterion.Text) {
			v.add(CodeInvalidCompletionCriteria, at.pointer("/text"), "criterion %s is blank", name(criterion.ID))
		}
		who := func() string { return "criterion " + name(criterion.ID) + " is owned by" }
		v.eachTask(criterion.Owners, at, "/owners", owners, who, func(int, int) {})
	}
	checks, covered := make(map[string]int, len(contract.Checks)), newRoll(len(contract.Criteria))
	for i, check := range contract.Checks {
		at, who := place{array: "/contract/checks", index: i}, "check "+name(check.ID)
		v.declare("check", check.ID, at, checks)
		v.checkCommand(check.Command, at, who, CodeInvalidCompletionCriteria)
		covered.nextList()
		for position, id := range check.Covers {
			if criterion, known := criteria[id]; !known {
				v.add(CodeMissingReference, at.item("/covers", position), "%s covers %s, but no criterion has that id", who, name(id))
			} else if covered.repeats(criterion) {
				v.add(CodeDuplicateIdentifier, at.item("/covers", position), "%s covers %s twice", who, name(id))
			}
		}
	}
}
