package worktree

import (
	"path/filepath"
	"slices"
	"strings"

	"reeve/host/store"
)

const (
	insertHolding store.Statement = `INSERT OR IGNORE INTO worktree_commits (path, tree, commit_id) VALUES (?, ?, ?)`
	selectHolding store.Statement = `SELECT commit_id FROM worktree_commits WHERE path = ? AND tree = ?`
	setLanding    store.Statement = `REPLACE INTO worktree_landings (path, base, tip, landed) VALUES (?, ?, ?, ?)`
	selectLanding store.Statement = `SELECT base, tip, landed FROM worktree_landings WHERE path = ?`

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

// Landing is the work of a worktree that was last merged: the commits from Base
// up to Tip, which Commit brought to the user's branch.
type Landing struct{ Base, Tip, Commit string }

// Landed returns the write which records a worktree's last landing.
func Landed(path string, l Landing) store.Write {
	return setLanding.With(path, l.Base, l.Tip, l.Commit)
}

// LastLanding is zero for a worktree that has had none.
func (m *Manager) LastLanding(path string) (l Landing, err error) {
	_, err = m.store.One(selectLanding, []any{path}, &l.Base, &l.Tip, &l.Commit)
	return l, err
}

// StillHolding is Holding without the commits that a landing of other work has followed.
// A worktree that has gone back to such a tree undoes that work, which is itself work.
func (m *Manager) StillHolding(path, tree string, follows func(landed, commit string) bool) ([]string, error) {
	holders, err := m.Holding(path, tree)
	if err != nil {
		return nil, err
	}
	last, err := m.LastLanding(path)
	if err != nil || last.Commit == "" || slices.Contains(holders, last.Commit) {
		return holders, err
	}
	return slices.DeleteFunc(holders, func(commit string) bool { return follows(last.Commit, commit) }), nil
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
