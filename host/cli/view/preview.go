package view

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"reeve/host/cli/term"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// maxTaskRows keeps a preview to a screen or two. Commands are never left out:
// they run without asking because the preview showed them.
const maxTaskRows = 40

var modeMeanings = map[plan.Mode]string{
	plan.ModePlan:  "agents read, and change nothing",
	plan.ModeAsk:   "agents read, and each change needs approval",
	plan.ModeEdits: "agents may edit the project's files",
	plan.ModeFull:  "agents may edit files and run any command",
}

// ModeMeaning says what a permission mode allows.
func ModeMeaning(mode plan.Mode) string { return modeMeanings[mode] }

// Preview shows what a plan would do in directory.
func Preview(p *term.Printer, directory string, native *plan.Plan, preview api.Preview) {
	p.Line(term.Bold.Of(native.Name), term.Dim.Of("  in "+directory))
	p.Block(0, term.Plain.Of(native.Objective))
	p.Line()

	var rows [][]term.Span
	section := ""
	add := func(name string, cells ...term.Span) {
		heading := term.Dim.Of(name)
		if name == section {
			heading.Text = ""
		}
		section = name
		rows = append(rows, append([]term.Span{heading}, cells...))
	}

	labels := make(map[string]string, len(native.Tasks))
	for _, task := range native.Tasks {
		labels[task.ID] = task.Label
	}
	for i, task := range native.Tasks {
		if i == maxTaskRows {
			add("Tasks", term.Dim.Of(fmt.Sprintf("and %d more", len(native.Tasks)-i)))
			break
		}
		add("Tasks", term.Bold.Of(task.Label), term.Plain.Of(task.Title), term.Dim.Of(taskDetails(task, labels)))
	}
	for _, row := range ParamRows(preview.Params) {
		add("Parameters", row...)
	}
	for _, check := range preview.Checks {
		add("Commands", term.Bold.Of(check.ID), term.Cyan.Of(check.Command))
	}
	for _, c := range preview.Copies {
		add("Copies", term.Bold.Of(c.Glob), term.Plain.Of(c.Summary()))
	}
	if len(preview.Protect) > 0 {
		add("Protected", term.Plain.Of(strings.Join(preview.Protect, ", ")))
	}
	if len(preview.Models) > 0 {
		add("Models", term.Plain.Of(strings.Join(preview.Models, ", ")))
	}
	add("Permission", term.Plain.Of(fmt.Sprintf("%s: %s", preview.Permission, modeMeanings[preview.Permission])))
	if preview.Unattended {
		add("Permission", term.Plain.Of("unattended: a call that would need approval is refused"))
	}
	if native.Workspace.IsWorktree() {
		add("Workspace", term.Plain.Of("a git worktree of HEAD"))
	}
	if budget := budgetOf(preview); budget != "" {
		add("Budget", term.Plain.Of(budget))
	}
	for _, warning := range preview.Warnings {
		add("Warnings", term.Yellow.Of(warning))
	}
	p.Table(2, rows)
	p.Line()
}

func taskDetails(task plan.Task, labels map[string]string) string {
	var kind, after string
	switch {
	case task.Kind == plan.KindCheck:
		kind = "check"
	case task.Kind == plan.KindHuman:
		kind = "asks a person"
	case task.Kind == plan.KindMap:
		kind = "up to " + Count(task.Map.MaxItems, "item")
	case task.Mode == plan.AccessRead:
		kind = "read-only"
	}
	switch n := len(task.Needs); {
	case n > 3:
		after = "after " + Count(n, "task")
	case n > 0:
		needs := make([]string, n)
		for i, id := range task.Needs {
			needs[i] = labels[id]
		}
		after = "after " + strings.Join(needs, ", ")
	}
	return Details(kind, after)
}

func budgetOf(preview api.Preview) string {
	var tokens, cost string
	if limit := preview.EstimatedTokenLimit; limit != nil {
		tokens = humanize.Comma(*limit) + " tokens"
	}
	if limit := preview.EstimatedCostLimit; limit != nil {
		cost = Dollars(*limit)
	}
	return Details(tokens, cost)
}
