package cli_test

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"reeve/integration/harness"
)

// The release is of a tiny module, and the go command is kept from seeing -trimpath,
// which would have it compile the runtime again.
func TestAReleaseArchive(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.Files{
		"go.mod":      "module reeve\ngo 1.26\nrequire example.com/dep v1.0.0\nreplace example.com/dep => ./dep\n",
		"main.go":     "package main\nimport _ \"example.com/dep\"\nfunc main() {}\n",
		"dep/go.mod":  "module example.com/dep\n",
		"dep/dep.go":  "package dep\n",
		"dep/LICENSE": "The module's terms.", "web/lib.LICENSE": "The script's terms.", "README.md": "Read me.",
	})
	h.Git("tag", "v1.2.3")
	realGo, err := exec.LookPath("go")
	harness.Must(t, err)
	shim := h.WriteFile("../bin/go", `#!/bin/sh
echo "cgo=$CGO_ENABLED $*" >> "$0.log"
for arg; do shift; [ "$arg" = -trimpath ] || set -- "$@" "$arg"; done
exec '`+realGo+`' "$@"`)
	harness.Must(t, os.Chmod(shim, 0o755))
	release := func(target string) harness.Result {
		cmd := exec.Command(harness.Build(t, ".ci/release"), target)
		cmd.Dir, cmd.Env = h.Project, append(os.Environ(), "PATH="+filepath.Dir(shim)+":"+os.Getenv("PATH"))
		return h.Launch(cmd).Wait()
	}

	harness.Contains(t, release("windows/amd64").Want(1).Stderr, "windows/amd64", "darwin/arm64")
	release(runtime.GOOS + "/" + runtime.GOARCH).Want(0)
	harness.Contains(t, h.ReadFile(shim+".log"), "cgo=0 build -trimpath", "-ldflags=-s -w")
	name := "reeve_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	packed := h.ReadFile("dist/" + name + ".tar.gz")
	harness.Equal(t, h.ReadFile("dist/checksums.txt"), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(packed)), name))

	unzipped, err := gzip.NewReader(strings.NewReader(packed))
	harness.Must(t, err)
	archive := tar.NewReader(unzipped)
	for _, want := range [][]string{
		{"reeve 755", "v1.2.3"},
		{"README.md 644", "Read me."},
		{"THIRD_PARTY_NOTICES.txt 644", "example.com/dep v1.0.0", "The module's terms.", "The script's terms."},
	} {
		header, err := archive.Next()
		harness.Must(t, err)
		harness.Equal(t, fmt.Sprintf("%s %o", header.Name, header.Mode), name+"/"+want[0])
		data, err := io.ReadAll(archive)
		harness.Must(t, err)
		harness.Contains(t, string(data), want[1:]...)
	}
}
