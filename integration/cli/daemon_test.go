package cli_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func record(h *harness.Reeve) string { return h.ReadFile(filepath.Join(h.StateDir(), "daemon.json")) }

func daemonPID(h *harness.Reeve) int { return int(gjson.Get(record(h), "pid").Int()) }

// quickRun is a command that runs a plan of one short task.
func quickRun(t *testing.T, h *harness.Reeve) *exec.Cmd {
	t.Helper()
	cmd := h.Cmd("run", "-", "--yes")
	cmd.Stdin = strings.NewReader(harness.JSON(t, harness.Plan(harness.Agent("a", "go").With("mode", "read"))))
	return cmd
}

func TestRacingCommandsShareOneDaemon(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	var racers []*harness.Child
	for i := range 4 {
		racers = append(racers, h.Launch(h.Cmd("token", "create", fmt.Sprint("t", i))), h.Launch(quickRun(t, h)))
	}
	for _, racer := range racers {
		harness.Lacks(t, racer.Wait().Want(0).Stderr, "note:")
	}
	harness.Equal(t, strings.Count(h.CLI("token", "list").Want(0).Stdout, "full"), 5) // the CLI has one too
	harness.Contains(t, h.CLI("serve").Want(1).Stderr, "stop-daemon")

	h.CLI("stop-daemon").Want(0)
	h.Serve() // refused unless the home is free at once
}

func TestADaemonThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	h := harness.New(t, harness.Config("listen: "+taken.Addr().String()))
	harness.Contains(t, h.Launch(quickRun(t, h)).Wait().Want(1).Stderr, "did not start", taken.Addr().String(), "in use")
}

func TestAnIdleOutdatedDaemonIsRestarted(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	run := func(cmd *exec.Cmd) string { return h.Launch(cmd).Wait().Want(0).Stderr }
	run(quickRun(t, h))
	first := daemonPID(h)
	harness.Lacks(t, record(h), harness.APIKey)

	keyless := quickRun(t, h)
	keyless.Env = append(keyless.Env, harness.APIKeyEnv+"=")
	harness.Lacks(t, run(quickRun(t, h))+run(keyless), "note:")
	harness.Equal(t, daemonPID(h), first)

	h.Configure("models: {main: mock/other}")
	harness.Contains(t, run(quickRun(t, h)), "the config file has changed, so the daemon was restarted", "mock/other")

	h.Env = append(h.Env, harness.APIKeyEnv+"=a-rotated-key")
	harness.Contains(t, run(quickRun(t, h)), harness.APIKeyEnv+" has changed")
	requests := h.Model.Requests()
	harness.Equal(t, requests[len(requests)-1].Header.Get("Authorization"), "Bearer a-rotated-key")

	upgraded := quickRun(t, h)
	upgraded.Path = filepath.Join(h.Root, "reeve")
	if output, err := exec.Command("cp", harness.Binary(t), upgraded.Path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	harness.Contains(t, run(upgraded), "the reeve binary has changed, so")
}

func TestABusyOutdatedDaemonIsKeptAndNamed(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	plan, hold := heldPlan(t, h)
	h.CLI("run", plan, "-y", "--detach").Want(0)
	harness.Await(t, hold.Arrived)
	busy := daemonPID(h)

	h.Configure("permission: full")
	harness.Contains(t, h.Launch(quickRun(t, h)).Wait().Want(0).Stderr, "the config file has changed", "tasks working")
	harness.Equal(t, daemonPID(h), busy)
}

func TestAForegroundDaemonIsNeverRestarted(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	h.Configure("permission: full")
	harness.Contains(t, h.Launch(quickRun(t, h)).Wait().Want(0).Stderr, "the config file has changed", "restart `reeve serve`")
	harness.Equal(t, daemonPID(h), h.Daemon.Cmd.Process.Pid)

	h.CLI("stop-daemon").Want(0)
	h.WaitExit().Want(0)
}

func TestAFollowerReplacesOnlyADaemonThatCrashed(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	plan, hold := heldPlan(t, h)
	cli := h.Launch(h.Cmd("run", plan, "-y"))
	harness.Await(t, hold.Arrived)
	cli.WaitFor("▸ held")

	harness.Process{PID: daemonPID(h)}.Signal(syscall.SIGKILL)
	harness.Await(t, hold.Arrived)
	cli.WaitFor("the daemon is back")

	h.CLI("stop-daemon").Want(0)
	harness.Eventually(t, "a second note", func() bool { return strings.Count(cli.Stderr.String(), "lost the daemon") == 2 })
	hold.Release()
	h.Serve() // refused if the follower had started one
	cli.Wait().Want(0)
}

func TestAHomeWithARelativeAndVeryLongPath(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	home := filepath.Join(h.Root, strings.Repeat("deep", 30))
	if err := os.Rename(h.Home, home); err != nil {
		t.Fatal(err)
	}
	h.Home, h.Env = home, append(h.Env, "REEVE_HOME=../"+filepath.Base(home))
	h.Launch(quickRun(t, h)).Wait().Want(0)
	harness.Equal(t, h.Exists(filepath.Join(home, "state", "reeve.db")), true)
}

func TestOnlyTheSocketPreviewsInAnUnregisteredFolder(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	arguments := harness.M{"directory": h.Root, "plan": harness.Plan(harness.Agent("a", "go"))}
	h.Command(api.CommandProjectPreview, arguments).Fails(403, api.LocalOnly)
	h.Socket.Command(api.CommandProjectPreview, arguments).OK()
	h.Socket.Command(api.CommandProjectPreview, arguments.With("directory", "relative")).Fails(400, api.BadRequest)
}
