package worktrees_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func warnings(c *harness.Client, plan m) string {
	return c.Post("/workflow/preview", m{"plan": plan}).OK().Get("warnings").String()
}

func TestPreviewNamesWhatAWorktreeLeavesOut(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".gitignore": "*.o\n"})
	h.WriteFile("ignored.o", "")
	harness.Lacks(t, warnings(h.Client, shell(perRun, "true")), "worktree")

	for name := range strings.FieldsSeq("README.md a b c d e f") {
		h.WriteFile(name, "new")
	}
	harness.Contains(t, warnings(h.Client, harness.Plan(in(perLoop, harness.Agent("a", "go")))), "uncommitted", "README.md", "and 2 more")
	harness.Lacks(t, warnings(h.Client, shell("in-place", "true")), "uncommitted")
}

func TestAWorktreeNeedsARepositoryWithACommit(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plain, empty := filepath.Join(h.Root, "plain"), filepath.Join(h.Root, "empty")
	harness.Must(t, os.Mkdir(plain, 0o700))
	h.Git("init", "-q", empty)
	for dir, cause := range map[string]string{plain: "is not in a git repository", empty: "has no commit"} {
		h.AddProject(dir)
		project := h.WithProject(dir)
		harness.Contains(t, warnings(project, shell(perRun, "true")), cause)
		harness.Contains(t, project.Post("/workflow/start", m{"plan": shell(perRun, "true")}).Fails(400, api.CannotStart).Body, cause)
		harness.Equal(t, project.Get("/workflow").OK().Int("#"), 0)
	}
}

func TestAWorktreeNeedsASandboxUnlessThatIsOff(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Config("sandbox: {mode: bubblewrap}"))
	if runtime.GOOS == "linux" {
		broken := h.WriteFile(filepath.Join(h.Root, "bin", "bwrap"), "#!/bin/sh\nexit 1\n")
		h.Env = append(h.Env, "PATH="+filepath.Dir(broken)+":"+os.Getenv("PATH"))
	}
	h.Serve()
	harness.Contains(t, h.Post("/workflow/start", m{"plan": shell(perRun, "true")}).Fails(400, api.CannotStart).Body, "no sandbox works", "sandbox: {mode: off}")

	h.Configure("sandbox: {mode: off}")
	h.Restart()
	harness.Equal(t, h.Run(shell(perRun, "ls")).Output("do"), "README.md\n")
}

func TestAPlanThatOnlyTalksRunsNoGit(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	ran := filepath.Join(serveWithGit(t, h, `touch "$NOTES/ran"`), "ran")
	remove(h, h.Run(harness.Plan(harness.Agent("a", "go"))).Want(api.Completed).ID)
	harness.Equal(t, []bool{h.Exists(ran), h.Exists(filepath.Join(h.Home, "worktrees"))}, []bool{false, false})

	h.Run(shell(perRun, "true")).Want(api.Completed)
	harness.Equal(t, h.Exists(ran), true)
}
