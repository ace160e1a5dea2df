package merge

import (
	"cmp"
	"context"
	"slices"

	"reeve/host/store"
	"reeve/host/worktree"
)

// landingOf returns a worktree's last landing, if the target has that.
func (p *preparation) landingOf(ctx context.Context, tree worktree.Used) (*worktree.Landing, error) {
	last, err := p.merger.runs.Worktrees.LastLanding(tree.Path)
	if err != nil || last.Base != tree.Base || !p.git().reaches(ctx, p.Onto, last.Commit) {
		return nil, err
	}
	return &last, nil
}

// isMerged reports whether the target has a worktree's tree or, if the worktree is gone, ever had it.
func (p *preparation) isMerged(ctx context.Context, path, tree string) (bool, error) {
	g := p.git()
	_, exists := p.Found[path]
	holders, err := p.merger.runs.Worktrees.StillHolding(path, tree, func(landed, commit string) bool {
		return exists && g.reaches(ctx, landed, commit) && g.reaches(ctx, p.Onto, landed)
	})
	return slices.ContainsFunc(holders, func(commit string) bool { return g.reaches(ctx, p.Onto, commit) }), err
}

// held returns the writes which say that a commit holds the work of every part.
func (a *attempt) held(commit string) (writes []store.Write) {
	for _, own := range a.Parts {
		writes = append(writes, worktree.HeldBy(own.Path, own.Tree, commit))
	}
	return writes
}

// landed returns the writes which say that the target has the work of every part.
func (a *attempt) landed() []store.Write {
	commit := cmp.Or(a.Commit, a.Onto)
	writes := a.held(commit)
	for _, own := range a.Parts {
		writes = append(writes, worktree.Landed(own.Path, worktree.Landing{Base: own.Base, Tip: own.Tip, Commit: commit}))
	}
	return writes
}
