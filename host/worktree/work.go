package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"reeve/host/clip"
	"reeve/host/sandbox"
	"reeve/host/snapshot"
	"reeve/host/store"
	"reeve/schema/strict"
)

// branchFolder holds the branches that merges make.
const branchFolder = "refs/heads/reeve/"

const selectEverHeld store.Statement = `SELECT 1 FROM worktree_commits WHERE path = ?`

// content is what a worktree holds, as far as removing it goes.
type content int

const (
	work     content = iota // something would be lost with it
	pristine                // no more than a fresh one
	littered                // that, and leftovers
	merged
	vanished
)

// verdict is a worktree's content, and that in words.
type verdict struct {
	content content
	reason  string
}

func holdsWork(format string, args ...any) verdict {
	return verdict{work, fmt.Sprintf(format, args...)}
}

const (
	headMoved = "its HEAD has moved, to a commit that is not merged"
	unchanged = "it is unchanged"
	locked    = "it is locked"
)

// judge says whether anything would be lost with a worktree and git's record of it.
func (m *Manager) judge(ctx context.Context, t tree) (verdict, error) {
	switch gone := missing(t.path); {
	case gone && !missing(t.trash()):
		return verdict{vanished, "its removal was cut short"}, nil
	case t.ready && !missing(filepath.Join(t.record(), "locked")):
		return holdsWork(locked), nil
	case gone && t.ready && !missing(t.record()) && !recordedAtBase(t):
		return holdsWork(headMoved), nil
	case gone:
		return verdict{vanished, "its folder was gone"}, nil
	case !t.ready && hasNoFiles(t.path):
		return verdict{pristine, unchanged}, nil
	}
	record, problem := recordOf(t.path, t.repository)
	switch {
	case record == "":
		return holdsWork("%v", problem), nil
	case !missing(filepath.Join(record, "locked")):
		return holdsWork(locked), nil
	}
	head, err := m.head(ctx, t.projectID, t.path)
	if err != nil {
		return verdict{}, err
	}
	if !t.ready && !checkedOut(record) { // the files of HEAD are still missing or partial
		others, err := m.list(ctx, t.projectID, t.path, "ls-files", "-z", "--others", "--with-tree=HEAD")
		if len(others) > 0 || head != t.base {
			return holdsWork("it was never finished, and has been changed since"), err
		}
		return verdict{pristine, unchanged}, err
	}
	if name, err := m.unwatchedIn(ctx, t); err != nil || name != "" {
		return holdsWork("git does not report changes to %s", strict.Quote(name)), err
	}
	return m.judgeFiles(ctx, t, head)
}

func (m *Manager) judgeFiles(ctx context.Context, t tree, head string) (verdict, error) {
	known, err := m.leftovers(t.path)
	if err != nil {
		return verdict{}, err
	}
	files, err := m.survey(ctx, t, withIgnored)
	if err != nil {
		return verdict{}, err
	}
	skipped := known.notWork(files)
	// The changes are what a merge takes. The strays it does not, and nothing would make them again.
	var changes, strays []string
	for _, f := range files {
		switch {
		case known.has(f):
		case f.standing == ignored || skipped[f.name] || m.sandbox.Hidden(filepath.Join(t.path, f.name)):
			strays = append(strays, f.name)
		default:
			changes = append(changes, f.name)
		}
	}
	v := verdict{pristine, unchanged}
	if len(files) > 0 {
		v.content = littered
	}
	if len(changes) > 0 || head != t.base {
		commits, err := m.holdingNow(ctx, t, skipped)
		if err != nil {
			return verdict{}, err
		}
		if len(changes) == 0 {
			commits = append(commits, head)
		}
		switch branch := m.branchWith(ctx, t, commits); {
		case branch != "":
			v = verdict{merged, "it is merged into " + branch}
		case len(changes) == 0:
			return holdsWork(headMoved), nil
		default:
			return holdsWork("it has changes that are not merged: %s", some(changes)), nil
		}
	}
	if len(strays) > 0 {
		return holdsWork("it has files that no merge takes, and that are not as a copy, a setup or a check left them: %s", some(strays)), nil
	}
	return v, nil
}

func some(names []string) string {
	return clip.Names(names, 3, func(name string) string { return strict.Quote(printable(name)) })
}

// holdingNow returns the commits that merges have made of a worktree's files as they are.
func (m *Manager) holdingNow(ctx context.Context, t tree, skipped map[string]bool) ([]string, error) {
	if found, err := m.store.One(selectEverHeld, []any{t.path}, new(int)); err != nil || !found {
		return nil, err
	}
	folder := snapshot.Folder{ProjectID: t.projectID, Dir: t.path, Store: "clean-" + rand.Text(), Whole: true, Skip: slices.Collect(maps.Keys(skipped))}
	shot, err := m.snapshots.Take(ctx, folder)
	if err = errors.Join(err, m.snapshots.Remove(folder.Store)); err != nil || len(shot.LeftOut) > 0 {
		return nil, err
	}
	return m.StillHolding(t.path, shot.Tree, func(landed, commit string) bool {
		return m.reaches(ctx, sandbox.Scope{ProjectID: t.projectID, Workspace: t.path}, landed, commit)
	})
}

// branchWith returns a branch, other than a merge's own, that has one of the commits, or "".
func (m *Manager) branchWith(ctx context.Context, t tree, commits []string) string {
	for _, commit := range commits {
		// Git fails on a commit that it has pruned, which no branch has.
		refs, _ := m.refs(ctx, t.projectID, t.path, "--format=%(refname)", "--sort=-committerdate", "--contains="+commit, "refs/heads/")
		if i := slices.IndexFunc(refs, func(ref string) bool { return !strings.HasPrefix(ref, branchFolder) }); i >= 0 {
			return printable(strings.TrimPrefix(refs[i], "refs/heads/"))
		}
	}
	return ""
}

// unwatchedIn finds work where `git status` does not look: in a submodule's folder,
// or in a file that git was told to take as unchanged.
func (m *Manager) unwatchedIn(ctx context.Context, t tree) (name string, err error) {
	entries, err := m.list(ctx, t.projectID, t.path, "ls-files", "-z", "-v", "--stage")
	for _, entry := range entries {
		facts, name, _ := strings.Cut(entry, "\t")
		path := filepath.Join(t.path, name)
		if strings.HasPrefix(facts, "H 160000 ") && isFolder(path) && !hasNoFiles(path) || !strings.HasPrefix(facts, "H ") && !missing(path) {
			return printable(name), nil
		}
	}
	return "", err
}
