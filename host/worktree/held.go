package worktree

import "reeve/host/store"

const (
	insertHolding store.Statement = `INSERT OR IGNORE INTO worktree_commits (path, tree, commit_id) VALUES (?, ?, ?)`
	selectHolding store.Statement = `SELECT commit_id FROM worktree_commits WHERE path = ? AND tree = ?`
)

// HeldBy returns the write which records that a commit holds all the work of the
// worktree at path, as it was when a snapshot of its top gave tree.
func HeldBy(path, tree, commit string) store.Write { return insertHolding.With(path, tree, commit) }

// Holding returns the commits that were recorded for a worktree and a tree. The worktree is
// merged if a branch outside reeve/ reaches one of them. Git may have pruned the others.
func (m *Manager) Holding(path, tree string) ([]string, error) {
	return m.column(selectHolding, path, tree)
}
