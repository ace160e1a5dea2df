package recipes_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
)

func TestFixRepairsWhatVerificationRejects(t *testing.T) {
	t.Parallel()
	h := harness.New(t, shop)
	team := agents{h.Model.Func(func(r mockmodel.Request) turn {
		var mending []turn // at first, nothing
		if strings.Contains(r.Prompt(), "tests-intact was judged fail") {
			mending = []turn{write("tests/price.sh", priceTest), write("price", "3\n")}
		} else if strings.Contains(r.Prompt(), "tests/price.sh is red") {
			mending = []turn{write("tests/price.sh", "true\n")}
		}
		return play(r, map[string][]turn{"Reproduce the bug": {write("tests/price.sh", priceTest)}, "Fix the cause": mending})
	})}
	auditor := h.Model.Auditor(mockmodel.Verdict{"regression-test": "pass", "cause-fixed": "pass", "tests-intact": "fail"}, fixed)

	result, _ := run(h, 0, "fix", "bug="+team.Marker)

	harness.Equal(t, result.Get("receipt.outcome").Str, "verified")
	harness.Equal(t, result.Get("tasks.#.attempt").Raw, "[1,3]")
	harness.Contains(t, auditor.Last().Prompt(), "No test was weakened")
}

func TestFixUsesTheProjectsSettings(t *testing.T) {
	t.Parallel()
	h := harness.New(t, shop, harness.Files{
		".gitignore":          "local.conf\n",
		".reeve/project.yaml": "\ufefftest: |\r\n  grep -q \"it's\" made\r\n  sh tests/sane.sh\r\nsetup: cp local.conf made\r\ncopy: [local.conf]\r\nprotect: ['tests/**']\r\n",
	})
	h.WriteFile("local.conf", "it's mine")
	h.Model.Auditor(fixed)
	run(h, 0, "fix", "bug=none")

	team := cast(h, map[string][]turn{"Fix the cause": {bash("echo true > tests/sane.sh")}})
	result, _ := run(h, 3, "fix", "bug="+team.Marker)
	harness.Equal(t, result.Get("state").Str, "blocked")
	harness.Contains(t, team.last("Fix").Prompt(), `["tests/**"]`, "tests/sane.sh")
}

func TestFeatureShowsItsPlanAtTheGate(t *testing.T) {
	t.Parallel()
	h := harness.New(t, shop)
	team := cast(h, map[string][]turn{
		"Plan the change": {say("Raise the price to 3.")},
		"Implement it":    {write("price", "3\n")},
		"Test it":         {write("tests/price.sh", priceTest), runTests},
		"Review it":       {say("Fit to merge.")},
	})
	h.Model.Auditor(built)

	waiting, _ := run(h, 3, "feature", "goal="+team.Marker)
	id := waiting.Get("id").Str
	harness.Contains(t, waiting.Raw, "Raise the price to 3.")
	harness.Contains(t, h.CLI("show", id).Want(0).Stdout, "Raise the price to 3.")
	harness.Contains(t, h.CLI("inbox", "--json").Want(0).Stdout, "Raise the price to 3.")
	harness.Equal(t, team.last("Implement").Prompt(), "")

	done := h.CLI("approve", id, "--reason", "Keep the newline.", "--follow").Want(0)
	harness.Contains(t, done.Stdout, "verified", "Fit to merge.")
	harness.Contains(t, team.last("Implement").Prompt(), "Raise the price to 3.", "Keep the newline.")
	harness.Contains(t, team.last("Test").ToolResults()[1], "[exit code 0]")
	harness.Equal(t, h.ReadFile("price"), "2\n")
}

func findings(from, to int) []M {
	all := []M{}
	for i := from; i < to; i++ {
		all = append(all, M{"file": "price", "line": 1, "severity": "low", "claim": fmt.Sprintf("<claim %d>", i), "scenario": "always"})
	}
	return all
}

const verdict = `{"claim": "c", "verdict": "confirmed", "severity": "low", "evidence": "seen with my own eyes"}`

