package session

import (
	"time"

	"reeve/host/feed"
	"reeve/host/ledger"
	"reeve/host/models"
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/sdk/engine"
	"reeve/sdk/provider"
)

var (
	idle = api.SessionStatus{Type: api.StatusIdle}
	busy = api.SessionStatus{Type: api.StatusBusy}
)

// announcer encodes a frame now, and returns what sends it.
func (m *Manager) announcer(projectID, runID, frameType string, properties any) func() {
	frame := feed.Frame{ProjectID: projectID, RunID: runID, Type: frameType, Properties: ledger.Encode(properties)}
	return func() { m.Feed.Publish(frame) }
}

func (s *session) announcer(frameType string, properties *api.ActivityFrame) func() {
	return s.manager.announcer(s.ProjectID, s.RunID, frameType, properties)
}

// shown returns what announces a new entry or, if n is not negative, the result of its nth call.
func (s *session) shown(e *entry, n int, r *result) func() {
	var frames []feed.Frame
	add := func(frameType string, properties *api.ActivityFrame) {
		frames = append(frames, feed.Frame{ProjectID: s.ProjectID, RunID: s.RunID, Type: frameType, Properties: ledger.Encode(properties)})
	}
	var parts []api.Part
	if n >= 0 {
		parts = []api.Part{e.toolPart(s.ID, n, r)}
	} else {
		message := e.message(s.ID, s.Workspace.Dir())
		add(api.FrameMessageUpdated, &api.ActivityFrame{SessionID: s.ID, Info: &message.Info})
		parts = message.Parts
	}
	for i := range parts {
		add(api.FramePartUpdated, &api.ActivityFrame{SessionID: s.ID, Part: &parts[i], Time: now()})
	}
	return func() { s.Feed.Publish(frames...) }
}

// watch follows the model call that will become reply.
func (s *session) watch(reply *entry) models.Watch {
	stream := func(place int, partType, text string) {
		if text != "" && reply.Kind != engine.Aside && s.Feed.Followed(s.ProjectID, s.RunID) {
			delta := api.ActivityFrame{SessionID: s.ID, MessageID: reply.ID, PartID: reply.partID(place), PartType: partType, Field: "text", Delta: s.clean(text)}
			s.Feed.Publish(feed.Frame{ProjectID: s.ProjectID, RunID: s.RunID, Type: api.FramePartDelta, Properties: ledger.Encode(&delta), Transient: true})
		}
	}
	return models.Watch{
		Delta: func(d provider.Delta) {
			s.Owner.Alive()
			s.setStatus(busy)
			stream(reasoningPart, "reasoning", d.Reasoning)
			stream(textPart, "text", d.Text)
		},
		Retry: func(attempt int, err error, next time.Time) {
			s.Owner.Alive()
			s.setStatus(api.SessionStatus{Type: api.StatusRetry, Attempt: attempt, Message: err.Error(), Next: next.UnixMilli()})
			reply.ID = api.NewID("msg_") // so that no client joins the next deltas to those that are void
		},
	}
}

// setStatus announces a change of status, after all that the session has queued.
func (s *session) setStatus(status api.SessionStatus) {
	if last := s.status.Load(); last == nil || *last != status {
		s.status.Store(&status)
		s.Lane.Queue(store.After(s.announcer(api.FrameSessionStatus, &api.ActivityFrame{SessionID: s.ID, Status: &status})))
	}
}

// enter marks the session as being in a turn.
func (s *session) enter() {
	s.setStatus(busy)
	s.manager.mu.Lock()
	defer s.manager.mu.Unlock()
	s.manager.live[s.ID] = s
}

// leave marks the session as idle, and announces that after all that it has queued.
func (s *session) leave() {
	s.Lane.Queue(store.After(s.announceIdle()))
	s.manager.mu.Lock()
	defer s.manager.mu.Unlock()
	delete(s.manager.live, s.ID)
}

func (s *session) announceIdle() func() {
	status := s.announcer(api.FrameSessionStatus, &api.ActivityFrame{SessionID: s.ID, Status: &idle})
	ended := s.announcer(api.FrameSessionIdle, &api.ActivityFrame{SessionID: s.ID})
	return func() {
		status()
		ended()
	}
}

func (m *Manager) liveSession(id string) *session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.live[id]
}

// Statuses returns the status of each of a project's sessions that is not idle.
func (m *Manager) Statuses(projectID string) map[string]api.SessionStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	statuses := map[string]api.SessionStatus{}
	for id, s := range m.live {
		if s.ProjectID == projectID {
			statuses[id] = *s.status.Load()
		}
	}
	return statuses
}
