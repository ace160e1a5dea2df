package evidence

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"reeve/host/sandbox"
	"reeve/schema/api"
)

const maxNamedFiles = 100

func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// Diff returns what a run changed in a folder, with at most patchBytes of patch, or nil
// if it has not been at work there. With noPatch, the files are only listed.
func (k *Keeper) Diff(ctx context.Context, p Place, ended, noPatch bool, patchBytes int) *api.DiffPart {
	part := &api.DiffPart{TaskID: p.Label, Directory: p.Directory}
	found, err := k.findTrees(ctx, p, ended, part)
	if !found && err == nil {
		return nil
	}
	if noPatch {
		patchBytes = 0
	}
	if err == nil {
		err = k.compare(ctx, p, part, noPatch, patchBytes)
	}
	part.Problem = k.problem(err)
	return part
}

func (k *Keeper) findTrees(ctx context.Context, p Place, ended bool, part *api.DiffPart) (found bool, err error) {
	if p.InPlace {
		t, found, err := k.trees(p.RunID)
		switch part.Base = t.base; {
		case !found:
			return false, err
		case t.base == "" || ended && t.problem != "":
			return true, errors.New("no snapshot could be taken: " + t.problem)
		case ended && t.end != "":
			part.Tree = t.end
			return true, nil
		}
	} else {
		commit, used, err := k.Worktrees.Base(p.RunID, p.Directory)
		if !used {
			return false, err
		}
		if commit == "" || gone(p.Directory) {
			return true, errors.New("the worktree has been removed")
		}
		if part.Base, err = k.Snapshots.TreeAt(ctx, p.folder(), commit); err != nil {
			return true, err
		}
	}
	shot, err := k.snapshot(ctx, p)
	part.Tree, part.LeftOut = shot.Tree, shot.LeftOut
	return true, err
}

func gone(directory string) bool {
	_, err := os.Stat(directory)
	return errors.Is(err, fs.ErrNotExist)
}

func (k *Keeper) compare(ctx context.Context, p Place, part *api.DiffPart, noPatch bool, patchBytes int) error {
	compared, err := k.Snapshots.Compare(ctx, p.folder(), part.Base, part.Tree, patchBytes)
	if err != nil {
		return err
	}
	var patch strings.Builder
	for i, file := range compared.Files {
		switch {
		case sandbox.IsSecret(file.Path):
			file.Withheld = true
		case i >= len(compared.Patches):
			part.Truncated = !noPatch
		case k.Redact.Literals(compared.Patches[i]) != compared.Patches[i]:
			file.Withheld = true // redacted, it would apply and write something else
		default:
			patch.WriteString(compared.Patches[i])
		}
		file.Path = k.Redact.Literals(valid(file.Path))
		part.Files = append(part.Files, file)
	}
	if part.Patch = patch.String(); !utf8.ValidString(part.Patch) {
		part.Exact, part.Patch = []byte(part.Patch), valid(part.Patch)
	}
	return nil
}

// Freshness compares a folder with the tree of a receipt that has one.
func (k *Keeper) Freshness(ctx context.Context, p Place, receipt *api.Receipt) api.Freshness {
	f := api.Freshness{State: api.FreshGone, Directory: p.Directory, Tree: receipt.Tree}
	if gone(p.Directory) {
		return f
	}
	if err := k.judge(ctx, p, receipt, &f); err != nil {
		f.State, f.Reason = api.FreshUnknown, k.problem(err)
	}
	return f
}

// judge disregards the files that the checks added, which are their output and change whenever they run.
func (k *Keeper) judge(ctx context.Context, p Place, receipt *api.Receipt, f *api.Freshness) error {
	shot, err := k.snapshot(ctx, p)
	if err != nil {
		return err
	}
	f.Current = shot.Tree
	after := cmp.Or(receipt.TreeAfter, receipt.Tree)
	output := map[string]bool{}
	differing := func(base, tree string) []api.DiffFile {
		compared, failure := k.Snapshots.Compare(ctx, p.folder(), base, tree, 0)
		err = errors.Join(err, failure)
		return slices.DeleteFunc(compared.Files, func(file api.DiffFile) bool { return output[file.Path] })
	}
	for _, file := range differing(receipt.Tree, after) {
		output[file.Path] = file.Status == api.FileAdded
	}
	files := differing(receipt.Tree, shot.Tree)
	switch {
	case len(files) == 0:
		f.State = api.FreshSame
	case after != receipt.Tree && len(differing(after, shot.Tree)) == 0:
		f.State = api.FreshRewritten
	default:
		f.State = api.FreshChanged
	}
	for _, file := range files[:min(len(files), maxNamedFiles)] {
		f.Files = append(f.Files, k.Redact.Literals(valid(file.Path)))
	}
	return err
}
