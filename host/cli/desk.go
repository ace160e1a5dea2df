package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/go-json-experiment/json"

	"reeve/host/cli/answer"
	"reeve/host/cli/launch"
	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// interrupts catches Ctrl-C and SIGTERM until release.
func interrupts() (signals <-chan os.Signal, release func()) {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	return caught, func() { signal.Stop(caught) }
}

// subject is what a desk attends to: a run, a turn or the inbox. Where a method
// reports done, the desk closes.
type subject interface {
	// owns reports whether a request is one to put to the person.
	owns(context.Context, api.Request) (bool, error)
	// refresh reads the subject's state, as the stream has begun or has a gap.
	refresh(context.Context) (done bool, err error)
	// handle takes each frame that is not about a request or the stream.
	handle(context.Context, api.Frame) (done bool, err error)
	// unattended is called while no open request is before the person: there is
	// no request or no person, or they have left each one waiting.
	unattended(context.Context) (done bool, err error)
	// away is called each time that the daemon cannot be reached.
	away(context.Context) error
	interrupted(context.Context, os.Signal) (done bool, err error)
}

// desk follows the event stream for a command, and puts the requests that open
// to its person one at a time.
type desk struct {
	*app
	client  *client.Client
	person  *person
	signals <-chan os.Signal

	open     []api.Request   // the subject's, oldest first
	listed   bool            // open has been read
	answered map[string]bool // here, though the stream may not have said so yet
	left     map[string]bool
	sessions map[string]api.Session
	lost     bool // the daemon is away

	// talk is the dialogue on the screen, if any. held is the output that would have broken into it.
	talk *talk
	held []func()
	// beforeTalk, if set, ends a line that the subject has left open.
	beforeTalk func()
}

// talk is a dialogue under way.
type talk struct {
	requestID string
	cancel    context.CancelFunc
	ended     chan error
}

// update is one item of the event stream.
type update struct {
	frame api.Frame
	err   error
}

// attend follows the stream of a run, or of the project if runID is empty, until s is done.
func (d *desk) attend(ctx context.Context, runID string, s subject) error {
	d.answered, d.left, d.sessions = map[string]bool{}, map[string]bool{}, map[string]api.Session{}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer d.withdraw("")
	updates := make(chan update)
	go func() {
		for frame, err := range d.client.Events(ctx, runID) {
			select {
			case updates <- update{frame, err}:
			case <-ctx.Done():
				return
			}
		}
	}()

	for {
		var done bool
		var err error
		var ended chan error
		if d.talk != nil {
			ended = d.talk.ended
		}
		select {
		case next := <-updates:
			if err = next.err; err == nil {
				done, err = d.take(ctx, s, next.frame)
			}
		case outcome := <-ended:
			err = d.endTalk(outcome, "")
		case caught := <-d.signals:
			if caught == os.Interrupt && d.person != nil && d.person.editing.Load() {
				continue
			}
			if done, err = s.interrupted(ctx, caught); done {
				return err
			}
		}
		if !done && err == nil && d.listed && !d.lost && !d.askNext(ctx) {
			done, err = s.unattended(ctx)
		}
		if client.Unavailable(err) {
			done, err = false, d.awaitDaemon(ctx, s)
		}
		if done || err != nil {
			return err
		}
	}
}

// take keeps the open requests in step with the stream, so that each is put to
// the person after all that led to it.
func (d *desk) take(ctx context.Context, s subject, frame api.Frame) (done bool, err error) {
	switch frame.Type {
	case api.FrameConnected, api.FrameResync:
		requests, err := answer.Open(ctx, d.client)
		if err != nil {
			return false, err
		}
		if d.lost { // said only now, since the frame may be the last of a daemon that has gone
			d.note("the daemon is back")
			d.lost = false
		}
		d.open, d.listed = nil, true
		if err := d.admit(ctx, s, requests...); err != nil {
			return false, err
		}
		if d.talk != nil && d.find(d.talk.requestID) < 0 {
			d.withdraw("It no longer waits.")
		}
		return s.refresh(ctx)
	case api.FrameRequest:
		request, err := properties[api.Request](frame)
		if err != nil {
			return false, err
		}
		return false, d.admit(ctx, s, request)
	case api.FrameRequestClosed:
		closed, err := properties[api.RequestClosed](frame)
		d.drop(closed.RequestID)
		if d.talk != nil && d.talk.requestID == closed.RequestID {
			why := "It no longer waits."
			if closed.Cause == api.CauseUser {
				why = "Answered elsewhere."
			}
			d.withdraw(why)
		}
		return false, err
	case api.FrameSessionCreated:
		created, err := properties[api.SessionFrame](frame)
		d.sessions[created.SessionID] = created.Info
		return false, err
	}
	return s.handle(ctx, frame)
}

