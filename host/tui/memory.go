package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// memorySubject is the subject of the prompt for the assistant.
const memorySubject = "memory"

// memoryPanel shows the conversation with the memory assistant, and below it the proposals that wait.
type memoryPanel struct {
	m      *model
	feed   feed
	loaded bool
	recall
	// asking is the message that the assistant has yet to answer.
	asking string
	cursor int
	guard  guard
	body   drawn
	pager  pager
	// pointed says that the selected proposal is to be brought into view, and pointedRows is where it is.
	pointed     bool
	pointedRows [2]int
}

// recall is what the panel reads.
type recall struct {
	history   []api.MemoryMessage
	proposals []api.MemoryProposal // oldest first
	// targets has the text of the entries that proposals would change, by id.
	targets map[string]string
}

func newMemoryPanel(m *model) *memoryPanel {
	p := &memoryPanel{m: m, pager: pager{tails: true}}
	p.feed.plan = func() job {
		return func(ctx context.Context, c *client.Client) (step, error) {
			r, err := readRecall(ctx, c)
			return func() { p.take(r) }, err
		}
	}
	return p
}

func readRecall(ctx context.Context, c *client.Client) (r recall, err error) {
	if r.history, err = c.MemoryAssistantHistory(ctx); err != nil {
		return r, err
	}
	pending, err := c.MemoryProposals(ctx, api.ProposalQuery{State: api.ProposalPending})
	r.proposals, r.targets = pending.Items, map[string]string{}
	slices.Reverse(r.proposals)
	more := slices.ContainsFunc(r.proposals, func(p api.MemoryProposal) bool { return p.Action.TargetID != "" })
	for query := (api.ListQuery{Limit: api.MaxPageItems}); more && err == nil; {
		var page api.Page[api.MemoryEntry, string]
		page, err = c.ListMemory(ctx, api.MemoryQuery{ListQuery: query})
		for _, entry := range page.Items {
			r.targets[entry.ID] = entry.Text
		}
		query.Before, more = page.NextBefore, page.NextBefore != ""
	}
	return r, err
}

func (p *memoryPanel) hear(f frame) {
	if f.fresh() || f.kind == api.FrameMemoryUpdated {
		p.m.reread(&p.feed)
	}
}

func (p *memoryPanel) take(r recall) {
	if len(p.proposals) > 0 {
		was := p.proposals[p.cursor].ID
		if i := slices.IndexFunc(r.proposals, func(proposal api.MemoryProposal) bool { return proposal.ID == was }); i >= 0 {
			p.cursor = i
		}
	}
	p.recall, p.loaded, p.cursor, p.body = r, true, clamp(p.cursor, len(r.proposals)), drawn{}
	p.pager, p.pointed = pager{tails: true}, true
}

// inView returns the id of the proposal that a key would decide.
func (p *memoryPanel) inView() string {
	if len(p.proposals) == 0 || p.m.focus != p || p.m.rowsOf(p) == 0 {
		return ""
	}
	return p.proposals[p.cursor].ID
}

func (p *memoryPanel) move(n int) { p.pointed = false; p.pager.move(n) }

func (p *memoryPanel) actions() []action {
	proposed := func() bool { return len(p.proposals) > 0 }
	resolve := func(approve bool, done string) func(string) {
		return just(func() {
			p.guard.restart(p.m)
			p.m.change(done, control((*client.Client).ResolveMemoryProposal, api.ResolveProposalRequest{ID: p.proposals[p.cursor].ID, Approve: approve}))
		})
	}
	return section("Memory", []pane{p},
		action{keys: "enter", hint: "write", help: "write to the assistant", when: func() bool { return p.asking == "" }, do: just(func() {
			p.m.ask(prompt{title: "To the memory assistant", placeholder: "What should be remembered, changed or forgotten?", subject: memorySubject, required: true, verb: "send", submit: p.send})
		})},
		action{keys: "y", hint: "apply", help: "apply the selected proposal", when: proposed, guard: &p.guard, do: resolve(true, "Proposal applied")},
		action{keys: "n", hint: "reject", help: "reject it", when: proposed, guard: &p.guard, do: resolve(false, "Proposal rejected")},
		action{keys: "[ ]", label: "[ ]", hint: "proposal", help: "another proposal", when: func() bool { return len(p.proposals) > 1 }, do: func(key string) {
			p.cursor, p.body, p.pointed = (p.cursor+len(p.proposals)+direction(key, "["))%len(p.proposals), drawn{}, true
		}},
		action{keys: "C", hint: "clear", help: "clear the conversation", when: func() bool { return len(p.history) > 0 || p.asking != "" }, do: just(func() {
			p.m.confirm("Clear the conversation?", "Memory and proposals stay as they are.", "clear", func() {
				p.m.change("Cleared", func(ctx context.Context, c *client.Client) error { return c.ClearMemoryAssistant(ctx) })
			})
		})},
	)
}

