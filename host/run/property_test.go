package run_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"reeve/host/run"
	"reeve/schema/api"
	"reeve/schema/plan"
)

func TestMain(m *testing.M) {
	// Defaults that -rapid.seed and -rapid.checks replace.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1500", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// TestAnyOrderOfInputsKeepsThePromises drives random plans through random results,
// controls, timers and restarts, and checks the run from outside after every step.
func TestAnyOrderOfInputsKeepsThePromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newMachine(t)
		t.Repeat(map[string]func(*rapid.T){
			"finish": m.finishJob, "finish again": m.finishJob, "finish once more": m.finishJob,
			"call": m.callModel, "reply": m.reply, "grant": m.grantLock, "answer": m.answer, "retry": m.retry,
			"outage": m.outage, "disturb": m.disturb, "": m.stepAndCheck,
		})
		m.runOut(t)
	})
}

// machine is a world with what an observer remembers.
type machine struct {
	*world
	slots    int
	outputs  int
	current  map[string]string   // task to the mark in its latest output
	consumed map[string][]string // task to the marks in its latest prompt
	approved map[string]bool
	inFlight map[run.Ticket]run.Job
	turns    map[string]int64 // by task; "*" for the run
	seen     int              // events
	tries    map[string]int
	parked   map[string]api.RunTask // by session, as each task was when it was parked
}

var mark = regexp.MustCompile(`output#\d+#`)

func newMachine(t *rapid.T) *machine {
	slots := rapid.IntRange(1, 3).Draw(t, "slots")
	m := &machine{
		world: newWorld(t, randomPlan(t), slots), slots: slots,
		current: map[string]string{}, consumed: map[string][]string{}, approved: map[string]bool{},
		inFlight: map[run.Ticket]run.Job{}, turns: map[string]int64{}, tries: map[string]int{}, parked: map[string]api.RunTask{},
	}
	m.grantAtOnce = !chance(t, 3, "contended")
	m.started = func(job run.Job) {
		m.consumed[job.TaskID] = mark.FindAllString(job.Prompt, -1)
		if _, parked := m.parked[job.SessionID]; parked && (!job.Resume || !job.Probe) {
			t.Fatalf("a parked task goes on as %+v", job)
		}
	}
	return m
}

func pickKey[V any](t *rapid.T, from map[run.Ticket]V) (run.Ticket, bool) {
	if len(from) == 0 {
		return 0, false
	}
	return pick(t, "ticket", slices.Sorted(maps.Keys(from))...), true
}

func (m *machine) finishJob(t *rapid.T) {
	ticket, ok := pickKey(t, m.jobs)
	if !ok {
		return
	}
	job, fails := m.jobs[ticket], chance(t, 4, "fails")
	delete(m.jobs, ticket)
	delete(m.inFlight, ticket)
	switch {
	case job.Kind == run.LookJob:
		m.state.LookEnded(ticket, run.Look{Tree: pick(t, "tree", "", "a", "b")})
	case job.Kind == run.RoundCheckJob:
		m.state.CheckEnded(ticket, api.CheckResult{Passed: !fails})
	case job.Kind == run.AuditJob && fails:
		m.state.AuditEnded(ticket, nil, "it broke")
	case job.Kind == run.AuditJob:
		verdict := &run.Verdict{}
		for _, id := range job.Criteria {
			verdict.Criteria = append(verdict.Criteria, run.Finding{ID: id, Status: pick(t, "status", api.Pass, api.Fail, api.Uncertain)})
		}
		delete(m.open, job.SessionID)
		m.state.AuditEnded(ticket, verdict, "")
	case fails:
		m.end(job, failure(pick(t, "class", plan.FailTransient, plan.FailQuality, plan.FailEnvironment)))
	default:
		m.outputs++
		m.current[job.TaskID] = fmt.Sprintf("output#%d#", m.outputs)
		item := `"` + m.current[job.TaskID] + `"`
		m.end(job, value("["+strings.Join(slices.Repeat([]string{item}, rapid.IntRange(0, 4).Draw(t, "items")), ",")+"]"))
	}
}

