package runner

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"reeve/host/evidence"
	"reeve/host/run"
	"reeve/schema/api"
)

// placeOf describes the folder that a part of the plan works in.
func (a *actor) placeOf(site run.Site) evidence.Place {
	p := evidence.Place{RunID: a.id, ProjectID: a.setup.ProjectID, Directory: a.directoryOf(site), InPlace: a.worktreeOf(site) == ""}
	if p.Directory != a.directoryOf(run.Site{}) {
		p.TaskID, p.Label = site.Spec.ID, site.Spec.Label
		if _, owner := a.settingOf(site); owner == site.TaskID {
			p.Label = site.Label
		}
	}
	return p
}

// watchOf returns the run's one watch of a folder.
func (a *actor) watchOf(site run.Site) *evidence.Watch {
	place := a.placeOf(site)
	w := a.watches[place.Directory]
	if w == nil {
		w = a.Evidence.Watch(place, a.plan().Contract.Protected())
		a.watches[place.Directory] = w
	}
	return w
}

// guard records the protected files before the job can touch them.
func (j *job) guard(ctx context.Context) error {
	if len(j.actor.plan().Contract.Protected()) == 0 {
		return nil
	}
	if err := j.committed(); err != nil {
		return err
	}
	return j.watch.Guard(ctx)
}

func (j *job) BeforeChange(ctx context.Context) {
	j.actor.unsealed.Store(true)
	j.actor.seals.await(func(s *seal) bool { return s.Directory == j.workspace.Dir() && s.begun.Load() })
	j.watch.BeforeChange(ctx)
}

func (j *job) Protects(path string) bool { return j.watch.Protects(path) }

func (j *job) runLook(ctx context.Context) report {
	j.BeforeChange(ctx)
	look := j.watch.Look(ctx)
	return func(s *run.State) { s.LookEnded(j.Ticket, look) }
}

// seal is the last snapshot of a run in place, while it is still to be stored.
type seal struct {
	evidence.Place
	begun atomic.Bool // it waits for no job to cease
	done  chan struct{}
}

// sealTable lets those who could change a folder next, or tell a person that they may, wait for its seals.
type sealTable struct{ pending sync.Map }

func (t *sealTable) await(concerns func(*seal) bool) {
	for key := range t.pending.Range {
		if s := key.(*seal); concerns(s) {
			<-s.done
		}
	}
}

// AwaitSeal returns once the last snapshot of a run that has ended is stored.
func (r *Runner) AwaitSeal(runID string) {
	r.seals.await(func(s *seal) bool { return s.RunID == runID })
}

// seal records the project's folder as the run, which has just ended, leaves it.
func (a *actor) seal() {
	if !a.unsealed.Swap(false) || a.closing() || a.worktreeOf(run.Site{}) != "" {
		return
	}
	clear(a.watches) // a retry begins to change it anew
	ceasing := slices.Collect(maps.Values(a.running))
	s := &seal{Place: a.placeOf(run.Site{}), done: make(chan struct{})}
	s.begun.Store(len(ceasing) == 0)
	a.seals.pending.Store(s, nil)
	a.jobs.Go(func() {
		defer a.seals.pending.Delete(s)
		defer close(s.done)
		for _, j := range ceasing {
			<-j.done
		}
		s.begun.Store(true)
		a.Evidence.Seal(context.WithoutCancel(a.ctx), s.Place)
	})
}

// recoverEvidence finishes what the last daemon left undone.
func (r *Runner) recoverEvidence() {
	runIDs, err := r.Evidence.Unsealed()
	if err != nil {
		r.Log.Warn("cannot look for runs that lack their last snapshot", "error", err)
	}
	for _, id := range runIDs {
		if places, err := r.Places(id); err == nil {
			r.Evidence.Seal(context.WithoutCancel(r.ctx), places[0])
		}
	}
	r.Evidence.Sweep()
}

// Places returns the folders of a run, the plan's first. An imported run has none.
func (r *Runner) Places(runID string) ([]evidence.Place, error) {
	a, err := r.acquire(runID)
	if err != nil {
		return nil, err
	}
	defer a.unlock()
	if a.setup.Imported != nil {
		return nil, nil
	}
	places := []evidence.Place{a.placeOf(run.Site{})}
	seen := map[string]bool{places[0].Directory: true}
	a.state.View(func(_ *api.RunTask, site run.Site, _ bool) {
		if p := a.placeOf(site); !seen[p.Directory] {
			seen[p.Directory], places = true, append(places, p)
		}
	})
	return places, nil
}
