package tui

import (
	"slices"
	"strings"

	"reeve/schema/api"
)

// conversation is what is known of one session: what was read, and what the stream has brought since.
type conversation struct {
	id      string
	entries []*entry
	places  map[string]int // of the entries, by part
	// messages has every message that is whole.
	messages map[string]api.MessageInfo
	// drafts is the reply that is arriving.
	drafts []*entry
	status api.SessionStatus
	// model wrote the latest reply, and steeredAt is when a person's message last came in.
	model     string
	steeredAt int64

	// limit is how many messages to read, and cut says that there may be earlier ones.
	limit       int
	loaded, cut bool
	// overtaken has the frames since a read began, which its answer may be older than.
	overtaken []frame
	reading   bool
}

// noticePart is the type of the entry that tells of a change of model.
const noticePart = "notice"

// entry is a part of a message, its notice, or the error that ended a turn.
type entry struct {
	part    api.Part
	info    api.MessageInfo
	growing strings.Builder // the text of a draft
	drawn   drawn
	whole   bool // whether drawn is
}

// firstMessages is enough for many screens, and quick to read.
const firstMessages = 200

func newConversation(id string) *conversation {
	return &conversation{id: id, limit: firstMessages, places: map[string]int{}, messages: map[string]api.MessageInfo{}}
}

// load returns a conversation of stored messages.
func load(messages []api.Message) *conversation {
	c := newConversation("")
	for _, message := range messages {
		c.takeInfo(message.Info)
		for _, part := range message.Parts {
			c.takePart(part)
		}
	}
	return c
}

// replace takes what a read has found.
func (c *conversation) replace(read *conversation, limit int) {
	c.entries, c.places, c.messages = read.entries, read.places, read.messages
	c.model, c.steeredAt = read.model, read.steeredAt
	c.loaded, c.cut, c.reading = true, len(read.messages) >= limit, false
	for _, f := range c.overtaken {
		c.hear(f)
	}
	if c.overtaken = nil; len(c.drafts) > 0 && c.messages[c.drafts[0].part.MessageID].ID != "" {
		c.drafts = nil
	}
}

func (c *conversation) hear(f frame) {
	if c.reading && (f.Info != nil || f.Part != nil) {
		c.overtaken = append(c.overtaken, f)
	}
	switch {
	case f.Info != nil:
		c.takeInfo(*f.Info)
	case f.Part != nil:
		c.takePart(*f.Part)
	case f.Status != nil:
		if c.status = *f.Status; c.status.Type != api.StatusBusy {
			c.drafts = nil
		}
	case f.kind == api.FramePartDelta && c.messages[f.MessageID].ID == "":
		c.takeDelta(f)
	}
}

func (c *conversation) takeInfo(info api.MessageInfo) {
	if c.messages[info.ID] = info; info.Notice != "" {
		c.takePart(api.Part{ID: info.ID + noticePart, MessageID: info.ID, Type: noticePart})
	}
	if info.Actor != "" {
		c.steeredAt = max(c.steeredAt, info.Time.Created)
	}
	if info.ModelID != "" {
		c.model = info.ProviderID + "/" + info.ModelID
	}
	if info.Error != nil {
		c.drafts = nil
		c.takePart(api.Part{ID: info.ID, MessageID: info.ID})
	}
}

func (c *conversation) takePart(part api.Part) {
	// A draft stays until its part takes its place, so that the text is never missing from a frame.
	c.drafts = slices.DeleteFunc(c.drafts, func(d *entry) bool {
		return d.part.MessageID == part.MessageID && (d.part.Type == part.Type || part.State != nil)
	})
	at, known := c.places[part.ID]
	if !known {
		at, c.entries = len(c.entries), append(c.entries, nil)
	}
	c.places[part.ID], c.entries[at] = at, &entry{part: part, info: c.messages[part.MessageID]}
}

func (c *conversation) takeDelta(f frame) {
	if len(c.drafts) > 0 && c.drafts[0].part.MessageID != f.MessageID {
		c.drafts = nil // the model call is being made again
	}
	if n := len(c.drafts); n == 0 || c.drafts[n-1].part.ID != f.PartID {
		c.drafts = append(c.drafts, &entry{part: api.Part{ID: f.PartID, MessageID: f.MessageID, Type: f.PartType}})
	}
	draft := c.drafts[len(c.drafts)-1]
	draft.growing.WriteString(f.Delta)
	draft.part.Text, draft.drawn, c.status = draft.growing.String(), drawn{}, api.SessionStatus{}
}
