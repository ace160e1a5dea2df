package merge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/host/sandbox"
	"reeve/host/sandbox/gitdir"
)

// git is how to call git: in the user's checkout, which it can only read. It is given
// only plumbing, which takes no lock that a merge does not know of.
type git struct {
	sandbox *sandbox.Sandbox
	call    sandbox.IndexCall
	// sparse keeps the settings of a sparse checkout, for the index that is to become the user's.
	sparse bool
}

// git returns calls that can add objects to the repository.
func (a *attempt) git() git {
	g := git{sandbox: a.merger.runs.Sandbox, call: sandbox.IndexCall{Scope: sandbox.Scope{ProjectID: a.Source.ProjectID, Workspace: a.Source.Root}}}
	return g.with(a.identity...).writing(filepath.Join(a.Source.Repository, "objects"), filepath.Join(a.Source.Repository, "lfs"))
}

func (g git) with(variables ...string) git {
	g.call.Variables = slices.Concat(g.call.Variables, variables)
	return g
}

func (g git) writing(folders ...string) git {
	g.call.Writable = slices.Concat(g.call.Writable, folders)
	return g
}

func (g git) reading(input string) git {
	g.call.Input = input
	return g
}

func (g git) indexed(file string) git {
	return g.with("GIT_INDEX_FILE=" + file).writing(filepath.Dir(file))
}

// in returns calls about another worktree of the repository.
func (g git) in(repo gitdir.Repo) git { return g.with("GIT_DIR="+repo.Dir, "GIT_WORK_TREE="+repo.Root) }

func (g git) output(ctx context.Context, args ...string) (string, error) {
	settings := []string{"-c", "core.splitIndex=false", "-c", "core.ignoreStat=false", "-c", "submodule.recurse=false", "-c", "i18n.commitEncoding=UTF-8"}
	if !g.sparse {
		settings = append(settings, "-c", "core.sparseCheckout=false", "-c", "index.sparse=false")
	}
	return g.sandbox.GitIndexing(ctx, g.call, append(settings, args...)...)
}

func (g git) run(ctx context.Context, args ...string) error {
	_, err := g.output(ctx, args...)
	return err
}

func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.output(ctx, args...)
	return strings.TrimSpace(out), err
}

// list returns the entries that a command prints with -z.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	return sandbox.Entries(g.output(ctx, args...))
}

// nulTerminated is the input of a command that reads with -z.
func nulTerminated(entries []string) string {
	if len(entries) == 0 {
		return ""
	}
	return strings.Join(entries, "\x00") + "\x00"
}

// reaches reports whether a commit is known to be in the history of another. One that git has pruned is not.
func (g git) reaches(ctx context.Context, from, commit string) bool {
	return from != "" && (from == commit || g.run(ctx, "merge-base", "--is-ancestor", commit, from) == nil)
}

// treeOf is empty for a commit that git has pruned.
func (g git) treeOf(ctx context.Context, commit string) (string, error) {
	return g.line(ctx, "rev-parse", "--revs-only", commit+"^{tree}")
}

func (g git) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.reading(message).line(ctx, args...)
}

// entry is a path's mode and object in a tree.
type entry struct{ mode, id string }

const (
	modeAbsent    = "000000"
	modeSubmodule = "160000"
)

func (e entry) exists() bool { return e.mode != modeAbsent }

// isFile is true of a link too.
func (e entry) isFile() bool { return e.exists() && e.mode != modeSubmodule }

// change is a path at which two trees differ.
type change struct {
	path     string
	from, to entry
}

func (g git) changes(ctx context.Context, from, to string) ([]change, error) {
	return g.compared(ctx, "diff-tree", "-r", from, to)
}

// compared returns what one of git's diff commands finds.
func (g git) compared(ctx context.Context, command string, args ...string) ([]change, error) {
	fields, err := g.list(ctx, append([]string{command, "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"}, args...)...)
	var changes []change
	for pair := range slices.Chunk(fields, 2) {
		c := change{path: pair[len(pair)-1]}
		if _, err := fmt.Sscanf(pair[0], ":%s %s %s %s", &c.from.mode, &c.to.mode, &c.from.id, &c.to.id); err != nil {
			return nil, fmt.Errorf("git %s printed %q in place of a change", command, pair[0])
		}
		changes = append(changes, c)
	}
	return changes, err
}

func reversed(changes []change) []change {
	back := make([]change, len(changes))
	for i, c := range changes {
		back[i] = change{c.path, c.to, c.from}
	}
	return back
}

// stage puts what some changes lead to in the index.
func (g git) stage(ctx context.Context, changes []change) error {
	var removals, additions []string
	for _, c := range changes {
		if line := c.to.mode + " " + c.to.id + "\t" + c.path; c.to.exists() {
			additions = append(additions, line)
		} else {
			removals = append(removals, line)
		}
	}
	return g.reading(nulTerminated(append(removals, additions...))).run(ctx, "update-index", "-z", "--index-info")
}

const branchPrefix = "refs/heads/"

// moveBranch points a branch at a commit, if it still names the commit from; with no from, if it does not exist.
func (a *attempt) moveBranch(ctx context.Context, checkout gitdir.Repo, branch, from, to string) error {
	a.Traces.Ref, a.Traces.RefTo, a.Traces.RefAt = branchPrefix+branch, to, time.Now().UnixMilli()
	if err := a.save(); err != nil {
		return err
	}
	logs := filepath.Join(checkout.Common, "logs")
	_ = os.Mkdir(logs, 0o777) // only what exists can be made writable; git says so if it matters
	g := a.git().writing(checkout.Dir, logs, filepath.Join(checkout.Common, "refs"), filepath.Join(checkout.Common, "reftable"))
	return g.run(context.WithoutCancel(ctx), "update-ref", "-m", a.again(), a.Traces.Ref, to, from)
}

// workFolder holds the merge's indexes, beside the user's so that one can take its place.
func (a *attempt) workFolder(checkout gitdir.Repo) string {
	return filepath.Join(checkout.Dir, "reeve-"+a.ID)
}

// newIndex returns the path for an index of the merge's own, at which there is none.
func (a *attempt) newIndex(checkout gitdir.Repo, name string) (string, error) {
	folder := filepath.Join(a.workFolder(checkout), name)
	if err := os.RemoveAll(folder); err != nil {
		return "", err
	}
	return filepath.Join(folder, "index"), os.MkdirAll(folder, 0o700)
}

func short(commit string) string { return commit[:min(len(commit), 10)] }
