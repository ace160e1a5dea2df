package merge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"reeve/host/sandbox/gitdir"
	"reeve/schema/api"
)

// Editors and prompts take the index's lock for a moment at a time.
const (
	lockPatience = 2 * time.Second
	lockRetry    = 25 * time.Millisecond
)

// apply fast-forwards the checkout: its files, its index, and last its branch, which is
// what makes the merge count. Git would write each file in place, and half of one cannot
// be told from an edit. So git writes them aside, and each is then renamed into place.
func (a *attempt) apply(ctx context.Context) error {
	a.Traces = &traces{}
	if err := a.enter(api.MergeApplying, fmt.Sprintf("fast-forwarding %s to %s", a.Target, short(a.Commit))); err != nil {
		return err
	}
	checkout, err := a.findCheckout()
	if err != nil {
		return err
	}
	if err := a.unedited(ctx); err != nil {
		return err
	}
	if err := a.lockIndex(checkout); err != nil {
		return err
	}
	if err := a.unmoved(ctx, checkout); err != nil {
		return err
	}
	changes, err := a.git().changes(ctx, a.Onto, a.Commit)
	if err != nil {
		return err
	}
	s, err := a.clearWay(ctx, checkout, changes)
	if err != nil {
		return err
	}
	m := move{attempt: a, checkout: checkout, survey: s, to: a.Commit, files: slices.DeleteFunc(slices.Clone(changes), s.isSparse), entries: changes}
	if err := m.make(ctx); err != nil {
		return err
	}
	if err := a.moveBranch(ctx, checkout, a.Target, a.Onto, a.Commit); err != nil {
		return errors.Join(a.unmoved(ctx, checkout), err)
	}
	return a.merged()
}

func (a *attempt) merged() *outcome {
	return &outcome{api.MergeMerged, fmt.Sprintf("%s was fast-forwarded to %s", a.Target, short(a.Commit)), "To remove merged worktrees:\n  reeve clean"}
}

// undo takes back a fast-forward whose branch never moved. It restores only the files and
// the entries that are just as the merge left them, and that HEAD still has as they were.
func (a *attempt) undo(ctx context.Context, checkout gitdir.Repo) error {
	if err := a.lockIndex(checkout); err != nil {
		return err
	}
	back, err := a.git().changes(ctx, a.Commit, a.Onto)
	if err != nil {
		return err
	}
	since, err := a.git().changes(ctx, a.Onto, "HEAD")
	if err != nil {
		return err
	}
	committed := map[string]bool{}
	for _, c := range since {
		committed[c.path] = true
	}
	back = slices.DeleteFunc(back, func(c change) bool { return committed[c.path] })
	s, err := a.survey(ctx, checkout, a.Commit, back)
	if err != nil {
		return err
	}
	m := move{
		attempt: a, checkout: checkout, survey: s, to: a.Onto,
		files:   slices.DeleteFunc(slices.Clone(back), func(c change) bool { return s.isSparse(c) || len(s.filesInWay(c)) > 0 }),
		entries: slices.DeleteFunc(slices.Clone(back), s.stagedInWay),
	}
	if err := m.make(ctx); err != nil {
		return err
	}
	for _, c := range back { // a crash may have come between a folder and its file
		if !c.to.exists() {
			prune(checkout.Root, c.path)
		}
	}
	return nil
}

// lockIndex takes git's lock on the user's index. It is a link, which names its owner from the
// instant that it exists, so the next daemon can tell it from the lock of a git that is running.
func (a *attempt) lockIndex(checkout gitdir.Repo) error {
	for giveUp := time.Now().Add(lockPatience); !a.holdsIndex(checkout); time.Sleep(lockRetry) {
		if err := os.Symlink("reeve-"+a.ID, indexLock(checkout)); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if time.Now().After(giveUp) {
			return &outcome{api.MergeObstructed, "another git command holds " + indexLock(checkout), "Let it end or, if it has crashed, remove that file. Then:\n  " + a.again()}
		}
	}
	return nil
}

func (a *attempt) holdsIndex(checkout gitdir.Repo) bool {
	owner, _ := os.Readlink(indexLock(checkout)) // git's own is no link
	return owner == "reeve-"+a.ID
}

func indexLock(checkout gitdir.Repo) string { return filepath.Join(checkout.Dir, "index.lock") }

// aside is the folder in which new files wait. It is in the checkout, as a rename cannot leave a file system.
func (a *attempt) aside() string { return ".reeve-" + a.ID }

// move is a change to the files and the index of a checkout whose index is locked.
type move struct {
	*attempt
	checkout       gitdir.Repo
	survey         *survey
	to             string
	files, entries []change
}

