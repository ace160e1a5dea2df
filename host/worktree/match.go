package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"reeve/host/sandbox"
	"reeve/schema/api"
	"reeve/schema/plan"
)

const (
	// maxPathspecs is how many names git is asked about before it is asked about all.
	maxPathspecs = 200
	// maxShownPaths and maxShownSecrets bound the names in a preview, for each glob.
	maxShownPaths   = 5
	maxShownSecrets = 50
)

// glob is a pattern of workspace.copy. One that matches a folder matches all that is in it.
type glob struct {
	pattern string
	steps   []string
}

func parseGlobs(patterns []string) []glob {
	globs := make([]glob, len(patterns))
	for i, pattern := range patterns {
		steps := plan.GlobSteps(pattern)
		globs[i] = glob{strings.Join(steps, "/"), steps}
	}
	return globs
}

// match returns name or the outermost of its folders that g matches, or "".
func (g glob) match(name string) string {
	end := 0
	for step := range strings.SplitSeq(name, "/") {
		if end += len(step); doublestar.MatchUnvalidated(g.pattern, name[:end]) {
			return name[:end]
		}
		end++
	}
	return ""
}

// reaches reports whether g could match a name, or something in the folder of that name.
func (g glob) reaches(name string) bool {
	for i, step := range strings.Split(name, "/") {
		if i == len(g.steps) || g.steps[i] == "**" {
			return true
		}
		if !doublestar.MatchUnvalidated(g.steps[i], step) {
			return false
		}
	}
	return true
}

// matches calls visit, a folder before what is in it, for all that git ignores in the
// project's folder and that a glob matches. Names are from that folder. It follows no
// link, and opens no folder that is hidden or that no glob reaches.
func (m *Manager) matches(ctx context.Context, source Source, globs []glob, visit func(name string, entry fs.DirEntry) error) error {
	project := filepath.Join(source.Root, source.Subfolder)
	reached := func(name string) bool {
		return slices.ContainsFunc(globs, func(g glob) bool { return g.reaches(name) })
	}
	roots, err := m.ignoredIn(ctx, source.ProjectID, project, reached)
	if err != nil {
		return err
	}
	for _, root := range roots {
		matched := "" // the folder that is being taken whole
		err := filepath.WalkDir(filepath.Join(project, root), func(full string, entry fs.DirEntry, err error) error {
			if err != nil {
				return except(fs.ErrNotExist, err)
			}
			name, err := filepath.Rel(project, full)
			taken := matched != "" && sandbox.Within(matched, full)
			switch {
			case err != nil:
				return err
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case entry.Name() == ".git" || !taken && !reached(name) || m.sandbox.Hidden(full):
				if entry.IsDir() {
					return fs.SkipDir
				}
				return nil
			case entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0: // a socket, a pipe or a device
				return nil
			case taken:
			case slices.ContainsFunc(globs, func(g glob) bool { return g.match(name) != "" }):
				matched = full
			default:
				return nil
			}
			return visit(name, entry)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ignoredIn returns the outermost files and folders that git ignores under those entries of dir that are wanted.
func (m *Manager) ignoredIn(ctx context.Context, projectID, dir string, wanted func(name string) bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if entry.Name() != ".git" && wanted(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	if err != nil || names == nil {
		return nil, err
	}
	if len(names) > maxPathspecs {
		names = nil
	}
	listed, err := m.list(ctx, projectID, dir, append([]string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--"}, names...)...)
	// A folder that only holds ignored files is listed before them.
	var roots []string
	for _, name := range listed {
		if last := len(roots) - 1; last < 0 || !strings.HasSuffix(roots[last], "/") || !strings.HasPrefix(name, roots[last]) {
			roots = append(roots, name)
		}
	}
	return roots, err
}

// Copies says what each glob of workspace.copy would take now.
func (m *Manager) Copies(ctx context.Context, source Source, patterns []string) ([]api.PreviewCopy, error) {
	globs, copies, latest := parseGlobs(patterns), make([]api.PreviewCopy, len(patterns)), make([]string, len(patterns))
	for i, pattern := range patterns {
		copies[i].Glob = pattern
	}
	err := m.matches(ctx, source, globs, func(name string, entry fs.DirEntry) error {
		for i, g := range globs {
			c, match := &copies[i], ""
			if !entry.IsDir() {
				match = g.match(name)
			}
			if match == "" {
				continue
			}
			if c.Files++; entry.Type().IsRegular() && sandbox.IsSecret(name) && len(c.Secrets) < maxShownSecrets {
				c.Secrets = append(c.Secrets, printable(name))
			}
			if match != name {
				match += "/"
			}
			switch {
			case match == latest[i]:
			case len(c.Paths) < maxShownPaths:
				c.Paths = append(c.Paths, printable(match))
			default:
				c.More++
			}
			latest[i] = match
		}
		return nil
	})
	return copies, err
}

func printable(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }
