package service

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"reeve/host/clip"
	"reeve/host/sandbox/gitdir"
	"reeve/host/workspace"
	"reeve/host/worktree"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
)

// worktreesOf reports whether any part of a plan asks for a worktree, and whether for its loop's.
func worktreesOf(native *plan.Plan) (wanted, perLoop bool) {
	for layer := range layers(native) {
		if layer.Workspace.IsWorktree() {
			wanted, perLoop = true, perLoop || layer.Workspace.Mode == plan.WorkspaceLoopWorktree
		}
	}
	return wanted, perLoop
}

// findSource settles what a plan's worktrees would be made from.
func (s *Service) findSource(ctx context.Context, c Call, p *preparation, native *plan.Plan) {
	if wanted, _ := worktreesOf(native); !wanted {
		return
	}
	source, err := s.Worktrees.Inspect(ctx, c.Project.ID, c.Project.Directory)
	if err != nil {
		p.refuse("the plan needs a worktree: %v", err)
		return
	}
	p.source = &source
	s.describeCopies(ctx, p, native)
	files, err := s.Worktrees.LeftOut(ctx, source)
	// Workflows, contracts and settings are read from the checkout, committed or not.
	own := path.Join(filepath.ToSlash(source.Subfolder), ".reeve") + "/"
	files = slices.DeleteFunc(files, func(file string) bool { return strings.HasPrefix(file, own) })
	if err != nil {
		p.warn("a worktree starts from HEAD, and it is not known whether that leaves out uncommitted files: %v", err)
	} else if len(files) > 0 {
		p.warn("a worktree starts from HEAD, and leaves out what is uncommitted: %s", nameSome(files))
	}
}

func nameSome(files []string) string { return clip.Names(files, 5, strict.Quote) }

// layWorktrees returns nil for a plan that has none.
func (s *Service) layWorktrees(p *preparation, native *plan.Plan, origin string) (layout *worktree.Layout, err error) {
	if p.source == nil {
		return nil, nil
	}
	if _, perLoop := worktreesOf(native); !perLoop {
		origin = ""
	}
	if layout, err = s.Worktrees.Lay(*p.source, native.Name, origin); err != nil {
		return nil, api.Errorf(api.CannotStart, "the run cannot start: the worktrees folder is unusable: %v", err)
	}
	return layout, nil
}

// Clean removes those of the project's worktrees that hold no work and that no run needs.
func (s *Service) Clean(ctx context.Context, c Call, request api.CleanRequest) (api.Cleaned, error) {
	return s.runner.Clean(ctx, c.Project.ID, c.Project.Directory, request.DryRun)
}

// Changes lists the uncommitted files of a run's folders or, with no run, of the project's.
func (s *Service) Changes(ctx context.Context, c Call, runID string) (api.Changes, error) {
	changes := api.Changes{Directory: c.Project.Directory}
	var tasks []api.RunTask
	if runID != "" {
		snapshot, err := s.Get(ctx, c, runID)
		if err != nil {
			return changes, err
		}
		if layout := snapshot.view.Setup.Worktrees; layout != nil {
			if tasks = snapshot.Run.Tasks; snapshot.Run.WorkspaceLease != nil {
				changes.Directory = layout.Directory(snapshot.Run.WorkspaceLease.Path)
			}
		}
	}
	var err error
	changes.Files, _, err = s.changesIn(ctx, c, changes.Directory)
	seen := map[string]bool{changes.Directory: true}
	for _, task := range tasks {
		if err != nil || seen[task.Directory] {
			continue
		}
		seen[task.Directory] = true
		own, exists := api.TaskChanges{TaskID: task.Label, Directory: task.Directory}, false
		if own.Files, exists, err = s.changesIn(ctx, c, task.Directory); exists {
			changes.Tasks = append(changes.Tasks, own)
		}
	}
	return changes, err
}

// changesIn allows for a worktree that no job has needed yet, and leaves out a worktree's leftovers.
func (s *Service) changesIn(ctx context.Context, c Call, directory string) (files []api.ChangedFile, exists bool, err error) {
	files, err = workspace.Open(s.Sandbox, s.Home, c.Project.ID, directory).Changes(ctx)
	if directory != c.Project.Directory && errors.Is(err, fs.ErrNotExist) {
		return []api.ChangedFile{}, false, nil
	} else if directory == c.Project.Directory || err != nil {
		return files, true, err
	}
	leftovers, err := s.Worktrees.Leftovers(ctx, directory)
	repo, _ := gitdir.Find(directory)
	subfolder, _ := filepath.Rel(repo.Root, directory) // it has no leftovers unless it is in a repository
	return slices.DeleteFunc(files, func(f api.ChangedFile) bool {
		_, left := slices.BinarySearch(leftovers, filepath.Join(subfolder, f.Path))
		return left
	}), true, err
}
