package session

import (
	"context"
	"errors"
	"fmt"

	"reeve/host/supervisor"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
	"reeve/sdk/engine"
	"reeve/sdk/provider"
)

// maxReason bounds, in characters, what a plugin's own words add to a run.
const maxReason = 2000

var engineClasses = map[engine.Cause]plan.FailureClass{
	engine.CallsMalformed:  plan.FailQuality,
	engine.CallsRefused:    plan.FailPolicy,
	engine.CallsRejected:   plan.FailUserInput,
	engine.ReplyTooLong:    plan.FailTerminal,
	engine.ContextOverflow: plan.FailTerminal,
}

// classify turns the error of a plugin into a *Failure or ErrInterrupted, and leaves any other as it is.
// Once ctx has ended, any error is its cause.
func (s *session) classify(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, engine.ErrLost) {
		s.Log.Warn("an engine was lost during a turn", "engine", s.Route.Engine, "session", s.ID, "error", err)
		return ErrInterrupted
	}
	if e, ok := errors.AsType[*supervisor.StartError](err); ok {
		return s.failure(plan.FailEnvironment, "%v", e)
	}
	if e, ok := errors.AsType[*provider.Error](err); ok {
		return s.failure(providerClass(e), "%v", e)
	}
	if e, ok := errors.AsType[*engine.Error](err); ok {
		if class, ok := engineClasses[e.Cause]; ok {
			return s.failure(class, "%v", e)
		}
		return s.failure(plan.FailEnvironment, "engine %q failed: %v", s.Route.Engine, e)
	}
	return err
}

var engineErrors = map[engine.Cause]string{engine.ReplyTooLong: api.MessageOutputLengthError, engine.ContextOverflow: api.ContextOverflowError}

// messageError puts a turn's error as clients see it: cause as it came, and classified as classify made it.
func (s *session) messageError(ctx context.Context, cause, classified error) *api.MessageError {
	if classified == nil {
		return nil
	}
	shown := &api.MessageError{Name: api.UnknownError, Data: api.MessageErrorData{Message: s.Redact.All(classified.Error())}}
	fromProvider, _ := errors.AsType[*provider.Error](cause)
	fromEngine, _ := errors.AsType[*engine.Error](cause)
	switch {
	case errors.Is(classified, api.ErrShuttingDown): // read later, when a daemon is running
		shown.Name, shown.Data.Message = api.MessageAbortedError, daemonStopped
	case ctx.Err() != nil:
		shown.Name = api.MessageAbortedError
	case fromProvider != nil && fromProvider.Kind == provider.Auth:
		shown.Name, shown.Data.ProviderID = api.ProviderAuthError, s.Route.Model.Provider
	case fromProvider != nil:
		shown.Name, shown.Data.IsRetryable = api.APIError, new(fromProvider.Retryable())
	case fromEngine != nil && engineErrors[fromEngine.Cause] != "":
		shown.Name = engineErrors[fromEngine.Cause]
	}
	return shown
}

func providerClass(e *provider.Error) plan.FailureClass {
	switch {
	case e.Retryable():
		return plan.FailTransient
	case e.Kind == provider.Auth || e.Kind == provider.QuotaSpent:
		return plan.FailEnvironment
	default:
		return plan.FailTerminal
	}
}

func (s *session) failure(class plan.FailureClass, format string, args ...any) *Failure {
	reason := s.Redact.All(fmt.Sprintf(format, args...))
	return &Failure{Class: class, Reason: strict.Prefix(reason, maxReason)}
}

// violation is a request that no working engine makes.
func violation(format string, args ...any) error {
	return &engine.Error{Message: fmt.Sprintf(format, args...)}
}
