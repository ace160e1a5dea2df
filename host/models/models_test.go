package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"reeve/host/config"
	"reeve/host/redact"
	"reeve/host/supervisor"
	"reeve/schema/transcript"
	"reeve/sdk/provider"
)

func TestRetrySchedule(t *testing.T) {
	t.Parallel()
	const s = time.Second
	for name, test := range map[string]struct {
		err     error
		retries int
		want    []time.Duration
	}{
		"overloaded":        {&provider.Error{Kind: provider.Overloaded}, 4, []time.Duration{s, 2 * s, 4 * s, 8 * s}},
		"connection lost":   {&provider.Error{Kind: provider.ConnectionLost}, 1, []time.Duration{s}},
		"the longer delay":  {&provider.Error{Kind: provider.RateLimited, RetryAfter: 3 * s}, 3, []time.Duration{3 * s, 3 * s, 4 * s}},
		"five minutes":      {&provider.Error{Kind: provider.RateLimited, RetryAfter: 300 * s}, 1, []time.Duration{300 * s}},
		"over five minutes": {&provider.Error{Kind: provider.RateLimited, RetryAfter: 301 * s}, 4, nil},
		"retries off":       {&provider.Error{Kind: provider.Overloaded}, 0, nil},
		"auth":              {&provider.Error{Kind: provider.Auth}, 4, nil},
		"quota":             {&provider.Error{Kind: provider.QuotaSpent}, 4, nil},
		"too long":          {&provider.Error{Kind: provider.ContextTooLong}, 4, nil},
		"bad request":       {&provider.Error{Kind: provider.BadRequest}, 4, nil},
		"no start":          {&supervisor.StartError{}, 4, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				var waits []time.Duration
				var announced time.Time
				onRetry := func(_ int, _ error, next time.Time) {
					announced = next
					waits = append(waits, time.Until(next))
				}
				_, err := retrying(t.Context(), test.retries, onRetry, func() (int, error) {
					if len(waits) > 0 && !time.Now().Equal(announced) {
						t.Errorf("tried at %s, not at %s", time.Now(), announced)
					}
					return 0, test.err
				})
				if !errors.Is(err, test.err) || !slices.Equal(waits, test.want) {
					t.Errorf("got %v after %v, want waits of %v", err, waits, test.want)
				}
			})
		})
	}
}

func TestStopEndsTheWaitForARetry(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancelCause(t.Context())
	cause, tries := errors.New("stopped"), 0
	_, err := retrying(ctx, 4, func(int, error, time.Time) { cancel(cause) }, func() (int, error) {
		tries++
		return 0, &provider.Error{Kind: provider.Overloaded}
	})
	if !errors.Is(err, cause) || tries != 1 {
		t.Errorf("got %v after %d tries", err, tries)
	}
}

// fading writes every four minutes, three times, and then falls silent.
type fading struct{ provider.Provider }

func (fading) Complete(ctx context.Context, _ provider.Request, emit func(provider.Delta)) (provider.Reply, error) {
	for range 3 {
		time.Sleep(4 * time.Minute)
		emit(provider.Delta{})
	}
	<-ctx.Done()
	return provider.Reply{}, context.Cause(ctx)
}

func TestOnlySilenceEndsASlowCall(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, err := completeUnlessSilent(t.Context(), fading{}, provider.Request{}, nil)
		failure, ok := errors.AsType[*provider.Error](err)
		if !ok || !failure.Retryable() || time.Since(began) != 17*time.Minute {
			t.Errorf("got %v after %s", err, time.Since(began))
		}
	})
}

