// Package worktrees_test checks where the work of a run goes, what making a
// worktree survives, and what deleting a run leaves.
package worktrees_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

type m = harness.M

const (
	perRun  = "per-run-worktree"
	perLoop = "per-loop-worktree"
)

// unsandboxed is for a test that has git called hundreds of times, in ways that others try in the
// sandbox. Setting that up takes half of each call's time.
const unsandboxed = harness.Config("sandbox: {mode: 'off'}")

func in(mode string, planOrTask m) m { return planOrTask.With("workspace", m{"mode": mode}) }

// shell is a plan of one command.
func shell(mode, script string) m {
	return in(mode, harness.Plan(harness.Check("do", "sh -c '"+script+"'")))
}

func gate(id string, needs ...string) m {
	return m{"kind": "human", "id": id, "title": "Go on?", "prompt": "Go on?", "needs": needs}
}

func write(path, text string) mockmodel.Turn {
	return mockmodel.Use("write", m{"filePath": path, "content": text})
}

// writer is a task that makes a file.
func writer(h *harness.Reeve, id, path string, needs ...string) m {
	return harness.Agent(id, h.Model.Script(write(path, id), mockmodel.Say("done")).Marker, needs...)
}

// mapOver is the task list, which gives n items, and the map each over them.
func mapOver(h *harness.Reeve, n int, template m) (list, each m) {
	items := "[" + strings.Repeat("0,", n-1) + "0]"
	list = harness.Agent("list", h.Model.Script(mockmodel.Say(items)).Marker).With("output", m{"kind": "json"})
	return list, m{"kind": "map", "id": "each", "title": "Each", "needs": []string{"list"}, "map": m{
		"source": m{"taskId": "list"}, "maxItems": n, "taskTemplate": template.With("title", "One"),
	}}
}

func startFrom(h *harness.Reeve, origin string, plan m) string {
	return h.Post("/workflow/start", m{"plan": plan, "originSessionID": origin}).OK().Str("run.id")
}

func approve(h *harness.Reeve, runID, taskID string) *harness.Run {
	h.Command("workflow.approve", m{"runID": runID, "taskID": taskID}).OK()
	return h.Wait(runID)
}

func remove(h *harness.Reeve, runID string) { h.Command("workflow.delete", m{"runID": runID}).OK() }

// listed is how many linked worktrees the project's repository knows of.
func listed(h *harness.Reeve) int {
	records, _ := os.ReadDir(h.Path(".git/worktrees"))
	return len(records)
}

func wantEnvironmentFailure(t *testing.T, run *harness.Run, taskID string, reason ...string) {
	t.Helper()
	task := run.Want(api.Failed).Task(taskID)
	harness.Equal(t, string(task.FailureClass), "environment")
	harness.Contains(t, task.Reason, reason...)
}

// serveWithGit starts a daemon whose git first runs a script. In it, $GIT is the real
// one, and $NOTES the folder that is returned, which sandboxed commands can write.
func serveWithGit(t *testing.T, h *harness.Reeve, script string, config ...string) (notes string) {
	t.Helper()
	git, err := exec.LookPath("git")
	harness.Must(t, err)
	notes = filepath.Join(h.Root, "notes")
	harness.Must(t, os.Mkdir(notes, 0o700))
	wrapper := h.WriteFile(filepath.Join(h.Root, "bin", "git"), "#!/bin/sh\nGIT='"+git+"' NOTES='"+notes+"'\n"+script+"\nexec \"$GIT\" \"$@\"\n")
	h.Env = append(h.Env, "PATH="+filepath.Dir(wrapper)+":"+os.Getenv("PATH"))
	h.Configure(append(config, "sandbox: {writable: ['"+notes+"']}")...)
	h.Serve()
	return notes
}