func (m move) make(ctx context.Context) error {
	root, err := os.OpenRoot(m.checkout.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := m.writeAside(ctx, root); err != nil {
		return err
	}
	index, g, err := m.nextIndex(ctx)
	if err != nil {
		return err
	}
	m.Traces.Moved = true
	if err := m.save(); err != nil {
		return err
	}
	if err := m.replaceFiles(root); err != nil || len(m.entries) == 0 {
		return err
	}
	if err := g.run(ctx, "update-index", "-q", "--unmerged", "--ignore-missing", "--ignore-submodules", "--refresh"); err != nil {
		return err
	}
	return os.Rename(index, filepath.Join(m.checkout.Dir, "index"))
}

func (m move) writeAside(ctx context.Context, root *os.Root) error {
	folder := path.Join(m.aside(), "files")
	if err := errors.Join(root.RemoveAll(m.aside()), root.MkdirAll(folder, 0o777), root.WriteFile(path.Join(m.aside(), ".gitignore"), []byte("*\n"), 0o666)); err != nil {
		return err
	}
	var names []string
	for _, c := range m.files {
		if c.to.isFile() {
			names = append(names, c.path)
		}
	}
	index, err := m.newIndex(m.checkout, "aside")
	if err != nil || names == nil {
		return err
	}
	// With the whole tree in its index and no file in its way, git goes by the new .gitattributes.
	folder = filepath.Join(m.checkout.Root, folder)
	g := m.git().indexed(index).in(gitdir.Repo{Dir: m.checkout.Dir, Root: folder}).writing(folder)
	if err := g.run(ctx, "read-tree", m.to); err != nil {
		return err
	}
	return g.reading(nulTerminated(names)).run(ctx, "checkout-index", "-z", "--stdin")
}

// nextIndex makes the index that is to replace the user's, and returns calls that work on it.
func (m move) nextIndex(ctx context.Context) (index string, g git, err error) {
	if index, err = m.newIndex(m.checkout, "next"); err != nil {
		return "", g, err
	}
	// A link keeps the time by which git knows the entries that are too recent to believe. Git never writes through it.
	if err := os.Link(filepath.Join(m.checkout.Dir, "index"), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", g, err
	}
	g = m.git().indexed(index)
	g.sparse = true
	var skipped []string
	for _, c := range m.entries {
		if m.survey.skipped[c.path] && c.to.exists() {
			skipped = append(skipped, c.path)
		}
	}
	if err = g.stage(ctx, m.entries); err == nil && skipped != nil {
		err = g.reading(nulTerminated(skipped)).run(ctx, "update-index", "--skip-worktree", "-z", "--stdin")
	}
	return index, g, err
}

// replaceFiles removes before it adds, since a folder may take the place of a file, or a file that of a folder.
func (m move) replaceFiles(root *os.Root) error {
	for _, c := range m.files {
		if c.from.isFile() && !c.to.isFile() {
			if !m.untouched(c) {
				return m.inTheWay(c.path)
			}
			if err := root.Remove(c.path); err != nil {
				return err
			}
		}
	}
	for _, c := range m.files {
		switch {
		case c.to.isFile():
			if err := m.put(root, c); err != nil {
				return err
			}
		case c.to.exists(): // as with git, a submodule is not checked out, and what is there stays
			_ = root.MkdirAll(c.path, 0o777)
		case !c.from.isFile():
			removeEmpty(filepath.Join(m.checkout.Root, c.path))
		}
	}
	for _, c := range m.files {
		if !c.to.exists() {
			prune(m.checkout.Root, c.path)
		}
	}
	return nil
}

func (m move) put(root *os.Root, c change) error {
	if !c.from.isFile() {
		if err := root.MkdirAll(path.Dir(c.path), 0o777); err != nil {
			return err
		}
		removeEmpty(filepath.Join(m.checkout.Root, c.path))
	}
	if !m.untouched(c) {
		return m.inTheWay(c.path)
	}
	return root.Rename(path.Join(m.aside(), "files", c.path), c.path)
}

// untouched looks once more at a path, for the user may have saved a file since the survey.
func (m move) untouched(c change) bool {
	now, blocker := m.survey.look(c.path)
	if then := m.survey.intact[c.path]; then != nil {
		return now != nil && os.SameFile(then, now) && now.ModTime().Equal(then.ModTime()) && now.Size() == then.Size() && now.Mode() == then.Mode()
	}
	return now == nil && blocker == ""
}

// removeEmpty removes a folder that holds nothing but folders.
func removeEmpty(folder string) {
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		removeEmpty(filepath.Join(folder, entry.Name()))
	}
	_ = syscall.Rmdir(folder) // it fails for one that holds a file
}

// prune removes the folders that a file's removal has left empty.
func prune(root, name string) {
	for _, folder := range slices.Backward(slices.Collect(parents(name))) {
		if err := syscall.Rmdir(filepath.Join(root, folder)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}
