package cli

import (
	"context"

	"github.com/spf13/cobra"

	"reeve/host/cli/view"
	"reeve/schema/api"
)

func (a *app) steerCommand() (cmd *cobra.Command) {
	cmd = a.onRun("steer RUN TASK MESSAGE", "Hand a running agent a message at its next model call", func(ctx context.Context, call runCall) error {
		run, err := call.SteerWorkflowTask(ctx, api.SteerRequest{RunID: call.run.ID, TaskID: call.name, Message: cmd.Flags().Arg(2)})
		switch {
		case err != nil:
			return err
		case call.asJSON:
			return printJSON(run)
		}
		view.Changed(a.out, "Steered "+call.name, run)
		view.Next(a.log, run)
		return nil
	})
	cmd.Long += "\nAn outside agent gets the message when its turn ends, and a task that waits for a person once that is answered."
	cmd.Example = `  reeve steer 01k5 fix "Leave the public API as it is."`
	return cmd
}
