package merge

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/host/runner"
	"reeve/host/sandbox"
	"reeve/host/sandbox/gitdir"
	"reeve/host/snapshot"
	"reeve/host/worktree"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// preparation is a merge on its way from the worktrees to a checked commit.
type preparation struct {
	*attempt
	request  Request
	view     *runner.View
	plan     *plan.Plan
	checkout gitdir.Repo
	scratch  gitdir.Repo
	// scratchAt is the commit whose files the scratch worktree has, or "" if there is none to use.
	scratchAt string
}

// begin stores a new merge, which takes over the branch and the commits of the last.
func (m *Merger) begin(request Request) (*preparation, error) {
	view, err := m.mergeable(request.RunID)
	if err != nil {
		return nil, err
	}
	last, err := m.settled(request.RunID)
	if err != nil {
		return nil, err
	}
	if request.Env == nil {
		request.Env = view.Setup.Env
	}
	a := &attempt{merger: m, actor: request.Actor, record: record{
		Merge:  api.Merge{ID: api.NewID("merge_"), RunID: request.RunID, CreatedAt: time.Now().UnixMilli()},
		Source: view.Setup.Worktrees.Source, Claim: last.Claim, Message: cmp.Or(request.Message, last.Message),
		Found: map[string]finding{},
	}}
	a.Traces = &traces{Scratch: view.Setup.Worktrees.Scratch(a.ID)}
	if receipt := request.Receipt; receipt != nil {
		a.ReceiptID, a.Outcome = receipt.ID, receipt.Outcome
	}
	if a.ReceiptID == last.ReceiptID { // else they are of the work before a retry
		a.Parts, a.Dropped = last.Parts, last.Dropped
	}
	return &preparation{attempt: a, request: request, view: view, plan: view.Revision.Document.Plan}, a.step("committing the run's work")
}

// prepare returns the merge's outcome, or what cut it short.
func (p *preparation) prepare(ctx context.Context) (err error) {
	if p.checkout, err = p.findCheckout(); err != nil {
		return err
	}
	at, err := p.position(ctx, p.checkout)
	if err != nil {
		return err
	}
	p.Target, p.Onto = at.branch, at.commit
	work, err := p.commitWork(ctx)
	if err != nil {
		return err
	}
	if err := p.keepOnBranch(ctx, work); err != nil {
		return err
	}
	p.doubt(ctx)
	if p.request.BranchOnly {
		if _, err := p.describe(ctx, work.From, work.Tip); err != nil {
			return err
		}
		return &outcome{api.MergeBranched, "the work is on the branch " + p.Branch + "; no check was run on it", "To check it and merge it:\n  " + p.again()}
	}
	if err := p.fit(at); err != nil {
		return err
	}
	if err := p.mergeWithTarget(ctx, work); err != nil {
		return err
	}
	changes, err := p.describe(ctx, p.Onto, p.Commit)
	if err != nil {
		return err
	}
	if len(p.Protected) > 0 {
		return &outcome{api.MergeRejected, "the work changes files that the contract protects: " + nameSome(p.Protected),
			fmt.Sprintf("Put them back in the run's worktree, then:\n  %s\nOr, if the change is meant, merge it unchecked:\n  git merge %s", p.again(), p.Branch)}
	}
	if _, err := p.clearWay(ctx, p.checkout, changes); err != nil {
		return err
	}
	if err := p.check(ctx); err != nil {
		return err
	}
	if err := p.unmoved(ctx, p.checkout); err != nil {
		return err
	}
	return &outcome{state: api.MergeReady, reason: fmt.Sprintf("%s can be fast-forwarded to %s", p.Target, short(p.Commit))}
}

func (p *preparation) mergeWithTarget(ctx context.Context, work part) (err error) {
	if err := p.step("merging %s with %s", p.Branch, p.Target); err != nil {
		return err
	}
	if !work.Later && !p.git().reaches(ctx, p.Onto, work.From) {
		p.warn("%s does not have %s, the commit that the run began from", p.Target, short(work.From))
	}
	if p.Commit, err = p.combine(ctx, p.Onto, p.Target, work); err != nil || p.Commit != p.Onto {
		return err
	}
	return &outcome{state: api.MergeMerged, reason: p.Target + " already has all of the run's changes"}
}

