package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"reeve/host/cli/answer"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// actions are the keys that answer the selected request. Whatever its kind, y says yes and n says no.
func (p *inboxPanel) actions() []action {
	// on makes an action of one kind of request, which may have a further condition.
	on := func(kind api.RequestKind, key, hint, help string, do func(*form), also ...func(*form) bool) action {
		return action{keys: key, hint: hint, help: help, guard: &p.guard, do: just(func() { do(p.current()) }), when: func() bool {
			f := p.current()
			return f != nil && f.Kind == kind && !f.sending && (also == nil || also[0](f))
		}}
	}
	takes := func(word string) func(*form) bool {
		return func(f *form) bool { return slices.Contains(view.Replies(f.Request), word) }
	}
	now := func(word, done string) func(*form) {
		return func(f *form) { p.send(f, answer.Reply{Word: word}, done) }
	}
	with := func(word, verb, done, placeholder string) func(*form) {
		return func(f *form) {
			p.ask(f, prompt{title: view.Excerpt(f.Title, 200), placeholder: placeholder, verb: verb, subject: f.ID, required: word == api.ActionEdit && f.draft.Markdown == "",
				submit: func(text string) { p.send(f, answer.Reply{Word: word, Message: text}, done) }})
		}
	}
	const permission, gate, question, review = api.RequestPermission, api.RequestGate, api.RequestQuestion, api.RequestPlanReview
	here := []pane{p}
	return slices.Concat(
		section("Inbox: a plan", here,
			on(review, "y", "apply", "apply: implement it now", with(api.ActionApply, "apply", "Applied", "Comments (optional)"), takes(api.ActionApply)),
			on(review, "a", "accept", "accept it, and implement nothing", with(api.ActionAccept, "accept", "Accepted", "Comments (optional)")),
			on(review, "e", "edit", "change it in your editor", p.edit),
			on(review, "c", "comment", "send it back with comments", with(api.ActionEdit, "send back", "Sent back", "What to change")),
			on(review, "n", "reject", "reject it", with(api.ActionReject, "reject", "Rejected", "Comments (optional)")),
			on(review, "w", "agent", "choose which agent implements it", (*form).nextAgent, func(f *form) bool { return len(f.Review.Destinations) > 1 }),
		),
		section("Inbox: a question", here,
			on(question, "space", "tick", "tick an option, of several", func(f *form) { f.toggle(); f.body = drawn{} }, func(f *form) bool { return f.question().Multiple && !f.onOwnWords() }),
			on(question, "enter", "choose", "choose, and go on or send", p.choose),
			on(question, "s", "skip", "leave it unanswered", func(f *form) { f.clear(); p.advance(f) }, func(f *form) bool { return len(f.Questions) > 1 }),
			on(question, "backspace", "back", "the question before", func(f *form) { f.turn(-1) }, func(f *form) bool { return f.at > 0 }),
			on(question, "n", "dismiss", "dismiss them all", now(answer.Reject, "Dismissed")),
		),
		section("Inbox: a permission or a gate", here,
			on(permission, "y", "allow", "allow once, or approve", now(api.ReplyOnce, "Allowed once")),
			on(permission, "a", "always", "allow for the rest of the session", now(api.ReplyAlways, "Allowed for the session"), takes(api.ReplyAlways)),
			on(permission, "n", "reject", "reject, with feedback", with(api.ReplyReject, "reject", "Rejected", "What it should do instead (optional)")),
			on(gate, "y", "approve", "", with(answer.Approve, "approve", "Approved", "A note, which becomes the task's output (optional)")),
			on(gate, "n", "reject", "", with(answer.Reject, "reject", "Rejected", "Why (optional)")),
			action{keys: "[ ]", label: "[ ]", hint: "request", help: "another request, of any kind", when: func() bool { return len(p.requests) > 1 }, do: func(key string) {
				p.cursor = (p.cursor + len(p.requests) + direction(key, "[")) % len(p.requests)
			}},
		),
	)
}

// ask opens a prompt that is void once its request has closed.
func (p *inboxPanel) ask(f *form, question prompt) {
	question.void = func() bool { return !slices.ContainsFunc(p.requests, func(r api.Request) bool { return r.ID == f.ID }) }
	question.voided = "this request has closed"
	p.m.ask(question)
}

func (p *inboxPanel) send(f *form, reply answer.Reply, done string) {
	if reply.Markdown = f.draft.Markdown; reply.Word == api.ActionApply {
		reply.Destination = f.agent()
	}
	f.sending = true
	p.m.call(func(ctx context.Context, c *client.Client) error { return reply.Send(ctx, c, f.Request) }, func(err error) {
		switch f.sending = err == nil; {
		case err == nil:
			f.draft.Close(true)
			f.draft = answer.Draft{}
			delete(p.m.unsent, f.ID)
			p.m.say(done)
		case answer.TooLate(err):
			p.m.failure = errors.New("that request had already closed, so your answer was not used")
		}
	})
}

func (f *form) agent() string { return cmp.Or(f.destination, f.Review.Destination) }

func (f *form) nextAgent() {
	all := f.Review.Destinations
	f.destination, f.body = all[(slices.Index(all, f.agent())+1)%len(all)], drawn{}
}

func (p *inboxPanel) edit(f *form) {
	editor, err := f.draft.Editor(f.Review.Markdown)
	if p.m.failure = err; err != nil {
		return
	}
	p.m.start(tea.ExecProcess(editor, func(exit error) tea.Msg {
		return step(func() {
			p.m.failure, f.body, f.pager = f.draft.Edited(exit), drawn{}, pager{}
			p.guard.restart(p.m) // the last keys may have been meant for the editor
		})
	}))
}

// choose takes the option at the cursor, or what is ticked, or asks for the person's own words.
func (p *inboxPanel) choose(f *form) {
	if !f.onOwnWords() {
		if !f.question().Multiple || len(f.answer(f.at)) == 0 {
			f.clear()
			f.toggle()
		}
		p.advance(f)
		return
	}
	p.ask(f, prompt{title: view.Excerpt(f.question().Question, 200), placeholder: "Your answer", verb: "answer", subject: f.ID + f.question().Question, required: len(f.answer(f.at)) == 0,
		submit: func(text string) {
			if !f.question().Multiple && text != "" {
				f.clear()
			}
			f.choices[f.at].own = text
			p.advance(f)
		}})
}

func (f *form) turn(by int) { f.at, f.body, f.pager = f.at+by, drawn{}, pager{} }

// advance goes to the next question or, after the last, sends the answers.
func (p *inboxPanel) advance(f *form) {
	if f.body = (drawn{}); f.at < len(f.Questions)-1 {
		f.turn(1)
		return
	}
	var reply answer.Reply
	for i := range f.Questions {
		reply.Answers = append(reply.Answers, f.answer(i))
	}
	p.send(f, reply, "Answered")
}
