package snapshot

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"reeve/host/sandbox/gitdir"
)

// Status is what `git status` says of one path.
type Status struct {
	// Code is its two letters, as `git status --short` prints them.
	Code string
	// Name is from the top of the checkout.
	Name string
}

// StatusCommand returns the git command whose entries ReadStatus reads.
func StatusCommand(options ...string) []string {
	return append([]string{"status", "-z", "--porcelain=v2", "--no-renames", "--untracked-files=all"}, options...)
}

// ReadStatus reads the status of the checkout at top, and takes a file that is Verbatim as unchanged.
func ReadStatus(top string, entries []string) (all []Status) {
	for _, entry := range entries {
		switch kind, rest, _ := strings.Cut(entry, " "); kind {
		case "?", "!":
			all = append(all, Status{kind + kind, rest})
		case "u":
			f := strings.SplitN(rest, " ", 10)
			all = append(all, Status{f[0], f[9]})
		case "1":
			f := strings.SplitN(rest, " ", 8)
			code, indexMode, fileMode, indexID, name := f[0], f[3], f[4], f[6], f[7]
			if code[1] == 'M' && indexMode == fileMode && Verbatim(filepath.Join(top, name), indexID) {
				code = code[:1] + "."
			}
			if code != ".." {
				all = append(all, Status{strings.ReplaceAll(code, ".", " "), name})
			}
		}
	}
	return all
}

// Verbatim reports whether a regular file has exactly the bytes of a blob. Git calls such a file modified
// if it was committed before the attribute that would now convert it, such as a .bat file with CRLF.
func Verbatim(path, blobID string) bool {
	file, err := gitdir.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	hash := sha1.New()
	if len(blobID) == hex.EncodedLen(sha256.Size) {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", info.Size())
	_, err = io.Copy(hash, file)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == blobID
}
