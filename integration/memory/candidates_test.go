package memory_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
)

var script = `rules:
  - {model: good, turns: [{text: '{"reply": "from the script"}'}]}
  - {model: blank, turns: [{text: " \n", reasoning: hm}]}
  - {model: hangs, turns: [{hang: true}]}
  - {model: stalls, turns: [{hang: true}]}
  - {model: fails, turns: [{error: {kind: auth, message: "refused ` + secret + strings.Repeat(" é", 200) + `"}}]}
`

// startWith serves with the providers script, which plays the script above, and absent, which cannot start.
func startWith(t *testing.T, config ...string) *harness.Reeve {
	h := harness.New(t)
	path := h.WriteFile(filepath.Join(h.Root, "script.yaml"), script)
	providers := fmt.Sprintf("providers: {script: {plugin: scripted, options: {script: %q}}, absent: {plugin: ./absent}}", path)
	h.Configure(append(config, providers)...)
	h.Serve()
	return h
}

// notice returns the lines of an answer that no model gave.
func notice(t *testing.T, h *harness.Reeve, start string) []string {
	t.Helper()
	answer := h.Post(sideChat, M{"message": "hi"}).OK()
	if !strings.HasPrefix(answer.Str("text"), start) || answer.Get("actions").Raw != "[]" {
		t.Fatalf("want %q and no actions, got %s", start, answer.Body)
	}
	return strings.Split(answer.Str("text"), "\n")
}

func TestCandidatesAreCalledInOrderAndOnceEach(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("{model_retries: 4, models: {memory_assistant: [mock/a, mock/a2], memory_extractor: mock/b, small: mock/a, main: [mock/b, mock/c]}}"))
	failing := h.Model.Script(mockmodel.Fail(503, "busy"))
	h.Post(sideChat, M{"message": failing.Marker}).OK()
	var called []string
	for _, request := range failing.Requests() {
		called = append(called, request.Model)
	}
	harness.Equal(t, called, []string{"a", "a2", "b", "c"})

	prose := h.Model.Script(mockmodel.Say("no JSON here"))
	harness.Equal(t, h.Post(sideChat, M{"message": prose.Marker}).Str("text"), "no JSON here")
	harness.Equal(t, len(prose.Requests()), 1)
}

func TestSideChatFallsThroughFailures(t *testing.T) {
	t.Parallel()
	h := startWith(t, "models: {memory_assistant: script/fails, memory_extractor: absent/x, small: script/blank, main: script/good}")
	harness.Equal(t, h.Post(sideChat, M{"message": "hi"}).Str("text"), "from the script")
}

func TestSideChatFallsThroughACrash(t *testing.T) {
	t.Parallel()
	h := startWith(t, "models: {memory_assistant: mock/a, main: script/good}")
	hold := mockmodel.NewHold()
	call := beginSideChat(t, h, h.Model.Script(mockmodel.Say("never").After(hold)).Marker)
	harness.Await(t, hold.Arrived)
	h.Process("provider openai").Signal(syscall.SIGKILL)
	harness.Equal(t, call.ok(t).Text, "from the script")
	harness.Contains(t, h.Log(), "the plugin stopped during the call")
}

func TestSideChatCancelsACandidateThatHangs(t *testing.T) {
	t.Parallel()
	h := startWith(t, "memory: {deadline: 10s}", "models: {memory_assistant: mock/a, main: script/good}")
	hold := mockmodel.NewHold()
	call := beginSideChat(t, h, h.Model.Script(mockmodel.Say("never").After(hold)).Marker)
	harness.Equal(t, call.ok(t).Text, "from the script")
	harness.Await(t, hold.Dropped)
}

func TestTheAnswerSaysThatNoModelIsConfigured(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("models: {main: null}"))
	harness.Contains(t, notice(t, h, "No memory model is configured")[0], "models.memory_assistant")
}

func TestTheAnswerSaysWhyEachCandidateFailed(t *testing.T) {
	t.Parallel()
	h := startWith(t, "models: {memory_extractor: script/fails, small: absent/x, main: script/blank}")
	lines := notice(t, h, "The memory model is unavailable")
	inOrder(t, strings.Join(lines, "\n"), "\nmemory_extractor: ", "refused [REDACTED]", "\nsmall: ", "absent", "\nmain: ", "blank")
	harness.Equal(t, utf8.RuneCountInString(lines[1]), len("memory_extractor: ")+240)
}

func TestOneDeadlineCoversAllCandidates(t *testing.T) {
	t.Parallel()
	h := startWith(t, "memory: {deadline: 400ms}", "models: {small: script/hangs, main: script/stalls}")
	for range 2 { // the slot is free again
		lines := notice(t, h, "The memory model did not answer in time (400ms)")
		inOrder(t, strings.Join(lines, "\n"), "small: ", "no answer within", "main: ", "no answer within")
	}
}

func TestTheDeadlineCanOnlyBeLowered(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	for setting, complaint := range map[string]string{
		"deadline: 56s": "at most 55s", "deadline: 0s": "more than 0s", "deadline: 30": "a time such as 30s", "prompt_chars: -1": "expected 0 to",
	} {
		h.Configure("memory: {" + setting + "}")
		harness.Contains(t, h.CLI("memory", "list").Want(2).Stderr, complaint)
	}
}
