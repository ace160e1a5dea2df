package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"reeve/sdk/proto"
)

// NewClient returns the provider at the other end of conn. Each of its errors is
// an *Error, or the cause of a context that has ended.
func NewClient(conn grpc.ClientConnInterface) Provider {
	return client{proto.NewProviderClient(conn)}
}

type client struct{ remote proto.ProviderClient }

func (c client) Describe(ctx context.Context) (Description, error) {
	description, err := c.remote.Describe(ctx, &proto.DescribeRequest{})
	if err != nil {
		return Description{}, callError(ctx, err)
	}
	return toDescription(description), nil
}

// maxEventBytes leaves a reply room for its encoding. gRPC refuses a larger event by
// its header, before it holds any of it.
const maxEventBytes = MaxReplyBytes + 1<<20

func (c client) Complete(ctx context.Context, request Request, emit func(Delta)) (Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.remote.Complete(ctx, fromRequest(request), grpc.MaxCallRecvMsgSize(maxEventBytes))
	if err != nil {
		return Reply{}, callError(ctx, err)
	}
	for streamed := 0; ; {
		event, err := stream.Recv()
		if isOversized(err) {
			return Reply{}, replyTooLarge()
		} else if err != nil {
			return Reply{}, callError(ctx, err)
		}
		switch event := event.GetEvent().(type) {
		case *proto.ModelEvent_Delta:
			delta := Delta{Text: event.Delta.GetText(), Reasoning: event.Delta.GetReasoning()}
			if streamed += len(delta.Text) + len(delta.Reasoning); streamed > MaxReplyBytes {
				return Reply{}, replyTooLarge()
			}
			emit(delta)
		case *proto.ModelEvent_Failure:
			return Reply{}, toError(event.Failure)
		case *proto.ModelEvent_Reply:
			if reply := toReply(event.Reply); reply.size() <= MaxReplyBytes {
				return reply, nil
			}
			return Reply{}, replyTooLarge()
		}
	}
}

func (r Reply) size() int {
	size := len(r.Message.Text) + len(r.Message.Reasoning) + len(r.Message.Opaque)
	for _, call := range r.Message.ToolCalls {
		size += len(call.ID) + len(call.Name) + len(call.Arguments)
	}
	return size
}

// isOversized reports whether gRPC refused an event. It has the same code for a plugin
// that refuses a large request, so the limit that it names tells the two apart.
func isOversized(err error) bool {
	return status.Code(err) == codes.ResourceExhausted && strings.Contains(err.Error(), strconv.Itoa(maxEventBytes))
}

func replyTooLarge() error {
	return &Error{Kind: BadRequest, Message: fmt.Sprintf("the reply is larger than the limit of %d MiB", MaxReplyBytes>>20)}
}

// callError classifies a failure of the gRPC call itself.
func callError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, io.EOF) {
		return &Error{Kind: ConnectionLost, Message: "the plugin ended the call without a reply"}
	}
	failure := status.Convert(err)
	if code := failure.Code(); code == codes.Unavailable || code == codes.Canceled {
		return &Error{Kind: ConnectionLost, Message: "the plugin stopped during the call: " + failure.Message()}
	}
	return &Error{Kind: BadRequest, Message: failure.Message()}
}
