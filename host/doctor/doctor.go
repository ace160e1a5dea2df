// Package doctor finds out whether a home is fit to run plans, and says how to mend
// what is not. It starts plugins of its own, so it needs no daemon and disturbs none.
package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"

	"reeve/host/config"
	"reeve/host/models"
	"reeve/host/redact"
	"reeve/host/sandbox"
	"reeve/host/session"
	"reeve/host/supervisor"
)

// Status is how one thing stands.
type Status string

// The statuses. Only a fault keeps some plan from running.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Fault   Status = "fault"
)

// Finding is what was learned about one thing.
type Finding struct {
	// Area is config, state, git, sandbox, key, provider, engine, mcp, target or model.
	Area   string `json:"area"`
	Name   string `json:"name,omitzero"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitzero"`
}

func (f Finding) with(status Status, detail, remedy string) Finding {
	f.Status, f.Detail, f.Remedy = status, detail, remedy
	return f
}

// Doctor examines one home.
type Doctor struct {
	home     config.Home
	config   *config.Config
	redact   *redact.Redactor
	plugins  *supervisor.Supervisor
	models   *models.Registry
	sessions *session.Manager
}

// New returns a doctor that has started nothing. Close ends what it starts.
func New(home config.Home, cfg *config.Config) *Doctor {
	once := *cfg
	once.ModelRetries = 0 // a person is waiting
	d := &Doctor{home: home, config: &once, redact: redact.New(cfg.Secrets()), plugins: supervisor.New(home, hclog.NewNullLogger())}
	d.models = models.New(d.config, d.plugins, d.redact)
	d.sessions = session.NewManager(session.Deps{Config: d.config, Supervisor: d.plugins, Models: d.models})
	return d
}

// Close stops the plugins.
func (d *Doctor) Close() { d.plugins.Close() }

// Examine checks everything. With call, each model that has a role is sent one short request.
func Examine(ctx context.Context, home config.Home, call bool) []Finding {
	found := Finding{Area: "config", Status: OK, Detail: home.ConfigFile}
	cfg, err := config.Load(home)
	if err != nil {
		return []Finding{found.with(Fault, err.Error(), "Correct the file and run this again: the other checks depend on it."), checkGit(ctx)}
	}
	if _, err := os.Stat(home.ConfigFile); err != nil {
		found.Detail = "there is no " + home.ConfigFile + ", so the defaults hold"
	}
	d := New(home, cfg)
	defer d.Close()
	return slices.Concat([]Finding{found, d.checkState(), checkGit(ctx), d.checkSandbox()}, d.keys(), d.Plugins(ctx), d.servers(ctx), d.Notifications(ctx, false), d.Models(ctx, call))
}

func (d *Doctor) checkState() Finding {
	found := Finding{Area: "state", Status: OK, Detail: d.home.State}
	err := os.MkdirAll(d.home.State, 0o700)
	var probe string
	if err == nil {
		probe, err = os.MkdirTemp(d.home.State, "doctor")
	}
	if err == nil {
		err = os.Remove(probe)
	}
	if err != nil {
		return found.with(Fault, err.Error(), "Make the folder writable, or set REEVE_HOME to one that is.")
	}
	if info, err := os.Stat(d.home.State); err == nil && info.Mode().Perm()&0o077 != 0 {
		return found.with(Warning, "other users may look into "+d.home.State, "Run chmod 700 on it: it holds transcripts and the CLI's token.")
	}
	return found
}

func checkGit(ctx context.Context) Finding {
	found := Finding{Area: "git"}
	version, err := exec.CommandContext(ctx, "git", "--version").Output()
	if err != nil {
		return found.with(Fault, err.Error(), "Install git and put it on PATH. Worktrees and the list of changed files need it.")
	}
	return found.with(OK, strings.TrimSpace(string(version)), "")
}

// shortfalls is what each backend cannot do, and whether that is worth a warning.
var shortfalls = map[string]Finding{
	"bubblewrap": {Status: OK, Detail: "It cannot keep a command from creating a .git or .reeve that does not exist yet."},
	"landlock": {
		Status: Warning, Remedy: "Install bubblewrap, and leave sandbox.mode at auto.",
		Detail: "It does not protect file modes, nor .git and .reeve inside a workspace that a command may write, and an offline command cannot start a server.",
	},
	"sandbox-exec": {Status: OK, Detail: "It has no private /tmp or loopback."},
}

func (d *Doctor) checkSandbox() Finding {
	found, box := Finding{Area: "sandbox"}, sandbox.New(d.config, d.home, hclog.NewNullLogger())
	if box.Off() {
		return found.with(Warning, "it is off: commands can read and change all that you can, reeve's tokens included", "Remove sandbox.mode from the config file.")
	}
	backend, err := box.Backend()
	if err != nil {
		remedy := "Install bubblewrap and allow user namespaces, or use Linux 6.2 or later with Landlock on."
		if runtime.GOOS != "linux" {
			remedy = "Check that /usr/bin/sandbox-exec exists and that reeve is not itself inside a sandbox."
		}
		return found.with(Fault, err.Error(), remedy)
	}
	limits := shortfalls[strings.ToLower(backend)]
	return found.with(limits.Status, fmt.Sprintf("%s. %s", backend, limits.Detail), limits.Remedy)
}

// inParallel checks each name at once, since a plugin that hangs takes seconds to give up on.
func inParallel(names []string, check func(name string) Finding) []Finding {
	findings := make([]Finding, len(names))
	var checks sync.WaitGroup
	for i, name := range names {
		checks.Go(func() { findings[i] = check(name) })
	}
	checks.Wait()
	return findings
}