func (m *machine) callModel(t *rapid.T) {
	ticket, ok := pickKey(t, m.jobs)
	job := m.jobs[ticket]
	if _, calling := m.inFlight[ticket]; !ok || calling || job.SessionID == "" {
		return
	}
	before := viewOf(m.state)
	if !m.state.Admit(ticket, true) {
		return
	}
	m.inFlight[ticket] = job
	m.turns["*"]++
	m.turns[job.TaskID]++
	m.checkCaps(m.plan.Budget, m.turns["*"], before.Usage)
	if i := slices.IndexFunc(before.Tasks, func(task api.RunTask) bool { return task.ID == job.TaskID }); i >= 0 {
		m.checkCaps(settingsOf(job.Spec).Budget, m.turns[job.TaskID], before.Tasks[i].Usage)
	}
}

func settingsOf(task *plan.Task) *plan.Template {
	if task.Map != nil {
		return &task.Map.TaskTemplate
	}
	return &task.Template
}

func (m *machine) checkCaps(b *plan.Budget, turns int64, used api.Usage) {
	if b != nil && (b.MaxTurns != nil && turns > *b.MaxTurns || b.MaxTokens != nil && used.InputTokens >= *b.MaxTokens || b.MaxCost != nil && *used.Cost > *b.MaxCost-1e-6) {
		m.t.Fatalf("call %d was admitted with %s used, under the budget %s", turns, m.encode(used), m.encode(b))
	}
}

// reply may come for an attempt that was cancelled meanwhile.
func (m *machine) reply(t *rapid.T) {
	if ticket, ok := pickKey(t, m.inFlight); ok {
		delete(m.parked, m.jobs[ticket].SessionID)
		m.state.Answered(ticket, "known", "")
		m.state.Replied(ticket, m.inFlight[ticket].TaskID, api.Usage{InputTokens: 10, Cost: new(0.1)}, false)
		delete(m.inFlight, ticket)
	}
}

func (m *machine) outage(t *rapid.T) {
	ticket, ok := pickKey(t, m.jobs)
	job := m.jobs[ticket]
	if !ok || job.SessionID == "" {
		return
	}
	if parked, _ := m.meet(job, down(pick(t, "provider", "known", "new"), pick(t, "wait", time.Hour, 0, time.Second, 7*time.Hour))); !parked {
		delete(m.inFlight, ticket)
		return
	}
	m.loseCall(ticket)
	for _, task := range viewOf(m.state).Tasks {
		if task.ID == job.TaskID {
			if m.parked[job.SessionID] = task; !task.Parked || settingsOf(job.Spec).Retry != nil {
				t.Fatalf("the task that was parked is %+v", task)
			}
		}
	}
}

// checkParked holds that what is parked keeps its attempt, says why and until when, and runs nothing.
func (m *machine) checkParked(view api.Run) {
	if view.AuditRetryAt > 0 && (view.State != api.Verifying || len(m.jobs)+len(m.held)+len(m.waiting) > 0) {
		m.t.Fatalf("the audit is parked in a run that is %s, with the jobs %v and the locks %v", view.State, m.jobs, m.held)
	}
	for _, task := range view.Tasks {
		was, known := m.parked[task.SessionID]
		running := slices.ContainsFunc(slices.Collect(maps.Values(m.jobs)), func(j run.Job) bool { return j.TaskID == task.ID })
		if known && task.Attempt != was.Attempt || task.Parked && (!known || running || task.RetryAt == 0 || task.Reason == "") {
			m.t.Fatalf("task %s was parked as %+v, and is %+v", task.ID, was, task)
		}
	}
}

func (m *machine) grantLock(t *rapid.T) {
	if ticket, ok := pickKey(t, m.waiting); ok {
		m.grant(ticket)
	}
}

// control applies a person's request, which must change nothing if it is refused.
func (m *machine) control(apply func(run.Request) error) bool {
	before := m.encode(viewOf(m.state))
	err := apply(run.Request{Actor: "tester"})
	if after := m.encode(viewOf(m.state)); err != nil && string(before) != string(after) {
		m.t.Fatalf("a refused control (%v) changed the run:\n%s\n%s", err, before, after)
	}
	m.state.OpenGates()
	return err == nil
}

func (m *machine) answer(t *rapid.T) {
	tasks := viewOf(m.state).Tasks
	task, approve := pick(t, "task", tasks...), !chance(t, 4, "reject")
	if i := slices.IndexFunc(tasks, func(task api.RunTask) bool { return task.State == api.NeedsInput }); i >= 0 {
		task = tasks[i]
	}
	if m.control(func(by run.Request) error { return m.state.Answer(task.ID, approve, by) }) {
		m.approved[task.ID] = approve
	}
}

