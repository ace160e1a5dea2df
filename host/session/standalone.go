package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"reeve/host/policy"
	"reeve/host/run"
	"reeve/host/store"
	"reeve/host/workspace"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
	"reeve/sdk/engine"
)

const (
	maxTitleChars = 80
	// maxEngineLosses is how often a turn goes on after its engine has died.
	maxEngineLosses = 2
	// keptTranscripts is small, since a transcript has no bound.
	keptTranscripts = 4

	daemonStopped = "the daemon stopped during the turn"
)

var errAborted error = &Failure{Class: plan.FailUserInput, Reason: "the turn was aborted"}

// turn is a hold on a standalone session, by a prompt or by its deletion.
type turn struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}
}

// userTurn is the Owner of a standalone session. Only a plan review changes it, and that runs alone.
type userTurn struct {
	*Manager
	lane      *store.Lane
	record    record
	model     *plan.Model // the prompt's own
	takenAway []string    // tools
}

// as returns the session's record with another profile, in or out of plan mode.
func (u *userTurn) as(agent string, planMode bool) record {
	r := u.record
	r.Agent, r.planMode, r.Mode = agent, planMode, plan.Lowest(r.Grant, u.Config.Agents[agent].Permission)
	if planMode {
		r.Mode = plan.ModePlan
	}
	return r
}

func (u *userTurn) Authority() policy.Authority {
	return policy.Authority{Mode: u.record.Mode, Ceiling: u.record.Grant, Permissions: plan.Permissions{Mode: plan.PermissionsNormal}, TakenAway: u.takenAway}
}

func (u *userTurn) Record(_ Reply, writes ...store.Write) error {
	u.lane.Queue(writes...)
	return nil
}

func (*userTurn) Admit(bool) error             { return nil }
func (*userTurn) Delegate(depth int64) string  { return run.TooDeep(depth) }
func (*userTurn) Asking(int)                   {}
func (*userTurn) Progress()                    {}
func (*userTurn) BeforeChange(context.Context) {}
func (*userTurn) Protects(string) bool         { return false }
func (*userTurn) Alive()                       {}

// Create stores a standalone session in a project. env is its commands' filtered environment.
func (m *Manager) Create(project api.Project, title, agent string, grant plan.Mode, env []string) (api.Session, error) {
	agent = cmp.Or(agent, defaultAgent)
	if err := m.checkPrimary(agent); err != nil {
		return api.Session{}, err
	}
	at, id := now(), api.NewID("ses_")
	user := userTurn{Manager: m, record: record{rootID: id, env: env, Session: api.Session{
		ID: id, ProjectID: project.ID, Directory: project.Directory, Title: m.Redact.Literals(title), Time: api.SessionTime{Created: at, Updated: at}, Grant: grant,
	}}}
	r := user.as(agent, agent == planAgent)
	err := m.Store.Commit(m.insert(&r))
	return r.Session, err
}

func (m *Manager) checkPrimary(agent string) error {
	if profile, ok := m.Config.Agents[agent]; !ok || profile.Hidden || profile.Mode == "subagent" {
		return api.FieldError("agent", "there is no agent %s that a user can pick", strict.Quote(agent))
	}
	return nil
}

// promptRoute returns the route of a user's turn: the first model that is given, else main.
func (m *Manager) promptRoute(agent string, models ...*plan.Model) (Route, error) {
	if err := m.checkPrimary(agent); err != nil {
		return Route{}, err
	}
	route, err := m.route(agent, m.Config.Agents[agent].Engine, append(models, m.role("main"))...)
	if err != nil {
		return Route{}, api.FieldError("model", "%v", err)
	}
	return route, nil
}

