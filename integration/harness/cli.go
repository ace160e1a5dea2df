package harness

import (
	"bytes"
	"errors"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	// Code is the exit status, or -1 after a signal.
	Code int

	t    testing.TB
	args []string
}

// Want ends the test unless the command exited with code.
func (r Result) Want(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("reeve %v exited with %d, not %d\nstdout:\n%s\nstderr:\n%s", r.args, r.Code, code, r.Stdout, r.Stderr)
	}
	return r
}

// CLI runs reeve in the project, with no input and no terminal, and waits for it. A
// daemon that it starts is stopped when the test ends.
func (h *Reeve) CLI(args ...string) Result {
	h.t.Helper()
	return h.Launch(h.Cmd(args...)).Wait()
}

// Cmd returns the command that CLI would run, for a test to change and Launch.
func (h *Reeve) Cmd(args ...string) *exec.Cmd {
	h.t.Helper()
	cmd := exec.Command(Binary(h.t), args...)
	cmd.Dir, cmd.Env = h.Project, h.Env
	return cmd
}

// Child is a command that has been started.
type Child struct {
	Cmd *exec.Cmd
	// Stdout and Stderr stay empty if Cmd had somewhere else to send them.
	Stdout, Stderr Output

	t    testing.TB
	done chan struct{}
	err  error
}

// Launch starts cmd, and kills it if it is still running when the test ends.
func (h *Reeve) Launch(cmd *exec.Cmd) *Child {
	h.t.Helper()
	child := launch(h.t, cmd)
	h.t.Cleanup(child.kill)
	return child
}

func launch(t testing.TB, cmd *exec.Cmd) *Child {
	t.Helper()
	c := &Child{Cmd: cmd, t: t, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &c.Stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &c.Stderr
	}
	cmd.WaitDelay = 10 * time.Second
	Must(t, cmd.Start())
	go func() {
		c.err = cmd.Wait()
		close(c.done)
	}()
	return c
}

// WaitFor returns once the command has printed text, on either stream.
func (c *Child) WaitFor(text string) {
	c.t.Helper()
	c.waitUntil(text, func() bool {
		return strings.Contains(c.Stdout.String(), text) || strings.Contains(c.Stderr.String(), text)
	})
}

func (c *Child) waitUntil(what string, printed func() bool) {
	c.t.Helper()
	timeout := time.After(Patience)
	for over := false; ; {
		stdout, stderr := c.Stdout.grown(), c.Stderr.grown()
		if printed() {
			return
		}
		if over {
			c.t.Fatalf("%v did not print %q\nstdout:\n%s\nstderr:\n%s", c.Cmd.Args, what, &c.Stdout, &c.Stderr)
		}
		select {
		case <-stdout:
		case <-stderr:
		case <-c.done:
			over = true
		case <-timeout:
			over = true
		}
	}
}

// Wait returns once the command has ended.
func (c *Child) Wait() Result {
	c.t.Helper()
	select {
	case <-c.done:
	case <-time.After(Patience):
		c.kill()
		c.t.Errorf("%v did not end within %v\nstdout:\n%s\nstderr:\n%s", c.Cmd.Args, Patience, &c.Stdout, &c.Stderr)
	}
	if errors.Is(c.err, exec.ErrWaitDelay) {
		c.t.Errorf("%v left a process that holds its output open", c.Cmd.Args)
	}
	checkNoCrash(c.t, c.Stderr.String())
	return Result{Stdout: c.Stdout.String(), Stderr: c.Stderr.String(), Code: c.Cmd.ProcessState.ExitCode(), t: c.t, args: c.Cmd.Args[1:]}
}

func (c *Child) kill() {
	_ = c.Cmd.Process.Kill() // fails only if it has ended
	<-c.done
}

func checkNoCrash(t testing.TB, output string) {
	t.Helper()
	if at := strings.Index(output, "WARNING: DATA RACE"); at >= 0 {
		t.Errorf("reeve has a data race:\n%s", excerpt(output[at:]))
	}
	if at := strings.Index("\n"+output, "\npanic: "); at >= 0 {
		t.Errorf("reeve panicked:\n%s", excerpt(output[at:]))
	}
}

// Output is what a running command has printed so far.
type Output struct {
	mu     sync.Mutex
	text   bytes.Buffer
	growth chan struct{}
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.growth != nil {
		close(o.growth)
		o.growth = nil
	}
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// grown is closed by the next write.
func (o *Output) grown() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.growth == nil {
		o.growth = make(chan struct{})
	}
	return o.growth
}
