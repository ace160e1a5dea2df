package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
)

func (a *app) diffCommand() *cobra.Command {
	var stat bool
	var task string
	cmd := a.onRun("diff [RUN]", "Show what a run changed; on a pipe, as a patch for git apply", func(ctx context.Context, call runCall) error {
		diff, err := call.WorkflowDiff(ctx, api.DiffRequest{RunID: call.run.ID, Stat: stat})
		if err != nil {
			return err
		}
		if task != "" {
			if diff.Parts = slices.DeleteFunc(diff.Parts, func(part api.DiffPart) bool { return part.TaskID != task }); len(diff.Parts) == 0 {
				return fmt.Errorf("run %s has no task %q that has worked in a worktree of its own", call.run.ID, task)
			}
		}
		if call.asJSON {
			return printJSON(diff)
		}
		return a.showDiff(diff, stat)
	})
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files, with their numbers of changed lines")
	cmd.Flags().StringVar(&task, "task", "", "show only the worktree of `TASK`")
	return cmd
}

// showDiff fails if what it shows is less than there is to show, so that no script takes it for the whole.
func (a *app) showDiff(diff api.Diff, stat bool) (lacking error) {
	changed := false
	for _, part := range diff.Parts {
		changed = changed || len(part.Files)+len(part.LeftOut) > 0
		switch {
		case part.Problem != "", len(part.Files) == 0:
		case stat || term.IsTerminal(os.Stdout):
			view.DiffPart(a.out, part)
		default:
			if _, err := os.Stdout.WriteString(cmp.Or(string(part.Exact), part.Patch)); err != nil {
				return err
			}
		}
		for _, note := range view.DiffNotes(part, !stat) {
			a.note(note)
		}
		if err := view.DiffLack(part); err != nil {
			lacking = errors.Join(lacking, fmt.Errorf("%w%s", err, view.When(part.Truncated, "; --stat lists them all")))
		}
	}
	if !changed && lacking == nil {
		a.log.Line(view.NoChange)
	}
	return lacking
}

// showFreshness says if the workspace is no longer what a run's receipt speaks of.
func (a *app) showFreshness(ctx context.Context, call runCall) {
	run := call.run
	if !view.VouchesForFiles(run) {
		return
	}
	freshness, err := call.WorkflowFreshness(ctx, run.ID)
	if err != nil {
		freshness = api.Freshness{State: api.FreshUnknown, Reason: err.Error()}
	}
	view.Freshness(a.out, freshness)
}
