package worktree

import (
	"context"
	"errors"
	"os"
)

// Release ends the leases of a run that has been deleted, and removes those of its
// worktrees that hold no work and that no other run leases. What fails is logged,
// and tried again by the next daemon.
func (m *Manager) Release(ctx context.Context, runID string) {
	paths, err := m.column(selectLeased, runID)
	for _, path := range paths {
		err = errors.Join(err, m.release(ctx, runID, path))
	}
	if err != nil {
		m.log.Warn("cannot release the worktrees of a deleted run", "run", runID, "error", err)
	}
}

// Recover finishes the releases that the last daemon did not.
func (m *Manager) Recover(ctx context.Context) {
	runIDs, err := m.column(selectAbandoned)
	if err != nil {
		m.log.Warn("cannot look for the worktrees of deleted runs", "error", err)
	}
	for _, runID := range runIDs {
		m.Release(ctx, runID)
	}
}

// release needs no lock in common with starts. A run's lease is stored before its
// first Ensure, so either it is seen here, or that Ensure waits and makes the worktree anew.
func (m *Manager) release(ctx context.Context, runID, path string) error {
	// Once before the lock too, which another run's setup may hold for minutes.
	if leased, err := m.store.One(selectHolder, []any{path}, new(string)); err != nil {
		return err
	} else if leased {
		return m.store.Commit(deleteLease.With(runID, path))
	}
	unlock, err := m.trees.lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	t, found, err := m.tree(path)
	if err != nil {
		return err
	}
	leased, err := m.store.One(selectHolder, []any{path}, new(string))
	if err != nil {
		return err
	}
	if found && !leased {
		if err := m.removeUnlessWork(ctx, t); err != nil {
			return err
		}
	}
	return m.store.Commit(deleteLease.With(runID, path))
}

func (m *Manager) removeUnlessWork(ctx context.Context, t tree) error {
	v, err := m.judge(ctx, t)
	if err != nil {
		return err
	}
	if v.content == work {
		m.log.Info("a deleted run's worktree is kept", "path", t.path, "because", v.reason)
		return nil
	}
	return m.remove(ctx, t)
}

// trash is where a worktree goes in one step, so that no later run takes up half of it.
func (t tree) trash() string { return t.path + ".removed" }

// remove deletes a worktree whose lock the caller holds. After a crash, it can be called again.
func (m *Manager) remove(ctx context.Context, t tree) error {
	if err := m.store.Commit(cleanLeases.With(t.path)); err != nil {
		return err
	}
	if !missing(t.path) {
		if err := errors.Join(erase(t.trash()), os.Rename(t.path, t.trash())); err != nil {
			return err
		}
	}
	unlock, err := m.repositories.lock(context.WithoutCancel(ctx), t.repository)
	if err != nil {
		return err
	}
	err = forget(t)
	unlock()
	if err != nil {
		return err
	}
	if err := erase(t.trash()); err != nil {
		return err
	}
	return m.store.Commit(deleteTree.With(t.path), deleteLeftovers.With(t.path))
}
