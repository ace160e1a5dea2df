package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"reeve/host/models"
	"reeve/sdk/engine"
	"reeve/sdk/provider"
)

// Outage is a job that no model could answer, and that its owner will resume.
type Outage struct{ Down *models.Unavailable }

func (o *Outage) Error() string { return o.Down.Error() }

func (s *session) models() models.List {
	return models.List{Models: s.Route.Models(), Probe: s.probing.Load(), PricedOnly: s.CostCapped}
}

// callModel has the first model of the route that can do so answer a request.
func (s *session) callModel(ctx context.Context, request provider.Request, reply *entry) (models.Answer, error) {
	answer, err := s.Models.Call(ctx, s.models(), request, s.watch(reply))
	s.outgrown = nil
	down, _ := errors.AsType[*models.Unavailable](err)
	refusal, _ := errors.AsType[*provider.Error](err)
	switch {
	case err == nil:
		s.probing.Store(false)
		s.model = answer.Info
		reply.Provider, reply.Model, reply.Notice = answer.By.Provider, answer.By.Model, s.notice(answer)
	case down != nil && down.TooLong(), refusal != nil && refusal.Kind == provider.ContextTooLong:
		s.outgrown, err = down, engine.ErrContextTooLong
	}
	return answer, err
}

// outage returns an *Outage if err is that no model could answer and the owner waits for one.
func (s *session) outage(err error) error {
	// That a conversation cannot be cut to a fallback's size is no reason not to wait for the first model.
	if e, ok := errors.AsType[*engine.Error](err); ok && e.Cause == engine.ContextOverflow && s.outgrown != nil {
		err = s.outgrown
	}
	down, ok := errors.AsType[*models.Unavailable](err)
	if !ok || s.Outlasts == nil {
		return err
	}
	switch waits, whyNot := s.Outlasts(down); {
	case waits:
		return &Outage{down}
	case whyNot != "":
		cause, _ := errors.AsType[*provider.Error](down)
		return &provider.Error{Kind: cause.Kind, Message: whyNot + ": " + cause.Message}
	}
	return err
}

// notice says why the turn goes on with another model of its list, if it does.
func (s *session) notice(answer models.Answer) string {
	if len(s.Route.Fallbacks) == 0 {
		return ""
	}
	before, told := s.Route.Model.String(), s.log.entries
	if s.standalone { // whoever sent the prompt may not have seen the earlier turns
		told = told[s.log.turnStart():]
	}
	for _, e := range told {
		if e.Kind == engine.Reply || e.Kind == engine.Aside {
			before = models.Ref{Provider: e.Provider, Model: e.Model}.String()
		}
	}
	switch {
	case answer.By.String() == before:
		return ""
	case answer.Because != "":
		return fmt.Sprintf("%s answers in place of %s (%s)", answer.By, s.Route.Model, s.clean(answer.Because))
	case slices.ContainsFunc(s.Route.Fallbacks, func(ref models.Ref) bool { return ref.String() == before }):
		return fmt.Sprintf("%s answers again", answer.By)
	}
	return "" // a plan review changed the route
}