func (m *machine) retry(t *rapid.T) {
	view := viewOf(m.state)
	if chance(t, 3, "phase") {
		m.control(func(by run.Request) error { return m.state.RetryPhase(pick(t, "phase", view.Phases...).ID, by) })
	} else {
		m.control(func(by run.Request) error { return m.state.RetryTask(pick(t, "task", view.Tasks...).ID, by) })
	}
}

func (m *machine) disturb(t *rapid.T) {
	ticket, running := pickKey(t, m.jobs)
	inSession := running && m.jobs[ticket].SessionID != ""
	switch how := pick(t, "how", "wait", "restart", "pause", "resume", "resume", "engine dies", "ask", "verify", "accept", "stop"); {
	case how == "wait":
		m.pass(pick(t, "time", 600*time.Millisecond, 3*time.Second, 2*time.Hour))
	case how == "restart":
		for ticket := range m.inFlight {
			m.loseCall(ticket)
		}
		m.restart(time.Second)
	case how == "pause":
		m.control(m.state.Pause)
	case how == "resume":
		m.control(m.state.Resume)
	case how == "engine dies" && inSession:
		m.loseCall(ticket)
		delete(m.jobs, ticket)
		m.state.Interrupted(ticket)
	case how == "ask" && inSession:
		delete(m.parked, m.jobs[ticket].SessionID)
		m.state.Asking(ticket, chance(t, 2, "asking"))
	case how == "verify":
		m.control(m.state.Verify)
	case how == "accept":
		m.control(m.state.Accept)
	case how == "stop" && chance(t, 3, "really"):
		m.control(m.state.Stop)
	}
}

// loseCall forgets a call in flight, which is made again after an interruption.
func (m *machine) loseCall(ticket run.Ticket) {
	if job, ok := m.inFlight[ticket]; ok {
		m.turns["*"]--
		m.turns[job.TaskID]--
		delete(m.inFlight, ticket)
	}
}

func (m *machine) stepAndCheck(*rapid.T) {
	m.pass(time.Millisecond)
	m.step()
	view := viewOf(m.state)
	m.checkEvents()
	m.checkOrder(view)
	m.checkOutputs(view)
	m.checkStored(view)
	m.checkParked(view)
	if view.State.Ended() && len(m.jobs)+len(m.held)+len(m.waiting) > 0 {
		m.t.Fatalf("a run that is %s holds jobs %v and locks %v %v", view.State, m.jobs, m.held, m.waiting)
	}
	if view.State.Ended() && len(m.open) > 0 {
		m.t.Fatalf("a run that is %s has left the sessions %v open", view.State, m.open)
	}
}

func (m *machine) checkEvents() {
	for ; m.seen < len(m.events); m.seen++ {
		event := m.events[m.seen]
		if event.Sequence != int64(m.seen+1) {
			m.t.Fatalf("event %d has the sequence %d", m.seen+1, event.Sequence)
		}
		switch id := event.Data.TaskID; {
		case event.Type == api.EventTaskUpdated && event.Data.State == api.NeedsInput:
			delete(m.approved, id)
		case event.Type == api.EventTaskUpdated && event.Data.State != api.Working:
			delete(m.tries, id)
		case event.Type == api.EventMapExpanded:
			maps.DeleteFunc(m.tries, func(child string, _ int) bool { return strings.HasPrefix(child, id+"-") })
		case event.Type == api.EventTaskRetrying:
			declared, _, _ := strings.Cut(id, "-")
			spec := &m.plan.Tasks[slices.IndexFunc(m.plan.Tasks, func(task plan.Task) bool { return task.ID == declared })]
			if m.tries[id]++; m.tries[id] >= settingsOf(spec).Retry.Policy().Attempts || event.Data.FailureClass == plan.FailBudget {
				m.t.Fatalf("task %s is retried after failure %d, of class %s", id, m.tries[id], event.Data.FailureClass)
			}
		}
	}
}

