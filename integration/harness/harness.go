// Package harness drives the real reeve binary from outside, for the tests under
// integration. Each test gets a home, a git project, a mock model and a daemon of its
// own, so tests can run in parallel.
//
//	func TestRead(t *testing.T) {
//		t.Parallel()
//		h := harness.Start(t, harness.Config("permission: full"), harness.Files{"a.txt": "hello"})
//		script := h.Model.Script(mockmodel.Bash("cat a.txt"), mockmodel.Say("done"))
//
//		run := h.Run(harness.Plan(harness.Agent("look", script.Marker))).Want(api.Completed)
//
//		harness.Contains(t, script.Last().ToolResults()[0], "hello")
//		snapshot := h.Get("/workflow/" + run.ID).OK()
//		harness.Equal(t, snapshot.Str("tasks.0.state"), "completed")
//	}
//
// A helper fails the test instead of returning an error, and every wait is on an event
// and ends after Patience. An answer or a frame that does not fit the daemon's OpenAPI
// document fails the test. When the test ends the daemon is stopped, and the test fails
// if it crashed, reported a data race or left a process behind.
package harness

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v4"

	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// The mock provider's key, and the variable that holds it.
const (
	APIKey    = "mock-key-5f1c9e27b3"
	APIKeyEnv = "MOCK_API_KEY"
)

// Reeve is one installation: a home, a project, and at most one daemon at a time.
type Reeve struct {
	// Client calls the daemon over TCP, with Token, in Project.
	*Client
	// Socket does the same over the Unix socket.
	Socket *Client
	// Model is the provider mock. The role main is mock/model, and audit is mock/auditor.
	Model *mockmodel.Server

	// Root is a temporary folder that holds the others, and has room for a test's own files.
	Root string
	// Home is REEVE_HOME, UserHome is HOME, and Project is a git repository with one commit.
	Home, UserHome, Project string
	// Env is the whole environment of the daemon and of the CLI. Later entries win.
	Env []string

	// URL is the daemon's, and changes with each Serve. The first Serve sets the others.
	URL, Token, ProjectID string
	// Daemon is the process that Serve started, or nil once it has been ended.
	Daemon *Child

	mu     sync.Mutex
	seen   []Process // descendants of daemons, which must all be gone at the end
	stderr string    // of earlier daemons
}

// An Option is a Config, Files or Env.
type Option interface{ apply(*setup) }

type setup struct {
	config []string
	files  Files
	env    []string
}

// Config is YAML to lay over the config that names the mock model. Mappings are merged,
// and a key with no value removes what was there.
type Config string

// Files is the contents, by relative path, of files in the project's first commit.
type Files map[string]string

// Env is NAME=value entries to add to Reeve.Env.
type Env []string

func (c Config) apply(s *setup) { s.config = append(s.config, string(c)) }
func (e Env) apply(s *setup)    { s.env = append(s.env, e...) }
func (f Files) apply(s *setup)  { maps.Copy(s.files, f) }

// Start returns an installation whose daemon is serving.
func Start(t testing.TB, options ...Option) *Reeve {
	t.Helper()
	h := New(t, options...)
	h.Serve()
	return h
}

// New returns an installation in which reeve has not yet run.
func New(t testing.TB, options ...Option) *Reeve {
	t.Helper()
	s := setup{files: Files{"README.md": "# A project\n"}}
	for _, option := range options {
		option.apply(&s)
	}
	// The path of t.TempDir can be too long for a socket.
	root, err := os.MkdirTemp("", "reeve")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(root)) })
	root, err = filepath.EvalSymlinks(root)
	Must(t, err)

	h := &Reeve{Model: mockmodel.New(t), Root: root, Home: filepath.Join(root, "home"), UserHome: filepath.Join(root, "user")}
	h.Client, h.Socket = newClient(t, h, false), newClient(t, h, true)
	h.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + h.UserHome, "REEVE_HOME=" + h.Home, APIKeyEnv + "=" + APIKey,
		"GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0",
	}, s.env...)
	h.WriteFile(filepath.Join(h.UserHome, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	h.Configure(s.config...)
	h.Project = h.NewRepo("project", s.files)
	t.Cleanup(h.finish)
	return h
}

// ConfigFile is the path of the config, for a test that writes all of it.
func (h *Reeve) ConfigFile() string { return filepath.Join(h.Home, "config.yaml") }

// StateDir is the folder of the database, the socket and the log.
func (h *Reeve) StateDir() string { return filepath.Join(h.Home, "state") }

// Configure writes the config anew, with layers as in Config. A daemon reads it when it starts.
func (h *Reeve) Configure(layers ...string) {
	h.t.Helper()
	config := map[string]any{
		"providers": map[string]any{"mock": map[string]any{"plugin": "openai", "base_url": h.Model.URL, "api_key_env": APIKeyEnv}},
		"models":    map[string]any{"main": "mock/model", "audit": "mock/" + mockmodel.AuditorModel},
	}
	for _, text := range layers {
		var layer map[string]any
		Must(h.t, yaml.Unmarshal([]byte(text), &layer))
		merge(config, layer)
	}
	h.WriteFile(h.ConfigFile(), JSON(h.t, config)) // JSON is YAML, and needs no care over quoting
}

func merge(base, layer map[string]any) {
	for key, value := range layer {
		below, belowIsMap := base[key].(map[string]any)
		if above, ok := value.(map[string]any); ok && belowIsMap {
			merge(below, above)
		} else {
			base[key] = value
		}
	}
}

// NewRepo makes a git repository under Root with files committed, and returns its path.
func (h *Reeve) NewRepo(name string, files Files) string {
	h.t.Helper()
	dir := filepath.Join(h.Root, name)
	Must(h.t, os.MkdirAll(dir, 0o755))
	for path, text := range files {
		h.WriteFile(filepath.Join(dir, path), text)
	}
	h.git(dir, "init", "--quiet", "--template=")
	h.git(dir, "add", ".")
	h.git(dir, "-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message", "Begin")
	return dir
}

// AddProject registers dir with the daemon and returns its id.
func (h *Reeve) AddProject(dir string) string {
	h.t.Helper()
	return h.Command(api.CommandProjectAdd, M{"directory": dir}).OK().Str("id")
}

// Git runs git in the project and returns its output, trimmed.
func (h *Reeve) Git(args ...string) string {
	h.t.Helper()
	return h.git(h.Project, args...)
}

func (h *Reeve) git(dir string, args ...string) string {
	h.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, h.Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Path makes path absolute. Here and in the methods below, a relative path starts at the project.
func (h *Reeve) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(h.Project, path)
}

// WriteFile writes a file, executable if it begins with #!, and returns its absolute path.
func (h *Reeve) WriteFile(path, text string) string {
	h.t.Helper()
	path, mode := h.Path(path), os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
		// A process forked by a parallel test would hold the file open, and so unrunnable.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	Must(h.t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(h.t, os.WriteFile(path, []byte(text), mode))
	return path
}

// ReadFile returns the contents of a file that must exist.
func (h *Reeve) ReadFile(path string) string {
	h.t.Helper()
	data, err := os.ReadFile(h.Path(path))
	Must(h.t, err)
	return string(data)
}

// Exists reports whether there is anything at path.
func (h *Reeve) Exists(path string) bool {
	_, err := os.Lstat(h.Path(path))
	return err == nil
}
