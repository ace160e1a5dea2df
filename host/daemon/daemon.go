// Package daemon wires the host together and serves it. One daemon holds a home's
// lock; it takes up the stored runs at its start, and a clean stop fails no task.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"

	"reeve/host/auth"
	"reeve/host/config"
	"reeve/host/definitions"
	"reeve/host/evidence"
	"reeve/host/feed"
	"reeve/host/inbox"
	"reeve/host/ledger"
	"reeve/host/mcp"
	"reeve/host/memory"
	"reeve/host/models"
	"reeve/host/notify"
	"reeve/host/project"
	"reeve/host/redact"
	"reeve/host/runner"
	"reeve/host/sandbox"
	"reeve/host/service"
	"reeve/host/session"
	"reeve/host/snapshot"
	"reeve/host/supervisor"
	"reeve/host/tools"
	"reeve/host/workflowtools"
	"reeve/host/worktree"
	"reeve/schema/api"
	"reeve/sdk/plugin"
)

// Parts is what the routes are built on.
type Parts struct {
	Config   *config.Config
	Version  string
	Tokens   *auth.Tokens
	Projects *project.Registry
	Feed     *feed.Hub
	Service  *service.Service
	Redact   *redact.Redactor
	Log      hclog.Logger
	// Address is the TCP listener's, or empty if there is none.
	Address string
	// Stop begins a clean shutdown.
	Stop func()
}

// Options says what to serve, and where.
type Options struct {
	Home    config.Home
	Config  *config.Config
	Version string
	// Listen, if set, replaces the config's.
	Listen string
	Routes func(Parts) http.Handler
	// Stderr, if not nil, gets a copy of the log.
	Stderr io.Writer
	// Ready is called once requests are taken. tcpAddr is "" with no listener.
	Ready func(tcpAddr string)
}

// Serve runs a daemon until ctx ends or a client stops it.
func Serve(ctx context.Context, opts Options) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	plugin.SpaceOutCollections()
	home, cfg := opts.Home, opts.Config
	state, err := openState(ctx, home)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, state.close()) }()
	if err := state.tokens.EnsureCLIToken(home.CLIToken()); err != nil {
		return err
	}

	redactor := redact.New(cfg.Secrets())
	log, logFile, err := openLog(home, redactor, opts.Stderr)
	if err != nil {
		return err
	}
	defer logFile.Close()
	listeners, err := listen(home, cmp.Or(opts.Listen, cfg.Listen))
	if err != nil {
		return err
	}
	defer listeners.close()

	plugins := supervisor.New(home, log.Named("plugin"))
	defer plugins.Close()
	box := sandbox.New(cfg, home, log.Named("sandbox"))
	hub := feed.New()
	entries := ledger.New(state.db, hub, redactor, log.Named("ledger"))
	defer entries.Close()
	registry := models.New(cfg, plugins, redactor)
	bank, err := memory.Open(ctx, memory.Deps{
		Config: cfg.Memory, Store: state.db, Feed: hub, Projects: state.projects,
		Models: registry, Redact: redactor, Log: log.Named("memory"),
	})
	if err != nil {
		return err
	}
	requests := inbox.New(state.db, hub)
	var operations *service.Service
	toolbox := tools.New(cfg, box, slices.Concat(
		[]tools.Tool{tools.WebFetch(cfg.WebFetch, listeners.tcpAddr())}, session.Tools(cfg),
		workflowtools.New(func() *service.Service { return operations }),
	)...)
	servers := mcp.New(mcp.Deps{Config: cfg, Home: home, Version: opts.Version, Redact: redactor, Log: log.Named("mcp")})
	defer servers.Close()
	toolbox.UseServers(servers)
	sessions := session.NewManager(session.Deps{
		Config: cfg, Home: home, Version: opts.Version, Store: state.db, Feed: hub, Inbox: requests,
		Supervisor: plugins, Models: registry,
		Tools: toolbox, Sandbox: box, Redact: redactor, Log: log.Named("session"),
		Memory: bank.Block,
	})
	outbox := notify.Open(state.db, notify.Targets(cfg, home, box), redactor, log.Named("notify"))
	defer outbox.Close()
	worktrees := worktree.New(home, state.db, box, log.Named("worktree"))
	runs := runner.New(runner.Deps{
		Home: home, Store: state.db, Definitions: definitions.New(state.db), Sandbox: box, Redact: redactor, Log: log.Named("runner"),
		Ledger: entries, Inbox: requests, Outbox: outbox, Sessions: sessions, Worktrees: worktrees,
		Evidence: &evidence.Keeper{
			Home: home, Store: state.db, Sandbox: box, Snapshots: snapshot.New(home, box), Worktrees: worktrees, Redact: redactor, Log: log.Named("evidence"),
		},
	})
	operations = service.New(cfg, opts.Version, state.projects, runs, bank)
	if box.Off() {
		log.Warn("the sandbox is off: commands can read and change all that this user can")
	}
	if err := sessions.Recover(); err != nil {
		log.Error("cannot close the turns that the last daemon left open", "error", err)
	}
	if err := runs.Recover(); err != nil {
		runs.Close()
		return fmt.Errorf("take up the stored runs: %w", err)
	}
	operations.Merges.Recover()

	server := listeners.serve(opts.Routes(Parts{
		Config: cfg, Version: opts.Version, Tokens: state.tokens, Projects: state.projects, Feed: hub,
		Service: operations, Redact: redactor, Log: log.Named("http"), Address: listeners.tcpAddr(), Stop: stop,
	}), log, stop)
	log.Info("serving", "version", opts.Version, "pid", os.Getpid(), "listen", listeners.tcpAddr())
	if opts.Ready != nil {
		opts.Ready(listeners.tcpAddr())
	}

	<-ctx.Done()
	log.Info("shutting down")
	bank.Close()
	var stopping sync.WaitGroup // each may wait for commands to die
	stopping.Go(func() {
		operations.Merges.Close() // first, as a merge ends with an event of its run
		runs.Close()
	})
	sessions.Close(api.ErrShuttingDown)
	stopping.Wait()
	hub.Close()
	return server.shutdown()
}
