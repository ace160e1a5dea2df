// Package definitions stores named workflows and the revisions of their plans. A
// revision never changes, so its parsed plan is cached.
package definitions

import (
	"context"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"reeve/host/run"
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
	v1 "reeve/schema/v1"
)

const (
	cachedRevisions = 256
	maxCachedBytes  = 64 << 10
)

// Revision is a stored plan, ready to run.
type Revision struct {
	api.Revision
	Document *plan.Document
	// Commands is the text of every command that the plan runs by itself.
	Commands []string
}

// Library is the definitions and revisions of all projects.
type Library struct {
	store *store.Store
	cache *lru.Cache[string, *Revision]
}

// New returns the library kept in db.
func New(db *store.Store) *Library {
	cache, _ := lru.New[string, *Revision](cachedRevisions) // fails only for a size below 1
	return &Library{store: db, cache: cache}
}

const (
	definitionColumns = `id, project_id, name, description, source, owner_session_id, current_revision, saved, created_at, updated_at`

	upsertDefinition store.Statement = `REPLACE INTO definitions (` + definitionColumns + `) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
	selectDefinition store.Statement = `SELECT ` + definitionColumns + ` FROM definitions WHERE id = ?`
	insertRevision   store.Statement = `INSERT INTO revisions (id, definition_id, revision, created_at, plan) VALUES (?, ?, ?, ?, ?)`
	selectRevision   store.Statement = `SELECT definition_id, revision, created_at, plan FROM revisions WHERE id = ?`
	selectRevisionID store.Statement = `SELECT id FROM revisions WHERE definition_id = ? AND revision = ?`
)

func columnsOf(d *api.Definition) []any {
	return []any{&d.ID, &d.ProjectID, &d.Name, &d.Description, &d.Source, &d.OwnerSessionID, &d.CurrentRevision, &d.Saved, &d.CreatedAt, &d.UpdatedAt}
}

// Revise makes doc the next revision of d, which may be new, and returns the writes that store both.
func (l *Library) Revise(d *api.Definition, doc *plan.Document, now int64) (*Revision, []store.Write) {
	if d.ID == "" {
		d.ID, d.CreatedAt = api.NewID("wf_"), now
	}
	d.CurrentRevision++
	d.UpdatedAt = now
	r, writes := l.add(d.ID, d.CurrentRevision, doc, now)
	return r, append(writes,
		upsertDefinition.With(d.ID, d.ProjectID, d.Name, d.Description, d.Source, d.OwnerSessionID, d.CurrentRevision, d.Saved, d.CreatedAt, d.UpdatedAt))
}

func (l *Library) add(definitionID string, number int, doc *plan.Document, now int64) (*Revision, []store.Write) {
	r := newRevision(api.Revision{ID: api.NewID("wf_rev_"), DefinitionID: definitionID, Revision: number, CreatedAt: now}, doc)
	return r, []store.Write{
		insertRevision.With(r.ID, definitionID, number, now, []byte(doc.Raw)),
		store.After(func() { l.remember(r) }),
	}
}

func newRevision(r api.Revision, doc *plan.Document) *Revision {
	r.Plan, r.PlanHash, r.Immutable = doc.Raw, doc.Hash, true
	revision := &Revision{Revision: r, Document: doc}
	for _, check := range run.Commands(doc.Plan) {
		revision.Commands = append(revision.Commands, check.Command)
	}
	return revision
}

func (l *Library) remember(r *Revision) {
	if len(r.Plan) <= maxCachedBytes {
		l.cache.Add(r.ID, r)
	}
}

// Definition returns the definition with an id, of whichever project.
func (l *Library) Definition(id string) (api.Definition, error) {
	var d api.Definition
	found, err := l.store.One(selectDefinition, []any{id}, columnsOf(&d)...)
	if err == nil && !found {
		err = api.Errorf(api.NotFound, "no definition has the id %s", strict.Quote(id))
	}
	return d, err
}

// Saved returns up to limit of a project's saved definitions that come after the
// given time of update and id, last updated first.
func (l *Library) Saved(ctx context.Context, projectID string, updatedAt int64, id string, limit int) (saved []api.Definition, err error) {
	err = l.store.DB.NewSelect().Table("definitions").ColumnExpr(definitionColumns).
		Where("saved AND project_id = ? AND (updated_at, id) < (?, ?)", projectID, updatedAt, id).
		OrderExpr("updated_at DESC, id DESC").Limit(int64(limit)).Scan(ctx, &saved)
	return saved, err
}

// Revision returns the revision with an id, of whichever project.
func (l *Library) Revision(id string) (*Revision, error) {
	if r, ok := l.cache.Get(id); ok {
		return r, nil
	}
	row := api.Revision{ID: id}
	var raw []byte
	found, err := l.store.One(selectRevision, []any{id}, &row.DefinitionID, &row.Revision, &row.CreatedAt, &raw)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, api.Errorf(api.NotFound, "no revision has the id %s", strict.Quote(id))
	}
	doc, err := v1.Load(raw)
	if err != nil {
		return nil, fmt.Errorf("read revision %s: %w", id, err)
	}
	r := newRevision(row, doc)
	l.remember(r)
	return r, nil
}

// Current returns the revision of a definition that was saved last.
func (l *Library) Current(d api.Definition) (*Revision, error) {
	var id string
	if _, err := l.store.One(selectRevisionID, []any{d.ID, d.CurrentRevision}, &id); err != nil {
		return nil, err
	}
	return l.Revision(id)
}
