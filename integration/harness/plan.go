package harness

import (
	"maps"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// M is a JSON object.
type M map[string]any

// With returns a copy of the object with one member set.
func (m M) With(name string, value any) M {
	changed := M{}
	maps.Copy(changed, m)
	changed[name] = value
	return changed
}

// Raw is JSON text, which is not quoted when it is encoded, alone or as a member.
type Raw string

// MarshalJSON returns the text itself.
func (r Raw) MarshalJSON() ([]byte, error) { return []byte(strings.TrimSpace(string(r))), nil }

// JSON encodes a value on one line.
func JSON(t testing.TB, value any) string {
	t.Helper()
	data, err := json.Marshal(value, json.Deterministic(true))
	Must(t, err)
	return string(data)
}

// Plan is a native plan of the given tasks, with no contract.
func Plan(tasks ...M) M {
	return M{"name": "test", "objective": "Do what the tasks say.", "tasks": tasks}
}

// Agent is an agent task. Its prompt is most often the marker of a script.
func Agent(id, prompt string, needs ...string) M {
	return task("agent", id, needs).With("prompt", prompt)
}

// Check is a check task.
func Check(id, command string, needs ...string) M {
	return task("check", id, needs).With("command", command)
}

func task(kind, id string, needs []string) M {
	return M{"kind": kind, "id": id, "title": "Task " + id, "needs": needs}
}
