package worktrees_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reeve/integration/harness"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// pausing has git wait, until the note paused is removed, at the nth call that fits a pattern.
// The note stop says "N PATTERN", and the note first is a script to run before the wait.
const pausing = `if [ -s "$NOTES/stop" ]; then
  read -r n pattern < "$NOTES/stop"
  case "$*" in $pattern)
    echo "$((n - 1)) $pattern" > "$NOTES/stop"
    if [ "$n" = 1 ]; then
      . "$NOTES/first"
      : > "$NOTES/paused"
      while [ -e "$NOTES/paused" ]; do sleep 0.02; done
    fi
  esac
fi`

// stage is a run to merge, under a git that can be paused.
type stage struct {
	*harness.Reeve
	t      *testing.T
	notes  string
	run    *harness.Run
	before string
}

func newStage(t *testing.T, check string, config ...string) *stage {
	t.Parallel()
	h := harness.New(t, twoFiles, harness.Files{"c": "c\n", "dir/x": "x"})
	s := &stage{Reeve: h, t: t, notes: serveWithGit(t, h, pausing, config...)}
	s.run = worked(h, "echo new | tee a c; rm -r b dir; touch dir; mkdir sub; touch sub/new", check)
	byHand(t, h, h.Project, "git commit -q --allow-empty -m Later; echo mine >> README.md; touch staged untracked; git add staged")
	s.before = checkoutState(t, h)
	return s
}

func (s *stage) note(name string) string { return filepath.Join(s.notes, name) }

func (s *stage) pauseAt(n int, pattern, first string) {
	s.WriteFile(s.note("first"), first)
	s.WriteFile(s.note("stop"), strconv.Itoa(n)+" "+pattern+"\n")
}

func (s *stage) awaitPause() {
	harness.Eventually(s.t, "git to pause", func() bool { return s.Exists(s.note("paused")) })
}

func (s *stage) resume() { harness.Must(s.t, os.Remove(s.note("paused"))) }

// send reports whether git paused before a command was answered.
func (s *stage) send(command string, arguments m) (paused bool) {
	c := client.New(client.Options{URL: s.URL, Token: s.Token})
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		defer c.Close()
		_, _ = client.Call[api.Merge](s.t.Context(), c, command, arguments) // the daemon may be killed
	}()
	harness.Eventually(s.t, "an answer or a pause", func() bool {
		select {
		case <-answered:
			return true
		default:
			paused = s.Exists(s.note("paused"))
			return paused
		}
	})
	return paused
}

func (s *stage) applyUntil(n int, pattern, first string) (paused bool) {
	ready := wantMerge(s.t, makeMerge(s.Reeve, s.run.ID), api.MergeReady)
	s.pauseAt(n, pattern, first)
	return s.send(api.CommandWorkflowMergeApply, m{"runID": s.run.ID, "commit": ready.Commit})
}

func (s *stage) crash() {
	s.Kill()
	s.WaitGone()
	s.resume()
}

func (s *stage) wantUndone() {
	s.t.Helper()
	wantMerge(s.t, latestMerge(s.Reeve, s.run.ID), api.MergeInterrupted)
	harness.Equal(s.t, checkoutState(s.t, s.Reeve), s.before)
	wantNoTraces(s.t, s.Reeve)
}

func (s *stage) wantLanded() {
	s.t.Helper()
	wantMerge(s.t, latestMerge(s.Reeve, s.run.ID), api.MergeMerged)
	harness.Equal(s.t, s.ReadFile("a"), "new\n")
	harness.Equal(s.t, s.Git("status", "--short"), "M README.md\nA  staged\n?? untracked")
	harness.Equal(s.t, s.Git("branch", "--list", "reeve/*"), "reeve/test")
	wantNoTraces(s.t, s.Reeve)
}

func TestKillAtEachGitCallOfMakingAMerge(t *testing.T) {
	s := newStage(t, "git version", string(unsandboxed))
	for n := 1; ; n++ {
		if s.pauseAt(n, "*", ""); !s.send(api.CommandWorkflowMerge, m{"runID": s.run.ID}) {
			break
		}
		s.crash()
		s.Serve()
		s.wantUndone()
	}
	s.WriteFile(s.note("stop"), "")
	applyMerge(s.Reeve, wantMerge(t, latestMerge(s.Reeve, s.run.ID), api.MergeReady))
	s.wantLanded()
}

func TestKillAtEachGitCallOfTheFastForward(t *testing.T) {
	s := newStage(t, "", string(unsandboxed))
	s.Git("reset", "-q", "--soft", "HEAD~") // with nothing to replay, each round is quick
	s.before = checkoutState(t, s.Reeve)
	for n := 1; s.applyUntil(n, "*", ""); n++ {
		s.crash()
		s.Serve()
		s.wantUndone()
	}
	s.wantLanded()
}

const (
	filesMoved   = "*--unmerged*--refresh"
	movingBranch = "*update-ref*refs/heads/main*"
)

