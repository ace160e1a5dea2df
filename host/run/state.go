// Package run is the rules of a workflow run, as a state machine with no I/O, clock
// or goroutine. A caller advances the time, applies one input, lets the machine
// schedule, and drains the changes to store and the jobs to start. An ordinary step
// costs the same however many tasks the run has.
package run

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// Header is the stored state of a run, less its tasks.
type Header struct {
	api.RunInfo
	PlanHash       string `json:"planHash"`
	MaxConcurrency int    `json:"maxConcurrency"`
	// Place orders the live runs that share an overlap key.
	Place int64 `json:"place,omitzero"`
	// Replaces is who started the run, if it is to stop the runs ahead of it.
	Replaces string `json:"replaces,omitzero"`
	Spend
	// ActiveMs is the run's own clock, which goes only while something is working.
	ActiveMs int64 `json:"activeMs,omitzero"`
	// Exhausted names the cap of the plan that was hit.
	Exhausted string `json:"exhausted,omitzero"`
	Round     *Round `json:"round,omitzero"`
	// RepairsLeft is how many more rejected rounds may reset their owners.
	RepairsLeft int `json:"repairsLeft,omitzero"`
	// Suspended says that the jobs were interrupted by a clean shutdown.
	Suspended bool `json:"suspended,omitzero"`
	// Providers is those that have answered in this run.
	Providers []string `json:"providers,omitzero"`
	// Merge is the state of the latest merge since the run was last live.
	Merge api.MergeState `json:"merge,omitzero"`

	Sessions  int   `json:"sessions,omitzero"`
	Events    int64 `json:"events,omitzero"`
	Artifacts int64 `json:"artifacts,omitzero"`
	Receipts  int64 `json:"receipts,omitzero"`
}

// Record is the stored state of a task. A task with no record is pending.
type Record struct {
	ID    string    `json:"id"`
	State api.State `json:"state"`
	// Attempt counts every start; Tries only those since the last reset.
	Attempt   int               `json:"attempt,omitzero"`
	Tries     int               `json:"tries,omitzero"`
	SessionID string            `json:"sessionID,omitzero"`
	Class     plan.FailureClass `json:"class,omitzero"`
	Reason    string            `json:"reason,omitzero"`
	Actor     string            `json:"actor,omitzero"`
	// Model is the one that answers the latest attempt, if that has ever been another than its first.
	Model string `json:"model,omitzero"`
	// Cause is the failed task that this one was skipped for.
	Cause string `json:"cause,omitzero"`
	// CutShort says that it was ended because a cap of the plan was hit.
	CutShort bool `json:"cutShort,omitzero"`
	// Feedback tells the next attempt why a verification round was rejected.
	Feedback string `json:"feedback,omitzero"`
	// LastFailure tells the next attempt why the one before it failed.
	LastFailure   string `json:"lastFailure,omitzero"`
	RetryAt       int64  `json:"retryAt,omitzero"`
	StartedAt     int64  `json:"startedAt,omitzero"`
	CompletedAt   int64  `json:"completedAt,omitzero"`
	Interruptions int    `json:"interruptions,omitzero"`
	Spend
	Parking
	// WorkedMs is the attempt's time before Since, a reading of the run's clock.
	WorkedMs int64 `json:"workedMs,omitzero"`
	Since    int64 `json:"since,omitzero"`
	// Artifact is the sequence of the artifact that holds the current output.
	Artifact int64 `json:"artifact,omitzero"`

	// Messages is what people have told its agent. Every later attempt is told too.
	Messages []Message `json:"messages,omitzero"`

	// Items is how many children a map has now. Children beyond that, left by an
	// earlier expansion, keep their records so that attempts and usage go on counting.
	Items  int             `json:"items,omitzero"`
	Parent string          `json:"parent,omitzero"`
	Number int             `json:"number,omitzero"`
	Item   json.RawMessage `json:"item,omitzero"`

	// Output is stored beside the record, so that a run can be shown without reading it.
	Output json.RawMessage `json:"-"`
}

