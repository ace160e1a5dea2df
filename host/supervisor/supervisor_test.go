package supervisor_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"reeve/host/config"
	"reeve/host/supervisor"
	"reeve/sdk/plugin"
	"reeve/sdk/provider"
)

func TestCallersShareOneProcess(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	pids := make([]string, 32)
	var callers sync.WaitGroup
	for i := range pids {
		callers.Go(func() { pids[i], _ = ask(t.Context(), h.Plugin(puppetSpec()), "pid", "") })
	}
	callers.Wait()
	if pids = slices.Compact(pids); len(pids) != 1 || pids[0] == "" {
		t.Fatalf("served by %q", pids)
	}
	if args := mustAsk(t, h.Plugin(puppetSpec()), "args", ""); args != "plugin serve provider puppet" {
		t.Errorf("a built-in got the arguments %q", args)
	}
}

func TestCallerThatGivesUpDoesNotSpoilTheStart(t *testing.T) {
	t.Parallel()
	p := newHost(t).Plugin(puppetSpec())
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("stopped")
	cancel(cause)
	if _, err := ask(ctx, p, "pid", ""); !errors.Is(err, cause) {
		t.Errorf("got %v, want the context's cause", err)
	}
	mustAsk(t, p, "pid", "")
}

func TestCrashCostsOneCall(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	p := h.Plugin(puppetSpec())
	for range 3 {
		pid, child := mustAsk(t, p, "pid", ""), mustAsk(t, p, "spawn", "")
		_, err := ask(t.Context(), p, "crash", "")
		if failure, ok := errors.AsType[*provider.Error](err); !ok || failure.Kind != provider.ConnectionLost {
			t.Fatalf("got %#v, want a lost connection", err)
		}
		if mustAsk(t, p, "pid", "") == pid {
			t.Fatal("the crashed process answered")
		}
		waitUntilGone(t, pid, child)
	}
	h.waitForLog(t, "provider.mine: panic: told to crash")
	h.waitForLog(t, "exit status 2")
}

func TestRestartsBackOff(t *testing.T) {
	t.Parallel()
	p := newHost(t).Plugin(shellSpec("exit 1"))
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	starts := 0
	for ; ctx.Err() == nil; starts++ {
		_, _ = p.Conn(ctx)
	}
	if starts > 7 {
		t.Errorf("a plugin that always fails was started %d times in a second", starts)
	}
}

func TestFrozenPluginIsReplaced(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	p := h.Plugin(puppetSpec())
	other := puppetSpec()
	other.Name = "other"
	pid, otherPID := mustAsk(t, p, "pid", ""), mustAsk(t, h.Plugin(other), "pid", "")
	freeze(t, pid)
	if _, err := ask(t.Context(), p, "pid", ""); err == nil {
		t.Fatal("a frozen plugin answered")
	}
	waitUntilGone(t, pid)
	h.waitForLog(t, "provider.mine: killed for not answering")
	mustAsk(t, p, "pid", "")
	if mustAsk(t, h.Plugin(other), "pid", "") != otherPID {
		t.Error("a healthy plugin was replaced too")
	}
}

func freeze(t *testing.T, pid string) {
	t.Helper()
	if err := signal(t, pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it has stopped", func() bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		return err != nil || strings.Contains(string(stat), ") T ")
	})
}

func TestCloseLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, frozen := range []bool{false, true} {
		h := newHost(t)
		p := h.Plugin(puppetSpec())
		pid, child := mustAsk(t, p, "pid", ""), mustAsk(t, p, "spawn", "")
		if frozen {
			freeze(t, pid)
		}
		h.Close()
		if signal(t, pid, 0) == nil {
			t.Errorf("frozen %t: the plugin outlived Close", frozen)
		}
		waitUntilGone(t, child)
		if _, err := p.Conn(t.Context()); err == nil {
			t.Error("a plugin started after Close")
		}
		if log := h.logged(); strings.Contains(log, "[ERROR]") {
			t.Errorf("a shutdown was logged as an error:\n%s", log)
		}
	}
}

