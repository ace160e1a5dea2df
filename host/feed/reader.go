package feed

import "reeve/schema/api"

// Reader is one subscription. Its frames are ready text for an event stream.
type Reader struct {
	hub   *Hub
	topic Topic
	ready chan struct{}
	done  chan struct{}

	backlog      []Text // guarded by hub.mu
	backlogBytes int    // of the frames that are not large
	largeBytes   int
}

// Subscribe follows a topic. The first frame is server.connected. If lastID is
// not empty, the frames after that one come next, or else server.resync.
func (h *Hub) Subscribe(topic Topic, lastID string) *Reader {
	r := &Reader{hub: h, topic: topic, ready: make(chan struct{}, 1), done: make(chan struct{})}
	h.mu.Lock()
	defer h.mu.Unlock()
	r.add(Notice(api.FrameConnected), false)
	if lastID != "" {
		r.catchUp(lastID)
	}
	if h.readers[topic] == nil {
		h.readers[topic] = map[*Reader]struct{}{}
	}
	h.readers[topic][r] = struct{}{}
	if h.closed {
		h.remove(r)
	}
	return r
}

// Ready receives when there may be frames to take.
func (r *Reader) Ready() <-chan struct{} { return r.ready }

// Done is closed when no more frames will come: the reader fell too far behind,
// or it or the hub was closed.
func (r *Reader) Done() <-chan struct{} { return r.done }

// Take returns all that has piled up.
func (r *Reader) Take() []Text {
	r.hub.mu.Lock()
	defer r.hub.mu.Unlock()
	frames := r.backlog
	r.backlog, r.backlogBytes, r.largeBytes = nil, 0, 0
	return frames
}

// Close ends the subscription.
func (r *Reader) Close() {
	r.hub.mu.Lock()
	defer r.hub.mu.Unlock()
	r.hub.remove(r)
}

func (r *Reader) catchUp(lastID string) {
	later, known := r.hub.after(r.topic.ProjectID, lastID)
	if !known {
		r.add(Notice(api.FrameResync), false)
	}
	for _, frame := range later {
		if frame.topic == r.topic || r.topic == (Topic{ProjectID: frame.topic.ProjectID}) {
			r.add(frame.text, false)
		}
	}
	// The reader has had no chance to take these, so they do not count against it.
	r.backlogBytes = 0
}

// add queues a frame, or server.resync in place of a large one that finds no room.
func (r *Reader) add(text Text, large bool) {
	switch {
	case !large:
		r.backlogBytes += text.size()
	case r.largeBytes+text.size() <= MaxLargeBacklogBytes:
		r.largeBytes += text.size()
	default:
		resync := Notice(api.FrameResync)
		if len(r.backlog) == 0 || r.backlog[len(r.backlog)-1].head != resync.head {
			r.add(resync, false)
		}
		return
	}
	r.backlog = append(r.backlog, text)
	select {
	case r.ready <- struct{}{}:
	default:
	}
}

func (h *Hub) remove(r *Reader) {
	readers := h.readers[r.topic]
	if _, ok := readers[r]; !ok {
		return
	}
	delete(readers, r)
	if len(readers) == 0 {
		delete(h.readers, r.topic)
	}
	close(r.done)
}
