package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"reeve/host/clip"
	"reeve/host/sandbox"
	"reeve/schema/command"
	"reeve/schema/plan"
)

// shownOutputBytes is how much of a failed setup's output its error has.
const shownOutputBytes = 4 << 10

// Preparation is what makes a new worktree fit to work in.
type Preparation struct {
	// Setting is from Plan.WorkspaceOf. It may be nil.
	Setting *plan.Workspace
	// Env is that of the run's commands.
	Env []string
	// Redact takes secrets out of the setup's output.
	Redact func(string) string
	// Began, if set, is called when there is something to do, and returns what to call with the outcome.
	Began func() (ended func(error))
}

func (p Preparation) empty() bool {
	return p.Setting == nil || p.Setting.Setup == "" && len(p.Setting.Copy) == 0
}

// Prepare copies files into a fresh checkout whose top is at path, and then runs the
// setup there. It replaces no file, and records nothing: it is for a scratch worktree.
func (m *Manager) Prepare(ctx context.Context, source Source, path string, p Preparation) error {
	if err := makeSubfolder(path, source.Subfolder); err != nil || p.empty() {
		return err
	}
	return m.prepare(ctx, source, path, p, func(string) bool { return false })
}

// prepareKept prepares a worktree that no job has been in, and records what that leaves.
func (m *Manager) prepareKept(ctx context.Context, source Source, t tree, p Preparation) error {
	if err := makeSubfolder(t.path, source.Subfolder); err != nil || p.empty() {
		return err
	}
	known, err := m.leftovers(t.path)
	if err != nil {
		return err
	}
	before, err := m.survey(ctx, t, withIgnored)
	if err != nil {
		return err
	}
	if known.unfinished { // what a crash left unrecorded is the last try's
		known = known.with(before, func(file) bool { return true })
	}
	known.unfinished = true
	if err := m.store.Commit(known.write(t.path)); err != nil {
		return err
	}
	foreign, earlier := known.split(before)
	err = m.prepare(ctx, source, t.path, p, func(name string) bool { return earlier[name] })
	// A try that was stopped is recorded too, or its files would keep the worktree.
	return errors.Join(err, m.record(context.WithoutCancel(ctx), t, func(f file) bool { return !foreign[f.name] }))
}

// prepare copies over only those files, named from the worktree's top, that replaceable accepts.
func (m *Manager) prepare(ctx context.Context, source Source, path string, p Preparation, replaceable func(string) bool) (err error) {
	if p.Began != nil {
		ended := p.Began()
		defer func() { ended(err) }()
	}
	if err := m.copyInto(ctx, source, path, p.Setting.Copy, replaceable); err != nil {
		return fmt.Errorf("workspace.copy: %w", err)
	}
	if p.Setting.Setup == "" {
		return nil
	}
	return m.setUp(ctx, source.ProjectID, filepath.Join(path, source.Subfolder), p)
}

func (m *Manager) setUp(ctx context.Context, projectID, dir string, p Preparation) error {
	argv, err := command.Split(p.Setting.Setup)
	if err != nil {
		return err
	}
	tmp := m.sandbox.TmpDir(rand.Text())
	defer m.sandbox.RemoveTmpDir(tmp)
	output, timeout := &clip.End{Keep: shownOutputBytes}, time.Duration(p.Setting.SetupTimeoutSeconds)*time.Second
	code, err := m.sandbox.Run(ctx, sandbox.Command{
		Scope: sandbox.Scope{ProjectID: projectID, Workspace: dir, TmpDir: tmp, Env: p.Env},
		Argv:  argv, Dir: dir, Trust: sandbox.Planned, Timeout: timeout, Output: output,
	})
	switch {
	case errors.Is(err, sandbox.ErrTimeout):
		err = fmt.Errorf("workspace.setup timed out after %s (setupTimeoutSeconds)", timeout)
	case err != nil:
		return fmt.Errorf("workspace.setup: %w", err)
	case code != 0:
		err = fmt.Errorf("workspace.setup exited with status %d", code)
	default:
		return nil
	}
	if text := strings.TrimSpace(output.Text(p.Redact)); text != "" {
		return fmt.Errorf("%w:\n%s", err, text)
	}
	return err
}
