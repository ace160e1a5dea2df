package tui_test

import (
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

const serverSource = `package api

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /orders", s.createOrder)
	mux.HandleFunc("GET /orders/{id}", s.getOrder)
	return s.authenticate(mux)
}
`

const designText = "# Limit requests by API key\n\n1. Add a token bucket in `api/limit.go`, one for each key.\n" +
	"2. Wrap the routes **after** authentication.\n3. Answer 429 with `Retry-After`.\n\n## Risks\n\n- A restart refills every bucket."

// stage is a believable piece of work that stops at each kind of request in turn.
type stage struct {
	*harness.Reeve
	t     *testing.T
	runID string
	// surveying holds the first task in the middle of its work.
	surveying *mockmodel.Hold
}

func spend(turn mockmodel.Turn, text string, input, output int) mockmodel.Turn {
	turn.Text, turn.Usage = text, &mockmodel.Usage{Input: input, Output: output}
	return turn
}

func options(pairs ...string) (all []M) {
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, M{"label": pairs[i], "description": pairs[i+1]})
	}
	return all
}

func newStage(t *testing.T) *stage {
	h := harness.Start(t, harness.Config("prices: {mock/model: {input: 3, output: 15}, mock/auditor: {input: 3, output: 15}}"))
	shop := h.NewRepo("shop-api", harness.Files{"api/server.go": serverSource, "test": "#!/bin/sh\ngrep -rl limitByKey api\n"})
	h.AddProject(shop)
	h.Project, h.Client = shop, h.WithProject(shop)
	s := &stage{Reeve: h, t: t, surveying: mockmodel.NewHold()}
	h.Run(harness.Plan(harness.Check("tidy", "true")).With("name", "nightly-tidy")).Want(api.Completed)
	h.Run(harness.Plan(harness.Check("build", "false")).With("name", "upgrade-go")).Want(api.Failed)

	agent := func(id, title, prompt, after string, turns ...mockmodel.Turn) M {
		task := harness.Agent(id, prompt+" "+h.Model.Script(turns...).Marker).With("title", title)
		if after != "" {
			task = task.With("needs", []string{after})
		}
		return task
	}
	use, say := mockmodel.Use, mockmodel.Turn{}
	read := use("read", M{"filePath": "api/server.go"})
	h.Model.Auditor(mockmodel.Pass("keyed"))
	plan := harness.Plan(
		agent("survey", "Map the request path", "Find where a rate limit belongs.", "",
			spend(read, "I'll start with how requests are routed.", 4200, 90),
			spend(say, "Every route passes through `authenticate`, so the limit belongs just inside it.", 5100, 240).After(s.surveying)).With("mode", "read"),
		agent("design", "Design the limiter", "Design a rate limit for the public API.", "survey",
			spend(use("question", M{"questions": []M{{"header": "Scope", "question": "What should a limit apply to?",
				"options": options("API key", "fair to clients behind one address", "Address", "also covers anonymous calls")}}}), "One choice is yours.", 6400, 180),
			spend(use("plan_review", M{"title": "Rate limit design", "markdown": designText}), "Here is the design.", 7000, 620),
			spend(say, "The design is agreed.", 7900, 40)).With("agent", "plan"),
		M{"kind": "human", "id": "go-ahead", "title": "Start the build?", "prompt": "The design is agreed. Build it on this branch?", "needs": []string{"design"}},
		agent("implement", "Add the middleware", "Build the limiter as designed.", "go-ahead",
			spend(read, "The routes are built in one place.", 9800, 110),
			spend(use("edit", M{"filePath": "api/server.go", "oldString": "\treturn s.authenticate(mux)", "newString": "\tlimited := limitByKey(mux, s.config.Rate)\n\treturn s.authenticate(limited)"}),
				"The limiter needs the caller's key, so it goes **inside** `authenticate`.", 11200, 460),
			spend(say, "Requests are now limited by API key.", 12100, 60)),
		harness.Check("lint", "git diff --check", "implement").With("title", "No stray whitespace"),
	).With("name", "rate-limit").With("phases", []M{
		{"id": "plan", "title": "Plan", "tasks": []string{"survey", "design", "go-ahead"}},
		{"id": "build", "title": "Build", "tasks": []string{"implement", "lint"}},
	}).With("contract", M{
		"criteria": []M{{"id": "wired", "text": "All routes are limited"}, {"id": "keyed", "text": "Each key has its own limit"}},
		"checks":   []M{{"id": "tests", "command": "./test", "covers": []string{"wired"}}},
	})
	s.runID = h.Post("/workflow/start", M{"plan": plan, "permission": "ask"}).OK().Str("run.id")
	harness.Await(t, s.surveying.Arrived)
	return s
}

// decide answers over REST the request that waits.
func (s *stage) decide() {
	switch request := s.AwaitRequest(); request.Kind {
	case api.RequestQuestion:
		s.Post("/question/"+request.ID+"/reply", M{"answers": [][]string{{"API key"}}}).OK()
	case api.RequestPlanReview:
		s.Post("/plan-review/"+request.ID+"/reply", M{"action": "accept"}).OK()
	case api.RequestPermission:
		s.Permit(request.ID, api.ReplyOnce).OK()
	case api.RequestGate:
		s.Post("/workflow/"+s.runID+"/approve-task", M{"taskID": request.TaskID}).OK()
	}
}

// consult leaves a conversation with the memory assistant, and two proposals.
func (s *stage) consult() {
	old := s.Command(api.CommandMemoryAdd, M{"text": "The API has no rate limit.", "categoryID": "architecture"}).OK().Str("id")
	script := s.Model.Script(mockmodel.Say(harness.JSON(s.t, M{"reply": "One note is out of date, and one rule is worth keeping.", "actions": []M{
		{"kind": "edit-memory", "targetID": old, "text": "The API limits requests by key."},
		{"kind": "create-memory", "categoryID": "conventions", "text": "Middleware goes inside authenticate."},
	}})))
	// The marker is sent as context, which is not part of the conversation.
	s.Command(api.CommandMemoryAssistantSend, M{"message": "We are adding rate limits.", "context": M{"pageContext": script.Marker}}).OK()
}
