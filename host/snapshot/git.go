package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/host/sandbox"
	"reeve/host/sandbox/gitdir"
)

// settings make git look at every file, and keep the index in one.
var settings = []string{
	"-c", "core.trustctime=true", "-c", "core.checkStat=default", "-c", "core.ignoreStat=false", "-c", "core.untrackedCache=false",
	"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "index.sparse=false",
	"-c", "core.safecrlf=false", "-c", "core.quotePath=false",
}

// git is the calls of one operation on a folder. Its paths are real.
type git struct {
	sandbox *sandbox.Sandbox
	call    sandbox.IndexCall
	dir     string
	prefix  string // the folder within its repository, with a final slash, or ""
	// userIndex is "" outside a repository.
	userIndex      string
	store, scratch string
	homeFolders    []string
	settings       []string
}

func (t *Taker) open(f Folder) (*git, error) {
	dir, err := filepath.EvalSymlinks(f.Dir)
	if err != nil {
		return nil, err
	}
	repo, inRepo := gitdir.Find(dir)
	if !inRepo && f.Store == "" {
		return nil, fmt.Errorf("%s is not in a git repository", dir)
	}
	g := &git{sandbox: t.sandbox, dir: dir, homeFolders: t.HomeFoldersIn(dir), settings: settings}
	if g.scratch, err = t.makeScratch(); err != nil {
		return nil, err
	}
	g.call = sandbox.IndexCall{
		Scope:     sandbox.Scope{ProjectID: f.ProjectID, Workspace: dir},
		Variables: []string{"GIT_INDEX_FILE=" + g.index()}, Writable: []string{g.scratch},
	}
	if inRepo {
		g.userIndex = filepath.Join(repo.Dir, "index")
		g.prefix = strings.TrimPrefix(dir+"/", strings.TrimSuffix(repo.Root, "/")+"/")
		g.call.Variables = append(g.call.Variables, "GIT_WORK_TREE="+repo.Root)
	}
	if f.Store == "" {
		g.call.Writable = append(g.call.Writable, filepath.Join(repo.Common, "objects"), filepath.Join(repo.Common, "lfs"))
		return g, nil
	}
	g.store = filepath.Join(filepath.Dir(filepath.Dir(g.scratch)), f.Store)
	objects := filepath.Join(g.store, "objects")
	g.call.Writable = append(g.call.Writable, objects)
	g.call.Variables = append(g.call.Variables, "GIT_OBJECT_DIRECTORY="+objects)
	g.settings = append(slices.Clip(settings), "-c", "lfs.storage="+g.scratch)
	if err = os.MkdirAll(objects, 0o700); err == nil && inRepo {
		g.call.Variables = append(g.call.Variables, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+quotePath(filepath.Join(repo.Common, "objects")))
	} else if err == nil {
		err = g.leaveRepository()
	}
	if err != nil {
		g.close()
		return nil, err
	}
	return g, nil
}

// quotePath keeps a colon from splitting a list of paths.
func quotePath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `"`
}

// scratchStore holds the indexes of the operations in progress.
const scratchStore = "scratch"

func (t *Taker) makeScratch() (string, error) {
	if err := os.MkdirAll(t.Path(scratchStore), 0o700); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(t.Path(scratchStore), "")
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(scratch)
}

// Sweep deletes what earlier daemons left half done, and the stores that are no longer wanted.
func (t *Taker) Sweep(wanted func(store string) bool) (err error) {
	stores, _ := os.ReadDir(t.home.Snapshots()) // there may be none yet
	for _, store := range stores {
		if store.Name() != scratchStore && t.predates(store) && !wanted(store.Name()) {
			err = errors.Join(err, t.Remove(store.Name()))
		}
	}
	scratches, _ := os.ReadDir(t.Path(scratchStore))
	for _, scratch := range scratches {
		if t.predates(scratch) {
			err = errors.Join(err, t.Remove(filepath.Join(scratchStore, scratch.Name())))
		}
	}
	return err
}

// predates reports whether a folder is surely older than t, so that no operation of this daemon is using it.
func (t *Taker) predates(folder fs.DirEntry) bool {
	info, err := folder.Info()
	return err == nil && info.ModTime().Before(t.made.Add(-2*time.Second)) // some file systems round times down
}

// HomeFoldersIn returns those of the home's folders that commands can see and that lie within dir, a real path.
func (t *Taker) HomeFoldersIn(dir string) []string {
	var within []string
	for _, folder := range []string{t.home.Cache, t.home.Worktrees} {
		if folder, err := filepath.EvalSymlinks(folder); err == nil && sandbox.Within(dir, folder) {
			within = append(within, folder)
		}
	}
	return within
}

// leaveRepository makes the folder the top of an empty repository that lasts as long as g.
func (g *git) leaveRepository() error {
	g.userIndex, g.prefix = "", ""
	g.call.Variables = append(g.call.Variables, "GIT_DIR="+g.scratch, "GIT_WORK_TREE="+g.dir)
	return errors.Join(
		os.RemoveAll(g.index()), os.Mkdir(filepath.Join(g.scratch, "refs"), 0o700),
		os.WriteFile(filepath.Join(g.scratch, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600),
	)
}

func (g *git) close() { _ = os.RemoveAll(g.scratch) } // Sweep gets what stays

func (g *git) index() string { return filepath.Join(g.scratch, "index") }

func (g *git) run(ctx context.Context, input string, args ...string) (string, error) {
	call := g.call
	call.Input = input
	return g.sandbox.GitIndexing(ctx, call, slices.Concat(g.settings, args)...)
}

// head returns the first limit bytes that a command prints.
func (g *git) head(ctx context.Context, limit int, args ...string) (string, error) {
	return g.sandbox.GitIndexingHead(ctx, g.call, limit, slices.Concat(g.settings, args)...)
}

// list returns the entries that a command prints with -z.
func (g *git) list(ctx context.Context, input string, args ...string) ([]string, error) {
	return sandbox.Entries(g.run(ctx, input, args...))
}

func (g *git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, "", args...)
	return strings.TrimSpace(out), err
}
