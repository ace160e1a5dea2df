package service

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"reeve/host/ledger"
	"reeve/host/runner"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
)

// Snapshot is a run at one moment, with what it was started from.
type Snapshot struct {
	Run        api.Run
	Completion *api.Completion
	Definition api.Definition
	Revision   api.Revision
	// Document is nil for a historical run, which has no plan to show.
	Document *plan.Document
	Preview  json.RawMessage

	ledger *ledger.Ledger
	view   *runner.View
}

// Events returns the newest events as of the snapshot.
func (s *Snapshot) Events(limit, maxBytes int) (ledger.Page, error) {
	return s.newest(ledger.Events, s.view.Events, limit, maxBytes)
}

// Artifacts returns the newest artifacts as of the snapshot, without their data.
func (s *Snapshot) Artifacts(limit, maxBytes int) (ledger.Page, error) {
	return s.newest(ledger.Artifacts, s.view.Artifacts, limit, maxBytes)
}

func (s *Snapshot) newest(kind ledger.Kind, last int64, limit, maxBytes int) (page ledger.Page, err error) {
	if page.Items = []json.RawMessage{}; last > 0 {
		page, err = s.ledger.Page(ledger.Query{RunID: s.Run.ID, Kind: kind, Before: last + 1, Limit: PageSize(limit), MaxBytes: maxBytes, Brief: true})
	}
	page.Truncated = page.Truncated || s.Run.Truncated && kind != ledger.Receipts
	return page, err
}

// PageSize returns how many items a page holds that was asked for limit; 0 asks for the default.
func PageSize(limit int) int { return min(cmp.Or(limit, api.DefaultPageItems), api.MaxPageItems) }

// snapshot completes the result of one of the runner's methods.
func (s *Service) snapshot(view *runner.View, err error) (*Snapshot, error) {
	if err != nil {
		return nil, err
	}
	var d api.Definition
	if view.Revision != nil {
		if d, err = s.Definitions.Definition(view.Run.DefinitionID); err != nil {
			return nil, err
		}
	}
	return s.snapshotWith(view, d)
}

func (s *Service) snapshotWith(view *runner.View, d api.Definition) (*Snapshot, error) {
	snapshot := &Snapshot{Run: view.Run, Completion: view.Completion, Definition: d, Preview: view.Setup.Preview, ledger: s.Ledger, view: view}
	if r := view.Revision; r != nil {
		snapshot.Revision, snapshot.Document = r.Revision, r.Document
		snapshot.Run.Params = r.Document.Plan.Values()
		if r.Document.Plan.Retention != nil {
			var err error
			if snapshot.Run.Truncated, err = s.Ledger.Truncated(view.Run.ID); err != nil {
				return nil, err
			}
		}
	}
	receipts, err := snapshot.newest(ledger.Receipts, view.Receipts, 1, math.MaxInt)
	if err != nil || len(receipts.Items) == 0 {
		return snapshot, err
	}
	return snapshot, jsonv2.Unmarshal(receipts.Items[0], &snapshot.Run.Receipt)
}

// Get returns a run.
func (s *Service) Get(_ context.Context, c Call, runID string) (*Snapshot, error) {
	if err := s.own(c, runID); err != nil {
		return nil, err
	}
	return s.snapshot(s.runner.View(runID))
}

// List calls each with the project's runs, last updated first, until it returns
// false or has seen one more than the query's limit. cursor is the `before` that
// goes on after that run.
func (s *Service) List(_ context.Context, c Call, query api.ListQuery, each func(snapshot *Snapshot, cursor string) (more bool, err error)) error {
	after, err := parseCursor(query.Before)
	if err != nil {
		return err
	}
	positions, err := s.runner.Newest(c.Project.ID, !c.NeedsPlan, after, PageSize(query.Limit)+1)
	if err != nil {
		return err
	}
	for _, position := range positions {
		snapshot, err := s.snapshot(s.runner.View(position.ID))
		if isNotFound(err) {
			continue // deleted meanwhile
		}
		if err != nil {
			return err
		}
		if more, err := each(snapshot, cursorOf(position)); err != nil || !more {
			return err
		}
	}
	return nil
}

// Find returns the ids of the project's runs that begin with a prefix.
func (s *Service) Find(_ context.Context, c Call, request api.FindRequest) (api.FoundRuns, error) {
	ids, err := s.runner.WithPrefix(c.Project.ID, request.Prefix, api.MaxPageItems+1)
	return api.FoundRuns{IDs: ids[:min(len(ids), api.MaxPageItems)], Truncated: len(ids) > api.MaxPageItems}, err
}

func cursorOf(p runner.Position) string { return strconv.FormatInt(p.UpdatedAt, 36) + "." + p.ID }

func parseCursor(cursor string) (runner.Position, error) {
	if cursor == "" {
		return runner.Position{UpdatedAt: math.MaxInt64}, nil
	}
	at, id, found := strings.Cut(cursor, ".")
	updatedAt, err := strconv.ParseInt(at, 36, 64)
	if err != nil || !found || !strings.HasPrefix(id, "wf_") {
		return runner.Position{}, api.FieldError("before", "before is %s, which is not a cursor that this list gave", strict.Quote(cursor))
	}
	return runner.Position{UpdatedAt: updatedAt, ID: id}, nil
}

// Events returns a page of a run's events.
func (s *Service) Events(_ context.Context, c Call, query api.LedgerQuery) (ledger.Page, error) {
	return s.page(c, ledger.Events, query)
}

// Artifacts returns a page of a run's artifacts.
func (s *Service) Artifacts(_ context.Context, c Call, query api.LedgerQuery) (ledger.Page, error) {
	return s.page(c, ledger.Artifacts, query)
}

// Receipts returns a page of a run's receipts.
func (s *Service) Receipts(_ context.Context, c Call, query api.LedgerQuery) (ledger.Page, error) {
	return s.page(c, ledger.Receipts, query)
}

func (s *Service) page(c Call, kind ledger.Kind, query api.LedgerQuery) (ledger.Page, error) {
	if err := s.own(c, query.RunID); err != nil {
		return ledger.Page{}, err
	}
	page, err := s.Ledger.Page(ledger.Query{RunID: query.RunID, Kind: kind, Before: query.Before, Limit: PageSize(query.Limit), MaxBytes: api.MaxPageBytes})
	if err == nil && !page.Truncated && kind != ledger.Receipts {
		page.Truncated, err = s.Ledger.Truncated(query.RunID)
	}
	return page, err
}

// Output returns the whole output of a completed task.
func (s *Service) Output(_ context.Context, c Call, runID, taskID string) (api.TaskOutput, error) {
	if err := s.own(c, runID); err != nil {
		return api.TaskOutput{}, err
	}
	return s.runner.Output(runID, taskID)
}
