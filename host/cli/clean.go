package cli

import (
	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
)

func (a *app) cleanCommand() *cobra.Command {
	var request api.CleanRequest
	var asJSON bool
	cmd := &cobra.Command{
		Use: "clean", Short: "Remove this project's worktrees that are merged or unchanged", Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			here, err := a.openProject(cmd.Context())
			if err != nil {
				return err
			}
			cleaned := api.Cleaned{DryRun: request.DryRun}
			if here.registered {
				if cleaned, err = here.CleanWorkspace(cmd.Context(), request); err != nil {
					return err
				}
			}
			switch {
			case asJSON:
				return printJSON(cleaned)
			case len(cleaned.Removed)+len(cleaned.Kept)+len(cleaned.Branches) == 0:
				a.log.Line(term.Plain.Of("No worktrees to clean in " + here.directory + "."))
			default:
				view.Cleaned(a.out, cleaned)
			}
			return nil
		},
	}
	cmd.Flags().BoolVarP(&request.DryRun, "dry-run", "n", false, "say what would be removed, and remove nothing")
	jsonFlag(cmd, &asJSON)
	return cmd
}
