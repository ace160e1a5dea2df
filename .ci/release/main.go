// Release builds the archives of a release, and their checksums, from the clone
// that it is run in. The same commit and the same Go give the same bytes.
//
//	go run ./.ci/release [-o FOLDER] [OS/ARCH...]
package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var supported = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"}

func main() {
	out := flag.String("o", "dist", "the `folder` for the archives")
	flag.Parse()
	if err := release(*out, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(out string, targets []string) error {
	if len(targets) == 0 {
		targets = supported
	}
	for _, target := range targets {
		if !slices.Contains(supported, target) {
			return fmt.Errorf("%q is not one of the targets %s", target, strings.Join(supported, ", "))
		}
	}
	scratch, err := os.MkdirTemp("", "reeve-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	// Nothing is written until all is built: a new file in the clone would mark the later versions as dirty.
	var files []file
	var sums []byte
	for _, target := range targets {
		fmt.Fprintln(os.Stderr, "building", target)
		archive, err := build(target, filepath.Join(scratch, "reeve"))
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		files = append(files, archive)
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive.data), archive.name)
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	for _, f := range append(files, file{"checksums.txt", 0o644, sums}) {
		path := filepath.Join(out, f.name)
		if err := os.WriteFile(path, f.data, f.mode); err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}

type file struct {
	name string
	mode os.FileMode
	data []byte
}

// build compiles the binary for a target and returns its archive.
func build(target, binary string) (file, error) {
	goos, goarch, _ := strings.Cut(target, "/")
	env := []string{"CGO_ENABLED=0", "GOOS=" + goos, "GOARCH=" + goarch}
	if _, err := output(env, "go", "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", binary, "."); err != nil {
		return file{}, err
	}
	// Go has stamped the version from git, and the archive is named by what the binary will say.
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return file{}, err
	}
	var committed time.Time
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			committed, _ = time.Parse(time.RFC3339, setting.Value)
		}
	}
	if committed.IsZero() {
		return file{}, errors.New("the binary has no version: build a release in a git clone")
	}

	program, programErr := os.ReadFile(binary)
	readme, readmeErr := os.ReadFile("README.md")
	licences, licencesErr := notices(info)
	if err := cmp.Or(programErr, readmeErr, licencesErr); err != nil {
		return file{}, err
	}
	folder := strings.Join([]string{"reeve", strings.TrimPrefix(info.Main.Version, "v"), goos, goarch}, "_")
	data, err := pack(folder, committed, file{"reeve", 0o755, program}, file{"README.md", 0o644, readme}, file{"THIRD_PARTY_NOTICES.txt", 0o644, licences})
	return file{folder + ".tar.gz", 0o644, data}, err
}

func pack(folder string, modified time.Time, files ...file) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: folder + "/" + f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: modified}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := cmp.Or(archive.Close(), zipper.Close())
	return packed.Bytes(), err
}

// output runs a command with env added to the environment, and returns the lines that it prints.
func output(env []string, name string, args ...string) ([]string, error) {
	cmd := exec.Command(name, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", name, args[0], err)
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), nil
}
