package tools_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"reeve/integration/harness"
)

func TestRead(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{
		"dos.txt": "\uFEFFone\r\n\r\nthree \xff\r\n", "dir/empty": "", "dir/sub/x": "", "binary": "a\x00b",
		"late-nul": strings.Repeat("a\n", 4096) + "\x00", "wide": strings.Repeat("é", 2001) + "\nnext",
		"heavy": strings.Repeat(strings.Repeat("x", 1020)+"\n", 100),
	})
	expect(t, h, nil,
		step{read("dos.txt"), "1: one\n2: \n3: three \uFFFD"},
		step{use("read", M{"filePath": h.Path("dos.txt"), "offset": 2, "limit": 1}), "2: \n[more follows; continue with offset 3]"},
		step{use("read", M{"filePath": "dos.txt", "offset": 4}), "…past the end: the file has 3 lines"},
		step{read("late-nul"), "…\n2000: a\n[more follows; continue with offset 2001]"},
		step{read("heavy"), "…x\n[more follows; continue with offset 48]"},
		step{read("wide"), "1: " + strings.Repeat("é", 2000) + "… [line cut; use bash to see the rest]\n2: next"},
		step{read("dir"), "empty\nsub/"},
		step{read("dir/empty"), "[empty file]"},
		step{read("binary"), "cannot read binary: it is a binary file"},
		step{read("missing"), "cannot read missing: no such file or directory"},
	)
}

func TestGlobAndGrep(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config(`rules: [{permission: read, pattern: "private/*", action: deny}]`), harness.Files{
		".gitignore": "build/\n", "a.go": "one\r\nneedle two\r\n", "pkg/b.go": "NEEDLE\n", "pkg/c.txt": "needle\n",
		".env": "needle", "private/d": "needle", "binary": "needle\x00", "wide": strings.Repeat("-", 200_000) + "end9\r\n",
	})
	h.WriteFile("build/e.go", "needle")
	h.WriteFile(filepath.Join(h.Root, "outside/f.go"), "needle")
	harness.Must(t, os.Symlink(filepath.Join(h.Root, "outside"), h.Path("folder-link")))
	harness.Must(t, os.Symlink("a.go", h.Path("link.go")))
	harness.Must(t, os.Chtimes(h.Path("a.go"), time.Time{}, time.Unix(1, 0)))
	for i := range 120 {
		harness.Must(t, os.Chtimes(h.WriteFile(fmt.Sprintf("many/%d", i), "row"), time.Time{}, time.Unix(int64(i), 0)))
	}
	expect(t, h, nil,
		step{glob("**/*.go"), "pkg/b.go\na.go"},
		step{glob("?.{go,rs}"), "a.go"},
		step{use("glob", M{"pattern": "*.txt", "path": "pkg"}), "pkg/c.txt"},
		step{glob(h.Path("pkg/*.txt")), "pkg/c.txt"},
		step{glob("../outside/*"), asks},
		step{glob("**/HEAD"), "No files match."},
		step{glob("many/*"), "…many/21\nmany/20\n[the newest 100 of 120 files"},
		step{grep("needle"), "a.go:2: needle two\npkg/c.txt:1: needle"},
		step{use("grep", M{"pattern": "(?i)^needle", "include": "*.go"}), "a.go:2: needle two\npkg/b.go:1: NEEDLE"},
		step{use("grep", M{"pattern": "t.o$", "path": "a.go"}), "a.go:2: needle two"},
		step{use("grep", M{"pattern": "needle", "path": ".env"}), asks},
		step{grep(`end\d$`), "…wide:1: ---"},
		step{grep(`^end\d`), "No matches."},
		step{use("grep", M{"pattern": "x", "path": "missing"}), "…no such file"},
	)
	rows := calls(t, h, nil, grep("^row$"))[0]
	harness.Equal(t, strings.Count(rows, ":1: row"), 100)
	harness.Contains(t, rows, "narrow the pattern")
}

