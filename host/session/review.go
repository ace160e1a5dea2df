package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/host/inbox"
	"reeve/host/ledger"
	"reeve/host/policy"
	"reeve/host/store"
	"reeve/host/tools"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
	"reeve/sdk/engine"
)

const planAgent = "plan"

const (
	upsertReview store.Statement = `INSERT INTO plan_reviews (id, session_id, open, data) VALUES (?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET open = excluded.open, data = excluded.data`
	selectReviews     store.Statement = `SELECT number, data FROM plan_reviews WHERE session_id = ? AND number < ? ORDER BY number DESC`
	selectReview      store.Statement = `SELECT number, data FROM plan_reviews WHERE id = ?`
	selectOpenReviews store.Statement = `SELECT number, data FROM plan_reviews WHERE open`
)

var reviewTool = tools.Tool{
	Name: "plan_review",
	Description: "Show the user a plan and wait for their decision. From then on you cannot change the workspace, " +
		"until they tell you to implement it. Leave out markdown to show the latest plan again.",
	Schema: `{"type":"object","properties":{"markdown":{"type":"string","description":"The whole plan, up to 30000 characters"},"title":{"type":"string"},` +
		`"phase":{"type":"string","enum":["plan","implement"],"description":"plan if the user wants only a plan (default implement)"}}}`,
	Plan: func(r *tools.Request) (tools.Work, error) {
		var args struct {
			Markdown string `json:"markdown,omitzero" maxLength:"30000" nullable:"true"`
			Title    string `json:"title,omitzero" maxLength:"256" nullable:"true"`
			Phase    string `json:"phase,omitzero" enum:"plan,implement" nullable:"true"`
		}
		err := r.Decode(&args)
		return tools.Work{Title: cmp.Or(args.Title, "Review a plan"), Run: func(ctx context.Context, _ policy.Decision) (tools.Result, error) {
			return tools.Result{}, invocationOf(ctx).review(ctx, api.Review{Title: args.Title, Markdown: args.Markdown, Phase: args.Phase})
		}}, err
	},
}

// review waits for a decision on a plan. Its error is the tool's.
func (c *invocation) review(ctx context.Context, review api.Review) error {
	if strings.TrimSpace(review.Markdown) == "" {
		earlier, err := c.manager.Reviews(api.ReviewQuery{SessionID: c.ID, Limit: 1})
		if err != nil || len(earlier.Items) == 0 {
			return cmp.Or(err, errors.New("there is no earlier plan to show again: give the plan as markdown"))
		}
		review.Markdown, review.Title = finalPlan(earlier.Items[0]), cmp.Or(review.Title, earlier.Items[0].Title)
	}
	review.ID, review.SessionID, review.Tool = api.NewID("plr_"), c.ID, c.reply().toolRef(c.n)
	cannotWork := !c.standalone || c.Grant == plan.ModePlan || c.Route.Agent != planAgent && c.profile.Permission == plan.ModePlan
	if review.Phase == api.PhasePlan || cannotWork || saysPlanningOnly(review.Markdown) {
		review.Phase = api.PhasePlan
	} else {
		review.Phase, review.Destinations, review.Destination = api.PhaseImplement, c.destinations(), defaultAgent
		if slices.Contains(review.Destinations, c.Config.PlanExitAgent) {
			review.Destination = c.Config.PlanExitAgent
		}
	}
	opened := api.SavedReview{Review: review, State: "open", CreatedAt: now()}
	writes := []store.Write{saveReview(opened)}
	user, isUsers := c.Owner.(*userTurn)
	if isUsers {
		user.record = user.as(c.Route.Agent, true)
		writes = append(writes, user.record.update(true))
	}
	c.Lane.Queue(writes...)

	answer, err := c.wait(ctx, inbox.Ask{
		Request: api.Request{ID: review.ID, Kind: api.RequestPlanReview, Title: cmp.Or(review.Title, "Review a plan"), Detail: review.Markdown, Review: &review},
		Item:    &review, Admit: func(answer *inbox.Answer) error {
			reply := &answer.Review
			reply.Markdown, reply.Comments, reply.Reason = c.clean(reply.Markdown), c.clean(reply.Comments), c.clean(reply.Reason)
			return checkDecision(review, *reply)
		},
	}, func(answer inbox.Answer) ([]store.Write, *result) {
		closed := closeReview(opened, answer.Cause)
		if answer.Cause != api.CauseUser {
			return []store.Write{saveReview(closed)}, nil
		}
		reply := answer.Review
		closed.Actor, closed.Reply = answer.Actor, &reply
		writes := []store.Write{saveReview(closed)}
		if reply.Action == api.ActionApply {
			writes = append(writes, new(user.as(cmp.Or(reply.Destination, review.Destination), false)).update(true))
		}
		return writes, &result{
			Outcome: engine.Ran, Output: tellDecision(closed), Title: cmp.Or(review.Title, "Review a plan"), Metadata: map[string]any{"action": reply.Action},
		}
	})
	if c.interrupted = err; err == nil && answer.Review.Action == api.ActionApply {
		c.become(user, cmp.Or(answer.Review.Destination, review.Destination))
	}
	return nil
}

