package routes

import (
	"bufio"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"reeve/host/feed"
	"reeve/schema/api"
)

const (
	eventPath       = "/event"
	eventStreamType = "text/event-stream"
	lastEventID     = "Last-Event-ID"

	heartbeatPeriod = 10 * time.Second
	// lastWrite is how long a stream that is ending waits for its client to read.
	lastWrite = 250 * time.Millisecond
	// chunkBytes bounds the copy that each stream makes of its backlog.
	chunkBytes = 64 << 10
)

var chunks = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, chunkBytes) }}

type eventQuery struct {
	RunID string `json:"runID,omitzero" doc:"Only the frames of this run."`
}

func (s *server) eventRoute() route {
	return get(eventPath, "followEvents", "Follow a project's changes as server-sent events", inProject,
		func(c *call, query eventQuery) (stream, error) {
			var err error
			if query.RunID != "" {
				_, err = s.Service.Get(c.ctx(), c.Call, query.RunID)
			}
			return stream{ProjectID: c.Project.ID, RunID: query.RunID}, err
		})
}

// stream is an answer that lasts until the client leaves, falls behind or loses
// its token, or the daemon stops.
type stream feed.Topic

func (topic stream) send(c *call) error {
	reader := c.server.Feed.Subscribe(feed.Topic(topic), c.r.Header.Get(lastEventID))
	connection := http.NewResponseController(c.w)

	// A write to a client that does not read blocks, so the end is watched for apart from it.
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer reader.Close()
	watcher.Go(func() {
		select {
		case <-c.revoked:
		case <-c.ctx().Done():
		case <-reader.Done():
		}
		reader.Close()
		_ = connection.SetWriteDeadline(time.Now().Add(lastWrite)) // fails only if it is closed already
	})

	c.w.Header().Set("Content-Type", eventStreamType)
	heartbeat := time.NewTicker(heartbeatPeriod)
	defer heartbeat.Stop()
	for open := true; open; {
		var frames []feed.Text
		select {
		case <-reader.Ready():
			frames = reader.Take()
		case <-reader.Done():
			frames, open = reader.Take(), false
		case <-heartbeat.C:
			frames = []feed.Text{feed.Notice(api.FrameHeartbeat)}
			_, _, open = c.server.Tokens.Authenticate(tokenOf(c.r)) // nothing announces that a token has expired
		}
		open = writeFrames(c.w, frames) == nil && connection.Flush() == nil && open
	}
	return nil
}

// writeFrames gathers small frames into few writes, and copies no large one.
func writeFrames(w http.ResponseWriter, frames []feed.Text) error {
	chunk := chunks.Get().(*bufio.Writer)
	defer chunks.Put(chunk)
	chunk.Reset(w)
	defer chunk.Reset(nil)
	for _, frame := range frames {
		frame.Send(chunk)
	}
	return chunk.Flush()
}

func (stream) describe(types *schemas) *huma.Response {
	return &huma.Response{
		Description: "Each `data:` line holds one frame.",
		Content:     map[string]*huma.MediaType{eventStreamType: {Schema: types.of(reflect.TypeFor[api.Frame]())}},
	}
}