// hold reserves a standalone session. It returns no turn if another has it.
func (m *Manager) hold(id string) (*turn, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed != nil || m.turns[id] != nil {
		return nil, m.closed
	}
	t := &turn{done: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancelCause(context.Background())
	m.turns[id] = t
	return t, nil
}

// release frees a session. Whoever hears of that from announce finds it free, and
// nothing of the next turn comes before.
func (m *Manager) release(id string, announce func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.turns[id]
	delete(m.turns, id)
	delete(m.live, id)
	announce()
	t.cancel(nil)
	close(t.done)
}

// Outcome is how a standalone turn ended: its last message, unless that could not be stored.
type Outcome struct {
	Message api.Message
	Err     error
}

// Send stores a prompt and begins its turn, which goes on whether or not anyone receives its outcome.
func (m *Manager) Send(id, text string, prompt api.Prompt) (<-chan Outcome, error) {
	t, held := m.hold(id)
	s, user, err := m.prepareTurn(id, prompt) // after the hold, so that it reads what the last turn left
	if t == nil {
		return nil, cmp.Or[error](err, held, api.Errorf(api.Conflict, "session %s is busy: wait for its turn to end, or abort it", id))
	}
	if err == nil {
		err = s.beginTurn(user, text)
	}
	if err != nil {
		m.release(id, func() {})
		return nil, err
	}
	outcome := make(chan Outcome, 1)
	go func() {
		ended := s.finishTurn(t.ctx, user)
		m.release(id, s.announceIdle())
		outcome <- ended
	}()
	return outcome, nil
}

func (m *Manager) prepareTurn(id string, prompt api.Prompt) (*session, *userTurn, error) {
	r, err := m.record(id)
	if err != nil {
		return nil, nil, err
	}
	user := &userTurn{Manager: m, lane: m.Store.NewLane(nil), record: r}
	if prompt.Model != nil {
		user.model = &plan.Model{Model: prompt.Model.ProviderID + "/" + prompt.Model.ModelID}
	}
	for name, wanted := range prompt.Tools {
		if !wanted {
			user.takenAway = append(user.takenAway, name)
		}
	}
	user.record = user.as(cmp.Or(prompt.Agent, r.Agent), prompt.Agent == planAgent || prompt.Agent == "" && r.planMode)
	route, err := m.promptRoute(user.record.Agent, user.model, named(m.Config.Agents[user.record.Agent].Model))
	if err != nil {
		return nil, nil, err
	}
	route.Model.Variant = prompt.Variant
	for i := range route.Fallbacks {
		route.Fallbacks[i].Variant = prompt.Variant
	}
	s := m.storedSession(r, route, user.lane, user)
	s.standalone, s.extraSystem = true, prompt.System
	return s, user, nil
}

func (m *Manager) storedSession(r record, route Route, lane *store.Lane, owner Owner) *session {
	return m.newSession(Job{
		ID: r.ID, ProjectID: r.ProjectID, RunID: r.RunID, Route: route, Grant: r.Grant, Env: r.env, Resume: true, Lane: lane, Owner: owner,
		Workspace: workspace.Open(m.Sandbox, m.Home, r.ProjectID, r.Directory),
	})
}

func (s *session) beginTurn(user *userTurn, text string) error {
	if entries, kept := s.manager.rested.Peek(s.ID); kept {
		s.manager.rested.Remove(s.ID)
		s.log.entries = entries
	} else if err := s.log.load(s.Store); err != nil {
		return err
	}
	s.closeCalls()
	prompt := s.userMessage(engine.Prompt, text)
	if user.record.Title == "" {
		user.record.Title = strict.Prefix(strings.TrimSpace(prompt.Message.Text), maxTitleChars)
	}
	s.Lane.Queue(user.record.update(true), s.log.add(prompt))
	s.enter()
	return s.Lane.Commit()
}

func (s *session) finishTurn(ctx context.Context, user *userTurn) Outcome {
	_, cause := s.turn(ctx)
	err := s.classify(ctx, cause)
	losses := 0
	for ; errors.Is(err, ErrInterrupted) && losses < maxEngineLosses; losses++ {
		s.reportCutOff(true)
		_, cause = s.turn(ctx)
		err = s.classify(ctx, cause)
	}
	s.endTurn(s.messageError(ctx, cause, err))
	var stranded error
	if losses > 0 && err != nil { // a sub-agent may still be waiting to be resumed
		_, stranded = s.manager.endStoredTurns(s.ID, s.Lane, "the turn that started it ended")
	}
	ended := user.record.update(false)
	if errors.Is(err, api.ErrShuttingDown) {
		ended = user.record.cutOff()
	}
	err = errors.Join(stranded, s.Lane.Commit(ended))
	if err == nil && losses == 0 { // else what is stored may differ
		s.manager.rested.Add(s.ID, s.log.entries)
	}
	return Outcome{Message: s.log.entries[len(s.log.entries)-1].message(s.ID, s.Workspace.Dir()), Err: err}
}

// Abort ends a standalone session's turn, if it is in one, and returns once it is idle.
func (m *Manager) Abort(id string) {
	m.mu.Lock()
	t := m.turns[id]
	m.mu.Unlock()
	if t != nil {
		t.cancel(errAborted)
		<-t.done
	}
}

// Delete aborts a standalone session and removes it, with its sub-agents.
func (m *Manager) Delete(id string) error {
	t, err := m.hold(id)
	for ; t == nil; t, err = m.hold(id) {
		if err != nil {
			return err
		}
		m.Abort(id)
	}
	defer m.release(id, func() {})
	family, err := m.records(selectSubtree, id)
	if err != nil {
		return err
	}
	m.rested.Remove(id)
	writes := DeleteUnder(id)
	for i, r := range family {
		writes = append(writes, store.After(m.lifeFrame(api.FrameSessionDeleted, &family[i])))
		m.Sandbox.RemoveTmpDir(m.Sandbox.TmpDir(r.ID))
	}
	return m.Store.Commit(writes...)
}

// Working returns how many standalone sessions are in a turn.
func (m *Manager) Working() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.turns)
}

// Close aborts every standalone turn, for a cause, and waits for them.
func (m *Manager) Close(cause error) {
	m.mu.Lock()
	m.closed = cause
	turns := slices.Collect(maps.Values(m.turns))
	m.mu.Unlock()
	for _, t := range turns {
		t.cancel(cause)
	}
	for _, t := range turns {
		<-t.done
	}
}

// Recover closes what the last daemon left open if it died: plan reviews, and standalone turns.
func (m *Manager) Recover() error {
	lane := m.Store.NewLane(nil)
	open, err := m.reviews(math.MaxInt, math.MaxInt, selectOpenReviews)
	for _, review := range open.Items {
		lane.Queue(saveReview(closeReview(review, api.CauseRestart)))
	}
	cutOff, busyErr := m.records(selectBusy)
	for _, root := range cutOff {
		_, endErr := m.endStoredTurns(root.ID, lane, daemonStopped)
		err = errors.Join(err, endErr)
		lane.Queue(root.cutOff())
	}
	return errors.Join(err, busyErr, lane.Commit())
}
