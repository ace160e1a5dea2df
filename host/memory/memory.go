// Package memory keeps the short facts that a person saved or approved, and puts
// them before agents. A model can suggest a change and never make one. All text is
// redacted before it is stored, sent to the memory model or returned from it.
package memory

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/uptrace/bun"

	"reeve/host/config"
	"reeve/host/feed"
	"reeve/host/models"
	"reeve/host/project"
	"reeve/host/redact"
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/schema/strict"
)

// Deps is what a Bank is built on.
type Deps struct {
	Config   config.Memory
	Store    *store.Store
	Feed     *feed.Hub
	Projects *project.Registry
	Models   *models.Registry
	Redact   *redact.Redactor
	Log      hclog.Logger
}

// Bank is the memory of all the projects of a home. It is safe for concurrent use.
type Bank struct {
	Deps
	// writing is held from the reads that decide a change until it is committed.
	// Readers of entries do not wait for it.
	writing sync.Mutex
	loading sync.Mutex
	current atomic.Pointer[snapshot] // nil until the entries are first needed
	calls   slots
}

// Open returns the bank kept in the store. It only finds out whether there is any
// entry, so that in a home with none no task ever asks the database.
func Open(ctx context.Context, deps Deps) (*Bank, error) {
	b := &Bank{Deps: deps, calls: slots{taken: map[slot]*occupant{}}}
	some, err := deps.Store.DB.NewSelect().Table("memory_entries").Exists(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the memory: %w", err)
	}
	if !some {
		b.current.Store(&snapshot{})
	}
	return b, nil
}

// Close ends the calls to the memory model, without waiting for them, and refuses new ones.
func (b *Bank) Close() { b.calls.close() }

// entry is an entry and its owner. It never changes once a snapshot holds it.
type entry struct {
	api.MemoryEntry
	projectID string // empty if global
	folded    string // the text as it is compared
}

func (e *entry) seenBy(projectID string) bool { return e.projectID == "" || e.projectID == projectID }

// snapshot is all entries at one moment. A change makes a new one, so reading takes no lock.
type snapshot struct {
	entries []*entry // newest first
	indexes sync.Map // project id to func() *index
}

// position returns where the entry with an id is, or would be.
func (s *snapshot) position(id string) (int, bool) {
	return slices.BinarySearchFunc(s.entries, id, func(e *entry, id string) int { return strings.Compare(id, e.ID) })
}

func (s *snapshot) find(projectID, id string) (*entry, error) {
	if i, ok := s.position(id); ok && s.entries[i].seenBy(projectID) {
		return s.entries[i], nil
	}
	return nil, api.Errorf(api.NotFound, "no memory entry has the id %s", strict.Quote(id))
}

// visible returns the entries that a project sees, newest first, in a slice of the caller's own.
func (s *snapshot) visible(projectID string) []*entry {
	return slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool { return !e.seenBy(projectID) })
}

// A change replaces before with after. Either is nil for an entry that is added or
// removed, and they are the same if there is nothing to do.
type change struct{ before, after *entry }

func (s *snapshot) with(c change) *snapshot {
	entries := slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool { return e == c.before })
	next := &snapshot{entries: entries}
	if c.after != nil {
		i, _ := next.position(c.after.ID)
		next.entries = slices.Insert(entries, i, c.after)
	}
	return next
}

type entryRow struct {
	bun.BaseModel `bun:"table:memory_entries"`

	ID         string `bun:",pk"`
	ProjectID  string
	Text       []byte
	CategoryID string
	GroupID    []byte
	Pinned     bool
	Revision   int
	CreatedAt  int64
	UpdatedAt  int64
}

func (b *Bank) snapshot() (*snapshot, error) {
	if s := b.current.Load(); s != nil {
		return s, nil
	}
	b.loading.Lock()
	defer b.loading.Unlock()
	if s := b.current.Load(); s != nil {
		return s, nil
	}
	var rows []entryRow
	if err := b.Store.DB.NewSelect().Model(&rows).Order("id DESC").Scan(context.Background()); err != nil {
		return nil, fmt.Errorf("read the memory: %w", err)
	}
	s := &snapshot{entries: make([]*entry, len(rows))}
	for i, row := range rows {
		e := &entry{projectID: row.ProjectID, MemoryEntry: api.MemoryEntry{
			ID: row.ID, Scope: api.MemoryProject, Text: string(row.Text), CategoryID: row.CategoryID, GroupID: string(row.GroupID),
			Pinned: row.Pinned, Revision: row.Revision, CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt,
		}}
		if e.folded = fold(e.Text); e.projectID == "" {
			e.Scope = api.MemoryGlobal
		}
		s.entries[i] = e
	}
	b.current.Store(s)
	return s, nil
}

// A draft decides a project's changes against a snapshot, and has no effect until it is committed.
type draft struct {
	*snapshot
	projectID string
	redact    *redact.Redactor
	writes    []store.Write // to commit with the change
}

// commit makes the change that decide returns, together with the draft's other
// writes, and returns the entry as the change leaves it.
func (b *Bank) commit(projectID string, decide func(*draft) (change, error)) (*api.MemoryEntry, error) {
	b.writing.Lock()
	defer b.writing.Unlock()
	s, err := b.snapshot()
	if err != nil {
		return nil, err
	}
	d := &draft{snapshot: s, projectID: projectID, redact: b.Redact}
	c, err := decide(d)
	if err != nil {
		return nil, err
	}
	if c.before != c.after {
		d.store(c)
		s = s.with(c)
	}
	if err := b.Store.Commit(d.writes...); err != nil {
		return nil, err
	}
	b.current.Store(s)
	if len(d.writes) > 0 {
		b.announce(projectID, c)
	}
	if c.after == nil {
		return nil, nil
	}
	return new(c.after.MemoryEntry), nil
}

// announce tells the project that made a change, and every other that sees the entry.
func (b *Bank) announce(projectID string, c change) {
	global := func(e *entry) bool { return e != nil && e.projectID == "" }
	forAll := c.before != c.after && (global(c.before) || global(c.after))
	for _, each := range b.Projects.List() {
		if forAll || each.ID == projectID {
			b.Feed.Publish(feed.Frame{ProjectID: each.ID, Type: api.FrameMemoryUpdated, Properties: []byte("{}")})
		}
	}
}

func (d *draft) store(c change) {
	if e := c.after; e != nil {
		row := &entryRow{
			ID: e.ID, ProjectID: e.projectID, Text: []byte(e.Text), CategoryID: e.CategoryID, GroupID: []byte(e.GroupID),
			Pinned: e.Pinned, Revision: e.Revision, CreatedAt: e.CreatedAt, UpdatedAt: e.UpdatedAt,
		}
		d.write(func(tx bun.IDB) query { return tx.NewInsert().Model(row).On("CONFLICT (id) DO UPDATE") })
		return
	}
	d.write(func(tx bun.IDB) query { return tx.NewDelete().Model(&entryRow{ID: c.before.ID}).WherePK() })
}

// query is any of bun's builders.
type query interface {
	Exec(ctx context.Context, dest ...any) (sql.Result, error)
}

// write adds a query to the draft's commit.
func (d *draft) write(build func(tx bun.IDB) query) {
	d.writes = append(d.writes, store.Func(func(ctx context.Context, tx bun.IDB) error {
		_, err := build(tx).Exec(ctx)
		return err
	}))
}
