package run_test

import (
	"slices"
	"testing"

	"reeve/host/run"
	"reeve/schema/api"
)

func TestAMessageThatRacesTheEndOfItsJobResumesTheAttempt(t *testing.T) {
	w := newWorld(t, []byte(`{"name":"n","objective":"o","tasks":[{"kind":"agent","id":"a","title":"A","prompt":"p"}]}`), 1)
	w.step()
	first, late := w.jobs[1], run.Message{Actor: "me", Text: "wait"}
	w.state.Unheard(first.Ticket, 0)
	if err := w.state.Steer("a", late); err != nil {
		t.Fatal(err)
	}
	w.end(first, value(`"early"`))
	w.step()

	again := w.jobs[first.Ticket]
	if got := w.state.Unheard(again.Ticket, 0); !again.Resume || again.SessionID != first.SessionID || !slices.Equal(got, []run.Message{late}) {
		t.Fatalf("the next job is %+v, and is handed %v", again, got)
	}
	w.end(again, value(`"heeded"`))
	w.step()
	if task := viewOf(w.state).Tasks[0]; task.State != api.Completed || task.Attempt != 1 {
		t.Errorf("the task is %+v", task)
	}
}