func TestPluginAndItsChildrenDieWithTheHost(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"started directly": `exec "$0" plugin`,
		"behind a wrapper": `"$0" plugin; exit`, // only the end of stdin tells it
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host := exec.CommandContext(t.Context(), os.Args[0], "host", t.TempDir(), script)
			stdout, err := host.StdoutPipe()
			if err != nil {
				t.Fatal(err)
			}
			if err := host.Start(); err != nil {
				t.Fatal(err)
			}
			var pid, child string
			if _, err := fmt.Fscan(stdout, &pid, &child); err != nil {
				t.Fatal(err)
			}
			_ = host.Process.Kill()
			_ = host.Wait()
			waitUntilGone(t, pid, child)
		})
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("OTHER_API_KEY", "not yours")
	t.Setenv("NAMED", "yours")
	t.Setenv("https_proxy", "http://proxy.invalid")
	spec := puppetSpec()
	spec.Env = []string{"NAMED", "NAMED_BUT_UNSET"}
	spec.Config = []byte(`{"api_key":"its own key"}`)
	env := mustAsk(t, newHost(t).Plugin(spec), "env", "")
	for _, want := range []string{"NAMED=yours", "https_proxy=", "PATH=", "PLUGIN_CLIENT_CERT="} {
		if !strings.Contains(env, want) {
			t.Errorf("it lacks %s", want)
		}
	}
	for _, unwanted := range []string{"not yours", "NAMED_BUT_UNSET", "its own key"} {
		if strings.Contains(env, unwanted) {
			t.Errorf("it holds %s", unwanted)
		}
	}
}

func TestSocketIsInTheStateFolderAndThenGone(t *testing.T) {
	t.Parallel()
	h := newHost(t, strings.Repeat("long", 50))
	spec := wrappedSpec(`(cd "$PLUGIN_UNIX_SOCKET_DIR" && pwd -P >&2); exec "$0" plugin`)
	env := mustAsk(t, h.Plugin(spec), "env", "")
	h.waitForLog(t, h.home.State+"/")

	_, folder, _ := strings.Cut(env, "PLUGIN_UNIX_SOCKET_DIR=")
	folder, _, _ = strings.Cut(folder, "\n")
	if _, err := os.Lstat(filepath.Dir(folder)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the short link to %s is left: %v", folder, err)
	}
	if left, _ := os.ReadDir(h.home.State); len(left) > 0 {
		t.Errorf("left in the state folder: %v", left)
	}
}

func TestLargeMessagesCrossBothWays(t *testing.T) {
	t.Parallel()
	p := newHost(t).Plugin(puppetSpec())
	text := strings.Repeat("01234567", provider.MaxReplyBytes/8)
	if echo := mustAsk(t, p, "echo", text); echo != text {
		t.Errorf("sent %d bytes and got back %d", len(text), len(echo))
	}
	mustAsk(t, p, "pid", strings.Repeat(text, 3)) // a request may be larger than a reply
}

