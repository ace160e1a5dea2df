// Package launch finds, starts and stops the daemon of a home. However many
// commands race, one daemon starts, and none of them uses a daemon whose binary,
// config or keys are out of date without being told.
package launch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"reeve/host/config"
	"reeve/host/daemon"
	"reeve/schema/api"
	"reeve/sdk/client"
)

var (
	// ErrNotRunning says that the home has no daemon.
	ErrNotRunning = errors.New("no daemon is running")
	// ErrCrashed says that the daemon which a command started has died.
	ErrCrashed = errors.New("the daemon crashed")
)

const (
	// patience bounds each wait for a daemon to start, answer or exit.
	patience = time.Minute
	// pause is the time between two looks at a lock or at a daemon that is starting or ending.
	pause = 5 * time.Millisecond
)

// Lock waits until no other command is starting or stopping home's daemon, or
// using its database without one, and keeps them from it until unlock.
func Lock(ctx context.Context, home config.Home) (unlock func(), err error) {
	if err := os.MkdirAll(home.State, 0o700); err != nil {
		return nil, fmt.Errorf("create the state folder: %w", err)
	}
	lock := flock.New(filepath.Join(home.State, "launch.lock"))
	if _, err := lock.TryLockContext(ctx, pause); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Connect returns a client of the running daemon, or ErrNotRunning. It waits
// for a daemon that is starting or shutting down to finish.
func Connect(ctx context.Context, home config.Home) (*client.Client, api.ServerInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		c, info, err := greet(ctx, home)
		if !client.Unavailable(err) && !errors.Is(err, fs.ErrNotExist) {
			return c, info, err
		}
		record, alive := inspect(home)
		switch {
		case !alive:
			return nil, info, ErrNotRunning
		case ctx.Err() != nil:
			return nil, info, fmt.Errorf("the daemon (process %d) does not answer; its log is %s", record.PID, home.Log())
		}
		time.Sleep(pause)
	}
}

// Rejoin is Connect for a command that has lost its daemon. It also waits for another
// command that is replacing the daemon, and tells a crash apart with ErrCrashed.
func Rejoin(ctx context.Context, home config.Home) (*client.Client, error) {
	unlock, err := Lock(ctx, home)
	if err != nil {
		return nil, err
	}
	defer unlock()
	c, _, err := Connect(ctx, home)
	if err != nil && Crashed(home) {
		return nil, ErrCrashed
	}
	return c, err
}

func greet(ctx context.Context, home config.Home) (*client.Client, api.ServerInfo, error) {
	token, err := os.ReadFile(home.CLIToken())
	if err != nil {
		return nil, api.ServerInfo{}, fmt.Errorf("read the CLI's token: %w", err)
	}
	c := client.New(client.Options{
		Dial:  func(ctx context.Context) (net.Conn, error) { return daemon.Dial(ctx, home) },
		Token: strings.TrimSpace(string(token)),
	})
	info, err := c.ServerInfo(ctx)
	return c, info, err
}

// Ensure returns a client of home's daemon, and starts one if none runs. It
// replaces an outdated daemon if a command started it and it has no task working.
// The notice, if not empty, tells of that or of why the daemon was kept.
func Ensure(ctx context.Context, home config.Home, cfg *config.Config) (c *client.Client, notice string, err error) {
	current, err := Describe(home, cfg)
	if err != nil {
		return nil, "", err
	}
	unlock, err := Lock(ctx, home)
	if err != nil {
		return nil, "", err
	}
	defer unlock()

	c, info, err := Connect(ctx, home)
	if errors.Is(err, ErrNotRunning) {
		c, err = start(ctx, home)
		return c, "", err
	}
	if err != nil {
		return nil, "", err
	}

	running, _ := inspect(home)
	change := current.changeSince(running)
	const kept = "%s has changed, but the daemon still uses the old one: %s"
	switch {
	case change == "":
		return c, "", nil
	case !running.Background:
		return c, fmt.Sprintf(kept, change, "restart `reeve serve`"), nil
	case info.Working > 0:
		return c, fmt.Sprintf(kept, change, "it has tasks working, and `reeve stop-daemon` would interrupt them"), nil
	}
	if err := stop(ctx, home, c); err != nil {
		return nil, "", err
	}
	c, err = start(ctx, home)
	return c, change + " has changed, so the daemon was restarted", err
}

// Stop shuts home's daemon down and returns once its process has ended, or
// returns ErrNotRunning.
func Stop(ctx context.Context, home config.Home) error {
	unlock, err := Lock(ctx, home)
	if err != nil {
		return err
	}
	defer unlock()
	c, _, err := Connect(ctx, home)
	if err != nil {
		return err
	}
	return stop(ctx, home, c)
}

func stop(ctx context.Context, home config.Home, c *client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	record, _ := inspect(home)
	if err := c.StopServer(ctx); err != nil && !client.Unavailable(err) {
		return fmt.Errorf("stop the daemon: %w", err)
	}
	c.Close()
	for {
		if _, alive := inspect(home); !alive {
			return nil
		}
		if ctx.Err() != nil {
			return fmt.Errorf("the daemon (process %d) has not stopped; its log is %s", record.PID, home.Log())
		}
		time.Sleep(pause)
	}
}
