package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"reeve/host/sandbox/gitdir"
	"reeve/host/snapshot"
)

// standing is what git makes of a file.
type standing int

const (
	untracked standing = iota
	ignored
	modified // tracked, and changed in the folder alone
	other    // staged, deleted, in conflict or a repository of its own: never a leftover
)

// file is one that a fresh checkout of HEAD would not have as it is.
type file struct {
	name     string // from the top of the worktree
	standing standing
	// stamp changes when the file is written.
	stamp uint64
}

// The two extents of a survey.
const (
	withIgnored    = "--ignored=matching"
	withoutIgnored = "--ignored=no"
)

// survey lists the files in which a worktree differs from its HEAD. It follows no link.
func (m *Manager) survey(ctx context.Context, t tree, extent string) ([]file, error) {
	entries, err := m.list(ctx, t.projectID, t.path, snapshot.StatusCommand("--ignore-submodules=none", extent)...)
	if err != nil {
		return nil, err
	}
	var files []file
	listed := map[string]bool{} // one that left the index but not the folder comes twice
	for _, entry := range snapshot.ReadStatus(t.path, entries) {
		code, name := entry.Code, entry.Name
		f := file{name: name, standing: other}
		switch {
		case code == "!!":
			if files, err = appendIgnored(ctx, files, t.path, name); err != nil {
				return nil, err
			}
			continue
		case code == "??" && !listed[name] && !strings.HasSuffix(name, "/"):
			if info, err := os.Lstat(filepath.Join(t.path, name)); err == nil {
				f.standing, f.stamp = untracked, stampOf(name, info)
			}
		case code == " M":
			if stamp, ok := stampOfContents(t.path, name); ok {
				f.standing, f.stamp = modified, stamp
			}
		}
		if code != "??" {
			listed[name] = true
		}
		files = append(files, f)
	}
	return files, nil
}

// appendIgnored adds an ignored file, or the files of an ignored folder.
func appendIgnored(ctx context.Context, files []file, top, name string) ([]file, error) {
	err := filepath.WalkDir(filepath.Join(top, name), func(path string, entry fs.DirEntry, err error) error {
		name := path[len(top)+1:]
		var info fs.FileInfo
		switch {
		case err != nil:
		case !entry.IsDir():
			info, err = entry.Info()
		case isTaggedCache(path):
			return fs.SkipDir
		default:
			return context.Cause(ctx)
		}
		if err == nil {
			files = append(files, file{name, ignored, stampOf(name, info)})
		} else if !os.IsNotExist(err) {
			files = append(files, file{name: name, standing: other})
		}
		return nil
	})
	return files, err
}

// stampOf leaves out the status time, which changes whenever a package store links the file elsewhere.
func stampOf(name string, info fs.FileInfo) uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d %d %d", name, info.Mode(), info.Size(), info.ModTime().UnixNano()))
	return binary.LittleEndian.Uint64(sum[:])
}

// stampOfContents is for a tracked file, where a change with a forged time must not pass for the setup's.
func stampOfContents(top, name string) (stamp uint64, ok bool) {
	path := filepath.Join(top, name)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	contents, err := gitdir.Open(path)
	if err != nil {
		return 0, false
	}
	defer contents.Close()
	hash := sha256.New()
	fmt.Fprintf(hash, "%s\x00%d\x00", name, info.Mode())
	_, err = io.Copy(hash, contents)
	return binary.LittleEndian.Uint64(hash.Sum(nil)), err == nil
}

// isTaggedCache reports a folder that says it can be made again (https://bford.info/cachedir/).
// Some tools tag a Python environment too, and people patch those.
func isTaggedCache(dir string) bool {
	return !missing(filepath.Join(dir, "CACHEDIR.TAG")) && missing(filepath.Join(dir, "pyvenv.cfg"))
}

var (
	cacheFolders = []string{"/.pytest_cache/", "/.mypy_cache/", "/.ruff_cache/", "/node_modules/.cache/", "/node_modules/.vite/", "/node_modules/.vite-temp/"}
	cacheFiles   = []string{".coverage", ".eslintcache", ".DS_Store"}
)

// isCache reports a file that any run of a project's tools may leave, whoever started it.
func isCache(name string) bool {
	name = "/" + name
	return slices.Contains(cacheFiles, path.Base(name)) || path.Ext(name) == ".tsbuildinfo" ||
		path.Ext(name) == ".pyc" && strings.HasSuffix(path.Dir(name), "/__pycache__") ||
		slices.ContainsFunc(cacheFolders, func(folder string) bool { return strings.Contains(name, folder) })
}

// packageFolder returns the outermost folder of installed packages that a file is in, or "".
func packageFolder(name string) string {
	end := 0
	for step := range strings.SplitSeq(path.Dir(name), "/") {
		if end += len(step) + 1; step == "node_modules" || step == ".venv" || step == "venv" || strings.HasSuffix(step, ".egg-info") {
			return name[:end]
		}
	}
	return ""
}