func TestChecksumIsCheckedAtEveryStart(t *testing.T) {
	t.Parallel()
	script := fmt.Appendf(nil, "#!/bin/sh\nexec '%s' plugin\n", self())
	spec := puppetSpec()
	spec.Plugin.Plugin = filepath.Join(t.TempDir(), "plugin")
	spec.SHA256 = fmt.Sprintf("%X", sha256.Sum256(script))
	install := func(content []byte) {
		syscall.ForkLock.RLock() // a fork elsewhere would hold the file open, and it could not be run
		defer syscall.ForkLock.RUnlock()
		if err := os.WriteFile(spec.Plugin.Plugin, content, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	p := newHost(t).Plugin(spec)

	install(script)
	mustAsk(t, p, "pid", "")
	_, _ = ask(t.Context(), p, "crash", "")
	install(append(script, "# changed\n"...))
	if _, err := p.Conn(t.Context()); err == nil || !strings.Contains(err.Error(), "but the config expects "+spec.SHA256) {
		t.Errorf("got %v, want a checksum error", err)
	}
	install(script)
	mustAsk(t, p, "pid", "")
}

func TestStartErrorsSayWhy(t *testing.T) {
	t.Parallel()
	missing, misconfigured, wrongKind := puppetSpec(), puppetSpec(), puppetSpec()
	missing.Plugin.Plugin = "/no/such/plugin"
	misconfigured.Config = []byte(`{"base_url":"bad"}`)
	wrongKind.Kind = plugin.KindEngine
	const stay = "; exec sleep 600"
	for name, test := range map[string]struct {
		spec supervisor.Spec
		want string
	}{
		"missing":        {missing, "/no/such/plugin: no such file"},
		"misconfigured":  {misconfigured, `provider "mine" did not start: base_url is bad`},
		"wrong kind":     {wrongKind, "its kind is provider, not engine"},
		"exits":          {shellSpec("printf 'no licence' >&2; exit 3"), "(exit status 3); it said: no licence"},
		"garbage":        {shellSpec("echo hello" + stay), `printed "hello" in place of a handshake`},
		"endless line":   {shellSpec("exec cat /dev/zero"), "in place of a handshake"},
		"later protocol": {shellSpec("echo '1|2|unix|/none|grpc|x'" + stay), "version 2 of the plugin protocol and this reeve speaks version 1"},
		"tcp":            {shellSpec("echo '1|1|tcp|none|grpc|x'" + stay), "must listen on a Unix socket"},
		"no TLS":         {shellSpec("echo '1|1|unix|/none|grpc'" + stay), "no TLS certificate"},
		"not listening":  {shellSpec(`echo "1|1|unix|$PLUGIN_UNIX_SOCKET_DIR/none|grpc|x"` + stay), "no such file"},
		"silent":         {shellSpec("exec sleep 600"), "not ready within 10s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := newHost(t).Plugin(test.spec).Conn(t.Context())
			failure, ok := errors.AsType[*supervisor.StartError](err)
			if !ok || failure.Name != "mine" || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want a StartError with %q", err, test.want)
			}
		})
	}
}

func TestOutputReachesTheLog(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	p := h.Plugin(puppetSpec())
	for _, test := range []struct{ how, text, want string }{
		{"log", "mind this", "[WARN]  provider.mine: mind this: answer=42"},
		{"println", "on stdout", "provider.mine: on stdout"},
		{"print", `{"@message":1,"@level":[]}` + "\n", `provider.mine: {"@message":1,"@level":[]}`},
		{"log", "one\n[ERROR] forged\x1b[2J", "one [ERROR] forged [2J"},
		{"print", "cut before " + strings.Repeat("k", 1<<20) + "\n", "cut before …\n"},
	} {
		mustAsk(t, p, test.how, test.text)
		h.waitForLog(t, test.want)
	}
}

func TestFloodIsDropped(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	mustAsk(t, h.Plugin(puppetSpec()), "print", strings.Repeat("noise\n", 1<<20))
	h.waitForLog(t, "too much output")
	if lines := strings.Count(h.logged(), "\n"); lines > 1000 {
		t.Errorf("logged %d lines", lines)
	}
}

func BenchmarkCall(b *testing.B) {
	p := newHost(b).Plugin(puppetSpec())
	system := strings.Repeat("word ", 1000)
	mustAsk(b, p, "pid", system)
	for b.Loop() {
		mustAsk(b, p, "pid", system)
	}
}

func TestAPluginKilledWhileStartingIsStartedAgain(t *testing.T) {
	s := supervisor.New(config.HomeIn(t.TempDir()), hclog.NewNullLogger())
	defer s.Close()
	once := filepath.Join(t.TempDir(), "once")
	p := s.Plugin(wrappedSpec(fmt.Sprintf(`test -e %[1]q || { touch %[1]q; kill -9 $$; }; exec "$0" plugin`, once)))
	if _, err := ask(t.Context(), p, "pid", ""); err != nil {
		t.Error(err)
	}
}
