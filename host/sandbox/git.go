package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reeve/host/sandbox/helper"
)

const (
	gitTimeout      = time.Minute
	gitWriteTimeout = 30 * time.Minute
	gitIndexTimeout = 5 * time.Minute
	maxGitOutput    = 64 << 20
	maxIndexOutput  = 256 << 20
	maxGitError     = 2 << 10
)

// Git asks git about a workspace and returns its output. Since a model can plant
// config that makes git run programs, git runs offline and can change nothing.
func (s *Sandbox) Git(ctx context.Context, scope Scope, args ...string) (string, error) {
	scope.TmpDir = s.TmpDir(rand.Text())
	defer s.RemoveTmpDir(scope.TmpDir)
	// Git LFS cannot compare a file without storing it.
	return s.git(ctx, Command{Scope: scope, ReadOnly: true, Timeout: gitTimeout}, "lfs.storage="+scope.TmpDir, args)
}

// GitWriting is Git for a call, made in dir, that may write the workspace and some
// folders of a repository, given as real paths.
func (s *Sandbox) GitWriting(ctx context.Context, scope Scope, dir string, gitFolders []string, args ...string) (string, error) {
	// Relative paths would have git change the repository's config.
	return s.git(ctx, Command{Scope: scope, Dir: dir, Timeout: gitWriteTimeout, gitFolders: gitFolders}, "worktree.useRelativePaths=false", args)
}

func (s *Sandbox) git(ctx context.Context, c Command, setting string, args []string) (string, error) {
	c.Env = gitEnvironment()
	return whole(maxGitOutput, args, func(limit int) (string, error) {
		return s.gitHead(ctx, c, limit, append([]string{"-c", setting}, args...))
	})
}

// whole returns all that a call prints, or an error if that does not fit the limit.
func whole(limit int, args []string, head func(limit int) (string, error)) (string, error) {
	out, err := head(limit)
	if len(out) == limit {
		return "", fmt.Errorf("git %s printed more than %d MiB", subcommand(args), limit>>20)
	}
	return out, err
}

// Entries splits the result of a git call that prints with -z.
func Entries(out string, err error) ([]string, error) {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

func subcommand(args []string) string {
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

// gitEnvironment lacks the variables that name another repository, which a daemon started from a git hook has.
func gitEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG_")
	})
}

// gitHead returns the first limit bytes that git prints. The arguments may begin with settings.
func (s *Sandbox) gitHead(ctx context.Context, c Command, limit int, args []string) (string, error) {
	stdout, stderr := &helper.Head{Room: limit}, &helper.Head{Room: maxGitError}
	c.Trust, c.Offline, c.Output, c.Stderr = Confined, true, stdout, stderr
	c.Argv = append([]string{"git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}, args...)
	code, err := s.Run(ctx, c)
	switch {
	case err != nil:
		return "", fmt.Errorf("git %s: %w", subcommand(args), err)
	case code != 0:
		return "", fmt.Errorf("git %s exited with %d: %s", subcommand(args), code, stderr.Message())
	}
	return string(stdout.Kept), nil
}
