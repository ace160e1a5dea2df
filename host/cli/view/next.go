package view

import (
	"maps"
	"regexp"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"reeve/host/cli/term"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// Question is what an open gate or human task asks.
type Question struct {
	TaskID  string `json:"taskID"`
	Attempt int    `json:"attempt"`
	Title   string `json:"title"`
	Prompt  string `json:"prompt"`
}

// OpenGates returns the gates and human tasks that wait for an answer.
func OpenGates(run api.Run) []api.RunTask {
	return slices.DeleteFunc(slices.Clone(run.Tasks), func(task api.RunTask) bool {
		return task.Kind != plan.KindHuman || task.State != api.NeedsInput
	})
}

// FailedTasks returns the tasks that failed by themselves. A map that failed
// because a child did is not among them: it is the child that needs a retry.
func FailedTasks(run api.Run) []api.RunTask {
	byChild := map[string]bool{}
	for _, task := range run.Tasks {
		byChild[task.ParentID] = byChild[task.ParentID] || task.State == api.Failed
	}
	return slices.DeleteFunc(slices.Clone(run.Tasks), func(task api.RunTask) bool { return task.State != api.Failed || byChild[task.ID] })
}

// TasksToRetry returns the tasks that failed or, if none did, those that are parked.
func TasksToRetry(run api.Run) []api.RunTask {
	if failed := FailedTasks(run); len(failed) > 0 {
		return failed
	}
	return slices.DeleteFunc(slices.Clone(run.Tasks), func(task api.RunTask) bool { return !task.Parked })
}

// maxHinted is how many tasks get commands of their own.
const maxHinted = 5

// Next shows the commands that would take a run further, if it needs any. They
// can be pasted as they are.
func Next(p *term.Printer, run api.Run) {
	if run.Imported {
		return
	}
	section := func(title string, commands ...string) {
		p.Heading(title)
		for _, command := range commands {
			p.Line("  ", term.Cyan.Of("reeve "+command))
		}
	}
	forEach := func(tasks []api.RunTask, title string, verbs ...string) {
		var commands []string
		for _, task := range tasks[:min(len(tasks), maxHinted)] {
			for _, verb := range verbs {
				commands = append(commands, verb+" "+run.ID+" "+argument(task.Label, task.ID))
			}
		}
		if len(commands) > 0 {
			section(title, commands...)
		}
		if more := len(tasks) - maxHinted; more > 0 {
			p.Line(term.Dim.Of("  and likewise for " + Count(more, "more task")))
		}
	}
	forEach(OpenGates(run), "To answer", "approve", "reject")
	switch run.State {
	case api.Paused:
		section("To go on", "resume "+run.ID)
	case api.Blocked:
		section("To verify again, once you have fixed the cause", "verify "+run.ID)
		section("To accept the work unverified", "accept "+run.ID+` --reason "..."`)
	case api.Failed:
		forEach(FailedTasks(run), "To try again", "retry")
	default:
	}
}

// RunSaved shows the command that runs a saved plan.
func RunSaved(p *term.Printer, name, id string) {
	p.Heading("To run it")
	p.Line("  ", term.Cyan.Of("reeve run --saved "+argument(name, id)))
}

// RunPlan shows the command that runs a workflow or a file, with words that stand for its values.
func RunPlan(p *term.Printer, name string, blanks plan.Values) {
	if quoted, err := syntax.Quote(name, syntax.LangBash); err == nil {
		name = quoted
	}
	line := "reeve run " + name
	for _, param := range slices.Sorted(maps.Keys(blanks)) {
		line += " " + param + "=" + blanks[param]
	}
	p.Heading("To run it")
	p.Line("  ", term.Cyan.Of(line))
}

// argument returns a thing's name if a shell would pass that on as it is, and else its id.
func argument(name, id string) string {
	if plain, _ := regexp.MatchString(`^\w[\w.:/-]*$`, name); plain {
		return name
	}
	return id
}
