package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"reeve/host/definitions"
	"reeve/host/ledger"
	"reeve/host/run"
	"reeve/host/runner"
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
)

// source is the plan that a start names. An inline plan has no revision yet.
type source struct {
	doc        *plan.Document
	definition api.Definition
	revision   *definitions.Revision
}

var errEnvIsLocal = api.Errorf(api.LocalOnly, "env is taken only over the Unix socket")

// Start stores a run and lets it go.
func (s *Service) Start(ctx context.Context, c Call, request api.StartCommand) (*Snapshot, error) {
	if request.Env != nil && !c.Local {
		return nil, errEnvIsLocal
	}
	src, err := s.sourceOf(c, request.StartRequest)
	if err != nil {
		return nil, err
	}
	origin, err := s.originCap(ctx, c, request.OriginSessionID)
	if err != nil {
		return nil, err
	}
	c.cap = plan.Lowest(c.cap, origin)
	if request.Env != nil {
		c.env = s.environment(request.Env)
	}
	key := startKey{c.Project.ID, strings.TrimSpace(request.OverlapKey)}
	if key.text != "" {
		defer s.keys.lock(key)()
		if existing, err := s.startedWith(key); existing != nil || err != nil {
			return existing, err
		}
	}
	p := s.prepare(ctx, c, src.doc, request.Permission)
	if err := p.cannotStart(); err != nil {
		return nil, err
	}
	var writes []store.Write
	if src.revision == nil {
		src.definition = newDefinition(c, src.doc, cmp.Or(request.Source, "session-generated"))
		rename(&src.definition, request.Name, request.Description)
		src.revision, writes = s.Definitions.Revise(&src.definition, src.doc, time.Now().UnixMilli())
	} else if src.doc.Hash != src.revision.PlanHash {
		s.revising.Lock()
		defer s.revising.Unlock()
		if src.revision, writes, err = s.Definitions.Record(src.definition, src.doc, time.Now().UnixMilli()); err != nil {
			return nil, err
		}
	}
	header := run.Header{
		RunInfo:        api.RunInfo{OriginSessionID: request.OriginSessionID, LoopID: request.LoopID, LoopRunID: request.LoopRunID, Grant: p.grant},
		MaxConcurrency: p.preview.MaxConcurrency,
	}
	setup := &runner.Setup{
		ProjectID: c.Project.ID, Directory: c.Project.Directory, Routes: p.routes,
		Env: c.env, Preview: ledger.Encode(&p.preview),
	}
	if setup.Worktrees, err = s.layWorktrees(p, src.doc.Plan, request.OriginSessionID); err != nil {
		return nil, err
	}

	s.starting.RLock()
	defer s.starting.RUnlock()
	if _, ok := s.projects.ByID(c.Project.ID); !ok {
		return nil, api.Errorf(api.NotFound, "project %s was removed", c.Project.ID)
	}
	view, err := s.runner.Start(header, setup, src.revision, c.Name, func(runID string) []store.Write { return append(writes, key.bind(runID)...) })
	if skipped, ok := errors.AsType[*runner.Skipped](err); ok {
		if view, err = s.runner.View(skipped.For); err == nil {
			err = s.Store.Commit(key.bind(skipped.For)...)
		}
		return s.snapshot(view, err)
	}
	if err != nil {
		return nil, err
	}
	return s.snapshotWith(view, src.definition)
}

// stored finds the revision that ref names, and none if ref is empty.
func (s *Service) stored(c Call, ref api.RevisionRef) (src source, err error) {
	switch {
	case ref.RevisionID != "":
		src.revision, src.definition, err = s.revision(c, ref.RevisionID)
		if err == nil && ref.DefinitionID != "" && ref.DefinitionID != src.definition.ID {
			if _, err = s.definition(c, ref.DefinitionID); err == nil {
				err = api.FieldError("revisionID", "revision %s is not of definition %s", ref.RevisionID, ref.DefinitionID)
			}
		}
	case ref.DefinitionID != "":
		if src.definition, err = s.definition(c, ref.DefinitionID); err == nil {
			src.revision, err = s.Definitions.Current(src.definition)
		}
	}
	return src, err
}

func missingField(field, message string) error {
	missing := api.FieldError(field, "%s", message)
	missing.Issues[0].Code = strict.MissingField
	return missing
}

func (s *Service) sourceOf(c Call, request api.StartRequest) (source, error) {
	raw := request.Plan
	src, err := s.stored(c, api.RevisionRef{RevisionID: request.RevisionID, DefinitionID: request.DefinitionID})
	switch {
	case err != nil:
		return src, err
	case src.revision != nil:
		raw = src.revision.Plan
	case raw == nil:
		return src, missingField("plan", "a start needs one of plan, revisionID and definitionID")
	}
	doc, unsupported, err := s.readPlan(c, raw, toRun(request.Params))
	src.doc = doc
	return src, cmp.Or(err, unsupported)
}

// environment returns what a run's commands may see of env; nil if none was sent.
func (s *Service) environment(env map[string]string) []string {
	if env == nil {
		return nil
	}
	list := make([]string, 0, len(env))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return append([]string{}, s.Sandbox.FilterEnv(list)...)
}

// PreviewStart is Preview for a caller who is about to start the plan: what
// would make Start refuse is an error, and not a warning.
func (s *Service) PreviewStart(ctx context.Context, c Call, request api.PreviewRequest) (api.Preview, error) {
	doc, unsupported, err := s.readPlan(c, request.Plan, toRun(request.Params))
	if err = cmp.Or(err, unsupported); err != nil {
		return api.Preview{}, err
	}
	p := s.prepare(ctx, c, doc, request.Permission)
	return p.preview, p.cannotStart()
}

func (p *preparation) cannotStart() error {
	if len(p.obstacles) == 0 {
		return nil
	}
	return api.Errorf(api.CannotStart, "the run cannot start: %s", strings.Join(p.obstacles, "; "))
}
