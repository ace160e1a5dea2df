package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"reeve/host/cli/answer"
	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// dialogue puts one request to a person and sends their reply. It has the
// screen to itself, and ends early when its context does.
type dialogue struct {
	*app
	client  *client.Client
	person  *person
	request api.Request
	// from says who asks.
	from  string
	draft answer.Draft
}

func (d *dialogue) hold(ctx context.Context) (err error) {
	defer func() {
		if kept := d.draft.Close(err == nil); kept != "" {
			d.note(kept)
		}
	}()
	view.Request(d.log, d.request, d.from)
	for {
		r, err := d.decide(ctx)
		if err != nil {
			return err
		}
		// The request's closing may be announced before this call returns, which must not cancel it.
		err = r.Send(context.WithoutCancel(ctx), d.client, d.request)
		if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Status != http.StatusBadRequest || answer.TooLate(err) {
			return err
		}
		d.note(err.Error())
	}
}

func (d *dialogue) decide(ctx context.Context) (answer.Reply, error) {
	switch d.request.Kind {
	case api.RequestPermission:
		return d.permission(ctx)
	case api.RequestQuestion:
		return d.questions(ctx)
	case api.RequestPlanReview:
		return d.review(ctx)
	default:
		return d.gate(ctx)
	}
}

// choice is a word that a person may answer with, and a key that stands for it.
type choice struct{ key, word string }

// choose asks until one of the choices is made. There is no default, so a stray Enter decides nothing.
func (d *dialogue) choose(ctx context.Context, question string, choices ...choice) (string, error) {
	leave := choice{"l", "leave"}
	var keys []string
	choices = append(choices, leave)
	for _, c := range choices {
		keys = append(keys, c.key)
	}
	d.log.Line()
	for {
		typed, err := d.person.ask(ctx, question, "["+strings.Join(keys, "/")+"]")
		i := slices.IndexFunc(choices, func(c choice) bool { return strings.EqualFold(typed, c.key) || strings.EqualFold(typed, c.word) })
		switch {
		case err != nil:
			return "", err
		case i >= 0 && choices[i] == leave:
			return "", errLeft
		case i >= 0:
			return choices[i].word, nil
		}
	}
}

func (d *dialogue) gate(ctx context.Context) (r answer.Reply, err error) {
	r.Word, err = d.choose(ctx, "Approve, reject, or leave it waiting?", choice{"a", answer.Approve}, choice{"r", answer.Reject})
	if err == nil {
		r.Message, err = d.person.ask(ctx, map[string]string{answer.Approve: "Note", answer.Reject: "Reason"}[r.Word], "(optional):")
	}
	return r, err
}

func (d *dialogue) permission(ctx context.Context) (r answer.Reply, err error) {
	yes, always, no := choice{"y", "yes"}, choice{"a", api.ReplyAlways}, choice{"n", "no"}
	if slices.Contains(view.Replies(d.request), api.ReplyAlways) {
		r.Word, err = d.choose(ctx, "Allow it? Yes, always, no, or leave it waiting", yes, always, no)
	} else {
		r.Word, err = d.choose(ctx, "Allow it? Yes, no, or leave it waiting", yes, no)
	}
	switch r.Word {
	case yes.word:
		r.Word = api.ReplyOnce
	case no.word:
		r.Word = api.ReplyReject
		r.Message, err = d.person.ask(ctx, "What should it do instead?", "(optional):")
	}
	return r, err
}

// questions dismisses a request none of whose questions the person answers.
func (d *dialogue) questions(ctx context.Context) (answer.Reply, error) {
	r := answer.Reply{Word: answer.Reject}
	for i, question := range d.request.Questions {
		view.AgentQuestion(d.log, d.request.Questions, i)
		d.log.Line()
		for len(r.Answers) == i {
			typed, err := d.person.ask(ctx, view.HowToPick(question), "(Enter skips):")
			if err != nil {
				return r, err
			}
			if picked, err := pick(question, typed); err != nil {
				d.note(err.Error())
			} else if r.Answers = append(r.Answers, picked); len(picked) > 0 {
				r.Word = ""
			}
		}
	}
	return r, nil
}

func (d *dialogue) review(ctx context.Context) (r answer.Reply, err error) {
	const openEditor, sendBack = "edit", "comment"
	review := d.request.Review
	for r.Word == "" || r.Word == openEditor {
		var choices []choice
		var menu [][]term.Span
		offer := func(key, word, effect string) {
			choices = append(choices, choice{key, word})
			menu = append(menu, []term.Span{term.Cyan.Of(key), term.Plain.Of(word), term.Dim.Of(effect)})
		}
		if review.Phase == api.PhaseImplement {
			offer("a", api.ActionApply, "implement it now")
		}
		offer("k", api.ActionAccept, "keep the plan, and implement nothing")
		offer("e", openEditor, "change it in your editor")
		offer("c", sendBack, "send it back for more planning")
		offer("r", api.ActionReject, "turn it down")
		d.log.Line()
		d.log.Table(2, menu)
		if r.Word, err = d.choose(ctx, "Decide, or leave it waiting?", choices...); err != nil {
			return r, err
		}
		if r.Word == openEditor {
			if err := d.editPlan(); err != nil {
				d.note(err.Error())
			}
			if err := ctx.Err(); err != nil {
				return r, err
			}
		}
	}
	if r.Word == api.ActionApply && len(review.Destinations) > 1 {
		if r.Destination, err = d.person.ask(ctx, "Which agent, of "+strings.Join(review.Destinations, ", ")+"?", "["+review.Destination+"]"); err != nil {
			return r, err
		}
	}
	hint := "(optional):"
	if r.Markdown = d.draft.Markdown; r.Word == sendBack {
		if r.Word = api.ActionEdit; r.Markdown == "" {
			hint = "(what to change):"
		}
	}
	r.Message, err = d.person.ask(ctx, "Comments", hint)
	return r, err
}

// editPlan lets the person change the plan, and shows how it then differs from the agent's.
func (d *dialogue) editPlan() error {
	editor, err := d.draft.Editor(d.request.Review.Markdown)
	if err != nil {
		return err
	}
	if err := d.draft.Edited(d.person.edit(editor)); err != nil {
		return err
	}
	view.Edits(d.log, d.draft.Original, cmp.Or(d.draft.Markdown, d.draft.Original))
	return nil
}
