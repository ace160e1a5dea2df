package inbox_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func delegate(child *mockmodel.Script) mockmodel.Turn {
	return mockmodel.Use("task", M{"description": "Help", "prompt": child.Marker, "subagent_type": "general"})
}

func TestARequestNamesItsToolPart(t *testing.T) {
	eachKind(t, func(t *testing.T, h *harness.Reeve, k kind, w work, request api.Request) {
		item := h.Get(k.route).OK()
		harness.Equal(t, item.Strings("#.id"), []string{request.ID})
		harness.Equal(t, []any{request.ID[:4], request.Kind, request.RunID}, []any{k.idPrefix, k.name, w.runID})
		harness.Equal(t, item.Str("0.sessionID"), request.SessionID)
		harness.Equal(t, item.Get("0.tool").Raw, harness.JSON(t, request.Tool))
		harness.Equal(t, h.Command(api.CommandInteractionGet, M{"requestID": request.ID}).OK().Get("@this").Raw, harness.JSON(t, request))

		part := fmt.Sprintf(`#(info.id==%q).parts.#(id==%q).state.status`, request.Tool.MessageID, request.Tool.CallID)
		messages := "/session/" + request.SessionID + "/message"
		harness.Equal(t, h.Get(messages).OK().Str(part), "running")
		if w.runID != "" {
			task := h.GetRun(w.runID).Want(api.NeedsInput).Task("a")
			harness.Equal(t, []any{task.State, task.ID, task.SessionID}, []any{api.NeedsInput, request.TaskID, request.SessionID})
		}

		harness.Equal(t, h.Post(k.reply(request.ID), k.valid).OK().Get("@this").Raw, "true")
		w.finish()
		harness.Equal(t, h.Get(messages).OK().Str(part), "completed")
		harness.Equal(t, h.Get(k.route).OK().Get("@this").Raw, "[]")
	})
}

func TestTheListsHoldEverySessionsRequestOldestFirst(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, askMode)
	asker := h.Model.Script(bash(count), done)
	worktree := harness.Plan(harness.Agent("a", asker.Marker)).With("workspace", M{"mode": "per-run-worktree"})
	var opened []string
	for _, start := range []func(){
		func() { inSession(h, "build", bash(count)) },
		func() { inSession(h, "build", questionKind.turn) },
		func() { h.StartRun(worktree) },
		func() { h.StartRun(harness.Plan(M{"kind": "human", "id": "gate", "title": "Go?", "prompt": "Go?"})) },
		func() { inSession(h, "build", delegate(asker)) },
		func() { inSession(h, "build", reviewKind.turn) },
		func() { inRun(h, "build", delegate(asker)) },
	} {
		start()
		now := ids(h.AwaitRequests(len(opened) + 1))
		harness.Equal(t, slices.Equal(now[:len(opened)], opened), true)
		opened = now
	}

	for name, want := range map[api.RequestKind][]string{
		api.RequestPermission: {opened[0], opened[2], opened[4], opened[6]},
		api.RequestQuestion:   {opened[1]}, api.RequestGate: {opened[3]}, api.RequestPlanReview: {opened[5]},
	} {
		harness.Equal(t, h.Command(api.CommandInteractionList, M{"kind": name}).OK().Strings("requests.#.id"), want)
		if at := slices.IndexFunc(kinds, func(k kind) bool { return k.name == name }); at >= 0 {
			harness.Equal(t, h.Get(kinds[at].route).OK().Strings("#.id"), want)
		}
	}
	h.Command(api.CommandInteractionList, M{"kind": "riddle"}).Fails(400, api.BadRequest)

	child := h.Requests()[6]
	task := h.GetRun(child.RunID).Task("a")
	harness.Equal(t, []any{task.State, task.ID}, []any{api.NeedsInput, child.TaskID})
	harness.Equal(t, h.Get("/session/"+child.SessionID).OK().Str("parentID"), task.SessionID)
	h.Permit(child.ID, api.ReplyOnce).OK()
	ended(h, child.RunID).Want(api.Completed)
	harness.Equal(t, ids(h.Requests()), opened[:6])
}

func TestATaskNeedsInputUntilItsLastChildIsAnswered(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".env": "private"})
	hold := mockmodel.NewHold()
	child := M{"description": "Look", "prompt": h.Model.Script(read(".env"), done.After(hold)).Marker, "subagent_type": "explore"}
	w := inRun(h, "build", mockmodel.Use("task", child).And("task", child))

	for i, request := range h.AwaitRequests(2) {
		h.Permit(request.ID, api.ReplyOnce).OK()
		harness.Equal(t, h.GetRun(w.runID).Task("a").State, []api.State{api.NeedsInput, api.Working}[i])
	}
	hold.Release()
	w.finish()
}

func TestASessionAsksOneThingAtATime(t *testing.T) {
	eachPlace(t, func(t *testing.T, start starter) {
		h := harness.Start(t, harness.Files{"a.key": "a", "b.key": "b", "c.key": "c"})
		events := h.Events("")
		w := start(h, "build", read("a.key").And("read", M{"filePath": "b.key"}).And("read", M{"filePath": "c.key"}))
		for range 3 {
			h.Permit(events.UntilType(api.FramePermissionAsked).Get("id").Str, api.ReplyOnce).OK()
			next := events.Until(func(f harness.Frame) bool { return strings.HasPrefix(f.Type, "permission.") })
			harness.Equal(t, next.Type, api.FramePermissionReplied)
		}
		harness.Equal(t, w.finish(), []string{"1: a", "1: b", "1: c"})
	})
}

