package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"reeve/host/sandbox"
	"reeve/host/sandbox/gitdir"
)

// Ensure readies one of a run's worktrees for a job. It makes and prepares it on the
// run's first use, and never again: a second one would lack the work of the first.
func (m *Manager) Ensure(ctx context.Context, l *Layout, path string, p Preparation) error {
	unlock, err := m.trees.lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	var state string
	if _, err := m.store.One(selectLease, []any{l.RunID, path}, &state); err != nil {
		return err
	}
	switch {
	case state == lost:
		return fmt.Errorf("the worktree %s was removed after this run had worked in it, and another run has made it anew; start a new run", path)
	case state == used && missing(path):
		return fmt.Errorf("the worktree %s was removed after this run had worked in it; put it back and retry, or start a new run", path)
	case state == used:
		_, err = recordOf(path, l.Repository)
	default:
		err = m.make(ctx, l, path, p)
	}
	if err == nil {
		err = makeSubfolder(path, l.Subfolder)
	}
	if err != nil {
		return fmt.Errorf("cannot set up the worktree %s: %w", path, err)
	}
	return nil
}

// make takes a worktree through whichever of its steps are left: stored, registered, checked out, prepared, ready.
func (m *Manager) make(ctx context.Context, l *Layout, path string, p Preparation) error {
	t, found, err := m.tree(path)
	if err != nil {
		return err
	}
	anew := missing(path) || !t.ready && hasNoFiles(path)
	if anew || !found {
		t = tree{path: path, projectID: l.ProjectID, repository: l.Repository, base: l.Base}
	}
	if anew {
		if err := m.store.Commit(t.write(), deleteLeftovers.With(path), loseLeases.With(path), setLease.With(l.RunID, path, reserved)); err != nil {
			return err
		}
		if err := m.register(ctx, t, l.Root); err != nil {
			return err
		}
	}
	record, err := recordOf(path, l.Repository)
	if err != nil {
		return err
	}
	if !t.ready && !checkedOut(record) {
		if err := m.checkOut(ctx, t, record); err != nil {
			return err
		}
	}
	if !t.ready {
		if err := m.prepareKept(ctx, l.Source, t, p); err != nil {
			return err
		}
	}
	t.ready = true
	return m.store.Commit(t.write(), setLease.With(l.RunID, path, used))
}

// register adds an empty worktree to the repository whose checkout is at root.
func (m *Manager) register(ctx context.Context, t tree, root string) error {
	unlock, err := m.repositories.lock(ctx, t.repository)
	if err != nil {
		return err
	}
	defer unlock()
	records := filepath.Join(t.repository, recordsFolder)
	if err := errors.Join(
		except(fs.ErrExist, os.Mkdir(records, 0o777)), os.MkdirAll(t.path, 0o777),
		except(fs.ErrNotExist, os.Remove(filepath.Join(t.path, ".git"))), forget(t),
	); err != nil {
		return err
	}
	add := func() error {
		// It takes a moment, and cut short it could leave a record that trips the user's git.
		_, err := m.sandbox.GitWriting(context.WithoutCancel(ctx), sandbox.Scope{ProjectID: t.projectID, Workspace: t.path}, root, []string{records},
			"worktree", "add", "--quiet", "--detach", "--no-checkout", t.path, t.base)
		return err
	}
	if err = add(); err != nil && forgetTorn(t) {
		err = add()
	}
	return err
}

// checkOut writes the files of HEAD, over those of an earlier try, and leaves any others.
func (m *Manager) checkOut(ctx context.Context, t tree, record string) error {
	if err := except(fs.ErrNotExist, os.Remove(filepath.Join(record, "index.lock"))); err != nil {
		return err
	}
	// Git LFS passes files through a folder of its own.
	_, err := m.sandbox.GitWriting(ctx, sandbox.Scope{ProjectID: t.projectID, Workspace: t.path}, t.path, []string{record, filepath.Join(t.repository, "lfs")},
		"read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
	return err
}

// checkedOut relies on git writing the index last.
func checkedOut(record string) bool { return !missing(filepath.Join(record, "index")) }

// recordOf returns the folder in which a repository keeps the HEAD and index of a worktree.
func recordOf(path, repository string) (string, error) {
	repo, ok := gitdir.At(path)
	if !ok || !repo.Genuine || repo.Common != repository {
		return "", fmt.Errorf("what is there is not a worktree of %s, and is left as it is", repository)
	}
	return repo.Dir, nil
}

// makeSubfolder covers a project that has no file in the commit.
func makeSubfolder(path, subfolder string) error {
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.MkdirAll(subfolder, 0o777)
}

// hasNoFiles reports whether a folder holds at most its link to a repository.
func hasNoFiles(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != ".git" || e.IsDir() })
}

// isFolder is false of a link to one.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func except(harmless, err error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