// become ends plan mode, and goes on with the turn as another profile.
func (s *session) become(user *userTurn, agent string) {
	route, _ := s.manager.promptRoute(agent, named(s.Config.Agents[agent].Model), user.model) // it is a destination, so it resolves
	s.Route.Agent, s.Route.Model, s.Route.Fallbacks = agent, route.Model, route.Fallbacks
	s.profile, s.system.text, user.record = s.Config.Agents[agent], "", user.as(agent, false)
}

// destinations lists the profiles that could implement a plan.
func (s *session) destinations() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Config.Agents)), func(name string) bool {
		profile := s.Config.Agents[name]
		route, err := s.manager.promptRoute(name, named(profile.Model), s.Owner.(*userTurn).model)
		return err != nil || profile.Permission == plan.ModePlan || route.Engine != s.Route.Engine // a turn has one engine
	})
}

// saysPlanningOnly reports whether a plan has a line that forbids implementing it.
func saysPlanningOnly(markdown string) bool {
	for line := range strings.Lines(strings.ToLower(markdown)) {
		line = strings.TrimSpace(markdownMarks.Replace(line))
		switch strings.TrimSpace(strings.TrimPrefix(line, "-")) {
		case "mode: planner", "phase: plan", "implementation: false", "planning-only":
			return true
		}
	}
	return false
}

var markdownMarks = strings.NewReplacer("#", "", "*", "", "_", "", ">", "", "`", "")

func checkDecision(review api.Review, reply api.ReviewReply) error {
	destination := cmp.Or(reply.Destination, review.Destination)
	switch {
	case reply.Action == api.ActionEdit && reply.Markdown == "" && strings.TrimSpace(reply.Comments) == "":
		return api.FieldError("markdown", "the action edit needs markdown or comments")
	case reply.Action != api.ActionApply:
		return nil
	case review.Phase == api.PhasePlan:
		return api.Errorf(api.PlanningOnly, "this review is for planning only: it can be accepted, but not applied")
	case saysPlanningOnly(reply.Markdown):
		return api.Errorf(api.PlanningOnly, "the edited plan has a line that says it is for planning only, so it cannot be applied")
	case !slices.Contains(review.Destinations, destination):
		return api.Errorf(api.InvalidDestination, "the profile %s cannot implement a plan: use one of [%s]", strict.Quote(destination), strings.Join(review.Destinations, ", "))
	}
	return nil
}

var decisions = map[string]string{
	api.ActionApply:  "The user approved the plan. You may now change the workspace: implement the final plan below.",
	api.ActionAccept: "The user agreed to the final plan below. Do not implement it.",
	api.ActionEdit:   "The user wants more planning. Go on from the plan below, and submit it for review again. Do not implement it.",
	api.ActionReject: "The user rejected the plan. Do not implement it.",
	api.ActionClose:  "The user closed the review with no decision. Do not implement the plan.",
}

func tellDecision(review api.SavedReview) string {
	reply := review.Reply
	text := decisions[reply.Action]
	section := func(heading, body string) {
		if strings.TrimSpace(body) != "" {
			text += "\n\n# " + heading + "\n\n" + body
		}
	}
	section("The user's reason", reply.Reason)
	section("The user's comments", reply.Comments)
	if reply.Markdown != "" || reply.Action != api.ActionReject && reply.Action != api.ActionClose {
		section("The final plan", finalPlan(review))
	}
	return text
}

func finalPlan(review api.SavedReview) string {
	if review.Reply != nil && review.Reply.Markdown != "" {
		return review.Reply.Markdown
	}
	return review.Markdown
}

func closeReview(review api.SavedReview, cause api.Cause) api.SavedReview {
	review.State, review.ClosedAt, review.Cause, review.Reply = "closed", now(), cause, &api.ReviewReply{Action: api.ActionClose}
	return review
}

func saveReview(review api.SavedReview) store.Write {
	return upsertReview.With(review.ID, review.SessionID, review.State == "open", []byte(ledger.Encode(&review)))
}

// reviews reads a page of reviews.
func (m *Manager) reviews(limit, maxBytes int, query store.Statement, args ...any) (page api.Page[api.SavedReview, int64], err error) {
	var number, last int64
	var data []byte
	err = m.Store.Each(query, args, []any{&number, &data}, func() error {
		maxBytes -= len(data) + len(",")
		if page.Truncated = last > 0 && len(page.Items) < limit && maxBytes < 0; page.Truncated || len(page.Items) == limit {
			page.NextBefore = last
			return store.ErrStop
		}
		page.Items, last = append(page.Items, api.SavedReview{}), number
		return json.Unmarshal(data, &page.Items[len(page.Items)-1])
	})
	return page, err
}

// Reviews returns a page of a session's plan reviews, newest first. The query's limit is set.
func (m *Manager) Reviews(query api.ReviewQuery) (api.Page[api.SavedReview, int64], error) {
	return m.reviews(query.Limit, api.MaxPageBytes, selectReviews, query.SessionID, cmp.Or(query.Before, math.MaxInt64))
}

// Review returns a plan review that exists.
func (m *Manager) Review(id string) (api.SavedReview, error) {
	page, err := m.reviews(1, math.MaxInt, selectReview, id)
	if err != nil || len(page.Items) == 0 {
		return api.SavedReview{}, cmp.Or[error](err, inbox.ErrNoRequest)
	}
	return page.Items[0], nil
}
