package merge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"reeve/host/sandbox/gitdir"
	"reeve/host/snapshot"
	"reeve/host/worktree"
	"reeve/schema/api"
	"reeve/schema/command"
)

const nothingOfRemoved = "the worktree %s has been removed, so nothing of it is merged"

// part is the work of one worktree: the commits after From, up to Tip.
type part struct {
	Path string `json:"path"`
	Base string `json:"base"`
	Tree string `json:"tree"`
	From string `json:"from"`
	Tip  string `json:"tip"`
	// Later says that From is work of the same worktree that was merged before.
	Later bool `json:"later,omitzero"`
	// Parent and Message are those of the commit that holds what was uncommitted.
	Parent  string `json:"parent"`
	Message string `json:"message"`
}

// commitWork returns the work of all the run's worktrees as one line of commits.
func (p *preparation) commitWork(ctx context.Context) (part, error) {
	trees, err := p.merger.runs.Worktrees.UsedBy(p.RunID)
	if err != nil {
		return part{}, err
	}
	var all, fresh, dropped []part
	for _, tree := range trees {
		own, err := p.partOf(ctx, tree, len(trees) > 1)
		if err != nil {
			return part{}, err
		}
		merged := false
		if own != nil {
			if merged, err = p.isMerged(ctx, own.Path, own.Tree); err != nil {
				return part{}, err
			}
		}
		if !tree.Gone && (own == nil || merged) {
			delete(p.Claim.Holds, tree.Path) // what else the branch has of it was undone
		}
		switch {
		case own == nil:
			if tree.Gone && !tree.Cleaned {
				p.warn(nothingOfRemoved, tree.Path)
			}
		case merged:
			all = append(all, *own)
		case tree.Gone: // the work may have been undone since, or thrown away with the worktree
			p.warn(nothingOfRemoved+"; what an earlier merge found there is the commit %s", tree.Path, short(own.Tip))
			dropped = append(dropped, *own)
		default:
			all, fresh = append(all, *own), append(fresh, *own)
		}
	}
	p.Parts, p.Dropped = all, dropped
	p.Work = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, tipsOf(all))))
	if len(fresh) == 0 {
		return part{}, p.nothingNew(ctx, trees)
	}
	if err := p.identify(ctx); err != nil {
		return part{}, err
	}
	return p.join(ctx, fresh)
}

func tipsOf(parts []part) (tips []string) {
	for _, each := range parts {
		tips = append(tips, each.Tip)
	}
	return tips
}

// nothingNew is the outcome of worktrees that give no work which the target lacks.
func (p *preparation) nothingNew(ctx context.Context, trees []worktree.Used) error {
	result := &outcome{state: api.MergeEmpty, reason: "the run's worktrees hold no change to merge"}
	switch {
	case p.Parts != nil:
		result = &outcome{state: api.MergeMerged, reason: "the run's work is already in " + cmp.Or(p.Target, "HEAD")}
		if p.Dropped != nil {
			result.reason += ", except that of a removed worktree"
		}
	case len(trees) > 0 && !slices.ContainsFunc(trees, func(tree worktree.Used) bool { return !tree.Cleaned }):
		result.reason = "reeve clean has removed the run's worktrees, which held nothing that your branches lacked"
	}
	orphans, err := p.orphans(ctx)
	if err != nil {
		return err
	}
	if orphans != nil && p.git().reaches(ctx, branchPrefix+p.Claim.Branch, p.Claim.Put[0]) {
		result.next = "What an earlier merge found is still on its branch. To merge that unchecked:\n  git merge " + p.Claim.Branch
	}
	return result
}

// join puts some parts one after the other.
func (p *preparation) join(ctx context.Context, parts []part) (work part, err error) {
	if len(parts) > 1 && slices.ContainsFunc(parts, func(each part) bool { return each.Later }) {
		// Only the target has the earlier work of them all.
		parts = slices.Insert(parts, 0, part{From: p.Onto, Tip: p.Onto, Later: true})
	}
	work, tips := parts[0], tipsOf(parts)
	if slices.Equal(tips, p.Claim.Tips) && p.git().reaches(ctx, p.Claim.Commit, work.Tip) {
		work.Tip = p.Claim.Commit
		return work, nil
	}
	for _, next := range parts[1:] {
		target := ""
		if work.Tip == p.Onto {
			target = p.Target
		}
		if work.Tip, err = p.combine(ctx, work.Tip, target, next); err != nil {
			return work, err
		}
	}
	p.Claim.Tips, p.Claim.Commit = tips, work.Tip
	return work, nil
}

