package http_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// rawStream is an event stream that is read only when the test asks.
type rawStream struct {
	t      *testing.T
	header http.Header
	*bufio.Reader
}

func openRaw(t *testing.T, c *harness.Client) rawStream {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	answer := c.Open(c.Request(http.MethodGet, "/event", nil).WithContext(ctx)) //nolint:bodyclose // the cancel closes it
	t.Cleanup(cancel)
	return rawStream{t, answer.Header, bufio.NewReader(answer.Body)}
}

// frame returns the lines up to the next blank one.
func (s rawStream) frame() (text string) {
	s.t.Helper()
	for {
		line, err := s.ReadString('\n')
		if harness.Must(s.t, err); line == "\n" {
			return text
		}
		text += line
	}
}

func data(frames []harness.Frame, path string) []string {
	all := []string{}
	for _, frame := range frames {
		all = append(all, frame.Data.Get(path).Raw)
	}
	return all
}

// replayable leaves out the pieces of a reply that is still coming, which are sent only once.
func replayable(frames []harness.Frame) []harness.Frame {
	return slices.DeleteFunc(frames, func(f harness.Frame) bool { return f.Type == api.FramePartDelta })
}

func TestFrameFormat(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	stream := openRaw(t, h.Client)
	harness.Equal(t, stream.header.Get("Content-Type"), "text/event-stream")
	harness.Equal(t, stream.header.Get("Cache-Control"), "no-store")
	stream.frame()
	runID := h.StartRun(waiting().With("name", "two\nlines"))
	frame := stream.frame()
	ids := regexp.MustCompile(`^id: (\S+)\ndata: {"id":"(\S+)","type":"workflow.run.created","properties":{"runID":"` + runID + `","event":{.*}}}\n$`).FindStringSubmatch(frame)
	if ids == nil || ids[1] != ids[2] {
		t.Errorf("the frame is %q", frame)
	}
}

func TestStreamIsTheLedgerOfItsProjectOrRun(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	dir := h.NewRepo("other", harness.Files{"f": ""})
	h.AddProject(dir)
	whole, foreign := h.Events(""), h.WithProject(dir).Events("")
	hold := mockmodel.NewHold()
	script := h.Model.Script(mockmodel.Say("private output").After(hold))
	runID := h.StartRun(harness.Plan(harness.Agent("a", "private prompt "+script.Marker), harness.Check("b", "true", "a")))
	harness.Await(t, hold.Arrived)
	narrow := h.Events(runID)
	h.Run(waiting())
	h.Post("/session/"+h.Post("/session", nil).OK().Str("id")+"/message", M{"parts": []M{{"type": "text", "text": "hello"}}}).OK()
	hold.Release()

	narrow.UntilType(api.EventRunCompleted)
	sessionID := h.GetRun(runID).Task("a").SessionID
	for _, frame := range narrow.Seen {
		if strings.HasPrefix(frame.Type, "workflow.") {
			harness.Equal(t, frame.Get("runID").Str, runID)
		} else {
			harness.Equal(t, frame.Get("sessionID").Str, sessionID)
		}
	}
	whole.UntilType(api.EventRunCompleted)
	h.Kill() // what was sent must be on disk
	foreign.UntilClosed()
	harness.Equal(t, len(foreign.Seen), 0)
	h.Serve()

	own := slices.DeleteFunc(whole.Seen, func(f harness.Frame) bool { return f.Get("runID").Str != runID })
	sent := "[" + strings.Join(data(own, "properties.event"), ",") + "]"
	harness.Equal(t, sent, h.Get("/workflow/"+runID+"/events").OK().Get("@reverse").Raw)
	harness.Equal(t, data(own, "type"), data(own, "properties.event.type"))
	harness.Lacks(t, sent, "private")
	harness.Equal(t, own[0].Get("event.data").Raw, `{"state":"queued","actor":"test"}`)
	harness.Contains(t, sent, `{"state":"working","taskID":"a","attempt":1}`, `{"state":"completed","phaseID":"main"}`, `"state":"completed","terminal":true`, api.EventArtifactCreated)
}

func TestReconnecting(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	live := h.Events("")
	h.Run(oneTask())
	live.UntilType(api.EventRunCompleted)
	lastID := live.Seen[1].ID

	resumed := h.WithHeader("Last-Event-ID", lastID).Events("")
	h.Run(oneTask())
	live.UntilType(api.EventRunCompleted)
	resumed.UntilType(api.EventRunCompleted)
	resumed.UntilType(api.EventRunCompleted)
	harness.Equal(t, data(replayable(resumed.Seen), "@this"), data(replayable(live.Seen[2:]), "@this"))

	const resync = `{"type":"server.resync","properties":{}}`
	harness.Equal(t, h.WithHeader("Last-Event-ID", "evt_none").Events("").Next().Data.Raw, resync)
	h.Restart()
	live.UntilClosed()
	h.Run(oneTask())
	harness.Equal(t, h.WithHeader("Last-Event-ID", lastID).Events("").Next().Data.Raw, resync)
}

func TestReaderThatStopsReadingIsDroppedAndDelaysNobody(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	stuck, quick := openRaw(t, h.Socket), h.Events("")
	const enough = 5 << 20                  // the backlog's limit, and what the socket can hold
	reason := strings.Repeat("\x01", 4<<10) // six bytes each in JSON, and still a small change
	for sent := 0; sent < enough; {
		h.Command(api.CommandWorkflowStop, M{"runID": h.StartRun(waiting()), "reason": reason}).OK()
		sent += len(quick.UntilType(api.EventRunStopped).Data.Raw)
	}
	got, err := io.Copy(io.Discard, stuck)
	if got >= enough || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the reader was not dropped: it got %d bytes, then %v", got, err)
	}
}