func TestKillAsTheFirstFilesAreReplaced(t *testing.T) {
	s := newStage(t, "")
	byHand(t, s.Reeve, s.run.WorkspaceLease.Path, "mkdir many; cd many; seq 1000 1600 | xargs touch")
	ready := wantMerge(t, makeMerge(s.Reeve, s.run.ID), api.MergeReady)
	s.pauseAt(1, filesMoved, "") // in case the kill comes late
	daemon, first := s.Daemon.Cmd.Process, s.Path("many/1000")
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(100 * time.Microsecond) {
			if _, err := os.Lstat(first); err == nil {
				_ = daemon.Kill() // fails only if it has ended
				return
			}
		}
	}()
	s.send(api.CommandWorkflowMergeApply, m{"runID": s.run.ID, "commit": ready.Commit})
	s.Kill()
	s.WaitGone()
	harness.Equal(t, s.Exists(first), true)
	s.WriteFile(s.note("stop"), "")
	s.Serve()
	s.wantUndone()
}

func TestKillAmidTheFilesKeepsWhatTheUserDidSince(t *testing.T) {
	s := newStage(t, "")
	s.applyUntil(1, filesMoved, "")
	s.crash()
	harness.Equal(t, s.ReadFile("c"), "new\n")
	// As if it had come no further than c, and the user had gone on working.
	byHand(t, s.Reeve, s.Project, "rm dir sub/new; echo edited >> a; echo mine > b")
	s.Serve()

	wantMerge(t, latestMerge(s.Reeve, s.run.ID), api.MergeInterrupted)
	harness.Equal(t, s.ReadFile("a")+s.ReadFile("b"), "new\nedited\nmine\n")
	harness.Equal(t, s.Git("status", "--short"), "M README.md\n M a\n M b\nA  staged\n?? untracked")
	harness.Equal(t, s.Exists("sub"), false)
	wantNoTraces(t, s.Reeve)
}

func TestKillWhileGitHoldsTheBranchAndAgainWhileUndoing(t *testing.T) {
	s := newStage(t, "")
	s.applyUntil(1, movingBranch, ": > .git/HEAD.lock; : > .git/refs/heads/main.lock")
	s.crash()
	s.pauseAt(1, filesMoved, "")
	s.Serve()
	s.awaitPause()
	s.crash()
	s.Serve()
	s.wantUndone()
}

func TestKillThenCommitKeepsTheCommit(t *testing.T) {
	s := newStage(t, "")
	s.applyUntil(1, movingBranch, "")
	s.crash()
	byHand(t, s.Reeve, s.Project, "rm .git/index.lock; git commit -qm Mine a")
	s.Serve()
	wantMerge(t, latestMerge(s.Reeve, s.run.ID), api.MergeInterrupted)
	harness.Equal(t, s.ReadFile("a")+s.ReadFile("c"), "new\nc\n")
	harness.Equal(t, s.Git("status", "--short"), "M README.md\nA  staged\n?? untracked")
}

func TestKillOnceTheBranchHasMovedIsReportedAsMerged(t *testing.T) {
	s := newStage(t, "")
	s.pauseAt(1, movingBranch, `"$GIT" "$@"`)
	merging := s.Launch(s.Cmd("merge", s.run.ID, "--yes"))
	s.awaitPause()
	s.Kill()
	harness.Contains(t, merging.Wait().Want(0).Stdout, "Merged")
	s.CLI("stop-daemon").Want(0)
	s.Serve()
	s.wantLanded()
}

func TestAFileSavedDuringTheFastForwardIsKept(t *testing.T) {
	s := newStage(t, "")
	s.applyUntil(1, "*checkout-index*", "")
	s.WriteFile("c", "saved just now")
	s.before = strings.Replace(s.before, `"c\n"`, `"saved just now"`, 1)
	s.resume()
	s.Command(api.CommandWorkflowMergeCancel, m{"runID": s.run.ID}).OK() // which waits, and cannot stop it
	harness.Equal(t, wantMerge(t, latestMerge(s.Reeve, s.run.ID), api.MergeObstructed).InTheWay, []string{"c"})
	harness.Equal(t, checkoutState(t, s.Reeve), s.before)
	wantNoTraces(t, s.Reeve)
}

func TestWhatHappensDuringACheck(t *testing.T) {
	s := newStage(t, "git version")
	start := func() *harness.Child {
		s.pauseAt(1, "version", "")
		merging := s.Launch(s.Cmd("merge", s.run.ID, "--yes"))
		merging.WaitFor("running the check")
		s.awaitPause()
		return merging
	}

	cancelled := start()
	harness.Must(t, cancelled.Cmd.Process.Signal(syscall.SIGINT))
	harness.Contains(t, cancelled.Wait().Want(1).Stdout, "it was cancelled")
	s.resume()
	s.wantUndone()

	killed := start()
	harness.Must(t, killed.Cmd.Process.Kill())
	killed.Wait()
	s.Command(api.CommandWorkflowDelete, m{"runID": s.run.ID}).Fails(http.StatusConflict, api.Conflict)
	frames := s.Events(s.run.ID)
	s.resume()
	frames.Until(func(f harness.Frame) bool { return f.Get("event.data.merge").String() == string(api.MergeReady) })
	harness.Equal(t, checkoutState(t, s.Reeve), s.before)

	overtaken := start()
	s.Git("commit", "-q", "--allow-empty", "--only", "-m", "Meanwhile")
	s.resume()
	harness.Contains(t, overtaken.Wait().Want(0).Stderr, "main has moved", "merging and checking again")
	harness.Equal(t, s.Git("log", "-1", "--format=%s", "HEAD~"), "Meanwhile")
	s.wantLanded()
}
