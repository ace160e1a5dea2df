package tui_test

import (
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// held starts a run whose one task waits for its model.
func held(t *testing.T, h *harness.Reeve, name string) (string, *mockmodel.Hold) {
	hold := mockmodel.NewHold()
	id := h.StartRun(harness.Plan(harness.Agent("job", h.Model.Script(done.After(hold)).Marker).With("mode", "read")).With("name", name))
	harness.Await(t, hold.Arrived)
	return id, hold
}

func TestPauseResumeAndStopActOnTheRunThatWasNamed(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	older, _ := held(t, h, "older")
	newer, _ := held(t, h, "newer")
	named := small
	named.args = []string{"watch", older}
	term := open(t, h, named).see("Tasks older", "p pause").press("p").see("p resume")
	h.GetRun(older).Want(api.Paused)
	term.press("p").see("p pause").press("s").see("Stop older?").press(enter, "n").lose("Stop older?")
	harness.Equal(t, h.GetRun(older).State.Ended(), false)
	term.press("s", "y").see("Stopped").lose("p pause")
	h.GetRun(older).Want(api.Stopped)
	h.GetRun(newer).Want(api.Working)

	h.Do(h.Request("DELETE", "/workflow/"+older, nil)).OK()
	term.see("Tasks newer").lose("older")
}

func TestRetryLeavesTheEarlierAttemptInReach(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	script := h.Model.Sequence(mockmodel.Fail(400, "the first try broke"), done)
	run := h.Run(harness.Plan(harness.Agent("job", script.Marker))).Want(api.Failed)
	term := open(t, h, small).press("2").see("the first try broke", "r retry").press("r").see("All done.", "attempt 2 of 2")
	h.Wait(run.ID).Want(api.Completed)
	term.press("4z[").see("attempt 1 of 2", "the first try broke").lose("All done.").press("]").see("All done.")
}

func TestAFailedCheckShowsWhatItPrinted(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	h.WriteFile("check", "#!/bin/sh\ntest -e fixed || { echo 42 tests failed; false; }\n")
	run := h.Run(harness.Plan(harness.Check("test", "./check"))).Want(api.Failed)
	term := open(t, h, small).press("4z").see("42 tests failed")
	h.WriteFile("fixed", "")
	term.press("R").see("✓ completed")
	h.Wait(run.ID).Want(api.Completed)
}

func TestABlockedRunIsVerifiedAgainAndAccepted(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	auditing, verdict := mockmodel.NewHold(), mockmodel.Verdict{"good": "fail"}.Turn()
	inspect := mockmodel.Inspect()
	inspect.Text = "Let me look."
	again := inspect
	again.Text = "Looking again."
	h.Model.Sequence(inspect, verdict, again, verdict.After(auditing)).AsAuditor()
	run := h.Run(harness.Plan(harness.Agent("job", "Work")).With("contract", M{"criteria": []M{{"id": "good", "text": "It is good"}}, "maxRepairs": 0})).Want(api.Blocked)
	term := open(t, h, large).see("✗ It is good", "v verify").press("2G").see("Let me look.")
	term.press("v").see("Looking again.", "attempt 2 of 2")
	auditing.Release()
	term.see("round 2", "A accept").press("A", enter, "fine by me", enter).see("Receipt  accepted")
	harness.Equal(t, h.GetRun(run.ID).Receipt.Reason, "fine by me")
}
