package recipes_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/creack/pty"

	"reeve/integration/harness"
	"reeve/schema/api"
)

const settingsFile = ".reeve/project.yaml"

func workflow(word string) string {
	return "name: n\ndescription: From " + word + "\nobjective: o\ntasks: [{kind: check, id: a, title: A, command: echo " + word + "}]\n"
}

func TestTheNearestWorkflowWins(t *testing.T) {
	t.Parallel()
	h := harness.New(t, shop)
	preview := func(args ...string) string { return h.CLI(append([]string{"run"}, args...)...).Want(2).Stderr }
	harness.Contains(t, preview("fix", "bug=b"), "Using the built-in recipe fix", "pass --yes")

	harness.Contains(t, preview("fix"), "bug needs a value", `Add to the command: bug="…"`)

	users := h.WriteFile(filepath.Join(h.Home, "workflows/fix.yaml"), workflow("user"))
	harness.Contains(t, preview("fix"), "Using "+users, "echo user")
	h.WriteFile(".reeve/workflows/fix.yaml", "") // as a shell's > leaves it
	harness.Equal(t, h.CLI("workflows", "fix").Want(0).Stdout, workflow("user"))
	own := h.WriteFile(".reeve/workflows/fix.yaml", workflow("project"))
	harness.Contains(t, preview("fix"), "Using "+own, "echo project")
	harness.Contains(t, h.CLI("__complete", "run", "f").Want(0).Stdout, "fix\tFrom project", "feature\t")
	harness.Contains(t, h.CLI("__complete", "run", "feature", "").Want(0).Stdout, "goal=")
	h.WriteFile("fix", workflow("file"))
	harness.Contains(t, preview("fix"), "echo file")

	short := h.WriteFile(".reeve/workflows/review.yml", workflow("yml"))
	harness.Contains(t, preview("review"), "Using "+short, "echo yml")
	twin := h.WriteFile(".reeve/workflows/review.json", "{}")
	harness.Contains(t, preview("review"), "both "+short+" and "+twin)
	harness.Must(t, errors.Join(os.Remove(short), os.Remove(twin)))

	broken := h.WriteFile(".reeve/workflows/broken.yaml", "name: n\nname: m\n")
	harness.Contains(t, preview("broken"), broken+":2:")
	harness.Contains(t, preview("fxi"), "no file fxi", "broken, feature, fix, review")
	harness.Contains(t, h.CLI("workflows").Want(0).Stdout, "From project", "feature goal=…", "review [target=…]", "broken.yaml:2")
}

func TestAPrintedRecipeIsAPlanFile(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, shop)
	listed := h.Command(api.CommandWorkflowLibrary, M{}).OK()
	harness.Equal(t, listed.Get("#.[name,source,params.@keys]").Raw, `[["feature","built-in",["goal"]],["fix","built-in",["bug"]],["review","built-in",["target"]]]`)
	for name, param := range map[string]string{"feature": "goal", "fix": "bug", "review": "target"} {
		text := h.CLI("workflows", name).Want(0).Stdout
		harness.Equal(t, h.Command(api.CommandWorkflowLibraryGet, M{"name": name}).OK().Str("text"), text)
		checked := h.Command(api.CommandWorkflowCheck, M{"text": text, "params": M{param: "x"}}).OK()
		harness.Equal(t, checked.Get("issues").Raw, "[]")
		harness.Lacks(t, checked.Get("plan").Raw, `"retry"`) // which would keep a task from outlasting an outage
	}
	h.Command(api.CommandWorkflowLibraryGet, M{"name": "../project"}).Fails(404, api.NotFound)

	harness.Must(t, os.Mkdir(h.Path(".reeve/workflows"), 0o755))
	harness.Must(t, os.Symlink(h.WriteFile(filepath.Join(h.Root, "outside.yaml"), workflow("outside")), h.Path(".reeve/workflows/link.yaml")))
	harness.Lacks(t, h.Command(api.CommandWorkflowLibraryGet, M{"name": "link"}).Body, "From outside")
}

func TestInitWithNothingToGoOn(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	harness.Contains(t, h.CLI("init").Want(2).Stderr, "Found no", "--test")
	harness.Equal(t, h.Exists(".reeve"), false)
	harness.Contains(t, h.CLI("run", "fix", "bug=b").Want(2).Stderr, "reeve init --test")

	h.WriteFile("go.mod", "module m\n")
	harness.Contains(t, h.CLI("run", "fix", "bug=b").Want(2).Stderr, "go test ./...")
}

func TestInitKeepsAPersonsFile(t *testing.T) {
	t.Parallel()
	const mine = "# mine\ntest: make a\nsetup: make b\nprotect: [c]\n"
	h := harness.New(t, harness.Files{settingsFile: mine, "go.mod": "module m\n"})
	harness.Contains(t, h.CLI("init", "--yes").Want(0).Stderr, "left alone", "make a")
	harness.Contains(t, h.CLI("init", "--test", "make d").Want(2).Stderr, "--force")
	harness.Equal(t, h.ReadFile(settingsFile), mine)

	h.CLI("init", "--test", "make d", "--force").Want(0)
	harness.Contains(t, h.ReadFile(settingsFile), "\ntest: make d\n", "\nsetup: make b\n", "\nprotect: [\"c\"]\n")

	h.WriteFile(settingsFile, "# mine\ntests: make a\n")
	harness.Contains(t, h.CLI("init").Want(2).Stderr, settingsFile+":2: tests: unknown key")
	harness.Contains(t, h.CLI("run", "fix", "bug=b").Want(2).Stderr, settingsFile+":2: tests: unknown key")

	h.WriteFile(settingsFile, "test: ./run.sh --skip #12 && make lint\n")
	harness.Contains(t, h.CLI("run", "fix", "bug=b").Want(2).Stderr, settingsFile+`:1: test: YAML takes "#12 && make lint" for a comment`)
}

func TestInitAtATerminal(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Files{"go.mod": "module m\n"})
	keyboard, tty, err := pty.Open()
	harness.Must(t, err)
	defer keyboard.Close()
	defer tty.Close()
	cmd := h.Cmd("init")
	cmd.Stdin = tty
	child := h.Launch(cmd)
	for _, step := range [][2]string{{"Test command", "\n"}, {"Set-up command", "go generate\n"}} {
		child.WaitFor(step[0])
		_, err = io.WriteString(keyboard, step[1])
		harness.Must(t, err)
	}
	child.Wait().Want(0)
	harness.Contains(t, h.ReadFile(settingsFile), "\ntest: go test ./...\n", "\nsetup: go generate\n")
}
