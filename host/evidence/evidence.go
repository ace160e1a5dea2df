// Package evidence keeps what a run's folders held: before its first change, at each
// round of verification, and at its end. From that it says what the run changed, whether
// protected files are intact, and whether a receipt still holds. A run that changes
// nothing and protects nothing costs it no work, and all of a run's goes when the run does.
package evidence

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"

	"reeve/host/config"
	"reeve/host/redact"
	"reeve/host/sandbox"
	"reeve/host/snapshot"
	"reeve/host/store"
	"reeve/host/worktree"
)

// snapshotTimeout is the longest that a run waits for a snapshot, which it can do without.
const snapshotTimeout = time.Minute

var errSlow = errors.New("the snapshot took longer than a minute")

const (
	insertTrees     store.Statement = `INSERT INTO run_trees (run_id, base, tree, problem) VALUES (?, ?, '', ?)`
	setEnd          store.Statement = `UPDATE run_trees SET tree = ?, problem = ? WHERE run_id = ? AND base != ''`
	insertBaseline  store.Statement = `INSERT INTO run_baselines (run_id, directory, task_id, label, baseline) VALUES (?, ?, ?, ?, ?)`
	deleteTrees     store.Statement = `DELETE FROM run_trees WHERE run_id = ?`
	deleteBaselines store.Statement = `DELETE FROM run_baselines WHERE run_id = ?`

	selectTrees    store.Statement = `SELECT base, tree, problem FROM run_trees WHERE run_id = ?`
	selectBaseline store.Statement = `SELECT baseline FROM run_baselines WHERE run_id = ? AND directory = ?`
	selectGuarded  store.Statement = `SELECT directory, task_id, label FROM run_baselines WHERE run_id = ? ORDER BY directory`
	selectRun      store.Statement = `SELECT id FROM runs WHERE id = ?`
	selectUnsealed store.Statement = `SELECT run_id FROM run_trees JOIN runs ON runs.id = run_id WHERE tree = '' AND problem = '' AND NOT live`
)

// Keeper keeps the evidence of one home's runs. It is safe for concurrent use.
type Keeper struct {
	Home      config.Home
	Store     *store.Store
	Sandbox   *sandbox.Sandbox
	Snapshots *snapshot.Taker
	Worktrees *worktree.Manager
	Redact    *redact.Redactor
	Log       hclog.Logger
}

// Place is one folder of a run.
type Place struct {
	RunID, ProjectID, Directory string
	// InPlace says that it is the project's own folder.
	InPlace bool
	// TaskID and Label name the task whose own worktree it is.
	TaskID, Label string
}

func (p Place) folder() snapshot.Folder {
	return snapshot.Folder{ProjectID: p.ProjectID, Dir: p.Directory, Store: p.RunID}
}

// snapshot leaves out a worktree's leftovers, as a merge does.
func (k *Keeper) snapshot(ctx context.Context, p Place) (shot snapshot.Snapshot, err error) {
	folder := p.folder()
	if !p.InPlace {
		if folder.Skip, err = k.Worktrees.Leftovers(ctx, p.Directory); err != nil {
			return shot, err
		}
	}
	return k.Snapshots.Take(ctx, folder)
}

// take is for a run that waits.
func (k *Keeper) take(ctx context.Context, p Place) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, snapshotTimeout, errSlow)
	defer cancel()
	shot, err := k.snapshot(ctx, p)
	return shot.Tree, err
}

// problem words an error for storing and showing. It is "" for none.
func (k *Keeper) problem(err error) string {
	if err == nil {
		return ""
	}
	return k.Redact.All(valid(err.Error()))
}

// trees is a run's row of run_trees.
type trees struct{ base, end, problem string }

func (k *Keeper) trees(runID string) (t trees, found bool, err error) {
	found, err = k.Store.One(selectTrees, []any{runID}, &t.base, &t.end, &t.problem)
	return t, found, err
}

// Seal records the project's folder as a run that has ended leaves it, if the run may have changed it.
func (k *Keeper) Seal(ctx context.Context, p Place) {
	t, _, err := k.trees(p.RunID)
	if t.base != "" && t.end == "" {
		tree, failure := k.take(ctx, p)
		err = k.Store.Commit(setEnd.With(tree, k.problem(failure), p.RunID))
	}
	if err != nil {
		k.Log.Warn("cannot record what a run left in its folder", "run", p.RunID, "error", err)
	}
}

// Unsealed returns the runs whose daemon died between their end and Seal.
func (k *Keeper) Unsealed() (runIDs []string, err error) {
	var id string
	err = k.Store.Each(selectUnsealed, nil, []any{&id}, func() error {
		runIDs = append(runIDs, id)
		return nil
	})
	return runIDs, err
}

// Deletion returns the writes that go with deleting a run. Call Release once they are committed.
func Deletion(runID string) []store.Write {
	return []store.Write{deleteTrees.With(runID), deleteBaselines.With(runID)}
}

// Release removes the files of a deleted run. The next daemon's Sweep gets what stays.
func (k *Keeper) Release(runID string) {
	if err := errors.Join(k.Snapshots.Remove(runID), os.RemoveAll(filepath.Join(k.originalsRoot(), runID))); err != nil {
		k.Log.Warn("cannot remove the snapshots of a deleted run", "run", runID, "error", err)
	}
}

// Sweep removes the files of runs that no longer exist.
func (k *Keeper) Sweep() {
	exists := func(runID string) bool {
		found, err := k.Store.One(selectRun, []any{runID}, new(string))
		return found || err != nil
	}
	if err := k.Snapshots.Sweep(exists); err != nil {
		k.Log.Warn("cannot remove the snapshots of deleted runs", "error", err)
	}
	runs, _ := os.ReadDir(k.originalsRoot()) // there may be none yet
	for _, run := range runs {
		if !exists(run.Name()) {
			k.Release(run.Name())
		}
	}
}

// originalsRoot is where commands can read, but not write, the protected files as runs found them.
func (k *Keeper) originalsRoot() string { return filepath.Join(k.Home.Cache, "protected") }
