package merge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// claim is the branch that is a run's own, for as long as it names what the run put there.
type claim struct {
	Branch string `json:"branch,omitzero"`
	// Put is the commit that the branch was last given and, in case that was cut short, the one before.
	Put []string `json:"put,omitzero"`
	// Commit joins Tips, those of the parts.
	Commit string   `json:"commit,omitzero"`
	Tips   []string `json:"tips,omitzero"`
	// Holds is the work that the branch was given: each worktree's tree, by its path.
	Holds map[string]string `json:"holds,omitzero"`
}

// keepOnBranch points the run's branch at its work. A branch that is not the run's, that
// the user has moved or checked out, or that has a removed worktree's work, stays as it is,
// and the run takes another name.
func (p *preparation) keepOnBranch(ctx context.Context, work part) error {
	p.merger.moving.Lock()
	defer p.merger.moving.Unlock()
	listing, err := p.git().output(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)", branchPrefix+"reeve")
	if err != nil {
		return err
	}
	commits, taken, checkedOut := map[string]string{}, map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(listing) {
		if f := strings.Fields(strings.TrimPrefix(line, branchPrefix)); len(f) > 1 {
			commits[f[0]], checkedOut[f[0]], taken[f[0]] = f[1], len(f) > 2, true
			for folder := range parents(f[0]) {
				taken[folder] = true
			}
		}
	}
	if commits["reeve"] != "" {
		return errors.New("a branch named reeve keeps git from making any under reeve/; rename it with `git branch -m reeve NAME`")
	}
	name := p.Claim.Branch
	current := commits[name]
	if current != work.Tip {
		switch orphans, err := p.orphans(ctx); {
		case err != nil:
			return err
		case current != "" && !slices.Contains(p.Claim.Put, current):
			p.warn("you have moved the branch %s: it is left as it is, and what you added to it is not merged", name)
			name = ""
		case checkedOut[name]:
			p.warn("the branch %s is checked out, and is left as it is", name)
			name = ""
		case current != "" && orphans != nil:
			p.warn("the branch %s is left as it is, since it has the work of a removed worktree: %s", name, nameSome(orphans))
			name = ""
		}
		if name == "" || current == "" {
			name, current = p.freeName(taken), ""
		}
		p.Claim.Branch, p.Claim.Put, p.Claim.Holds = name, []string{work.Tip, current}, map[string]string{}
		for _, own := range p.Parts {
			p.Claim.Holds[own.Path] = own.Tree
		}
		if err := p.moveBranch(ctx, p.checkout, name, current, work.Tip); err != nil {
			return err
		}
	}
	p.Branch, p.BranchCommit, p.Claim.Put = name, work.Tip, []string{work.Tip}
	return p.save(p.held(work.Tip)...)
}

// orphans returns the removed worktrees whose work the run's branch was given, and the target lacks.
func (p *preparation) orphans(ctx context.Context) (paths []string, err error) {
	for _, path := range slices.Sorted(maps.Keys(p.Claim.Holds)) {
		if _, exists := p.Found[path]; exists {
			continue
		}
		if merged, err := p.isMerged(ctx, path, p.Claim.Holds[path]); err != nil {
			return nil, err
		} else if !merged {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// freeName is the plan's name or, if that is taken, that and a number.
func (p *preparation) freeName(taken map[string]bool) string {
	stem := "reeve/" + p.view.Setup.Worktrees.Name()
	name := stem
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}
