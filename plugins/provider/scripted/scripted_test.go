package scripted_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"reeve/plugins/provider/scripted"
	"reeve/schema/transcript"
	"reeve/sdk/provider"
)

const script = `context_windows: {big: 8000}
rules:
  - prompt: fix
    turns:
      - text: Looking.
        usage: {input: 7, output: 3, cache_read: 2}
        calls:
          - {tool: read, arguments: {limit: 5, filePath: a.txt, deep: [{x: true}]}}
          - {tool: bash, arguments: '{"broken'}
      - expect: hello
        text: Done.
  - model: slow
    turns: [{delay: 90s, text: Half, truncated: true}]
  - model: stuck
    turns: [{hang: true}]
  - model: busy
    turns: [{error: {kind: rate_limited, message: wait, retry_after: 2s}}]
`

func load(t *testing.T, source string) (provider.Provider, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "script.yaml")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return scripted.New(provider.Config{Options: fmt.Appendf(nil, `{"script":%q}`, path)})
}

// play asks for the reply that follows a prompt and one tool call for each result.
func play(ctx context.Context, t *testing.T, model, prompt string, results ...string) (provider.Reply, error) {
	t.Helper()
	p, err := load(t, script)
	if err != nil {
		t.Fatal(err)
	}
	request := provider.Request{Model: model, Messages: []transcript.Message{{Role: transcript.User, Text: prompt}}}
	for _, result := range results {
		request.Messages = append(request.Messages, transcript.Message{Role: transcript.Assistant}, transcript.Message{Role: transcript.Tool, Text: result})
	}
	return p.Complete(ctx, request, func(provider.Delta) {})
}

func TestTheRequestPicksTheTurn(t *testing.T) {
	t.Parallel()
	got, err := play(t.Context(), t, "busy", "please fix it")
	want := provider.Reply{
		Message: transcript.Message{Role: transcript.Assistant, Text: "Looking.", Finish: transcript.FinishToolCalls, ToolCalls: []transcript.ToolCall{
			{ID: "call_1_1", Name: "read", Arguments: `{"limit":5,"filePath":"a.txt","deep":[{"x":true}]}`},
			{ID: "call_1_2", Name: "bash", Arguments: `{"broken`},
		}},
		Usage: &transcript.Usage{Input: 7, Output: 3, CacheRead: 2},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, results := range [][]string{{"1: hello"}, {"", "", "hello"}} {
		if got, err := play(t.Context(), t, "big", "fix", results...); err != nil || got.Message.Text != "Done." {
			t.Errorf("after %q: got %+v, %v", results, got, err)
		}
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	_, err := play(t.Context(), t, "big", "fix", "hello", "goodbye")
	wantError(t, err, `script.yaml:10:9: the last tool result should hold "hello", but is "goodbye"`)
	_, err = play(t.Context(), t, "big", "unheard of")
	wantError(t, err, `no rule matches the prompt "unheard of"`)
	_, err = play(t.Context(), t, "busy", "")
	if !reflect.DeepEqual(err, &provider.Error{Kind: provider.RateLimited, Message: "wait", RetryAfter: 2 * time.Second}) {
		t.Errorf("got %#v", err)
	}
}

func TestDelayAndHang(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		reply, err := play(t.Context(), t, "slow", "")
		if err != nil || reply.Message.Finish != transcript.FinishLength || time.Since(began) != 90*time.Second {
			t.Errorf("got %+v, %v after %s", reply, err, time.Since(began))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if _, err := play(ctx, t, "stuck", ""); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a hang ended with %v", err)
		}
	})
}

func TestDescribe(t *testing.T) {
	t.Parallel()
	p, err := load(t, script)
	if err != nil {
		t.Fatal(err)
	}
	got, err := p.Describe(t.Context())
	if err != nil || !reflect.DeepEqual(got, provider.Description{Scripted: true, Models: []provider.Model{{ID: "big", ContextWindow: 8000}}}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadScriptsNameTheLine(t *testing.T) {
	t.Parallel()
	const start = "rules:\n  - turns:\n      - text: fine\n"
	for source, want := range map[string]string{
		"":                                      "script.yaml:1:1: a script needs at least one rule",
		start + "  - model: m\n":                "script.yaml:4:5: a rule needs at least one turn",
		start + "      - txt: typo\n":           `script.yaml:4:9: rules[0].turns[1].txt is not a known member`,
		start + "      - calls: [{}]\n":         "script.yaml:4:17: a call needs a tool",
		start + "      - error: {kind: oops}\n": `script.yaml:4:9: "oops" is not a kind of error`,
		start + "      - delay: soon\n":         "script.yaml:4:9: expected a time",
		start + "      - error: {kind: auth, retry_after: 2}\n": "script.yaml:4:29: expected a time",
		start + "      - hang: [1]\n":                           "script.yaml:4:9: rules[0].turns[1].hang must be true or false",
		start + "      - text: 'open\n":                         "script.yaml:4:15: not valid YAML: this quote is never closed",
	} {
		_, err := load(t, source)
		wantError(t, err, want)
	}
	_, err := scripted.New(provider.Config{})
	wantError(t, err, "script")
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}
