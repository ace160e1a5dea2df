package run_test

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"reeve/host/run"
	"reeve/schema/api"
	"reeve/schema/plan"
	v1 "reeve/schema/v1"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world plays the runner: it keeps what a run stores, and holds its locks and jobs.
type world struct {
	t     failer
	plan  *plan.Plan
	state *run.State
	now   time.Time

	header  []byte
	records map[string]storedRecord
	events  []api.Event
	invalid map[int64]bool
	stored  []api.Artifact

	// grantAtOnce says whether locks are free.
	grantAtOnce bool
	waiting     map[run.Ticket]bool
	held        map[run.Ticket]bool
	jobs        map[run.Ticket]run.Job
	// open has the sessions that have neither answered nor been abandoned.
	open map[string]bool
	// started is told of each job.
	started func(run.Job)
}

type storedRecord struct{ record, output []byte }

func newWorld(t failer, planJSON []byte, concurrency int) *world {
	t.Helper()
	doc, issues := v1.Read(planJSON, plan.Options{MaxNodes: 100_000})
	if len(issues) > 0 {
		t.Fatalf("the plan is not valid: %v\n%s", issues, planJSON)
	}
	w := &world{t: t, plan: doc.Plan, now: time.UnixMilli(1_000_000), records: map[string]storedRecord{}, invalid: map[int64]bool{}, grantAtOnce: true}
	w.open = map[string]bool{}
	w.forgetClaims()
	header := run.Header{RunInfo: api.RunInfo{ID: run.IDPrefix + "x", Grant: plan.ModeEdits}, MaxConcurrency: concurrency}
	w.state = run.New(header, w.plan, w.now, "tester")
	return w
}

func (w *world) forgetClaims() {
	w.waiting, w.held, w.jobs = map[run.Ticket]bool{}, map[run.Ticket]bool{}, map[run.Ticket]run.Job{}
}

func (w *world) ask(locks []run.Lock) {
	for _, lock := range locks {
		if w.waiting[lock.Ticket] = true; w.grantAtOnce {
			w.grant(lock.Ticket)
		}
	}
}

func (w *world) grant(ticket run.Ticket) {
	delete(w.waiting, ticket)
	w.held[ticket] = true
	w.state.Granted(ticket)
}

// step schedules and commits.
func (w *world) step() {
	for locks := w.state.Schedule(); len(locks) > 0; locks = w.state.Schedule() {
		w.ask(locks)
	}
	for _, ticket := range w.state.Released() {
		delete(w.waiting, ticket)
		delete(w.held, ticket)
		delete(w.jobs, ticket)
	}
	changes := w.state.Drain()
	if changes.Header != nil {
		w.header = w.encode(changes.Header)
	}
	for _, record := range changes.Tasks {
		w.records[record.ID] = storedRecord{w.encode(record), record.Output}
	}
	w.events, w.stored = append(w.events, changes.Events...), append(w.stored, changes.Artifacts...)
	for _, sequence := range changes.Invalidated {
		w.invalid[sequence] = true
	}
	for _, session := range changes.Abandoned {
		delete(w.open, session.SessionID)
	}
	for _, job := range changes.Jobs {
		if job.SessionID != "" {
			w.open[job.SessionID] = true
		}
		if _, running := w.jobs[job.Ticket]; running {
			w.t.Fatalf("ticket %d has two jobs at once", job.Ticket)
		}
		if w.jobs[job.Ticket] = job; w.started != nil {
			w.started(job)
		}
	}
}

func (w *world) pass(d time.Duration) {
	w.now = w.now.Add(d)
	w.state.Advance(w.now)
}

// load returns the run as a new daemon would find it.
func (w *world) load() *run.State {
	var header run.Header
	w.decode(w.header, &header)
	var records []run.Record
	for _, id := range slices.Sorted(maps.Keys(w.records)) {
		record := run.Record{Output: w.records[id].output}
		w.decode(w.records[id].record, &record)
		records = append(records, record)
	}
	return run.Load(header, w.plan, records, w.now)
}

func (w *world) restart(down time.Duration) {
	w.now = w.now.Add(down)
	w.forgetClaims()
	w.state = w.load()
	w.state.Recover(true)
	w.ask(w.state.Asked())
}

func (w *world) end(job run.Job, result run.Result) {
	delete(w.jobs, job.Ticket)
	if result.Failure == nil {
		delete(w.open, job.SessionID)
	}
	w.state.AttemptEnded(job.Ticket, result)
}

func value(text string) run.Result { return run.Result{Value: plan.Value{JSON: json.RawMessage(text)}} }

func failure(class plan.FailureClass) run.Result {
	return run.Result{Failure: &run.Failure{Class: class, Reason: "it broke"}}
}

func viewOf(s *run.State) api.Run { return s.View(func(*api.RunTask, run.Site, bool) {}) }

func (w *world) encode(value any) []byte {
	data, err := jsonv2.Marshal(value, jsonv2.Deterministic(true))
	if err != nil {
		w.t.Fatalf("encode: %v", err)
	}
	return data
}

func (w *world) decode(data []byte, into any) {
	if err := jsonv2.Unmarshal(data, into); err != nil {
		w.t.Fatalf("decode: %v", err)
	}
}
