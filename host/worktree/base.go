package worktree

import "reeve/host/store"

const selectBase store.Statement = `SELECT base FROM worktree_leases LEFT JOIN worktrees USING (path)
	WHERE run_id = ?1 AND state != '` + reserved + `' AND (?2 = path OR substr(?2, 1, length(path) + 1) = path || '/')`

// Base returns the commit that the worktree around a folder was made from. used is false if the
// run has not worked there, and the commit is "" if the worktree has been cleaned away.
func (m *Manager) Base(runID, directory string) (commit string, used bool, err error) {
	var base *string
	if used, err = m.store.One(selectBase, []any{runID, directory}, &base); base != nil {
		commit = *base
	}
	return commit, used, err
}
