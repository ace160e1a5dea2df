package run_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/host/run"
	"reeve/schema/api"
	"reeve/schema/plan"
)

func down(provider string, wait time.Duration) run.Down {
	return run.Down{Provider: provider, Wait: wait, LongWait: wait > 5*time.Minute}
}

// meet has a job's model call meet an outage, and ends the job as the runner would.
func (w *world) meet(job run.Job, models ...run.Down) (parked bool, whyNot string) {
	outage := run.Outage{Reason: "it is down", Down: models}
	parked, whyNot = w.state.Outlasts(job.Ticket, outage)
	switch delete(w.jobs, job.Ticket); {
	case parked:
		w.state.Park(job.Ticket, outage)
	case job.Kind == run.AuditJob:
		w.state.AuditEnded(job.Ticket, nil, whyNot+outage.Reason)
	default:
		w.end(job, failure(plan.FailTransient))
	}
	return parked, whyNot
}

// onlyJob steps, and returns the one job that is then running.
func (w *world) onlyJob() (only run.Job) {
	w.t.Helper()
	if w.step(); len(w.jobs) != 1 {
		w.t.Fatalf("%d jobs are running: %s", len(w.jobs), w.encode(viewOf(w.state)))
	}
	for _, only = range w.jobs {
	}
	return only
}

func (w *world) sleep() time.Duration {
	w.step()
	ms, _ := w.state.WakeIn()
	w.pass(time.Duration(ms) * time.Millisecond)
	return time.Duration(ms) * time.Millisecond
}

// oneAgent returns a run whose one task has been answered by the provider "known".
func oneAgent(t *testing.T, taskMembers, planMembers string) *world {
	w := newWorld(t, []byte(`{"name":"n","objective":"o",`+planMembers+`"tasks":[{`+taskMembers+`"kind":"agent","id":"a","title":"A","prompt":"p"}]}`), 1)
	w.state.Answered(w.onlyJob().Ticket, "known", "")
	return w
}

func TestWhichOutagesParkATaskAndForHowLong(t *testing.T) {
	for name, c := range map[string]struct {
		retry  string
		down   []run.Down
		wait   time.Duration // 0: it is not parked
		whyNot string
	}{
		"it has answered":           {down: []run.Down{down("known", 0)}, wait: time.Minute},
		"it names a short wait":     {down: []run.Down{down("known", 20*time.Second)}, wait: 20 * time.Second},
		"it names a tiny wait":      {down: []run.Down{down("known", time.Millisecond)}, wait: time.Second},
		"it never answered":         {down: []run.Down{down("new", 0)}},
		"a stranger's short wait":   {down: []run.Down{down("new", 5*time.Minute)}},
		"a stranger's long wait":    {down: []run.Down{down("new", 6*time.Hour)}, wait: 6 * time.Hour},
		"a wait that is too long":   {down: []run.Down{down("known", 6*time.Hour+time.Second)}, whyNot: "over six hours"},
		"the soonest of a list":     {down: []run.Down{down("new", 9*time.Hour), down("known", 0)}, wait: time.Minute},
		"nothing will come back":    {},
		"it has a retry of its own": {retry: `"retry":{"maxAttempts":1},`, down: []run.Down{down("known", time.Hour)}},
	} {
		w := oneAgent(t, c.retry, "")
		parked, whyNot := w.meet(w.onlyJob(), c.down...)
		if wait := w.sleep(); wait != c.wait || parked != (c.wait > 0) || !strings.Contains(whyNot, c.whyNot) {
			t.Errorf("%s: parked is %t, for %s, because %q", name, parked, wait, whyNot)
		}
	}
}