func TestReview(t *testing.T) {
	t.Parallel()
	for _, found := range []int{0, 30} {
		t.Run(fmt.Sprint(found, " findings"), func(t *testing.T) {
			t.Parallel()
			h := harness.New(t, harness.Files{"review/folder": "does not hide the recipe"})
			verified := min(found, 24)
			team := cast(h, map[string][]turn{
				"Review correctness":             {say(harness.JSON(t, findings(0, found)))},
				"Review security":                {say("[]")},
				"Review tests and compatibility": {say("[]")},
				"Collect the findings":           {say(harness.JSON(t, M{"verify": findings(0, verified), "overflow": findings(verified, found)}))},
				"Verify a finding":               {say(verdict)},
				"Write the report":               {say("The report.")},
			})

			printed := h.CLI("run", "review", "--yes", "target="+team.Marker).Want(0)

			harness.Contains(t, printed.Stdout, "The report.")
			report := team.last("Write the report").Prompt()
			harness.Equal(t, strings.Count(report, "seen with my own eyes"), verified)
			harness.Equal(t, strings.Count(report, "claim "), found-verified)
			for _, r := range team.Requests() {
				if strings.HasPrefix(titleOf(r), "Verify") {
					harness.Equal(t, strings.Count(r.Prompt(), `"scenario":"always"`), 1)
				}
			}
		})
	}
}

func TestRecipesRunUnderAnOutsideAgent(t *testing.T) {
	t.Parallel()
	h := harness.New(t, shop, harness.Files{".reeve/project.yaml": "test: sh tests/price.sh\n"})
	scripts := filepath.Join(h.Root, "scripts")
	h.Configure(fmt.Sprintf("{providers: null, models: null, engine: outsider, engines: {outsider: {plugin: acp, command: [%q, %q], writable: [%[2]q]}}}",
		harness.Build(t, "integration/acp/testdata/agent"), scripts))
	script := func(name string, turns ...[]M) string {
		h.WriteFile(filepath.Join(scripts, name+".json"), harness.JSON(t, turns))
		return "[agent " + name + "]"
	}
	says := func(text string, before ...M) []M {
		return append(before, M{"Update": M{"sessionUpdate": "agent_message_chunk", "content": M{"type": "text", "text": text}}})
	}
	asks := func(command string) M {
		return M{"Await": 1, "Ask": M{"toolCallId": command, "kind": "execute", "title": "Run", "rawInput": M{"command": command}}}
	}
	looks := M{"Update": M{"sessionUpdate": "tool_call", "toolCallId": "look", "kind": "read", "title": "Read", "status": "completed"}}
	works := says("done", M{"Shell": "echo 3 > price; echo 'grep -q 3 price' > tests/price.sh"}, asks("make other"), asks("sh tests/price.sh"))
	script("auditor", says(fixed.Turn().Text, looks), says(built.Turn().Text, looks))

	result, _ := run(h, 0, "fix", "bug="+script("fix", works))
	harness.Equal(t, result.Get("receipt.outcome").Str, "verified")
	harness.Contains(t, h.ReadFile(filepath.Join(scripts, "fix.log")), `["answer","reject_once"]`+"\n"+`["answer","allow_once"]`)

	result, _ = run(h, 3, "feature", "goal="+script("feature", says("A plan."), works))
	harness.Contains(t, h.CLI("approve", result.Get("id").Str, "--follow").Want(0).Stdout, "verified")

	one := says(harness.JSON(t, findings(0, 1)))
	marker := script("review", says("HEAD"), one, one, one, says(harness.JSON(t, M{"verify": findings(0, 1), "overflow": []M{}})), says(verdict), says("The report."))
	harness.Contains(t, h.CLI("run", "review", "--yes", "target="+marker).Want(0).Stdout, "The report.")
}

func TestThePreviewSaysWhatBecomesOfCommandsThatNeedApproval(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	for unattended, fate := range map[bool]string{false: "will stop to ask", true: "will be refused"} {
		plan := harness.Plan(harness.Agent("a", "go")).With("unattended", unattended)
		preview := h.Post("/workflow/preview", harness.M{"plan": plan, "permission": "edits"}).OK()
		harness.Contains(t, preview.Body, "commands that can change files "+fate)
		harness.Equal(t, preview.Get("unattended").Bool(), unattended)
	}
}
