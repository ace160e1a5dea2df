package providers

import (
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// oneTask is a plan whose only task is called "a".
func oneTask(prompt string) harness.M { return harness.Plan(harness.Agent("a", prompt)) }

func onModel(model, prompt string) harness.M {
	return oneTask(prompt).With("model", harness.M{"model": model})
}

func TestPassingFaultsAreRetried(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	scripts := map[string]*mockmodel.Script{}
	for name, fault := range map[string]mockmodel.Turn{
		"rate limit": {Status: 429, RetryAfter: 1},
		"overload":   {Status: 503},
		"cut stream": {Text: "half a rep", Calls: []mockmodel.Call{{Name: "write", Arguments: harness.M{"filePath": "half", "content": ""}}}, Cut: true},
	} {
		script := h.Model.Sequence(fault, mockmodel.Say(name))
		scripts[h.StartRun(harness.Plan(harness.Agent("a", script.Marker).With("mode", "read")))] = script
	}
	for id, script := range scripts {
		run := h.Wait(id).Want(api.Completed)
		harness.Equal(t, run.Task("a").Attempt, 1)
		harness.Lacks(t, run.Output("a"), "half")
		requests := script.Requests()
		harness.Equal(t, len(requests), 2)
		harness.Equal(t, script.Last().Messages, requests[0].Messages)
	}
}

func TestFailureClasses(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("model_retries: 1"))
	for name, test := range map[string]struct {
		turn  mockmodel.Turn
		class plan.FailureClass
		calls int
	}{
		"lasting overload": {mockmodel.Turn{Status: 500}, plan.FailTransient, 2},
		"too long a wait":  {mockmodel.Turn{Status: 429, RetryAfter: 301}, plan.FailTransient, 1},
		"wrong key":        {mockmodel.Turn{Status: 401}, plan.FailEnvironment, 1},
		"spent quota":      {mockmodel.Turn{Status: 429, Code: "insufficient_quota"}, plan.FailEnvironment, 1},
		"bad request":      {mockmodel.Turn{Status: 400}, plan.FailTerminal, 1},
	} {
		test.turn.Text = name + " for " + harness.APIKey
		script := h.Model.Script(test.turn)
		unparked := harness.Agent("a", script.Marker).With("retry", harness.M{"maxAttempts": 1})
		task := h.Run(harness.Plan(unparked)).Want(api.Failed).Task("a")
		harness.Equal(t, task.FailureClass, test.class)
		harness.Equal(t, len(script.Requests()), test.calls)
		harness.Contains(t, task.Reason, "mock/model", name+" for [REDACTED]")
	}
	harness.Lacks(t, h.Log(), harness.APIKey)
}

func TestSettingsReachTheService(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("providers: {mock: {options: {parameters: {seed: 7}, variants: {calm: {top_p: 0.5}}}}}"))
	script := h.Model.Script(mockmodel.Say("done"))
	model := harness.M{"model": "mock/org/big", "variant": "calm", "effort": "high", "parameters": harness.M{"temperature": 0.25}}

	h.Run(oneTask(script.Marker).With("model", model)).Want(api.Completed)

	request := script.Last()
	harness.Equal(t, request.Model, "org/big")
	harness.Equal(t, request.Body.Get("[seed,top_p,reasoning_effort,temperature]").Raw, `[7,0.5,"high",0.25]`)
}

func TestUsageAndCost(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("prices: {mock/model: {input: 2, output: 10, cache_read: 1}}"))

	counted := h.Model.Script(mockmodel.Turn{Text: "done", Usage: &mockmodel.Usage{Input: 1e6, Cached: 5e5, Output: 1e5}})
	run := h.Run(oneTask(counted.Marker)).Want(api.Completed)
	harness.Equal(t, run.Usage, api.Usage{InputTokens: 1e6, OutputTokens: 1e5, Cost: new(2.5)})

	uncounted := h.Model.Script(mockmodel.Turn{Text: strings.Repeat("word", 100), NoUsage: true})
	usage := h.Run(onModel("mock/unpriced", uncounted.Marker)).Want(api.Completed).Usage
	if usage.OutputTokens != 100 || usage.InputTokens < int64(len(uncounted.Last().System)/5) || usage.Cost != nil {
		t.Errorf("the estimate for an unpriced model is %+v", usage)
	}
}

func TestAbsurdUsageCannotWrapAroundABudget(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	script := h.Model.Script(mockmodel.Turn{Text: "done", Usage: &mockmodel.Usage{Input: 1 << 62, Output: 1 << 62}})
	run := h.Run(oneTask(script.Marker).With("budget", harness.M{"maxTokens": 1000})).Want(api.Failed)
	harness.Contains(t, run.Reason, "maxTokens")
}

func TestReasoningGoesBackAfterARestart(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	thinking, hold := mockmodel.Inspect(), mockmodel.NewHold()
	thinking.Reasoning = "Look before leaping."
	script := h.Model.Script(thinking, mockmodel.Say("done").After(hold))
	id := h.StartRun(oneTask(script.Marker))
	harness.Await(t, hold.Arrived)

	h.Terminate()
	h.Serve()
	harness.Await(t, hold.Arrived)
	hold.Release()

	h.Wait(id).Want(api.Completed)
	harness.Equal(t, script.Last().Body.Get(`messages.#(role=="assistant").reasoning_content`).Str, thinking.Reasoning)
}

func TestScriptedProviderDrivesRealTools(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Files{"greeting": "helo\n"}, harness.Config("providers: {demo: {plugin: scripted, options: {script: script.yaml}}}"))
	h.WriteFile(h.Home+"/script.yaml", `rules:
  - turns:
      - calls: [{tool: read, arguments: {filePath: greeting}}]
      - expect: helo
        calls: [{tool: edit, arguments: {filePath: greeting, oldString: helo, newString: hello}}]
      - text: Fixed.
`)
	h.Serve()

	run := h.Run(onModel("demo/any", "Fix it.")).Want(api.Completed)
	harness.Equal(t, run.Output("a"), "Fixed.")
	harness.Equal(t, h.ReadFile("greeting"), "hello\n")
	harness.Equal(t, run.Usage.Cost, new(0.0))

	harness.Contains(t, h.Run(onModel("demo/any", "Again.")).Want(api.Failed).Task("a").Reason, "script.yaml:4", `should hold "helo"`)
}
