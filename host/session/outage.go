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

// callModel has the first model of the route that can do so answer a request.
func (s *session) callModel(ctx context.Context, request provider.Request, reply *entry) (models.Answer, error) {
	list := models.List{Models: s.Route.Models(), Probe: s.Probe, PricedOnly: s.CostCapped}
	answer, err := s.Models.Call(ctx, list, request, s.watch(reply))
	if down, ok := errors.AsType[*models.Unavailable](err); ok && s.Outlasts != nil {
		if waits, whyNot := s.Outlasts(down); waits {
			return answer, &Outage{down}
		} else if whyNot != "" {
			cause, _ := errors.AsType[*provider.Error](down)
			return answer, &provider.Error{Kind: cause.Kind, Message: whyNot + ": " + cause.Message}
		}
	}
	if err == nil {
		s.Probe, s.model = false, answer.Info
		reply.Provider, reply.Model, reply.Notice = answer.By.Provider, answer.By.Model, s.notice(answer)
	}
	return answer, err
}

// notice says why the turn goes on with another model of its list, if it does.
func (s *session) notice(answer models.Answer) string {
	if len(s.Route.Fallbacks) == 0 {
		return ""
	}
	before := s.Route.Model.String()
	for _, e := range s.log.entries[s.log.turnStart():] {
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
