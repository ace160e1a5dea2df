package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/schema/planfile"
)

func (a *app) saveCommand() *cobra.Command {
	var name string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "save PLAN", Short: "Save a plan in this project, to run it by name", Args: takes("PLAN"),
		Long:    "Check the plan in the file PLAN (- for standard input) and save it.\nSaving under a name that is taken adds a revision.",
		Example: "  reeve save plan.json --name nightly\n  reeve run --saved nightly",
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := a.readFile(planfile.Plan, args[0])
			if err != nil {
				return err
			}
			return a.save(cmd.Context(), file, name, asJSON)
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the name to save it under; by default the plan's own")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) save(ctx context.Context, file *planfile.File, name string, asJSON bool) error {
	var own struct {
		Name string `json:"name"`
	}
	_ = json.Unmarshal(file.JSON, &own) // the daemon says what is wrong with a plan that has no name
	name = cmp.Or(name, own.Name)

	here, err := a.openProject(ctx)
	if err != nil {
		return err
	}
	var saved api.Saved
	err = here.store(ctx, func() error {
		here.registered = true
		earlier, err := here.findSaved(ctx, name)
		if err != nil {
			return err
		}
		request := api.SaveRequest{Plan: file.JSON, Name: name}
		if earlier != nil {
			request.DefinitionID, request.Name, name = earlier.ID, "", earlier.Name
		}
		saved, err = here.SaveWorkflow(ctx, request)
		return err
	})
	if err != nil {
		return a.locateIssues(file, err)
	}
	if asJSON {
		return printJSON(saved)
	}
	a.out.Line("Saved ", term.Bold.Of(name), term.Dim.Of(fmt.Sprintf("  revision %d · %s", saved.Revision, saved.DefinitionID)))
	for _, warning := range saved.Preview.Warnings {
		a.note(warning)
	}
	view.RunSaved(a.log, name, saved.DefinitionID)
	return nil
}

func (h here) definitions(ctx context.Context) ([]api.Definition, error) {
	if !h.registered {
		return nil, nil
	}
	return collect(paged(func(before string) (api.Page[api.Definition, string], error) {
		return h.WorkflowDefinitions(ctx, api.ListQuery{Limit: api.MaxPageItems, Before: before})
	}), 0)
}

// findSaved returns the saved plan that has a name or an id, or nil.
func (h here) findSaved(ctx context.Context, name string) (*api.Definition, error) {
	found, err := h.definitions(ctx)
	found = slices.DeleteFunc(found, func(d api.Definition) bool { return d.Name != name && d.ID != name })
	switch len(found) {
	case 0:
		return nil, err
	case 1:
		return &found[0], nil
	}
	var candidates strings.Builder
	view.Definitions(term.New(&candidates), found, time.Now())
	return nil, usageError(fmt.Errorf("%d saved plans are named %q; give the id of one as its name:\n%s", len(found), name, &candidates))
}

// savedPlan returns the current revision of a saved plan.
func (h here) savedPlan(ctx context.Context, name string) (file *planfile.File, revisionID string, err error) {
	d, err := h.findSaved(ctx, name)
	if err != nil {
		return nil, "", err
	}
	if d == nil {
		return nil, "", usageError(fmt.Errorf("no plan is saved as %q in %s\nSee `reeve list --saved`", name, h.directory))
	}
	revision, err := h.CurrentWorkflowRevision(ctx, d.ID)
	return &planfile.File{Kind: planfile.Plan, Name: d.Name, JSON: revision.Plan}, revision.ID, err
}

func (a *app) listSaved(ctx context.Context, here here, asJSON bool) error {
	definitions, err := here.definitions(ctx)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(definitions)
	case len(definitions) == 0:
		a.log.Line("No saved plans in ", here.directory, ". `reeve save PLAN` saves one.")
	default:
		view.Definitions(a.out, definitions, time.Now())
	}
	return nil
}
