package worktree

import (
	"context"
	"errors"
	"path/filepath"
)

// Scratch returns the path for a short-lived worktree beside the run's. The id ends in random characters.
func (l *Layout) Scratch(id string) string { return l.Stem + "-merge-" + id[len(id)-runTagBytes:] }

// MakeScratch replaces whatever is at path by a worktree of a commit that has no files yet.
// It is no run's, and nothing is stored of it: the caller sees to its removal, after a crash too.
func (m *Manager) MakeScratch(ctx context.Context, source Source, path, commit string) error {
	if err := m.RemoveScratch(ctx, source, path); err != nil {
		return err
	}
	return m.register(ctx, tree{path: path, projectID: source.ProjectID, repository: source.Repository, base: commit}, source.Root)
}

// RemoveScratch removes a scratch worktree and git's record of it, however little of either was made.
func (m *Manager) RemoveScratch(ctx context.Context, source Source, path string) error {
	unlock, err := m.repositories.lock(ctx, source.Repository)
	if err != nil {
		return err
	}
	err = removeRecord(source.Repository, filepath.Base(path))
	unlock()
	return errors.Join(err, erase(path))
}
