package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reeve/host/models"
	"reeve/schema/api"
	"reeve/schema/strict"
	"reeve/sdk/provider"
)

const maxCause = 240

// roles are the candidates for the memory model, in the order that they are tried.
var roles = []string{"memory_assistant", "memory_extractor", "small", "main"}

var errNoAnswer = errors.New("no answer")

// SideChat asks the memory model about a project's memory, and stores nothing. That
// no model answers is not an error: the answer's text then says why.
func (b *Bank) SideChat(ctx context.Context, projectID string, question api.MemoryQuestion, history []api.MemoryMessage) (api.SideChatAnswer, error) {
	ctx, release, err := b.calls.take(ctx, slot{projectID, "side chat"})
	if err != nil {
		return api.SideChatAnswer{}, err
	}
	defer release()
	answer, _, err := b.ask(ctx, projectID, question, history)
	return answer, err
}

type candidate struct {
	role  string
	model models.Ref
}

func (b *Bank) candidates() (found []candidate) {
	for _, role := range roles {
		list, _ := b.Models.Resolve(role) // in a valid config this fails only for a role that is unset
		for _, model := range list {
			if !slices.ContainsFunc(found, func(c candidate) bool { return c.model.String() == model.String() }) {
				found = append(found, candidate{role, model})
			}
		}
	}
	return found
}

// ask tries each candidate once, all within one deadline. answered says whether the text is a model's.
func (b *Bank) ask(ctx context.Context, projectID string, question api.MemoryQuestion, history []api.MemoryMessage) (_ api.SideChatAnswer, answered bool, err error) {
	deadline := time.Now().Add(b.Config.Deadline)
	candidates := b.candidates()
	if len(candidates) == 0 {
		return api.SideChatAnswer{Text: "No memory model is configured. Set models.memory_assistant in the config file."}, false, nil
	}
	request, err := b.request(ctx, projectID, question, history)
	if err != nil {
		return api.SideChatAnswer{}, false, cmp.Or(context.Cause(ctx), err)
	}
	var causes strings.Builder
	for i, c := range candidates {
		share := time.Until(deadline)
		if i < len(candidates)-1 {
			share /= 2
		}
		var output string
		output, err = b.call(ctx, c.model, request, share)
		if ctx.Err() != nil {
			return api.SideChatAnswer{}, false, context.Cause(ctx)
		}
		if err == nil {
			return parse(b.Redact, output), true, nil
		}
		cause := strict.Prefix(oneLine(b.Redact.All(err.Error())), maxCause)
		b.Log.Warn("a memory model failed", "role", c.role, "error", cause)
		fmt.Fprintf(&causes, "\n%s: %s", c.role, cause)
	}
	if errors.Is(err, errNoAnswer) { // the last share ends at the deadline
		return api.SideChatAnswer{Text: fmt.Sprintf("The memory model did not answer in time (%s).%s", b.Config.Deadline, &causes)}, false, nil
	}
	return api.SideChatAnswer{Text: "The memory model is unavailable." + causes.String()}, false, nil
}

// call returns a model's output, if it comes within share and is not blank.
func (b *Bank) call(ctx context.Context, model models.Ref, request provider.Request, share time.Duration) (string, error) {
	late := fmt.Errorf("model %s: %w within %s", model, errNoAnswer, max(share, 0).Round(time.Millisecond))
	// Not a context's deadline: gRPC would pass that to the plugin, whose own report
	// of it can arrive first and would look like a failure of the provider.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(share, func() { cancel(late) }).Stop()

	result, err := b.Models.CallOnce(ctx, model, request, models.Watch{})
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		return "", err
	case strict.Blank(result.Message.Text):
		return "", fmt.Errorf("model %s: its output was blank", model)
	}
	return result.Message.Text, nil
}
