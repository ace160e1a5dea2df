package inbox_test

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// interruptions each return once the request that was open is gone.
var interruptions = map[string]func(*harness.Reeve){
	"daemon killed":  crash,
	"daemon stopped": (*harness.Reeve).Restart,
	"engine killed": func(h *harness.Reeve) {
		events := h.Events("")
		defer events.Close()
		h.Process("plugin serve engine native").Signal(syscall.SIGKILL)
		events.UntilType(api.FrameRequestClosed)
	},
}

func TestAResumedAttemptAsksAgainHoweverOftenItIsInterrupted(t *testing.T) {
	t.Parallel()
	for name, interrupt := range interruptions {
		for _, k := range kinds {
			t.Run(name+"/"+string(k.name), func(t *testing.T) {
				t.Parallel()
				h := harness.Start(t)
				w := inRun(h, k.agent, k.turn)
				asked := []api.Request{h.AwaitRequest()}
				for range 3 { // as many as fail an attempt that is not waiting
					interrupt(h)
					request := h.AwaitRequest()
					harness.Equal(t, slices.Contains(ids(asked), request.ID), false)
					harness.Equal(t, []any{request.SessionID, request.Tool}, []any{asked[0].SessionID, asked[0].Tool})
					h.Post(k.reply(asked[len(asked)-1].ID), k.valid).Fails(404, api.NotFound)
					asked = append(asked, request)
				}
				harness.Equal(t, []any{h.GetRun(w.runID).Task("a").State, h.Exists("count")}, []any{api.NeedsInput, false})

				h.Post(k.reply(asked[3].ID), k.valid).OK()

				wantWokenOnce(t, h, k, w)
				harness.Equal(t, h.GetRun(w.runID).Task("a").Attempt, 1)
			})
		}
	}
}

func TestASubAgentOfAResumedAttemptAsksAgain(t *testing.T) {
	t.Parallel()
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t)
			child := h.Model.Script(bash(count), mockmodel.Say("counted"))
			w := inRun(h, "build", delegate(child))
			first := h.AwaitRequest()
			for range 3 {
				interrupt(h)
				harness.Equal(t, h.AwaitRequest().SessionID, first.SessionID)
			}

			h.Permit(h.AwaitRequest().ID, api.ReplyOnce).OK()

			harness.Equal(t, w.finish(), []string{"counted"})
			harness.Equal(t, []any{h.ReadFile("count"), len(child.Requests())}, []any{"ran\n", 2})
		})
	}
}

func TestARestartEndsASessionsRequestAndKeepsAGate(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"daemon killed", "daemon stopped"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t)
			h.StartRun(harness.Plan(M{"kind": "human", "id": "gate", "title": "Go?", "prompt": "Go?"}))
			gate := h.AwaitRequest()
			w := inSession(h, "build", bash(count))
			request := h.AwaitRequests(2)[1]

			interruptions[name](h)

			harness.Equal(t, h.AwaitRequests(1), []api.Request{gate})
			h.Permit(request.ID, api.ReplyOnce).Fails(404, api.NotFound)
			harness.Contains(t, w.prompt().finish()[0], "did not run")
			harness.Equal(t, h.Exists("count"), false)
		})
	}
}

func TestAShutdownAnnouncesThatARequestClosed(t *testing.T) {
	eachPlace(t, func(t *testing.T, start starter) {
		h := harness.Start(t)
		start(h, "build", bash(count))
		request, events := h.AwaitRequest(), h.Events("")

		h.Terminate()

		events.UntilClosed()
		harness.Equal(t, framesAbout(t, events, request), []string{
			`permission.replied {"cause":"restart","reply":"reject"}`, `server.request.closed {"cause":"restart","kind":"permission"}`,
		})
	})
}

func TestAnAbortOpensNoFurtherRequest(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"a.key": "a", "b.key": "b"})
	w := inSession(h, "build", read("a.key").And("read", M{"filePath": "b.key"}))
	h.AwaitRequest()
	events := h.Events("")

	w.cancel()

	next := events.Until(func(f harness.Frame) bool { return f.Type == api.FrameRequest || f.Type == "session.idle" })
	harness.Equal(t, next.Type, "session.idle")
}

func TestTimeCapsStandStillWhileAPersonThinks(t *testing.T) {
	t.Parallel()
	const limit = 3 * time.Second
	h := harness.Start(t)
	inSession(h, "build").finish() // starts the plugins, off the clock
	budget := M{"maxRuntimeMs": limit.Milliseconds()}
	start := func(turns ...mockmodel.Turn) string {
		task := harness.Agent("a", h.Model.Script(turns...).Marker).With("mode", "read")
		return h.StartRun(harness.Plan(task.With("budget", budget)).With("budget", budget))
	}
	quick, endless := start(questionKind.turn, done), start(questionKind.turn, done.After(mockmodel.NewHold()))
	open := h.AwaitRequests(2)

	h.Outlast(limit)

	for _, request := range open {
		h.Post(questionKind.reply(request.ID), questionKind.valid).OK()
	}
	ended(h, quick).Want(api.Completed)
	harness.Equal(t, ended(h, endless).Task("a").FailureClass, plan.FailBudget)
}

func TestTenDismissedQuestionsFailTheTask(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	runID := h.StartRun(harness.Plan(harness.Agent("a", h.Model.Script(questionKind.turn).Marker)))
	for range 10 {
		h.Post("/question/"+h.AwaitRequest().ID+"/reject", nil).OK()
	}
	harness.Equal(t, ended(h, runID).Task("a").FailureClass, plan.FailUserInput)
}