func (p *memoryPanel) send(message string) {
	p.asking, p.body, p.pager, p.pointed = message, drawn{}, pager{tails: true}, false
	p.m.call(func(ctx context.Context, c *client.Client) error {
		answer, err := c.SendToMemoryAssistant(ctx, api.MemoryQuestion{Message: message})
		if answer.Unanswered {
			return errors.New(answer.Text)
		}
		return err
	}, func(err error) {
		if p.asking, p.body = "", (drawn{}); err == nil {
			delete(p.m.unsent, memorySubject)
		}
	})
}

func (p *memoryPanel) appetite(width int) (rows, weight int) {
	return p.feed.room(len(p.rows(width))), 2
}

func (p *memoryPanel) draw(width, height int) content {
	c, rows := content{name: "Memory"}, p.rows(width)
	if len(rows) == 0 {
		c.rows = p.m.vacant(width, height, &p.feed, p.loaded, term.Dim.Of("Tell the assistant what to remember"))
		return c
	}
	if len(p.proposals) > 0 {
		c.about = term.Yellow.Of(view.Count(len(p.proposals), "proposal"))
		if p.pointed { // as near the end as leaves it in view
			p.pager.top.row = len(rows)
			p.pager.reveal(p.pointedRows[0], p.pointedRows[1], height)
		}
	}
	c.rows = p.pager.window(plainDocument(rows), height)
	c.note = stale(&p.feed, term.Dim.Of(view.When(p.pager.more, "↓ more")))
	return c
}

var proposalVerbs = map[api.MemoryActionKind]string{api.EditMemory: "Change", api.DeleteMemory: "Forget", api.MoveMemory: "Move"}

func (p *memoryPanel) rows(width int) []string {
	return p.body.at(width, func() (rows []string) {
		add := func(write func(*term.Printer)) { rows = append(rows, p.m.look.print(width, write)...) }
		say := func(role, text string) {
			add(func(out *term.Printer) {
				if out.Line(); role == "user" {
					out.Hang([]span{accent.Of("› ")}, term.Bold.Of(text))
				} else {
					markdown(out, text)
				}
			})
		}
		for _, message := range p.history {
			say(message.Role, message.Text)
		}
		if p.asking != "" {
			say("user", p.asking)
			add(func(out *term.Printer) { out.Line(term.Dim.Of("  Thinking…")) })
		}
		for i, proposal := range p.proposals {
			action, first := proposal.Action, len(rows)
			cursor, style := "  ", term.Yellow
			if i == p.cursor {
				cursor, style = "▌ ", alert
			}
			verb := cmp.Or(proposalVerbs[action.Kind], view.When(action.Kind == api.GraphUpsert && action.TargetID != "", "Change"), "Remember")
			add(func(out *term.Printer) {
				out.Line()
				out.Hang([]span{accent.Of(cursor)}, style.Of(verb), term.Dim.Of("  "+view.Details(string(action.Scope), view.When(action.TargetScope != "", "to "+string(action.TargetScope)), action.Category())))
				out.Block(2, term.Plain.Of(action.Text))
				if action.TargetID != "" {
					out.Block(2, term.Dim.Of("now: "+cmp.Or(p.targets[action.TargetID], "(removed)")))
				}
			})
			if i == p.cursor {
				p.pointedRows = [2]int{first, len(rows) - 1} // the first row of all, a blank one, is dropped
			}
		}
		return unheaded(rows)
	})
}
