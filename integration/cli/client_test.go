package cli_test

import (
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// The calls that no command of the CLI makes.
func TestTheGoClientSupervisesASession(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	c, ctx := client.New(client.Options{URL: h.URL, Token: h.Token}), t.Context()
	defer c.Close()
	stream := h.Events("")
	script := h.Model.Script(mockmodel.Bash("touch a"), twoQuestions(), planReview(), mockmodel.Say("done"))
	session, err := c.CreateSession(ctx, api.CreateSessionRequest{})
	harness.Must(t, err)
	harness.Must(t, c.PromptAsync(ctx, session.ID, client.TextPrompt(script.Marker+" \xff")))

	stream.UntilType(api.FrameRequest)
	permissions, err := c.PendingPermissions(ctx)
	harness.Must(t, err)
	request, err := c.Interaction(ctx, permissions[0].ID)
	harness.Must(t, err)
	harness.Must(t, c.ReplyToPermission(ctx, request.ID, api.PermissionReply{Reply: api.ReplyAlways}))

	stream.UntilType(api.FrameRequest)
	grants, err := c.Grants(ctx, session.ID)
	harness.Must(t, err)
	harness.Equal(t, grants[0].Pattern, "touch *")
	harness.Must(t, c.RevokeGrant(ctx, session.ID, grants[0].ID))
	statuses, err := c.SessionStatuses(ctx)
	harness.Must(t, err)
	harness.Equal(t, statuses[session.ID].Type, api.StatusBusy)
	questions, err := c.PendingQuestions(ctx)
	harness.Must(t, err)
	harness.Must(t, c.RejectQuestion(ctx, questions[0].ID))

	stream.UntilType(api.FrameRequest)
	reviews, err := c.PendingPlanReviews(ctx)
	harness.Must(t, err)
	saved, err := c.ReviewPlan(ctx, api.ReviewRequest{SessionID: session.ID, RequestID: reviews[0].ID, Reply: api.ReviewReply{Action: api.ActionAccept}})
	harness.Must(t, err)
	page, err := c.PlanReviews(ctx, api.ReviewQuery{SessionID: session.ID})
	harness.Must(t, err)
	harness.Equal(t, page.Items, []api.SavedReview{saved})

	stream.UntilType(api.FrameSessionIdle)
	last, err := c.Prompt(ctx, session.ID, client.TextPrompt("again"))
	harness.Must(t, err)
	messages, err := c.Messages(ctx, session.ID, 1)
	harness.Must(t, err)
	harness.Equal(t, messages, []api.Message{last})
}
