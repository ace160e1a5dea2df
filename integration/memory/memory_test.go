// Package memory_test checks memory, proposals and the two chats with the memory model from outside.
package memory_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
	"reeve/sdk/client"
)

type M = harness.M

const (
	sideChat = "/memory/side-chat"
	// secret looks like a key, and is not a configured one.
	secret = "ghp_" + "0123456789abcdefghijABCDEFGHIJ"
)

// add saves a fact, with any other members given, and returns its id.
func add(c *harness.Client, text string, members ...M) string {
	arguments := M{"text": text}
	for _, more := range members {
		maps.Copy(arguments, more)
	}
	return c.Command(api.CommandMemoryAdd, arguments).OK().Str("id")
}

// addMany saves n facts, each the format with its number.
func addMany(c *harness.Client, n int, format string, members ...M) {
	for i := range n {
		add(c, fmt.Sprintf(format, i), members...)
	}
}

// texts returns the texts of the entries that a query finds, joined by commas.
func texts(c *harness.Client, query M) string {
	return strings.Join(c.Command(api.CommandMemoryList, query).OK().Strings("items.#.text"), ",")
}

func propose(c *harness.Client, action M) string {
	return c.Command(api.CommandMemoryPropose, M{"action": action}).OK().Str("id")
}

func otherProject(h *harness.Reeve) (*harness.Client, string) {
	dir := h.NewRepo("other", harness.Files{"a.txt": "a"})
	h.AddProject(dir)
	return h.WithProject(dir), dir
}

// says is a memory model's well-formed output.
func says(t *testing.T, reply string, actions ...M) mockmodel.Turn {
	return mockmodel.Say(harness.JSON(t, M{"reply": reply, "actions": actions}))
}

// between returns a section of a prompt, without its tags.
func between(t *testing.T, prompt, tag string) string {
	t.Helper()
	_, rest, _ := strings.Cut(prompt, "<"+tag+">\n")
	body, _, found := strings.Cut(rest, "\n</"+tag+">")
	if !found {
		t.Fatalf("no section %s in:\n%.3000s", tag, prompt)
	}
	return body
}

// inOrder marks the test failed unless text holds each of parts, one after another.
func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%q is missing or out of order in:\n%.3000s", part, text)
			return
		}
	}
}

// pending is a call that is under way.
type pending[T any] struct {
	// wait returns how the call ended.
	wait  func() (T, error)
	leave context.CancelFunc
}

// begin makes a call with the Go client in the background.
func begin[T any](t *testing.T, h *harness.Reeve, call func(context.Context, *client.Client) (T, error)) pending[T] {
	c := client.New(client.Options{URL: h.URL, Token: h.Token, Directory: h.Project})
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	t.Cleanup(cancel)
	wait := sync.OnceValues(func() (T, error) {
		defer c.Close()
		return call(ctx, c)
	})
	go func() { _, _ = wait() }() // the test reads the result
	return pending[T]{wait, cancel}
}

func beginSideChat(t *testing.T, h *harness.Reeve, message string) pending[api.SideChatAnswer] {
	return begin(t, h, func(ctx context.Context, c *client.Client) (api.SideChatAnswer, error) {
		return c.MemorySideChat(ctx, "", api.SideChatRequest{MemoryQuestion: api.MemoryQuestion{Message: message}})
	})
}

func beginSend(t *testing.T, h *harness.Reeve, message string) pending[api.AssistantAnswer] {
	return begin(t, h, func(ctx context.Context, c *client.Client) (api.AssistantAnswer, error) {
		return c.SendToMemoryAssistant(ctx, api.MemoryQuestion{Message: message})
	})
}

func (p pending[T]) ok(t *testing.T) T {
	t.Helper()
	result, err := p.wait()
	harness.Must(t, err)
	return result
}

func (p pending[T]) fails(t *testing.T, name api.ErrorName) {
	t.Helper()
	if result, err := p.wait(); !client.Is(err, name) {
		t.Fatalf("want %s, got %+v and %v", name, result, err)
	}
}
