package acp_test

import (
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func TestAMessageBecomesAFurtherPrompt(t *testing.T) {
	t.Parallel()
	h := start(t, harness.Config("permission: ask"))
	long := turn{ask(command("touch y"))}
	for range 60 { // more than a recap holds
		step := call("read")
		long = append(long, report(step, "pending"), finish(step, "completed", strings.Repeat("x", 2000)))
	}
	s := h.script(turn{ask(command("touch x")), say("first")}, append(long, say("second")), turn{ask(command("touch z")), say("third")}, turn{say("fourth")})
	id := h.StartRun(s.plan())
	for _, message := range []string{"use tabs", "and commas", "and full stops"} {
		request := h.AwaitRequest()
		h.Command(api.CommandWorkflowSteer, M{"runID": id, "taskID": "a", "message": message}).OK()
		h.Permit(request.ID, api.ReplyOnce).OK()
	}

	run := h.WaitFor(id, func(r *harness.Run) bool { return r.State.Ended() }).Want(api.Completed)
	harness.Equal(t, run.Output("a"), "fourth")
	prompts := s.told("prompt")
	harness.Contains(t, prompts[1], "first", "# The user's message\n\nuse tabs")
	harness.Contains(t, prompts[3], "left out", "and commas", "# The user's message\n\nand full stops")
	harness.Equal(t, strings.Count(prompts[3], "use tabs"), 1)
}
