package docs_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"testing"

	"reeve/integration/harness"
)

var (
	inWorktree = M{"mode": "per-run-worktree"}
	gate       = M{"kind": "human", "id": "ship", "title": "Ship it?", "prompt": "Ship it?"}
)

// checkedBy is a contract that one command decides.
func checkedBy(command string) M {
	return M{"criteria": []M{{"id": "ok", "text": "It works"}}, "checks": []M{{"id": "test", "command": command, "covers": []string{"ok"}}}}
}

// values has the text for each placeholder.
type values map[string]string

var placeholder = regexp.MustCompile(`\b[A-Z]+(=[A-Z]+)?\b(\.\.\.)?|…|\B\.\.\.$`)

func fill(command string, with values) string {
	return placeholder.ReplaceAllStringFunc(command, func(name string) string {
		if value, known := with[name]; known {
			return value
		}
		return name
	})
}

// stage is one daemon and project, on which each command is tried in turn.
type stage struct {
	*user
	// line is the command about to be typed, with its placeholders.
	line   string
	serial int
	// afterwards checks what the command did.
	afterwards func()
}

// A scene puts in place what one command of reeve acts on.
type scene struct {
	given func(*stage) values
	// prints is a pattern for what every form of the command prints.
	prints string
}

func newStage(t *testing.T) *stage {
	s := &stage{user: newUser(t, shop, harness.Env{"BROWSER=true"})}
	s.Configure(harness.JSON(t, M{"notify": []M{{"command": []string{"touch", filepath.Join(s.Root, "notified")}, "events": []string{"failed"}}}}))
	s.Serve()
	return s
}

// play types one line, in its scene.
func (s stage) play(t *testing.T, scene scene, line string) {
	t.Helper()
	s.user, s.line, s.afterwards = s.lend(t), line, func() {}

	with := values{"…": "words", "FILE": s.unique("file") + ".json"}
	if scene.given != nil {
		maps.Copy(with, scene.given(&s))
	}
	typed := fill(line, with)
	if missing := regexp.MustCompile(`^[^"]*?\b([A-Z]+)\b`).FindStringSubmatch(typed); missing != nil {
		t.Fatalf("the scene has no value for %s in %s", missing[1], typed)
	}
	s.find("("+scene.prints+")", s.types(typed))
	s.afterwards()
}

func (s *stage) unique(prefix string) string { return fmt.Sprint(prefix, "-", s.serial) }
