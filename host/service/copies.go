package service

import (
	"context"
	"slices"

	"reeve/schema/plan"
	"reeve/schema/strict"
)

// describeCopies adds to the preview what new worktrees would get from the project's folder.
func (s *Service) describeCopies(ctx context.Context, p *preparation, native *plan.Plan) {
	var globs []string
	for _, setting := range native.Worktrees() {
		for _, glob := range setting.Copy {
			globs = appendNew(globs, glob)
		}
	}
	if globs == nil {
		return
	}
	copies, err := s.Worktrees.Copies(ctx, *p.source, globs)
	if err != nil {
		p.refuse("cannot tell what workspace.copy would take: %v", err)
		return
	}
	var secrets []string
	for _, c := range copies {
		if c.Files == 0 {
			p.warn("workspace.copy: %s matches no file that git ignores", strict.Quote(c.Glob))
		}
		secrets = append(secrets, c.Secrets...)
	}
	// The shortest first, so that a .env is not crowded out by some package's test keys.
	slices.Sort(secrets)
	slices.SortStableFunc(secrets, func(a, b string) int { return len(a) - len(b) })
	if secrets = slices.Compact(secrets); len(secrets) > 0 {
		p.warn("workspace.copy puts secret files where the run's commands can read them: %s", nameSome(secrets))
	}
	p.preview.Copies = copies
}
