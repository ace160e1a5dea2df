package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/go-hclog"
	lru "github.com/hashicorp/golang-lru/v2"

	"reeve/host/config"
	"reeve/host/feed"
	"reeve/host/inbox"
	"reeve/host/models"
	"reeve/host/redact"
	"reeve/host/sandbox"
	"reeve/host/store"
	"reeve/host/supervisor"
	"reeve/host/tools"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/sdk/engine"
	"reeve/sdk/plugin"
)

// Deps is what sessions work with.
type Deps struct {
	Config     *config.Config
	Store      *store.Store
	Supervisor *supervisor.Supervisor
	Models     *models.Registry
	Tools      *tools.Box
	Sandbox    *sandbox.Sandbox
	Redact     *redact.Redactor
	Log        hclog.Logger
	Inbox      *inbox.Inbox
	Feed       *feed.Hub
	Home       config.Home
	Version    string
	// Memory returns the part of a system prompt that holds a project's memory, or "".
	Memory func(projectID, prompt string) string
}

// Manager runs sessions, any number at once.
type Manager struct {
	Deps
	engines map[string]*supervisor.Plugin
	// rested has the transcripts of the standalone sessions whose turns ended last, just as
	// they are stored, so that a conversation is not read again for each prompt.
	rested *lru.Cache[string, []*entry]

	mu     sync.Mutex
	live   map[string]*session // those that are not idle
	turns  map[string]*turn    // of standalone sessions
	closed error
}

// NewManager returns a manager. An engine starts when a session first needs it.
func NewManager(deps Deps) *Manager {
	m := &Manager{Deps: deps, engines: map[string]*supervisor.Plugin{}, live: map[string]*session{}, turns: map[string]*turn{}}
	m.rested, _ = lru.New[string, []*entry](keptTranscripts) // fails only for a size below 1
	for name, entry := range deps.Config.Engines {
		settings, _ := json.Marshal(struct { // decoded from JSON, so it encodes
			Options map[string]any `json:"options,omitzero"`
		}{entry.Options})
		m.engines[name] = deps.Supervisor.Plugin(supervisor.Spec{Kind: plugin.KindEngine, Name: name, Plugin: entry.Plugin, Config: settings})
	}
	return m
}

// Run runs a job until its agent answers. The answer is only queued on the job's
// lane, so that the owner's next commit carries it.
//
// Its error is a *Failure, an *Outage, ErrInterrupted, the context's cause, or the lane's.
// After all but the first the job can be resumed, so to end one for good, and free
// its temporary folder, cancel the context with a *Failure as the cause.
func (m *Manager) Run(ctx context.Context, job Job) (Result, error) {
	return m.newSession(job).work(ctx)
}

// session is a job being run. It is the engine.Host of its turns.
type session struct {
	*Deps
	manager *Manager
	Job
	log     journal
	profile config.Agent
	model   models.Info
	system  systemPrompt
	// outgrown is why the last model call failed, if only a fallback found it too long.
	outgrown *models.Unavailable

	parent      *session
	standalone  bool
	extraSystem string // a standalone prompt's own

	status    atomic.Pointer[api.SessionStatus]
	hasGrants atomic.Bool  // false if it is sure to have none
	probing   *atomic.Bool // Probe, until a model has answered the job or any of its sub-agents
	asking    sync.Mutex   // a session has one open request at a time

	steps     int // model calls of this turn
	fruitless int // requests of the engine since anything was achieved
}

func (m *Manager) newSession(job Job) *session {
	s := &session{Deps: &m.Deps, manager: m, Job: job, profile: m.Config.Agents[job.Route.Agent], probing: &atomic.Bool{}}
	s.probing.Store(job.Probe)
	if job.Auditor {
		s.profile = auditor
	}
	s.log.id, s.log.lane, s.log.shown = job.ID, job.Lane, s.shown
	s.log.sent = job.Started
	s.hasGrants.Store(job.Resume)
	return s
}

