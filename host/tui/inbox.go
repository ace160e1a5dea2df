package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/host/cli/answer"
	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// maxListed is how many requests are listed above the one that is shown.
const maxListed = 4

// inboxPanel shows what waits for a person in the project: a list, and the whole of the selected request.
type inboxPanel struct {
	m        *model
	feed     feed
	loaded   bool
	requests []api.Request
	cursor   int
	top      int
	guard    guard
	// forms has the answers in the making, by request. One with an edited plan outlives its request.
	forms map[string]*form
}

// form is a request as it is shown, with what has been chosen so far.
type form struct {
	api.Request
	body    drawn
	pager   pager
	sending bool

	draft       answer.Draft
	destination string

	questionnaire
}

func newInboxPanel(m *model) *inboxPanel {
	p := &inboxPanel{m: m, forms: map[string]*form{}}
	p.feed.plan = func() job {
		return func(ctx context.Context, c *client.Client) (step, error) {
			requests, err := answer.Open(ctx, c)
			return func() { p.take(requests) }, err
		}
	}
	return p
}

func (p *inboxPanel) hear(f frame) {
	if f.fresh() || f.kind == api.FrameRequest || f.kind == api.FrameRequestClosed {
		p.m.reread(&p.feed)
	}
}

func (p *inboxPanel) take(requests []api.Request) {
	was := p.current()
	p.requests, p.loaded, p.cursor = requests, true, clamp(p.cursor, len(requests))
	open := map[string]bool{}
	for i, request := range requests {
		if open[request.ID] = true; was != nil && request.ID == was.ID {
			p.cursor = i
		}
	}
	for id, f := range p.forms {
		if !open[id] && f.draft.Original == "" {
			delete(p.forms, id)
		}
	}
	if was != nil && !open[was.ID] && !was.sending && p.m.focus == p {
		p.m.say("That request was closed elsewhere")
	}
}

// current returns the selected request, or nil if none waits.
func (p *inboxPanel) current() *form {
	if len(p.requests) == 0 {
		return nil
	}
	request := p.requests[p.cursor]
	if p.forms[request.ID] == nil {
		p.forms[request.ID] = &form{Request: request, questionnaire: newQuestionnaire(request.Questions)}
	}
	return p.forms[request.ID]
}

// inView returns the id of the request that the person can see, if any.
func (p *inboxPanel) inView() string {
	if len(p.requests) == 0 || p.m.rowsOf(p) == 0 {
		return ""
	}
	return p.current().ID
}

// selectOf selects what a task waits for, and reports whether there is such a request.
func (p *inboxPanel) selectOf(runID string, task *api.RunTask) bool {
	i := slices.IndexFunc(p.requests, func(r api.Request) bool { return r.RunID == runID && (r.TaskID == task.Label || r.TaskID == task.ID) })
	if i >= 0 {
		p.cursor = i
	}
	return i >= 0
}

func (p *inboxPanel) move(n int) {
	if f := p.current(); f != nil && f.Kind == api.RequestQuestion {
		f.point(n)
		f.body = drawn{}
	} else {
		p.page(n)
	}
}

// page scrolls even where move would select.
func (p *inboxPanel) page(n int) {
	if f := p.current(); f != nil {
		f.pager.move(n)
	}
}

func (p *inboxPanel) appetite(width int) (rows, weight int) {
	f := p.current()
	if f == nil {
		return p.feed.room(1), 1
	}
	if rows = len(p.body(f, width)); len(p.requests) > 1 {
		rows += min(len(p.requests), maxListed) + 1
	}
	return rows, 16
}

func (p *inboxPanel) draw(width, height int) content {
	c, f := content{name: "Inbox"}, p.current()
	if f == nil {
		c.rows = p.m.vacant(width, height, &p.feed, p.loaded, term.Dim.Of("Nothing waits for you"))
		return c
	}
	c.urgent = true
	c.about = term.Plain.Of(view.Details(view.When(len(p.requests) > 1, fmt.Sprintf("%d of %d", p.cursor+1, len(p.requests))), view.KindName(f.Kind), p.origin(f.Request)))
	// The list gives way to the request, of which as much as can be is to be seen.
	body := p.body(f, width)
	if listed := min(len(p.requests), maxListed, max(height-len(body)-1, height/6)); listed > 1 {
		p.top = slide(p.top, p.cursor, len(p.requests), listed)
		for i, request := range p.requests[p.top : p.top+listed] {
			left := []span{term.Yellow.Of(term.Pad(view.KindName(request.Kind), len("permission "))), term.Plain.Of(view.Excerpt(request.Title, width))}
			c.rows = append(c.rows, p.m.look.item(width, p.top+i == p.cursor, false, left, term.Dim.Of(" "+view.Excerpt(request.TaskID, width/4))))
		}
		c.rows = append(c.rows, " "+p.m.look.paint(term.Dim.Of(strings.Repeat("─", width))))
	}
	height -= len(c.rows)
	if f.pointed {
		f.pager.reveal(f.pointedRows[0], f.pointedRows[1], height)
		f.pointed = false
	}
	c.rows = append(c.rows, f.pager.window(plainDocument(body), height)...)
	c.note = stale(&p.feed, f.pager.position(len(body), height))
	return c
}

// origin names the run that asks.
func (p *inboxPanel) origin(request api.Request) string {
	if request.RunID == "" {
		return "a session"
	}
	if i := slices.IndexFunc(p.m.runs.runs, func(run api.Run) bool { return run.ID == request.RunID }); i >= 0 {
		return p.m.runs.runs[i].Name
	}
	return request.RunID
}

func (p *inboxPanel) body(f *form, width int) []string {
	return f.body.at(width, func() []string {
		switch f.Kind {
		case api.RequestQuestion:
			return f.rows(&p.m.look, width, f.TaskID)
		case api.RequestPlanReview:
			return p.m.look.print(width, f.printPlan)
		default:
			return unheaded(p.m.look.print(width, func(out *term.Printer) { view.Request(out, f.Request, f.TaskID) }))
		}
	})
}

func (f *form) printPlan(out *term.Printer) {
	fate, plan := "planning only", f.Review.Markdown
	if f.Review.Phase == api.PhaseImplement {
		fate = "to be implemented by " + f.agent()
	}
	out.Hang(nil, term.Bold.Of(f.Title), term.Dim.Of("  "+view.Details(f.TaskID, fate)), term.Yellow.Of(view.When(f.draft.Markdown != "", "  edited")))
	if f.draft.Markdown != "" {
		view.Edits(out, f.draft.Original, f.draft.Markdown)
		plan = f.draft.Markdown
	}
	out.Line()
	markdown(out, plan)
}
