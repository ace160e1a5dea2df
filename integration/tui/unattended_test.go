package tui_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func comeBackIn(seconds int) mockmodel.Turn {
	return mockmodel.Turn{Status: 429, Text: "slow down", RetryAfter: seconds}
}

func until(retryAt int64) string {
	return "parked until " + time.UnixMilli(retryAt).Format(time.TimeOnly)
}

func TestARunThroughSetUpSteeringAndAnOutage(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("model_retries: 1"))
	preparing, thinking := h.WriteFile(".git/hold", ""), mockmodel.NewHold()
	commit(h, "prepare", "#!/bin/sh\nwhile [ -e "+preparing+" ]; do sleep 0.05; done\n")
	// The short waits are tried again with no event. The last failure names no time, which means a minute.
	script := h.Model.Sequence(mockmodel.Inspect().After(thinking), comeBackIn(1), comeBackIn(1), mockmodel.Fail(503, "the roof fell in"), done)
	h.Model.Sequence(mockmodel.Inspect(), comeBackIn(3600), mockmodel.Pass("good").Turn()).AsAuditor()
	plan := harness.Plan(harness.Agent("job", "{{params.bug}} "+script.Marker)).With("params", M{"bug": M{"description": "What is wrong"}}).
		With("workspace", M{"mode": "per-run-worktree", "setup": "./prepare"}).With("contract", M{"criteria": []M{{"id": "good", "text": "It is good"}}})
	id := h.Post("/workflow/start", M{"plan": plan, "params": M{"bug": "no\x1b[2J login"}}).OK().Str("run.id")
	term := open(t, h, large).see("set-up", "▸ Preparing the worktree: ./prepare", `bug="no\x1b[2J login"`, "Parameters")
	harness.Must(t, os.Remove(preparing))
	harness.Await(t, thinking.Arrived)

	term.lose("set-up").see("t steer").press("t").see("Steer job").press("mind the API\x1b[200~\u202e\x1b[201~", enter).see("1 message for its next model call")
	thinking.Release()
	term.see("Message from cli", `mind the API\u202e`).lose("for its next model call")

	harness.Eventually(t, "the last failure", func() bool { return len(script.Requests()) == 4 && h.GetRun(id).Task("job").Parked })
	harness.Contains(t, script.Last().LastMessage(), "mind the API")
	term.see("‖ "+until(h.GetRun(id).Task("job").RetryAt), "the roof fell in", "Task job is parked until", "r try now")
	term.until("a parked row", regexp.MustCompile(`‖ job .* parked`).MatchString).press("r")

	auditAt := h.WaitFor(id, func(run *harness.Run) bool { return run.AuditRetryAt > 0 }).AuditRetryAt
	term.see("‖ (audit)").press("2G").see("‖ "+until(auditAt), "The audit is parked until", "r try now").press("r").see("Receipt  verified")
}

func TestAChangeOfModelIsInTheTranscript(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	script := h.Model.Sequence(mockmodel.Turn{Status: 429, Code: "insufficient_quota", Text: "no credit"}, done.After(hold))
	id := h.StartRun(harness.Plan(harness.Agent("job", script.Marker).With("model", []string{"mock/first", "mock/spare"})))
	live := open(t, h, large).see("▸ working")
	hold.Release()
	h.Wait(id).Want(api.Completed)
	for _, term := range []*terminal{live, open(t, h, large)} {
		term.until("the notice above the reply", regexp.MustCompile(`(?s)↻ mock/spare answers in place of mock/first.*All done\..* mock/spare ─`).MatchString)
	}
}
