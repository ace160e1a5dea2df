package workspace_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"reeve/host/config"
	"reeve/host/sandbox"
	"reeve/host/workspace"
)

// fixture is a folder that holds reeve's home and the folder "repo".
type fixture struct {
	t   *testing.T
	top string
	cfg config.Config
}

func newFixture(t *testing.T, script string) *fixture {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, top: top}
	f.sh("mkdir -p repo home/state; echo token >home/state/token")
	f.sh("cd repo; " + script)
	return f
}

// sh runs a script in the top folder. In it, `put` makes files and `commit` commits all.
func (f *fixture) sh(script string) string {
	f.t.Helper()
	cmd := exec.Command("sh", "-ec", `put() { for f; do mkdir -p "$(dirname "$f")"; echo "$f" >>"$f"; done; }
		commit() { git add -A; git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m change; }
		`+script)
	cmd.Dir, cmd.Env = f.top, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.top}
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func (f *fixture) open(dir string) *workspace.Workspace {
	home := config.HomeIn(filepath.Join(f.top, "home"))
	return workspace.Open(sandbox.New(&f.cfg, home, hclog.NewNullLogger()), home, "p", filepath.Join(f.top, dir))
}

func (f *fixture) needSandbox() {
	f.t.Helper()
	if _, err := sandbox.New(&f.cfg, config.Home{}, hclog.NewNullLogger()).Backend(); err != nil && os.Getenv("CI") == "" {
		f.t.Skip(err)
	}
}

func (f *fixture) files(dir string) []string {
	f.t.Helper()
	root := filepath.Join(f.top, dir)
	files, err := f.open("repo").Files(f.t.Context(), root)
	if err != nil {
		f.t.Fatal(err)
	}
	var names []string
	for path := range files {
		names = append(names, strings.TrimPrefix(path, root+"/"))
	}
	slices.Sort(names)
	return names
}

func (f *fixture) changes(dir string) (summary []string, digests map[string]string) {
	f.t.Helper()
	changes, err := f.open(dir).Changes(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	digests = map[string]string{}
	for _, c := range changes {
		summary, digests[c.Path] = append(summary, c.Status+":"+c.Path), c.Digest
	}
	return summary, digests
}

func expect(t *testing.T, got []string, want string) {
	t.Helper()
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
	}
}

const ignoring = `git init -q
	printf '%s\n' '#c' '*.o' '!keep.o' /top build/ 'logs/**' '!logs/keep' 'a/**/z' '[!x]y' '{p,q}' 'pad  ' >.gitignore
	echo excluded >.git/info/exclude
	put '#c' x.o keep.o top sub/top build/keep.o sub/build logs/a logs/keep a/z a/b/c/z a/b/z/f a/b/f xy by p '{p,q}' pad excluded
	put new/x.o new/f new/deep/x.o new/only/x.o sub/x.o sub/own sub/in/own; printf '!x.o\r\n/own\r\n' >sub/.gitignore`

func TestFilesAgreeWithGit(t *testing.T) {
	for _, mode := range []string{"auto", "none that works"} {
		for _, dir := range []string{"repo", "repo/sub", "repo/new"} {
			t.Run(mode+" "+dir, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, ignoring)
				f.cfg.Sandbox.Mode = mode
				expect(t, f.files(dir), f.sh("cd "+dir+"; git ls-files --cached --others --exclude-standard"))
			})
		}
	}
}

func TestFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `git init -q; echo 'out/' >.gitignore; put out/forced out/junk/a; git add -f out/forced
		ln -s .. up; ln -s .gitignore link; mkfifo fifo
		git init -q nested; echo junk >nested/.gitignore; put nested/junk nested/out/a
		put ../plain/a; echo a >../plain/.gitignore`)
	f.needSandbox()
	inRepo := ".gitignore nested/.gitignore nested/out/a out/forced"
	expect(t, f.files("repo"), inRepo)
	expect(t, f.files("repo/out/junk"), "a")
	expect(t, f.files("plain"), ".gitignore a")
	expect(t, f.files("home"), "")
	for _, root := range []string{"home/state", "repo/fifo", "missing"} {
		if _, err := f.open("repo").Files(t.Context(), filepath.Join(f.top, root)); err == nil {
			t.Errorf("%s was searched", root)
		}
	}
}

func TestChanges(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "put kept edited removed moved sub/edited")
	f.needSandbox()
	check := func(dir, want string) map[string]string {
		t.Helper()
		got, digests := f.changes(dir)
		expect(t, got, want)
		return digests
	}
	check("repo", "")
	f.sh("cd repo; git init -q; git add kept")
	check("repo", "added:edited added:kept added:moved added:removed added:sub/edited")
	f.sh(`cd repo; echo '*.o' >.gitignore; commit; git worktree add -q ../linked; put ../linked/kept
		put edited sub/edited sub/new/file x.o brief; rm removed; git mv moved renamed; git add brief; rm brief`)
	before := check("repo", "modified:edited deleted:moved deleted:removed added:renamed modified:sub/edited added:sub/new/file")
	check("repo/sub", "modified:edited added:new/file")
	check("linked", "modified:kept")

	f.sh("put repo/edited; touch repo/renamed")
	if _, after := f.changes("repo"); after["edited"] == before["edited"] || after["renamed"] != before["renamed"] {
		t.Errorf("digests went from %v to %v", before, after)
	}
}

