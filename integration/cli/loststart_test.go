package cli_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

// loseTheNextStart puts a relay in the socket's place, which ends the daemon instead of passing on its answer to a start.
func loseTheNextStart(t *testing.T, h *harness.Reeve, end func(daemon harness.Process)) {
	h.Launch(quickRun(t, h)).Wait().Want(0) // which starts the daemon
	daemon, socket := harness.Process{PID: daemonPID(h)}, filepath.Join(h.Home, "state", "reeve.sock")
	harness.Must(t, os.Rename(socket, socket+"2"))
	listener, err := net.Listen("unix", socket)
	harness.Must(t, err)
	relay := &http.Server{Handler: &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host },
		Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket+"2") }},
		ModifyResponse: func(answer *http.Response) error {
			body, err := io.ReadAll(answer.Body)
			if answer.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(`"wf_run_`)) {
				listener.Close()
				end(daemon)
				panic(http.ErrAbortHandler)
			}
			return err
		},
	}}
	go func() { _ = relay.Serve(listener) }()
	t.Cleanup(func() { relay.Close() })
}

func TestAStartWhoseAnswerIsLostInACrashMakesOneRun(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	loseTheNextStart(t, h, func(daemon harness.Process) { daemon.Signal(syscall.SIGKILL) })
	harness.Contains(t, h.Launch(quickRun(t, h)).Wait().Want(0).Stderr, "whether the run has started")
	harness.Equal(t, strings.Count(h.CLI("list").Want(0).Stdout, "completed"), 2)
}

func TestAStartLeavesADaemonThatWasStoppedStopped(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	loseTheNextStart(t, h, func(daemon harness.Process) { daemon.Signal(syscall.SIGTERM) })
	harness.Contains(t, h.Launch(quickRun(t, h)).Wait().Want(1).Stderr, "no daemon is running", "reeve list")
	h.Serve() // refused if the command had started one
}

func TestAStartWaitsForACommandThatIsReplacingTheDaemon(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	answered, lose := make(chan struct{}), make(chan struct{})
	loseTheNextStart(t, h, func(harness.Process) {
		close(answered)
		<-lose
	})
	starting := h.Launch(quickRun(t, h))
	harness.Await(t, answered)
	socket := filepath.Join(h.StateDir(), "reeve.sock")
	harness.Must(t, os.Rename(socket+"2", socket))

	cli := h.Socket.WithToken(strings.TrimSpace(h.ReadFile(filepath.Join(h.StateDir(), "cli.token"))))
	harness.Eventually(t, "an idle daemon", func() bool {
		ended := strings.Count(h.CLI("list").Want(0).Stdout, "completed") == 2
		var info api.ServerInfo
		cli.Command(api.CommandServerInfo, harness.M{}).OK().Decode(&info)
		return ended && info.Working == 0
	})
	old := record(h)
	h.Configure("permission: full")
	replacing := h.Launch(h.Cmd("list"))
	harness.Eventually(t, "the daemon's end", func() bool { return record(h) != old })
	close(lose)
	harness.Contains(t, replacing.Wait().Want(0).Stderr, "restarted")
	starting.Wait().Want(0)
	harness.Equal(t, strings.Count(h.CLI("list").Want(0).Stdout, "completed"), 2)
}
