package faults_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// outlastsAFault breaks the database in the middle of a run, and mends it once the run's commit has failed.
func outlastsAFault(t *testing.T, cause string, breakIt func(*harness.Reeve) (mend func())) {
	t.Helper()
	h := harness.Start(t, harness.Config("permission: full"))
	hold := mockmodel.NewHold()
	script := h.Model.Script(mockmodel.Bash("echo before >> effects"), mockmodel.Bash("echo after >> effects").After(hold), mockmodel.Say("done"))
	id := h.StartRun(harness.Plan(harness.Agent("a", script.Marker)))
	harness.Await(t, hold.Arrived)

	mend := breakIt(h)
	refusal := h.Post("/workflow/start", m{"plan": harness.Plan(harness.Agent("b", "p"))}).Fails(500, api.Internal)
	harness.Contains(t, refusal.Str("error"), "could not be stored", cause)
	hold.Release()
	harness.Eventually(t, "the run's commit has failed", func() bool { return strings.Contains(h.Daemon.Stderr.String(), "run="+id) })
	harness.Equal(t, h.ReadFile("effects"), "before\n") // what cannot be recorded does not happen
	mend()

	harness.Equal(t, h.Wait(id).Want(api.Completed).Task("a").Attempt, 1)
	harness.Equal(t, h.ReadFile("effects"), "before\nafter\n")
	harness.Equal(t, h.Get("/workflow").OK().Int("#"), 1)
	checkIntegrity(t, h)
}

func TestARunOutlastsADatabaseLockedFromOutside(t *testing.T) {
	t.Parallel()
	outlastsAFault(t, "locked", (*harness.Reeve).LockDatabase)
}

func TestAProjectFolderThatVanishesFailsItsTasksUntilItIsBack(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	byID := h.WithProject("").WithHeader(api.HeaderWorkspace, h.ProjectID)
	id := h.StartRun(harness.Plan(m{"kind": "human", "id": "gate", "title": "Go?", "prompt": "Go?"},
		harness.Agent("agent", h.Model.Script(mockmodel.Use("write", m{"filePath": "a/b", "content": "x"}), mockmodel.Say("done")).Marker, "gate"),
		harness.Check("check", "true", "gate")))
	harness.Must(t, os.Rename(h.Project, h.Project+".moved"))

	byID.Command(api.CommandWorkflowApprove, m{"runID": id, "taskID": "gate"}).OK()
	run := byID.Wait(id).Want(api.Failed)
	for _, name := range []string{"agent", "check"} {
		harness.Equal(t, run.Task(name).FailureClass, plan.FailEnvironment)
		harness.Contains(t, run.Task(name).Reason, h.Project)
	}
	harness.Equal(t, h.Exists(h.Project), false)

	harness.Must(t, os.Rename(h.Project+".moved", h.Project))
	h.Command(api.CommandWorkflowRetry, m{"runID": id, "taskID": "agent"}).OK()
	h.Command(api.CommandWorkflowRetry, m{"runID": id, "taskID": "check"}).OK()
	h.Wait(id).Want(api.Completed)
}

func TestADatabaseFromANewerReeveIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	h.Terminate()
	_, err := h.Database().Exec("PRAGMA user_version = 9999")
	harness.Must(t, err)
	before := h.ReadFile(h.DatabaseFile())

	for _, command := range [][]string{{"serve"}, {"token", "list"}, {"list"}} {
		harness.Contains(t, h.CLI(command...).Want(1).Stderr, "newer reeve", "9999")
	}
	harness.Equal(t, h.ReadFile(h.DatabaseFile()) == before, true)
}

func TestAMigrationThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	harness.Must(t, os.MkdirAll(h.StateDir(), 0o700))
	db := h.Database()
	_, err := db.Exec("CREATE TABLE sessions (in_the_way)") // of a late step
	harness.Must(t, err)

	harness.Contains(t, h.CLI("serve").Want(1).Stderr, "migrate", "sessions")
	var tables, version int
	harness.Must(t, db.QueryRow("SELECT count(*), (SELECT * FROM pragma_user_version) FROM sqlite_schema").Scan(&tables, &version))
	harness.Equal(t, []int{tables, version}, []int{1, 0})
}

func TestABackupTakenWhileRunsGoOnRestoresThem(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	done := h.Run(harness.Plan(harness.Agent("a", "p"))).Want(api.Completed)
	held := h.StartRun(harness.Plan(harness.Agent("a", h.Model.Script(mockmodel.Say("later").After(hold)).Marker).With("mode", "read")))
	harness.Await(t, hold.Arrived)
	var chain []m
	for i := range 32 {
		chain = append(chain, harness.Agent(fmt.Sprint("t", i), "p"))
	}
	busy := h.StartRun(harness.Plan(chain...))

	file := filepath.Join(h.Root, "it's a backup.db")
	h.CLI("backup", file).Want(0)
	harness.Contains(t, h.CLI("backup", file).Want(1).Stderr, "exists already")
	info, err := os.Stat(file)
	harness.Must(t, err)
	harness.Equal(t, info.Mode().Perm(), 0o600)

	h.Terminate()
	harness.Must(t, os.RemoveAll(h.StateDir()))
	harness.Must(t, os.Mkdir(h.StateDir(), 0o700))
	harness.Must(t, os.Rename(file, h.DatabaseFile()))
	hold.Release()
	h.Serve()
	harness.Equal(t, h.GetRun(done.ID).Run, done.Run)
	harness.Equal(t, h.Wait(held).Want(api.Completed).Output("a"), "later")
	h.Wait(busy).Want(api.Completed)
	checkIntegrity(t, h)
}
