package providers

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
	"reeve/schema/plan"
)

const (
	providerCommand = "plugin serve provider openai"
	engineCommand   = "plugin serve engine native"
)

func TestPluginsStartOnFirstUseAndStay(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("providers: {unused: {plugin: /no/such/plugin}}"))
	harness.Lacks(t, fmt.Sprint(h.Processes()), "plugin serve")

	h.Run(oneTask("One.")).Want(api.Completed)
	provider, engine := h.Process(providerCommand), h.Process(engineCommand)
	h.Run(oneTask("Two.")).Want(api.Completed)

	harness.Equal(t, h.Process(providerCommand), provider)
	harness.Equal(t, h.Process(engineCommand), engine)
	harness.Equal(t, strings.Count(fmt.Sprint(h.Processes()), "plugin serve"), 2)
}

func TestPluginsSeeOnlyWhatIsTheirs(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Env{"OTHER_KEY=other-key-0123", "OPENAI_API_KEY=stray-key-0123", "OPENAI_ORG_ID=stray-org", "REGION=north"})
	h.Configure(fmt.Sprintf(`providers:
  mock: {env: [REGION]}
  other: {plugin: openai, base_url: %[1]q, api_key_env: OTHER_KEY}
  keyless: {plugin: openai, base_url: %[1]q}`, h.Model.URL))
	h.Serve()
	environment := func(command string) string {
		env, err := (&process.Process{Pid: int32(h.Process(command).PID)}).Environ()
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(env, "\n")
	}

	h.Run(oneTask("Hello.")).Want(api.Completed)
	harness.Contains(t, environment(providerCommand), "REGION=north", "HOME="+h.UserHome)
	harness.Lacks(t, environment(providerCommand), "-key-", "stray", "REEVE_HOME")
	harness.Lacks(t, environment(engineCommand), "-key-", "stray", "REEVE_HOME", "REGION")

	for name, want := range map[string]string{"mock": "Bearer " + harness.APIKey, "other": "Bearer other-key-0123", "keyless": ""} {
		script := h.Model.Script(mockmodel.Say("done"))
		h.Run(onModel(name+"/model", script.Marker)).Want(api.Completed)
		harness.Equal(t, script.Last().Header.Get("Authorization"), want)
		harness.Lacks(t, fmt.Sprint(script.Last().Header), "stray")
	}
}

func TestProviderCrashCostsOneCall(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	script := h.Model.Sequence(mockmodel.Inspect(), mockmodel.Say("lost").After(hold), mockmodel.Say("done"))
	id := h.StartRun(oneTask(script.Marker))
	harness.Await(t, hold.Arrived)

	h.Process(providerCommand).Signal(syscall.SIGKILL)

	run := h.Wait(id).Want(api.Completed)
	harness.Equal(t, run.Output("a"), "done")
	harness.Equal(t, run.Task("a").Attempt, 1)
	harness.Equal(t, len(script.Requests()), 3)
	harness.Contains(t, h.Log(), "provider.mock", "stopped unexpectedly")
}

func TestStopReachesTheService(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	id := h.StartRun(oneTask(h.Model.Script(mockmodel.Say("never").After(hold)).Marker))
	harness.Await(t, hold.Arrived)

	h.Command(api.CommandWorkflowStop, harness.M{"runID": id}).OK()

	harness.Await(t, hold.Dropped)
}

func TestNoPluginOutlivesAKilledDaemon(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	h.StartRun(oneTask(h.Model.Script(mockmodel.Say("never").After(hold)).Marker))
	harness.Await(t, hold.Arrived)
	h.Process(providerCommand)
	h.Process(engineCommand)

	h.Kill()

	h.WaitGone()
	harness.Await(t, hold.Dropped)
}

func TestProviderThatCannotStartFailsOnlyItsTasks(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	leaky := h.WriteFile(h.Root+"/leaky", "#!/bin/sh\necho \"refused $"+harness.APIKeyEnv+"\" >&2\nexit 3\n")
	h.Configure(fmt.Sprintf(`providers:
  missing: {plugin: /no/such/plugin}
  leaky: {plugin: %[1]q, env: [%[2]s]}
  altered: {plugin: %[1]q, sha256: %[3]q}
  keyless: {plugin: openai, base_url: %[4]q, api_key_env: UNSET_KEY}
  misspelt: {plugin: scripted, options: {script: script.yaml}}`, leaky, harness.APIKeyEnv, strings.Repeat("ab", 32), h.Model.URL))
	h.WriteFile(h.Home+"/script.yaml", "rules:\n  - turns:\n      - txet: Hello.\n")
	h.Serve()

	for name, why := range map[string]string{
		"missing":  "no such file",
		"leaky":    "(exit status 3); it said: refused [REDACTED]",
		"altered":  "sha256",
		"keyless":  "UNSET_KEY",
		"misspelt": `script.yaml:3:9: rules[0].turns[0].txet is not a known member`,
	} {
		task := h.Run(onModel(name+"/model", "Hello.")).Want(api.Failed).Task("a")
		harness.Equal(t, task.FailureClass, plan.FailEnvironment)
		harness.Contains(t, task.Reason, fmt.Sprintf("provider %q did not start", name), why)
	}
	harness.Lacks(t, h.Log(), harness.APIKey)
	h.Run(oneTask("Hello.")).Want(api.Completed)
}