func TestResolve(t *testing.T) {
	t.Parallel()
	r := New(&config.Config{
		Providers: map[string]config.Provider{"local": {}},
		Models:    map[string]config.ModelList{"main": {"local/big", "local/spare", "local/big"}},
	}, nil, nil)
	for name, want := range map[string]string{
		"main":           "[local/big local/spare]",
		"local/org/name": "[local/org/name]",
		"small":          "set models.small",
		"other/big":      "no providers.other (it has local)",
		"local/":         "provider/model",
	} {
		refs, err := r.Resolve(name)
		got := fmt.Sprint(refs)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestErrorsAreRedactedBeforeTheyAreCut(t *testing.T) {
	t.Parallel()
	const key = "hunter2-hunter2-hunter2"
	r := New(&config.Config{}, nil, redact.New([]string{key}))
	text := strings.Repeat(".", errorBytes-12) + key + strings.Repeat(".", 9000)
	for _, err := range []error{&provider.Error{Message: text}, &supervisor.StartError{Name: "local", Reason: text}} {
		shown := r.fitToShow(Ref{Provider: "local", Model: "big"}, err).Error()
		if strings.Contains(shown, "hunter") || !strings.Contains(shown, "local") || len(shown) > 2*errorBytes {
			t.Errorf("%T is shown as %q", err, shown)
		}
	}
}

func TestOpaqueDataReturnsOnlyToItsMaker(t *testing.T) {
	t.Parallel()
	stored := []transcript.Message{asReply("one", transcript.Message{Opaque: []byte("signed\x00")})}
	for name, want := range map[string]string{"one": "signed\x00", "on": "", "one2": ""} {
		if got := unseal(name, stored)[0].Opaque; string(got) != want {
			t.Errorf("%s got %q, want %q", name, got, want)
		}
	}
	if string(stored[0].Opaque) != "one\x00signed\x00" {
		t.Errorf("the caller's transcript was changed to %q", stored[0].Opaque)
	}
}

func TestRepliesAreMadeWhole(t *testing.T) {
	t.Parallel()
	reply := asReply("p", transcript.Message{
		Role: transcript.User, Finish: transcript.FinishStop, CallID: "forged",
		ToolCalls: []transcript.ToolCall{{ID: "a"}, {ID: "a"}, {}, {}},
	})
	ids := map[string]bool{}
	for _, call := range reply.ToolCalls {
		ids[call.ID] = true
	}
	if len(ids) != 4 || ids[""] || reply.ToolCalls[0].ID != "a" ||
		reply.Role != transcript.Assistant || reply.Finish != transcript.FinishToolCalls || reply.CallID != "" {
		t.Errorf("got %+v", reply)
	}
	reply.Finish = transcript.FinishLength
	if finish := asReply("p", reply).Finish; finish != transcript.FinishLength {
		t.Errorf("a reply cut in a tool call finished with %q", finish)
	}
}

func TestEstimateCountsCharacters(t *testing.T) {
	t.Parallel()
	request := provider.Request{
		System:   "éééé",
		Messages: []transcript.Message{{Text: "1234", ToolCalls: []transcript.ToolCall{{Name: "ab", Arguments: "{}"}}}},
		Tools:    []transcript.ToolSpec{{Name: "ab", Description: "c", Schema: []byte("{}")}},
	}
	if got := EstimateInput(request); got != 5 {
		t.Errorf("17 characters came to %d tokens", got)
	}
}

func TestCost(t *testing.T) {
	t.Parallel()
	usage := transcript.Usage{Input: 1e6, CacheRead: 5e5, CacheWrite: 1e5, Output: 2e5, Reasoning: 1e5}
	for want, price := range map[float64]config.Price{
		6:    {Input: 3, Output: 15},
		4.75: {Input: 3, Output: 15, CacheRead: new(0.3), CacheWrite: new(4.0)},
	} {
		if got := *cost(&price, usage); math.Abs(got-want) > 1e-9 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	if cost(nil, usage) != nil {
		t.Error("a model with no price had a cost")
	}
}

func TestCatalogKnowsAModelOnlyAtItsService(t *testing.T) {
	t.Parallel()
	const model = "gpt-5.6-sol"
	known := Info{ContextWindow: 1050000, Price: &config.Price{Input: 5, Output: 30, CacheRead: new(0.5), CacheWrite: new(6.25)}}
	at := func(baseURL string) config.Provider {
		return config.Provider{Plugin: config.Plugin{Plugin: "openai"}, BaseURL: baseURL}
	}
	for baseURL, want := range map[string]Info{
		"":                            known,
		"https://api.openai.com/v1":   known,
		"http://127.0.0.1:8080/v1":    {},
		"https://models.example/v1":   {},
		"https://api.deepseek.com/v1": {},
	} {
		if got := lookUp(at(baseURL), model); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", baseURL, got, want)
		}
	}
	if lookUp(at("https://openrouter.ai/api/v1/"), "openai/"+model).Price == nil {
		t.Error("no price at a service that the catalog lists")
	}
	if serviceOf(at("http://localhost:11434/v1")) != nil {
		t.Error("the catalog would be loaded for a local server")
	}
}

func TestDefaultModelsAreInTheCatalog(t *testing.T) {
	for _, key := range []string{"GEMINI_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"} { // each outranks those before it
		t.Setenv(key, "not-a-real-key")
		cfg, err := config.Load(config.HomeIn(t.TempDir()))
		if err != nil {
			t.Fatal(err)
		}
		for _, role := range []string{"main", "small"} {
			name, model, _ := strings.Cut(cfg.Models[role][0], "/")
			if info := lookUp(cfg.Providers[name], model); info.ContextWindow == 0 || info.Price == nil || info.Price.CacheRead == nil {
				t.Errorf("the catalog has %+v for %s", info, cfg.Models[role])
			}
		}
	}
}
