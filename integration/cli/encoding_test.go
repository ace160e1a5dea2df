package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/integration/harness"
)

const latin1 = "caf\xe9"

func TestTextThatIsNotUTF8IsRefusedByName(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	const argument = `the argument "caf\xe9"`
	for _, c := range []struct {
		what string
		args []string
	}{
		{argument, []string{"memory", "add", latin1}},
		{argument, []string{"ask", latin1}},
		{argument, []string{"answer", "some-id", latin1}},
		{argument, []string{"token", "create", latin1}},
		{"the value of --group", []string{"memory", "add", "fine", "--group", latin1}},
		{"the value of --reason", []string{"stop", "some-id", "-m", latin1}},
		{"the value of --name", []string{"save", "plan.json", "--name", latin1}},
		{"/dev/stdin", []string{"ask", "-"}},
	} {
		cmd := h.Cmd(c.args...)
		cmd.Stdin = strings.NewReader(latin1)
		harness.Equal(t, h.Launch(cmd).Wait().Want(2).Stderr, "reeve: "+c.what+" is not valid UTF-8\n")
	}
}

func TestAFilesNameNeedNotBeUTF8ButAProjectsMust(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	folder := filepath.Join(h.Root, latin1)
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Skipf("this file system takes no such name: %v", err)
	}
	plan := h.WriteFile(filepath.Join(folder, latin1+".json"), harness.JSON(t, harness.Plan(harness.Check("a", "true"))))
	h.CLI("run", plan, "-y").Want(0)
	export := filepath.Join(folder, "run.json")
	harness.Equal(t, query(h, "file", "export", "-o", export), strings.ToValidUTF8(export, "\uFFFD"))
	h.CLI("import", export).Want(0)

	for _, args := range [][]string{{"memory", "add", "fine"}, {"project", "add", "."}} {
		cmd := h.Cmd(args...)
		cmd.Dir = folder
		harness.Contains(t, h.Launch(cmd).Wait().Want(2).Stderr, "the path of the folder", `caf\xe9" is not valid UTF-8`)
	}
}
