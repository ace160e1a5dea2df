// Package tools_test has a mock model call each tool of a real daemon, and checks
// what the model is told and what happens to the files.
package tools_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

type M = harness.M

const (
	full     = harness.Config("permission: full")
	rejected = "The user rejected this call."
	asks     = "?"
)

// calls makes the calls of one reply in a task with the given members, and returns their results.
func calls(t *testing.T, h *harness.Reeve, members M, list ...mockmodel.Call) []string {
	t.Helper()
	results, asked := replies(t, h, members, mockmodel.Turn{Calls: list})
	harness.Equal(t, asked, nil)
	return results
}

// replies is calls for several replies. It rejects each permission request, and returns those too.
func replies(t *testing.T, h *harness.Reeve, members M, turns ...mockmodel.Turn) ([]string, []api.Permission) {
	t.Helper()
	var list []mockmodel.Call
	for _, turn := range turns {
		list = append(list, turn.Calls...)
	}
	script := h.Model.Script(append(turns, mockmodel.Say("done"))...)
	task := harness.Agent("work", script.Marker)
	for name, value := range members {
		task[name] = value
	}
	run, asked := h.WithT(t).RunReplying(harness.Plan(task), api.ReplyReject)
	run.Want(api.Completed)
	results := script.Last().ToolResults()
	if len(results) != len(list) {
		t.Fatalf("%d calls had %d results", len(list), len(results))
	}
	for i, result := range results {
		if len(result) > 50<<10 || !utf8.ValidString(result) {
			t.Errorf("%v gave %d bytes, or invalid UTF-8", list[i], len(result))
		}
	}
	return results, asked
}

// step is a call and its result: all of it, or a part if that starts with "…". If it
// starts with asks, the call opens a permission request whose reason holds the rest.
type step struct {
	call mockmodel.Call
	want string
}

func expect(t *testing.T, h *harness.Reeve, members M, steps ...step) {
	t.Helper()
	var turns []mockmodel.Turn
	for i, s := range steps {
		// A call that asks has a reply to itself, since its rejection skips the others.
		if i == 0 || strings.HasPrefix(s.want, asks) || strings.HasPrefix(steps[i-1].want, asks) {
			turns = append(turns, mockmodel.Turn{})
		}
		turns[len(turns)-1].Calls = append(turns[len(turns)-1].Calls, s.call)
	}
	results, asked := replies(t, h, members, turns...)
	for i, got := range results {
		want := steps[i].want
		if reason, asking := strings.CutPrefix(want, asks); asking && got == rejected {
			harness.Contains(t, asked[0].Metadata.Reason, reason)
			asked = asked[1:]
		} else if part, partial := strings.CutPrefix(want, "…"); got != part && (!partial || !strings.Contains(got, part)) {
			t.Errorf("%.200v\n got %.400q\nwant %.400q", steps[i].call, got, want)
		}
	}
}

func use(tool string, arguments any) mockmodel.Call {
	return mockmodel.Call{Name: tool, Arguments: arguments}
}

func read(path string) mockmodel.Call    { return use("read", M{"filePath": path}) }
func glob(pattern string) mockmodel.Call { return use("glob", M{"pattern": pattern}) }
func grep(pattern string) mockmodel.Call { return use("grep", M{"pattern": pattern}) }
func bash(command string) mockmodel.Call { return use("bash", M{"command": command}) }

func write(path, content string) mockmodel.Call {
	return use("write", M{"filePath": path, "content": content})
}

func edit(path, old, replacement string) mockmodel.Call {
	return use("edit", M{"filePath": path, "oldString": old, "newString": replacement})
}

func TestMalformedCallsNameTheirProblem(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, full, harness.Files{"a.txt": "a"})
	expect(t, h, nil,
		step{use("read", `{"filePath":`), "…invalid JSON"},
		step{use("read", ""), "…filePath"},
		step{use("read", M{"filePath": "a.txt", "limit": "5"}), "…limit"},
		step{use("read", M{"filePath": "a.txt", "limit": nil, "colour": "red"}), "1: a"},
		step{read("a\x00b"), "…NUL"},
		step{use("write", M{"filePath": "a.txt"}), "…content"},
		step{use("bash", M{"command": "rm a.txt", "timeout": 3_600_001}), "…timeout"},
		step{bash("rm a.txt #" + strings.Repeat("x", 64<<10)), "…65536"},
		step{bash(strings.Repeat("( ", 30_000)), "…nested too deeply"},
		step{grep("a("), "…missing closing )"},
		step{glob("a["), "…unclosed"},
		step{glob(strings.Repeat("{a,b}", 50)), "…alternatives"},
		step{use("teleport", ""), "…read, glob, grep, edit, write, bash"},
	)
	harness.Equal(t, h.ReadFile("a.txt"), "a")
}

func TestAKeyIsRedactedBeforeAnyCut(t *testing.T) {
	t.Parallel()
	const key, lookalike = harness.APIKey, "password = hunter2hunter2"
	h := harness.Start(t, full, harness.Files{
		"short": key + " " + lookalike,
		"lines": strings.Repeat("x", 385) + key + "\n" + strings.Repeat("x", 1985) + key,
		"long":  strings.Repeat("x", 10<<10-15) + key + strings.Repeat("x", 200_000) + key + strings.Repeat("x", 38<<10-15),
	})
	results := calls(t, h, nil, read("short"), read("lines"), grep("mock"), bash("cat long"))
	harness.Equal(t, results[0], "1: [REDACTED] "+lookalike)
	harness.Lacks(t, strings.Join(results, "\n"), key[:8], key[len(key)-8:])
}
