package agents_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func steer(h *harness.Reeve, runID, taskID, message string) *harness.Response {
	return h.Command(api.CommandWorkflowSteer, M{"runID": runID, "taskID": taskID, "message": message})
}

// flow lists who speaks in a request after its prompt, and the first line of what the user says.
func flow(request mockmodel.Request) (said []string) {
	for _, message := range request.Messages[1:] {
		if line, _, _ := strings.Cut(message.Content, "\n"); message.Role == "user" {
			said = append(said, line)
		} else {
			said = append(said, message.Role)
		}
	}
	return said
}

func TestMessagesArriveInOrderAtTheNextCall(t *testing.T) {
	t.Parallel()
	h := startWithEngine(t)
	for engine, answer := range map[string]string{"native": "done", "plain": "plain: done"} {
		hold := mockmodel.NewHold()
		script := h.Model.Sequence(read("README.md").And("glob", M{"pattern": "*"}).After(hold), read("README.md"), mockmodel.Say("done"))
		id := h.StartRun(harness.Plan(harness.Agent("a", script.Marker).With("engine", engine)))
		harness.Await(t, hold.Arrived)

		steer(h, id, "a", "use tabs").OK()
		harness.Contains(t, h.CLI("steer", id, "a", "key "+harness.APIKey).Want(0).Stdout, "Steered a")
		hold.Release()

		run := h.Wait(id).Want(api.Completed)
		harness.Equal(t, run.Output("a"), answer)
		requests := script.Requests()
		harness.Equal(t, len(requests), 3)
		harness.Equal(t, flow(requests[2]), []string{"assistant", "tool", "tool", "use tabs", "key [REDACTED]", "assistant", "tool"})
		harness.Equal(t, requests[1].Messages, requests[2].Messages[:6])
		harness.Equal(t, requests[2].System, requests[0].System)

		messages := h.Get("/session/" + run.Task("a").SessionID + "/message").OK()
		harness.Equal(t, messages.Strings("#.info.role"), []string{"user", "assistant", "user", "user", "assistant", "assistant"})
		harness.Equal(t, messages.Str("2.parts.0.text"), "use tabs")
		events := h.Get("/workflow/" + id + "/events").OK()
		actors := events.Strings(`#(type=="workflow.task.steered")#.data.actor`)
		slices.Sort(actors)
		harness.Equal(t, slices.Sorted(slices.Values(messages.Strings("#.info.actor"))), actors)
		harness.Equal(t, len(slices.Compact(actors)), 2)
		harness.Lacks(t, events.Get("@this").Raw, "use tabs")
	}
}

func TestAMessageDuringTheLastReplyKeepsTheTurnGoing(t *testing.T) {
	t.Parallel()
	h := startWithEngine(t)
	for engine, answer := range map[string]string{"native": "second", "plain": "plain: second"} {
		hold := mockmodel.NewHold()
		script := h.Model.Sequence(mockmodel.Say("first").After(hold), mockmodel.Say("second"))
		id := h.StartRun(harness.Plan(harness.Agent("a", script.Marker).With("engine", engine)))
		harness.Await(t, hold.Arrived)
		steer(h, id, "a", "one more thing").OK()
		hold.Release()

		harness.Equal(t, h.Wait(id).Want(api.Completed).Output("a"), answer)
		harness.Equal(t, flow(script.Last()), []string{"assistant", "one more thing"})
	}
}

func TestAMessageIsDeliveredOnceThroughCrashes(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	script := h.Model.Sequence(mockmodel.Say("done").After(hold))
	id := h.StartRun(planOf(script))
	for _, message := range []string{"one", "two"} {
		harness.Await(t, hold.Arrived)
		steer(h, id, "a", message).OK()
		h.Kill()
		h.Serve()
	}
	hold.Release()

	h.Wait(id).Want(api.Completed)
	harness.Equal(t, flow(script.Last()), []string{"one", "two"})
}

func TestAMessageOutlastsASummary(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"big": strings.Repeat("bulk ", 100)})
	hold, big := mockmodel.NewHold(), read("big")
	script := h.Model.Sequence(big.After(hold), big, big, big, big, tooLong, tooLong, mockmodel.Say("THE SUMMARY"), mockmodel.Say("done"))
	id := h.StartRun(planOf(script))
	harness.Await(t, hold.Arrived)
	steer(h, id, "a", "use tabs").OK()
	hold.Release()

	h.Wait(id).Want(api.Completed)
	harness.Contains(t, script.Last().Messages[1].Content, "THE SUMMARY")
	harness.Equal(t, flow(script.Last())[1:], []string{"use tabs", "assistant", "tool"})
}

