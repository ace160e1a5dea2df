package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"reeve/host/evidence"
	"reeve/host/ledger"
	"reeve/host/run"
	"reeve/host/session"
	"reeve/host/store"
	"reeve/host/worktree"
	"reeve/schema/api"
	"reeve/schema/strict"
)

// Setup is what a run is given at its start, and keeps whatever the config says later.
type Setup struct {
	ProjectID string `json:"projectID"`
	// Directory is the project's folder.
	Directory string `json:"directory"`
	// Worktrees is nil if the plan asks for none.
	Worktrees *worktree.Layout `json:"worktrees,omitzero"`
	// Routes has one for each agent and map task by its id, and the auditor's under "".
	Routes map[string]session.Route `json:"routes"`
	// Env is the filtered environment of the run's commands; nil for the daemon's.
	Env     []string        `json:"env,omitzero"`
	Preview json.RawMessage `json:"preview,omitzero"`
	// Imported is all that there is of a run that ended elsewhere.
	Imported *api.Run `json:"imported,omitzero"`
}

func (s *Setup) routeOf(site run.Site) (session.Route, bool) {
	id := ""
	if site.Spec != nil {
		id = site.Spec.ID
	}
	route, ok := s.Routes[id]
	return route, ok
}

const (
	insertSetup store.Statement = `INSERT INTO run_setups (run_id, setup) VALUES (?, ?)`
	upsertRun   store.Statement = `INSERT INTO runs (id, project_id, live, historical, updated_at, header) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET live = excluded.live, updated_at = excluded.updated_at, header = excluded.header`
	upsertTask store.Statement = `INSERT INTO tasks (run_id, id, record, output) VALUES (?, ?, ?, ?)
		ON CONFLICT (run_id, id) DO UPDATE SET record = excluded.record, output = excluded.output`
	deleteRun   store.Statement = `DELETE FROM runs WHERE id = ?`
	deleteSetup store.Statement = `DELETE FROM run_setups WHERE run_id = ?`
	deleteTasks store.Statement = `DELETE FROM tasks WHERE run_id = ?`

	selectRun              store.Statement = `SELECT header, setup FROM runs JOIN run_setups ON run_id = id WHERE id = ?`
	selectTasks            store.Statement = `SELECT record, NULL FROM tasks WHERE run_id = ?`
	selectTasksWithOutputs store.Statement = `SELECT record, output FROM tasks WHERE run_id = ?`
	selectOutput           store.Statement = `SELECT output FROM tasks WHERE run_id = ? AND id = ?`
	selectLive             store.Statement = `SELECT id FROM runs WHERE live ORDER BY id`
	selectSummary          store.Statement = `SELECT project_id, historical FROM runs WHERE id = ?`
	selectOneLive          store.Statement = `SELECT id FROM runs INDEXED BY live_runs WHERE live AND project_id = ?`
	selectNewest           store.Statement = `SELECT id, updated_at FROM runs WHERE project_id = ? AND historical <= ? AND (updated_at, id) < (?, ?)
		ORDER BY updated_at DESC, id DESC`
	// Every character of an id sorts before the tilde. The plus keeps SQLite from walking the project's index.
	selectPrefixed store.Statement = `SELECT id FROM runs WHERE id >= ?1 AND id < ?1 || '~' AND +project_id = ?2 ORDER BY id DESC LIMIT ?3`
)

func storeHeader(setup *Setup, h *run.Header) store.Write {
	return upsertRun.With(h.ID, setup.ProjectID, !h.State.Ended(), h.RevisionID == "", h.UpdatedAt, []byte(ledger.Encode(h))).Replacing(h.ID)
}

func (a *actor) appendChanges(writes []store.Write, changes run.Changes) []store.Write {
	if changes.Header != nil {
		writes = append(writes, storeHeader(a.setup, changes.Header))
	}
	for _, record := range changes.Tasks {
		writes = append(writes, upsertTask.With(a.id, record.ID, []byte(ledger.Encode(record)), []byte(record.Output)).Replacing(a.id+record.ID))
	}
	return a.Ledger.Append(writes, ledger.Run{ProjectID: a.setup.ProjectID, ID: a.id, Retention: a.plan().Retention}, changes)
}

// load reads enough of a run to show it.
func (a *actor) load() error {
	var header, setup []byte
	found, err := a.Store.One(selectRun, []any{a.id}, &header, &setup)
	if err != nil {
		return err
	}
	if !found {
		return errNoRun(a.id)
	}
	a.stored, a.setup = &run.Header{}, &Setup{}
	if err := errors.Join(jsonv2.Unmarshal(header, a.stored), jsonv2.Unmarshal(setup, a.setup)); err != nil {
		return fmt.Errorf("read run %s: %w", a.id, err)
	}
	if a.stored.RevisionID != "" {
		a.revision, err = a.Definitions.Revision(a.stored.RevisionID)
	}
	if err != nil || a.setup.Imported != nil {
		return err
	}
	return a.loadState(selectTasks)
}