// task is a Record with its place in the graph.
type task struct {
	Record
	spec       *plan.Task // for a child, its map
	index      int        // of spec in the plan
	phase      int
	parent     *task
	children   []*task
	dependents []*task

	unmet   int // needs that are not completed
	unended int // of a map's children
	claim   *claim
	dirty   bool
}

// State is one run. Its methods must be called one at a time.
type State struct {
	Header
	// NoRoom, which the caller sets, is why a run that has ended may not become live again.
	NoRoom error

	plan   *plan.Plan
	tasks  []*task // as in the plan
	byID   map[string]*task
	phases []phase

	clock time.Time
	now   int64
	upMs  int64 // since it was loaded; unlike now, it never jumps

	// Derived from the records; see reindex.
	frontier    int   // the first phase whose barrier is not met
	skippedFrom int   // the first phase behind a lost barrier
	doom        cause // why the run cannot succeed, if it cannot
	unended     int   // declared tasks
	working     int   // agent and check tasks, less those that probe an outage
	asking      int   // tasks in needs_input
	openGates   int   // human tasks in needs_input
	unsettled   []*task
	due         queue
	readyHumans queue
	backoffs    queue
	startable   queue   // queued tasks that lack only a slot
	attempts    []*task // tasks that hold a slot

	claims     map[Ticket]*claim
	roundClaim *claim
	lastTicket Ticket
	calls      int64 // model calls in flight

	quiet    bool // state changes make no events
	modified bool
	// annotated says that the header is to be stored, though nothing has happened in the run itself.
	annotated bool
	dirty     []*task
	changes   Changes
	asked     []Lock
	released  []Ticket
}

// Changes is what a step wants stored, in one commit, and then started.
type Changes struct {
	Header    *Header // nil if nothing changed
	Tasks     []*Record
	Events    []api.Event
	Artifacts []api.Artifact
	Receipts  []api.Receipt
	// Invalidated is the sequences of artifacts whose outputs were dropped.
	Invalidated []int64
	// Gates is the gates and human tasks among Tasks.
	Gates []Gate
	Jobs  []Job
	// Abandoned is the sessions that will not be resumed, and that no job may be left to close.
	Abandoned []Abandoned
	// Probed says that a try during an outage began or failed, for which there is no event.
	Probed bool
}

// Abandoned is a session whose attempt or audit has ended with no answer.
type Abandoned struct{ SessionID, Why string }

// New returns a queued run. The header gives its identity, grant and concurrency.
func New(header Header, p *plan.Plan, now time.Time, actor string) *State {
	header.State, header.CreatedAt, header.Spend = api.Queued, now.UnixMilli(), nothingSpent()
	if p.Contract != nil {
		header.RepairsLeft = *p.Contract.MaxRepairs
	}
	s := Load(header, p, nil, now)
	s.emit(api.EventRunCreated, "Run created", "Run of "+p.Name+" was created", api.EventData{State: s.State, Actor: actor})
	return s
}

// Load rebuilds a run from what was stored. Call Recover before letting it go on.
func Load(header Header, p *plan.Plan, records []Record, now time.Time) *State {
	s := &State{
		Header: header, plan: p, clock: now, now: max(now.UnixMilli(), header.UpdatedAt),
		tasks: make([]*task, len(p.Tasks)), byID: make(map[string]*task, len(p.Tasks)), claims: map[Ticket]*claim{},
		due: queue{less: inPlanOrder}, readyHumans: queue{less: inPlanOrder}, startable: queue{less: inPlanOrder},
		backoffs: queue{less: func(a, b entry) bool { return a.at < b.at }},
	}
	for i := range p.Tasks {
		t := &task{Record: newRecord(p.Tasks[i].ID), spec: &p.Tasks[i], index: i}
		s.tasks[i], s.byID[t.ID] = t, t
	}
	for _, t := range s.tasks {
		for _, need := range t.spec.Needs {
			s.byID[need].dependents = append(s.byID[need].dependents, t)
		}
	}
	s.phases = make([]phase, len(p.Phases))
	for i := range p.Phases {
		s.phases[i].spec = &p.Phases[i]
		for _, id := range p.Phases[i].Tasks {
			s.byID[id].phase = i
			s.phases[i].tasks = append(s.phases[i].tasks, s.byID[id])
		}
	}
	for _, record := range records {
		t := s.byID[record.ID]
		if record.Parent != "" {
			t = s.child(s.byID[record.Parent], record.Number)
		}
		if t.Record = record; t.State == api.Queued {
			t.State = api.Pending // its place in the queues was not stored
		}
	}
	s.reindex()
	return s
}

