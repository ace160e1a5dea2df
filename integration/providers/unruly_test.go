package providers

import (
	"fmt"
	"syscall"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
	"reeve/schema/plan"
)

func withUnruly(t *testing.T) *harness.Reeve {
	t.Helper()
	program := harness.Build(t, "integration/providers/testdata/unruly")
	return harness.Start(t, harness.Config(fmt.Sprintf("{model_retries: 0, providers: {unruly: {plugin: %q}}}", program)))
}

func TestAPluginThatDiesOrFreezesCostsOnlyItsOwnCalls(t *testing.T) {
	t.Parallel()
	for how, cause := range map[string]string{"crash": "its process ended (exit status 3)", "freeze": "it froze, and was killed after 8s"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			h := withUnruly(t)
			hold := mockmodel.NewHold()
			bystander := h.StartRun(harness.Plan(harness.Agent("b", h.Model.Script(mockmodel.Say("ok").After(hold)).Marker).With("mode", "read")))
			harness.Await(t, hold.Arrived)

			task := h.Run(onModel("unruly/"+how, "Hello.")).Want(api.Failed).Task("a")
			harness.Equal(t, task.FailureClass, plan.FailTransient)
			harness.Contains(t, task.Reason, "unruly/"+how, "plugin", cause)

			hold.Release()
			h.Wait(bystander).Want(api.Completed)
			harness.Equal(t, len(h.Model.Requests()), 1)
			h.Run(onModel("unruly/well", "Hello.")).Want(api.Completed)
			h.Terminate()
			harness.Equal(t, h.Processes(), nil)
		})
	}
}

func TestAFrozenEngineIsReplacedAndItsTaskGoesOn(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	script := h.Model.Script(mockmodel.Inspect().After(hold), mockmodel.Say("done"))
	id := h.StartRun(oneTask(script.Marker))
	harness.Await(t, hold.Arrived)

	h.Process(engineCommand).Signal(syscall.SIGSTOP)
	hold.Release()

	harness.Equal(t, h.Wait(id).Want(api.Completed).Task("a").Attempt, 1)
	harness.Equal(t, len(script.Requests()), 2)
	harness.Contains(t, h.Log(), "engine.native", "the engine was lost: it froze")
}

func TestNoiseFromAPluginCostsNothing(t *testing.T) {
	t.Parallel()
	h := withUnruly(t)
	for _, how := range []string{"garbage", "flood", "well"} {
		harness.Equal(t, h.Run(onModel("unruly/"+how, "Hello.")).Want(api.Completed).Output("a"), "ok")
	}
	h.Terminate()
	harness.Lacks(t, h.Log(), "\x1b", "\x00")
	if size := len(h.Log()); size > 4<<20 {
		t.Errorf("64 MiB of noise made a log of %d bytes", size)
	}
}

func TestATranscriptOfTwentyMegabytesCrossesToAPlugin(t *testing.T) {
	t.Parallel()
	h := withUnruly(t)
	harness.Equal(t, h.Run(onModel("unruly/grow", "Hello.")).Want(api.Completed).Output("a"), "20 MB")
}