func TestSixHoursOfProbesCostNothingAndThenTheTaskFails(t *testing.T) {
	w := oneAgent(t, `"timeoutMinutes":1,"budget":{"maxTurns":1},`, `"maxRuntimeMinutes":1,`)
	first, began, events := w.onlyJob(), w.now, len(w.events)
	for job := first; ; {
		if !w.state.Admit(job.Ticket, true) {
			t.Fatalf("a probe was refused after %s", w.now.Sub(began))
		}
		w.pass(20 * time.Second)
		w.step()
		if parked, whyNot := w.meet(job, down("known", 0)); !parked {
			if lasted := w.now.Sub(began); !strings.Contains(whyNot, "six hours") || lasted < 6*time.Hour || lasted > 6*time.Hour+2*time.Minute {
				t.Errorf("it gave up after %s, because %q", lasted, whyNot)
			}
			break
		}
		if w.step(); len(w.held) > 0 {
			t.Fatalf("a parked task holds %v", w.held)
		}
		w.restart(0)
		w.sleep()
		if job = w.onlyJob(); !job.Probe || !job.Resume || job.SessionID != first.SessionID {
			t.Fatalf("the probe is %+v", job)
		}
	}
	if added := w.events[events:]; len(added) != 1 || added[0].Type != api.EventTaskParked {
		t.Errorf("the outage made %d events", len(added))
	}
	w.step()
	if task := viewOf(w.state).Tasks[0]; task.State != api.Failed || task.Attempt != 1 || task.Parked || w.state.ActiveMs != 20_000 {
		t.Errorf("after %d ms of work the task is %+v", w.state.ActiveMs, task)
	}
}

func TestAnAnswerEndsTheOutageAndTheClockGoesOn(t *testing.T) {
	w := oneAgent(t, `"timeoutMinutes":10,`, "")
	for worked := 1; worked <= 2; worked++ {
		w.pass(time.Minute)
		if parked, _ := w.meet(w.onlyJob(), down("known", 5*time.Hour)); !parked {
			t.Fatalf("outage %d did not get six hours of its own", worked)
		}
		w.sleep()
		w.state.Answered(w.onlyJob().Ticket, "known", "")
		if left, _ := w.state.WakeIn(); left != int64(10-worked)*60_000 {
			t.Errorf("after %d minutes of work, %d ms are left", worked, left)
		}
	}
}

func TestAProbeThatNeverEndsTimesOut(t *testing.T) {
	w := oneAgent(t, `"timeoutMinutes":10,`, "")
	w.meet(w.onlyJob(), down("known", 0))
	w.sleep()
	took := w.sleep()
	if w.step(); took != 10*time.Minute || w.state.State != api.Failed {
		t.Errorf("after %s the run is %s", took, w.state.State)
	}
}

func TestAV1TaskWithNoRetryIsParkedInItsFirstAttemptAndOnlyOnce(t *testing.T) {
	for retry, want := range map[string][]bool{"": {true, false}, `"retry":{},`: {false, false, false}} {
		w := newWorld(t, []byte(`{"formatVersion":1,"name":"n","description":"d","objective":"o","finalTaskID":"a","completionCriteria":["done"],"requiredGates":[],
			"phases":[{"id":"p","ordinal":1,"name":"P","barrier":{"kind":"all"},"taskIDs":["a"]}],
			"tasks":[{`+retry+`"id":"a","phaseID":"p","name":"A","kind":"synthesize","prompt":"p","dependsOn":[],"output":{"kind":"text"}}]}`), 1)
		var got []bool
		for range want {
			parked, _ := w.meet(w.onlyJob(), down("new", 4*time.Hour))
			got = append(got, parked)
			w.sleep()
		}
		if !slices.Equal(got, want) || w.state.State != api.Failed {
			t.Errorf("with %q, parked is %v and the run is %s", retry, got, w.state.State)
		}
	}
}

func TestAParkedAuditKeepsItsAttemptForSixHours(t *testing.T) {
	w := oneAgent(t, "", `"contract":{"criteria":[{"id":"c","text":"It is so"}],"maxAuditAttempts":2},`)
	w.end(w.onlyJob(), value(`"done"`))
	look := w.onlyJob().Ticket
	delete(w.jobs, look)
	w.state.LookEnded(look, run.Look{})
	first, began := w.onlyJob(), w.now
	for job := first; w.now.Sub(began) < 6*time.Hour; {
		w.meet(job, down("known", 0))
		w.step()
		w.restart(0)
		w.sleep()
		if job = w.onlyJob(); job.SessionID != first.SessionID || !job.Probe || w.state.Round.AuditAttempts != 1 || w.state.ActiveMs != 0 {
			t.Fatalf("after %s the audit is %+v", w.now.Sub(began), w.state.Round)
		}
	}
	w.meet(w.onlyJob(), down("known", 0))
	w.meet(w.onlyJob(), down("known", 0))
	if w.step(); w.state.State != api.Blocked || !strings.Contains(w.state.Reason, "six hours") {
		t.Errorf("the run is %s: %s", w.state.State, w.state.Reason)
	}
}
