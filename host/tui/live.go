package tui

import (
	"context"
	"errors"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/go-json-experiment/json"

	"reeve/schema/api"
	"reeve/sdk/client"
)

const (
	// maxBatch is the most frames that are taken between two drawings.
	maxBatch = 512
	// The waits between tries to connect double from the first to the last.
	firstRetry, lastRetry = 50 * time.Millisecond, time.Second
	// readGap is the least time between two reads of one thing, so that a busy run is not slowed by being watched.
	readGap = 40 * time.Millisecond
)

// news is a frame, or the loss of the stream.
type news struct {
	client *client.Client
	frame  frame
	err    error
}

// frame has the properties of all the frames that the view acts on.
type frame struct {
	kind string
	api.RunFrame
	api.ActivityFrame
}

func decode(raw api.Frame) (f frame, err error) {
	switch f.kind = raw.Type; {
	case strings.HasPrefix(f.kind, "workflow."):
		err = json.Unmarshal(raw.Properties, &f.RunFrame)
	case strings.HasPrefix(f.kind, "message."), f.kind == api.FrameSessionStatus:
		err = json.Unmarshal(raw.Properties, &f.ActivityFrame)
	}
	return f, err
}

// fresh reports whether anything at all may have changed before this frame.
func (f frame) fresh() bool { return f.kind == api.FrameConnected || f.kind == api.FrameResync }

// listen sends the project's frames until ctx ends, through any number of connections.
func listen(ctx context.Context, connect func(context.Context) (*client.Client, error), to chan<- news, registered <-chan struct{}) {
	send := func(n news) {
		select {
		case to <- n:
		case <-ctx.Done():
		}
	}
	wait := firstRetry
	follow := func() error {
		c, err := connect(ctx)
		if err != nil {
			return err
		}
		defer c.Close()
		for raw, err := range c.Events(ctx, "") {
			if err != nil {
				return err
			}
			f, err := decode(raw)
			if err != nil {
				return err
			}
			wait = firstRetry
			send(news{client: c, frame: f})
		}
		return ctx.Err()
	}
	for ctx.Err() == nil {
		err := follow()
		send(news{err: err})
		var retry <-chan time.Time
		if !errors.Is(err, ErrNoProject) {
			retry = time.After(wait)
		}
		select {
		case <-retry:
			wait = min(2*wait, lastRetry)
		case <-registered:
		case <-ctx.Done():
		}
	}
}

// adopt makes the folder a project. The listener is woken even if that fails, since it replaces a daemon that crashed.
func (m *model) adopt() {
	m.start(func() tea.Msg {
		err := m.register(m.ctx)
		select {
		case m.registered <- struct{}{}:
		default:
		}
		return step(func() { m.failure = err })
	})
}

func (m *model) awaitNews() {
	m.start(func() tea.Msg {
		var batch []news
		for len(batch) == 0 || len(m.news) > 0 && len(batch) < maxBatch {
			select {
			case n := <-m.news:
				batch = append(batch, n)
			case <-m.ctx.Done():
				return nil
			}
		}
		return step(func() {
			for _, n := range batch {
				if m.offline = n.err; n.err == nil {
					m.client = n.client
					m.hear(n.frame)
				}
			}
			m.awaitNews()
		})
	})
}

// A job calls the daemon away from the loop, and returns what to do with the answer.
type job func(context.Context, *client.Client) (step, error)

// feed keeps one thing read. However often it is told of a change, one read is
// in flight and one is owed.
type feed struct {
	// plan returns the read that is due now, or nil if there is nothing to read.
	plan       func() job
	busy, owed bool
	err        error
}

func (m *model) reread(f *feed) {
	if f.owed = f.busy; f.busy || m.client == nil {
		return
	}
	read, c := f.plan(), m.client
	if read == nil {
		return
	}
	f.busy = true
	m.start(func() tea.Msg {
		began := time.Now()
		apply, err := read(m.ctx, c)
		took := time.Since(began)
		return step(func() {
			// A lost daemon is the header's to show, and its return reads everything.
			if f.err = nil; err == nil {
				apply()
			} else if !client.Unavailable(err) {
				f.err = err
			}
			m.after(min(max(took, readGap), time.Second), func() {
				if f.busy = false; f.owed {
					m.reread(f)
				}
			})
		})
	})
}

// call makes a change on the person's behalf, and gives then the outcome. It shows a failure.
func (m *model) call(change func(context.Context, *client.Client) error, then func(error)) {
	c := m.client
	m.start(func() tea.Msg {
		err := client.ErrUnreachable
		if c != nil {
			err = change(m.ctx, c)
		}
		return step(func() {
			if m.failure = err; client.Unavailable(err) {
				m.failure = errors.New("the daemon did not answer; look again once it is back")
			}
			then(err)
		})
	})
}
