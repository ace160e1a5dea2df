// Package feed fans committed changes out to the readers of the event stream.
// A frame is encoded once, publishing never waits for a reader, and a reader
// gets each frame of its topic once and in order, or is told that it missed some.
package feed

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"reeve/schema/api"
)

// The bounds of the replay buffer.
const (
	MaxReplayFrames = 10_000
	MaxReplayBytes  = 4 << 20
)

// The bounds of what may pile up for one reader. Large frames are counted apart, since
// their size says nothing of the reader's pace: they never cost it its stream.
const (
	MaxBacklogBytes      = 4 << 20
	LargeFrameBytes      = 64 << 10
	MaxLargeBacklogBytes = 32 << 20
)

// Frame is one change to tell readers of.
type Frame struct {
	ProjectID  string
	RunID      string // empty if it is about no run
	Type       string // a dotted name that needs no escaping
	Properties []byte // a JSON object on one line
	Transient  bool   // it has no id and is never replayed
}

// Topic is what a reader follows: a project, or one run of it.
type Topic struct {
	ProjectID string
	RunID     string
}

// Hub is the frames of one daemon process.
type Hub struct {
	idPrefix string // differs in each process, so ids from before a restart are unknown

	mu          sync.Mutex
	readers     map[Topic]map[*Reader]struct{}
	replay      []sent // oldest first
	replayBytes int
	dropped     int // how many frames have left replay, and so the number of replay[0]
	closed      bool
}

type sent struct {
	topic Topic
	text  Text
}

// New returns a hub with no frames.
func New() *Hub {
	return &Hub{idPrefix: api.NewID("evt_") + "_", readers: map[Topic]map[*Reader]struct{}{}}
}

// Publish sends the frames of one change to their readers, who share the properties:
// those must not be changed afterwards. No reader has a chance to take one frame before
// the next comes, so all count as large if they are so together.
func (h *Hub) Publish(frames ...Frame) {
	together := 0
	for _, f := range frames {
		together += len(f.Properties)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range frames {
		h.publish(f, together > LargeFrameBytes)
	}
}

func (h *Hub) publish(f Frame, large bool) {
	topic := Topic{f.ProjectID, f.RunID}
	var text Text
	if f.Transient {
		text = encode("", f.Type, f.Properties)
	} else {
		text = encode(h.id(h.dropped+len(h.replay)), f.Type, f.Properties)
		h.keep(sent{topic, text})
	}
	h.deliver(topic, text, large)
	if f.RunID != "" {
		h.deliver(Topic{ProjectID: f.ProjectID}, text, large)
	}
}

// Followed reports whether anyone would receive a frame of a project and run.
func (h *Hub) Followed(projectID, runID string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.readers[Topic{projectID, runID}])+len(h.readers[Topic{ProjectID: projectID}]) > 0
}

// Close ends every stream. Readers can still take what was published before.
func (h *Hub) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	for _, readers := range h.readers {
		for r := range readers {
			h.remove(r)
		}
	}
}

// Notice returns the text of a frame that a stream sends about itself.
func Notice(frameType string) Text { return encode("", frameType, []byte("{}")) }

func (h *Hub) id(number int) string { return fmt.Sprintf("%s%012d", h.idPrefix, number) }

// after returns the kept frames that follow the project's frame with the given id.
func (h *Hub) after(projectID, id string) (later []sent, known bool) {
	number, err := strconv.Atoi(strings.TrimPrefix(id, h.idPrefix))
	if err != nil || h.id(number) != id || number < h.dropped {
		return nil, false
	}
	index := number - h.dropped
	if index >= len(h.replay) || h.replay[index].topic.ProjectID != projectID {
		return nil, false
	}
	return h.replay[index+1:], true
}

func (h *Hub) keep(frame sent) {
	h.replay = append(h.replay, frame)
	h.replayBytes += frame.text.size()
	for len(h.replay) > MaxReplayFrames || h.replayBytes > MaxReplayBytes {
		h.replayBytes -= h.replay[0].text.size()
		h.replay[0] = sent{}
		h.replay = h.replay[1:]
		h.dropped++
	}
}

func (h *Hub) deliver(topic Topic, text Text, large bool) {
	for r := range h.readers[topic] {
		if r.add(text, large); r.backlogBytes > MaxBacklogBytes {
			r.backlog = nil
			h.remove(r)
		}
	}
}
