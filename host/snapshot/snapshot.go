// Package snapshot makes the git tree of a folder as `git add -A` would see it, and
// compares such trees. It never touches the user's index, HEAD or files, and what an
// index claims of a file cannot hide a change to it. Git runs only in the sandbox.
package snapshot

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/host/config"
	"reeve/host/sandbox"
)

// The limits on the untracked files that go into a store.
const (
	maxFileBytes      = 32 << 20
	maxUntrackedBytes = 256 << 20
	maxUntrackedFiles = 20_000
)

// Taker makes the snapshots of one home. It is safe for concurrent use.
type Taker struct {
	home    config.Home
	sandbox *sandbox.Sandbox
	made    time.Time
}

// New returns a taker. It touches nothing until first used.
func New(home config.Home, box *sandbox.Sandbox) *Taker {
	return &Taker{home: home, sandbox: box, made: time.Now()}
}

// Folder is what to take a snapshot of, and where to keep it.
type Folder struct {
	ProjectID string
	Dir       string
	// Store names a store of reeve's own, which no command can see. It gets only the
	// objects that the repository lacks. Without one, they go into the repository.
	Store string
	// Whole lifts a store's limits on untracked files, so that the tree is the one that the repository would get.
	Whole bool
	// Skip names files, from the top of the repository, to take as the index has them, or not at all.
	Skip []string
}

// Snapshot is a folder at one moment.
type Snapshot struct {
	// Tree is the folder's own: for a subfolder of a repository, not the top's.
	// Hidden files are in it as the index has them.
	Tree string
	// LeftOut names the untracked repositories within the folder, the submodules that are not
	// checked out and have been written in and, for a store, the untracked files that are too large for it.
	LeftOut []string
}

// Take makes a snapshot. It reads every file that is not known, from Seed, to be unchanged.
func (t *Taker) Take(ctx context.Context, f Folder) (Snapshot, error) {
	g, err := t.open(f)
	if err != nil {
		return Snapshot{}, err
	}
	defer g.close()
	shot, empty, err := g.take(ctx, f)
	if err != nil || !empty || f.Store == "" || !g.ignoredAsAWhole(ctx) {
		return shot, err
	}
	if err := g.leaveRepository(); err != nil {
		return Snapshot{}, err
	}
	shot, _, err = g.take(ctx, f)
	return shot, err
}

// ignoredAsAWhole tells a folder that only lies in a repository, such as one of dotfiles, from a part of it.
func (g *git) ignoredAsAWhole(ctx context.Context) bool {
	if g.prefix == "" {
		return false
	}
	ignored, _ := g.list(ctx, "", "status", "-z", "--porcelain=v1", "--ignored=matching", "--untracked-files=normal", "--", ".")
	for _, entry := range ignored {
		if folder, ok := strings.CutPrefix(entry, "!! "); ok && strings.HasSuffix(folder, "/") && strings.HasPrefix(g.prefix, folder) {
			return true
		}
	}
	return false
}

func (g *git) take(ctx context.Context, f Folder) (shot Snapshot, empty bool, err error) {
	index, err := g.copyIndex(ctx)
	if err != nil {
		return shot, false, err
	}
	for _, name := range index.submodules {
		if hasLooseFiles(filepath.Join(g.dir, name)) {
			shot.LeftOut = append(shot.LeftOut, strings.ToValidUTF8(name+"/", "\uFFFD"))
		}
	}
	status, err := g.list(ctx, "", StatusCommand("--ignore-submodules=dirty", "--", ".")...)
	if err != nil {
		return shot, false, err
	}
	limited := f.Store != "" && !f.Whole
	skipped := make(map[string]bool, len(f.Skip))
	for _, name := range f.Skip {
		skipped[name] = true
	}
	var changed, deleted strings.Builder
	var files, bytes int64
	for _, entry := range ReadStatus(strings.TrimSuffix(g.dir+"/", g.prefix), status) {
		state, name := entry.Code[1], strings.TrimPrefix(entry.Name, g.prefix)
		path := filepath.Join(g.dir, name)
		if state == ' ' || index.sparse[entry.Name] || skipped[entry.Name] || g.excludes(path) {
			continue
		}
		if state == '?' {
			info, err := os.Lstat(path)
			if err != nil {
				continue // it has gone since
			}
			if info.IsDir() || limited && info.Size() > maxFileBytes {
				shot.LeftOut = append(shot.LeftOut, strings.ToValidUTF8(name, "\uFFFD"))
				continue
			}
			files, bytes = files+1, bytes+info.Size()
		} else if state == 'D' {
			index.tracked--
			deleted.WriteString("./" + name + "\x00")
			continue
		}
		changed.WriteString("./" + name + "\x00")
	}
	if limited && (files > maxUntrackedFiles || bytes > maxUntrackedBytes) {
		return shot, false, fmt.Errorf("%s has %d files of %d MiB that git neither tracks nor ignores, and the limits are %d and %d MiB",
			g.dir, files, bytes>>20, maxUntrackedFiles, maxUntrackedBytes>>20)
	}
	if empty = index.tracked == 0 && files == 0; empty {
		shot.Tree, err = g.line(ctx, "mktree")
		return shot, true, err
	}
	if deleted.Len() > 0 { // by force, since a link may now stand where their folder did
		if _, err := g.list(ctx, deleted.String(), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return shot, false, err
		}
	}
	if changed.Len() > 0 {
		if _, err := g.list(ctx, changed.String(), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return shot, false, err
		}
	}
	shot.Tree, err = g.line(ctx, "write-tree", "--missing-ok", "--prefix="+g.prefix)
	return shot, false, err
}

// hasLooseFiles reports a submodule's folder that holds something, and is no repository.
func hasLooseFiles(dir string) bool {
	entries, _ := os.ReadDir(dir) // a sparse checkout has none
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == ".git" })
}

// excludes reports whether a real path is no part of the folder: it is hidden, or
// belongs to a home that lies within.
func (g *git) excludes(path string) bool {
	return g.sandbox.Hidden(path) || slices.ContainsFunc(g.homeFolders, func(dir string) bool { return sandbox.Within(dir, path) })
}

// Remove deletes a store.
func (t *Taker) Remove(store string) error { return os.RemoveAll(t.Path(store)) }

// Path is the folder of a store, in which its owner may keep other files too.
func (t *Taker) Path(store string) string { return filepath.Join(t.home.Snapshots(), store) }