func TestAListThatIsTooLargeNamesEveryRequest(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	events := h.Events("")
	var opened []string
	for range 20 {
		inSession(h, "plan", propose(long(30_000)))
		opened = append(opened, events.UntilType(api.FrameReviewAsked).Get("id").Str)
	}

	harness.Equal(t, h.Get("/plan-review").Fails(413, api.ListTooLarge).Strings("data.ids"), opened)
	harness.Equal(t, h.Command(api.CommandInteractionList, nil).Fails(413, api.ListTooLarge).Strings("data.ids"), opened)
	h.Get("/permission").OK()
	for _, id := range opened[:3] {
		harness.Equal(t, h.Command(api.CommandInteractionGet, M{"requestID": id}).OK().Str("review.markdown") == long(30_000), true)
		h.Post(reviewKind.reply(id), reviewKind.valid).OK()
	}
	harness.Equal(t, h.Get("/plan-review").OK().Strings("#.id"), opened[3:])
}

func TestEveryWrongIDGetsTheSameAnswer(t *testing.T) {
	eachKind(t, func(t *testing.T, h *harness.Reeve, k kind, w work, request api.Request) {
		folder := h.NewRepo("other", harness.Files{"a": ""})
		h.AddProject(folder)
		other := h.WithProject(folder)
		h.StartRun(harness.Plan(M{"kind": "human", "id": "gate", "title": "Go?", "prompt": "Go?"}))
		gate := h.AwaitRequests(2)[1]

		want := h.Post(k.reply(k.idPrefix+"unknown"), k.valid).Fails(404, api.NotFound).Body
		same := func(answer *harness.Response) {
			t.Helper()
			harness.Equal(t, answer.Fails(404, api.NotFound).Body, want)
		}
		same(h.Post(k.reply(gate.ID), k.valid))
		same(other.Post(k.reply(request.ID), k.valid))
		same(other.Command(api.CommandInteractionGet, M{"requestID": request.ID}))
		for _, wrong := range kinds {
			if wrong.name != k.name {
				same(h.Post(wrong.reply(request.ID), wrong.valid))
			}
		}
		if k.name != api.RequestQuestion {
			same(h.Post("/question/"+request.ID+"/reject", nil))
		}
		harness.Equal(t, other.Get(k.route).OK().Int("#")+len(other.Requests()), 0)

		h.Post(k.reply(request.ID), k.valid).OK()
		same(h.Post(k.reply(request.ID), k.valid))
		same(h.Command(api.CommandInteractionGet, M{"requestID": request.ID}))
		w.finish()
	})
}

// framesAbout lists what a stream has said of a request, with the closing frames' other members.
func framesAbout(t *testing.T, events *harness.Stream, request api.Request) (frames []string) {
	t.Helper()
	for _, frame := range events.Seen {
		if frame.Get("id").Str != request.ID && frame.Get("requestID").Str != request.ID {
			continue
		}
		if frame.ID == "" {
			t.Errorf("%s has no id", frame.Type)
		}
		var members M
		harness.Must(t, json.Unmarshal([]byte(frame.Data.Get("properties").Raw), &members))
		if !strings.HasPrefix(frame.Type, "server.") {
			harness.Equal(t, members["sessionID"], any(request.SessionID))
		}
		delete(members, "sessionID")
		delete(members, "requestID")
		if members["id"] != nil {
			frames = append(frames, frame.Type)
		} else {
			frames = append(frames, frame.Type+" "+harness.JSON(t, members))
		}
	}
	return frames
}

func TestARequestOpensAndClosesOnceOnTheStream(t *testing.T) {
	eachPlace(t, func(t *testing.T, start starter) {
		h := harness.Start(t)
		for _, k := range kinds {
			for cause, closing := range map[api.Cause]string{api.CauseUser: k.answered, api.CauseCancelled: k.unanswered} {
				hold := mockmodel.NewHold()
				w := start(h, k.agent, k.turn.After(hold))
				streams := []*harness.Stream{h.Events(""), h.Events(w.runID)}
				hold.Release()
				request := h.AwaitRequest()
				item := h.Get(k.route).OK().Get("0").Raw
				h.Post(k.reply(request.ID), k.wrong).Fails(400, api.BadRequest)

				if cause == api.CauseUser {
					h.Post(k.reply(request.ID), k.valid).OK()
					w.finish()
				} else {
					w.cancel()
				}

				for _, events := range streams {
					asked := string(k.name) + ".asked"
					harness.Equal(t, events.UntilType(asked).Data.Get("properties").Raw, item)
					harness.Equal(t, events.Next().Data.Get("properties").Raw, harness.JSON(t, request))
					events.UntilType(api.FrameRequestClosed)
					harness.Equal(t, framesAbout(t, events, request), []string{
						asked, "server.request", closing, "server.request.closed " + harness.JSON(t, M{"kind": k.name, "cause": cause}),
					})
				}
			}
		}
	})
}

func TestAStreamHearsOnlyOfItsOwnRunAndProject(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	folder := h.NewRepo("other", harness.Files{"a": ""})
	h.AddProject(folder)
	other, hold := h.WithProject(folder), mockmodel.NewHold()
	late := h.Model.Script(bash(count).After(hold))
	here, there := h.StartRun(harness.Plan(harness.Agent("a", late.Marker))), other.StartRun(harness.Plan(harness.Agent("a", late.Marker)))
	ofRun, ofProject := h.Events(here), other.Events("")

	inSession(h, "build", bash(count))
	h.AwaitRequest()
	hold.Release()

	harness.Equal(t, ofRun.UntilType(api.FrameRequest).Get("runID").Str, here)
	harness.Equal(t, ofProject.UntilType(api.FrameRequest).Get("runID").Str, there)
}
