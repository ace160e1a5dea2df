package models

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"reeve/host/supervisor"
	"reeve/schema/transcript"
	"reeve/sdk/provider"
)

const (
	firstRetryDelay = time.Second
	// longestWait is the longest delay before a retry, and the longest silence in a call.
	longestWait = 5 * time.Minute
	// errorBytes bounds the text of a provider's error, which may be a whole web page.
	errorBytes = 2000
)

// Watch is told of a call's progress, on the caller's goroutine. Either member may be nil.
type Watch struct {
	Delta func(provider.Delta)
	// Retry says that try number attempt (from 1) failed, that its deltas are void,
	// and when the next begins.
	Retry func(attempt int, err error, next time.Time)
}

// Result is a model's reply.
type Result struct {
	Message transcript.Message
	Usage   transcript.Usage // estimated, if the provider reported none
	Cost    *float64         // USD; nil if the model has no known price
}

// CallOnce sends request to the model, with no retry. The error is a redacted
// *provider.Error or *supervisor.StartError, or the cause of ctx's end.
func (r *Registry) CallOnce(ctx context.Context, ref Ref, request provider.Request, watch Watch) (Result, error) {
	info, err := r.info(ctx, ref)
	if err != nil {
		return Result{}, r.fitToShow(ref, err)
	}
	p, err := r.connect(ctx, ref.Provider)
	if err != nil {
		return Result{}, r.fitToShow(ref, err)
	}
	request.Model, request.Variant, request.Effort, request.Parameters = ref.Model, ref.Variant, ref.Effort, ref.Parameters
	request.Messages = unseal(ref.signer(), request.Messages)
	reply, err := completeUnlessSilent(ctx, p, request, watch.Delta)
	if err != nil {
		return Result{}, r.fitToShow(ref, err)
	}

	result := Result{Message: asReply(ref.signer(), reply.Message)}
	if reply.Usage != nil {
		result.Usage = *reply.Usage
	} else {
		result.Usage = transcript.Usage{Input: EstimateInput(request), Output: tokens(characters(result.Message))}
	}
	result.Cost = cost(info.Price, result.Usage)
	return result, nil
}

func completeUnlessSilent(ctx context.Context, p provider.Provider, request provider.Request, onDelta func(provider.Delta)) (provider.Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(longestWait, func() {
		cancel(&provider.Error{Kind: provider.ConnectionLost, Message: "the model sent nothing for " + longestWait.String()})
	})
	defer silence.Stop()
	return p.Complete(ctx, request, func(delta provider.Delta) {
		silence.Reset(longestWait)
		if onDelta != nil {
			onDelta(delta)
		}
	})
}

// retrying is the host's one retry policy for providers.
func retrying[T any](ctx context.Context, retries int, onRetry func(int, error, time.Time), try func() (T, error)) (T, error) {
	backoff := firstRetryDelay
	for attempt := 1; ; attempt++ {
		result, err := try()
		if err != nil && ctx.Err() != nil {
			return result, context.Cause(ctx)
		}
		failure, ok := errors.AsType[*provider.Error](err)
		if !ok || !isOutage(failure) {
			return result, err
		}
		if failure.RetryAfter > longestWait {
			failure.Message += fmt.Sprintf(" (the service asks for a wait of %s)", failure.RetryAfter.Round(time.Second))
			return result, failure
		}
		if !failure.Retryable() || attempt > retries {
			return result, err
		}
		delay := max(backoff, failure.RetryAfter)
		backoff = min(2*backoff, longestWait)
		if onRetry != nil {
			onRetry(attempt, err, time.Now().Add(delay))
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return result, context.Cause(ctx)
		}
	}
}

// fitToShow returns err redacted, bounded and with the model's name.
func (r *Registry) fitToShow(ref Ref, err error) error {
	if failure, ok := errors.AsType[*provider.Error](err); ok {
		shown := *failure
		shown.Message = fmt.Sprintf("model %s: %s", ref, r.errorText(failure.Message))
		return &shown
	}
	if failure, ok := errors.AsType[*supervisor.StartError](err); ok {
		shown := *failure // other callers hold the same error
		shown.Reason = r.errorText(failure.Reason)
		return &shown
	}
	return err
}

func (r *Registry) errorText(text string) string {
	text = r.redact.All(text)
	if len(text) > errorBytes {
		text = strings.ToValidUTF8(text[:errorBytes], "") + "…"
	}
	return text
}
