// Package service has one method for each operation on workflows, with its checks
// of ownership. REST and the commands are thin adapters on it. A refusal is an
// *api.Error; any other error is a fault of the daemon's.
package service

import (
	"runtime"
	"sync"

	"reeve/host/auth"
	"reeve/host/config"
	"reeve/host/definitions"
	"reeve/host/memory"
	"reeve/host/merge"
	"reeve/host/project"
	"reeve/host/runner"
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// Call says who asks, and in which project.
type Call struct {
	auth.Caller
	Project api.Project
	// NeedsPlan says that the caller cannot show a run that has no plan revision.
	NeedsPlan bool

	// Of the session that a run is started from.
	cap plan.Mode
	env []string
}

// Service carries out operations. It uses the same parts as its runner.
type Service struct {
	runner.Deps
	Merges   *merge.Merger
	config   *config.Config
	version  string
	projects *project.Registry
	runner   *runner.Runner
	memory   *memory.Bank

	keys     startKeys
	revising sync.Mutex   // gives concurrent saves distinct numbers
	starting sync.RWMutex // keeps a project from being removed while a run starts in it
}

// New returns the service of a daemon.
func New(cfg *config.Config, version string, projects *project.Registry, r *runner.Runner, bank *memory.Bank) *Service {
	return &Service{Deps: r.Deps, Merges: merge.New(r), config: cfg, version: version, projects: projects, runner: r, memory: bank}
}

// Info describes the daemon.
func (s *Service) Info(caller auth.Caller) api.ServerInfo {
	return api.ServerInfo{
		Version: s.version, Scope: caller.Scope, Limits: s.config.Limits,
		Working: s.runner.Working() + s.Sessions.Working() + s.Merges.Working(), Goroutines: runtime.NumGoroutine(),
	}
}

// RemoveProject unregisters a project that has no live run.
func (s *Service) RemoveProject(id string) error {
	s.starting.Lock()
	defer s.starting.Unlock()
	for sessionID := range s.Sessions.Statuses(id) {
		// Once the project is gone, no client could reach the turn to end it.
		if busy, err := s.Sessions.Get(sessionID); err == nil && busy.Standalone() {
			return api.Errorf(api.BadRequest, "project %s has a busy session, %s: abort it first", id, sessionID)
		}
	}
	return RemoveProject(s.Store, s.projects, id)
}

// RemoveProject is the method of that name for when no daemon runs.
func RemoveProject(db *store.Store, projects *project.Registry, id string) error {
	live, err := runner.LiveRunIn(db, id)
	if err != nil {
		return err
	}
	if live != "" {
		return api.Errorf(api.BadRequest, "project %s has a live run, %s: stop it first", id, live)
	}
	return projects.Remove(id)
}

// own fails unless the caller may use a run. Every operation on a run begins with it.
func (s *Service) own(c Call, runID string) error {
	summary, err := s.runner.Find(runID)
	switch {
	case err != nil:
		return err
	case summary.ProjectID != c.Project.ID:
		return api.Errorf(api.WorkspaceMismatch, "run %s belongs to another project", runID)
	case summary.Historical && c.NeedsPlan:
		return api.Errorf(api.Unsupported, "run %s has no plan revision, so only POST /command can read or delete it", runID)
	}
	return nil
}

// definition returns a definition of the caller's project.
func (s *Service) definition(c Call, id string) (api.Definition, error) {
	d, err := s.Definitions.Definition(id)
	if err == nil && d.ProjectID != c.Project.ID {
		return api.Definition{}, api.Errorf(api.WorkspaceMismatch, "definition %s belongs to another project", id)
	}
	return d, err
}

// revision returns a revision of the caller's project, and its definition.
func (s *Service) revision(c Call, id string) (*definitions.Revision, api.Definition, error) {
	r, err := s.Definitions.Revision(id)
	if err != nil {
		return nil, api.Definition{}, err
	}
	d, err := s.Definitions.Definition(r.DefinitionID)
	if err == nil && d.ProjectID != c.Project.ID {
		return nil, api.Definition{}, api.Errorf(api.WorkspaceMismatch, "revision %s belongs to another project", id)
	}
	return r, d, err
}
