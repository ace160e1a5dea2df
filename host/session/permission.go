package session

import (
	"context"
	"errors"
	"strings"

	"reeve/host/inbox"
	"reeve/host/policy"
	"reeve/host/store"
	"reeve/host/tools"
	"reeve/schema/api"
	"reeve/schema/strict"
	"reeve/sdk/engine"
)

const (
	insertGrant store.Statement = `INSERT INTO session_grants (id, session_id, permission, pattern, exact, created_at)
		VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`
	selectGrants store.Statement = `SELECT id, permission, pattern, exact, created_at FROM session_grants WHERE session_id = ? ORDER BY rowid`
	deleteGrant  store.Statement = `DELETE FROM session_grants WHERE session_id = ? AND id = ?`
	deleteGrants store.Statement = `DELETE FROM session_grants WHERE session_id = ?`
)

// wait puts a request about the call to a person. record returns the writes that go
// with an answer, and the call's result if the answer settles it.
func (c *invocation) wait(ctx context.Context, ask inbox.Ask, record func(inbox.Answer) ([]store.Write, *result)) (inbox.Answer, error) {
	var settled *result
	asked := now()
	return c.await(ctx, ask, c.reply().toolRef(c.n), inbox.Waiter{
		Record: func(answer inbox.Answer) (writes []store.Write) {
			if writes, settled = record(answer); settled != nil {
				settled.Started, settled.Ended = asked, now()
				writes = append(writes, c.log.resultRow(c.index, c.n, settled))
			}
			return writes
		},
		// A request that closes unanswered ends the job, which must be seen to have been waiting.
		Answered: func() {
			if c.recorded = settled; settled != nil {
				c.log.settle(c.index, c.n, settled)
			}
			c.Owner.Asking(-1)
		},
	})
}

// await counts a request about a tool call as open, and puts it in the inbox.
func (s *session) await(ctx context.Context, ask inbox.Ask, about *api.ToolRef, waiter inbox.Waiter) (inbox.Answer, error) {
	s.Owner.Asking(+1)
	ask.ProjectID, ask.SessionID, ask.RunID, ask.TaskID = s.ProjectID, s.ID, s.RunID, s.TaskID
	var opened, closed []store.Write
	if s.Announce != nil {
		opened, closed = s.Announce(ask.Request)
	}
	if err := s.Lane.Commit(opened...); err != nil { // with the reply, and that the task needs input
		return inbox.Answer{}, err
	}
	record := waiter.Record
	waiter.Record = func(answer inbox.Answer) []store.Write { return append(record(answer), closed...) }
	ask.CreatedAt, ask.Tool = now(), about
	return s.Inbox.Wait(ctx, ask, waiter)
}

// askPermission returns the call once it may run, or else its result.
func (c *invocation) askPermission(ctx context.Context) (*tools.Call, *result, error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	shown, r := c.judge() // the answer to a neighbouring call may have settled this one
	if r != nil || shown.Decision.Action == policy.Run {
		return shown, r, nil
	}
	var approved *tools.Call
	var began *start
	_, err := c.wait(ctx, c.permissionAsk(shown, c.reply().toolRef(c.n)), func(answer inbox.Answer) (writes []store.Write, r *result) {
		began = nil // an earlier answer may have failed to be stored
		switch answer.Permission.Reply {
		case "":
			return nil, nil
		case api.ReplyReject:
			return nil, c.rejection(answer.Permission.Message)
		case api.ReplyAlways:
			writes = c.grant(shown.Decision.Always)
		}
		// The workspace or the run's permissions may have changed while the person thought.
		if approved, r = c.judge(); r == nil && shown.AsShown {
			approved = shown
		} else if r == nil && approved.Path != shown.Path {
			r = refused("its path leads somewhere else than when it was approved")
		}
		if r == nil && approved.Changing {
			began = &start{Time: now(), Title: approved.Title}
			writes = append(writes, c.log.write(c.index, stepStart, c.n, began))
		}
		return writes, r
	})
	if err != nil {
		return nil, nil, err
	}
	c.reply().calls[c.n].start = began
	return approved, c.recorded, nil
}

func (s *session) grant(grants []policy.Grant) (writes []store.Write) {
	s.hasGrants.Store(true)
	for _, grant := range grants {
		writes = append(writes, insertGrant.With(api.NewID("grt_"), s.ID, grant.Permission, grant.Pattern, grant.Exact, now()))
	}
	return writes
}

func (s *session) permissionAsk(call *tools.Call, about *api.ToolRef) inbox.Ask {
	d := call.Decision
	item := &api.Permission{
		ID: api.NewID("per_"), SessionID: s.ID, Tool: about,
		PermissionContext: api.PermissionContext{Permission: d.Permission, Patterns: d.Patterns},
		Metadata: api.PermissionMetadata{
			Title: call.Title, Detail: call.Detail, Reason: string(d.Step) + ": " + d.Reason,
			RunID: s.RunID, TaskID: s.TaskID, FilePath: call.FilePath, Diff: call.Diff,
		},
	}
	for _, grant := range d.Always {
		item.Always = append(item.Always, grant.Pattern)
	}
	return inbox.Ask{Item: item, Request: api.Request{
		ID: item.ID, Kind: api.RequestPermission, Title: call.Title, Detail: call.Detail,
		Reason: item.Metadata.Reason, PermissionContext: &item.PermissionContext,
	}}
}

func (s *session) rejection(feedback string) *result {
	r := notRun(engine.Rejected, "The user rejected this call.")
	if r.SkipsRest = true; strings.TrimSpace(feedback) != "" {
		r.Output += " Feedback: " + s.clean(feedback)
	}
	return r
}

// grants reads them anew for each call, so that a revoked one is gone at once. If they cannot be read, the call asks.
func (s *session) grants() (grants []policy.Grant) {
	if s.hasGrants.Load() {
		if err := s.manager.eachGrant(s.ID, func(g api.Grant, exact bool) {
			grants = append(grants, policy.Grant{Permission: g.Permission, Pattern: g.Pattern, Exact: exact})
		}); err != nil {
			s.Log.Warn("cannot read a session's grants", "session", s.ID, "error", err)
		}
	}
	return grants
}

func (m *Manager) eachGrant(sessionID string, visit func(g api.Grant, exact bool)) error {
	var g api.Grant
	var exact bool
	return m.Store.Each(selectGrants, []any{sessionID}, []any{&g.ID, &g.Permission, &g.Pattern, &exact, &g.CreatedAt}, func() error {
		visit(g, exact)
		return nil
	})
}

// Grants lists what a person has allowed a session for good.
func (m *Manager) Grants(sessionID string) (grants []api.Grant, err error) {
	err = m.eachGrant(sessionID, func(g api.Grant, _ bool) { grants = append(grants, g) })
	return grants, err
}

// Revoke removes one grant of a session, or with the id "all" every one.
func (m *Manager) Revoke(sessionID, grantID string) error {
	if grantID == "all" {
		return m.Store.Commit(deleteGrants.With(sessionID))
	}
	err := m.Store.Commit(deleteGrant.With(sessionID, grantID).MustChangeRow())
	if errors.Is(err, store.ErrNoRow) {
		return api.Errorf(api.NotFound, "session %s has no grant %s", sessionID, strict.Quote(grantID))
	}
	return err
}
