// Package tui_test drives the terminal view as a person does: the real binary
// in a pseudo-terminal, read back through a terminal emulator.
package tui_test

import (
	"image/color"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"reeve/integration/harness"
)

type M = harness.M

const (
	enter, down, up = "\r", "j", "k"
	// escape is in the form that cannot be taken for the start of a sequence.
	escape = "\x1b[27u"
)

// setup is a terminal's size and colours, and what is run in it.
type setup struct {
	width, height int
	light         bool
	env, args     []string
	// typed is waiting in the terminal when the program starts.
	typed string
	// logs sends standard error to the terminal too.
	logs bool
}

var small, large = setup{width: 100, height: 30}, setup{width: 180, height: 50}

func (s setup) colours() (ink, paper color.RGBA) {
	if s.light {
		return color.RGBA{0x1f, 0x23, 0x28, 0xff}, color.RGBA{0xff, 0xff, 0xff, 0xff}
	}
	return color.RGBA{0xd8, 0xde, 0xe6, 0xff}, color.RGBA{0x14, 0x17, 0x1c, 0xff}
}

type terminal struct {
	setup
	t       *testing.T
	child   *harness.Child
	pty     *os.File
	changed chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	written  strings.Builder
}

func open(t *testing.T, h *harness.Reeve, s setup) *terminal {
	t.Helper()
	ours, theirs, err := pty.Open()
	harness.Must(t, err)
	defer theirs.Close()
	term := &terminal{setup: s, t: t, pty: ours, changed: make(chan struct{}, 1), emulator: vt.NewEmulator(s.width, s.height)}
	ink, paper := s.colours()
	term.emulator.SetDefaultForegroundColor(ink)
	term.emulator.SetDefaultBackgroundColor(paper)
	// A frame drawn before a resize may set margins below the screen, on which the emulator would panic.
	term.emulator.RegisterCsiHandler('r', func(margins ansi.Params) bool {
		bottom, _, _ := margins.Param(1, 0)
		return bottom > term.emulator.Height()
	})
	term.resize(s.width, s.height)
	term.press(s.typed)
	t.Cleanup(func() {
		ours.Close()
		term.emulator.InputPipe().(io.Closer).Close()
	})

	cmd := h.Cmd(s.args...)
	cmd.Env = slices.Concat(cmd.Env, []string{"TERM=xterm-256color", "COLORTERM=truecolor", "TMPDIR=" + t.TempDir()}, s.env)
	cmd.Stdin, cmd.Stdout, cmd.SysProcAttr = theirs, theirs, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if s.logs {
		cmd.Stderr = theirs
	}
	term.child = h.Launch(cmd)
	// Both copies end with the terminal. The second carries the emulator's answers to queries.
	go func() { _, _ = io.Copy(term, ours) }()
	go func() { _, _ = io.Copy(ours, term.emulator) }()
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	select {
	case term.changed <- struct{}{}:
	default:
	}
	term.written.Write(p)
	return term.emulator.Write(p)
}

func (term *terminal) resize(width, height int) {
	term.mu.Lock()
	term.emulator.Resize(width, height)
	term.mu.Unlock()
	harness.Must(term.t, pty.Setsize(term.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
}

func (term *terminal) screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.String()
}

// hints returns the bottom row. Elsewhere a random id can end in a key's letter, and so look like a hint.
func (term *terminal) hints() string {
	screen := strings.TrimSpace(term.screen())
	return screen[strings.LastIndexByte(screen, '\n')+1:]
}

// raw returns every byte that the program has written.
func (term *terminal) raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.written.String()
}

func (term *terminal) press(keys ...string) *terminal {
	_, err := term.pty.WriteString(strings.Join(keys, ""))
	harness.Must(term.t, err)
	return term
}

func (term *terminal) until(what string, holds func(screen string) bool) *terminal {
	term.t.Helper()
	for timeout := time.After(harness.Patience); !holds(term.screen()); {
		select {
		case <-term.changed:
		case <-timeout:
			term.t.Fatalf("the screen never showed %s\nIt shows:\n%s\n%s", what, term.screen(), &term.child.Stderr)
		}
	}
	return term
}

// see waits until all of texts are on the screen at once.
func (term *terminal) see(texts ...string) *terminal {
	term.t.Helper()
	return term.until(strings.Join(texts, " and "), func(screen string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
	})
}

func (term *terminal) lose(text string) *terminal {
	term.t.Helper()
	return term.until("the end of "+text, func(screen string) bool { return !strings.Contains(screen, text) })
}

func (term *terminal) quit() harness.Result {
	term.t.Helper()
	return term.press("q").child.Wait().Want(0)
}
