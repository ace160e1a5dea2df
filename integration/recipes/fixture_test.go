// Package recipes_test takes projects from reeve init to a merged change, as a new
// user would, with default settings.
package recipes_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
)

type (
	M    = harness.M
	turn = mockmodel.Turn
)

var (
	bash, say = mockmodel.Bash, mockmodel.Say

	fixed = mockmodel.Pass("regression-test", "cause-fixed", "tests-intact")
	built = mockmodel.Pass("goal-met", "tested", "tests-intact")

	// runTests stands for the command that the prompt names.
	runTests = say("run the tests")

	taskTitle   = regexp.MustCompile(`# Your task: (.*)`)
	testCommand = regexp.MustCompile(`top of the workspace:\n\n    (.*)`)
)

// shop needs no toolchain. Its price should be 3.
var shop = harness.Files{
	"price":               "2\n",
	"tests/sane.sh":       "test -s price\n",
	".reeve/project.yaml": "test: for t in tests/*.sh; do sh \"$t\" || { echo \"$t is red\"; exit 1; }; done\n",
}

const priceTest = "grep -q 3 price\n"

func write(path, content string) turn {
	return mockmodel.Use("write", M{"filePath": path, "content": content})
}

func edit(path, from, to string) turn {
	return mockmodel.Use("edit", M{"filePath": path, "oldString": from, "newString": to})
}

// agents plays every task of a run whose objective holds its marker.
type agents struct{ *mockmodel.Script }

// cast gives each task its turns, by its title.
func cast(h *harness.Reeve, parts map[string][]turn) agents {
	return agents{h.Model.Func(func(r mockmodel.Request) turn { return play(r, parts) })}
}

func play(r mockmodel.Request, parts map[string][]turn) turn {
	turns := parts[titleOf(r)]
	switch {
	case r.Position >= len(turns):
		return say("done")
	case turns[r.Position].Text == runTests.Text:
		return bash(testCommand.FindStringSubmatch(r.Prompt())[1])
	}
	return turns[r.Position]
}

func titleOf(r mockmodel.Request) string { return taskTitle.FindStringSubmatch(r.Prompt())[1] }

// last returns the newest request of a task.
func (a agents) last(title string) (last mockmodel.Request) {
	for _, r := range a.Requests() {
		if strings.HasPrefix(titleOf(r), title) {
			last = r
		}
	}
	return last
}

// run runs a workflow with no terminal, so one that stops to ask exits with 3.
func run(h *harness.Reeve, code int, args ...string) (result gjson.Result, log string) {
	r := h.CLI(append([]string{"run", "--yes", "--json"}, args...)...).Want(code)
	return gjson.Parse(r.Stdout), r.Stderr
}

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	text, err := exec.Command(program, args...).Output()
	harness.Must(t, err)
	return strings.TrimSpace(string(text))
}

func needs(t *testing.T, what, program string, args ...string) {
	t.Helper()
	harness.SkipUnless(t, exec.Command(program, args...).Run() == nil, what)
}
