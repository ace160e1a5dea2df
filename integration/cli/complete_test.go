package cli_test

import (
	"strings"
	"syscall"
	"testing"

	"reeve/integration/harness"
)

// complete returns what a shell is told at the end of a line: the words, and all the text.
func complete(h *harness.Reeve, line ...string) (words, text string) {
	text = h.CLI(append([]string{"__complete"}, line...)...).Want(0).Stdout
	var found []string
	for line := range strings.Lines(text) {
		if word, _, _ := strings.Cut(strings.TrimSpace(line), "\t"); !strings.HasPrefix(word, ":") {
			found = append(found, word)
		}
	}
	return strings.Join(found, " "), text
}

func offered(h *harness.Reeve, line ...string) string {
	words, _ := complete(h, line...)
	return words
}

func TestCompletionWithoutADaemon(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Files{".reeve/workflows/fuzz.yaml": "description: Shake it", "plans/a.json": "", "plain.txt": "", "pl$(x).json": "", "plan.json": `{"params": {
		"area": {"description": "Where", "default": "all"},
		"bug": {"description": "What\ngoes\twrong \u001b[2J"}}}`})

	harness.Equal(t, offered(h, "run", "pl"), "plan.json plans/")
	harness.Equal(t, offered(h, "run", "plans/"), "yaml yml json")
	_, text := complete(h, "run", "plan.json", "")
	harness.Equal(t, text, "bug=\tWhat goes wrong \\x1b[2J\narea=\tWhere (default \"all\")\n:38\n")
	harness.Equal(t, offered(h, "run", "plan.json", "bug=x", ""), "area=")
	harness.Equal(t, offered(h, "run", "f"), "feature fix fuzz")
	harness.Contains(t, offered(h, "run", "fix", ""), "bug=")
	_, text = complete(h, "workflows", "fu")
	harness.Contains(t, text, "fuzz\tShake it\n")
	harness.Equal(t, offered(h, "run", "--permission", ""), "plan ask edits full")
	harness.Contains(t, offered(h, "token", ""), "create list revoke")

	harness.Must(t, syscall.Mkfifo(h.Path("pipe.json"), 0o600))
	for _, line := range [][]string{{"show", ""}, {"output", "01", ""}, {"answer", "abcd", ""}, {"run", "--saved", ""}, {"run", "pipe.json", ""}} {
		harness.Equal(t, offered(h, line...), "")
	}
	harness.Equal(t, h.Exists(h.StateDir()), false)
}

func TestCompletionOfRunsTasksAndRequests(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plan := harness.Plan(harness.M{"kind": "human", "id": "gate", "title": "Go on?", "prompt": "{{params.why}}"}, harness.Check("later", "true", "gate")).
		With("params", harness.M{"why": harness.M{"description": "The reason"}})
	h.CLI("save", writePlan(t, h, plan), "--name", "nightly").Want(0)
	id := strings.TrimSpace(h.CLI("run", "--saved", "nightly", "why=so", "-y", "--detach").Want(0).Stdout)
	h.AwaitRequests(1)

	short, text := complete(h, "show", "")
	harness.Equal(t, query(h, "id", "show", short), id)
	harness.Contains(t, text, "needs input", "test")
	harness.Equal(t, offered(h, "stop", "wf_"), id)
	harness.Equal(t, offered(h, "output", short, ""), "gate later")
	harness.Equal(t, offered(h, "approve", short, ""), "gate")
	harness.Equal(t, offered(h, "retry", short, "--phase", ""), "main")
	harness.Equal(t, offered(h, "run", "--saved", ""), "nightly")
	harness.Equal(t, offered(h, "run", "--saved", "nightly", ""), "why=")

	request := offered(h, "answer", "")
	harness.Equal(t, offered(h, "answer", request, ""), "approve reject")
	h.CLI("answer", request, "approve").Want(0)
}
