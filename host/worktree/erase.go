package worktree

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"reeve/host/sandbox"
)

// erasers is how many folders are emptied at once. A file system that discards
// freed blocks has each removal wait for the disk, so cores are not the limit.
const erasers = 16

// erase removes a checkout, following no link.
func erase(path string) error {
	if parent, err := os.OpenRoot(filepath.Dir(path)); err == nil {
		defer parent.Close()
		var group errgroup.Group
		group.SetLimit(erasers)
		if isFolder(path) {
			eraseFiles(&group, parent, filepath.Base(path))
		}
		_ = group.Wait() // none fails
	}
	return sandbox.RemoveAll(path) // the folders, and the error for whatever stays
}

// eraseFiles has the group remove the files in and under a folder.
func eraseFiles(group *errgroup.Group, parent *os.Root, name string) {
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	entries, _ := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		if entry.IsDir() {
			eraseFiles(group, folder, entry.Name())
		}
	}
	group.Go(func() error {
		defer folder.Close()
		for _, entry := range entries {
			_ = folder.Remove(entry.Name()) // a folder goes only if it is empty by now
		}
		return nil
	})
}
