package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/schema/api"
	"reeve/schema/planfile"
	"reeve/sdk/client"
)

func (a *app) exportCommand() *cobra.Command {
	var path string
	var noPlan bool
	cmd := a.onRun("export [RUN]", "Write a run and its whole history as JSON", func(ctx context.Context, call runCall) error {
		export, err := call.ExportWorkflow(ctx, api.ExportRequest{RunID: call.run.ID, IncludePlan: new(!noPlan)})
		if err != nil {
			return err
		}
		if !export.Run.State.Ended() {
			a.note("the run has not ended, so this export cannot be imported")
		}
		text, err := encodeJSON(export, jsontext.WithIndent("  "))
		if err != nil {
			return err
		}
		if len(text) > api.MaxImportBytes {
			a.note(fmt.Sprintf("this export is larger than %d MiB, so it cannot be imported", api.MaxImportBytes>>20))
		}
		if path == "" || path == stdinPath {
			return writeResult(os.Stdout, text)
		}
		// Outputs may hold anything that the project does, so the file is the owner's alone.
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return fmt.Errorf("write the export: %w", err)
		}
		if err := errors.Join(writeResult(file, text), file.Close()); err != nil {
			return err
		}
		if call.asJSON {
			return printJSON(struct {
				RunID string `json:"runID"`
				File  string `json:"file"`
			}{call.run.ID, path})
		}
		a.log.Line("Exported ", term.Bold.Of(call.run.Name), " to ", path)
		return nil
	})
	cmd.Flags().StringVarP(&path, "output", "o", "", "write to this `file`, not to standard output")
	cmd.Flags().BoolVar(&noPlan, "no-plan", false, "leave out the plan, with its prompts")
	return cmd
}

func (a *app) importCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Store an exported run in this project, and print its new id", Args: takes("FILE"),
		Long: "Store the run that was exported to FILE (- for standard input) and print its\nnew id. Nothing in it is executed: it can only be read or deleted.",
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := a.readFile(planfile.Export, args[0])
			if err != nil {
				return err
			}
			run, err := a.importFile(cmd.Context(), file)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(run)
			}
			a.out.Line(run.ID)
			return nil
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) importFile(ctx context.Context, file *planfile.File) (run api.Run, err error) {
	here, err := a.openProject(ctx)
	if err != nil {
		return run, err
	}
	// The daemon gets the file's own JSON, so that it judges all of it, and each issue has a place.
	export := jsontext.Value(file.JSON).Clone()
	if err := export.Compact(); err != nil {
		return run, fmt.Errorf("read %s: %w", file.Name, err)
	}
	const envelope = `{"type":"` + api.CommandWorkflowImport + `","export":}`
	if len(envelope)+len(export) > api.MaxImportBytes {
		return run, usageError(fmt.Errorf("%s is larger than the limit of %d MiB on an import", file.Name, api.MaxImportBytes>>20))
	}
	err = here.store(ctx, func() (err error) {
		run, err = client.Call[api.Run](ctx, here.Client, api.CommandWorkflowImport, map[string]jsontext.Value{"export": export})
		return err
	})
	return run, a.locateIssues(file, err)
}

func (a *app) deleteCommand() *cobra.Command {
	return a.onRun("delete RUN", "Remove a run that has ended, with its history", func(ctx context.Context, call runCall) error {
		err := call.DeleteWorkflow(ctx, call.run.ID)
		switch {
		case client.Is(err, api.InvalidTransition):
			return fmt.Errorf("%w\nTo end it first: reeve stop %s", err, call.run.ID)
		case err != nil:
			return err
		case call.asJSON:
			return printJSON(api.RunRef{RunID: call.run.ID})
		}
		a.out.Line("Deleted ", term.Bold.Of(call.run.Name), term.Dim.Of("  "+call.run.ID))
		return nil
	})
}
