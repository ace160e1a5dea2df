package session

import (
	"slices"

	"github.com/go-json-experiment/json"

	"reeve/host/ledger"
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/schema/strict"
)

const (
	recordColumns = `id, project_id, run_id, task_id, parent_id, root_id, title, agent, directory, granted, mode, created_at, updated_at, plan_mode, env`

	insertRecord store.Statement = `INSERT INTO sessions (` + recordColumns + `) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
	updateRecord store.Statement = `UPDATE sessions SET title = ?, agent = ?, mode = ?, plan_mode = ?, busy = ?, updated_at = ? WHERE id = ?`
	markIdle     store.Statement = `UPDATE sessions SET busy = FALSE WHERE id = ?`
	selectRecord store.Statement = `SELECT ` + recordColumns + ` FROM sessions WHERE id = ?`
	// A sub-agent's id is its parent's, an underscore and more. The range lets the index find them.
	selectSubtree    store.Statement = `SELECT ` + recordColumns + ` FROM sessions WHERE id = ?1 OR id BETWEEN ?1 || '_' AND ?1 || '_~' ORDER BY rowid DESC`
	selectBusy       store.Statement = `SELECT ` + recordColumns + ` FROM sessions WHERE busy`
	selectStandalone store.Statement = `SELECT ` + recordColumns + ` FROM sessions WHERE project_id = ? AND root_id = id
		ORDER BY updated_at DESC, id DESC LIMIT ?`

	ofFamily = ` WHERE session_id IN (SELECT id FROM sessions WHERE root_id = ?)`
)

// record is a session's row.
type record struct {
	api.Session
	rootID   string
	planMode bool
	env      []string
}

// DeleteUnder returns the writes that remove the sessions of a run, or a standalone session and its sub-agents.
func DeleteUnder(rootID string) (writes []store.Write) {
	for _, statement := range []store.Statement{
		`DELETE FROM session_steps` + ofFamily, `DELETE FROM session_grants` + ofFamily, `DELETE FROM plan_reviews` + ofFamily,
		`DELETE FROM sessions WHERE root_id = ?`,
	} {
		writes = append(writes, statement.With(rootID))
	}
	return writes
}

func (m *Manager) insert(r *record) store.Write {
	var env []byte
	if r.env != nil {
		env = ledger.Encode(r.env)
	}
	r.Slug, r.Version, r.Status = r.ID, m.Version, idle
	return insertRecord.With(r.ID, r.ProjectID, r.RunID, r.TaskID, r.ParentID, r.rootID, r.Title, r.Agent, r.Directory,
		string(r.Grant), string(r.Mode), r.Time.Created, r.Time.Updated, r.planMode, env).Then(m.lifeFrame(api.FrameSessionCreated, r))
}

func (r *record) update(busy bool) store.Write {
	return updateRecord.With(r.Title, r.Agent, string(r.Mode), r.planMode, busy, now(), r.ID)
}

// cutOff ends a turn that the daemon's own end cut short. That is no update, or a
// session long left waiting would become the latest, and get a prompt meant for another.
func (r *record) cutOff() store.Write { return markIdle.With(r.ID) }

func (m *Manager) lifeFrame(frameType string, r *record) func() {
	return m.announcer(r.ProjectID, r.RunID, frameType, &api.SessionFrame{SessionID: r.ID, Info: r.Session})
}

func (m *Manager) records(query store.Statement, args ...any) (found []record, err error) {
	var r record
	var env []byte
	columns := []any{
		&r.ID, &r.ProjectID, &r.RunID, &r.TaskID, &r.ParentID, &r.rootID, &r.Title, &r.Agent, &r.Directory,
		&r.Grant, &r.Mode, &r.Time.Created, &r.Time.Updated, &r.planMode, &env,
	}
	err = m.Store.Each(query, args, columns, func() (err error) {
		if r.Slug, r.Version, r.Status, r.env = r.ID, m.Version, idle, nil; env != nil {
			err = json.Unmarshal(env, &r.env)
		}
		found = append(found, r)
		return err
	})
	return found, err
}

func (m *Manager) record(id string) (record, error) {
	found, err := m.records(selectRecord, id)
	if err != nil {
		return record{}, err
	}
	if len(found) == 0 {
		return record{}, api.Errorf(api.NotFound, "no session has the id %s", strict.Quote(id))
	}
	return found[0], nil
}

// Get returns a session of any kind and project.
func (m *Manager) Get(id string) (api.Session, error) {
	// A run shows a session's id while the session's first rows may still be only queued.
	if s := m.liveSession(id); s != nil && !s.standalone {
		_ = s.Lane.Commit() // if it fails, what is stored is shown
	}
	r, err := m.record(id)
	return m.current(r), err
}

// List returns a project's standalone sessions, last updated first.
func (m *Manager) List(projectID string, limit int) ([]api.Session, error) {
	found, err := m.records(selectStandalone, projectID, limit)
	sessions := make([]api.Session, len(found))
	for i, r := range found {
		sessions[i] = m.current(r)
	}
	return sessions, err
}

// current adds to a record what only a live session knows.
func (m *Manager) current(r record) api.Session {
	if s := m.liveSession(r.ID); s != nil {
		if r.Status = *s.status.Load(); r.RunID != "" {
			r.Mode = s.authority().Mode // an override may have changed it
		}
	}
	return r.Session
}

// Messages returns the newest messages of a session, oldest first.
func (m *Manager) Messages(of api.Session, limit int) ([]api.Message, error) {
	entries, err := readEntries(m.Store, of.ID, limit)
	messages := slices.Grow([]api.Message{}, len(entries))
	for _, e := range entries {
		messages = append(messages, e.message(of.ID, of.Directory))
	}
	return messages, err
}
