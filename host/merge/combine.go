package merge

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"reeve/host/sandbox/gitdir"
	"reeve/schema/api"
)

// commit is one of a part's commits.
type commit struct {
	id      string
	parents []string
	// author is the variables that have git name its author again.
	author  []string
	message string
}

func (c commit) isPlain() bool { return len(c.parents) == 1 }

// commitsOf returns those commits of a part that onto lacks, the oldest first.
func (g git) commitsOf(ctx context.Context, work part, onto string) (commits []commit, err error) {
	out, err := g.output(ctx, "log", "-z", "--reverse", "--topo-order", "--no-show-signature", "--encoding=UTF-8", "--date=raw",
		"--format=%H %P%x00%an%x00%ae%x00%ad%x00%B", work.Tip, "^"+work.From, "^"+onto, "--")
	for f := range slices.Chunk(strings.Split(out, "\x00"), 5) {
		if ids := strings.Fields(f[0]); len(f) == 5 && len(ids) > 0 {
			commits = append(commits, commit{ids[0], ids[1:], []string{"GIT_AUTHOR_NAME=" + f[1], "GIT_AUTHOR_EMAIL=" + f[2], "GIT_AUTHOR_DATE=@" + f[3]}, f[4]})
		}
	}
	return commits, err
}

// combine returns a commit that has onto and a part's work: the part itself if it can,
// else its commits made anew, else a merge. It returns onto if that has all the changes.
// onto is the branch target or, with none, the work of other worktrees.
func (p *preparation) combine(ctx context.Context, onto, target string, work part) (string, error) {
	g := p.git()
	rooted := g.reaches(ctx, onto, work.From)
	ahead := onto == work.From || g.reaches(ctx, work.Tip, onto)
	if rooted && ahead {
		return work.Tip, nil
	}
	commits, err := g.commitsOf(ctx, work, onto)
	if err != nil || len(commits) == 0 {
		return onto, err
	}
	linear := !slices.ContainsFunc(commits, func(c commit) bool { return !c.isPlain() })
	if ahead && !linear {
		return work.Tip, nil
	}
	var result string
	var conflicts []string
	if linear {
		result, conflicts, err = p.replay(ctx, onto, commits)
	}
	if !linear || len(conflicts) > 0 && len(commits) > 1 {
		result, conflicts, err = p.mergeWhole(ctx, onto, work, rooted)
	}
	if len(conflicts) > 0 {
		return "", p.conflict(ctx, conflicts, onto, target, work)
	}
	return result, err
}

// replay makes each commit anew after onto, and drops those that then change nothing.
func (p *preparation) replay(ctx context.Context, onto string, commits []commit) (result string, conflicts []string, err error) {
	for _, c := range commits {
		if onto, conflicts, err = p.mergeInto(ctx, onto, c.parents, c); onto == "" {
			break
		}
	}
	return onto, conflicts, err
}

// mergeWhole takes a part's work in one step. Unless onto has where that began, it takes only the changes.
func (p *preparation) mergeWhole(ctx context.Context, onto string, work part, rooted bool) (result string, conflicts []string, err error) {
	whole := commit{id: work.Tip, message: p.message("", false)}
	if !rooted {
		return p.mergeInto(ctx, onto, []string{work.From}, whole)
	}
	bases, err := p.git().line(ctx, "merge-base", "--all", onto, work.Tip)
	if err != nil {
		return "", nil, err
	}
	return p.mergeInto(ctx, onto, strings.Fields(bases), whole, work.Tip)
}

// mergeInto commits, after onto and any other parents, what c has changed since some bases.
func (p *preparation) mergeInto(ctx context.Context, onto string, bases []string, c commit, others ...string) (result string, conflicts []string, err error) {
	g, err := p.scratchOf(ctx, onto)
	if err != nil {
		return "", nil, err
	}
	p.scratchAt = ""
	conflicts, err = g.merge(ctx, bases, onto, c.id)
	incomplete := err != nil && conflicts == nil && p.removeMisjudged(ctx, g)
	if incomplete {
		conflicts, err = g.merge(ctx, bases, onto, c.id)
	}
	if err != nil {
		return "", conflicts, err
	}
	tree, err := g.line(ctx, "write-tree")
	if err != nil {
		return "", nil, err
	}
	before, err := g.treeOf(ctx, onto)
	if result = onto; err == nil && tree != before {
		result, err = p.git().with(c.author...).commit(ctx, tree, c.message, append([]string{onto}, others...)...)
	}
	if err != nil {
		return "", nil, err
	}
	if !incomplete {
		p.scratchAt = result
	}
	return result, nil, nil
}

