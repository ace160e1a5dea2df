package view_test

import (
	"strings"
	"testing"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/schema/plan"
)

func TestProgress(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	progress := view.NewProgress(term.New(&out), api.Run{RunInfo: api.RunInfo{ID: "wf_run_1"}, Tasks: []api.RunTask{{Label: "build", Title: "Build it"}, {Label: "ship", Title: "Ship it?"}}})
	show := func(at int64, kind string, data api.EventData) {
		progress.Show(api.Event{CreatedAt: at, Type: kind, Data: data})
	}
	show(0, api.EventRunUpdated, api.EventData{State: api.Working})
	show(0, api.EventTaskUpdated, api.EventData{TaskID: "build", State: api.Working, Attempt: new(1)})
	progress.Show(api.Event{CreatedAt: 1000, Type: api.EventTaskRetrying, Summary: "Task build failed: 503", Data: api.EventData{TaskID: "build", RetryAt: 3000}})
	show(3000, api.EventTaskUpdated, api.EventData{TaskID: "build", State: api.Working, Attempt: new(2)})
	show(4000, api.EventRunUpdated, api.EventData{State: api.Paused, Actor: "ci"})
	show(5440, api.EventTaskUpdated, api.EventData{TaskID: "build", State: api.Completed})
	show(61_000, api.EventRunUpdated, api.EventData{State: api.Queued})
	show(61_000, api.EventTaskUpdated, api.EventData{TaskID: "ship", State: api.NeedsInput})
	show(3_700_000, api.EventTaskUpdated, api.EventData{TaskID: "ship", State: api.Failed, FailureClass: plan.FailUserInput, Reason: "no\nnot today"})
	want := `
   0:00  ▸ build      Build it
   0:01  ↻ build      failed: 503 · next attempt in 2s
   0:03  ▸ build      Build it (attempt 2)
   0:04  – (run)      paused · ci
           reeve resume wf_run_1
   0:05  ✓ build      done in 2.4s
   1:01  ▸ (run)      resumed
   1:01  ? ship       waits for a person · Ship it?
1:01:40  ✗ ship       failed (user input): no
                      not today
`
	if got := "\n" + out.String(); got != want {
		t.Errorf("got%swant%s", got, want)
	}
}
