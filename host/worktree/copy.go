package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// copiers is how many folders are copied at once. Files of one folder would only wait for its lock.
const copiers = 4

// copier copies between two folders through roots, so that no link leads it out of either.
type copier struct {
	from, to *os.Root
	// replaceable says which of the files that are already there are copied again.
	replaceable func(name string) bool
}

// copyInto copies what patterns match into the project's folder in the worktree at path.
func (m *Manager) copyInto(ctx context.Context, source Source, path string, patterns []string, replaceable func(string) bool) error {
	if len(patterns) == 0 {
		return nil
	}
	var folders []string
	files := map[string][]fs.DirEntry{}
	err := m.matches(ctx, source, parseGlobs(patterns), func(name string, entry fs.DirEntry) error {
		folder := filepath.Join(source.Subfolder, name)
		if !entry.IsDir() {
			folder = filepath.Dir(folder)
		}
		if _, seen := files[folder]; !seen {
			folders, files[folder] = append(folders, folder), nil
		}
		if !entry.IsDir() {
			files[folder] = append(files[folder], entry)
		}
		return nil
	})
	if err != nil {
		return err
	}
	c := copier{replaceable: replaceable}
	if c.from, err = os.OpenRoot(source.Root); err != nil {
		return err
	}
	defer c.from.Close()
	if c.to, err = os.OpenRoot(path); err != nil {
		return err
	}
	defer c.to.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copiers)
	for _, folder := range folders {
		// Here, not in a copier, so that each folder is made with its own mode before its children need it.
		if err := c.makeFolder(folder); err != nil {
			return errors.Join(group.Wait(), err)
		}
		group.Go(func() error { return c.copyFiles(ctx, folder, files[folder]) })
	}
	return group.Wait()
}

// makeFolder keeps a folder's mode, but for letting its owner fill and empty it.
func (c copier) makeFolder(name string) error {
	info, err := c.from.Lstat(name)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm() | 0o700
	if err = c.to.Mkdir(name, mode); errors.Is(err, fs.ErrNotExist) {
		if err = c.makeFolder(filepath.Dir(name)); err == nil {
			err = c.to.Mkdir(name, mode)
		}
	}
	return except(fs.ErrExist, err)
}

func (c copier) copyFiles(ctx context.Context, folder string, entries []fs.DirEntry) error {
	if len(entries) == 0 {
		return nil
	}
	from, err := c.from.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := c.to.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer to.Close()
	for _, entry := range entries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		name := filepath.Join(folder, entry.Name())
		if c.replaceable(name) {
			err = except(fs.ErrNotExist, to.Remove(entry.Name()))
		}
		if err == nil {
			err = except(fs.ErrNotExist, except(fs.ErrExist, copyFile(from, to, entry)))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", printable(name), err)
		}
	}
	return nil
}

// copyFile keeps the mode and the time, by which tools tell whether their output is fresh.
func copyFile(from, to *os.Root, entry fs.DirEntry) error {
	name := entry.Name()
	if entry.Type()&fs.ModeSymlink != 0 {
		target, err := from.Readlink(name)
		if err != nil {
			return err
		}
		return to.Symlink(target, name)
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	in, err := from.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	if opened, err := in.Stat(); err != nil || !opened.Mode().IsRegular() || !os.SameFile(info, opened) {
		return errors.New("it was replaced during the copy")
	}
	out, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Chmod(info.Mode().Perm()), out.Close(), to.Chtimes(name, info.ModTime(), info.ModTime()))
}
