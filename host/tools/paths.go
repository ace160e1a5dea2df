package tools

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"reeve/host/policy"
	"reeve/host/sandbox"
)

// The kernel's own limits on a path.
const (
	maxPathBytes = 4096
	maxLinks     = 40
)

// resolve finds the real target of a path that starts at the real folder dir.
// The target, and what a link on the way points to, need not exist.
func resolve(dir, given string) (policy.Path, error) {
	switch {
	case len(given) > maxPathBytes:
		return policy.Path{}, unix.ENAMETOOLONG
	case strings.ContainsRune(given, 0):
		return policy.Path{}, errors.New("a path cannot hold a NUL")
	case filepath.IsAbs(given):
		dir = "/"
	}
	p := policy.Path{Given: given, Real: dir, IsDir: true}
	missing, links := 0, 0 // missing counts the names at the end of p.Real that do not exist
	for rest := given; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		switch name {
		case "", ".":
			continue
		case "..":
			p.Real, p.IsDir, missing = filepath.Dir(p.Real), true, max(missing-1, 0)
			continue
		}
		parent := p.Real
		p.Real = strings.TrimSuffix(parent, "/") + "/" + name
		var stat unix.Stat_t
		switch {
		case parent == "/proc":
			// Its links would lead wherever the daemon's own descriptors do.
			p.Exists, p.IsDir = true, false
			return p, nil
		case len(p.Real) > maxPathBytes:
			return policy.Path{}, unix.ENAMETOOLONG
		case missing > 0 || unix.Lstat(p.Real, &stat) != nil:
			missing++
		case stat.Mode&unix.S_IFMT != unix.S_IFLNK:
			p.IsDir = stat.Mode&unix.S_IFMT == unix.S_IFDIR
		case links == maxLinks:
			return policy.Path{}, unix.ELOOP
		default:
			target, err := os.Readlink(p.Real)
			if err != nil {
				return policy.Path{}, err
			}
			if p.Real = parent; filepath.IsAbs(target) {
				p.Real = "/"
			}
			rest, links = target+"/"+rest, links+1
		}
	}
	p.Exists = missing == 0
	p.IsDir = p.IsDir && p.Exists
	return p, nil
}

// disk is the file system as the policy sees it.
type disk struct {
	*sandbox.Sandbox
	scope sandbox.Scope
}

func (disk) Resolve(path string) (policy.Path, error) { return resolve("/", path) }

func (d disk) Library(path string) bool { return d.IsLibrary(d.scope, path) }

func (d disk) Writable(path string) bool { return d.Sandbox.Writable(d.scope, path) }

func (disk) List(dir string, limit int) []string {
	file, _, err := open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(max(limit, 1)) // what cannot be listed matches no glob
	return names
}
