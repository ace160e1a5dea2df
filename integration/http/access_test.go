package http_test

import (
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func TestListenerMustBeLoopback(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	for _, addr := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		harness.Contains(t, h.CLI("serve", "--listen", addr).Want(2).Stderr, addr)
	}
	daemon := h.Launch(h.Cmd("serve", "--listen", "localhost:0"))
	daemon.WaitFor("listening on http://127.0.0.1:")
	h.CLI("stop-daemon").Want(0)
	daemon.Wait().Want(0)
}

func TestNoPortOpensUnasked(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/proc/net/tcp"); err != nil {
		t.Skip("needs /proc to list a process's sockets")
	}
	h := harness.Start(t)
	usesTCP := func(pid int) bool {
		tcp4, _ := os.ReadFile("/proc/net/tcp")
		tcp6, _ := os.ReadFile("/proc/net/tcp6") // absent without IPv6
		files, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/fd/*")
		for _, file := range files {
			target, _ := os.Readlink(file)
			if inode, ok := strings.CutPrefix(target, "socket:["); ok && strings.Contains(string(tcp4)+string(tcp6), " "+strings.TrimSuffix(inode, "]")+" ") {
				return true
			}
		}
		return false
	}
	harness.Equal(t, usesTCP(h.Daemon.Cmd.Process.Pid), true)
	h.Terminate()

	daemon := h.Launch(h.Cmd("serve"))
	harness.Eventually(t, "the socket", func() bool {
		_, err := os.Stat(filepath.Join(h.StateDir(), "reeve.sock"))
		return err == nil
	})
	h.Socket.Get("/health").OK()
	harness.Equal(t, usesTCP(daemon.Cmd.Process.Pid), false)
	h.Socket.Command(api.CommandServerStop, nil).OK()
	daemon.Wait().Want(0)
}

func TestSocketAndTokenFileArePrivate(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	for _, name := range []string{"reeve.sock", "cli.token"} {
		info, err := os.Stat(filepath.Join(h.StateDir(), name))
		harness.Must(t, err)
		harness.Equal(t, info.Mode().Perm(), 0o600)
	}
}

func TestTokenLife(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	token := newToken(h, "laptop", false)
	if !regexp.MustCompile(`^reeve_[0-9a-f]{64}$`).MatchString(token) {
		t.Errorf("the token is %q", token)
	}
	laptop := h.WithToken(token)
	laptop.Get("/workflow").OK()
	for _, name := range []string{"laptop", "cli"} {
		h.Socket.Command(api.CommandTokenCreate, M{"name": name}).Fails(409, api.Conflict)
	}
	for _, name := range []string{"", "a b", "é", "a\n", strings.Repeat("a", 65)} {
		h.Socket.Command(api.CommandTokenCreate, M{"name": name}).Fails(400, api.BadRequest)
	}
	viewer := h.WithToken(newToken(h, strings.Repeat("v", 64), true))

	h.Kill()
	files, _ := filepath.Glob(filepath.Join(h.StateDir(), "reeve.[dl]*"))
	for _, file := range files {
		harness.Lacks(t, h.ReadFile(file), strings.TrimPrefix(token, "reeve_"))
	}
	h.Serve()
	harness.Equal(t, viewer.Command(api.CommandServerInfo, nil).OK().Str("scope"), "read-only")
	list := h.Socket.Command(api.CommandTokenList, nil).OK()
	harness.Equal(t, list.Str(`#(name=="laptop").scope`), "full")
	harness.Lacks(t, list.Body, "reeve_")

	stream := laptop.Events("")
	h.Socket.Command(api.CommandTokenRevoke, M{"name": "laptop"}).OK()
	laptop.Get("/workflow").Fails(401, api.Unauthorized)
	stream.UntilClosed()
	h.Socket.Command(api.CommandTokenRevoke, M{"name": "laptop"}).Fails(404, api.NotFound)
	h.Restart()
	laptop.Get("/workflow").Fails(401, api.Unauthorized)
}

func TestCLITokenIsRemade(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	path := filepath.Join(h.StateDir(), "cli.token")
	old := h.ReadFile(path)
	h.Restart()
	harness.Equal(t, h.ReadFile(path), old)
	for _, lose := range []func(){
		func() { h.Socket.Command(api.CommandTokenRevoke, M{"name": "cli"}).OK() },
		func() { harness.Must(t, os.Remove(path)); h.Restart() },
		func() {
			harness.Must(t, os.Remove(path))
			h.Socket.WithToken("").Get("/workflow").Fails(401, api.Unauthorized)
		},
	} {
		lose()
		h.Socket.WithToken(old).Get("/workflow").Fails(401, api.Unauthorized)
		old = h.ReadFile(path)
		h.Socket.WithToken(old).Get("/workflow").OK()
	}
}

func TestOnlyTheAuthorizationHeaderAuthenticates(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, header := range []string{"bearer " + h.Token, basic("anyone:" + h.Token), basic(":" + h.Token)} {
		h.WithHeader("Authorization", header).Get("/workflow").OK()
	}
	for _, header := range []string{h.Token, "Bearer", "Bearer " + h.Token + "0", "Token " + h.Token, basic(h.Token + ":"), "Basic !"} {
		harness.Lacks(t, h.WithHeader("Authorization", header).Get("/workflow").Fails(401, api.Unauthorized).Body, h.Token)
	}
	h.WithToken("").WithHeader("Cookie", "token="+h.Token).Get("/workflow?token="+h.Token).Fails(401, api.Unauthorized)
}

func TestEveryEndpointChecksItsCaller(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	viewer := newToken(h, "viewer", true)
	open := map[string]bool{"/health": true, "/doc": true, "/openapi.json": true}
	runID, workflowRoutes := h.StartRun(waiting().With("name", "confidential")), 0
	for _, e := range endpoints(t, h) {
		if strings.HasPrefix(e.path, "/workflow") {
			workflowRoutes++
		}
		t.Run(e.String(), func(t *testing.T) {
			tcp, socket := h.WithT(t), h.Socket.WithT(t)
			e.call(tcp.WithHeader("Host", "example.com"), "x", "").Fails(403, api.ForbiddenHost)
			e.call(tcp.WithHeader("Origin", "http://example.com"), "x", "").Fails(403, api.ForbiddenOrigin)
			for _, client := range []*harness.Client{tcp, socket} {
				if e.path == "/console/sign-in" {
					harness.Contains(t, e.call(client.WithToken(""), "x", "").Fails(401, api.Unauthorized).Str("error"), "sign-in code")
					continue
				}
				if open[e.path] {
					e.call(client.WithToken(""), "x", "").OK()
					continue
				}
				refused := e.call(client.WithToken(""), "x", "").Fails(401, api.Unauthorized)
				harness.Equal(t, refused.Header.Get("WWW-Authenticate"), "Bearer")
				switch answer := e.call(client.WithToken(viewer), runID, ""); e.command {
				case api.CommandServerInfo, api.CommandWorkflowStatus:
					harness.Lacks(t, answer.OK().Body, "confidential")
				default:
					answer.Fails(403, api.ReadOnlyToken)
				}
			}
			if strings.HasPrefix(e.command, "token.") || e.command == api.CommandServerStop || e.command == api.CommandConsoleLink {
				e.call(tcp, "x", "").Fails(403, api.LocalOnly)
			}
		})
	}
	harness.Equal(t, workflowRoutes, 16)
	h.GetRun(runID).Want(api.NeedsInput)
	withEnv := M{"plan": oneTask(), "env": M{"A": "b"}}
	h.Command(api.CommandWorkflowStart, withEnv).Fails(403, api.LocalOnly)
	h.Socket.Post("/workflow/start", withEnv).Fails(400, api.BadRequest)
	h.Socket.Command(api.CommandWorkflowStart, withEnv).OK()
}

func TestHost(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	for _, host := range []string{"localhost", "LocalHost:1", "127.0.0.1", "127.9.8.7:80", "[::1]", "[::1]:4096"} {
		h.WithHeader("Host", host).Get("/health").OK()
	}
	for _, host := range []string{"localhost.example.com", "127.0.0.1.example.com", "0.0.0.0", "128.0.0.1:80", "[::2]", "[::ffff:127.0.0.1]", "2130706433"} {
		harness.Contains(t, h.WithHeader("Host", host).Get("/health").Fails(403, api.ForbiddenHost).Str("error"), host)
		h.Socket.WithHeader("Host", host).Get("/health").OK()
	}
}

func TestOrigin(t *testing.T) {
	t.Parallel()
	const listed = "http://localhost:5173"
	h := harness.Start(t, harness.Config("cors: ['"+listed+"']"))
	preflight := func(c *harness.Client) *harness.Response {
		c = c.WithToken("").WithHeader("Access-Control-Request-Method", "POST")
		return c.Do(c.Request(http.MethodOptions, "/workflow/start", nil))
	}
	h.WithHeader("Origin", h.URL).Get("/workflow").OK()
	for _, origin := range []string{"null", listed + "/", listed + "0", "https://localhost:5173", "http://LOCALHOST:5173", "https" + strings.TrimPrefix(h.URL, "http")} {
		page := h.WithHeader("Origin", origin)
		for _, answer := range []*harness.Response{page.Get("/workflow"), preflight(page), h.Socket.WithHeader("Origin", origin).Get("/workflow")} {
			for name := range answer.Fails(403, api.ForbiddenOrigin).Header {
				harness.Lacks(t, name, "Access-Control")
			}
		}
	}

	page := h.WithHeader("Origin", listed)
	allowed := preflight(page)
	harness.Equal(t, allowed.Status, http.StatusNoContent)
	harness.Contains(t, allowed.Header.Get("Access-Control-Allow-Methods"), "GET", "POST", "DELETE")
	harness.Contains(t, strings.ToLower(allowed.Header.Get("Access-Control-Allow-Headers")),
		"authorization", "content-type", "last-event-id", "x-opencode-directory", "x-mendcode-workspace")
	for _, answer := range []*harness.Response{
		allowed,
		page.Get("/workflow").OK(),
		page.WithToken("").Get("/workflow").Fails(401, api.Unauthorized),
		page.WithHeader("Host", "example.com").Get("/workflow").Fails(403, api.ForbiddenHost),
		page.Do(page.Request(http.MethodPut, "/workflow", nil)).Fails(405, api.MethodNotAllowed),
	} {
		harness.Equal(t, answer.Header.Get("Access-Control-Allow-Origin"), listed)
		harness.Equal(t, answer.Header.Get("Vary"), "Origin")
		harness.Equal(t, answer.Header.Get("Access-Control-Allow-Credentials"), "")
		harness.Contains(t, answer.Header.Get("Access-Control-Expose-Headers"), "X-Next-Before", "X-Truncated")
	}
}

func TestBadSettingsEndTheStart(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	for config, named := range map[string]string{
		"cors: ['*']":                     "cors",
		"cors: ['http://localhost/app']":  "cors",
		"cors: ['http://me@localhost']":   "cors",
		"limits: {body_bytes: 1023}":      "body_bytes",
		"limits: {tasks_per_run: 10001}":  "tasks_per_run",
		"limits: {concurrent_tasks: 257}": "concurrent_tasks",
	} {
		h.Configure(config)
		harness.Contains(t, h.CLI("serve").Want(2).Stderr, named)
	}
}
