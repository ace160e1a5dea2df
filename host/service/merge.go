package service

import (
	"context"

	"reeve/host/merge"
	"reeve/schema/api"
)

// Merge commits a run's work, merges it with the project's HEAD and checks the result.
// It goes on if the caller leaves.
func (s *Service) Merge(ctx context.Context, c Call, request api.MergeRequest) (api.Merge, error) {
	if request.Env != nil && !c.Local {
		return api.Merge{}, errEnvIsLocal
	}
	run, err := s.Get(ctx, c, request.RunID)
	if err != nil {
		return api.Merge{}, err
	}
	return s.Merges.Prepare(ctx, merge.Request{
		RunID: request.RunID, Actor: c.Name, BranchOnly: request.BranchOnly, Message: s.Redact.Literals(request.Message), Env: s.environment(request.Env),
		Receipt: run.Run.Receipt,
		Freshness: func(ctx context.Context) (api.Freshness, error) {
			return s.Freshness(ctx, c, api.FreshnessRequest{RunID: request.RunID})
		},
	})
}

// ApplyMerge fast-forwards the user's branch to a commit that Merge has checked.
func (s *Service) ApplyMerge(ctx context.Context, c Call, request api.ApplyMergeRequest) (api.Merge, error) {
	if err := s.own(c, request.RunID); err != nil {
		return api.Merge{}, err
	}
	return s.Merges.Apply(ctx, request, c.Name)
}

// LatestMerge returns the latest merge of a run.
func (s *Service) LatestMerge(_ context.Context, c Call, request api.RunRef) (api.Merge, error) {
	if err := s.own(c, request.RunID); err != nil {
		return api.Merge{}, err
	}
	return s.Merges.Get(request.RunID)
}

// CancelMerge ends the making of a run's merge.
func (s *Service) CancelMerge(_ context.Context, c Call, request api.RunRef) (api.Merge, error) {
	if err := s.own(c, request.RunID); err != nil {
		return api.Merge{}, err
	}
	return s.Merges.Cancel(request.RunID)
}
