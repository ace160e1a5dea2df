// Package answer carries a person's decision to the daemon, in the same way
// from a command, a prompt or the terminal view.
package answer

import (
	"context"
	"errors"

	"reeve/schema/api"
	"reeve/sdk/client"
)

// The words of replies that the API has no constant for.
const (
	Approve = "approve"
	Reject  = "reject"
)

// Reply is a person's answer to a request of any kind.
type Reply struct {
	// Word is the decision. For questions it is empty, or Reject to dismiss them.
	Word    string
	Message string
	// Markdown and Destination go with a plan.
	Markdown, Destination string
	Answers               [][]string
}

// Send gives the reply to a request.
func (r Reply) Send(ctx context.Context, c *client.Client, to api.Request) (err error) {
	switch to.Kind {
	case api.RequestPermission:
		return c.ReplyToPermission(ctx, to.ID, api.PermissionReply{Reply: r.Word, Message: r.Message})
	case api.RequestQuestion:
		if r.Word == Reject {
			return c.RejectQuestion(ctx, to.ID)
		}
		return c.ReplyToQuestion(ctx, to.ID, r.Answers)
	case api.RequestPlanReview:
		return c.ReplyToPlanReview(ctx, to.ID, api.ReviewReply{Action: r.Word, Markdown: r.Markdown, Comments: r.Message, Destination: r.Destination})
	default:
		decide := c.RejectWorkflowTask
		if r.Word == Approve {
			decide = c.ApproveWorkflowTask
		}
		_, err = decide(ctx, api.TaskRequest{RunID: to.RunID, TaskControl: api.TaskControl{TaskID: to.TaskID, Why: api.Why{Reason: r.Message}}})
		return err
	}
}

// TooLate reports whether a reply was refused because its request had closed.
func TooLate(err error) bool {
	return client.Is(err, api.NotFound) || client.Is(err, api.Conflict) || client.Is(err, api.InvalidTransition)
}

// Open returns what waits for a person in the client's project, oldest first.
func Open(ctx context.Context, c *client.Client) ([]api.Request, error) {
	open, err := c.PendingInteractions(ctx, "", "")
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || refusal.Name != api.ListTooLarge {
		return open, err
	}
	for _, id := range refusal.Data.IDs {
		if request, err := c.Interaction(ctx, id); err == nil {
			open = append(open, request)
		} else if !client.Is(err, api.NotFound) {
			return nil, err
		}
	}
	return open, nil
}
