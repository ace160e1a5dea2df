package docs_test

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"reeve/integration/harness"
)

type M = harness.M

// user is a reader of the manual, with reeve on their PATH.
type user struct {
	*harness.Reeve
	t *testing.T
	// replies has the keys that they type when a question appears.
	replies  map[string]string
	patience time.Duration
}

func newUser(t *testing.T, options ...harness.Option) *user {
	t.Helper()
	u := &user{Reeve: harness.New(t, options...), t: t, patience: harness.Patience}
	u.replies = map[string]string{"[y/N]": "y\n", "(Enter accepts": "\n", "Approve, reject": "a\n", "(optional):": "\n"}
	u.Env = append(u.Env, "TERM=xterm", "TMPDIR="+u.Root, "REEVE_SRC="+source(t, "."))
	u.prefer(filepath.Dir(harness.Binary(t)))
	return u
}

// lend returns the user for a subtest, whose changes to the folder, the environment and the
// replies end with it. Such subtests must run one at a time.
func (u *user) lend(t *testing.T) *user {
	client, env, project := u.Client, u.Env, u.Project
	t.Cleanup(func() { u.Client, u.Env, u.Project = client, env, project })
	u.Client = client.WithT(t)
	return &user{Reeve: u.Reeve, t: t, replies: maps.Clone(u.replies), patience: u.patience}
}

// prefer puts a folder at the start of the PATH.
func (u *user) prefer(dir string) {
	u.Env = append(u.Env, "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// types runs a script at a terminal, in the project, and returns what the screen was sent,
// without styles. Each command must succeed.
func (u *user) types(script string) string {
	u.t.Helper()
	return u.typesInto("sh", script)
}

func (u *user) typesInto(shell, script string) string {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), u.patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, shell, "-ec", "trap : INT\n"+script) // Ctrl-C is for the command, as at a prompt
	cmd.Dir, cmd.Env = u.Project, u.Env
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 200})
	harness.Must(u.t, err)
	defer terminal.Close()

	screen := u.converse(terminal)
	if err := cmd.Wait(); err != nil {
		u.t.Fatalf("%s\nended with %v, after printing:\n%s", script, err, screen)
	}
	return screen
}

// converse replies to questions until the terminal closes.
func (u *user) converse(terminal *os.File) string {
	var sent []byte
	for chunk, answered := make([]byte, 32<<10), 0; ; {
		n, err := terminal.Read(chunk)
		if sent = append(sent, chunk[:n]...); err != nil {
			return strings.ReplaceAll(ansi.Strip(string(sent)), "\r", "")
		}
		unanswered := ansi.Strip(string(sent[answered:]))
		for question, keys := range u.replies {
			if strings.Contains(unanswered, question) {
				_, _ = terminal.WriteString(keys) // a command that has ended is judged by its status
				answered = len(sent)
			}
		}
	}
}

// useGo gives the user the settings and caches of the Go that runs this test.
func (u *user) useGo() {
	u.t.Helper()
	for _, name := range []string{"GOROOT", "GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		harness.Must(u.t, err)
		u.Env = append(u.Env, name+"="+strings.TrimSpace(string(value)))
	}
	u.Env = append(u.Env, "GOPROXY=off", "GOTOOLCHAIN=local")
	u.patience = 9 * time.Minute // the cache may be cold
}

func (u *user) needs(programs ...string) {
	u.t.Helper()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		harness.SkipUnless(u.t, err == nil, program)
	}
}

// find returns the first group of a pattern that text must match.
func (u *user) find(pattern, text string) string {
	u.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		u.t.Fatalf("%s is missing from:\n%s", pattern, text)
	}
	return match[1]
}

var (
	// varying is what differs from one run to the next: ids, hashes, times and amounts.
	varying = regexp.MustCompile(`\w*\d[\w.]*|\b[a-f]{8}\b`)
	spaces  = regexp.MustCompile(`\s+`)
)

// sees checks that the screen has the lines that the manual shows, in their order. In
// those, "…" stands for anything.
func (u *user) sees(shown, screen string) {
	u.t.Helper()
	plain := func(text string) string {
		return strings.TrimSpace(spaces.ReplaceAllString(varying.ReplaceAllString(text, "0"), " "))
	}
	rest := plain(screen)
	for _, part := range strings.FieldsFunc(shown, func(r rune) bool { return r == '\n' || r == '…' }) {
		var found bool
		if _, rest, found = strings.Cut(rest, plain(part)); !found {
			u.t.Fatalf("the manual shows %q, and the screen:\n%s", part, screen)
		}
	}
}
