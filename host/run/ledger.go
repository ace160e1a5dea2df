package run

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// The prefixes of the ids of ledger entries.
const (
	EventPrefix    = "wf_event_"
	ArtifactPrefix = "wf_artifact_"
	ReceiptPrefix  = "wf_receipt_"
)

func (s *State) emit(eventType, title, summary string, data api.EventData) *api.Event {
	s.modified = true
	s.Events++
	level := "info"
	switch {
	case eventType == api.EventTaskRetrying, eventType == api.EventTaskRecovered, eventType == api.EventTaskParked, eventType == api.EventModelChanged:
		level = "warning"
	case data.State == api.Failed:
		level = "error"
	}
	data.State = data.State.Shown()
	s.changes.Events = append(s.changes.Events, api.Event{
		ID: s.entryID(EventPrefix, s.Events), Sequence: s.Events, Level: level, Type: eventType,
		Title: title, Summary: summary, CreatedAt: s.now, Data: data,
	})
	return &s.changes.Events[len(s.changes.Events)-1]
}

// phrases says in words what entering a state is.
var phrases = map[api.State]string{
	api.Pending: "was reset", api.Queued: "is queued", api.Working: "is working", api.NeedsInput: "needs input",
	api.Verifying: "is being verified", api.Paused: "is paused", api.Blocked: "is blocked",
	api.Completed: "completed", api.Failed: "failed", api.Skipped: "was skipped", api.Stopped: "was stopped",
}

func withReason(text, reason string) string {
	if reason == "" {
		return text
	}
	return text + ": " + reason
}

// enter moves the run to a live state.
func (s *State) enter(state api.State, by Request) {
	if s.State == state {
		return
	}
	looksTheSame := s.State.Shown() == state.Shown()
	s.State, s.Reason, s.Merge, s.modified = state, "", "", true
	if !looksTheSame {
		title := "Run " + phrases[state]
		s.emit(api.EventRunUpdated, title, withReason(title, by.Reason), api.EventData{State: state, Actor: by.Actor, Reason: by.Reason})
	}
}

var endEvents = map[api.State]string{api.Completed: api.EventRunCompleted, api.Failed: api.EventRunFailed, api.Stopped: api.EventRunStopped}

// finish ends the run, with a receipt.
func (s *State) finish(state api.State, outcome api.Outcome, summary string, by Request) {
	s.State, s.Reason, s.QueuedBehind = state, "", ""
	if state != api.Completed {
		s.Reason = summary
	}
	s.storeReceipt(outcome, summary, by)
	title := "Run " + phrases[state]
	s.emit(endEvents[state], title, withReason(title, s.Reason),
		api.EventData{State: state, Terminal: true, Actor: by.Actor, Reason: cmp.Or(by.Reason, s.Reason)})
}

func (s *State) taskChanged(t *task) { s.taskChangedBy(t, Request{t.Actor, t.Reason}) }

func (s *State) taskChangedBy(t *task, by Request) {
	if s.touch(t); s.quiet {
		return
	}
	what := withReason(phrases[t.State], by.Reason)
	if t.State == api.Skipped {
		what, by.Reason = "was "+t.Reason, t.Reason
	}
	event := s.taskEvent(t, api.EventTaskUpdated, "Task "+phrases[t.State], what,
		api.EventData{State: t.State, FailureClass: t.Class, Actor: by.Actor, Reason: by.Reason})
	if t.Actor != "" {
		event.Level = "decision"
	}
}

func (s *State) taskEvent(t *task, eventType, title, what string, data api.EventData) *api.Event {
	s.touch(t)
	data.TaskID, data.Attempt = t.label(), new(t.Attempt)
	return s.emit(eventType, title, "Task "+data.TaskID+" "+what, data)
}

func (s *State) phaseChanged(p *phase) {
	if s.quiet || p.spec.Hidden {
		return
	}
	state := s.phaseState(p)
	s.emit(api.EventPhaseUpdated, "Phase "+phrases[state], "Phase "+p.spec.Label+" "+phrases[state],
		api.EventData{PhaseID: p.spec.Label, State: state})
}

// storeOutput records the end of an attempt, a map or a human task, and returns the artifact's sequence.
func (s *State) storeOutput(t *task, result Result) int64 {
	kind := cmp.Or(t.settings().Output.ArtifactKind, "workflow-output")
	if t.kind() == plan.KindHuman {
		kind = "approval"
	}
	return s.storeArtifact(api.Artifact{TaskID: t.label(), Kind: kind, SessionID: t.SessionID, Attempt: t.Attempt}, result)
}

// storeArtifact gives only a failure a summary. The ledger makes the others from
// the value, once it has redacted that.
func (s *State) storeArtifact(artifact api.Artifact, result Result) int64 {
	s.Artifacts++
	artifact.ID, artifact.RunID = s.entryID(ArtifactPrefix, s.Artifacts), s.ID
	artifact.Sequence, artifact.CreatedAt = s.Artifacts, s.now
	artifact.SchemaValidated, artifact.Evidence = result.Value.SchemaValidated, result.Value.Evidence
	if result.Value.JSON != nil {
		artifact.Data = &api.ArtifactData{Value: result.Value.JSON}
	}
	if artifact.Status = "valid"; result.Failure != nil {
		artifact.Status, artifact.Summary = "invalid", result.Failure.Reason
	}
	s.changes.Artifacts = append(s.changes.Artifacts, artifact)
	s.emit(api.EventArtifactCreated, "Artifact stored", fmt.Sprintf("Artifact %d of kind %s was stored", artifact.Sequence, artifact.Kind),
		api.EventData{ArtifactID: artifact.ID, Kind: artifact.Kind, TaskID: artifact.TaskID})
	return artifact.Sequence
}

func jsonString(text string) json.RawMessage {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return quoted
}

// Text returns a JSON value as a person would read it: a string without its quotes.
func Text(value json.RawMessage) string {
	if jsontext.Value(value).Kind() != '"' {
		return string(value)
	}
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}
