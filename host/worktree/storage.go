package worktree

import "reeve/host/store"

// The states of a run's lease on a worktree.
const (
	reserved = "reserved" // no job of the run has been in it
	used     = "used"
	lost     = "lost"    // it vanished after it was used, and another run has made it anew
	cleaned  = "cleaned" // it was removed with nothing in it that the run needs, and may be made again
)

const (
	setLease    store.Statement = `REPLACE INTO worktree_leases (run_id, path, state) VALUES (?, ?, ?)`
	loseLeases  store.Statement = `UPDATE worktree_leases SET state = '` + lost + `' WHERE path = ? AND state = '` + used + `'`
	cleanLeases store.Statement = `UPDATE worktree_leases SET state = '` + cleaned + `' WHERE path = ? AND state != '` + lost + `'`
	deleteLease store.Statement = `DELETE FROM worktree_leases WHERE run_id = ? AND path = ?`
	setTree     store.Statement = `REPLACE INTO worktrees (path, project_id, repository, base, ready) VALUES (?, ?, ?, ?, ?)`
	deleteTree  store.Statement = `DELETE FROM worktrees WHERE path = ?`

	selectTree      store.Statement = `SELECT project_id, repository, base, ready FROM worktrees WHERE path = ?`
	selectLease     store.Statement = `SELECT state FROM worktree_leases WHERE run_id = ? AND path = ?`
	selectLeased    store.Statement = `SELECT path FROM worktree_leases WHERE run_id = ?`
	selectHolder    store.Statement = `SELECT run_id FROM worktree_leases JOIN runs ON runs.id = run_id WHERE path = ?`
	selectAbandoned store.Statement = `SELECT DISTINCT run_id FROM worktree_leases WHERE run_id NOT IN (SELECT id FROM runs)`
)

// tree is a worktree whose making has at least begun.
type tree struct {
	path, projectID, repository, base string
	// ready says that a job may have been in it.
	ready bool
}

func (t tree) write() store.Write {
	return setTree.With(t.path, t.projectID, t.repository, t.base, t.ready)
}

func (m *Manager) tree(path string) (t tree, found bool, err error) {
	t.path = path
	found, err = m.store.One(selectTree, []any{path}, &t.projectID, &t.repository, &t.base, &t.ready)
	return t, found, err
}

func (m *Manager) column(query store.Statement, args ...any) (values []string, err error) {
	var value string
	err = m.store.Each(query, args, []any{&value}, func() error {
		values = append(values, value)
		return nil
	})
	return values, err
}
