package worktree

import (
	"path/filepath"
	"strings"

	"reeve/host/store"
)

const (
	insertHolding store.Statement = `INSERT OR IGNORE INTO worktree_commits (path, tree, commit_id) VALUES (?, ?, ?)`
	selectHolding store.Statement = `SELECT commit_id FROM worktree_commits WHERE path = ? AND tree = ?`

	selectUsed store.Statement = `SELECT path, state, coalesce(base, '') FROM worktree_leases LEFT JOIN worktrees USING (path)
		WHERE run_id = ? AND state != '` + reserved + `' ORDER BY path`
	selectLiveSharer store.Statement = `SELECT runs.id FROM worktree_leases AS own JOIN worktree_leases AS other USING (path) JOIN runs ON runs.id = other.run_id
		WHERE own.run_id = ? AND runs.live`
)

// HeldBy returns the write which records that a commit holds all the work of the
// worktree at path, as it was when a snapshot of its top gave tree.
func HeldBy(path, tree, commit string) store.Write { return insertHolding.With(path, tree, commit) }

// Holding returns the commits that were recorded for a worktree and a tree. The worktree is
// merged if a branch outside reeve/ reaches one of them. Git may have pruned the others.
func (m *Manager) Holding(path, tree string) ([]string, error) {
	return m.column(selectHolding, path, tree)
}

// Used is a worktree that a run has worked in.
type Used struct {
	Path, Base string
	// Gone says that it has been removed since, and Cleaned that nothing was lost with it.
	Gone, Cleaned bool
}

// UsedBy returns the worktrees that a run has worked in, the plan's before those of its tasks.
func (m *Manager) UsedBy(runID string) (trees []Used, err error) {
	var path, state, base string
	err = m.store.Each(selectUsed, []any{runID}, []any{&path, &state, &base}, func() error {
		trees = append(trees, Used{Path: path, Base: base, Gone: state != used || missing(path), Cleaned: state == cleaned})
		return nil
	})
	return trees, err
}

// LiveSharer returns a live run that leases one of a run's worktrees, or "".
func (m *Manager) LiveSharer(runID string) (other string, err error) {
	_, err = m.store.One(selectLiveSharer, []any{runID}, &other)
	return other, err
}

// Name is the plan's name, in a form that a branch can have.
func (l *Layout) Name() string { return filepath.Base(l.Stem) }

// TaskOf returns the task whose own worktree is at path, or "".
func (l *Layout) TaskOf(path string) string {
	_, taskID, _ := strings.Cut(path, l.RunID[len(l.RunID)-runTagBytes:]+"-")
	return taskID
}
