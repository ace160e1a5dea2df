package tui_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

var scale = flag.Int("scale", 1, "multiply the sizes of the large run and the long transcript")

// timeKeys logs how long the screen takes to answer each of two keys that undo each other.
func (term *terminal) timeKeys(key, sign, undo, undone string) {
	var times []time.Duration
	for range 15 {
		for _, press := range [][2]string{{key, sign}, {undo, undone}} {
			began := time.Now()
			term.press(press[0]).see(press[1])
			times = append(times, time.Since(began))
		}
	}
	slices.Sort(times)
	term.t.Logf("key to frame: median %v, worst %v", times[len(times)/2], times[len(times)-1])
}

func TestALargeRun(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("limits: {tasks_per_run: 10000, body_bytes: 16777216}"))
	hold, n := mockmodel.NewHold(), 1000**scale
	quick, slow := h.Model.Script(done), h.Model.Script(done.After(hold))
	var tasks []M
	for i := range n - 1 {
		tasks = append(tasks, harness.Agent(fmt.Sprint("t", i), quick.Marker).With("mode", "read"))
	}
	term := open(t, h, large).see("No runs yet")
	h.StartRun(harness.Plan(append(tasks, harness.Agent("last", slow.Marker).With("mode", "read"))...))
	term.see(fmt.Sprintf("/%d done", n)).press("2g").see("▌✓ t0 ")
	term.timeKeys("G", "Transcript Task last", "g", "Transcript Task t0 ") // while the run works
	for done := 1000; done < n; done += 1000 {
		harness.Eventually(t, "more tasks to end", func() bool { return len(quick.Requests()) >= done })
	}
	term.see(fmt.Sprintf("%d/%d done", n-1, n))
	term.timeKeys("G", "▌▸ last", "g", "▌✓ t0 ")
	hold.Release()
	term.see(fmt.Sprintf("%d/%d done", n, n), "Receipt")
}

func TestALongTranscript(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("agents: {build: {max_steps: 1000}}"))
	// The first calls have a message each, so there are more messages than one read takes.
	var turns []mockmodel.Turn
	n := 5000 * *scale
	for i := range n {
		if i < 220 || i%(200**scale) == 0 {
			turns = append(turns, mockmodel.Turn{})
		}
		turns[len(turns)-1] = turns[len(turns)-1].And("read", M{"filePath": fmt.Sprintf("call-%d.", i)})
	}
	script, run := work(h, "build", turns...)
	for asked := 220; asked < len(turns); asked++ {
		harness.Eventually(t, "the next model call", func() bool { return len(script.Requests()) > asked })
	}
	h.Wait(run).Want(api.Completed)
	term := open(t, h, large).see(fmt.Sprintf("call-%d.", n-1), "All done.")
	term.press("4g").see("Prompt of", "call-0.")
	term.timeKeys("G", "All done.", "g", "call-0.")
}

func TestTheLedgerReachesBackToItsStart(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("limits: {tasks_per_run: 100}"))
	var tasks []M
	for i := range 60 {
		tasks = append(tasks, harness.Agent(fmt.Sprint("t", i), "Work").With("mode", "read"))
	}
	run := h.Run(harness.Plan(tasks...)).Want(api.Completed)
	first := h.Command(api.CommandWorkflowEvents, M{"runID": run.ID, "before": 2}).OK().Str("items.0.summary")
	term := open(t, h, small).press("5z").see("Receipt")
	harness.Eventually(t, "the first event", func() bool { return strings.Contains(term.press("G").screen(), first) })
}
