// Package protect tells whether the files that some globs cover are as they were. It
// reads the files themselves, and goes by the ignore rules that held at first, so no
// later change to an index, a commit, an attribute, a rule or a time can hide anything.
package protect

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"reeve/host/sandbox"
	"reeve/host/sandbox/gitdir"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// maxCopyBytes bounds the originals that are kept of one folder.
const maxCopyBytes = 256 << 20

// The ways in which a file can differ, besides being added, modified or deleted.
const (
	changedMode = "mode"
	replaced    = "replaced"
)

// Folder is a folder with protected files.
type Folder struct {
	Sandbox   *sandbox.Sandbox
	ProjectID string
	// Dir is a real path, as are the folders within it to Skip.
	Dir   string
	Skip  []string
	Globs plan.Globs
}

// Baseline is what a folder's protected files were. It is stored with encoding/gob,
// which keeps names that are not UTF-8.
type Baseline struct {
	Files map[string]File
	// Rules has the text of the ignore rules, by the real path of their folder.
	Rules map[string]string
}

// File is all that counts of a protected file.
type File struct {
	Type       fs.FileMode
	Executable bool
	// Size and Digest are of the content; for a link, of what it leads to.
	Size   int64
	Digest [sha256.Size]byte
	Target string
}

// Take reads the protected files, and copies them to originals, for whoever must restore one.
func (f Folder) Take(ctx context.Context, originals string) (*Baseline, error) {
	b, err := f.survey(ctx)
	if err != nil {
		return nil, err
	}
	room := int64(maxCopyBytes)
	for name, file := range b.Files {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if file.Digest, err = f.digest(name, file); err != nil {
			return nil, err
		}
		b.Files[name] = file
		if file.Type.IsRegular() && file.Size <= room && !sandbox.IsSecret(name) {
			room -= file.Size
			keep(filepath.Join(f.Dir, name), filepath.Join(originals, name))
		}
	}
	return b, nil
}

// keep leaves no copy if it cannot make a whole one. The comparison needs none.
func keep(from, to string) {
	source, err := gitdir.Open(from)
	if err != nil {
		return
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil || os.MkdirAll(filepath.Dir(to), 0o700) != nil {
		return
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return
	}
	if _, err = io.Copy(target, source); errors.Join(err, target.Close()) != nil {
		_ = os.Remove(to)
	}
}

// Unmatched returns the globs that cover no file.
func (f Folder) Unmatched(ctx context.Context) ([]string, error) {
	b, err := f.survey(ctx)
	if err != nil {
		return nil, err
	}
	names := slices.Collect(maps.Keys(b.Files))
	return slices.DeleteFunc(slices.Clone(f.Globs), func(glob string) bool {
		return slices.ContainsFunc(names, plan.Globs{glob}.Match)
	}), nil
}

// Compare returns the files that differ from a baseline, in the order of their paths.
func (f Folder) Compare(ctx context.Context, b *Baseline) ([]api.Violation, error) {
	var found []api.Violation
	for name := range b.Files {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if change := f.change(b, name); change != "" {
			found = append(found, api.Violation{Path: name, Change: change})
		}
	}
	for _, name := range f.find(ctx, b.rulesOf) {
		if _, known := b.Files[name]; !known {
			found = append(found, api.Violation{Path: name, Change: api.FileAdded})
		}
	}
	slices.SortFunc(found, func(a, b api.Violation) int { return cmp.Compare(a.Path, b.Path) })
	return found, context.Cause(ctx)
}

// Intact reports whether a path in the folder is protected and as it was, so that writing it could only do harm.
func (f Folder) Intact(b *Baseline, name string) bool {
	if _, known := b.Files[name]; known {
		return f.change(b, name) == ""
	}
	_, exists := f.look(name)
	return !exists && f.Globs.Match(name) && (f.named(name) || !ignored(b.rulesOf, filepath.Join(f.Dir, name), false))
}

// change says how a file of the baseline differs now, or returns "".
func (f Folder) change(b *Baseline, name string) string {
	was := b.Files[name]
	now, exists := f.look(name)
	switch {
	case !exists:
		return api.FileDeleted
	case now.Type != was.Type || now.Target != was.Target:
		return replaced
	case now.Size != was.Size:
		return api.FileModified
	}
	if digest, err := f.digest(name, now); err != nil || digest != was.Digest {
		return api.FileModified
	}
	if now.Executable != was.Executable {
		return changedMode
	}
	return ""
}

// look returns all of a File but its digest. What lies behind a linked folder does not exist, as for git.
func (f Folder) look(name string) (file File, exists bool) {
	path := filepath.Join(f.Dir, name)
	info, err := os.Lstat(path)
	if folder, _ := filepath.EvalSymlinks(filepath.Dir(path)); err != nil || folder != filepath.Dir(path) {
		return File{}, false
	}
	file.Type = info.Mode().Type()
	if file.Type == fs.ModeSymlink {
		file.Target, _ = os.Readlink(path)
		info, err = os.Stat(f.content(name))
	}
	if err == nil && info.Mode().IsRegular() {
		file.Size, file.Executable = info.Size(), info.Mode()&0o100 != 0
	}
	return file, true
}

// content returns the real path that a name leads to, or "" if that is nothing or hidden.
func (f Folder) content(name string) string {
	path, err := filepath.EvalSymlinks(filepath.Join(f.Dir, name))
	if err != nil || f.Sandbox.Hidden(path) {
		return ""
	}
	return path
}

func (f Folder) digest(name string, file File) (sum [sha256.Size]byte, err error) {
	if file.Size == 0 {
		return sum, nil
	}
	source, err := gitdir.Open(f.content(name))
	if err != nil {
		return sum, fmt.Errorf("read the protected file %s: %w", name, err)
	}
	defer source.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, io.LimitReader(source, file.Size+1))
	return [sha256.Size]byte(hash.Sum(nil)), err
}
