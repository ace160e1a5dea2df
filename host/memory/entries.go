package memory

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"reeve/schema/api"
	"reeve/schema/strict"
)

const (
	entryPrefix = "mem_"
	maxPinned   = 20 // in one scope
)

// Add saves a fact, or returns the entry of its scope that already says the same.
func (b *Bank) Add(projectID string, request api.AddMemoryRequest) (*api.MemoryEntry, error) {
	return b.commit(projectID, func(d *draft) (change, error) { return d.add(request) })
}

// Update changes the members of an entry that request gives.
func (b *Bank) Update(projectID string, request api.UpdateMemoryRequest) (*api.MemoryEntry, error) {
	return b.commit(projectID, func(d *draft) (change, error) { return d.update(request) })
}

// Remove deletes an entry.
func (b *Bank) Remove(projectID, id string) error {
	_, err := b.commit(projectID, func(d *draft) (change, error) { return d.remove(id) })
	return err
}

func (d *draft) add(request api.AddMemoryRequest) (change, error) {
	e := &entry{MemoryEntry: api.MemoryEntry{ID: api.NewID(entryPrefix), Revision: 1, CreatedAt: time.Now().UnixMilli()}}
	e.UpdatedAt = e.CreatedAt
	err := d.set(e, api.UpdateMemoryRequest{
		Text: &request.Text, Scope: cmp.Or(request.Scope, api.MemoryProject),
		CategoryID: &request.CategoryID, GroupID: &request.GroupID, Pinned: &request.Pinned,
	})
	if err != nil {
		return change{}, err
	}
	if twin := d.twinOf(e); twin != nil {
		return change{twin, twin}, nil
	}
	return change{after: e}, d.checkPins(e)
}

func (d *draft) update(request api.UpdateMemoryRequest) (change, error) {
	before, err := d.find(d.projectID, request.ID)
	if err != nil {
		return change{}, err
	}
	e := new(*before)
	if err := d.set(e, request); err != nil {
		return change{}, err
	}
	if request.Revision != nil && *request.Revision != e.Revision {
		return change{}, api.Errorf(api.Conflict, "memory entry %s is at revision %d, not %d", e.ID, e.Revision, *request.Revision)
	}
	if *e == *before {
		return change{before, before}, nil
	}
	if twin := d.twinOf(e); twin != nil {
		return change{}, api.Errorf(api.Conflict, "the %s scope already has this text, as %s", e.Scope, twin.ID)
	}
	e.Revision++
	e.UpdatedAt = time.Now().UnixMilli()
	return change{before, e}, d.checkPins(e)
}

func (d *draft) remove(id string) (change, error) {
	before, err := d.find(d.projectID, id)
	return change{before: before}, err
}

// set gives e the members that request has.
func (d *draft) set(e *entry, request api.UpdateMemoryRequest) (err error) {
	if request.Text != nil {
		if e.Text, err = cleanText(d.redact, "text", *request.Text); err != nil {
			return err
		}
		e.folded = fold(e.Text)
	}
	switch request.Scope {
	case api.MemoryProject:
		e.Scope, e.projectID = request.Scope, d.projectID
	case api.MemoryGlobal:
		e.Scope, e.projectID = request.Scope, ""
	}
	if request.CategoryID != nil {
		e.CategoryID = category(*request.CategoryID)
	}
	if request.GroupID != nil {
		e.GroupID = strict.Prefix(d.redact.All(*request.GroupID), maxLabel)
	}
	if request.Pinned != nil {
		e.Pinned = *request.Pinned
	}
	return nil
}

// twinOf returns another entry of e's scope that says the same, or nil.
func (d *draft) twinOf(e *entry) *entry {
	for _, other := range d.entries {
		if other.folded == e.folded && other.projectID == e.projectID && other.ID != e.ID {
			return other
		}
	}
	return nil
}

func (d *draft) checkPins(e *entry) error {
	others := 0
	for _, other := range d.entries {
		if other.Pinned && other.projectID == e.projectID && other.ID != e.ID {
			others++
		}
	}
	if e.Pinned && others >= maxPinned {
		return api.FieldError("pinned", "the %s scope has %d pinned entries, which is the limit: unpin one first", e.Scope, maxPinned)
	}
	return nil
}

// List returns a page of the entries that a project sees, newest first. The query's limit is positive.
func (b *Bank) List(projectID string, query api.MemoryQuery) (page api.Page[api.MemoryEntry, string], err error) {
	if err := checkCursor(entryPrefix, query.Before); err != nil {
		return page, err
	}
	s, err := b.snapshot()
	if err != nil {
		return page, err
	}
	words, categoryID := strings.Fields(fold(query.Query)), category(query.CategoryID)
	var found []api.MemoryEntry
	for _, e := range s.visible(projectID) {
		switch {
		case query.Before != "" && e.ID >= query.Before:
		case query.Scope != "" && e.Scope != query.Scope:
		case query.CategoryID != "" && e.CategoryID != categoryID:
		case query.GroupID != "" && e.GroupID != query.GroupID:
		case slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(e.folded, word) }):
		default:
			found = append(found, e.MemoryEntry)
		}
		if len(found) > query.Limit {
			break
		}
	}
	return pageOf(found, query.Limit, func(e api.MemoryEntry) string { return e.ID })
}

// Categories counts the entries that a project sees, in every category and in each group that has any.
func (b *Bank) Categories(projectID string) (counts api.MemoryCategories, err error) {
	s, err := b.snapshot()
	if err != nil {
		return counts, err
	}
	inCategory, inGroup := map[string]int{}, map[string]int{}
	for _, e := range s.visible(projectID) {
		inCategory[e.CategoryID]++
		inGroup[e.GroupID]++
	}
	delete(inGroup, "")
	for _, id := range api.MemoryCategoryIDs {
		counts.Categories = append(counts.Categories, api.MemoryCount{ID: id, Count: inCategory[id]})
	}
	for _, id := range slices.Sorted(maps.Keys(inGroup)) {
		counts.Groups = append(counts.Groups, api.MemoryCount{ID: id, Count: inGroup[id]})
	}
	return counts, nil
}
