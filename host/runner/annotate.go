package runner

import (
	"time"

	"reeve/host/run"
	"reeve/host/store"
)

// Annotate lets note add to a run's history, whatever its state, in one commit with some writes.
func (r *Runner) Annotate(runID string, note func(*run.State), alongside ...store.Write) error {
	a, err := r.acquire(runID)
	if err != nil {
		return err
	}
	if err := a.activate(false); err != nil {
		a.unlock()
		return err
	}
	a.state.Advance(time.Now())
	note(a.state)
	_, err = a.answer(alongside)
	return err
}
