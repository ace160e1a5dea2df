package sandbox

import (
	"context"
	"crypto/rand"
	"strings"
)

// IndexCall is a git call that reads a workspace into an index of reeve's own.
type IndexCall struct {
	Scope
	// Variables name the index, and where objects are.
	Variables []string
	// Writable is the real paths of the only folders that the call may write.
	Writable []string
	Input    string
}

// GitIndexing is Git for a call that may see the home's snapshots.
func (s *Sandbox) GitIndexing(ctx context.Context, call IndexCall, args ...string) (string, error) {
	return whole(maxIndexOutput, args, func(limit int) (string, error) { return s.GitIndexingHead(ctx, call, limit, args...) })
}

// GitIndexingHead is GitIndexing, but drops what is printed after limit bytes.
func (s *Sandbox) GitIndexingHead(ctx context.Context, call IndexCall, limit int, args ...string) (string, error) {
	call.TmpDir = s.TmpDir(rand.Text())
	defer s.RemoveTmpDir(call.TmpDir)
	c := Command{Scope: call.Scope, ReadOnly: true, Timeout: gitIndexTimeout, gitFolders: call.Writable, snapshots: true}
	c.Env = append(gitEnvironment(), call.Variables...)
	if call.Input != "" {
		c.stdin = strings.NewReader(call.Input)
	}
	return s.gitHead(ctx, c, limit, args)
}
