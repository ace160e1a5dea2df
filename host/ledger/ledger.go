// Package ledger keeps a run's events, artifacts and receipts. Entries are redacted
// and encoded once, when they are written, and are served as those same bytes.
package ledger

import (
	"encoding/json"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/go-hclog"

	"reeve/host/clip"
	"reeve/host/feed"
	"reeve/host/redact"
	"reeve/host/run"
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// Kind is one of a run's three series of entries.
type Kind string

// The kinds of entry.
const (
	Events    Kind = "e"
	Artifacts Kind = "a"
	Receipts  Kind = "r"
)

const maxSummaryBytes = 16 << 10

const (
	insertEntry   store.Statement = `INSERT INTO ledger (run_id, kind, sequence, created_at, size, body, value) VALUES (?, ?, ?, ?, ?, ?, ?)`
	deleteEntries store.Statement = `DELETE FROM ledger WHERE run_id = ?`
	invalidate    store.Statement = `UPDATE ledger SET body = CAST(json_set(CAST(body AS TEXT), '$.status', 'invalid') AS BLOB)
		WHERE run_id = ? AND kind = 'a' AND sequence = ?`
)

// Ledger reads and writes the entries of all runs.
type Ledger struct {
	store  *store.Store
	feed   *feed.Hub
	redact *redact.Redactor
	log    hclog.Logger
	ager   ager
}

// New returns the ledger kept in db. Call Close to end its background work.
func New(db *store.Store, hub *feed.Hub, redactor *redact.Redactor, log hclog.Logger) *Ledger {
	l := &Ledger{store: db, feed: hub, redact: redactor, log: log}
	l.sweepAt(0) // for what came of age while no daemon ran
	return l
}

// Run is whose ledger is written.
type Run struct {
	ProjectID, ID string
	Retention     *plan.Retention
}

// bareFrame announces a change that leaves no entry.
func (r Run) bareFrame(frameType string) feed.Frame {
	return feed.Frame{ProjectID: r.ProjectID, RunID: r.ID, Type: frameType, Properties: Encode(api.RunFrame{RunID: r.ID})}
}

// dataMember wraps an artifact's value in a page.
const dataMember = `,"data":{"value":`

// Append adds to writes those that store a step's entries and then announce its events.
func (l *Ledger) Append(writes []store.Write, of Run, changes run.Changes) []store.Write {
	writes, frames, size := l.insert(writes, of, changes)
	if len(frames) > 0 && of.Retention != nil {
		writes = append(writes, l.retain(of, size, changes.Header.Artifacts)...)
	}
	if changes.Probed {
		frames = append(frames, of.bareFrame(api.EventRunProbed))
	}
	if len(frames) == 0 {
		return writes
	}
	return append(writes, store.After(func() {
		l.feed.Publish(frames...)
	}))
}

// Import returns the writes that store the entries of a run from elsewhere, unannounced.
func (l *Ledger) Import(of Run, entries run.Changes, truncated bool) []store.Write {
	writes, _, _ := l.insert(nil, of, entries)
	if truncated {
		writes = append(writes, markTruncated.With(of.ID))
	}
	return writes
}

// Delete returns the writes that remove a run's entries and then announce that the run is gone.
func (l *Ledger) Delete(of Run) []store.Write {
	frame := of.bareFrame(api.EventRunDeleted)
	return []store.Write{deleteEntries.With(of.ID), deleteRetention.With(of.ID), store.After(func() { l.feed.Publish(frame) })}
}

// insert also returns a frame for each event, and the size of the events and artifacts.
func (l *Ledger) insert(writes []store.Write, of Run, changes run.Changes) (_ []store.Write, frames []feed.Frame, total int) {
	runID := of.ID
	add := func(kind Kind, sequence, createdAt int64, entry any, value []byte) []byte {
		body := l.redact.JSON(Encode(entry))
		size := len(body)
		if kind == Artifacts {
			size += len("in") + len(dataMember) + len(value) + len("}") // it may become invalid
		}
		if kind != Receipts {
			total += size
		}
		writes = append(writes, insertEntry.With(runID, string(kind), sequence, createdAt, size, body, value))
		return body
	}
	for _, artifact := range changes.Artifacts {
		var value []byte
		if artifact.Data != nil {
			value = l.redact.JSON(artifact.Data.Value)
		}
		if artifact.Summary == "" {
			artifact.Summary = run.Text(value)
		} else {
			artifact.Summary = l.redact.All(artifact.Summary)
		}
		artifact.Summary, artifact.Data = clip.Head(artifact.Summary, maxSummaryBytes), nil
		add(Artifacts, artifact.Sequence, artifact.CreatedAt, &artifact, value)
	}
	for _, sequence := range changes.Invalidated {
		writes = append(writes, invalidate.With(runID, sequence))
	}
	for i, receipt := range changes.Receipts {
		add(Receipts, receipt.Sequence, receipt.CreatedAt, &changes.Receipts[i], nil)
	}
	frames = make([]feed.Frame, len(changes.Events))
	for i := range changes.Events {
		event := &changes.Events[i]
		body := add(Events, event.Sequence, event.CreatedAt, event, nil)
		properties := slices.Concat([]byte(`{"runID":"`+runID+`","event":`), body, []byte("}"))
		frames[i] = feed.Frame{ProjectID: of.ProjectID, RunID: runID, Type: event.Type, Properties: properties}
	}
	return writes, frames, total
}

var lenient = jsonv2.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Encode returns the JSON of a value of ours. Invalid UTF-8 in it is replaced.
func Encode(value any) json.RawMessage {
	data, err := jsonv2.Marshal(value, lenient)
	if err != nil {
		panic(err) // our types always encode
	}
	return data
}
