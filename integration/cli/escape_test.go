package cli_test

import (
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// hostile clears the screen, sets the clipboard, rings, backs up, hides and reverses text.
const hostile = "a\x1b[2J\x1b]52;c;eA==\a\b\u009b8m\u202ez"

var ownColour = regexp.MustCompile("\x1b\\[[0-3]+6?m")

// onPipe and onTerminal run a command that has no input, and return all that it wrote.
func onPipe(_ *testing.T, h *harness.Reeve, args ...string) string {
	got := h.CLI(args...)
	return got.Stdout + got.Stderr
}

func onTerminal(t *testing.T, h *harness.Reeve, args ...string) string {
	screen, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	cmd := h.Cmd(args...)
	cmd.Stdout, cmd.Stderr = tty, tty
	child := h.Launch(cmd)
	tty.Close()
	shown := make(chan []byte, 1)
	go func() {
		all, _ := io.ReadAll(screen) // a terminal ends with an error
		shown <- all
	}()
	child.Wait()
	return ownColour.ReplaceAllString(string(harness.Await(t, shown)), "")
}

func TestNoCommandObeysEscapesInWhatItShows(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]func(*testing.T, *harness.Reeve, ...string) string{"pipe": onPipe, "terminal": onTerminal} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sweep{t: t, h: harness.Start(t, harness.Files{hostile: hostile}), run: run}
			s.runs()
			s.requests()
			s.memory()
			s.setUp()
			if name == "terminal" {
				s.h.Run(harness.Plan(harness.Agent("a", s.script(mockmodel.Say(hostile)))))
				s.shows("output", "--raw")
			}
		})
	}
}

type sweep struct {
	t   *testing.T
	h   *harness.Reeve
	run func(*testing.T, *harness.Reeve, ...string) string
}

func (s sweep) script(turns ...mockmodel.Turn) string { return s.h.Model.Script(turns...).Marker }

// safe runs a command, which must write no control character of the hostile text.
func (s sweep) safe(args ...string) string {
	s.t.Helper()
	shown := s.run(s.t, s.h, args...)
	if strings.ContainsAny(shown, "\x1b\a\b\u009b\u202e") {
		s.t.Errorf("reeve %q wrote %q", args, shown)
	}
	return shown
}

// shows is safe for a command that must also show the text.
func (s sweep) shows(args ...string) {
	s.t.Helper()
	if shown := s.safe(args...); !strings.Contains(shown, "[2J") {
		s.t.Errorf("reeve %q did not show the text: %q", args, shown)
	}
}

func (s sweep) runs() {
	worker := s.script(write("new"+hostile, hostile), mockmodel.Use(hostile, harness.M{hostile: hostile}), mockmodel.Say(hostile))
	plan := writePlan(s.t, s.h, harness.Plan(
		harness.Agent("work", worker).With("title", hostile), human("first", hostile, "work"), human("second", hostile, "first"),
	).With("name", hostile).With("objective", hostile))
	s.shows("save", plan)
	s.shows("run", plan, "--yes")
	id := s.h.Command(api.CommandWorkflowList, nil).OK().Str("items.0.id")
	s.safe("pause", id, "-m", hostile)
	s.safe("resume", id, "-m", hostile)
	s.safe("approve", id, "first", "-m", hostile)
	s.safe("reject", id, "second", "-m", hostile)
	s.safe("retry", id, "second", "-m", hostile)
	s.safe("watch", id)
	s.safe("stop", id, "-m", hostile)
	for _, args := range [][]string{{"list"}, {"list", "--saved"}, {"show"}, {"output", id, "work"}, {"artifacts"}, {"events"}, {"receipt"}} {
		s.shows(args...)
		s.shows(append(args, "--json")...)
	}
	s.shows("export")
	s.safe("import", s.h.WriteFile("export.json", s.h.CLI("export").Want(0).Stdout))
	s.shows("delete", id)

	failing := s.h.WriteFile(filepath.Join(s.h.Root, "fail"), "#!/bin/sh\ncat a*z; false") + " '" + hostile + "'"
	s.shows("run", "--yes", writePlan(s.t, s.h, harness.Plan(harness.Check("c", failing), harness.Agent("a", s.script(mockmodel.Fail(400, hostile))))))
	s.shows("show")
	s.shows("run", "--yes", writePlan(s.t, s.h, harness.Plan(harness.Agent("a", "p")).With("contract", harness.M{"checks": []harness.M{{"id": "c", "command": failing}}})))
	id = s.h.Command(api.CommandWorkflowList, nil).OK().Str("items.0.id")
	s.safe("verify", id)
	s.safe("accept", id, "-m", hostile)
	s.shows("receipt", id)
	s.shows("run", writePlan(s.t, s.h, harness.Plan(harness.Agent("a", "p", hostile)).With(hostile, 1)))
}

