package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"reeve/host/supervisor"
	"reeve/sdk/provider"
)

// How long a model that failed is passed over, unless its service names a time.
const (
	shortestRest = time.Minute
	longestRest  = 15 * time.Minute
)

// List is the models that may answer a call, the preferred one first.
type List struct {
	Models []Ref
	// Probe gives each model one try, and passes over none.
	Probe bool
	// PricedOnly leaves out the models whose price is unknown.
	PricedOnly bool
}

func (l List) forbids(info Info) bool { return l.PricedOnly && info.Price == nil }

// Answer is the reply of one model of a list.
type Answer struct {
	Result
	By   Ref
	Info Info
	// Because is why the first model did not answer, or "" if it did.
	Because string
}

// Miss is why one model did not answer.
type Miss struct {
	Model Ref
	Err   *provider.Error
}

// LongWait reports whether the service named a wait that is too long to sit out in a call.
func (m Miss) LongWait() bool { return m.Err.RetryAfter > longestWait }

// Unavailable says that no model of a list could answer. The first is down, out of quota or cannot start.
type Unavailable struct{ Misses []Miss }

// TooLong reports whether a fallback might answer a shorter request.
func (u *Unavailable) TooLong() bool {
	return slices.ContainsFunc(u.Misses, func(m Miss) bool { return m.Err.Kind == provider.ContextTooLong })
}

func (u *Unavailable) Error() string { return u.Unwrap().Error() }

// Unwrap returns the misses as one *provider.Error, which is retryable if any of them is.
func (u *Unavailable) Unwrap() error {
	all := provider.Error{Kind: provider.QuotaSpent}
	var messages []string
	for _, miss := range u.Misses {
		if messages = append(messages, miss.Err.Message); miss.Err.Retryable() {
			all.Kind = miss.Err.Kind
		}
	}
	all.Message = strings.Join(messages, "; ")
	return &all
}

// Call has the first model of the list that can do so answer a request. The error is an
// *Unavailable, or as CallOnce's.
func (r *Registry) Call(ctx context.Context, list List, request provider.Request, watch Watch) (Answer, error) {
	return r.inTurn(ctx, list, watch, func(ref Ref, info Info) (Result, error) {
		switch {
		case list.forbids(info):
			return Result{}, errUnpriced
		// The engine fitted the request to the first model, and some servers cut a long one without a word.
		case ref.standsIn && info.ContextWindow > 0 && EstimateInput(request) > info.ContextWindow:
			return Result{}, &provider.Error{Kind: provider.ContextTooLong, Message: fmt.Sprintf("model %s: the request passes its context window", ref)}
		}
		result, err := r.CallOnce(ctx, ref, request, watch)
		if err == nil {
			r.rests.end(ref)
		}
		return result, err
	})
}

// inTurn gives each model to use, with retries, until one does not fail. One that failed
// lately goes last, and one that is tried again after its rest gets no retries, so an
// outage costs its backoff once.
func (r *Registry) inTurn(ctx context.Context, list List, watch Watch, use func(Ref, Info) (Result, error)) (Answer, error) {
	var (
		missed  Unavailable
		because string
		retried bool
		rested  = map[string]bool{}
		line    = slices.Clone(list.Models)
	)
	for len(line) > 0 {
		ref, retries := line[0], r.config.ModelRetries
		line, ref.standsIn = line[1:], ref.String() != list.Models[0].String()
		if list.Probe || rested[ref.String()] && (len(line) > 0 || retried) { // the last hope may have the call's retries
			retries = 0
		} else if len(line) > 0 {
			why, resting := r.rests.check(ref, time.Now())
			if because = cmp.Or(because, why); resting {
				line, rested[ref.String()] = append(line, ref), true
				continue
			} else if why != "" {
				retries = 0
			}
		}

		began := time.Now()
		retried = retried || retries > 0
		answer, err := retrying(ctx, retries, watch.Retry, func() (Answer, error) {
			info, err := r.info(ctx, ref)
			if err != nil {
				return Answer{}, r.fitToShow(ref, err)
			}
			result, err := use(ref, info)
			return Answer{Result: result, By: ref, Info: info}, err
		})
		if err == nil {
			if ref.standsIn {
				answer.Because = because
			}
			return answer, nil
		}
		failure := list.passable(ref, err)
		if failure == nil {
			return Answer{}, err
		}
		missed.Misses = append(missed.Misses, Miss{ref, failure})
		if !ref.standsIn {
			because = failure.Message
		}
		if isOutage(failure) || cannotStart(err) {
			r.rests.begin(ref, failure, began, time.Now())
		}
		if len(line) > 0 && watch.Retry != nil {
			watch.Retry(retries+1, failure, time.Now())
		}
	}
	return Answer{}, &missed
}

var errUnpriced = errors.New("maxCost cannot be kept, because its price is unknown")

func isOutage(e *provider.Error) bool { return e.Retryable() || e.Kind == provider.QuotaSpent }

func cannotStart(err error) bool {
	_, is := errors.AsType[*supervisor.StartError](err)
	return is
}

// passable returns err as a reason to try the next model, or nil if it ends the call. No
// fault of a fallback does, or an outage would be worse with it than without.
func (l List) passable(ref Ref, err error) *provider.Error {
	if failure, ok := errors.AsType[*provider.Error](err); ok && (ref.standsIn || isOutage(failure)) {
		return failure
	}
	if len(l.Models) > 1 && (cannotStart(err) || errors.Is(err, errUnpriced)) {
		return &provider.Error{Kind: provider.BadRequest, Message: fmt.Sprintf("model %s: %v", ref, err)}
	}
	return nil
}

// rests remembers the models whose last call met an outage, or a plugin that cannot start.
type rests struct {
	mu      sync.Mutex
	byModel map[string]rest
}

type rest struct {
	why   string
	until time.Time
}

// begin rests a model. The longer it took to fail, the more it costs to ask again.
func (r *rests) begin(ref Ref, failure *provider.Error, began, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byModel == nil {
		r.byModel = map[string]rest{}
	}
	wait := cmp.Or(failure.RetryAfter, min(max(shortestRest, 3*now.Sub(began)), longestRest))
	r.byModel[ref.String()] = rest{failure.Message, now.Add(wait)}
}

// check returns why a model last failed, if it did, and whether to pass it over. Once
// its rest is over, one caller finds out whether it is back while the others wait on.
func (r *rests) check(ref Ref, now time.Time) (why string, resting bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, failed := r.byModel[ref.String()]
	if resting = now.Before(last.until); failed && !resting {
		r.byModel[ref.String()] = rest{last.why, now.Add(shortestRest)}
	}
	return last.why, resting
}

func (r *rests) end(ref Ref) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byModel, ref.String())
}
