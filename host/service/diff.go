package service

import (
	"context"

	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
)

// Diff returns what a run changed in each of its folders.
func (s *Service) Diff(ctx context.Context, c Call, request api.DiffRequest) (diff api.Diff, err error) {
	snapshot, err := s.Get(ctx, c, request.RunID)
	if err != nil {
		return diff, err
	}
	if snapshot.Run.Imported {
		return diff, api.Errorf(api.NotFound, "run %s was imported: its files are not here", request.RunID)
	}
	s.runner.AwaitSeal(request.RunID)
	places, err := s.runner.Places(request.RunID)
	room := api.MaxPatchBytes
	for _, place := range places {
		if part := s.Evidence.Diff(ctx, place, snapshot.Run.State.Ended(), request.Stat, room); part != nil {
			diff.Parts, room = append(diff.Parts, *part), max(room-len(part.Patch), 0)
		}
	}
	return diff, err
}

// Freshness says whether a run's workspace still has the tree of its latest receipt.
func (s *Service) Freshness(ctx context.Context, c Call, request api.FreshnessRequest) (api.Freshness, error) {
	snapshot, err := s.Get(ctx, c, request.RunID)
	if err != nil {
		return api.Freshness{}, err
	}
	places, err := s.runner.Places(request.RunID)
	switch receipt := snapshot.Run.Receipt; {
	case len(places) == 0:
		return api.Freshness{State: api.FreshUnknown, Reason: "the run was imported"}, err
	case receipt == nil:
		return api.Freshness{State: api.FreshUnknown, Directory: places[0].Directory, Reason: "the run has no receipt"}, nil
	case receipt.Tree == "":
		return api.Freshness{State: api.FreshUnknown, Directory: places[0].Directory, Reason: "there is no snapshot of the workspace to compare it with"}, nil
	default:
		return s.Evidence.Freshness(ctx, places[0], receipt), nil
	}
}

// checkProtected warns of the globs that protect no file, which are most often mistyped.
func (s *Service) checkProtected(ctx context.Context, c Call, p *preparation, globs plan.Globs) {
	if len(globs) == 0 {
		return
	}
	var unmatched []string
	folder, err := s.Evidence.Protected(c.Project.ID, c.Project.Directory, globs)
	if err == nil {
		unmatched, err = folder.Unmatched(ctx)
	}
	if err != nil {
		p.warn("the protected files cannot be listed: %v", err)
	}
	for _, glob := range unmatched {
		p.warn("the glob %s of contract.protect matches no file that git does not ignore", strict.Quote(glob))
	}
}