// doubt warns of what the receipt does not vouch for.
func (p *preparation) doubt(ctx context.Context) {
	if p.Outcome != api.OutcomeVerified {
		p.warn("the run was not verified: its receipt says %s", p.Outcome)
	}
	var tasks []string
	for _, own := range p.Parts {
		if task := p.view.Setup.Worktrees.TaskOf(own.Path); task != "" {
			tasks = append(tasks, task)
		}
	}
	if tasks != nil && p.Outcome == api.OutcomeVerified {
		p.warn("the receipt does not speak for what these tasks did in worktrees of their own: %s", nameSome(tasks))
	}
	if !p.plan.Workspace.IsWorktree() {
		return // the receipt's tree is that of the user's checkout, which is not being merged
	}
	switch fresh, err := p.request.Freshness(ctx); {
	case err != nil:
		p.warn("it is not known whether the workspace has changed since its receipt: %v", err)
	case fresh.State == api.FreshChanged:
		p.warn("the workspace has changed since its receipt: %s", nameSome(fresh.Files))
	case fresh.State == api.FreshRewritten:
		p.warn("these files changed while the checks ran, and the receipt is for what they held before: %s", nameSome(fresh.Files))
	case fresh.State == api.FreshUnknown && p.Outcome == api.OutcomeVerified:
		p.warn("it is not known whether the workspace has changed since its receipt: %s", fresh.Reason)
	}
}

// describe lists the files that differ between two commits, and those of them that are protected.
func (p *preparation) describe(ctx context.Context, from, to string) ([]change, error) {
	changes, err := p.git().changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	var protected, accepted []string
	for _, c := range changes {
		switch name, err := filepath.Rel(p.Source.Subfolder, c.path); {
		case err != nil || !filepath.IsLocal(name) || !p.plan.Contract.Protected().Match(name):
		case p.wasAccepted(name):
			accepted = append(accepted, c.path)
		default:
			protected = append(protected, c.path)
		}
	}
	if accepted != nil {
		p.warn("the work changes protected files, with which the run was accepted: %s", nameSome(accepted))
	}
	compared, err := p.merger.snapshots.Compare(ctx, snapshot.Folder{ProjectID: p.Source.ProjectID, Dir: p.Source.Root}, from, to, 0)
	p.Protected, p.FileCount, p.Files = listed(protected), len(changes), compared.Files[:min(len(compared.Files), maxListed)]
	for i := range p.Files {
		p.Files[i].Path = printable(p.Files[i].Path)
	}
	return changes, err
}

// wasAccepted reports whether a person accepted the run while its receipt named a protected file.
func (p *preparation) wasAccepted(name string) bool {
	return p.Outcome == api.OutcomeAccepted && slices.ContainsFunc(p.request.Receipt.Violations, func(v api.Violation) bool { return v.Path == printable(name) })
}

// check runs the contract's checks on the merged commit, in a worktree that is prepared as the run's was.
func (p *preparation) check(ctx context.Context) error {
	if p.plan.Contract == nil || len(p.plan.Contract.Checks) == 0 {
		p.warn("the plan's contract has no checks, so nothing has tested the merged tree")
		return nil
	}
	if err := p.step("preparing a worktree of %s", short(p.Commit)); err != nil {
		return err
	}
	inScratch, err := p.scratchOf(ctx, p.Commit)
	if err != nil {
		return err
	}
	if err := inScratch.run(ctx, "update-ref", "--no-deref", "HEAD", p.Commit); err != nil {
		return err
	}
	runs := p.merger.runs
	how := worktree.Preparation{Env: p.request.Env, Redact: runs.Redact.All}
	for _, how.Setting = range p.plan.Worktrees() { // the plan's, else that of its first task
		break
	}
	if err := runs.Worktrees.Prepare(ctx, p.Source, p.scratch.Root, how); err != nil {
		return fmt.Errorf("the merged tree cannot be prepared: %w", err)
	}
	scope := sandbox.Scope{ProjectID: p.Source.ProjectID, Workspace: filepath.Join(p.scratch.Root, p.Source.Subfolder), Env: p.request.Env}
	var failed []string
	for _, check := range p.plan.Contract.Checks {
		if err := p.step("running the check %s: %s", check.ID, check.Command); err != nil {
			return err
		}
		result := runs.RunCheck(ctx, scope, check.Command, time.Duration(check.TimeoutSeconds)*time.Second)
		result.ID, result.Command = check.ID, runs.Redact.All(check.Command)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if p.Checks = append(p.Checks, result); !result.Passed {
			failed = append(failed, "the check "+check.ID)
		}
	}
	if failed == nil {
		return nil
	}
	return &outcome{
		api.MergeRejected, strings.Join(failed, " and ") + " failed on the merged tree",
		fmt.Sprintf("To look at that tree:\n  git switch --detach %s\nMend the work in the run's worktree, then:\n  %s", short(p.Commit), p.again()),
	}
}
