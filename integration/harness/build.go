package harness

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Binary returns the path of reeve as built from this source tree.
func Binary(t testing.TB) string {
	t.Helper()
	return Build(t, ".")
}

var builds sync.Map // by package, of func() (string, error)

// Build returns the path of a program of this module, such as a test's own plugin, given
// its folder from the module's root. All test packages share one build, which has the
// race detector if the test does.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(pkg) }))
	path, err := once.(func() (string, error))()
	Must(t, err)
	return path
}

// Racing reports whether the test, and so what it builds, has the race detector.
func Racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func build(pkg string) (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	args, name := []string{"build", "-buildvcs=false", "-ldflags=-w"}, "reeve"
	if Racing() {
		args = append(args, "-race")
	}
	if pkg != "." {
		name = filepath.Base(pkg)
	}
	key := sha256.Sum256(fmt.Append(nil, root, args, pkg))
	dir := filepath.Join(cache, "reeve-tests", fmt.Sprintf("%x", key[:8]))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	// Even with nothing to do, go build would touch the binary, and the CLI in another
	// package's test would then take its daemon for outdated.
	program, stamp := filepath.Join(dir, name), filepath.Join(dir, "sources")
	sources, err := hashSources(root, pkg)
	if err != nil {
		return "", err
	}
	built, _ := os.ReadFile(stamp)
	if _, err := os.Stat(program); err == nil && string(built) == sources {
		return program, nil
	}
	cmd := exec.Command("go", append(args, "-o", program, "./"+pkg)...)
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", name, err, output)
	}
	return program, os.WriteFile(stamp, []byte(sources), 0o644)
}

// sourceFolders hold the code and embedded files that a program can be made of.
var sourceFolders = []string{"host", "plugins", "routes", "schema", "sdk"}

// hashSources digests what pkg is built from. Since go test notes the files that a test
// opens, reading them also voids its cached result when they change.
func hashSources(root, pkg string) (string, error) {
	hash := sha256.New()
	fmt.Fprint(hash, runtime.Version())
	module := os.DirFS(root)
	own, err := fs.Glob(module, filepath.Join(pkg, "*.go"))
	if err != nil {
		return "", err
	}
	for _, start := range slices.Concat([]string{"go.mod", "go.sum"}, own, sourceFolders) {
		err := fs.WalkDir(module, start, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "node_modules" {
				return fs.SkipDir
			}
			if err != nil || !entry.Type().IsRegular() || strings.HasSuffix(path, "_test.go") {
				return err
			}
			data, err := fs.ReadFile(module, path)
			fmt.Fprintf(hash, "%s %d %s", path, len(data), data)
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

func moduleRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for below := ""; dir != below; dir, below = filepath.Dir(dir), dir {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the test does not run inside the module")
}
