package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"
	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

const (
	runPrefix = "wf_run_"
	// timeDigits is the part of an id that is the time in milliseconds. No short
	// form is shorter, so a run that starts later cannot make one ambiguous.
	timeDigits = 10
	// maxCandidates is how many runs an ambiguous prefix lists.
	maxCandidates = 10
)

// here is a client of the current folder's project, which may not be registered.
type here struct {
	*client.Client
	directory  string
	registered bool
}

func (a *app) openProject(ctx context.Context) (here, error) {
	c, err := a.connect(ctx)
	if err != nil {
		return here{}, err
	}
	directory, registered, err := findProject(ctx, c)
	if err == nil {
		err = checkFolder(directory)
	}
	return here{c.In(directory), directory, registered}, err
}

// store calls put with the project registered. If put fails, a project that was
// registered for it is not kept.
func (h here) store(ctx context.Context, put func() error) error {
	if h.registered {
		return put()
	}
	project, err := h.AddProject(ctx, h.directory)
	if err != nil {
		return err
	}
	if err = put(); err != nil {
		_ = h.RemoveProject(ctx, project.ID) // refused if another command has begun a run there
	}
	return err
}

// runs returns up to limit runs without their tasks, the latest changed first; all if limit is 0.
func (h here) runs(ctx context.Context, limit int) ([]api.Run, error) {
	if !h.registered {
		return nil, nil
	}
	return collect(paged(func(before string) (api.Page[api.Run, string], error) {
		return h.ListWorkflows(ctx, api.ListQuery{Limit: cmp.Or(limit, api.MaxPageItems), Before: before})
	}), limit)
}

// findRun returns the run whose id begins with prefix or, if that is empty, the latest.
func (h here) findRun(ctx context.Context, prefix string) (api.Run, error) {
	id := runPrefix + strings.TrimPrefix(strings.ToLower(prefix), runPrefix)
	switch digits := len(id) - len(runPrefix); {
	case prefix == "" || !h.registered && digits > 0:
		return h.latestRun(ctx)
	case digits == 0:
		return api.Run{}, usageError(fmt.Errorf("%q is the start of every run's id; give more of it", prefix))
	case digits >= ulid.EncodedSize:
		return h.GetWorkflow(ctx, id)
	}
	switch found, err := h.FindWorkflows(ctx, id); {
	case err != nil:
		return api.Run{}, err
	case len(found.IDs) == 0:
		return api.Run{}, fmt.Errorf("no run in %s has an id that begins with %s\nSee `reeve list`", h.directory, prefix)
	case len(found.IDs) == 1:
		return h.GetWorkflow(ctx, found.IDs[0])
	default:
		return api.Run{}, h.ambiguous(ctx, prefix, found)
	}
}

func (h here) latestRun(ctx context.Context) (api.Run, error) {
	runs, err := h.runs(ctx, 1)
	if err != nil {
		return api.Run{}, err
	}
	if len(runs) == 0 {
		return api.Run{}, fmt.Errorf("there are no runs in %s", h.directory)
	}
	return h.GetWorkflow(ctx, runs[0].ID)
}

// ambiguous returns the error that lists the first of the runs that a prefix fits.
func (h here) ambiguous(ctx context.Context, prefix string, found api.FoundRuns) (err error) {
	runs := make([]api.Run, min(len(found.IDs), maxCandidates))
	for i := range runs {
		if runs[i], err = h.GetWorkflow(ctx, found.IDs[i]); err != nil {
			return err
		}
	}
	var candidates strings.Builder
	view.Runs(term.New(&candidates), runs, shortIDs(found.IDs), time.Now())
	over := ""
	if found.Truncated {
		over = "over "
	}
	if more := len(found.IDs) - len(runs); more > 0 {
		fmt.Fprintf(&candidates, "and %s%d more", over, more)
	}
	return usageError(fmt.Errorf("%s%d runs have an id that begins with %s:\n%s", over, len(found.IDs), prefix, &candidates))
}

// rivals returns the ids of runs, and of all others that started in the same milliseconds:
// those are the ones that their short ids have to differ from.
func (h here) rivals(ctx context.Context, runs []api.Run) (ids []string, err error) {
	asked := map[string]bool{}
	for _, run := range runs {
		ids = append(ids, run.ID)
		if instant := run.ID[:len(runPrefix)+timeDigits]; !asked[instant] {
			found, err := h.FindWorkflows(ctx, instant)
			if err != nil {
				return nil, err
			}
			asked[instant], ids = true, append(ids, found.IDs...)
		}
	}
	return ids, nil
}

// shortIDs returns, by id, a prefix of each id that no other of them has.
func shortIDs(whole []string) map[string]string {
	ids := make([]string, len(whole))
	for i, id := range whole {
		ids[i] = strings.TrimPrefix(id, runPrefix)
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	short := make(map[string]string, len(ids))
	for i, id := range ids {
		n := timeDigits
		for _, other := range ids[max(i-1, 0):min(i+2, len(ids))] {
			for other != id && strings.HasPrefix(other, id[:n]) {
				n++
			}
		}
		short[runPrefix+id] = id[:n]
	}
	return short
}

// runCall is one use of a command that acts on a run.
type runCall struct {
	here
	run    api.Run
	name   string // the argument after RUN, if any
	asJSON bool
}

// onRun makes a command whose first argument is a run. use is its line of
// usage, which also says what arguments it takes.
func (a *app) onRun(use, short string, act func(context.Context, runCall) error) *cobra.Command {
	var call runCall
	names := strings.Fields(use)[1:]
	long := short + ".\n\nRUN is a run's id, or any start of it that is unique, as `reeve list` shows."
	if names[0] == "[RUN]" {
		long += "\nLeft out, it is the project's latest run."
	}
	cmd := &cobra.Command{
		Use: use, Short: short, Long: long, Args: takes(names...),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if call.here, err = a.openProject(cmd.Context()); err != nil {
				return err
			}
			if call.run, err = call.findRun(cmd.Context(), optional(args, 0)); err != nil {
				return err
			}
			call.name = optional(args, 1)
			return act(cmd.Context(), call)
		},
	}
	jsonFlag(cmd, &call.asJSON)
	return cmd
}
