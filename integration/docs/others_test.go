package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reeve/integration/harness"
)

// aboutTheProject matches another program's command line if it acts on the checkout or on a release.
// The rest, such as `git status` or `make test`, are examples of what a project of yours may run.
var aboutTheProject = regexp.MustCompile(`^[a-z]+ (.* )?(\./\.?[a-z]+/\w|reeve(_|$)|checksums)|^go .* \.$`)

var otherCommands = map[string]func(u *user, command string){
	"go generate ./sdk/proto": generateInACopy,
}

func TestInlineCommandsOfOtherPrograms(t *testing.T) {
	t.Parallel()
	m := readManual(t)
	inBlocks := m.blockLines()
	for _, span := range m.spans {
		if _, excused := excuseFor(span.text); excused || !aboutTheProject.MatchString(span.text) || call.MatchString(span.text) {
			continue
		}
		if slices.ContainsFunc(inBlocks, func(line piece) bool { return strings.HasPrefix(line.text+" ", span.text+" ") }) {
			continue
		}
		t.Run(span.text, func(t *testing.T) {
			t.Parallel()
			try, known := otherCommands[span.text]
			if !known {
				t.Fatalf("%s: no test runs this", span)
			}
			try(newUser(t), span.text)
		})
	}
}

func generateInACopy(u *user, command string) {
	// No test imports the generators, so they may not have been downloaded yet.
	harness.SkipUnless(u.t, exec.Command("go", "list", "-deps", "tool").Run() == nil, "the tools that go.mod names")
	u.useGo()
	harness.Must(u.t, os.CopyFS(u.Path("sdk/proto"), os.DirFS(source(u.t, "sdk/proto"))))
	for _, file := range []string{"go.mod", "go.sum"} {
		u.WriteFile(file, readSource(u.t, file))
	}
	generated, _ := filepath.Glob(u.Path("sdk/proto/*.pb.go"))
	harness.Equal(u.t, len(generated) > 0, true)
	for _, file := range generated {
		harness.Must(u.t, os.Remove(file))
	}

	u.types(command)

	for _, file := range generated {
		if name := "sdk/proto/" + filepath.Base(file); u.ReadFile(name) != readSource(u.t, name) {
			u.t.Errorf("%s is out of date: run %s", name, command)
		}
	}
}