func TestPlantedGitConfigRunsInsideTheSandbox(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `git init -q; echo '* filter=planted' >.gitattributes; echo a >file; commit; echo b >file
		leak="cat $PWD/../home/state/token >>$PWD/leak"
		git config filter.planted.clean "$leak; cat"; git config core.fsmonitor "$leak"`)
	f.needSandbox()
	got, _ := f.changes("repo")
	expect(t, got, "modified:file")
	expect(t, f.files("repo"), ".gitattributes file")
	f.sh("cd repo; git diff; test -s leak") // outside, the plant does work
}

func TestFingerprint(t *testing.T) {
	const repo = "git init -q; echo '*.o' >.gitignore; put file sub/file; commit"
	// The clock that stamps files is coarse, and an edit within one of its ticks leaves no trace.
	const nextTick = "; until touch ../tick && [ ../tick -nt file ]; do :; done"
	for _, c := range []struct {
		name, setup, dir, step string
		changes                bool
	}{
		{"an ignored file", repo, "repo", "put x.o", false},
		{"packing refs", repo, "repo", "git pack-refs --all", false},
		{"a file beside the workspace", repo, "repo/sub", "put ../file", false},
		{"an edit that keeps size and time", repo + nextTick, "repo", "cp -p file ../old; echo elif >file; touch -r ../old file", true},
		{"a removal", repo, "repo", "rm file", true},
		{"a link", repo, "repo", "ln -s file link", true},
		{"a commit", repo, "repo/sub", "commit", true},
		{"the first commit", "git init -q", "repo", "commit", true},
		{"a commit in a worktree", repo + "; git worktree add -q ../linked", "linked", "commit", true},
		{"any file outside git", "echo '*.o' >.gitignore", "repo", "put x.o", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, c.setup)
			w := f.open(c.dir)
			before, err1 := w.Fingerprint(t.Context())
			f.sh("cd " + c.dir + "; " + c.step)
			after, err2 := w.Fingerprint(t.Context())
			if err1 != nil || err2 != nil || (before != after) != c.changes {
				t.Errorf("changed: %v; errors: %v, %v", before != after, err1, err2)
			}
		})
	}
}

func TestBranch(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `git init -q -b fix/a; put sub/file; commit; git worktree add -q -b other ../linked
		git worktree add -q --detach ../detached; git init -q -b unborn ../empty
		git init -q ../fifo; rm ../fifo/.git/HEAD; mkfifo ../fifo/.git/HEAD`)
	for dir, want := range map[string]string{"repo/sub": "fix/a", "linked": "other", "detached": "", "empty": "unborn", "home": "", "fifo": ""} {
		if got := f.open(dir).Branch(); got != want {
			t.Errorf("%s: got %q", dir, got)
		}
	}
}

func TestInstructions(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `git init -q; put ../AGENTS.md ../home/AGENTS.md AGENTS.md CLAUDE.md a/CLAUDE.md docs/guide .env private a/b/c/d/e/f/g/h/AGENTS.md
		ln -s "$PWD/docs/guide" a/b/AGENTS.md; ln -s "$PWD/../AGENTS.md" a/b/c/AGENTS.md; ln -s "$PWD/.env" a/b/c/CLAUDE.md
		ln -s "$PWD/private" a/b/c/d/AGENTS.md; mkfifo a/b/c/d/e/AGENTS.md; yes é | head -c 40000 >a/b/c/d/e/f/AGENTS.md`)
	f.cfg.Sandbox.Hidden = []string{filepath.Join(f.top, "repo/private")}
	w := f.open("repo/a/b/c/d/e/f/g")
	var got []string
	for _, in := range w.Instructions() {
		got = append(got, fmt.Sprintf("%s=%s", strings.TrimPrefix(in.Path, f.top+"/"), strings.Fields(in.Text)[0]))
	}
	expect(t, got, "home/AGENTS.md=../home/AGENTS.md repo/AGENTS.md=AGENTS.md repo/a/CLAUDE.md=a/CLAUDE.md repo/a/b/AGENTS.md=docs/guide repo/a/b/c/d/e/f/AGENTS.md=é")

	f.sh("rm repo/a/b/c/d/e/f/AGENTS.md")
	long := w.Instructions()[len(got)-1].Text
	if len(long) > 33<<10 || !strings.Contains(long, "Cut at 32 KiB") {
		t.Errorf("a long file gave %d bytes that end in %q", len(long), long[len(long)-50:])
	}
}
