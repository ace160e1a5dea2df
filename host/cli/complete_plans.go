package cli

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reeve/host/library"
	"reeve/schema/plan"
	"reeve/schema/planfile"
	"reeve/schema/strict"
)

var planExtensions = []string{"yaml", "yml", "json"}

func namesSaved(cmd *cobra.Command) bool {
	saved, _ := cmd.Flags().GetBool("saved") // false where there is no such flag
	return saved
}

func (a *app) savedChoices(ctx context.Context, _ typed) (choices []suggestion) {
	saved, _ := a.runningProject(ctx).definitions(ctx)
	for _, d := range saved {
		choices = append(choices, suggestion{d.Name, d.Description})
	}
	return choices
}

// nearbyLibrary opens no database, so without a daemon it knows of no registered folder.
func (a *app) nearbyLibrary(ctx context.Context) library.Library {
	directory := a.runningProject(ctx).directory
	if directory == "" {
		directory, _, _ = nearestProject(nil)
	}
	return library.Open(a.home, directory)
}

func (a *app) workflowChoices(ctx context.Context, _ typed) (choices []suggestion) {
	for _, w := range a.nearbyLibrary(ctx).List() {
		choices = append(choices, suggestion{w.Name, w.Description})
	}
	return choices
}

// planChoices lists the current folder itself, since a shell cannot mix its own files with other words.
func (a *app) planChoices(ctx context.Context, line typed) (choices []suggestion) {
	choices = a.workflowChoices(ctx, line)
	entries, _ := os.ReadDir(".")
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name[0] == '.' && line.partial == "":
		case entry.IsDir():
			choices = append(choices, suggestion{word: name + "/"})
		case slices.Contains(planExtensions, strings.TrimPrefix(filepath.Ext(name), ".")):
			choices = append(choices, suggestion{word: name})
		}
	}
	return choices
}

// paramChoices offers the parameters that the line has not given yet, the required ones first.
func (a *app) paramChoices(ctx context.Context, line typed) []suggestion {
	file := a.typedPlan(ctx, line)
	if file == nil {
		return nil
	}
	var required, others []suggestion
	declared := plan.Declared(file.JSON)
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		switch param, word := declared[name], name+"="; {
		case slices.ContainsFunc(line.args[1:], func(arg string) bool { return strings.HasPrefix(arg, word) }):
		case param.Default == nil:
			required = append(required, suggestion{word, param.Description})
		default:
			others = append(others, suggestion{word, param.Description + " (default " + strict.Quote(*param.Default) + ")"})
		}
	}
	return append(required, others...)
}

// typedPlan returns the plan that the line's first argument names, or nil.
func (a *app) typedPlan(ctx context.Context, line typed) (file *planfile.File) {
	switch name := line.args[0]; {
	case namesSaved(line.cmd):
		file, _, _ = a.runningProject(ctx).savedPlan(ctx, name)
	case namesWorkflow(name):
		found, _ := a.nearbyLibrary(ctx).Get(name) // a recipe has its parameters even if it cannot run yet
		file, _ = library.Parse(found)
	case name != stdinPath:
		file, _ = readPlanFile(planfile.Plan, name)
	}
	return file
}
