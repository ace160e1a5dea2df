package providers

import (
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/sdk/provider"
)

// briefly is a plan whose task keeps only the start of its answer.
func briefly(prompt string) harness.M {
	return harness.Plan(harness.Agent("a", prompt).With("output", harness.M{"kind": "text", "maxChars": 4}))
}

func TestTheLargestReplyReachesEveryReaderWhole(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	text := strings.Repeat("abc ", provider.MaxReplyBytes/4)
	readers := []*harness.Stream{h.Events(""), h.Socket.Events("")}

	id := h.StartRun(briefly(h.Model.Script(mockmodel.Say(text)).Marker))

	for _, reader := range readers {
		reader.UntilType(api.EventRunCompleted)
		var streamed, part string
		for _, frame := range reader.Seen {
			streamed += frame.Get("delta").Str
			if frame.Type == api.FramePartUpdated {
				part = frame.Get("part.text").Str
			}
		}
		harness.Equal(t, []bool{streamed == text, part == text}, []bool{true, true})
	}
	harness.Equal(t, h.GetRun(id).Output("a"), "abc ")
	h.CheckPeakMemory(200)
}

func TestAReplyPastTheLimitIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	half, huge := strings.Repeat("x", provider.MaxReplyBytes/2), strings.Repeat("x", 25<<20)
	for name, turn := range map[string]mockmodel.Turn{
		"one byte over":   {Reasoning: half, Text: half + "x"},
		"text and a call": mockmodel.Say(half).And("glob", harness.M{"pattern": half}),
		"huge text":       mockmodel.Say(huge),
		"a huge call":     mockmodel.Use("glob", harness.M{"pattern": huge}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t)
			script := h.Model.Script(turn)
			task := h.Run(briefly(script.Marker)).Want(api.Failed).Task("a")
			harness.Equal(t, task.Reason, "model mock/model: the reply is larger than the limit of 8 MiB")
			harness.Equal(t, task.FailureClass, plan.FailTerminal)
			harness.Equal(t, len(script.Requests()), 1)
			h.Run(oneTask("Say ok.")).Want(api.Completed)
			h.CheckPeakMemory(150)
		})
	}
}

func TestArgumentsTooDeepForAFrameAreLeftOutOfIt(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	const depth = 9998 // valid alone, and too deep for an encoder inside a frame
	deep := `{"pattern":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
	reader := h.Events("")

	h.Run(oneTask(h.Model.Script(mockmodel.Use("glob", deep).And("glob", `{"pattern":"*"}`), mockmodel.Say("done")).Marker)).Want(api.Completed)

	reader.UntilType(api.EventRunCompleted)
	var inputs []string
	for _, frame := range reader.Seen {
		if frame.Get("part.state.status").Str == "running" {
			inputs = append(inputs, frame.Get("part.state.input").Raw)
		}
	}
	harness.Equal(t, inputs, []string{"{}", `{"pattern":"*"}`})
}
