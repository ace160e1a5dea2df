package worktree

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"reeve/host/sandbox/gitdir"
	"reeve/host/store"
)

const (
	setLeftovers    store.Statement = `REPLACE INTO worktree_leftovers (path, unfinished, stamps) VALUES (?, ?, ?)`
	deleteLeftovers store.Statement = `DELETE FROM worktree_leftovers WHERE path = ?`
	selectLeftovers store.Statement = `SELECT unfinished, stamps FROM worktree_leftovers WHERE path = ?`

	stampBytes = 8
)

// leftovers is the record of the files that the copy, the setup and checks left in a
// worktree. One that is written again by anything else drops out of it, and is work.
type leftovers struct {
	stamps map[uint64]bool
	// unfinished says that a preparation has begun, and what it left is not yet recorded.
	unfinished bool
}

func (m *Manager) leftovers(path string) (l leftovers, err error) {
	var packed []byte
	_, err = m.store.One(selectLeftovers, []any{path}, &l.unfinished, &packed)
	l.stamps = make(map[uint64]bool, len(packed)/stampBytes)
	for stamp := range slices.Chunk(packed, stampBytes) {
		l.stamps[binary.LittleEndian.Uint64(stamp)] = true
	}
	return l, err
}

func (l leftovers) write(path string) store.Write {
	packed := make([]byte, 0, len(l.stamps)*stampBytes)
	for stamp := range l.stamps {
		packed = binary.LittleEndian.AppendUint64(packed, stamp)
	}
	return setLeftovers.With(path, l.unfinished, packed)
}

func (l leftovers) recorded(f file) bool { return f.standing != other && l.stamps[f.stamp] }

func (l leftovers) has(f file) bool {
	return l.recorded(f) || (f.standing == untracked || f.standing == ignored) && isCache(f.name)
}

// split sorts the names of files by whether they are leftovers.
func (l leftovers) split(files []file) (foreign, left map[string]bool) {
	foreign, left = map[string]bool{}, map[string]bool{}
	for _, f := range files {
		if l.has(f) {
			left[f.name] = true
		} else {
			foreign[f.name] = true
		}
	}
	return foreign, left
}

// with returns the record of those files that are in this one, or that claim accepts.
func (l leftovers) with(files []file, claim func(file) bool) leftovers {
	next := leftovers{stamps: map[uint64]bool{}}
	for _, f := range files {
		if l.recorded(f) || f.standing != other && claim(f) {
			next.stamps[f.stamp] = true
		}
	}
	return next
}

// notWork returns the files that are no part of a run's change: the leftovers, and all
// that is untracked in a folder of packages that holds one, since tools go on writing there.
func (l leftovers) notWork(files []file) map[string]bool {
	installed, names := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		if folder := packageFolder(f.name); folder != "" && l.recorded(f) {
			installed[folder] = true
		}
	}
	for _, f := range files {
		if f.standing != ignored && l.has(f) || f.standing == untracked && installed[packageFolder(f.name)] {
			names[f.name] = true
		}
	}
	return names
}

// record adds the files that claim accepts to a worktree's leftovers. The caller holds its lock.
func (m *Manager) record(ctx context.Context, t tree, claim func(file) bool) error {
	known, err := m.leftovers(t.path)
	if err != nil {
		return err
	}
	files, err := m.survey(ctx, t, withIgnored)
	if err != nil {
		return err
	}
	return m.store.Commit(known.with(files, claim).write(t.path))
}

// Leftovers returns the files that git does not ignore and that are still no part of the
// work in a worktree, in order and from its top. A tracked one counts as it is in HEAD. directory is
// any folder of the worktree; outside reeve's worktrees there are none, and no git runs.
func (m *Manager) Leftovers(ctx context.Context, directory string) ([]string, error) {
	repo, ok := gitdir.Find(directory)
	if !ok {
		return nil, nil
	}
	t, found, err := m.tree(repo.Root)
	if err != nil || !found {
		return nil, err
	}
	known, err := m.leftovers(t.path)
	if err != nil {
		return nil, err
	}
	files, err := m.survey(ctx, t, withoutIgnored)
	return slices.Sorted(maps.Keys(known.notWork(files))), err
}

// Watch is called before a check runs in the worktree at path, and what it returns
// afterwards, to record the new files as leftovers. A check that is a task may exist
// to make source files, so of its files only ignored ones and packages are recorded.
// A failure is only logged: what is not recorded counts as work.
func (m *Manager) Watch(ctx context.Context, path string, isTask bool) (done func()) {
	warn := func(err error) {
		if err != nil && ctx.Err() == nil {
			m.log.Warn("cannot record what a check leaves in its worktree", "path", path, "error", err)
		}
	}
	t, _, err := m.tree(path)
	var known leftovers
	var before []file
	if err == nil {
		before, err = m.survey(ctx, t, withIgnored)
	}
	if err == nil {
		known, err = m.leftovers(path)
	}
	if warn(err); err != nil {
		return func() {}
	}
	foreign, _ := known.split(before)
	return func() {
		ctx := context.WithoutCancel(ctx)
		unlock, err := m.trees.lock(ctx, path)
		if err == nil {
			defer unlock()
			err = m.record(ctx, t, func(f file) bool {
				return !foreign[f.name] && (f.standing == ignored || f.standing == untracked && (!isTask || packageFolder(f.name) != ""))
			})
		}
		warn(err)
	}
}
