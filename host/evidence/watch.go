package evidence

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"sync"

	"reeve/host/protect"
	"reeve/host/run"
	"reeve/schema/plan"
)

// Watch follows one folder for a live run. It is safe for concurrent use.
type Watch struct {
	keeper *Keeper
	place  Place
	globs  plan.Globs

	mu       sync.Mutex
	begun    bool
	baseline *protect.Baseline
}

// Watch returns a watch of a folder in which globs are protected. It touches nothing until first used.
func (k *Keeper) Watch(p Place, globs plan.Globs) *Watch {
	return &Watch{keeper: k, place: p, globs: globs}
}

// BeforeChange is called before anything of the run may change the folder. If a
// snapshot fails, the run goes on, and its diff says why there is none.
func (w *Watch) BeforeChange(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.begun {
		return
	}
	k, p := w.keeper, w.place
	err := k.Snapshots.Seed(p.folder())
	if p.InPlace {
		err = errors.Join(err, k.begin(ctx, p))
	}
	if w.begun = ctx.Err() == nil; err != nil && w.begun {
		k.Log.Warn("cannot record what a run found in its folder", "run", p.RunID, "error", err)
	}
}

func (k *Keeper) begin(ctx context.Context, p Place) error {
	switch _, found, err := k.trees(p.RunID); {
	case err != nil:
		return err
	case found: // it may have ended before, and been retried
		return k.Store.Commit(setEnd.With("", "", p.RunID))
	}
	base, err := k.take(ctx, p)
	if ctx.Err() != nil {
		return nil
	}
	return k.Store.Commit(insertTrees.With(p.RunID, base, k.problem(err)))
}

// Guard returns once the folder's protected files, as the run first found them, are on disk.
func (w *Watch) Guard(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.baseline != nil || len(w.globs) == 0 {
		return nil
	}
	k, p := w.keeper, w.place
	baseline, err := k.baseline(p)
	if baseline == nil && err == nil {
		baseline, err = k.takeBaseline(ctx, p, w.globs)
	}
	if err != nil {
		return fmt.Errorf("cannot record the protected files (contract.protect): %w", err)
	}
	w.baseline = baseline
	return nil
}

// Protects reports whether writing a real path would spoil a protected file. One that is spoilt already may be mended.
func (w *Watch) Protects(path string) bool {
	w.mu.Lock()
	baseline := w.baseline
	w.mu.Unlock()
	if baseline == nil {
		return false
	}
	folder, err := w.keeper.Protected(w.place.ProjectID, w.place.Directory, w.globs)
	if err != nil {
		return false
	}
	name, err := filepath.Rel(folder.Dir, path)
	return err == nil && filepath.IsLocal(name) && folder.Intact(baseline, name)
}

// Look returns the folder's tree, and the protected files that differ in any folder of the run.
func (w *Watch) Look(ctx context.Context) (look run.Look) {
	k, p := w.keeper, w.place
	var err error
	if look.Tree, err = k.take(ctx, p); err != nil && ctx.Err() == nil {
		k.Log.Warn("the receipt will name no tree", "run", p.RunID, "error", err)
	}
	if len(w.globs) > 0 {
		look.Breaches, err = k.breaches(ctx, p, w.globs)
		look.Problem = k.problem(err)
	}
	return look
}

func (k *Keeper) breaches(ctx context.Context, of Place, globs plan.Globs) (breaches []run.Breach, err error) {
	var places []Place
	p := of
	if err := k.Store.Each(selectGuarded, []any{of.RunID}, []any{&p.Directory, &p.TaskID, &p.Label}, func() error {
		places = append(places, p)
		return nil
	}); err != nil {
		return nil, err
	}
	for _, p := range places {
		folder, err := k.Protected(p.ProjectID, p.Directory, globs)
		if errors.Is(err, fs.ErrNotExist) && p.TaskID != "" {
			continue // nothing is left of the task's work
		} else if err != nil {
			return nil, err
		}
		baseline, err := k.baseline(p)
		if err != nil {
			return nil, err
		}
		files, err := folder.Compare(ctx, baseline)
		if err != nil {
			return nil, err
		}
		for i := range files {
			files[i].Path, files[i].TaskID = valid(files[i].Path), p.Label
		}
		if len(files) > 0 {
			breaches = append(breaches, run.Breach{TaskID: p.TaskID, Directory: p.Directory, Originals: k.originals(p), Files: files})
		}
	}
	return breaches, nil
}

// Protected returns the files that globs protect in a folder.
func (k *Keeper) Protected(projectID, directory string, globs plan.Globs) (protect.Folder, error) {
	dir, err := filepath.EvalSymlinks(directory)
	return protect.Folder{Sandbox: k.Sandbox, ProjectID: projectID, Dir: dir, Skip: k.Snapshots.HomeFoldersIn(dir), Globs: globs}, err
}

// baseline is nil if none is stored.
func (k *Keeper) baseline(p Place) (baseline *protect.Baseline, err error) {
	var stored []byte
	found, err := k.Store.One(selectBaseline, []any{p.RunID, p.Directory}, &stored)
	if found {
		err = gob.NewDecoder(bytes.NewReader(stored)).Decode(&baseline)
	}
	return baseline, err
}

func (k *Keeper) takeBaseline(ctx context.Context, p Place, globs plan.Globs) (*protect.Baseline, error) {
	folder, err := k.Protected(p.ProjectID, p.Directory, globs)
	if err != nil {
		return nil, err
	}
	baseline, err := folder.Take(ctx, k.originals(p))
	if err != nil {
		return nil, err
	}
	var stored bytes.Buffer
	if err := gob.NewEncoder(&stored).Encode(baseline); err != nil {
		return nil, err
	}
	return baseline, k.Store.Commit(insertBaseline.With(p.RunID, p.Directory, p.TaskID, p.Label, stored.Bytes()))
}

func (k *Keeper) originals(p Place) string {
	return filepath.Join(k.originalsRoot(), p.RunID, fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(p.Directory))))
}
