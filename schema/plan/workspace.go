package plan

import (
	"cmp"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"reeve/schema/command"
	"reeve/schema/strict"
)

const defaultSetupTimeoutSeconds = 1200

// WorkspaceOf returns the nearest of some settings, given from the outermost in, with
// what it inherits filled in. It is nil unless that setting asks for a worktree.
func (p *Plan) WorkspaceOf(layers ...*Workspace) *Workspace {
	nearest := p.Workspace
	var merged Workspace
	for _, layer := range append([]*Workspace{nearest}, layers...) {
		if nearest = layer; layer == nil {
			continue
		}
		merged.Mode, merged.Setup = layer.Mode, cmp.Or(layer.Setup, merged.Setup)
		merged.SetupTimeoutSeconds = cmp.Or(layer.SetupTimeoutSeconds, merged.SetupTimeoutSeconds, defaultSetupTimeoutSeconds)
		if layer.Copy != nil {
			merged.Copy = layer.Copy
		}
	}
	if !nearest.IsWorktree() {
		return nil
	}
	return &merged
}

// Worktrees yields each setting that asks for a worktree, with what it inherits,
// under the index of its task or -1 for the plan's.
func (p *Plan) Worktrees() iter.Seq2[int, *Workspace] {
	return func(yield func(int, *Workspace) bool) {
		offer := func(index int, layers ...*Workspace) bool {
			return !layers[len(layers)-1].IsWorktree() || yield(index, p.WorkspaceOf(layers...))
		}
		if !offer(-1, p.Workspace) {
			return
		}
		for i := range p.Tasks {
			task := &p.Tasks[i]
			if !offer(i, task.Workspace) || task.Map != nil && !offer(i, task.Workspace, task.Map.TaskTemplate.Workspace) {
				return
			}
		}
	}
}

func (v *validator) checkWorkspace(w *Workspace, at place) {
	for _, member := range []struct {
		name  string
		given bool
	}{{"setup", w.Setup != ""}, {"setupTimeoutSeconds", w.SetupTimeoutSeconds != 0}, {"copy", w.Copy != nil}} {
		if member.given && !w.IsWorktree() && w.Mode != "" {
			v.add(strict.InvalidValue, at.pointer("/workspace/"+member.name),
				"%s prepares a new worktree, and %s has the workspace %s; use %s", member.name, v.owner(at), w.Mode, WorkspaceRunWorktree)
		}
	}
	if w.Setup != "" {
		if _, err := command.Split(w.Setup); err != nil {
			v.add(CodeInvalidCommand, at.pointer("/workspace/setup"), "the setup of %s: %v", v.owner(at), err)
		}
		if v.changesNothing() != "" {
			v.add(CodePolicyContradiction, at.pointer("/workspace/setup"), "%s cannot have a setup, since a command may change the workspace", v.changesNothing())
		}
	}
	for i, glob := range w.Copy {
		if problem := copyProblem(glob); problem != "" {
			v.add(strict.InvalidValue, at.item("/workspace/copy", i), "copy has %s, which %s", strict.Quote(glob), problem)
		}
	}
}

// GlobSteps splits a glob of Workspace.Copy into one pattern for each level of folders.
func GlobSteps(glob string) []string {
	return strings.Split(strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/"), "/")
}

func copyProblem(glob string) string {
	steps := GlobSteps(glob)
	switch path := strings.Join(steps, "/"); {
	case !fs.ValidPath(path) || path == "." || steps[0] == "~":
		return "is not a path inside the project's folder"
	case !doublestar.ValidatePattern(path):
		return "is not a valid glob"
	case slices.ContainsFunc(steps, func(step string) bool { return !doublestar.ValidatePattern(step) }):
		return "has a slash inside braces or brackets; write one glob for each path"
	}
	return ""
}

// checkLoopWorktree refuses two ways to prepare the one worktree of a loop.
func (v *validator) checkLoopWorktree() {
	var first *Workspace
	for index, w := range v.Worktrees() {
		if w.Mode != WorkspaceLoopWorktree {
			continue
		}
		if first = cmp.Or(first, w); w.Setup != first.Setup || !slices.Equal(w.Copy, first.Copy) {
			v.add(CodePolicyContradiction, taskAt(index).pointer("/workspace"),
				"%s shares the loop's worktree, and gives it another setup or copy", v.owner(taskAt(index)))
		}
	}
}