// merge merges a commit into a worktree that has the files of onto. A conflict is an error too.
func (g git) merge(ctx context.Context, bases []string, onto, commit string) (conflicts []string, err error) {
	if err = g.run(ctx, slices.Concat([]string{"merge-recursive"}, bases, []string{"--", onto, commit})...); err != nil {
		unmerged, _ := g.list(ctx, "ls-files", "-z", "--unmerged") // with none, it was no conflict
		for _, entry := range unmerged {
			_, path, _ := strings.Cut(entry, "\t")
			conflicts = append(conflicts, path)
		}
	}
	return conflicts, err
}

// removeMisjudged removes the scratch files that git has just written and yet takes for edited, because
// they predate their attributes. It will not merge over those, but does not mind a file that is missing.
func (p *preparation) removeMisjudged(ctx context.Context, inScratch git) (removed bool) {
	root, err := os.OpenRoot(p.scratch.Root)
	if err != nil {
		return false
	}
	defer root.Close()
	misjudged, _ := inScratch.compared(ctx, "diff-files") // the merge's own error will do
	for _, c := range misjudged {
		removed = root.Remove(c.path) == nil || removed
	}
	return removed
}

// scratchOf gives the scratch worktree the files of a commit, and returns calls that work in it.
func (p *preparation) scratchOf(ctx context.Context, commit string) (git, error) {
	fresh := p.scratchAt == ""
	if fresh {
		if err := p.merger.runs.Worktrees.MakeScratch(ctx, p.Source, p.Traces.Scratch, commit); err != nil {
			return git{}, fmt.Errorf("cannot make a scratch worktree: %w", err)
		}
		var ok bool
		if p.scratch, ok = gitdir.At(p.Traces.Scratch); !ok {
			return git{}, fmt.Errorf("the scratch worktree %s has gone", p.Traces.Scratch)
		}
	}
	g := p.git().in(p.scratch).writing(p.scratch.Root, p.scratch.Dir)
	if p.scratchAt == commit {
		return g, nil
	}
	p.scratchAt = commit
	return g, g.run(ctx, "read-tree", "--reset", "-u", commit)
}

// conflict says how to settle a conflict where the checks will see the result: in the run's worktree.
func (p *preparation) conflict(ctx context.Context, paths []string, onto, target string, work part) error {
	p.Conflicts = listed(paths)
	reason := fmt.Sprintf("the run's work conflicts with %s in %s", target, nameSome(p.Conflicts))
	if target == "" {
		reason = fmt.Sprintf("the worktree %s conflicts with another of the run's in %s", work.Path, nameSome(p.Conflicts))
	} else if at := slices.IndexFunc(p.Parts, func(own part) bool {
		changes, _ := p.git().changes(ctx, own.From, own.Tip) // failing that, the first will do
		return slices.ContainsFunc(changes, func(c change) bool { return c.path == paths[0] })
	}); at >= 0 {
		work = p.Parts[at]
	}
	other := cmp.Or(target, short(onto))
	advice := "Merge in the run's worktree:\n  %s\n  %s\nResolve the conflict and commit there, then:\n  %s"
	command := gitIn(work.Path, "merge", other)
	if !p.git().reaches(ctx, onto, work.From) { // a merge would bring along the commits that the work follows
		advice = "Rebase in the run's worktree:\n  %s\n  %s\nResolve the conflict and continue the rebase there, then:\n  %s"
		command = gitIn(work.Path, "rebase", "--autostash", "--onto", other, short(work.From))
	}
	return &outcome{api.MergeConflict, reason, fmt.Sprintf(advice, gitIn(work.Path, "reset", "--quiet", short(work.Tip)), command, p.again())}
}
