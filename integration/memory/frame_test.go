package memory_test

import (
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func TestAChangeIsAnnouncedToWhoeverSeesIt(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	other, _ := otherProject(h)
	here, there := h.Events(""), other.Events("")
	var proposal string
	for _, change := range []func(){
		func() { add(h.Client, "use tabs") },
		func() { proposal = propose(h.Client, M{"kind": "create-memory", "text": "lock it"}) },
		func() { h.CLI("memory", "resolve", proposal, "--reject").Want(0) },
		func() { h.CLI("memory", "chat", "hello").Want(0) },
		func() { h.Command(api.CommandMemoryAssistantClear, nil).OK() },
		func() { h.Command(api.CommandMemoryAdd, M{"text": "be brief", "scope": "global"}).OK() },
	} {
		change()
		frame := here.Next()
		harness.Equal(t, frame.Data.Get("[type,properties]").Raw, `["memory.updated",{}]`)
	}
	other.StartRun(harness.Plan(harness.Agent("a", "p")))
	harness.Equal(t, there.Next().Data.Get("type").Str, api.FrameMemoryUpdated)
	harness.Equal(t, there.Next().Data.Get("type").Str, "workflow.run.created")
}
