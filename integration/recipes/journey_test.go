package recipes_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
)

// journey is a project whose add subtracts. None has a .gitignore.
type journey struct {
	saw            string
	source         string
	testFile, test string
	// failure is what the new test prints until the bug is fixed.
	failure string
	// habits are other commands that a model would run. Each must succeed.
	habits []string
}

func (j journey) take(t *testing.T, h *harness.Reeve) {
	begin := h.Git("rev-parse", "HEAD")
	harness.Contains(t, h.CLI("init").Want(0).Stderr, j.saw)

	mending := []turn{runTests, edit(j.source, "a - b", "a + b"), runTests}
	for _, habit := range append(j.habits, "git status --short && git diff HEAD | head -20") {
		mending = append(mending, bash(habit))
	}
	team := cast(h, map[string][]turn{"Reproduce the bug": {runTests, write(j.testFile, j.test), runTests}, "Fix the cause": mending})
	h.Model.Auditor(fixed)
	result, shown := run(h, 0, "fix", "bug=add subtracts "+team.Marker)
	harness.Contains(t, shown, "unattended: a call that would need approval is refused")
	harness.Lacks(t, shown, "leaves out what is uncommitted")
	harness.Equal(t, result.Get("receipt.outcome").Str, "verified")

	reproduced, mended := team.last("Reproduce").ToolResults(), team.last("Fix").ToolResults()
	harness.Contains(t, reproduced[0], "[exit code 0]")
	harness.Contains(t, reproduced[2], j.failure)
	harness.Contains(t, mended[0], j.failure)
	for _, printed := range mended[2:] {
		harness.Contains(t, printed, "[exit code 0]")
	}
	// The checkout still has the bug, so the tests that passed ran the worktree's code.
	harness.Contains(t, h.ReadFile(j.source), "a - b")

	id := result.Get("id").Str
	harness.Contains(t, h.CLI("diff", id).Want(0).Stdout, "a + b", j.testFile)
	h.CLI("merge", id, "--yes").Want(0)
	want := []string{j.source, j.testFile}
	slices.Sort(want)
	harness.Equal(t, h.Git("diff", "--name-only", begin, "main"), strings.Join(want, "\n"))
	harness.Contains(t, h.ReadFile(j.source), "a + b")
	harness.Equal(t, h.Git("status", "--porcelain"), "?? .reeve/")
}

func TestGoProject(t *testing.T) {
	t.Parallel()
	// The cache of this very build spares compiling the standard library.
	root := output(t, "go", "env", "GOROOT")
	h := harness.New(t, harness.Env{"GOCACHE=" + output(t, "go", "env", "GOCACHE"), "GOROOT=" + root}, harness.Files{
		"go.mod":  "module calc\n\ngo 1.22\n",
		"calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
	})
	journey{
		saw: "go test ./...", source: "calc.go", testFile: "calc_test.go", failure: "--- FAIL: TestAdd",
		test:   "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
		habits: []string{"grep -n 'func Cut(' " + filepath.Join(root, "src/strings/strings.go"), "cd . && gofmt -l ."},
	}.take(t, h)
}

func TestNodeProject(t *testing.T) {
	t.Parallel()
	needs(t, "Node 20 or later, with npm", "sh", "-c", "command -v npm && node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'")
	h := harness.New(t, harness.Env{"npm_config_update_notifier=false", "npm_config_offline=true"}, harness.Files{
		"package.json":             `{"name": "calc", "scripts": {"test": "node --test"}, "dependencies": {"zero": "file:vendor/zero"}}`,
		"vendor/zero/package.json": `{"name": "zero", "version": "1.0.0"}`,
		"vendor/zero/index.js":     "module.exports = 0\n",
		"calc.js":                  "exports.add = (a, b) => require('zero') + a - b\n",
	})
	journey{
		saw: "npm test", source: "calc.js", testFile: "test/calc.test.js", failure: "-1 !== 3",
		test:   "require('node:test')('add', () => require('node:assert').strictEqual(require('../calc').add(1, 2), 3))\n",
		habits: []string{"cd test && node --test calc.test.js 2>&1 | tail", "cat node_modules/zero/index.js"},
	}.take(t, h)
}

func TestPythonProject(t *testing.T) {
	t.Parallel()
	needs(t, "python3", "python3", "-c", "import venv")
	h := harness.New(t, harness.Files{
		"pyproject.toml":       "[project]\nname = \"calc\"\nversion = \"1\"\n",
		"src/calc/__init__.py": "def add(a, b):\n    return a - b\n",
		"tests/test_zero.py":   pythonTest("0, 0), 0"),
	})
	// The user's shell leads to their checkout in both ways.
	venv := filepath.Join(h.Root, "venv")
	output(t, "python3", "-m", "venv", "--without-pip", venv)
	packages := output(t, filepath.Join(venv, "bin/python"), "-c", "import site; print(site.getsitepackages()[0])")
	h.WriteFile(filepath.Join(packages, "__editable__.calc.pth"), h.Path("src")+"\n")
	h.Env = append(h.Env, "VIRTUAL_ENV="+venv, "PATH="+venv+"/bin:"+os.Getenv("PATH"), "PYTHONPATH="+h.Path("src"))
	journey{
		saw: "unittest", source: "src/calc/__init__.py", testFile: "tests/test_add.py", failure: "-1 != 3", test: pythonTest("1, 2), 3"),
		habits: []string{
			"timeout 60 env -u PYTHONPATH .venv/bin/python -m unittest discover -s tests -k test_add",
			"cd tests && PYTHONPATH=../src python3 -m unittest test_add",
			`test -z "$(find . -name '*.pyc')"`, // which would hide an edit made in the same second
		},
	}.take(t, h)
}

func pythonTest(call string) string {
	return "import unittest\nfrom calc import add\n\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual(add(" + call + ")\n"
}

func TestFixNeverWaits(t *testing.T) {
	t.Parallel()
	h := harness.New(t, shop)
	notes := h.WriteFile(filepath.Join(h.UserHome, "notes"), "private")
	team := cast(h, map[string][]turn{"Fix the cause": {
		mockmodel.Use("read", M{"filePath": notes}),
		bash("cat .env"),
		mockmodel.Use("bash", M{"command": "true", "network": true}),
		write(".reeve/project.yaml", "test: 'true'"),
		mockmodel.Use("question", M{"questions": []M{{"question": "Which?", "header": "h", "options": []M{}}}}),
	}})
	h.Model.Auditor(fixed)
	run(h, 0, "fix", "bug="+team.Marker)

	last := team.last("Fix")
	harness.Equal(t, len(last.ToolResults()), 5)
	for _, result := range last.ToolResults() {
		harness.Contains(t, result, "unattended")
	}
	harness.Equal(t, slices.Contains(last.Tools, "question"), false)
}
