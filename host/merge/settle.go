package merge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reeve/host/sandbox/gitdir"
	"reeve/host/store"
	"reeve/schema/api"
)

var errCrashed = errors.New("the daemon died")

// end clears up after a merge that has stopped for a cause, and stores where that leaves it.
func (a *attempt) end(cause error) (api.Merge, error) {
	result, ok := errors.AsType[*outcome](cause)
	switch {
	case ok:
	case errors.Is(cause, errCancelled), errors.Is(cause, errRetried), errors.Is(cause, errCrashed), errors.Is(cause, api.ErrShuttingDown):
		result = &outcome{api.MergeInterrupted, "the merge did not finish, as " + interruption(cause), "To begin again:\n  " + a.again()}
	default:
		result = &outcome{api.MergeFailed, cause.Error(), "Once that is mended:\n  " + a.again()}
	}
	landed, err := a.settle(context.Background(), result.state == api.MergeMerged)
	if landed && result.state != api.MergeMerged {
		result = a.merged()
	}
	if err != nil {
		a.merger.runs.Log.Warn("cannot clear up after a merge", "run", a.RunID, "error", err)
		if a.Traces.Moved && !landed {
			result = &outcome{api.MergeFailed, fmt.Sprintf("%s, and your checkout may hold a part of it that cannot be taken back yet: %v", result.reason, err), "Once that is mended:\n  " + a.again()}
		}
	}
	var writes []store.Write
	if result.state == api.MergeMerged {
		writes = a.landed()
	}
	a.Next = result.next
	err = a.enter(result.state, result.reason, writes...)
	return a.Merge, err
}

func interruption(cause error) string {
	for _, known := range []error{errCancelled, errRetried, errCrashed} {
		if errors.Is(cause, known) {
			return known.Error()
		}
	}
	return "the daemon was stopped"
}

// settle removes a merge's traces, and undoes its fast-forward unless that has landed.
// It can be cut short and begun again.
func (a *attempt) settle(ctx context.Context, knownToHaveLanded bool) (landed bool, err error) {
	landed = knownToHaveLanded
	if checkout, gone := a.findCheckout(); gone == nil {
		if a.Traces.Moved && !landed {
			if landed = a.git().reaches(ctx, branchPrefix+a.Target, a.Commit); !landed {
				err = a.undo(ctx, checkout)
			}
		}
		if err == nil {
			a.Traces.Moved = false
		}
		err = errors.Join(err, os.RemoveAll(filepath.Join(checkout.Root, a.aside())), os.RemoveAll(a.workFolder(checkout)))
		if a.holdsIndex(checkout) {
			err = errors.Join(err, os.Remove(indexLock(checkout)))
		}
	}
	if a.Traces.Scratch != "" {
		err = errors.Join(err, a.merger.runs.Worktrees.RemoveScratch(ctx, a.Source, a.Traces.Scratch))
	}
	if err == nil {
		a.Traces = nil
	}
	return landed, err
}

// settled returns a run's latest merge, which may be empty, once nothing is left to undo of it.
func (m *Merger) settled(runID string) (record, error) {
	a, err := m.find(runID)
	if a == nil {
		return record{}, err
	}
	if a.Traces != nil {
		m.moving.Lock()
		defer m.moving.Unlock()
		if err := a.takeUp(); err != nil {
			return record{}, api.Errorf(api.Conflict, "the last merge of run %s cannot be cleared up: %v", runID, err)
		}
	}
	return a.record, nil
}

// takeUp settles a merge that a crash cut short, or whose traces could not be removed.
func (a *attempt) takeUp() error {
	ctx := context.Background()
	if checkout, gone := a.findCheckout(); gone == nil {
		// The sandbox runs nothing until the commands of the last daemon are gone.
		if err := a.git().run(ctx, "version"); err != nil {
			return err
		}
		if err := a.removeRefLocks(checkout); err != nil {
			return err
		}
	}
	if a.State == api.MergeWorking || a.State == api.MergeApplying {
		if _, err := a.end(errCrashed); err != nil || a.Traces == nil {
			return err
		}
	}
	_, err := a.settle(ctx, a.State == api.MergeMerged)
	return errors.Join(err, a.save())
}

// removeRefLocks removes what a git that was killed while it moved a branch has left: locks
// from between the merge's intent and this daemon's start, with nothing in them but its commit.
func (a *attempt) removeRefLocks(checkout gitdir.Repo) (err error) {
	const coarsestClock = 2 * time.Second
	t := a.Traces
	if t.Ref == "" {
		return nil
	}
	locks := []string{filepath.Join(checkout.Common, t.Ref+".lock")}
	if t.Moved {
		locks = append(locks, filepath.Join(checkout.Dir, "HEAD.lock"))
	}
	for _, lock := range locks {
		info, missing := os.Lstat(lock)
		if missing != nil || info.ModTime().Before(time.UnixMilli(t.RefAt).Add(-coarsestClock)) || info.ModTime().After(a.merger.began) {
			continue
		}
		if text, _ := gitdir.ReadFile(lock, info.Size()); strings.HasPrefix(t.RefTo+"\n", string(text)) {
			err = errors.Join(err, os.Remove(lock))
		}
	}
	return err
}

// Recover settles, in the background, the merges that the last daemon left unfinished.
func (m *Merger) Recover() { m.work.Go(m.settleAll) }

func (m *Merger) settleAll() {
	defer close(m.recovered)
	var runIDs []string
	var id string
	err := m.runs.Store.Each(selectUnsettled, nil, []any{&id}, func() error {
		runIDs = append(runIDs, id)
		return nil
	})
	for _, runID := range runIDs {
		_, failed := m.settled(runID)
		err = errors.Join(err, failed)
	}
	if err != nil {
		m.runs.Log.Error("cannot settle the merges that the last daemon left", "error", err)
	}
}