func TestEditAndWrite(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"dos.txt": "\uFEFFa\r\nb\r\nb\r\n", "binary": "a\x00", "dir/target": "old"})
	harness.Must(t, os.Chmod(h.WriteFile("run.sh", "old"), 0o751))
	harness.Must(t, os.Symlink("dir/target", h.Path("link")))
	opened, err := os.Open(h.Path("run.sh"))
	harness.Must(t, err)
	defer opened.Close()

	expect(t, h, nil,
		step{edit("dos.txt", "b", "c"), "…occurs 2 times"},
		step{edit("dos.txt", "z", "c"), "…not found"},
		step{edit("dos.txt", "a", "a"), "…are the same"},
		step{edit("dos.txt", "", "c"), "…already exists"},
		step{edit("binary", "a", "c"), "…binary"},
		step{edit("missing", "a", "c"), "…no such file"},
		step{edit("dos.txt", "a\nb", "1\n2\nb"), "dos.txt: replaced 1 occurrence"},
		step{use("edit", M{"filePath": "dos.txt", "oldString": "b", "newString": "c", "replaceAll": true}), "dos.txt: replaced 2 occurrences"},
		step{edit("made/by/edit", "", "new"), "made/by/edit: created"},
		step{write("made/by/write", "a\r\nb\x00"), "made/by/write: wrote 5 bytes"},
		step{write("run.sh", "new"), "run.sh: wrote 3 bytes"},
		step{write("link", "new"), "dir/target: wrote 3 bytes"},
		step{write("dir", "x"), "…it is a folder"},
	)
	for path, want := range map[string]string{
		"dos.txt": "\uFEFF1\r\n2\r\nc\r\nc\r\n", "made/by/edit": "new", "made/by/write": "a\r\nb\x00", "run.sh": "new", "dir/target": "new",
	} {
		harness.Equal(t, h.ReadFile(path), want)
	}
	info, err := os.Stat(h.Path("run.sh"))
	harness.Must(t, err)
	harness.Equal(t, info.Mode(), 0o751)
	_, err = os.Readlink(h.Path("link"))
	harness.Must(t, err)
	harness.Lacks(t, h.Git("status", "--porcelain", "-uall"), ".reeve-")

	// A reader that had the file open never sees it half written.
	seen := make([]byte, 3)
	_, err = opened.Read(seen)
	harness.Must(t, err)
	harness.Equal(t, string(seen), "old")
}

func TestWhatNoModeLetsAFileToolTouch(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, full)
	outside := filepath.Join(h.Root, "outside")
	harness.Must(t, os.Symlink(outside, h.Path("dangling")))
	harness.Must(t, os.Symlink(h.StateDir(), h.Path("state")))
	harness.Must(t, os.Symlink("loop", h.Path("loop")))
	harness.Must(t, syscall.Mkfifo(h.Path("fifo"), 0o600))
	expect(t, h, nil,
		step{read("fifo"), "…FIFO"},
		step{write("fifo", "x"), "…FIFO"},
		step{use("grep", M{"pattern": "x", "path": "fifo"}), "…FIFO"},
		step{read("/dev/zero"), "…device"},
		step{read("loop"), "…too many levels of symbolic links"},
		step{read("/proc/self/environ"), "…/proc, which"},
		step{read("/proc/self/root" + h.Path(".git/HEAD")), "…/proc, which"},
		step{read(h.ConfigFile()), "…is hidden"},
		step{read("state/reeve.log"), "…is hidden"},
		step{use("glob", M{"pattern": "**/reeve.*", "path": h.Home}), "No files match."},
		step{write("dangling", "x"), "…sandbox.writable"},
		step{write("state/../../outside", "x"), "…sandbox.writable"},
		step{write(".git/hooks/pre-commit", "x"), asks + "every time"},
	)
	harness.Lacks(t, calls(t, h, nil, read(h.Home))[0], "state", "config.yaml")
	harness.Equal(t, h.Exists(outside) || h.Exists(".git/hooks/pre-commit"), false)
}
