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
		changed = changed || len(part.Files) > 0
		switch {
		case part.Problem != "":
			lacking = errors.Join(lacking, fmt.Errorf("%s cannot be compared: %s", part.Directory, part.Problem))
		case len(part.Files) == 0:
		case stat || term.IsTerminal(os.Stdout):
			view.DiffPart(a.out, part)
		default:
			if _, err := os.Stdout.WriteString(cmp.Or(string(part.Exact), part.Patch)); err != nil {
				return err
			}
		}
		for _, file := range part.Files {
			if file.Withheld && !stat {
				a.note(file.Path + " is left out of the patch, since it may hold a secret")
			}
		}
		for _, path := range part.LeftOut {
			a.note(path + " is not compared: it is untracked, and a repository or very large")
		}
		if part.Truncated {
			lacking = errors.Join(lacking, fmt.Errorf("the patch of %s lacks the files past its limit of %d MiB; --stat lists them all", part.Directory, api.MaxPatchBytes>>20))
		}
	}
	if !changed && lacking == nil {
		a.log.Line("The run has changed no file.")
	}
	return lacking
}

// showFreshness says if the workspace is no longer what a run's receipt speaks of.
func (a *app) showFreshness(ctx context.Context, call runCall) {
	run := call.run
	if run.Receipt == nil || run.Receipt.Tree == "" || run.Imported || !run.State.Ended() && run.State != api.Blocked {
		return
	}
	freshness, err := call.WorkflowFreshness(ctx, run.ID)
	if err != nil {
		freshness = api.Freshness{State: api.FreshUnknown, Reason: err.Error()}
	}
	view.Freshness(a.out, freshness)
}