func (a *actor) loadState(query store.Statement) error {
	var (
		records      []run.Record
		data, output []byte
	)
	err := a.Store.Each(query, []any{a.id}, []any{&data, &output}, func() error {
		records = append(records, run.Record{Output: output})
		return jsonv2.Unmarshal(data, &records[len(records)-1])
	})
	if err != nil {
		return fmt.Errorf("read the tasks of run %s: %w", a.id, err)
	}
	a.state = run.Load(*a.stored, a.plan(), records, time.Now())
	return nil
}

func (r *Runner) ids(query store.Statement, args ...any) (ids []string, err error) {
	var id string
	err = r.Store.Each(query, args, []any{&id}, func() error {
		ids = append(ids, id)
		return nil
	})
	return ids, err
}

// LiveRunIn returns the id of a live run of a project, or "".
func LiveRunIn(db *store.Store, projectID string) (id string, err error) {
	_, err = db.One(selectOneLive, []any{projectID}, &id)
	return id, err
}

// Position is a run's place in its project's list.
type Position struct {
	UpdatedAt int64
	ID        string
}

// Newest returns up to limit runs of a project that come after a position, last updated first.
func (r *Runner) Newest(projectID string, historicalToo bool, after Position, limit int) (runs []Position, err error) {
	var p Position
	err = r.Store.Each(selectNewest, []any{projectID, historicalToo, after.UpdatedAt, after.ID}, []any{&p.ID, &p.UpdatedAt}, func() error {
		if runs = append(runs, p); len(runs) == limit {
			return store.ErrStop
		}
		return nil
	})
	return runs, err
}

// WithPrefix returns up to limit ids of a project's runs that begin with prefix, last started first.
func (r *Runner) WithPrefix(projectID, prefix string, limit int) (ids []string, err error) {
	return r.ids(selectPrefixed, prefix, projectID, limit)
}

// Output returns the whole output of a completed task.
func (r *Runner) Output(runID, taskName string) (api.TaskOutput, error) {
	a, err := r.acquire(runID)
	if err != nil {
		return api.TaskOutput{}, err
	}
	defer a.unlock()
	if a.setup.Imported != nil {
		return api.TaskOutput{}, api.Errorf(api.NotFound, "run %s was imported: its outputs are only in its artifacts", runID)
	}
	id, contract, err := a.state.CompletedTask(taskName)
	if err != nil {
		return api.TaskOutput{}, err
	}
	// The lock is kept, so that no reset drops the output before it is read.
	if err := a.barrier()(); err != nil {
		return api.TaskOutput{}, err
	}
	var value []byte
	_, err = r.Store.One(selectOutput, []any{runID, id}, &value)
	return api.TaskOutput{Kind: contract.Kind, Value: value}, err
}

// Summary is what is known of a run without loading it.
type Summary struct {
	ProjectID string
	// Historical says that it has no plan revision.
	Historical bool
}

// Find returns the summary of a run.
func (r *Runner) Find(runID string) (s Summary, err error) {
	if view, ok := r.ended.Peek(runID); ok {
		return Summary{ProjectID: view.Setup.ProjectID, Historical: view.Revision == nil}, nil
	}
	found, err := r.Store.One(selectSummary, []any{runID}, &s.ProjectID, &s.Historical)
	if err == nil && !found {
		err = errNoRun(runID)
	}
	return s, err
}

func errNoRun(id string) error {
	return api.Errorf(api.NotFound, "no run has the id %s", strict.Quote(id))
}

func (a *actor) deletion() []store.Write {
	writes := []store.Write{deleteRun.With(a.id), deleteSetup.With(a.id), deleteTasks.With(a.id)}
	return slices.Concat(writes, session.DeleteUnder(a.id), evidence.Deletion(a.id), a.Ledger.Delete(ledger.Run{ProjectID: a.setup.ProjectID, ID: a.id}))
}

// Import stores a run that ended elsewhere, as setup.Imported shows it, in one commit with writes.
func (r *Runner) Import(setup *Setup, entries run.Changes, writes ...store.Write) error {
	shown := setup.Imported
	header := run.Header{RunInfo: shown.RunInfo}
	for _, event := range entries.Events {
		header.Events = max(header.Events, event.Sequence)
	}
	for _, artifact := range entries.Artifacts {
		header.Artifacts = max(header.Artifacts, artifact.Sequence)
	}
	for _, receipt := range entries.Receipts {
		header.Receipts = max(header.Receipts, receipt.Sequence)
	}
	writes = append(writes, insertSetup.With(shown.ID, []byte(ledger.Encode(setup))), storeHeader(setup, &header))
	return r.Store.Commit(append(writes, r.Ledger.Import(ledger.Run{ProjectID: setup.ProjectID, ID: shown.ID}, entries, shown.Truncated)...)...)
}
