package runner

import (
	"reeve/host/definitions"
	"reeve/host/run"
	"reeve/schema/api"
)

// View is a run at one moment. It may be shared, so it is never changed.
type View struct {
	Run        api.Run
	Completion *api.Completion
	Setup      *Setup
	Revision   *definitions.Revision // nil for a historical run
	// The sequences of the newest entries of its ledger.
	Events, Artifacts, Receipts int64
}

func (a *actor) view() *View {
	if imported := a.setup.Imported; imported != nil {
		h := a.stored
		return &View{Run: *imported, Setup: a.setup, Revision: a.revision, Events: h.Events, Artifacts: h.Artifacts, Receipts: h.Receipts}
	}
	s := a.state
	shown := s.View(a.place)
	a.showLease(&shown)
	return &View{
		Run: shown, Completion: s.Completion(), Setup: a.setup, Revision: a.revision,
		Events: s.Events, Artifacts: s.Artifacts, Receipts: s.Receipts,
	}
}

func (a *actor) place(task *api.RunTask, site run.Site, waitsForLock bool) {
	if route, ok := a.setup.routeOf(site); ok && task.Model == "" {
		task.Model = route.Model.String()
	}
	task.Directory = a.directoryOf(site)
	if waitsForLock {
		task.Reason = "waiting for the lock on " + task.Directory + ", which " + a.locks.holder(task.Directory) + " holds"
	}
}
