package service

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
	v1 "reeve/schema/v1"
)

// readPlan validates a plan under today's limits. A plan that is valid but asks for
// what reeve does not run gives unsupported, which yields to other refusals.
func (s *Service) readPlan(c Call, raw json.RawMessage, opts plan.Options) (doc *plan.Document, unsupported, invalid error) {
	opts.MaxNodes = s.config.Limits.TasksPerRun
	s.lendContracts(c.Project, &opts)
	doc, issues := v1.Read(raw, opts)
	if len(issues) == 0 {
		issues = s.unenforceable(doc)
	}
	switch {
	case len(issues) == 0:
		return doc, nil, nil
	case issues[0].Code == plan.CodeUnsupported:
		return nil, api.IssuesError(api.Unsupported, strict.Under("/plan", issues)), nil
	default:
		return nil, nil, api.IssuesError(api.InvalidPlan, strict.Under("/plan", issues))
	}
}

// toRun is the options for reading a plan that is to run with these values.
func toRun(values plan.Values) plan.Options { return plan.Options{Values: values, NeedValues: true} }

// Preview says what a plan would do. It stores and runs nothing.
func (s *Service) Preview(ctx context.Context, c Call, request api.PreviewRequest) (api.Preview, error) {
	doc, unsupported, err := s.readPlan(c, request.Plan, toRun(request.Params))
	if err = cmp.Or(err, unsupported); err != nil {
		return api.Preview{}, err
	}
	return s.prepare(ctx, c, doc, request.Permission).preview, nil
}

// Save stores a plan as the next revision of a definition.
func (s *Service) Save(ctx context.Context, c Call, request api.SaveRequest) (api.Saved, error) {
	doc, unsupported, err := s.readPlan(c, request.Plan, plan.Options{})
	if err != nil {
		return api.Saved{}, err
	}
	var d api.Definition
	if request.DefinitionID != "" {
		s.revising.Lock()
		defer s.revising.Unlock()
		if d, err = s.definition(c, request.DefinitionID); err == nil {
			d.CurrentRevision, err = s.Definitions.Last(d) // runs with values have taken numbers too
		}
	}
	if err = cmp.Or(err, unsupported); err != nil {
		return api.Saved{}, err
	}
	if d.ID == "" {
		d = newDefinition(c, doc, cmp.Or(request.Source, "manual"))
		d.Saved, d.OwnerSessionID = true, request.OwnerSessionID
	}
	rename(&d, request.Name, request.Description)
	if request.Saved != nil {
		d.Saved = *request.Saved
	}
	r, writes := s.Definitions.Revise(&d, doc, time.Now().UnixMilli())
	if err := s.Store.Commit(writes...); err != nil {
		return api.Saved{}, err
	}
	return api.Saved{
		DefinitionID: d.ID, RevisionID: r.ID, Revision: d.CurrentRevision, Plan: r.Plan, PlanHash: r.PlanHash,
		Preview: s.prepare(ctx, c, doc, "").preview,
	}, nil
}

func newDefinition(c Call, doc *plan.Document, source string) api.Definition {
	return api.Definition{ProjectID: c.Project.ID, Name: doc.Plan.Name, Description: doc.Plan.Description, Source: source}
}

func rename(d *api.Definition, name string, description *string) {
	if d.Name = cmp.Or(name, d.Name); description != nil {
		d.Description = *description
	}
}
