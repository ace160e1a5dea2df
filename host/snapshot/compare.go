package snapshot

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"reeve/schema/api"
)

// Comparison is how two trees of a folder differ.
type Comparison struct {
	// Files leaves out what is hidden. Its paths are as the folder has them, and may not be UTF-8.
	Files []api.DiffFile
	// Patches has each file's part of the patch, for as many of the files as fit.
	Patches []string
}

const patchHeader = "diff --git "

// Compare compares two trees that the folder's store or repository holds, with at most patchBytes of patch.
func (t *Taker) Compare(ctx context.Context, f Folder, base, tree string, patchBytes int) (Comparison, error) {
	if base == tree {
		return Comparison{}, nil
	}
	g, err := t.open(f)
	if err != nil {
		return Comparison{}, err
	}
	defer g.close()
	// Below the top, git would compare only what the trees have under that folder's name.
	prefix := g.prefix
	g.call.Variables = append(g.call.Variables, "GIT_WORK_TREE="+g.dir)
	diff := []string{"diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", base, tree}
	entries, err := g.list(ctx, "", append(diff, "-z", "--raw", "--numstat")...)
	if err != nil {
		return Comparison{}, err
	}
	var sections []string
	if patchBytes > 0 {
		patch, err := g.head(ctx, patchBytes+1, append(diff, "--patch", "--binary", "--src-prefix=a/"+prefix, "--dst-prefix=b/"+prefix)...)
		if err != nil {
			return Comparison{}, err
		}
		if sections = splitPatch(patch); len(patch) > patchBytes {
			sections = sections[:len(sections)-1]
		}
	}
	// Each file has two raw entries, and after all of those one of counts.
	var c Comparison
	count := len(entries) / 3
	for i := range count {
		raw, counts := entries[2*i], strings.SplitN(entries[2*count+i], "\t", 3)
		if len(counts) != 3 {
			return Comparison{}, fmt.Errorf("git diff-tree printed %q in place of a file's counts", entries[2*count+i])
		}
		file := api.DiffFile{Path: entries[2*i+1], Status: api.FileModified, Binary: counts[0] == "-"}
		file.Added, _ = strconv.Atoi(counts[0])
		file.Removed, _ = strconv.Atoi(counts[1])
		own := 1
		switch raw[len(raw)-1] {
		case 'A':
			file.Status = api.FileAdded
		case 'D':
			file.Status = api.FileDeleted
		case 'T': // a file that became a link is removed, then added
			own = 2
		}
		if !g.excludes(filepath.Join(g.dir, file.Path)) {
			if c.Files = append(c.Files, file); own <= len(sections) {
				c.Patches = append(c.Patches, strings.Join(sections[:own], ""))
			}
		}
		sections = sections[min(own, len(sections)):]
	}
	return c, nil
}

// splitPatch cuts at each header. No other line of a patch begins like one.
func splitPatch(patch string) (sections []string) {
	for patch != "" {
		end := strings.Index(patch, "\n"+patchHeader) + 1
		if end == 0 {
			end = len(patch)
		}
		sections, patch = append(sections, patch[:end]), patch[end:]
	}
	return sections
}

// TreeAt returns the tree that the folder has in a commit, which is empty if it has none.
func (t *Taker) TreeAt(ctx context.Context, f Folder, commit string) (string, error) {
	g, err := t.open(f)
	if err != nil {
		return "", err
	}
	defer g.close()
	if tree, err := g.line(ctx, "rev-parse", "--verify", commit+":"+g.prefix); err == nil || g.prefix == "" {
		return tree, err
	}
	if _, err := g.line(ctx, "rev-parse", "--verify", commit+"^{commit}"); err != nil {
		return "", err
	}
	return g.line(ctx, "mktree")
}
