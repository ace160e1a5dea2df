package snapshot_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"reeve/host/config"
	"reeve/host/sandbox"
	"reeve/host/snapshot"
)

// fixture is a folder that holds reeve's home and the folder "re:po".
type fixture struct {
	*snapshot.Taker
	t    *testing.T
	repo string
}

func newFixture(t *testing.T, script string) *fixture {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{t: t, repo: filepath.Join(top, "re:po")}
	home := config.HomeIn(filepath.Join(top, "home"))
	if err != nil || os.MkdirAll(home.State, 0o700) != nil || os.Mkdir(f.repo, 0o700) != nil {
		t.Fatal("cannot make the folders")
	}
	f.sh(script)
	var cfg config.Config
	if hidden := filepath.Join(f.repo, "hidden"); strings.Contains(script, "hidden") {
		cfg.Sandbox.Hidden = []string{hidden}
	}
	box := sandbox.New(&cfg, home, hclog.NewNullLogger())
	if _, err := box.Backend(); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	f.Taker = snapshot.New(home, box)
	return f
}

// sh runs a script in which `put` makes or changes files and `commit` commits all.
func (f *fixture) sh(script string) string {
	f.t.Helper()
	cmd := exec.Command("sh", "-ec", `put() { for f; do mkdir -p "$(dirname -- "$f")"; echo "$f" >>"$f"; done; }
		commit() { git add -A; git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m change; }
		`+script)
	cmd.Dir, cmd.Env = f.repo, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(f.repo)}
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) take(folder snapshot.Folder) snapshot.Snapshot {
	f.t.Helper()
	shot, err := f.Take(f.t.Context(), folder)
	if err != nil {
		f.t.Fatal(err)
	}
	return shot
}

func TestChangesAreSeen(t *testing.T) {
	const repo = "git init -q; put a b sub/c; echo '*.log' >.gitignore; touch -t 202001010000 a; commit;"
	for _, c := range []struct{ name, before, folder, change, want, leftOut string }{
		{"plain", repo + "put earlier", "", "put a new x.log; rm b; chmod +x sub/c", "modified a|deleted b|added new|modified sub/c", ""},
		{"odd names", repo, "", `put 'a b' ':(top)*' "$(printf 'x\ny')" é ./-n`, "added -n|added :(top)*|added a b|added x\ny|added é", ""},
		{"kinds", repo, "", "rm -r a b sub; put a/x sub; ln -s a b", "deleted a|added a/x|modified b|added sub|deleted sub/c", ""},
		{"folder becomes a link", repo, "", "mv sub other; ln -s other sub", "added other/c|added sub|deleted sub/c", ""},
		{"flags", repo + "git update-index --assume-unchanged a", "", "git update-index --skip-worktree b sub/c; put a b; rm sub/c", "modified a|modified b|deleted sub/c", ""},
		{"a lying index", repo, "", `echo X >a; touch -t 202101010000 a; echo 'a filter=lie' >.git/info/attributes; git -c 'filter.lie.clean=echo a' add a`, "modified a", ""},
		{"commits", repo, "", "put a x.log; git add -f x.log; git rm -q b; commit", "modified a|deleted b|added x.log", ""},
		{"sparse", repo + "git sparse-checkout set other", "", "put a", "modified a", ""},
		{"subfolder", repo, "sub", "put a sub/c sub/sub/d", "modified c|added sub/d", ""},
		{"empty subfolder", repo + "mkdir new", "new", "put new/a", "added a", ""},
		{"ignored subfolder", repo + "put x.log/a", "x.log", "put x.log/a", "modified a", ""},
		{"no commit", "git init -q", "", "put a", "added a", ""},
		{"no git", "put a b; echo b >.gitignore", "", "put a b c", "modified a|added c", ""},
		{"nested and huge", repo, "", "git init -q inner; put inner/x; dd if=/dev/null of=big bs=1048576 seek=40 2>&1", "", "big|inner/"},
		{"submodule", repo + "git init -q mod; (cd mod; commit); commit;", "", "cd mod; put x; commit", "modified mod", ""},
		{"submodule that is not checked out", repo + "git init -q mod; (cd mod; commit); commit; rm -rf mod/.git", "", "put mod/x", "", "mod/"},
		{"hidden", repo + "put hidden/a; commit", "", "put a hidden/a; commit; put hidden/b", "modified a", ""},
		{"conflict", repo + "git checkout -qb x; put a; commit; git checkout -q -; echo 1 >a; commit; git -c user.name=a -c user.email=a@example.com merge x || true", "sub", "put sub/c", "modified c", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, c.before)
			folder := snapshot.Folder{Dir: filepath.Join(f.repo, c.folder), Store: "run"}
			if err := f.Seed(folder); err != nil {
				t.Fatal(err)
			}
			base := f.take(folder)
			f.sh(c.change)
			const gitFiles = "find . -path './.git/*' -type f -exec cksum {} +"
			untouched := f.sh(gitFiles)
			after := f.take(folder)
			compared, err := f.Compare(t.Context(), folder, base.Tree, after.Tree, 1<<20)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, file := range compared.Files {
				got = append(got, file.Status+" "+file.Path)
			}
			if strings.Join(got, "|") != c.want || strings.Join(after.LeftOut, "|") != c.leftOut || len(compared.Patches) != len(got) {
				t.Errorf("got %q with %d patches, leaving out %q", got, len(compared.Patches), after.LeftOut)
			}
			if f.sh(gitFiles) != untouched {
				t.Error("the repository was written to")
			}
		})
	}
}

func TestTreeIsGitsOwn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "git init -q; put a b sub/c; commit; put a sub/d; rm b")
	stored, kept := f.take(snapshot.Folder{Dir: f.repo, Store: "run"}), f.take(snapshot.Folder{Dir: f.repo})
	f.sh("git archive " + kept.Tree + " >/dev/null")
	if want := f.sh("git add -A; git write-tree"); stored.Tree != want || kept.Tree != want {
		t.Errorf("got %s and %s, want %s", stored.Tree, kept.Tree, want)
	}
}

func TestAFileThatPredatesItsAttributeIsUnchanged(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "git init -q --object-format="+format+`; printf 'a\r\n' >a.bat; commit; echo '*.bat text eol=crlf' >.git/info/attributes`)
			if got, want := f.take(snapshot.Folder{Dir: f.repo}).Tree, f.sh("git rev-parse HEAD^{tree}"); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestPatchIsCutBetweenFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "git init -q; put sub/a; commit; put sub/a; seq 1000 >sub/b")
	folder := snapshot.Folder{Dir: filepath.Join(f.repo, "sub"), Store: "run"}
	base, err := f.TreeAt(t.Context(), folder, "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	compared, err := f.Compare(t.Context(), folder, base, f.take(folder).Tree, 1000)
	whole := func(patch string) bool { return patch == f.sh("git diff sub/a")+"\n" }
	if err != nil || len(compared.Files) != 2 || compared.Files[1].Added != 1000 || len(compared.Patches) != 1 || !slices.ContainsFunc(compared.Patches, whole) {
		t.Errorf("got %+v, %v", compared, err)
	}
}
