// Package sandbox runs commands under limits that the operating system enforces.
// A command cannot reach reeve's state, its config or the daemon's secrets, writes
// only where its Trust allows, and leaves no process behind, even if the daemon is
// killed. A command whose limits cannot be enforced does not run.
package sandbox

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"reeve/host/config"
	"reeve/host/sandbox/helper"
)

// Trust says who vouched for a command, and so what it may touch beyond its Scope.
type Trust int

const (
	// Contained is a command that nobody vouched for. Its workspace is always read-only.
	Contained Trust = iota
	// Confined is a command that nobody vouched for, in a workspace that it may change.
	Confined
	// Planned is a command that a plan's preview showed.
	Planned
	// Approved is a command that a person, a rule or the mode full allowed.
	Approved
)

// Scope is what all commands and file tools of one session share.
type Scope struct {
	ProjectID string
	Workspace string
	// TmpDir is a path from Sandbox.TmpDir. Without one, a command gets a folder
	// that lasts as long as it does.
	TmpDir string
	// Env is the environment of the user. Nil is the daemon's.
	Env []string
}

// Command is one program to run, with empty input and no terminal.
type Command struct {
	Scope
	Argv     []string
	Dir      string // empty: the workspace
	Trust    Trust
	ReadOnly bool // the workspace cannot be written
	Offline  bool
	Timeout  time.Duration // zero: none
	Output   io.Writer     // stdout, and stderr unless Stderr is set
	Stderr   io.Writer

	gitFolders []string // what reeve's own git call may write of a repository
	snapshots  bool     // reeve's own git call may see the home's snapshots

	// What only an engine's agent has.
	stdin                    io.Reader
	ownVariables, ownFolders []string
}

// ErrTimeout reports a command that was ended at its Timeout.
var ErrTimeout = errors.New("the command timed out")

// StartError reports a command that never ran: its program could not be started,
// or its limits could not be enforced.
type StartError = helper.StartError

// Sandbox runs the commands of one home. It is safe for concurrent use.
type Sandbox struct {
	cfg  *config.Config
	home config.Home
	log  hclog.Logger

	backend func() (backend, error)
	places  func() places
	filter  func() envFilter
	sweep   sync.Once
	handoff handoff
}

// New returns a sandbox. It touches nothing until first used.
func New(cfg *config.Config, home config.Home, log hclog.Logger) *Sandbox {
	s := &Sandbox{cfg: cfg, home: home, log: log}
	s.backend = sync.OnceValues(s.chooseBackend)
	s.places = sync.OnceValue(s.resolvePlaces)
	s.filter = sync.OnceValue(func() envFilter { return newEnvFilter(cfg) })
	s.handoff.state = home.State
	return s
}

// Off reports whether config has turned the limits off.
func (s *Sandbox) Off() bool { return s.cfg.Sandbox.Mode == modeOff }

// Backend names what enforces the limits here, or says why nothing can.
func (s *Sandbox) Backend() (string, error) {
	b, err := s.backend()
	if err != nil {
		return "", err
	}
	return b.name(), nil
}
