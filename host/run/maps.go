package run

import (
	"encoding/json"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// child returns the nth child of a map, counting from 1, and makes it if need be.
func (s *State) child(parent *task, n int) *task {
	for len(parent.children) < n {
		number := len(parent.children) + 1
		t := &task{Record: newRecord(plan.ChildID(parent.ID, number)), spec: parent.spec, index: parent.index, phase: parent.phase, parent: parent}
		t.Parent, t.Number = parent.ID, number
		parent.children = append(parent.children, t)
		s.byID[t.ID] = t
	}
	return parent.children[n-1]
}

// expand starts a ready map: one child for each item of its source.
func (s *State) expand(t *task) {
	s.begin(t, api.Working)
	items, problem := s.itemsOf(t.spec.Map)
	if problem != "" {
		t.Class, t.Reason = plan.FailTerminal, problem
		s.end(t, api.Failed)
		return
	}
	t.Items, t.unended = len(items), 0
	for i, item := range items {
		child := s.child(t, i+1)
		if child.clear(); string(child.Item) != string(item) {
			child.Messages = nil // they were about another item
		}
		child.Item = json.RawMessage(item)
		s.count(child, +1)
		s.touch(child)
		s.offer(child)
	}
	s.emit(api.EventMapExpanded, "Map expanded", fmt.Sprintf("Task %s made %d tasks", t.label(), t.Items),
		api.EventData{TaskID: t.label(), Count: new(t.Items)})
	s.closeMapIfDone(t)
}

func (s *State) itemsOf(m *plan.Map) (items []jsontext.Value, problem string) {
	value, found := s.selected(m.Source)
	source := "the map's source, " + s.describe(m.Source) + ", "
	switch {
	case !found:
		return nil, source + "has no value"
	case jsontext.Value(value).Kind() != '[' || jsonv2.Unmarshal(value, &items, jsontext.AllowDuplicateNames(true)) != nil:
		return nil, source + "is not an array"
	case len(items) > m.MaxItems:
		return nil, source + fmt.Sprintf("has %d items, more than maxItems (%d)", len(items), m.MaxItems)
	}
	return items, ""
}

// closeMapIfDone ends a map once all its children have.
func (s *State) closeMapIfDone(t *task) {
	if t.unended > 0 || t.State != api.Working {
		return
	}
	var skipped *task
	array := json.RawMessage("[")
	for i, child := range t.children[:t.Items] {
		switch {
		case child.State == api.Failed:
			t.Class, t.Reason = child.Class, "task "+child.label()+" failed: "+child.Reason
			s.end(t, api.Failed)
			return
		case child.State == api.Skipped:
			skipped = child
		case i > 0:
			array = append(array, ',')
		}
		if array = append(array, child.Output...); child.Output == nil {
			array = append(array, "null"...)
		}
	}
	if skipped != nil {
		s.skip(t, s.causeOf(skipped))
		return
	}
	s.complete(t, plan.Value{JSON: append(array, ']')})
}