// work runs an attempt, an audit or a sub-agent.
func (s *session) work(ctx context.Context) (Result, error) {
	if err := s.open(); err != nil {
		return Result{}, err
	}
	s.enter()
	defer s.leave()
	answer, cause := s.converse(ctx)
	err := s.classify(ctx, cause)
	// A standalone turn is never resumed once it is cancelled, and so neither are its sub-agents.
	cancelled := s.RunID == "" && ctx.Err() != nil && !errors.Is(context.Cause(ctx), engine.ErrLost)
	if _, failed := errors.AsType[*Failure](err); failed || err == nil || cancelled {
		if s.wraps() || slices.ContainsFunc(s.log.entries, func(e *entry) bool { return len(e.calls) > 0 }) {
			s.Sandbox.RemoveTmpDir(s.Sandbox.TmpDir(s.ID))
		}
		s.endTurn(s.messageError(ctx, cause, err))
	}
	return Result{Text: answer, ToolSucceeded: s.log.toolSucceeded()}, err
}

func (s *session) converse(ctx context.Context) (string, error) {
	if _, ok := s.Config.Agents[s.Route.Agent]; !ok && !s.Auditor {
		return "", s.failure(plan.FailEnvironment, "the agent %q is no longer in the config file", s.Route.Agent)
	}
	for {
		answer, err := s.steeredTurn(ctx)
		if err != nil || s.Review == nil {
			return answer, err
		}
		repair := s.Review(answer)
		if repair == "" || s.log.repairing() {
			return answer, nil
		}
		s.closeCalls()
		s.Lane.Queue(s.log.add(s.userMessage(engine.Prompt, repair)))
	}
}

// open loads the transcript or begins it.
func (s *session) open() error {
	if s.Resume {
		if err := s.log.load(s.Store); err != nil {
			return err
		}
	}
	if len(s.log.entries) > 0 {
		s.reportCutOff(true)
		return nil
	}
	first := s.userMessage(engine.Prompt, s.Prompt)
	r := record{Session: api.Session{
		ID: s.ID, ProjectID: s.ProjectID, Directory: s.Workspace.Dir(), Title: s.clean(s.Title), Agent: s.Route.Agent,
		Time: api.SessionTime{Created: first.Created, Updated: first.Created}, Grant: s.Grant, Mode: s.authority().Mode, RunID: s.RunID, TaskID: s.TaskID,
	}, rootID: s.rootID()}
	if s.parent != nil {
		r.ParentID = s.parent.ID
	}
	s.Lane.Queue(s.manager.insert(&r), s.log.add(first))
	return nil
}

func (s *session) rootID() string {
	if s.parent != nil {
		return s.parent.rootID()
	}
	return cmp.Or(s.RunID, s.ID)
}

// turn has the engine drive the transcript to an answer.
func (s *session) turn(ctx context.Context) (string, error) {
	process, ok := s.manager.engines[s.Route.Engine]
	if !ok {
		return "", s.failure(plan.FailEnvironment, "the engine %q is no longer in the config file", s.Route.Engine)
	}
	conn, err := process.Conn(ctx)
	if err != nil {
		return "", err
	}
	if s.wraps() {
		if err := s.log.sync(); err != nil {
			return "", err
		}
		return s.outsideTurn(ctx, conn)
	}
	if s.model, err = s.Models.Info(ctx, s.models()); err != nil {
		return "", s.outage(err)
	}
	turn := engine.Turn{Transcript: s.log.forEngine(), ContextWindow: s.model.ContextWindow}
	s.steps = 0
	for _, e := range s.log.entries[s.log.turnStart():] {
		if e.Kind == engine.Reply || e.Kind == engine.Aside {
			s.steps++
		}
	}
	answer, err := engine.NewClient(conn).Run(ctx, turn, s)
	return s.clean(answer), s.outage(err)
}

// endTurn leaves a turn that will not be resumed complete, with a note of why it failed, if it did.
func (s *session) endTurn(failure *api.MessageError) {
	s.closeCalls()
	if failure != nil {
		note := s.newEntry(engine.Note)
		note.Error, note.Completed = failure, note.Created
		s.Lane.Queue(s.log.add(note), store.After(s.announcer(api.FrameSessionError, &api.ActivityFrame{SessionID: s.ID, Error: failure})))
	}
}
