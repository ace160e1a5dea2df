package feed

import (
	"bufio"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"reeve/schema/api"
)

var project = Topic{ProjectID: "p"}

// take parses what has piled up for r, and checks the form of each frame.
func take(t rapid.TB, r *Reader) []api.Frame {
	t.Helper()
	var frames []api.Frame
	for _, taken := range r.Take() {
		var written strings.Builder
		w := bufio.NewWriter(&written)
		if taken.Send(w); w.Flush() != nil || written.Len() != taken.size() {
			t.Fatalf("a frame of %d bytes was written as %d", taken.size(), written.Len())
		}
		text := written.String()
		var frame api.Frame
		head, data, _ := strings.Cut(text, "data: ")
		if err := json.Unmarshal([]byte(data), &frame); err != nil || !strings.HasSuffix(data, "}\n\n") {
			t.Fatalf("frame %q: %v", text, err)
		}
		if want := "id: " + frame.ID + "\n"; frame.ID != "" && head != want || frame.ID == "" && head != "" {
			t.Fatalf("frame %q has the wrong id line", text)
		}
		frames = append(frames, frame)
	}
	return frames
}

func types(frames []api.Frame) []string {
	var all []string
	for _, frame := range frames {
		all = append(all, frame.Type)
	}
	return all
}

func frameOfSize(bytes int) Frame {
	return Frame{ProjectID: "p", Type: "t", Properties: []byte(`{"pad":"` + strings.Repeat("x", bytes) + `"}`)}
}

func isDone(r *Reader) bool {
	select {
	case <-r.Done():
		return true
	default:
		return false
	}
}

func TestReaderThatReconnectsGetsEachFrameOfItsTopicOnce(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		hub := New()
		topic := Topic{"p", rapid.SampledFrom([]string{"", "r"}).Draw(t, "run")}
		reader := hub.Subscribe(topic, "")
		hub.Publish(Frame{ProjectID: "p", RunID: "r", Type: "first", Properties: []byte("{}")})
		lastID := take(t, reader)[1].ID
		var got, want []string
		read := func() {
			for _, frame := range take(t, reader) {
				if frame.Type != api.FrameConnected {
					got, lastID = append(got, frame.Type), frame.ID
				}
			}
		}
		for i, step := range rapid.SliceOf(rapid.SampledFrom([]string{"p/r", "p/s", "p/", "q/r", "read", "reconnect"})).Draw(t, "steps") {
			switch projectID, runID, _ := strings.Cut(step, "/"); step {
			case "read":
				read()
			case "reconnect":
				reader.Close()
				reader = hub.Subscribe(topic, lastID)
			default:
				name := fmt.Sprint("frame", i)
				hub.Publish(Frame{ProjectID: projectID, RunID: runID, Type: name, Properties: []byte("{}")})
				if projectID == "p" && (topic.RunID == "" || topic.RunID == runID) {
					want = append(want, name)
				}
			}
		}
		if read(); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestReplayEndsAtItsBounds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ fit, bytes int }{"frames": {MaxReplayFrames, 0}, "bytes": {3, MaxReplayBytes / 4}} {
		hub := New()
		reader := hub.Subscribe(project, "")
		hub.Publish(frameOfSize(c.bytes))
		oldest := take(t, reader)[1].ID
		for range c.fit - 1 {
			hub.Publish(frameOfSize(c.bytes))
		}
		if got := take(t, hub.Subscribe(project, oldest)); len(got) != c.fit || got[1].Type != "t" {
			t.Errorf("%s: a full buffer replayed %d frames, want %d", name, len(got), c.fit)
		}
		hub.Publish(frameOfSize(c.bytes))
		if got := types(take(t, hub.Subscribe(project, oldest))); !slices.Equal(got, []string{api.FrameConnected, api.FrameResync}) {
			t.Errorf("%s: past the bound got %d frames, want a resync", name, len(got))
		}
	}
}

