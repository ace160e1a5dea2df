// Package launch is the host's end of one plugin process: it starts it, connects to it
// and leaves nothing of it behind. The daemon and the conformance checks both use it,
// so a plugin is checked exactly as it will be run.
package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"reeve/sdk/plugin"
	"reeve/sdk/proto"
)

const (
	startTimeout = 10 * time.Second
	// A frozen plugin is killed within the sum of these two.
	pingEvery   = 3 * time.Second
	pingTimeout = 8 * time.Second
	// exitGrace is how long a plugin that was told to stop may take.
	exitGrace = time.Second
)

// Spec is what a plugin is started as.
type Spec struct {
	// Kind, Name and Config are what it is configured with. An empty Config is {}.
	Kind, Name string
	Config     json.RawMessage
	// Sockets is the folder under which it listens until the host has connected.
	Sockets string
}

// Process is a started plugin and the one connection to it.
type Process struct {
	log    hclog.Logger
	child  *child
	client *goplugin.Client
	conn   *grpc.ClientConn

	// lost ends when the process can serve no more calls.
	lost context.Context
	lose context.CancelFunc
	// froze is set before it is killed for that.
	froze atomic.Bool
}

// Start runs a Command, and returns a plugin that is configured and ready or leaves
// nothing behind. What the plugin prints goes to log.
func Start(ctx context.Context, cmd *exec.Cmd, spec Spec, log hclog.Logger) (*Process, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	sockets, removeSockets, err := socketFolder(spec.Sockets)
	if err != nil {
		return nil, fmt.Errorf("make a folder for its socket: %w", err)
	}
	// The connection outlives the socket's name, and without it nobody else can connect.
	defer removeSockets()

	p := &Process{log: log}
	p.lost, p.lose = context.WithCancel(context.Background())
	p.child = newChild(cmd, newOutput(log), p.lose)
	p.client = goplugin.NewClient(p.clientConfig(sockets))

	// go-plugin's own steps take no context; each of them ends when the process does.
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("it was not ready within %s", startTimeout))
	defer cancel()
	disarm := context.AfterFunc(ctx, p.child.kill)
	err = p.connect(ctx, spec)
	if !disarm() {
		err = context.Cause(ctx)
	}
	if err != nil {
		p.Stop(0)
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			return nil, refusal
		}
		return nil, p.child.explain(err)
	}
	log.Info("started", "pid", cmd.Process.Pid)
	return p, nil
}

func (p *Process) clientConfig(sockets string) *goplugin.ClientConfig {
	return &goplugin.ClientConfig{
		HandshakeConfig:  plugin.Handshake(),
		Plugins:          goplugin.PluginSet{}, // callers make their own clients on the connection
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		AutoMTLS:         true,
		SkipHostEnv:      true,
		StartTimeout:     2 * startTimeout, // ours comes first
		UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: sockets},
		GRPCDialOptions:  append(plugin.DialOptions(), grpc.WithContextDialer(p.dial)),
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       p.child.output.writer(),
		SyncStderr:       p.child.output.writer(),
		RunnerFunc: func(_ hclog.Logger, template *exec.Cmd, _ string) (runner.Runner, error) {
			p.child.cmd.Env = append(p.child.cmd.Env, template.Env...)
			return p.child, nil
		},
	}
}

// Refusal is a plugin's own account of why it cannot be configured.
type Refusal struct {
	Message string
	// WrongKind is true if it is another kind of plugin than it was taken for.
	WrongKind bool
}

func (r *Refusal) Error() string { return r.Message }

// Lost reports whether the process can serve no more calls.
func (p *Process) Lost() bool { return p.lost.Err() != nil }

// Explain adds to err how a stopped process ended, and how its output began.
func (p *Process) Explain(err error) error { return p.child.explain(err) }

func (p *Process) connect(ctx context.Context, spec Spec) error {
	client, err := p.client.Client()
	if err != nil {
		return err
	}
	p.conn = client.(*goplugin.GRPCClient).Conn
	_, err = proto.NewPluginClient(p.conn).Configure(ctx, &proto.ConfigureRequest{
		Kind:       spec.Kind,
		Name:       spec.Name,
		ConfigJson: cmp.Or(string(spec.Config), "{}"),
	})
	switch failure := status.Convert(err); failure.Code() {
	case codes.OK:
		return nil
	case codes.Unavailable:
		return errors.New(failure.Message())
	default:
		return &Refusal{Message: failure.Message(), WrongKind: failure.Code() == codes.FailedPrecondition}
	}
}

func (p *Process) dial(ctx context.Context, _ string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", p.child.socket)
	if err != nil {
		return nil, err
	}
	return &watchedConn{Conn: conn, closed: p.lose}, nil
}

// watchedConn tells when gRPC gives a connection up. That comes before the calls
// on it fail, so a caller that tries again at once gets a new process.
type watchedConn struct {
	net.Conn
	closed func()
}

func (c *watchedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

// Watch returns once the process has gone: by itself, for freezing, or because ctx ended.
func (p *Process) Watch(ctx context.Context) {
	ticker := time.NewTicker(pingEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			p.Stop(exitGrace)
			return
		case <-p.lost.Done():
			p.Stop(0)
			p.log.Error("stopped unexpectedly", "status", p.child.cmd.ProcessState)
			return
		case <-ticker.C:
			if p.Frozen(ctx) {
				p.log.Error("killed for not answering a health check", "waited", pingTimeout)
				p.froze.Store(true)
				p.Stop(0)
				return
			}
		}
	}
}

// Frozen reports whether a health check goes unanswered. It stands in for go-plugin's
// Ping, which has no deadline.
func (p *Process) Frozen(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	_, err := grpc_health_v1.NewHealthClient(p.conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{Service: goplugin.GRPCServiceName})
	return status.Code(err) == codes.DeadlineExceeded
}

// Stop closes the plugin's stdin, kills it after grace, and returns once it has gone.
// It reports whether the plugin went by itself.
func (p *Process) Stop(grace time.Duration) (willingly bool) {
	p.lose()
	willingly = p.child.stop(grace)
	p.client.Kill() // would hang on a frozen process; on a dead one it only tidies up
	return willingly
}
