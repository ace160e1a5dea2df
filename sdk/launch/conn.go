package launch

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Conn returns the connection to the plugin. A call that the process's end cuts
// off fails as Unavailable, with a message that says how it ended.
func (p *Process) Conn() grpc.ClientConnInterface { return explainedConn{p} }

type explainedConn struct{ process *Process }

func (c explainedConn) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	return c.process.cutOff(ctx, c.process.conn.Invoke(ctx, method, request, reply, options...))
}

func (c explainedConn) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := c.process.conn.NewStream(ctx, desc, method, options...)
	if err != nil {
		return nil, c.process.cutOff(ctx, err)
	}
	return &explainedStream{stream, c.process, ctx}, nil
}

// explainedStream leaves SendMsg alone, since gRPC reports a broken stream through RecvMsg.
type explainedStream struct {
	grpc.ClientStream
	process *Process
	caller  context.Context
}

func (s *explainedStream) RecvMsg(message any) error {
	return s.process.cutOff(s.caller, s.ClientStream.RecvMsg(message))
}

// cutOff puts the end of the process in place of the broken connection that followed from it.
func (p *Process) cutOff(ctx context.Context, err error) error {
	if code := status.Code(err); code != codes.Unavailable && code != codes.Canceled || ctx.Err() != nil || !p.Lost() {
		return err
	}
	if p.froze.Load() {
		return status.Errorf(codes.Unavailable, "it froze, and was killed after %s with no answer to a health check", pingTimeout)
	}
	select {
	case <-p.child.gone:
		return status.Errorf(codes.Unavailable, "its process ended (%s)", p.child.cmd.ProcessState)
	case <-ctx.Done():
	case <-time.After(exitGrace):
	}
	return err
}