func TestForeignIDsGetAResync(t *testing.T) {
	t.Parallel()
	hub, restarted := New(), New()
	reader := hub.Subscribe(project, "")
	hub.Publish(frameOfSize(0))
	restarted.Publish(frameOfSize(0))
	id := take(t, reader)[1].ID
	for name, r := range map[string]*Reader{
		"from before a restart": restarted.Subscribe(project, id),
		"of another project":    hub.Subscribe(Topic{ProjectID: "q"}, id),
		"not sent yet":          hub.Subscribe(project, hub.id(1)),
		"negative":              hub.Subscribe(project, hub.id(-1)),
		"a bare number":         hub.Subscribe(project, "0"),
	} {
		if got := types(take(t, r)); !slices.Equal(got, []string{api.FrameConnected, api.FrameResync}) {
			t.Errorf("an id %s: got %v", name, got)
		}
	}
}

func TestTransientFrameHasNoIDAndIsNotReplayed(t *testing.T) {
	t.Parallel()
	hub := New()
	reader := hub.Subscribe(project, "")
	hub.Publish(frameOfSize(0))
	hub.Publish(Frame{ProjectID: "p", Type: "delta", Properties: []byte("{}"), Transient: true})
	live := take(t, reader)
	if live[2].Type != "delta" || live[2].ID != "" {
		t.Errorf("got %+v", live[2])
	}
	if got := types(take(t, hub.Subscribe(project, live[1].ID))); len(got) != 1 {
		t.Errorf("replayed %v", got)
	}
}

func TestOnlyTheReaderThatFallsBehindIsDropped(t *testing.T) {
	t.Parallel()
	hub := New()
	slow, quick := hub.Subscribe(project, ""), hub.Subscribe(project, "")
	quick.Take()
	const frameBytes = LargeFrameBytes / 2
	for sent := 0; sent < MaxBacklogBytes; sent += frameBytes {
		if isDone(slow) {
			t.Fatalf("dropped %d bytes behind", sent)
		}
		hub.Publish(frameOfSize(frameBytes))
		if got := quick.Take(); len(got) != 1 {
			t.Fatalf("the quick reader got %d frames", len(got))
		}
	}
	if !isDone(slow) || slow.Take() != nil || isDone(quick) {
		t.Errorf("slow done: %v, quick done: %v", isDone(slow), isDone(quick))
	}
}

func TestLargeFramesNeverCostAReaderItsStream(t *testing.T) {
	t.Parallel()
	hub := New()
	reader := hub.Subscribe(project, "")
	large, small := frameOfSize(MaxLargeBacklogBytes/2), frameOfSize(0)
	large.Type = "large"
	for _, step := range []struct {
		sent []Frame
		want string
	}{
		{[]Frame{large, large, large, small}, "server.connected large server.resync t"},
		{[]Frame{small, large}, "t large"},
		{[]Frame{frameOfSize(MaxLargeBacklogBytes), small}, "server.resync t"},
	} {
		for _, frame := range step.sent {
			hub.Publish(frame)
		}
		if got := strings.Join(types(take(t, reader)), " "); got != step.want || isDone(reader) {
			t.Errorf("got %q, want %q; dropped: %v", got, step.want, isDone(reader))
		}
	}
}

func TestSmallFramesOfOneLargeChangeAllArrive(t *testing.T) {
	t.Parallel()
	hub := New()
	reader := hub.Subscribe(project, "")
	const frameBytes = 1 << 10
	burst := slices.Repeat([]Frame{frameOfSize(frameBytes)}, 2*MaxBacklogBytes/frameBytes)
	hub.Publish(burst...)
	if got := len(reader.Take()); got != 1+len(burst) || isDone(reader) {
		t.Errorf("got %d frames of %d; dropped: %v", got, 1+len(burst), isDone(reader))
	}
}

func TestCloseEndsStreamsAndKeepsTheirBacklog(t *testing.T) {
	t.Parallel()
	hub := New()
	reader := hub.Subscribe(project, "")
	hub.Publish(frameOfSize(0))
	hub.Close()
	if !isDone(reader) || len(reader.Take()) != 2 || !isDone(hub.Subscribe(project, "")) {
		t.Error("a stream outlived the hub or lost a frame")
	}
}
