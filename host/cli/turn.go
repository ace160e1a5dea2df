package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// turn shows one turn of a standalone session, with the tool calls of its sub-agents.
type turn struct {
	desk
	root api.Session
	// unsent is the prompt, until the daemon has taken it.
	unsent *api.Prompt
	// first is the id of the turn's first message, once that is known.
	first string
	// noticed is the id of the last message whose notice was shown. Ids sort by time.
	noticed string

	answer answerText
	tools  view.Tools
	// sharesScreen is set if the answer and the log go to a terminal, where one must not run into the other.
	sharesScreen bool
	afterTools   bool // the last thing shown was a tool call

	ended   bool
	failure *api.MessageError
}

func newTurn(d desk, prompt *api.Prompt) *turn {
	t := &turn{desk: d, unsent: prompt, tools: view.Tools{}}
	t.beforeTalk = func() { t.breakLine(); t.afterTools = false }
	t.answer = answerText{drafts: map[string]*draft{}, restarted: func() { t.note("the reply begins again; the text above it is void") }, beforeText: func() {
		if t.afterTools && t.sharesScreen {
			t.log.Line()
		}
		t.afterTools = false
	}}
	return t
}

func (t *turn) follow(ctx context.Context) error {
	defer t.answer.endLine()
	return t.attend(ctx, "", t)
}

// breakLine makes room for a line of the log. An answer that goes elsewhere is left as it is.
func (t *turn) breakLine() {
	if t.sharesScreen {
		t.answer.endLine()
	}
}

// inFamily reports whether a session is the turn's own or one of its sub-agents.
func (t *turn) inFamily(ctx context.Context, id string) (bool, error) {
	for id != "" && id != t.root.ID {
		s, err := t.session(ctx, id)
		if err != nil {
			return false, err
		}
		id = s.ParentID
	}
	return id != "", nil
}

func (t *turn) owns(ctx context.Context, request api.Request) (bool, error) {
	if request.RunID != "" {
		return false, nil
	}
	return t.inFamily(ctx, request.SessionID)
}

// refresh sends the prompt once the stream is open, so that no delta is missed.
// Later it shows what the stream may have left out.
func (t *turn) refresh(ctx context.Context) (done bool, err error) {
	if t.unsent != nil {
		return false, t.send(ctx)
	}
	t.whenFree(t.answer.gap)
	// The status comes first: the messages of a session that was idle are complete.
	now, err := t.client.GetSession(ctx, t.root.ID)
	if err != nil {
		return false, err
	}
	messages, err := t.client.Messages(ctx, t.root.ID, 0)
	if err != nil {
		return false, err
	}
	start := 0
	for i, message := range messages {
		if message.Info.ID == t.first || t.first == "" && message.Info.Role == "user" {
			start = i
		}
	}
	for _, message := range messages[start:] {
		t.takeInfo(message.Info)
		for _, part := range message.Parts {
			t.takePart(t.root, part)
		}
	}
	t.ended = now.Status.Type == api.StatusIdle
	return t.ended, nil
}

func (t *turn) send(ctx context.Context) error {
	err := t.client.PromptAsync(ctx, t.root.ID, *t.unsent)
	switch {
	case client.Is(err, api.Conflict):
		return errors.New("the latest session is still in a turn\nFollow that with `reeve ask --continue`, and no prompt")
	case client.Unavailable(err):
		// It may have been stored, so it must not be sent again as other calls are.
		return errors.New("lost the daemon while sending the prompt")
	case err == nil:
		t.unsent = nil
	}
	return err
}

var turnFrames = []string{api.FramePartDelta, api.FramePartUpdated, api.FrameMessageUpdated, api.FrameSessionStatus, api.FrameSessionIdle}

func (t *turn) handle(ctx context.Context, frame api.Frame) (done bool, err error) {
	if !slices.Contains(turnFrames, frame.Type) {
		return false, nil
	}
	activity, err := properties[api.ActivityFrame](frame)
	switch {
	case err != nil:
		return false, err
	case activity.SessionID != t.root.ID:
		return false, t.handleOther(ctx, activity)
	case frame.Type == api.FrameSessionIdle:
		t.ended = t.first != "" // else it is the end of the turn before
	case activity.Info != nil:
		t.takeInfo(*activity.Info)
	case activity.Part != nil:
		t.takePart(t.root, *activity.Part)
	case activity.PartType == "text":
		t.whenFree(func() { t.answer.delta(activity.MessageID, activity.Delta) })
	case activity.Status != nil && activity.Status.Type == api.StatusRetry:
		t.whenFree(func() {
			t.answer.void()
			t.breakLine()
			t.note(fmt.Sprintf("trying the model again: %s", activity.Status.Message))
		})
	}
	return t.ended, nil
}

// handleOther shows the tool calls of sub-agents.
func (t *turn) handleOther(ctx context.Context, activity api.ActivityFrame) error {
	if activity.Part == nil || activity.Part.State == nil {
		return nil
	}
	own, err := t.inFamily(ctx, activity.SessionID)
	if own {
		t.takePart(t.sessions[activity.SessionID], *activity.Part)
	}
	return err
}

func (t *turn) takeInfo(info api.MessageInfo) {
	isPrompt := info.Role == "user"
	if t.failure = info.Error; isPrompt && t.first == "" {
		t.first = info.ID
	}
	if info.Notice != "" && t.first != "" && info.ID > t.noticed {
		t.noticed = info.ID
		t.whenFree(func() { t.breakLine(); t.note(info.Notice) })
	}
	if isPrompt || info.Summary {
		t.whenFree(func() { t.answer.ignore(info.ID) })
	}
}

func (t *turn) takePart(caller api.Session, part api.Part) {
	if t.first == "" {
		return
	}
	t.whenFree(func() {
		switch {
		case part.Type == "text":
			t.answer.whole(part.MessageID, part.Text)
		case part.State != nil && t.tools.News(part):
			t.breakLine()
			t.tools.Show(t.log, "  · ", caller, part)
			t.afterTools = true
		}
	})
}

func (t *turn) unattended(context.Context) (bool, error) { return len(t.open) > 0, nil }

// away gives up if the daemon was stopped, since no turn outlives that.
func (t *turn) away(ctx context.Context) error {
	t.breakLine()
	c, err := t.reconnect(ctx)
	if err != nil {
		return fmt.Errorf("the turn was cut off: %w", err)
	}
	c.Close()
	return nil
}

func (t *turn) interrupted(ctx context.Context, _ os.Signal) (done bool, err error) {
	if t.unsent != nil {
		return true, errors.New("interrupted before the prompt was sent")
	}
	if !t.withdraw("") && t.person != nil {
		t.breakLine()
		t.log.Line() // after the ^C
	}
	if err := t.client.AbortSession(ctx, t.root.ID); err != nil {
		return true, fmt.Errorf("the turn was not aborted: %w", err)
	}
	_, err = t.refresh(ctx)
	return true, err
}
