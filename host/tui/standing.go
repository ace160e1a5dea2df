package tui

import (
	"cmp"
	"slices"
	"time"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
)

// printStanding says, below a transcript, how its attempt stands.
func (p *transcriptPanel) printStanding(out *term.Printer) {
	say := func(mark span, text string) {
		out.Line()
		out.Hang([]span{mark, term.Plain.Of(" ")}, mark.Style.Of(text))
	}
	parked := func(retryAt int64, why string) {
		say(markParked, view.ParkedUntil(retryAt, time.Now().UnixMilli()))
		out.Block(2, term.Dim.Of(why))
	}
	record, task, run := p.attempt().record, p.row.task, p.m.tasks.run
	if n := p.unheard(); n > 0 {
		say(accent.Of("▎"), view.Count(n, "message")+" for its next model call")
	}
	switch status, setup := p.talk.status, p.m.tasks.setupOf(p.row); {
	case p.back > 0 && record != nil && record.Status != "valid":
		say(view.StateLook(api.Failed), record.Summary)
	case p.back > 0:
	case task != nil && task.Parked:
		parked(task.RetryAt, task.Reason)
	case task == nil && run.AuditRetryAt > 0:
		parked(run.AuditRetryAt, run.Reason)
	case status.Type == api.StatusRetry:
		say(term.Yellow.Of("↻"), "Trying the model again: "+status.Message)
	case setup != "":
		say(view.StateLook(api.Working), setup)
	case task == nil && run.State == api.Verifying:
		say(view.StateLook(api.Working), "verifying")
	case task != nil && task.State == api.NeedsInput:
		say(view.StateLook(task.State), "waits for your answer in the inbox")
	case task != nil:
		var decided, retry string
		if task.Actor != "" && task.State.Ended() {
			decided = "decided by " + task.Actor
		}
		if task.RetryAt > 0 && slices.Contains([]api.State{api.Pending, api.Queued}, task.State) {
			retry = "next attempt at " + time.UnixMilli(task.RetryAt).Format(time.TimeOnly)
		}
		say(view.StateLook(task.State), view.Details(view.Words(task.State), decided, retry, task.Reason))
	}
}

// unheard returns how many messages the task has been sent since the last that its transcript shows.
func (p *transcriptPanel) unheard() (n int) {
	if p.back > 0 || !takesMessage(p.row.task) || len(p.talk.entries) == 0 {
		return 0
	}
	heard := cmp.Or(p.talk.steeredAt, p.talk.entries[0].info.Time.Created)
	for _, sentAt := range p.m.ledger.steered[p.row.task.Label] {
		if sentAt > heard {
			n++
		}
	}
	return n
}