// checkOrder holds that nothing has begun ahead of its needs, barriers, slots or answer.
func (m *machine) checkOrder(view api.Run) {
	states, behindBarrier := map[string]api.State{}, map[string]bool{}
	for _, task := range view.Tasks {
		states[task.ID] = task.State
	}
	open := true
	for i, phase := range view.Phases {
		for _, id := range phase.Tasks {
			behindBarrier[id] = !open
		}
		met := barrierHolds(m.plan.Phases[i], states)
		if phase.State == api.Completed && !met {
			m.t.Fatalf("phase %s is completed with the tasks %v", phase.ID, states)
		}
		open = open && met
	}
	live := 0
	for _, task := range view.Tasks {
		if task.State == api.Pending || task.State == api.Skipped || task.State == api.Stopped {
			continue
		}
		if behindBarrier[task.ID] || slices.ContainsFunc(task.Needs, func(need string) bool { return states[need] != api.Completed }) {
			m.t.Fatalf("task %s is %s ahead of its needs or a barrier: %v", task.ID, task.State, states)
		}
		if task.Kind == plan.KindHuman && task.State == api.Completed && !m.approved[task.ID] {
			m.t.Fatalf("task %s completed with no approval", task.ID)
		}
		if (task.Kind == plan.KindAgent || task.Kind == plan.KindCheck) && (task.State == api.Working || task.State == api.NeedsInput) {
			live++
		}
	}
	if live > m.slots || len(m.jobs) > m.slots {
		m.t.Fatalf("%d attempts and %d jobs have %d slots", live, len(m.jobs), m.slots)
	}
}

func barrierHolds(phase plan.Phase, states map[string]api.State) bool {
	completed, ended := 0, 0
	for _, id := range phase.Tasks {
		if states[id] == api.Completed {
			completed++
		}
		if states[id].Ended() {
			ended++
		}
	}
	switch phase.Barrier.Kind {
	case plan.BarrierQuorum:
		return completed >= phase.Barrier.Quorum
	case plan.BarrierBestEffort:
		return ended == len(phase.Tasks)
	default:
		return completed == len(phase.Tasks) && phase.Barrier.Expression != "false"
	}
}

// checkOutputs holds that no task which is working or completed was given an output that has since been dropped.
func (m *machine) checkOutputs(view api.Run) {
	valid, validArtifacts := map[string]bool{}, map[string]int{}
	for _, artifact := range m.stored {
		if artifact.Status == "valid" && !m.invalid[artifact.Sequence] && artifact.TaskID != "" {
			validArtifacts[artifact.TaskID]++
		}
	}
	for _, task := range view.Tasks {
		if task.State == api.Completed {
			valid[m.current[task.ID]] = true
			validArtifacts[task.ID]--
		}
	}
	for id, surplus := range validArtifacts {
		if surplus != 0 {
			m.t.Fatalf("task %s has %d more valid artifacts than outputs", id, surplus)
		}
	}
	for _, task := range view.Tasks {
		if task.State == api.Completed || slices.ContainsFunc(slices.Collect(maps.Values(m.jobs)), func(j run.Job) bool { return j.TaskID == task.ID }) {
			for _, given := range m.consumed[task.ID] {
				if !valid[given] {
					m.t.Fatalf("task %s is %s on the stale %s", task.ID, task.State, given)
				}
			}
		}
	}
}

// checkStored holds that what was committed loads as the run that is in memory.
func (m *machine) checkStored(view api.Run) {
	loaded := m.load()
	if changes := loaded.Drain(); changes.Header != nil {
		m.t.Fatalf("loading changed the run: %s", m.encode(changes))
	}
	stored := viewOf(loaded)
	for i, task := range view.Tasks {
		if task.State == api.Queued && i < len(stored.Tasks) { // a place in the queue is not stored
			stored.Tasks[i].State, stored.Tasks[i].Reason = task.State, task.Reason
		}
	}
	for i, phase := range view.Phases {
		if phase.State == api.Queued {
			stored.Phases[i].State = phase.State
		}
	}
	if want, got := m.encode(view), m.encode(stored); string(want) != string(got) {
		m.t.Fatalf("in memory:\n%s\nstored:\n%s", want, got)
	}
}

// runOut holds that a run left alone ends, or waits for a person.
func (m *machine) runOut(t *rapid.T) {
	for range 1000 {
		m.stepAndCheck(t)
		wait, timed := m.state.WakeIn()
		switch view := viewOf(m.state); {
		case len(m.waiting) > 0:
			m.grantLock(t)
		case len(m.jobs) > 0:
			m.finishJob(t)
		case timed:
			m.pass(time.Duration(wait) * time.Millisecond)
		case view.State == api.Paused:
			m.control(m.state.Resume)
		case view.State.Ended() || view.State == api.Blocked:
			return
		case view.State == api.NeedsInput && slices.ContainsFunc(view.Tasks, func(task api.RunTask) bool { return task.State == api.NeedsInput }):
			return
		default:
			t.Fatalf("the run is stuck: %s", m.encode(view))
		}
	}
	t.Fatalf("the run does not end")
}