func TestAMessageWaitsForAnAnswerAndPassesASubAgentBy(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("permission: ask"))
	child := h.Model.Script(mockmodel.Bash("touch x"), mockmodel.Say("touched"))
	parent := h.Model.Sequence(mockmodel.Use("task", M{"description": "Touch", "prompt": child.Marker, "subagent_type": "general"}), mockmodel.Say("done"))
	id := h.StartRun(planOf(parent))
	request := h.AwaitRequest()
	steer(h, id, "a", "use tabs").OK()
	h.Permit(request.ID, api.ReplyOnce).OK()

	ended := h.WaitFor(id, func(r *harness.Run) bool { return r.State.Ended() })
	ended.Want(api.Completed)
	harness.Equal(t, flow(child.Last()), []string{"assistant", "tool"})
	harness.Equal(t, flow(parent.Last()), []string{"assistant", "tool", "use tabs"})
}

func TestAMessageReachesTheNextAttemptAndCostsNoRepairTurn(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	script := h.Model.Sequence(mockmodel.Fail(400, "no").After(hold), mockmodel.Say("words"), mockmodel.Say(`{"n": 1}`))
	id := h.StartRun(harness.Plan(harness.Agent("a", script.Marker).With("output", M{"kind": "json", "schema": M{"type": "object"}})))
	harness.Await(t, hold.Arrived)
	steer(h, id, "a", "use tabs").OK()
	hold.Release()
	h.Wait(id).Want(api.Failed)
	h.Command(api.CommandWorkflowRetry, M{"runID": id, "taskID": "a"}).OK()

	h.Wait(id).Want(api.Completed)
	harness.Equal(t, flow(script.Requests()[1]), []string{"use tabs"})
}

func TestSteeringIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	script := h.Model.Sequence(mockmodel.Say("done").After(hold))
	reader := func(id string) M { return harness.Agent(id, script.Marker).With("mode", "read") }
	id := h.StartRun(harness.Plan(reader("many"), reader("long"), harness.Agent("later", script.Marker, "many"), harness.Check("test", "true", "many")))
	harness.Await(t, hold.Arrived)
	refused := func(task, cause string) {
		t.Helper()
		harness.Contains(t, h.CLI("steer", id, task, "hello").Want(1).Stderr, "cannot steer task "+task, cause)
	}

	refused("later", "it is pending")
	refused("test", "only an agent")
	steer(h, id, "nobody", "hello").Fails(404, api.NotFound)
	harness.Equal(t, steer(h, id, "long", " \n").Status, 400)
	harness.Equal(t, steer(h, id, "long", strings.Repeat("x", 16<<10+1)).Status, 400)
	for range 4 {
		steer(h, id, "long", strings.Repeat("x", 16<<10)).OK()
	}
	refused("long", "64 KiB")
	var sent []string
	for i := range 32 {
		sent = append(sent, fmt.Sprint("message ", i))
		steer(h, id, "many", sent[i]).OK()
	}
	refused("many", "32 messages")
	hold.Release()

	h.Wait(id).Want(api.Completed)
	harness.Equal(t, slices.ContainsFunc(script.Requests(), func(r mockmodel.Request) bool {
		return len(flow(r)) >= len(sent) && slices.Equal(flow(r)[len(flow(r))-len(sent):], sent)
	}), true)
	refused("long", "it is completed")
}

func TestAParkedTaskTakesAMessage(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("model_retries: 1"))
	script := h.Model.Sequence(mockmodel.Turn{Status: 429, Text: "later", RetryAfter: 3600}, mockmodel.Say("done"))
	id := h.StartRun(planOf(script))
	h.WaitFor(id, func(r *harness.Run) bool { return r.Task("a").Parked })
	steer(h, id, "a", "use tabs").OK()
	h.Command(api.CommandWorkflowRetry, M{"runID": id, "taskID": "a"}).OK()

	harness.Equal(t, h.Wait(id).Want(api.Completed).Task("a").Attempt, 1)
	harness.Equal(t, flow(script.Last()), []string{"use tabs"})
}
