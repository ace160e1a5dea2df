// Package inbox_test has a mock model stop for a person in a real daemon, and answers
// as any REST client would.
package inbox_test

import (
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

type M = harness.M

const (
	askMode  = harness.Config("permission: ask")
	rejected = "The user rejected this call."
	// count is a command that asks, and leaves a line in the file "count" each time it runs.
	count = "echo ran >> count"
)

var (
	done = mockmodel.Say("done")
	bash = mockmodel.Bash
)

func read(path string) mockmodel.Turn { return mockmodel.Use("read", M{"filePath": path}) }

func write(path, content string) mockmodel.Turn {
	return mockmodel.Use("write", M{"filePath": path, "content": content})
}

func ask(questions ...M) mockmodel.Turn { return mockmodel.Use("question", M{"questions": questions}) }

func question(text string, labels ...string) M {
	options := []M{}
	for _, label := range labels {
		options = append(options, M{"label": label, "description": "About " + label})
	}
	return M{"question": text, "header": "Choice", "options": options}
}

func propose(markdown string) mockmodel.Turn {
	return mockmodel.Use("plan_review", M{"markdown": markdown})
}

// kind is one of the requests that a session can open.
type kind struct {
	name         api.RequestKind
	route        string
	idPrefix     string
	agent        string // a profile that may ask it, in a run too
	turn         mockmodel.Turn
	valid, wrong M // wrong is refused with 400
	// answered and unanswered are the closing frames, less sessionID and requestID.
	answered, unanswered string
}

var (
	permissionKind = kind{
		api.RequestPermission, "/permission", "per_", "build", bash(count), M{"reply": "once"}, M{"reply": "maybe"},
		`permission.replied {"cause":"user","reply":"once"}`, `permission.replied {"cause":"cancelled","reply":"reject"}`,
	}
	questionKind = kind{
		api.RequestQuestion, "/question", "que_", "build", ask(question("Which?", "a", "b")), M{"answers": [][]string{{"a"}}}, M{"answers": [][]string{{"a", "b"}}},
		`question.replied {"answers":[["a"]]}`, `question.rejected {"cause":"cancelled"}`,
	}
	reviewKind = kind{
		api.RequestPlanReview, "/plan-review", "plr_", "plan", propose("# Plan"), M{"action": "accept"}, M{"action": "edit"},
		`plan_review.replied {"action":"accept","cause":"user"}`, `plan_review.replied {"action":"close","cause":"cancelled"}`,
	}
	kinds = []kind{permissionKind, questionKind, reviewKind}
)

func (k kind) reply(id string) string { return k.route + "/" + id + "/reply" }

// work is a scripted turn, in a run's one task or in a standalone session.
type work struct {
	*mockmodel.Script
	h *harness.Reeve
	// One of these is set.
	runID, sessionID string
}

// A starter begins work as a profile. The turns are followed by a final reply.
type starter func(h *harness.Reeve, agent string, turns ...mockmodel.Turn) work

func inRun(h *harness.Reeve, agent string, turns ...mockmodel.Turn) work {
	script := h.Model.Script(append(turns, done)...)
	return work{Script: script, h: h, runID: h.StartRun(harness.Plan(harness.Agent("a", script.Marker).With("agent", agent)))}
}

func inSession(h *harness.Reeve, agent string, turns ...mockmodel.Turn) work {
	return work{h: h, sessionID: h.Post("/session", M{"agent": agent}).OK().Str("id")}.prompt(turns...)
}

// prompt begins another turn of a standalone session.
func (w work) prompt(turns ...mockmodel.Turn) work {
	w.Script = w.h.Model.Script(append(turns, done)...)
	w.h.Post("/session/"+w.sessionID+"/prompt_async", M{"parts": []M{{"type": "text", "text": w.Marker}}})
	return w
}

// finish waits for the work to succeed, and returns every tool result that the model got.
func (w work) finish() []string {
	if w.runID != "" {
		ended(w.h, w.runID).Want(api.Completed)
	} else {
		events := w.h.Events("")
		defer events.Close()
		for w.h.Get("/session/status").OK().Get(w.sessionID).Exists() {
			events.UntilType("session.idle")
		}
	}
	return w.Last().ToolResults()
}

func (w work) cancel() {
	if w.runID != "" {
		w.h.Post("/workflow/"+w.runID+"/stop", M{}).OK()
	} else {
		w.h.Post("/session/"+w.sessionID+"/abort", nil).OK()
	}
}

func ended(h *harness.Reeve, runID string) *harness.Run {
	return h.WaitFor(runID, func(r *harness.Run) bool { return r.State.Ended() })
}

// eachPlace makes t parallel, and runs a subtest for a run's task and for a standalone session.
func eachPlace(t *testing.T, test func(t *testing.T, start starter)) {
	t.Parallel()
	for name, start := range map[string]starter{"run": inRun, "session": inSession} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start)
		})
	}
}

// eachKind runs a subtest for each kind in each place, once its request is open.
func eachKind(t *testing.T, test func(t *testing.T, h *harness.Reeve, k kind, w work, request api.Request)) {
	eachPlace(t, func(t *testing.T, start starter) {
		for _, k := range kinds {
			t.Run(string(k.name), func(t *testing.T) {
				t.Parallel()
				h := harness.Start(t)
				w := start(h, k.agent, k.turn)
				test(t, h, k, w, h.AwaitRequest())
			})
		}
	})
}

func crash(h *harness.Reeve) {
	h.Kill()
	h.WaitGone()
	h.Serve()
}

func ids(requests []api.Request) (all []string) {
	for _, request := range requests {
		all = append(all, request.ID)
	}
	return all
}

func long(n int) string { return strings.Repeat("é", n) }
