package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// abandonedAfter is how long the temporary folder of an earlier daemon is kept,
// since the session that owns it may be resumed.
const abandonedAfter = 24 * time.Hour

func (s *Sandbox) tmpRoot() string { return filepath.Join(s.places().cache, "tmp") }

// TmpDir returns the real path of an owner's temporary folder, without making it.
func (s *Sandbox) TmpDir(owner string) string { return filepath.Join(s.tmpRoot(), folderName(owner)) }

// folderName turns any id into one path element of its own.
func folderName(id string) string {
	if id == "" {
		return "%"
	}
	return strings.ReplaceAll(url.QueryEscape(id), ".", "%2E")
}

// MakeTmpDir makes a folder that TmpDir named, if it is missing.
func (s *Sandbox) MakeTmpDir(path string) error {
	s.sweep.Do(s.removeAbandoned)
	if err := os.MkdirAll(path, 0o700); err != nil {
		return fmt.Errorf("make the temporary folder: %w", err)
	}
	return nil
}

// RemoveTmpDir removes a folder that TmpDir named, if it was ever made.
func (s *Sandbox) RemoveTmpDir(path string) {
	if err := RemoveAll(path); err != nil {
		s.log.Warn("cannot remove a temporary folder", "error", err)
	}
}

// RemoveAll removes a folder that commands have written in, whatever modes they left.
func RemoveAll(path string) error {
	err := os.RemoveAll(path)
	if errors.Is(err, fs.ErrPermission) {
		unlockFolders(filepath.Dir(path), filepath.Base(path))
		err = os.RemoveAll(path)
	}
	return err
}

// unlockFolders makes read-only folders, such as Go's module cache, removable.
// Whatever it cannot change shows in the removal that follows.
func unlockFolders(parent, name string) {
	root, err := os.OpenRoot(parent)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), name, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700)
		}
		return nil
	})
}

func (s *Sandbox) removeAbandoned() {
	entries, _ := os.ReadDir(s.tmpRoot()) // missing until the first command
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			s.RemoveTmpDir(filepath.Join(s.tmpRoot(), entry.Name()))
		}
	}
}
