package session

import (
	"errors"
	"math"

	"reeve/host/store"
	"reeve/schema/api"
	"reeve/sdk/engine"
)

// Abandon ends a job that is not running and will not be resumed, as a failure would have.
// It changes nothing if the job has ended by itself.
func (m *Manager) Abandon(id string, lane *store.Lane, why string) error {
	family, err := m.endStoredTurns(id, lane, why)
	for _, r := range family {
		m.Sandbox.RemoveTmpDir(m.Sandbox.TmpDir(r.ID))
	}
	return err
}

// endStoredTurns ends each turn of a session and its sub-agents that was cut off, and returns them all.
func (m *Manager) endStoredTurns(id string, lane *store.Lane, why string) ([]record, error) {
	if err := lane.Commit(); err != nil {
		return nil, err
	}
	family, err := m.records(selectSubtree, id)
	for _, r := range family {
		s := m.storedSession(r, Route{Agent: r.Agent}, lane, nil)
		var readErr error
		s.log.entries, readErr = readEntries(m.Store, r.ID, math.MaxInt32)
		if last := s.log.entry(len(s.log.entries) - 1); last != nil && last.Kind != engine.Note && !last.forEngine().IsAnswer() {
			s.Route.Model.Provider, s.Route.Model.Model = last.Provider, last.Model
			s.endTurn(&api.MessageError{Name: api.MessageAbortedError, Data: api.MessageErrorData{Message: why}})
		}
		err = errors.Join(err, readErr)
	}
	return family, err
}
