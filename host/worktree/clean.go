package worktree

import (
	"context"
	"strings"

	"reeve/host/sandbox"
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/schema/command"
)

const selectOfProject store.Statement = `SELECT path FROM worktrees WHERE project_id = ? ORDER BY path`

// Holder is what a run that leases a worktree may still want of it.
type Holder struct {
	// Live says that it has not ended, or that its last jobs have not yet ceased.
	Live bool
	// Loop says that the worktree is its loop's.
	Loop bool
	// Retriable says that it failed, and Built that a retry would skip a check task, whose files may be needed.
	Retriable, Built bool
}

// Clean removes those of a project's worktrees that hold no work and that no run needs,
// and its merged reeve/ branches. One that cannot be judged or removed is reported as kept.
func (m *Manager) Clean(ctx context.Context, projectID, directory string, dryRun bool, holder func(runID, path string) (Holder, error)) (api.Cleaned, error) {
	result := api.Cleaned{DryRun: dryRun}
	paths, err := m.column(selectOfProject, projectID)
	if err != nil {
		return result, err
	}
	for _, path := range paths {
		c := cleaning{Manager: m, holder: holder, CleanedWorktree: api.CleanedWorktree{Path: path}}
		removed, err := c.clean(ctx, dryRun)
		switch {
		case ctx.Err() != nil:
			return result, context.Cause(ctx)
		case err != nil:
			c.Reason, c.Discard = printable(err.Error()), discard(path, false)
			fallthrough
		case !removed && c.Reason != "":
			result.Kept = append(result.Kept, c.CleanedWorktree)
		case removed:
			result.Removed = append(result.Removed, c.CleanedWorktree)
		}
	}
	result.Branches = m.cleanBranches(ctx, projectID, directory, result)
	return result, nil
}

// cleaning is the look at one worktree. Its Reason stays empty if another has removed that meanwhile.
type cleaning struct {
	*Manager
	api.CleanedWorktree
	holder func(runID, path string) (Holder, error)
	// retriable and built each name a run that is so.
	retriable, built string
}

// clean is safe against a start or a retry, since a run is stored as live before its
// job asks for the worktree's lock: either it is seen here, or it gets a new worktree.
func (c *cleaning) clean(ctx context.Context, dryRun bool) (removed bool, err error) {
	// Once before the lock too, which a live run's setup may hold for minutes.
	if needed, err := c.askRuns(); needed || err != nil {
		return false, err
	}
	unlock, err := c.trees.lock(ctx, c.Path)
	if err != nil {
		return false, err
	}
	defer unlock()
	t, found, err := c.tree(c.Path)
	if err != nil || !found {
		return false, err
	}
	if needed, err := c.askRuns(); needed || err != nil {
		return false, err
	}
	v, err := c.judge(ctx, t)
	if err != nil {
		return false, err
	}
	// With a new worktree, a retry loses nothing but what its finished tasks made.
	switch c.Reason = v.reason; {
	case v.content == work:
		c.Discard = discard(t.path, v.reason == locked)
	case c.retriable != "" && t.ready && (v.content == merged || v.content == vanished && missing(t.trash())):
		c.keepForRetry(c.retriable)
	case c.built != "" && t.ready && v.content == littered:
		c.keepForRetry(c.built)
	case dryRun:
		return true, nil
	default:
		return true, c.remove(ctx, t)
	}
	return false, nil
}

func (c *cleaning) keepForRetry(runID string) {
	c.Reason, c.Discard = "run "+runID+" failed, and a retry would need it", "reeve delete "+runID
}

// askRuns reports whether a run needs the worktree, whatever is in it.
func (c *cleaning) askRuns() (needed bool, err error) {
	if c.RunIDs, err = c.column(selectHolder, c.Path); err != nil {
		return false, err
	}
	var deletions []string
	for _, id := range c.RunIDs {
		h, err := c.holder(id, c.Path)
		switch {
		case err != nil:
			return false, err
		case h.Live:
			c.Reason, c.Discard = "run "+id+" has not ended", "reeve stop "+id+" && reeve clean"
			return true, nil
		case h.Loop:
			deletions = append(deletions, "reeve delete "+id)
		case h.Retriable && h.Built:
			c.retriable, c.built = id, id
		case h.Retriable:
			c.retriable = id
		}
	}
	if deletions != nil {
		c.Reason, c.Discard = "it is a loop's, whose next run goes on in it", strings.Join(deletions, " && ")
	}
	return deletions != nil, nil
}

func discard(path string, isLocked bool) string {
	argv := []string{"git", "worktree", "remove", "--force"}
	if isLocked {
		argv = append(argv, "--force")
	}
	return command.Join(append(argv, path))
}

// refs returns the lines of git for-each-ref.
func (m *Manager) refs(ctx context.Context, projectID, dir string, args ...string) ([]string, error) {
	out, err := m.sandbox.Git(ctx, sandbox.Scope{ProjectID: projectID, Workspace: dir}, append([]string{"for-each-ref"}, args...)...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' }), err
}

// Cleaned reports whether Clean has removed a worktree of a run, and nothing has made it again.
func (m *Manager) Cleaned(runID, path string) bool {
	var state string
	found, err := m.store.One(selectLease, []any{runID, path}, &state)
	return err == nil && found && state == cleaned && missing(path)
}
