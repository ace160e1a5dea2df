package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// transcriptPanel shows one attempt of the selected row: its session as it goes
// on or, for a task that has none, what it left.
type transcriptPanel struct {
	m              *model
	feed, recorded feed
	records        *records

	row      taskRow
	attempts []attempt
	// back is how many attempts before the latest is shown.
	back   int
	talk   *conversation
	pager  pager
	output drawn
	// whole unfolds prompts and tool calls.
	whole bool
}

func newTranscriptPanel(m *model) *transcriptPanel {
	p := &transcriptPanel{m: m}
	p.feed.plan = p.readMessages
	p.recorded.plan = func() job {
		if !needsRecords(p.row) {
			return nil
		}
		return p.records.read(m.tasks.run, p.choose)
	}
	p.openRun()
	return p
}

func (p *transcriptPanel) openRun() {
	p.records = &records{byLabel: map[string][]attempt{}}
	p.sync()
}

// sync follows the panel of tasks, whenever its selection or its run has changed.
func (p *transcriptPanel) sync() {
	row := p.m.tasks.selected()
	if row.id != p.row.id || p.talk == nil {
		p.back, p.attempts, p.talk = 0, nil, nil
	}
	p.row = row
	p.choose()
	p.m.reread(&p.recorded)
}

// choose turns to the session of the attempt that is to be shown.
func (p *transcriptPanel) choose() {
	attempts := []attempt{{}}
	if p.row.id != "" {
		attempts = p.records.of(p.row, p.m.tasks.run)
	}
	if p.back > 0 {
		p.back = clamp(p.back+len(attempts)-len(p.attempts), len(attempts))
	}
	p.attempts, p.output = attempts, drawn{}
	if id := p.attempt().sessionID; p.talk == nil || p.talk.id != id {
		p.talk, p.pager, p.feed.err = newConversation(id), pager{tails: true}, nil
		p.m.reread(&p.feed)
	}
}

func (p *transcriptPanel) attempt() attempt { return p.attempts[len(p.attempts)-1-p.back] }

func (p *transcriptPanel) readMessages() job {
	talk, limit := p.talk, p.talk.limit
	if talk.id == "" {
		return nil
	}
	talk.reading, talk.overtaken = true, nil
	return func(ctx context.Context, c *client.Client) (step, error) {
		messages, err := c.Messages(ctx, talk.id, limit)
		if client.Is(err, api.NotFound) { // an imported run has no sessions, and an attempt's may be yet to be stored
			err = nil
		}
		read := load(messages)
		return func() {
			// Earlier entries may have come in above the one that is being read.
			if top := &p.pager.top; talk == p.talk && top.block < len(talk.entries) && limit != far {
				top.block = read.places[talk.entries[top.block].part.ID]
			}
			talk.replace(read, limit)
		}, err
	}
}

func (p *transcriptPanel) hear(f frame) {
	switch {
	case f.fresh():
		p.talk.drafts = nil
		p.m.reread(&p.feed)
	case f.kind == api.FrameSessionCreated && p.row.id == auditRow:
		p.m.reread(&p.recorded)
	case f.SessionID != "" && f.SessionID == p.talk.id:
		p.talk.hear(f)
	}
}

func (p *transcriptPanel) move(n int) {
	if p.pager.move(n); n < 0 && p.talk.cut && !p.talk.reading && p.pager.top.block < p.m.height {
		if p.talk.limit = 4 * len(p.talk.messages); n == -far {
			p.talk.limit = far
		}
		p.m.reread(&p.feed)
	}
}

func (p *transcriptPanel) actions() []action {
	return section("A transcript", []pane{p.m.tasks, p},
		action{keys: "[ ]", label: "[ ]", hint: "attempt", help: "an earlier or a later attempt", when: func() bool { return len(p.attempts) > 1 }, do: func(key string) {
			p.back = clamp(p.back-direction(key, "["), len(p.attempts))
			p.choose()
		}},
		action{keys: "G", hint: "follow", in: []pane{p}, when: func() bool { return p.pager.more }, do: just(func() { p.move(far) })},
		action{keys: "o", hint: "unfold", help: "whole prompts and tool calls", when: func() bool { return len(p.talk.entries) > 0 && !p.whole }, do: just(func() { p.whole = true })},
		action{keys: "o", hint: "fold", when: func() bool { return p.whole }, do: just(func() { p.whole, p.pager.top.row = false, 0 })},
	)
}

func (p *transcriptPanel) appetite(int) (rows, weight int) { return far - 2, 4 }

func (p *transcriptPanel) draw(width, height int) content {
	c, talk, task := content{name: "Transcript"}, p.talk, cmp.Or(p.row.task, &api.RunTask{Title: "Audit"})
	if p.row.id == "" {
		empty := append([]span{term.Bold.Of("No runs in this project yet"), {}}, firstSteps()...)
		c.rows = p.m.vacant(width, height, &p.feed, p.m.runs.loaded && p.m.tasks.runID == "", empty...)
		return c
	}
	c.about = term.Plain.Of(view.Details(view.When(len(p.attempts) > 1, fmt.Sprintf("attempt %d of %d", len(p.attempts)-p.back, len(p.attempts))), cmp.Or(task.Title, task.Label)))
	if talk.id != "" && !talk.loaded {
		c.rows = p.m.vacant(width, height, &p.feed, false)
		return c
	}
	entries, drafts, directory := talk.entries, slices.Clone(talk.drafts), cmp.Or(task.Directory, p.m.directory)
	epilogue := slices.Concat(p.output.at(width, func() []string { return p.m.look.print(width, p.printOutput) }), p.m.look.print(width, p.printStanding))
	c.rows = p.pager.window(document{len(entries) + len(drafts) + 1, func(i int) (rows []string) {
		switch {
		case i < len(entries):
			rows = entries[i].rows(&p.m.look, width, p.whole, directory)
		case i < len(entries)+len(drafts):
			rows = drafts[i-len(entries)].rows(&p.m.look, width, true, directory)
		default:
			rows = epilogue
		}
		if i == 0 && len(rows) > 0 {
			return rows[1:]
		}
		return rows
	}}, height)
	if c.note = term.Dim.Of(cmp.Or(talk.model, task.Model)); p.pager.more {
		c.note = term.Yellow.Of("↓ more below")
	}
	c.note = stale(&feed{err: cmp.Or(p.feed.err, p.recorded.err)}, c.note)
	return c
}

// printOutput shows what an attempt with no session left.
func (p *transcriptPanel) printOutput(out *term.Printer) {
	if record := p.attempt().record; record != nil && record.Data != nil && string(record.Data.Value) != "null" {
		if text := view.OutputText(api.TaskOutput{Value: record.Data.Value}); text != "" {
			out.Line()
			out.Block(0, term.Plain.Of(text))
		}
	}
}
