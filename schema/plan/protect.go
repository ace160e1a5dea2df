package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"reeve/schema/strict"
)

const (
	maxProtectGlobs     = 256
	maxProtectGlobBytes = 1024
	// Matching tries every combination of alternatives.
	maxProtectChoices = 16
)

// Globs is patterns of files, each from the top of a folder. One that matches a
// folder covers all that is in it.
type Globs []string

// Protected returns the globs of the files that no task may change. The contract may be nil.
func (c *Contract) Protected() Globs {
	if c == nil {
		return nil
	}
	return c.Protect
}

// Match reports whether a glob covers a file, given by its clean path in the folder.
func (g Globs) Match(file string) bool {
	return slices.ContainsFunc(g, func(glob string) bool {
		glob = path.Clean(glob)
		for name := file; name != "." && name != "/"; name = path.Dir(name) {
			if doublestar.MatchUnvalidated(glob, name) {
				return true
			}
		}
		return false
	})
}

// MayMatchIn reports whether a folder can hold a file that Match covers.
func (g Globs) MayMatchIn(folder string) bool {
	return slices.ContainsFunc(g, func(glob string) bool {
		base, _ := doublestar.SplitPattern(path.Clean(glob))
		return base == "." || strings.HasPrefix(base+"/", folder+"/") || strings.HasPrefix(folder, base+"/")
	})
}

func (v *validator) checkProtect() {
	globs := v.Contract.Protected()
	if len(globs) > maxProtectGlobs {
		v.add(strict.InvalidValue, "/contract/protect", "protect has %d globs, and the limit is %d", len(globs), maxProtectGlobs)
		return
	}
	for i, glob := range globs {
		if problem := globProblem(glob); problem != "" {
			v.add(strict.InvalidValue, place{}.item("/contract/protect", i), "the glob %s %s", strict.Quote(glob), problem)
		}
	}
}

func globProblem(glob string) string {
	switch {
	case len(glob) > maxProtectGlobBytes || strings.Count(glob, ",") > maxProtectChoices:
		return "is too long, or has too many alternatives; split it up"
	case path.Clean(glob) == ".":
		return "names no file; ** names them all"
	case path.IsAbs(glob) || slices.Contains(strings.Split(glob, "/"), ".."):
		return "must be a path within the project's folder, with no leading / and no .."
	case strings.HasPrefix(glob, "!"):
		return `cannot make an exception; write \! for a name that begins with !`
	case !doublestar.ValidatePattern(path.Clean(glob)):
		return `has an unclosed [ or {, or ends in \`
	}
	return ""
}
