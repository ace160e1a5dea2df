package service

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"reeve/host/config"
	"reeve/host/ledger"
	"reeve/host/run"
	"reeve/host/runner"
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
	v1 "reeve/schema/v1"
)

// Export returns all that is stored of a run, but for its transcripts.
func (s *Service) Export(ctx context.Context, c Call, request api.ExportRequest) (api.Export, error) {
	snapshot, err := s.Get(ctx, c, request.RunID)
	if err != nil {
		return api.Export{}, err
	}
	export, view := api.Export{ExportVersion: api.ExportVersion, Run: snapshot.Run}, snapshot.view
	if snapshot.Document != nil && (request.IncludePlan == nil || *request.IncludePlan) {
		export.Revision = &snapshot.Revision
	}
	return export, errors.Join(
		readAll(s.Ledger, request.RunID, ledger.Events, view.Events, &export.Events),
		readAll(s.Ledger, request.RunID, ledger.Artifacts, view.Artifacts, &export.Artifacts),
		readAll(s.Ledger, request.RunID, ledger.Receipts, view.Receipts, &export.Receipts),
	)
}

// readAll fills into with a run's entries up to last, oldest first.
func readAll[Entry any](l *ledger.Ledger, runID string, kind ledger.Kind, last int64, into *[]Entry) error {
	page, err := l.Page(ledger.Query{RunID: runID, Kind: kind, Before: last + 1, Limit: math.MaxInt, MaxBytes: math.MaxInt})
	*into = make([]Entry, len(page.Items))
	for i, item := range page.Items {
		err = cmp.Or(err, jsonv2.Unmarshal(item, &(*into)[len(page.Items)-1-i]))
	}
	return err
}

// Import stores a run that ended elsewhere, under a new id. It executes nothing.
func (s *Service) Import(ctx context.Context, c Call, request api.ImportRequest) (*Snapshot, error) {
	export := request.Export
	shown := export.Run
	if err := cmp.Or(
		checkRun(&shown),
		checkSequences("events", export.Events, func(e api.Event) int64 { return e.Sequence }),
		checkSequences("artifacts", export.Artifacts, func(a api.Artifact) int64 { return a.Sequence }),
		checkSequences("receipts", export.Receipts, func(r api.Receipt) int64 { return r.Sequence }),
	); err != nil {
		return nil, err
	}
	shown.ID, shown.Imported, shown.Receipt, shown.ParkedUntil = api.NewID(run.IDPrefix), true, nil, 0
	shown.Truncated = shown.Truncated || export.Events == nil || export.Artifacts == nil || export.Receipts == nil
	shown.DefinitionID, shown.RevisionID, shown.Revision, shown.PlanHash = "", "", 0, ""
	setup := &runner.Setup{ProjectID: c.Project.ID, Directory: c.Project.Directory, Imported: &shown}

	var writes []store.Write
	if export.Revision != nil {
		doc, err := importedPlan(export)
		if err != nil {
			return nil, err
		}
		d := newDefinition(c, doc, "package")
		revision, stored := s.Definitions.Revise(&d, doc, time.Now().UnixMilli())
		shown.DefinitionID, shown.RevisionID, shown.Revision, shown.PlanHash = d.ID, revision.ID, d.CurrentRevision, doc.Hash
		preview := s.prepare(ctx, c, doc, shown.Grant).preview
		preview.Permission, preview.Models, preview.Warnings = shown.Permission, nil, nil // today's config says nothing of that run
		writes, setup.Preview = stored, ledger.Encode(&preview)
	}
	if err := s.runner.Import(setup, entriesOf(export, shown.ID), writes...); err != nil {
		return nil, err
	}
	return s.snapshot(s.runner.View(shown.ID))
}

func badExport(path, format string, args ...any) error {
	return api.FieldError("export/"+path, format, args...)
}

// checkRun refuses a run that has not ended, or that could not be shown and listed beside others.
func checkRun(shown *api.Run) error {
	switch state := shown.State; {
	case state != api.Completed && state != api.Failed && state != api.Stopped:
		return badExport("run/state", "the run is %s: only one that has ended can be imported", state)
	case !plausible(shown.Usage):
		return badExport("run/usage", "the run's usage is negative or too large")
	}
	seen := make(map[string]bool, len(shown.Tasks))
	for i, task := range shown.Tasks {
		switch at := "run/tasks/" + strconv.Itoa(i); {
		case seen[task.ID]:
			return badExport(at+"/id", "two tasks have the id %s", strict.Quote(task.ID))
		case !task.State.Ended():
			return badExport(at+"/state", "task %s is %s, though the run has ended", strict.Quote(task.ID), task.State)
		case !plausible(task.Usage):
			return badExport(at+"/usage", "the usage of task %s is negative or too large", strict.Quote(task.ID))
		}
		seen[task.ID] = true
	}
	return nil
}

// maxImported is so small that the numbers of all of a run's tasks add up without overflow.
const maxImported = 1 << 48

func plausible(usage api.Usage) bool {
	within := func(n float64) bool { return n >= 0 && n <= maxImported }
	return within(float64(usage.InputTokens)) && within(float64(usage.OutputTokens)) && (usage.Cost == nil || within(*usage.Cost))
}

func checkSequences[Entry any](name string, entries []Entry, sequenceOf func(Entry) int64) error {
	seen := make(map[int64]bool, len(entries))
	for i, entry := range entries {
		sequence := sequenceOf(entry)
		if sequence < 1 || sequence > math.MaxInt32 || seen[sequence] {
			return badExport(name+"/"+strconv.Itoa(i)+"/sequence", "the sequence %d of the export's %s is repeated or out of range", sequence, name)
		}
		seen[sequence] = true
	}
	return nil
}

// importedPlan returns an export's plan, if it is valid and is the plan of that run.
func importedPlan(export api.Export) (*plan.Document, error) {
	doc, issues := v1.Read(export.Revision.Plan, plan.Options{MaxNodes: config.MaxTasksPerRun})
	if len(issues) > 0 {
		return nil, api.IssuesError(api.InvalidPlan, strict.Under("/export/revision/plan", issues))
	}
	if doc.Hash != export.Revision.PlanHash || doc.Hash != cmp.Or(export.Run.PlanHash, doc.Hash) {
		return nil, badExport("revision/planHash", "the plan does not match its hash: its hash is %s", doc.Hash)
	}
	if !slices.EqualFunc(export.Run.Phases, doc.Plan.Phases, func(a api.RunPhase, b plan.Phase) bool { return a.ID == b.ID }) {
		return nil, badExport("run/phases", "the run's phases are not those of its plan")
	}
	declared := -1
	for i, task := range export.Run.Tasks {
		if task.ParentID == "" {
			declared++
		}
		if declared < 0 || declared >= len(doc.Plan.Tasks) || doc.Plan.Tasks[declared].ID != cmp.Or(task.ParentID, task.ID) ||
			task.ParentID != "" && doc.Plan.Tasks[declared].Map == nil {
			return nil, badExport("run/tasks/"+strconv.Itoa(i), "task %s is not at this place in the run's plan", strict.Quote(task.ID))
		}
	}
	if declared != len(doc.Plan.Tasks)-1 {
		return nil, badExport("run/tasks", "the run lacks some of its plan's tasks")
	}
	return doc, nil
}

// entriesOf returns an export's ledger as that of the run with a new id.
func entriesOf(export api.Export, runID string) run.Changes {
	artifactIDs := map[string]string{}
	for i := range export.Artifacts {
		artifact := &export.Artifacts[i]
		id := run.EntryID(runID, run.ArtifactPrefix, artifact.Sequence)
		artifactIDs[artifact.ID], artifact.ID, artifact.RunID = id, id, runID
	}
	for i := range export.Events {
		event := &export.Events[i]
		event.ID = run.EntryID(runID, run.EventPrefix, event.Sequence)
		event.Data.ArtifactID = cmp.Or(artifactIDs[event.Data.ArtifactID], event.Data.ArtifactID)
	}
	for i := range export.Receipts {
		receipt := &export.Receipts[i]
		receipt.ID, receipt.RunID = run.EntryID(runID, run.ReceiptPrefix, receipt.Sequence), runID
	}
	return run.Changes{Events: export.Events, Artifacts: export.Artifacts, Receipts: export.Receipts}
}
