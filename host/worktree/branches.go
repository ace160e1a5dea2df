package worktree

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"reeve/host/sandbox"
	"reeve/host/sandbox/gitdir"
	"reeve/host/store"
	"reeve/schema/api"
)

const selectHeldBy store.Statement = `SELECT worktree_commits.path, tree, worktrees.path IS NOT NULL
	FROM worktree_commits LEFT JOIN worktrees USING (path) WHERE commit_id = ?`

// cleanBranches deletes the branches that merges made, that nobody has added to or
// checked out, and whose work the project's HEAD has.
func (m *Manager) cleanBranches(ctx context.Context, projectID, directory string, cleaned api.Cleaned) (deleted []string) {
	repo, ok := gitdir.Find(directory)
	if !ok || !repo.Genuine {
		return nil
	}
	scope := sandbox.Scope{ProjectID: projectID, Workspace: repo.Root}
	// It fails on a detached HEAD, which keeps nothing for good.
	if head, _ := m.sandbox.Git(ctx, scope, "symbolic-ref", "--quiet", "HEAD"); head == "" || strings.HasPrefix(head, branchFolder) {
		return nil
	}
	inHead := func(commit string) bool { return m.reaches(ctx, scope, "HEAD", commit) }
	refs, _ := m.refs(ctx, projectID, repo.Root, "--format=%(objectname) %(refname:lstrip=2) %(worktreepath)", branchFolder)
	for _, ref := range refs {
		fields := strings.SplitN(ref, " ", 3)
		if len(fields) < 3 || fields[2] != "" {
			continue
		}
		commit, name := fields[0], fields[1]
		spent, err := m.isSpent(commit, inHead, cleaned.Removed)
		if err == nil && spent && !cleaned.DryRun {
			err = m.deleteBranch(ctx, projectID, repo, name, commit)
		}
		if err != nil {
			m.log.Warn("cannot delete a merged branch", "branch", name, "error", err)
		} else if spent {
			deleted = append(deleted, printable(name))
		}
	}
	return deleted
}

func (m *Manager) reaches(ctx context.Context, scope sandbox.Scope, from, commit string) bool {
	_, err := m.sandbox.Git(ctx, scope, "merge-base", "--is-ancestor", commit, from)
	return err == nil
}

// isSpent reports whether a merge made a commit, and HEAD has it or the commits that were made anew
// from it. In that case it is needed for as long as its worktrees, whose later work would follow it.
func (m *Manager) isSpent(commit string, inHead func(string) bool, removed []api.CleanedWorktree) (bool, error) {
	type held struct {
		path, tree string
		exists     bool
	}
	var all []held
	var row held
	err := m.store.Each(selectHeldBy, []any{commit}, []any{&row.path, &row.tree, &row.exists}, func() error {
		all = append(all, row)
		return nil
	})
	if err != nil || len(all) == 0 {
		return false, err
	}
	if inHead(commit) {
		return true, nil
	}
	for _, h := range all {
		if h.exists && !slices.ContainsFunc(removed, func(w api.CleanedWorktree) bool { return w.Path == h.path }) {
			return false, nil
		}
		if holders, err := m.Holding(h.path, h.tree); err != nil || !slices.ContainsFunc(holders, inHead) {
			return false, err
		}
	}
	return true, nil
}

// deleteBranch deletes a branch if it still names a commit. It gives git an
// empty workspace, since the sandbox guards the git folder of a real one.
func (m *Manager) deleteBranch(ctx context.Context, projectID string, repo gitdir.Repo, name, commit string) error {
	empty := m.sandbox.TmpDir(rand.Text())
	defer m.sandbox.RemoveTmpDir(empty)
	if err := m.sandbox.MakeTmpDir(empty); err != nil {
		return err
	}
	// Cut short, it could leave a lock that trips the user's git.
	_, err := m.sandbox.GitWriting(context.WithoutCancel(ctx), sandbox.Scope{ProjectID: projectID, Workspace: empty, TmpDir: empty},
		repo.Root, []string{repo.Common}, "update-ref", "--no-deref", "-d", "refs/heads/"+name, commit)
	return err
}