func newRecord(id string) Record { return Record{ID: id, State: api.Pending, Spend: nothingSpent()} }

// Advance moves the time on. Durations use now's monotonic reading, if it has one.
func (s *State) Advance(now time.Time) {
	elapsed := max(now.Sub(s.clock).Milliseconds(), 0)
	s.upMs += elapsed
	if s.clockRunning() {
		s.ActiveMs += elapsed
		s.clock = s.clock.Add(time.Duration(elapsed) * time.Millisecond) // keeps the fraction for next time
	} else {
		s.clock = now
	}
	if back := s.now - now.UnixMilli(); back > 0 {
		s.shiftBackoffs(-back)
	}
	s.now = now.UnixMilli()
}

// shiftBackoffs follows a clock that was set back, which would otherwise lengthen every backoff.
func (s *State) shiftBackoffs(ms int64) {
	if s.auditParked() {
		s.Round.RetryAt += ms
		s.modified = true
	}
	for i := range s.backoffs.entries {
		e := &s.backoffs.entries[i]
		if e.task.RetryAt == e.at {
			e.task.RetryAt += ms
			s.touch(e.task)
		}
		e.at += ms
	}
}

// Drain returns what has changed since the last call. Its pointers are valid until the next input.
func (s *State) Drain() Changes {
	changes := s.changes
	s.changes = Changes{}
	for _, t := range s.dirty {
		t.dirty = false
		changes.Tasks = append(changes.Tasks, &t.Record)
		if t.kind() == plan.KindHuman {
			changes.Gates = append(changes.Gates, s.gate(t))
		}
	}
	s.dirty = s.dirty[:0]
	if s.modified || s.annotated {
		s.stamp()
		changes.Header, s.modified, s.annotated = &s.Header, false, false
	}
	return changes
}

func (s *State) stamp() {
	if s.modified {
		s.UpdatedAt = max(s.UpdatedAt, s.now)
	}
}

func (s *State) touch(t *task) {
	s.modified = true
	if !t.dirty {
		t.dirty = true
		s.dirty = append(s.dirty, t)
	}
}

// entryID makes the id of something that belongs to this run, so that the machine needs no randomness.
func (s *State) entryID(prefix string, n int64) string { return EntryID(s.ID, prefix, n) }

// IDPrefix starts the id of every run.
const IDPrefix = "wf_run_"

// EntryID returns the id of a run's nth event, artifact, receipt or session.
func EntryID(runID, prefix string, n int64) string {
	return prefix + strings.TrimPrefix(runID, IDPrefix) + "_" + strconv.FormatInt(n, 10)
}

func (s *State) newSession() string {
	s.Sessions++
	return s.entryID("ses_", int64(s.Sessions))
}

// each visits the tasks in the order of the plan, a map's children after it.
func (s *State) each(yield func(*task) bool) {
	for _, t := range s.tasks {
		if !yield(t) {
			return
		}
		for _, child := range t.children[:t.Items] {
			if !yield(child) {
				return
			}
		}
	}
}

func (t *task) kind() plan.Kind {
	if t.parent != nil {
		return plan.KindAgent
	}
	return t.spec.Kind
}

// takesSlot reports whether the task is done by a job.
func (t *task) takesSlot() bool { return t.kind() == plan.KindAgent || t.kind() == plan.KindCheck }

// settings is the task's own members; for a child, its map's template.
func (t *task) settings() *plan.Template {
	if t.parent != nil {
		return &t.spec.Map.TaskTemplate
	}
	return &t.spec.Template
}

func (t *task) label() string {
	if t.parent != nil {
		return plan.ChildID(t.spec.Label, t.Number)
	}
	return t.spec.Label
}