// partOf commits a worktree without changing it. It returns nil for one that has no work
// and, for one that is gone, what the last merge found there.
func (p *preparation) partOf(ctx context.Context, tree worktree.Used, oneOfSeveral bool) (*part, error) {
	g := p.git()
	var last *part // as the last merge committed it, if git still has that
	earlier := slices.Concat(p.Parts, p.Dropped)
	if at := slices.IndexFunc(earlier, func(each part) bool { return each.Path == tree.Path }); at >= 0 {
		if kept, err := g.treeOf(ctx, earlier[at].Tip); err != nil {
			return nil, err
		} else if kept != "" {
			last = &earlier[at]
		}
	}
	if tree.Gone {
		return last, nil
	}
	repo, err := p.worktreeAt(tree.Path)
	if err != nil {
		return nil, err
	}
	if what := inProgress(repo); what != "" {
		return nil, &outcome{api.MergeObstructed, fmt.Sprintf("%s is in progress in the worktree %s", what, tree.Path), "Finish it or abort it, then:\n  " + p.again()}
	}
	own := &part{Path: tree.Path, Base: tree.Base, From: tree.Base, Message: p.message(tree.Path, oneOfSeveral)}
	var head, baseTree string
	ids, err := g.in(repo).line(ctx, "rev-parse", "HEAD", tree.Base+"^{tree}")
	if err == nil {
		_, err = fmt.Sscan(strings.ReplaceAll(ids, "\n", " "), &head, &baseTree)
	}
	if err == nil {
		own.Tree, err = p.treeOfFiles(ctx, own.Path)
	}
	if err != nil {
		return nil, err
	}
	p.Found[own.Path] = finding{head, own.Tree}
	landing, err := p.landingOf(ctx, tree)
	if err != nil || own.Tree == baseTree && landing == nil {
		return nil, err
	}
	p.chooseParent(ctx, own, last, landing, head)
	if last != nil && last.Tree == own.Tree && last.From == own.From && last.Parent == own.Parent && last.Message == own.Message {
		return last, nil
	}
	if parentTree, err := g.treeOf(ctx, own.Parent); err != nil || parentTree == own.Tree {
		own.Tip = own.Parent
		return own, err
	}
	if err := p.identify(ctx); err != nil {
		return nil, err
	}
	own.Tip, err = p.git().commit(ctx, own.Tree, own.Message, own.Parent)
	return own, err
}

func (a *attempt) worktreeAt(path string) (gitdir.Repo, error) {
	repo, ok := gitdir.At(path)
	if !ok || !repo.Genuine || repo.Common != a.Source.Repository {
		return repo, fmt.Errorf("%s is no longer a worktree of %s", path, a.Source.Repository)
	}
	return repo, nil
}

// snapshotWork makes the tree of the files in a worktree that are work.
func (a *attempt) snapshotWork(ctx context.Context, path string) (shot snapshot.Snapshot, leftovers []string, err error) {
	if leftovers, err = a.merger.runs.Worktrees.Leftovers(ctx, path); err == nil {
		shot, err = a.merger.snapshots.Take(ctx, snapshot.Folder{ProjectID: a.Source.ProjectID, Dir: path, Skip: leftovers})
	}
	return shot, leftovers, err
}

// unedited makes a merge stale if a worktree has changed since: a yes is to the work as a diff now shows it.
func (a *attempt) unedited(ctx context.Context) error {
	trees, err := a.merger.runs.Worktrees.UsedBy(a.RunID)
	if err != nil {
		return err
	}
	for _, tree := range trees {
		found, wasThere := a.Found[tree.Path]
		if tree.Gone {
			if wasThere && slices.ContainsFunc(a.Parts, func(each part) bool { return each.Path == tree.Path }) {
				return a.stale("the worktree %s has been removed since the merge was made", tree.Path)
			}
		} else if now, err := a.lookAt(ctx, tree.Path); err != nil {
			return err
		} else if now != found {
			return a.stale("the worktree %s has changed since the merge was made", tree.Path)
		}
	}
	return nil
}

func (a *attempt) lookAt(ctx context.Context, path string) (finding, error) {
	repo, err := a.worktreeAt(path)
	if err != nil {
		return finding{}, err
	}
	head, err := a.git().in(repo).line(ctx, "rev-parse", "HEAD")
	if err != nil {
		return finding{}, err
	}
	shot, _, err := a.snapshotWork(ctx, path)
	return finding{head, shot.Tree}, err
}

// treeOfFiles returns the tree of a worktree's work, and warns of what that leaves out.
func (p *preparation) treeOfFiles(ctx context.Context, path string) (string, error) {
	shot, leftovers, err := p.snapshotWork(ctx, path)
	if len(leftovers) > 0 {
		p.warn("what the set-up, checks or tools left in the worktree is not committed: %s", nameSome(leftovers))
	}
	if len(shot.LeftOut) > 0 {
		p.warn("what is in a submodule or a nested repository is not committed: %s", nameSome(shot.LeftOut))
	}
	return shot.Tree, err
}

// chooseParent settles what a worktree's work follows: most often its HEAD, and before that its base.
func (p *preparation) chooseParent(ctx context.Context, own, last *part, landing *worktree.Landing, head string) {
	switch g := p.git(); {
	case landing != nil && !g.reaches(ctx, head, landing.Commit) && g.reaches(ctx, landing.Tip, own.Base):
		// The worktree does not know that some of its work was merged, and would conflict with itself.
		own.From, own.Parent, own.Later = landing.Tip, landing.Tip, true
	case g.reaches(ctx, head, own.Base):
		own.Parent = head
	default:
		own.Parent = own.Base
		fork, _ := g.line(ctx, "merge-base", head, p.Onto) // there may be none
		// It may have been rebased onto the target, and that may have moved on.
		if fork != "" && (fork == p.Onto || last != nil && last.From == fork || !g.reaches(ctx, own.Base, fork)) {
			own.From, own.Parent = fork, head
		} else if head != fork {
			p.warn("the commits in %s do not follow the one that it began from, so its changes become one commit", own.Path)
		}
	}
}

// gitIn returns a command line for a person to run in a worktree.
func gitIn(path string, args ...string) string {
	return command.Join(append([]string{"git", "-C", path}, args...))
}
