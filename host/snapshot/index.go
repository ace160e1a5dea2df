package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/host/sandbox"
	"reeve/host/sandbox/gitdir"
)

// Seed keeps what the folder's index knows of its files' times, so that the store's
// snapshots read only files that have changed. An agent can make an index lie, so call
// it before one has been in the folder. It starts no git, and only the first call counts.
func (t *Taker) Seed(f Folder) error {
	g, err := t.open(f)
	if err != nil {
		return err
	}
	defer g.close()
	if _, err := os.Stat(g.seed()); err == nil || g.userIndex == "" {
		return nil
	}
	if sum, err := copyIndexFile(g.userIndex, g.index()); sum == "" {
		return err
	}
	return os.Rename(g.index(), g.seed())
}

func (g *git) seed() string {
	return filepath.Join(g.store, fmt.Sprintf("index-%x", sha256.Sum256([]byte(g.dir))))
}

// copyIndexFile returns a digest of the index, or "" if there is none. The copy keeps
// its time, by which git knows the entries that are too recent to believe.
func copyIndexFile(from, to string) (string, error) {
	source, err := gitdir.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return "", err
	}
	target, err := os.Create(to)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(target, hash), source)
	if err = errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime())); err != nil {
		return "", err
	}
	return string(hash.Sum(nil)), nil
}

// indexed is what an index has in a folder.
type indexed struct {
	tracked int
	// sparse has the files that a sparse checkout lacks, from the top of the repository.
	sparse     map[string]bool
	submodules []string
}

// copyIndex gives g the entries of the user's index, with no flags, and with times only from the seed.
func (g *git) copyIndex(ctx context.Context) (in indexed, err error) {
	if g.userIndex == "" {
		return in, nil
	}
	sum, err := copyIndexFile(g.userIndex, g.index())
	if sum == "" {
		return in, err
	}
	entries, err := g.entries(ctx)
	if err != nil {
		return in, err
	}
	seeded, err := g.takeSeed(ctx, sum, entries)
	if err != nil {
		return in, err
	}
	believed := make(map[string]bool, len(seeded))
	for _, entry := range seeded {
		believed[entry] = entry[0] == 'H'
	}
	var removals, additions strings.Builder
	in.sparse = map[string]bool{}
	last := ""
	for _, entry := range entries {
		facts, name, _ := strings.Cut(entry, "\t") // "H 100644 ID 0"
		rest, within := strings.CutPrefix(name, g.prefix)
		if name != last && within {
			if in.tracked++; strings.HasPrefix(facts[2:], "160000") {
				in.submodules = append(in.submodules, rest)
			}
		}
		if last = name; believed[entry] {
			delete(believed, entry)
			continue
		}
		additions.WriteString(facts[2:len(facts)-1] + "0\t" + name + "\x00")
		if within && strings.EqualFold(facts[:1], "S") {
			if _, err := os.Lstat(filepath.Join(g.dir, rest)); err != nil {
				in.sparse[name] = true
			}
		}
	}
	for entry := range believed {
		removals.WriteString("0" + entry[len("H 100644"):] + "\x00")
	}
	if len(in.sparse) > 0 && !g.isSparse(ctx) {
		in.sparse = nil
	}
	if input := removals.String() + additions.String(); input != "" {
		_, err = g.list(ctx, input, "update-index", "-z", "--index-info")
	}
	return in, err
}

// takeSeed replaces g's index, which has the given digest and entries, by the seed, and returns that one's entries.
func (g *git) takeSeed(ctx context.Context, sum string, entries []string) ([]string, error) {
	if g.store != "" {
		seedSum, _ := copyIndexFile(g.seed(), g.index())
		if seedSum == sum {
			return entries, nil
		}
		// One that a power cut tore, or whose shared half git has dropped, is only a loss of speed.
		if seedSum != "" {
			if seeded, err := g.entries(ctx); err == nil {
				return seeded, nil
			}
		}
	}
	return nil, os.Remove(g.index())
}

func (g *git) entries(ctx context.Context) ([]string, error) {
	top := "." + strings.Repeat("/..", strings.Count(g.prefix, "/"))
	return g.list(ctx, "", "ls-files", "-z", "-v", "--stage", "--full-name", "--", top)
}

func (g *git) isSparse(ctx context.Context) bool {
	out, _ := g.sandbox.Git(ctx, sandbox.Scope{ProjectID: g.call.ProjectID, Workspace: g.dir}, "config", "--bool", "core.sparseCheckout")
	return slices.Contains(strings.Fields(out), "true")
}
