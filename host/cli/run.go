package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/planfile"
	"reeve/sdk/client"
)

// runRequest is a plan to run, and how.
type runRequest struct {
	file *planfile.File
	// revisionID is set if the file is that of a saved plan.
	revisionID string
	// origin is set if the plan was found by name.
	origin     string
	values     plan.Values
	directory  string
	permission plan.Mode
	yes        bool
	asJSON     bool
	detach     bool
	person     *person
	// signals is set if the caller already catches them.
	signals <-chan os.Signal
}

func (a *app) runCommand() *cobra.Command {
	var request runRequest
	var saved bool
	cmd := &cobra.Command{
		Use:   "run PLAN [NAME=VALUE...]",
		Short: "Preview a plan, run it and show its receipt",
		Long: "Preview the plan in the file PLAN (- for standard input), ask, run it in this\nproject and show its receipt. Whatever needs a person is asked in place.\nNAME=VALUE gives a value to one of the plan's parameters. If PLAN is no file, it is\none of the names that `reeve workflows` lists.\n\n" +
			"Exit codes: 0 completed; 1 failed or stopped; 2 bad usage, plan or config;\n" +
			"3 not ended: blocked, waiting for a person, or left with Ctrl-C.",
		Example: "  reeve run fix bug=\"an empty cart cannot be saved\"\n  reeve run plan.yaml\n  reeve run plan.json --yes --json | jq .receipt.outcome\n  reeve run --saved nightly branch=main",
		Args:    func(cmd *cobra.Command, args []string) error { return takes("PLAN")(cmd, args[:min(len(args), 1)]) },
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.values, err = parseValues(args[1:]); err != nil {
				return err
			}
			named := !saved && namesWorkflow(args[0])
			if !saved && !named {
				if request.file, err = a.readFile(planfile.Plan, args[0]); err != nil {
					return err
				}
			}
			here, err := a.openProject(cmd.Context())
			if err != nil {
				return err
			}
			if saved {
				if request.file, request.revisionID, err = here.savedPlan(cmd.Context(), args[0]); err != nil {
					return err
				}
			}
			if named {
				if request.file, request.origin, err = a.namedPlan(here.directory, args[0]); err != nil {
					return err
				}
			}
			request.directory = here.directory
			request.person = a.findPerson(args[0] == stdinPath)
			return a.run(cmd.Context(), here.Client, request)
		},
	}
	cmd.Flags().BoolVarP(&request.yes, "yes", "y", false, "start without asking")
	cmd.Flags().BoolVar(&saved, "saved", false, "PLAN is the name or the id of a saved plan")
	cmd.Flags().BoolVar(&request.detach, "detach", false, "print the run's id and leave it to the daemon")
	cmd.Flags().Var((*modeFlag)(&request.permission), "permission", "the most that agents may do: plan, ask, edits or full")
	jsonFlag(cmd, &request.asJSON)
	return cmd
}

type modeFlag plan.Mode

func (m *modeFlag) String() string { return string(*m) }
func (m *modeFlag) Type() string   { return "mode" }

func (m *modeFlag) Set(value string) error {
	if !slices.Contains(plan.Modes, plan.Mode(value)) {
		return errors.New("the modes are plan, ask, edits and full")
	}
	*m = modeFlag(value)
	return nil
}

// run takes a plan from its preview to its report. Nothing is stored until the
// plan has been found valid and the person has agreed.
func (a *app) run(ctx context.Context, c *client.Client, request runRequest) error {
	preview, err := c.PreviewInFolder(ctx, api.ProjectPreviewRequest{
		Directory:      request.directory,
		PreviewRequest: api.PreviewRequest{Plan: request.file.JSON, Permission: request.permission, Params: request.values},
	})
	if err != nil {
		return a.locateIssues(request.file, err)
	}
	native, err := request.filledPlan()
	if err != nil {
		return err
	}
	if request.origin != "" {
		a.log.Line(term.Dim.Of("Using " + request.origin))
	}
	view.Preview(a.log, request.directory, native, preview)
	if err := a.confirmStart(ctx, request); err != nil {
		return err
	}

	project, err := c.AddProject(ctx, request.directory)
	if err != nil {
		return err
	}
	c = c.In(project.Directory)

	// From here on a signal must reach the run, and not just end this process.
	if request.signals == nil {
		signals, release := interrupts()
		defer release()
		request.signals = signals
	}
	start := api.StartRequest{RevisionID: request.revisionID, Permission: request.permission, Params: request.values}
	if start.RevisionID == "" {
		start.Plan = request.file.JSON
	}
	run, err := a.startOnce(ctx, c, start)
	if err != nil {
		return a.locateIssues(request.file, err)
	}
	if request.detach {
		if request.asJSON {
			return printJSON(run)
		}
		a.out.Line(run.ID)
		return nil
	}
	if run, err = a.watch(ctx, c, run, 0, request.person, request.signals); err != nil {
		return err
	}
	changeable := project.Directory
	if preview.Permission == plan.ModePlan {
		changeable = ""
	}
	return a.report(ctx, c, run, native.Final, changeable, request.asJSON)
}

// startOnce asks the next daemon again if this one goes before it answers. The key keeps that from making a second run.
func (a *app) startOnce(ctx context.Context, c *client.Client, request api.StartRequest) (api.Run, error) {
	request.OverlapKey = "cli-" + rand.Text()
	start := api.StartCommand{StartRequest: request, Env: environment()}
	run, err := c.StartWorkflow(ctx, start)
	if !client.Unavailable(err) {
		return run, err
	}
	a.note("lost the daemon; asking the next one whether the run has started")
	next, err := a.reconnect(ctx)
	if err != nil {
		return run, fmt.Errorf("%w\nThe run may have started: look in `reeve list` before you run the plan again", err)
	}
	next.Close()
	return c.StartWorkflow(ctx, start)
}

func (a *app) confirmStart(ctx context.Context, request runRequest) error {
	switch {
	case request.yes:
		return nil
	case request.person == nil:
		return usageError(errors.New("there is no terminal to ask on; pass --yes to start this plan"))
	case !request.person.confirm(ctx, "Start this run?"):
		a.log.Line("Not started.")
		return &exitError{code: exitFailed}
	}
	a.log.Line()
	return nil
}

// readFile reads a plan or an export, and shows where it is not well formed.
func (a *app) readFile(kind planfile.Kind, path string) (*planfile.File, error) {
	return a.parsed(readPlanFile(kind, path))
}

func (a *app) parsed(file *planfile.File, err error) (*planfile.File, error) {
	if problem, ok := errors.AsType[planfile.Problem](err); ok {
		return nil, a.showProblems(problem)
	} else if err != nil {
		return nil, usageError(err)
	}
	return file, nil
}

// locateIssues shows the daemon's objections to a file at their places in
// it, and passes any other error on.
func (a *app) locateIssues(file *planfile.File, err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || len(refusal.Issues) == 0 {
		return err
	}
	problems := file.Locate(refusal.Issues)
	err = a.showProblems(problems...)
	a.showMissingValues(problems)
	return err
}

func (a *app) showProblems(problems ...planfile.Problem) error {
	for _, problem := range problems {
		a.log.Line(term.Bold.Of(problem.Place()+":"), " ", problem.Message)
	}
	return &exitError{code: exitUsage}
}

// environment is this process's variables, less those that JSON cannot carry.
func environment() map[string]string {
	variables := map[string]string{}
	for _, entry := range os.Environ() {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" && utf8.ValidString(entry) {
			variables[name] = value
		}
	}
	return variables
}