func properties[T any](frame api.Frame) (value T, err error) {
	if err = json.Unmarshal(frame.Properties, &value); err != nil {
		err = fmt.Errorf("read a %s frame: %w", frame.Type, err)
	}
	return value, err
}

func (d *desk) find(id string) int {
	return slices.IndexFunc(d.open, func(r api.Request) bool { return r.ID == id })
}

func (d *desk) drop(id string) {
	d.open = slices.DeleteFunc(d.open, func(r api.Request) bool { return r.ID == id })
}

func (d *desk) admit(ctx context.Context, s subject, requests ...api.Request) error {
	for _, request := range requests {
		owned, err := s.owns(ctx, request)
		if err != nil {
			return err
		}
		if owned && !d.answered[request.ID] && d.find(request.ID) < 0 {
			d.open = append(d.open, request)
		}
	}
	return nil
}

// session returns what is fixed about a session: whose it is. It is zero for one that is gone.
func (d *desk) session(ctx context.Context, id string) (api.Session, error) {
	found, known := d.sessions[id]
	if known || id == "" {
		return found, nil
	}
	found, err := d.client.GetSession(ctx, id)
	if err != nil && !client.Is(err, api.NotFound) {
		return found, err
	}
	d.sessions[id] = found
	return found, nil
}

// askNext begins a dialogue if there is call for one, and reports whether one is under way.
func (d *desk) askNext(ctx context.Context) bool {
	i := slices.IndexFunc(d.open, func(r api.Request) bool { return !d.left[r.ID] })
	if d.talk != nil || d.person == nil || i < 0 {
		return d.talk != nil
	}
	request := d.open[i]
	asker, _ := d.session(ctx, request.SessionID) // only for its name, which the request can do without
	if d.beforeTalk != nil {
		d.beforeTalk()
	}
	ctx, cancel := context.WithCancel(ctx)
	t := &talk{requestID: request.ID, cancel: cancel, ended: make(chan error, 1)}
	d.talk = t
	go func() {
		t.ended <- (&dialogue{app: d.app, client: d.client, person: d.person, request: request, from: view.Asker(request, asker)}).hold(ctx)
	}()
	return true
}

// withdraw ends the dialogue, if there is one. why is shown if that cuts it short.
func (d *desk) withdraw(why string) (wasOpen bool) {
	if d.talk == nil {
		return false
	}
	d.talk.cancel()
	if err := d.endTalk(<-d.talk.ended, why); err != nil {
		d.note("your answer was not taken: " + err.Error())
	}
	return true
}

// endTalk takes a dialogue's outcome, and shows what it held up.
func (d *desk) endTalk(outcome error, why string) (err error) {
	id := d.talk.requestID
	d.talk.cancel()
	d.talk = nil
	switch {
	case answer.TooLate(outcome):
		d.note("your answer came too late, and changed nothing")
		fallthrough
	case outcome == nil:
		d.answered[id] = true
		d.drop(id)
	case errors.Is(outcome, context.Canceled):
		d.log.Block(0, term.Dim.Of(why))
	case errors.Is(outcome, errLeft):
		d.left[id] = true
	default:
		err = outcome
	}
	if !d.left[id] || len(d.held) > 0 {
		d.log.Line()
	}
	for _, show := range d.held {
		show()
	}
	d.held = nil
	return err
}

// whenFree calls show now or, during a dialogue, after it.
func (d *desk) whenFree(show func()) {
	if d.talk != nil {
		d.held = append(d.held, show)
	} else {
		show()
	}
}

// awaitDaemon replaces a daemon that crashed, and leaves one that a person stopped for them to start.
func (d *desk) awaitDaemon(ctx context.Context, s subject) error {
	d.withdraw("")
	if err := s.away(ctx); err != nil {
		return err
	}
	if d.lost = true; !launch.Crashed(d.home) {
		return nil
	}
	_, err := d.connect(ctx)
	return err
}
