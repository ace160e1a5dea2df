package config

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"
)

// Home is where one daemon keeps its files. All its paths are absolute.
type Home struct {
	State      string // database, socket, log and the CLI's token; hidden from commands
	Worktrees  string
	Cache      string // build caches and temporary folders of sandboxed commands
	ConfigFile string
}

// FindHome returns the home that REEVE_HOME names, else the XDG folders.
func FindHome() (Home, error) {
	dir := os.Getenv("REEVE_HOME")
	if dir == "" {
		return Home{
			State:      filepath.Join(xdg.StateHome, "reeve", "state"),
			Worktrees:  filepath.Join(xdg.DataHome, "reeve", "worktrees"),
			Cache:      filepath.Join(xdg.CacheHome, "reeve"),
			ConfigFile: filepath.Join(xdg.ConfigHome, "reeve", "config.yaml"),
		}, nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Home{}, fmt.Errorf("resolve REEVE_HOME: %w", err)
	}
	return HomeIn(dir), nil
}

// HomeIn returns the home that keeps everything under dir.
func HomeIn(dir string) Home {
	return Home{
		State:      filepath.Join(dir, "state"),
		Worktrees:  filepath.Join(dir, "worktrees"),
		Cache:      filepath.Join(dir, "cache"),
		ConfigFile: filepath.Join(dir, "config.yaml"),
	}
}

// ConfigDir is the folder of the config file, the user's AGENTS.md and contracts.
func (h Home) ConfigDir() string { return filepath.Dir(h.ConfigFile) }

// Snapshots holds what runs' folders were like. It is hidden from commands as State
// is, but lies beside it, since reeve's own git calls must reach it.
func (h Home) Snapshots() string { return filepath.Join(filepath.Dir(h.State), "snapshots") }

// Database is the SQLite file.
func (h Home) Database() string { return filepath.Join(h.State, "reeve.db") }

// Socket is the daemon's Unix socket.
func (h Home) Socket() string { return filepath.Join(h.State, "reeve.sock") }

// Lock is the file that the process with the database open holds locked.
func (h Home) Lock() string { return filepath.Join(h.State, "reeve.lock") }

// Log is the daemon's log.
func (h Home) Log() string { return filepath.Join(h.State, "reeve.log") }

// CLIToken is the file that holds the CLI's own token.
func (h Home) CLIToken() string { return filepath.Join(h.State, "cli.token") }
