package merge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"

	"reeve/host/sandbox/gitdir"
	"reeve/host/snapshot"
	"reeve/schema/api"
)

func (a *attempt) findCheckout() (gitdir.Repo, error) {
	repo, ok := gitdir.At(a.Source.Root)
	if !ok || repo.Common != a.Source.Repository {
		return repo, fmt.Errorf("%s is no longer a checkout of %s", a.Source.Root, a.Source.Repository)
	}
	return repo, nil
}

// position is where the user's checkout stands.
type position struct {
	branch string // empty if HEAD is detached
	commit string // empty on a branch that has none
	doing  string
}

func (a *attempt) position(ctx context.Context, checkout gitdir.Repo) (position, error) {
	out, err := a.git().line(ctx, "rev-parse", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD")
	at := position{doing: inProgress(checkout)}
	commit, ref, _ := strings.Cut(out, "\n")
	if at.commit = commit; strings.HasPrefix(ref, branchPrefix) {
		at.branch = strings.TrimPrefix(ref, branchPrefix)
	}
	return at, err
}

// inProgress names what git has begun in a checkout and a person has yet to finish.
func inProgress(repo gitdir.Repo) string {
	for _, sign := range []struct{ file, what string }{
		{"rebase-merge", "a rebase"}, {"rebase-apply", "a rebase or git am"}, {"MERGE_HEAD", "a merge"}, {"CHERRY_PICK_HEAD", "a cherry-pick"},
		{"REVERT_HEAD", "a revert"}, {"sequencer", "a cherry-pick or revert"}, {"BISECT_LOG", "a bisection"},
	} {
		if _, err := os.Lstat(filepath.Join(repo.Dir, sign.file)); err == nil {
			return sign.what
		}
	}
	return ""
}

// fit fails unless a checkout in that position can be fast-forwarded.
func (a *attempt) fit(at position) error {
	switch {
	case at.doing != "":
		return &outcome{api.MergeObstructed, at.doing + " is in progress in your checkout", "Finish it or abort it, then:\n  " + a.again()}
	case at.commit == "":
		return &outcome{api.MergeObstructed, "the branch of your checkout has no commit", "Switch to the branch that is to get the work, then:\n  " + a.again()}
	case at.branch == "":
		return &outcome{api.MergeObstructed, "HEAD is detached, so there is no branch to fast-forward", "Switch to the branch that is to get the work, then:\n  " + a.again()}
	}
	return nil
}

// unmoved fails unless the checkout stands where it did when the merge was made.
func (a *attempt) unmoved(ctx context.Context, checkout gitdir.Repo) error {
	at, err := a.position(ctx, checkout)
	if err == nil {
		err = a.fit(at)
	}
	switch {
	case err != nil:
		return err
	case at.branch != a.Target:
		return &outcome{api.MergeObstructed, fmt.Sprintf("the merge is for %s, and your checkout is now on %s", a.Target, at.branch), "Switch to the branch that is to get the work, then:\n  " + a.again()}
	case at.commit != a.Onto:
		return a.stale("%s has moved from %s to %s since the merge was made", a.Target, short(a.Onto), short(at.commit))
	}
	return nil
}

// survey is what a checkout has at the paths that are to change.
type survey struct {
	root string
	// staged has the paths at which the index is not as the changes expect, and stagedIn their folders.
	staged, stagedIn map[string]bool
	// skipped has the paths that git is told not to look for.
	skipped map[string]bool
	// intact has the files that are as the changes expect, as they were before git read them.
	intact map[string]fs.FileInfo
	// leaving has the intact files that the changes remove, by their paths in lower case.
	leaving map[string][]fs.FileInfo
}

// survey compares a checkout with the commit that some changes start from.
func (a *attempt) survey(ctx context.Context, checkout gitdir.Repo, from string, changes []change) (*survey, error) {
	s := &survey{
		root: checkout.Root, staged: map[string]bool{}, stagedIn: map[string]bool{}, skipped: map[string]bool{},
		intact: map[string]fs.FileInfo{}, leaving: map[string][]fs.FileInfo{},
	}
	g := a.git()
	g.sparse = true
	staged, err := g.list(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", from, "--")
	if err != nil {
		return nil, err
	}
	for _, name := range staged {
		s.staged[name] = true
		for folder := range parents(name) {
			s.stagedIn[folder] = true
		}
	}
	tagged, err := g.list(ctx, "ls-files", "-z", "-t")
	if err != nil {
		return nil, err
	}
	for _, entry := range tagged {
		if name, ok := strings.CutPrefix(entry, "S "); ok {
			s.skipped[name] = true
		}
	}
	return s, a.findIntact(ctx, checkout, s, changes)
}

// findIntact has git read each file into an index that knows nothing of it, so no flag or time can hide an edit.
func (a *attempt) findIntact(ctx context.Context, checkout gitdir.Repo, s *survey, changes []change) error {
	var present []change
	for _, c := range changes {
		if info, _ := s.look(c.path); info != nil && c.from.isFile() {
			s.intact[c.path], present = info, append(present, c)
		}
	}
	if len(present) == 0 {
		return nil
	}
	index, err := a.newIndex(checkout, "survey")
	if err != nil {
		return err
	}
	g := a.git().indexed(index)
	if err := g.stage(ctx, reversed(present)); err != nil {
		return err
	}
	if err := g.run(ctx, "update-index", "-q", "--refresh"); err != nil {
		return err
	}
	edited, err := g.compared(ctx, "diff-files")
	for _, c := range edited {
		if c.from.mode != c.to.mode || !snapshot.Verbatim(filepath.Join(s.root, c.path), c.from.id) {
			delete(s.intact, c.path)
		}
	}
	for _, c := range present {
		if info := s.intact[c.path]; info != nil && !c.to.isFile() {
			s.leaving[strings.ToLower(c.path)] = append(s.leaving[strings.ToLower(c.path)], info)
		}
	}
	return err
}

// look returns what is at a path and the path, or else the first thing above it that is no folder. It follows no link.
func (s *survey) look(name string) (info fs.FileInfo, blocker string) {
	for folder := range parents(name) {
		if info, err := os.Lstat(filepath.Join(s.root, folder)); errors.Is(err, fs.ErrNotExist) {
			return nil, ""
		} else if err != nil || !info.IsDir() {
			return nil, folder
		}
	}
	info, err := os.Lstat(filepath.Join(s.root, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, name
	}
	return info, ""
}

// isLeaving allows for a file system that ignores case, where a file has more names than git knows.
func (s *survey) isLeaving(name string) bool {
	info, _ := s.look(name)
	for _, known := range s.leaving[strings.ToLower(name)] {
		if info != nil && os.SameFile(info, known) {
			return true
		}
	}
	return false
}

// isSparse reports a file that a sparse checkout has only in its index.
func (s *survey) isSparse(c change) bool {
	if !s.skipped[c.path] {
		return false
	}
	info, _ := s.look(c.path)
	return info == nil
}

// stagedInWay reports whether making a change in the index would lose something.
func (s *survey) stagedInWay(c change) bool {
	for folder := range parents(c.path) {
		if s.staged[folder] {
			return true
		}
	}
	return s.staged[c.path] || s.stagedIn[c.path]
}

// filesInWay returns the files that making a change would lose, whether or not git ignores them.
func (s *survey) filesInWay(c change) (names []string) {
	if c.from.isFile() && s.intact[c.path] == nil {
		return []string{c.path}
	} else if c.from.isFile() || !c.to.isFile() {
		return nil
	}
	info, blocker := s.look(c.path)
	switch {
	case blocker != "" && !s.isLeaving(blocker):
		return []string{blocker}
	case info == nil:
		return nil
	}
	_ = filepath.WalkDir(filepath.Join(s.root, c.path), func(full string, entry fs.DirEntry, err error) error { // the function never fails
		if name := full[len(s.root)+1:]; err != nil || !entry.IsDir() && !s.isLeaving(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// clearWay fails if the merge's changes would overwrite anything that is not committed.
func (a *attempt) clearWay(ctx context.Context, checkout gitdir.Repo, changes []change) (*survey, error) {
	s, err := a.survey(ctx, checkout, a.Onto, changes)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, c := range changes {
		if s.stagedInWay(c) {
			names = append(names, c.path)
		} else if !s.isSparse(c) {
			names = append(names, s.filesInWay(c)...)
		}
	}
	if len(names) > 0 {
		return nil, a.inTheWay(names...)
	}
	return s, nil
}

func (a *attempt) inTheWay(names ...string) error {
	a.InTheWay = listed(names)
	return &outcome{api.MergeObstructed, "the merge would overwrite uncommitted work in " + nameSome(a.InTheWay), "Commit it, stash it or move it away, then:\n  " + a.again()}
}

// parents yields the folders above a path of git's, the outermost first.
func parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		folder, _ := path.Split(name)
		for end := range len(folder) {
			if folder[end] == '/' && !yield(folder[:end]) {
				return
			}
		}
	}
}
