package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
)

func (a *app) listCommand() *cobra.Command {
	const defaultLimit = 20
	var asJSON, all, saved bool
	var limit uint16
	cmd := &cobra.Command{
		Use: "list", Short: "List this project's runs, the latest changed first", Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			here, err := a.openProject(cmd.Context())
			if err != nil {
				return err
			}
			if saved {
				return a.listSaved(cmd.Context(), here, asJSON)
			}
			fetched := int(limit) + 1 // one more tells whether there is a rest
			if all || asJSON && !cmd.Flags().Changed("limit") {
				fetched = 0
			}
			runs, err := here.runs(cmd.Context(), fetched)
			if err != nil {
				return err
			}
			shown := runs
			if fetched > 0 {
				shown = runs[:min(len(runs), int(limit))]
			}
			switch {
			case asJSON:
				return printJSON(shown)
			case len(runs) == 0:
				a.log.Line("No runs in ", here.directory, ". `reeve run PLAN` starts one.")
				return nil
			}
			rivals, err := here.rivals(cmd.Context(), shown)
			if err != nil {
				return err
			}
			view.Runs(a.out, shown, shortIDs(rivals), time.Now())
			if len(shown) < len(runs) {
				a.log.Line(term.Dim.Of("There are more runs; --all shows them."))
			}
			return nil
		},
	}
	cmd.Flags().Uint16VarP(&limit, "limit", "n", defaultLimit, "show at most `N` runs; --json alone gives all")
	cmd.Flags().BoolVarP(&all, "all", "a", false, "show every run")
	cmd.Flags().BoolVar(&saved, "saved", false, "list the saved plans instead")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) showCommand() *cobra.Command {
	return a.onRun("show [RUN]", "Show a run's tasks, and what holds it up", func(ctx context.Context, call runCall) (err error) {
		if call.asJSON {
			return printJSON(call.run)
		}
		result := view.Result{Run: call.run}
		if result.Failures, err = failedChecks(ctx, call.Client, call.run); err != nil {
			return err
		}
		if result.Questions, err = questions(ctx, call.Client, call.run); err != nil {
			return err
		}
		if result.Requests, err = agentRequests(ctx, call.Client, call.run); err != nil {
			return err
		}
		view.Run(a.out, result, time.Now())
		a.showFreshness(ctx, call)
		view.Next(a.log, call.run)
		view.ToAnswer(a.log, result.Requests)
		return nil
	})
}

func (a *app) outputCommand() *cobra.Command {
	var raw bool
	cmd := a.onRun("output [RUN] [TASK]", "Print the whole output of a task, or of the final one", func(ctx context.Context, call runCall) error {
		if call.name == "" {
			o, err := outlineOf(ctx, call.Client, call.run)
			if err != nil {
				return err
			}
			final, _ := finalTask(call.run, o.Final)
			call.name = final.Label
		}
		output, err := call.WorkflowOutput(ctx, call.run.ID, call.name)
		switch {
		case err != nil:
			return err
		case call.asJSON:
			return printJSON(output)
		case raw && !term.IsTerminal(os.Stdout):
			_, err = io.WriteString(os.Stdout, view.OutputText(output))
			return err
		}
		a.out.Unwrapped().Block(0, term.Plain.Of(view.OutputText(output)))
		return nil
	})
	cmd.Flags().BoolVar(&raw, "raw", false, "write the text exactly, control characters too, unless to a terminal")
	return cmd
}

func (a *app) receiptCommand() *cobra.Command {
	var all bool
	cmd := a.onRun("receipt [RUN]", "Show what was verified, and the evidence", func(ctx context.Context, call runCall) error {
		switch newest := call.run.Receipt; {
		case all:
			return printLedger(ctx, a, call, "receipts", call.WorkflowReceipts, each(view.Receipt))
		case newest == nil:
			return fmt.Errorf("run %s has no receipt: it is %s", call.run.ID, call.run.State)
		case call.asJSON:
			return printJSON(newest)
		default:
			view.Receipt(a.out, *newest)
			a.showFreshness(ctx, call)
			if !call.run.State.Ended() && call.run.State != api.Blocked {
				a.note("the run has gone on since this receipt")
			}
			return nil
		}
	})
	cmd.Flags().BoolVarP(&all, "all", "a", false, "show the receipt of every round, oldest first")
	return cmd
}

func (a *app) eventsCommand() *cobra.Command {
	var follow bool
	cmd := a.onRun("events [RUN]", "Show a run's history, oldest first", func(ctx context.Context, call runCall) error {
		if !follow {
			return printLedger(ctx, a, call, "events", call.WorkflowEvents, each(view.Event))
		}
		var unwritten error
		f := &follower{desk: desk{app: a, client: call.Client}, run: call.run, toTheEnd: true, display: func(event api.Event) {
			if !call.asJSON {
				view.Event(a.out, event)
			} else if unwritten == nil {
				unwritten = writeJSON(os.Stdout, event)
			}
		}}
		if err := f.attend(ctx, call.run.ID, f); err != nil {
			return err
		}
		return unwritten
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends; with --json, one event a line")
	return cmd
}

func (a *app) artifactsCommand() *cobra.Command {
	return a.onRun("artifacts [RUN]", "List what each attempt produced, oldest first", func(ctx context.Context, call runCall) error {
		return printLedger(ctx, a, call, "artifacts", call.WorkflowArtifacts, view.Artifacts)
	})
}

// printLedger prints all of a run's entries of one kind, oldest first.
func printLedger[T any](
	ctx context.Context, a *app, call runCall, kind string,
	read func(context.Context, api.LedgerQuery) (api.Page[T, int64], error), show func(*term.Printer, []T),
) error {
	entries, err := collect(ledger(ctx, read, call.run.ID), 0)
	if err != nil {
		return err
	}
	slices.Reverse(entries)
	if call.run.Truncated {
		a.note("part of this run's history was not kept")
	}
	switch {
	case call.asJSON:
		return printJSON(entries)
	case len(entries) == 0:
		a.log.Line("The run has no ", kind, ".")
	default:
		show(a.out, entries)
	}
	return nil
}

func each[T any](show func(*term.Printer, T)) func(*term.Printer, []T) {
	return func(p *term.Printer, entries []T) {
		for _, entry := range entries {
			show(p, entry)
		}
	}
}
