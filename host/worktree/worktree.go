// Package worktree makes, prepares and removes the git worktrees that runs work in. A crash
// at any point leaves one that the next use can finish, and nothing here changes
// or removes a worktree that holds work. Git runs only in the sandbox.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-hclog"

	"reeve/host/config"
	"reeve/host/sandbox"
	"reeve/host/sandbox/gitdir"
	"reeve/host/snapshot"
	"reeve/host/store"
)

// Manager keeps the worktrees of one home. It is safe for concurrent use.
type Manager struct {
	folder    string
	store     *store.Store
	sandbox   *sandbox.Sandbox
	snapshots *snapshot.Taker
	log       hclog.Logger

	// trees is held, by path, while one is looked at, made or removed.
	trees locks
	// repositories is held, by git folder, while its list of worktrees changes: git
	// reads all of that list to add to it, and fails on an entry that is half written.
	repositories locks
}

// New returns a manager. It touches nothing until first used.
func New(home config.Home, db *store.Store, box *sandbox.Sandbox, log hclog.Logger) *Manager {
	return &Manager{folder: home.Worktrees, store: db, sandbox: box, snapshots: snapshot.New(home, box), log: log}
}

// Source is what a run's worktrees are made from. Its paths are real.
type Source struct {
	ProjectID string `json:"projectID"`
	// Root is the top of the project's checkout, and Subfolder the project within it.
	Root      string `json:"root"`
	Subfolder string `json:"subfolder"`
	// Repository is the git folder that all its checkouts share.
	Repository string `json:"repository"`
	// Base is the commit that HEAD named.
	Base string `json:"base"`
}

// Inspect returns the source for a project as it is now, or says why it can have no worktree.
func (m *Manager) Inspect(ctx context.Context, projectID, directory string) (Source, error) {
	repo, ok := gitdir.Find(directory)
	if !ok {
		return Source{}, fmt.Errorf("%s is not in a git repository", directory)
	}
	head, err := m.head(ctx, projectID, repo.Root)
	if err != nil {
		return Source{}, err
	}
	if head == "" {
		return Source{}, errors.New("the git repository " + repo.Root + " has no commit yet")
	}
	subfolder, err := filepath.Rel(repo.Root, directory)
	return Source{ProjectID: projectID, Root: repo.Root, Subfolder: subfolder, Repository: repo.Common, Base: head}, err
}

// LeftOut returns the uncommitted files and folders of a source, from its top.
func (m *Manager) LeftOut(ctx context.Context, source Source) ([]string, error) {
	entries, err := m.list(ctx, source.ProjectID, source.Root, "status", "-z", "--porcelain=v1", "--no-renames", "--untracked-files=normal")
	for i, entry := range entries {
		entries[i] = printable(entry[min(len(entry), len("XY ")):])
	}
	return entries, err
}

// head is empty on a branch that has no commit.
func (m *Manager) head(ctx context.Context, projectID, dir string) (string, error) {
	out, err := m.sandbox.Git(ctx, sandbox.Scope{ProjectID: projectID, Workspace: dir}, "rev-parse", "--revs-only", "HEAD")
	return strings.TrimSpace(out), err
}

// list returns the entries that a git command prints with -z.
func (m *Manager) list(ctx context.Context, projectID, dir string, args ...string) ([]string, error) {
	return sandbox.Entries(m.sandbox.Git(ctx, sandbox.Scope{ProjectID: projectID, Workspace: dir}, args...))
}
