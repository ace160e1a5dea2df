package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/plan"
	"reeve/schema/strict"
)

const (
	// completionPatience is how long a press of Tab may take before it offers nothing.
	completionPatience  = 2 * time.Second
	maxDescriptionChars = 80
)

// A suggestion is a word that completion offers.
type suggestion struct{ word, description string }

// typed is a command line up to the cursor.
type typed struct {
	cmd     *cobra.Command
	args    []string
	partial string
}

// A chooser returns the choices at the cursor. What it cannot find out it leaves
// out: an error would only garble the prompt.
type chooser func(context.Context, typed) []suggestion

// addCompletion gives cmd and all below it completions. An argument is completed
// by what the line of usage calls it, so a new command needs no code for that.
func (a *app) addCompletion(cmd *cobra.Command) {
	for _, below := range cmd.Commands() {
		a.addCompletion(below)
	}
	cmd.ValidArgsFunction = a.completeArgument
	for flag, choose := range map[string]chooser{"permission": modeChoices, "phase": a.phaseChoices} {
		if cmd.Flags().Lookup(flag) != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag, offer(choose)) // the flag exists, and has no function yet
		}
	}
}

func (a *app) completeArgument(cmd *cobra.Command, args []string, partial string) ([]string, cobra.ShellCompDirective) {
	var choose chooser
	switch argumentName(cmd, len(args)) {
	case "FILE":
		return nil, cobra.ShellCompDirectiveDefault
	case "DIR", "DIR|ID":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "PLAN":
		switch {
		case namesSaved(cmd):
			choose = a.savedChoices
		case cmd.Name() == "run" && !strings.ContainsAny(partial, "/~"):
			choose = a.planChoices
		default:
			return planExtensions, cobra.ShellCompDirectiveFilterFileExt
		}
	case "WORKFLOW":
		choose = a.workflowChoices
	case "NAME=VALUE":
		choose = a.paramChoices
	case "RUN":
		choose = a.runChoices
	case "TASK":
		choose = a.taskChoices
	case "REQUEST":
		choose = a.requestChoices
	case "REPLY":
		choose = a.replyChoices
	default:
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return offer(choose)(cmd, args, partial)
}

// argumentName returns what cmd's line of usage calls its argument at index.
func argumentName(cmd *cobra.Command, index int) string {
	names := strings.Fields(cmd.Use)[1:]
	if last := len(names) - 1; last >= 0 && index > last && strings.Contains(names[last], "...") {
		index = last
	}
	return strings.Trim(optional(names, index), "[].")
}

// offer bounds a chooser's time, and makes its choices safe for a shell to show.
func offer(choose chooser) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, partial string) (lines []string, directive cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
		defer cancel()
		// Opening a file can block, and no context ends that.
		found := make(chan []suggestion, 1)
		go func() { found <- choose(ctx, typed{cmd, args, partial}) }()
		var choices []suggestion
		select {
		case choices = <-found:
		case <-ctx.Done():
		}

		directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
		for _, c := range choices {
			// Some shells expand the words that they are offered.
			if !strings.HasPrefix(c.word, partial) || term.Escape(c.word) != c.word || strings.ContainsAny(c.word, "\t$`") {
				continue
			}
			if strings.HasSuffix(c.word, "=") || strings.HasSuffix(c.word, "/") {
				directive |= cobra.ShellCompDirectiveNoSpace
			}
			description := strict.Cut(strings.Join(strings.Fields(c.description), " "), maxDescriptionChars)
			lines = append(lines, strings.TrimSuffix(c.word+"\t"+term.Escape(description), "\t"))
		}
		return lines, directive
	}
}

func modeChoices(context.Context, typed) (choices []suggestion) {
	for _, mode := range plan.Modes {
		choices = append(choices, suggestion{string(mode), view.ModeMeaning(mode)})
	}
	return choices
}

func plainChoices(list ...string) (choices []suggestion) {
	for _, word := range list {
		choices = append(choices, suggestion{word: word})
	}
	return choices
}