func (s sweep) requests() {
	options := []harness.M{{"label": hostile, "description": hostile}, {"label": "other", "description": hostile}}
	for _, c := range []struct {
		turn  mockmodel.Turn
		mode  string
		reply []string
	}{
		{mockmodel.Bash("touch '" + hostile + "'"), "--permission=ask", []string{"reject", "-m", hostile}},
		{write("more"+hostile, hostile), "--permission=ask", []string{"once"}},
		{mockmodel.Use("question", harness.M{"questions": []harness.M{{"question": hostile, "header": hostile, "options": options}}}), "--permission=ask", []string{hostile}},
		{mockmodel.Use("plan_review", harness.M{"title": hostile, "markdown": hostile}), "--plan", []string{"reject", "-m", hostile}},
	} {
		c.turn.Text = hostile
		s.shows("ask", c.mode, hostile+s.script(c.turn, mockmodel.Say(hostile)))
		id := s.h.AwaitRequest().ID
		s.shows("inbox")
		s.shows("inbox", "--json")
		s.shows("inbox", id)
		s.safe(append([]string{"answer", id}, c.reply...)...)
		s.safe("ask", "--continue")
		s.safe("abort")
	}
	s.shows("ask", s.script(mockmodel.Fail(400, hostile)))
}

func (s sweep) memory() {
	s.safe("memory", "add", hostile, "--group", hostile)
	s.shows("memory", "list")
	id := s.h.Command(api.CommandMemoryList, nil).OK().Str("items.0.id")
	s.safe("memory", "edit", id, hostile+"!")
	reply := harness.M{"reply": hostile, "actions": []harness.M{{"kind": "edit-memory", "text": hostile + "?", "targetID": id}}}
	s.shows("memory", "chat", hostile+s.script(mockmodel.Say(harness.JSON(s.t, reply))))
	s.shows("memory", "chat")
	s.shows("memory", "proposals")
	s.safe("memory", "resolve", s.h.Command(api.CommandMemoryProposals, nil).OK().Str("items.0.id"), "--approve")
	s.safe("memory", "remove", id)
	s.shows("memory", "chat", s.script(mockmodel.Fail(400, hostile)))
}

func (s sweep) setUp() {
	dir := s.h.NewRepo(hostile, nil)
	s.shows("project", "add", dir)
	s.shows("project", "list")
	s.shows("project", "remove", dir)
	s.shows("token", "create", hostile)
	s.shows("backup", dir+"/backup")
	s.safe("show", hostile)
	s.shows(hostile)
	s.shows("list", "--"+hostile)
	s.h.Configure(harness.JSON(s.t, harness.M{"models": harness.M{"small": "mock/" + hostile}}))
	// JSON may hold this character raw, but YAML may not.
	s.h.WriteFile(s.h.ConfigFile(), strings.ReplaceAll(s.h.ReadFile(s.h.ConfigFile()), "\u009b", `\u009b`))
	s.shows("models")
	s.safe("doctor")
	s.safe("plugin", "list")
}
