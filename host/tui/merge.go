package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// mergeSheet makes the merge of the run in view, shows it, and takes the yes. The
// merge belongs to the daemon, so it goes on when the sheet is closed.
type mergeSheet struct {
	sheet
	env   map[string]string
	guard guard
	body  drawn
	// tries has what this view has asked for, by run.
	tries map[string]*try
}

// try is a merge that the person has begun here.
type try struct {
	// waiting is what a call that has yet to be answered is doing.
	waiting string
	// refusal is why the daemon would not do it.
	refusal error
	// unseen says that the outcome is yet to be shown, and undecided that a merge that is ready has had no yes or no.
	unseen, undecided bool
}

func (s *mergeSheet) hear(frame) {}

func (s *mergeSheet) merge() api.Merge { return s.m.landings.current() }

func (s *mergeSheet) try() *try {
	if s.tries[s.m.tasks.runID] == nil {
		s.tries[s.m.tasks.runID] = new(try)
	}
	return s.tries[s.m.tasks.runID]
}

func (s *mergeSheet) busy() bool { return s.try().waiting != "" || s.merge().State.UnderWay() }

func (s *mergeSheet) ready() bool {
	return !s.busy() && s.try().refusal == nil && s.merge().State == api.MergeReady
}

// possible reports whether the run may have work that is not yet on the person's branch.
func (s *mergeSheet) possible() bool {
	run := s.m.tasks.run
	return run != nil && run.State.Ended() && s.m.tasks.inWorktree && (run.WorkspaceLease == nil || run.WorkspaceLease.State != "cleaned")
}

// resumable reports whether there is a merge to go back to, which saves running its checks again.
func (s *mergeSheet) resumable() bool {
	return s.m.tasks.run != nil && (s.busy() || s.try().unseen || s.try().undecided && s.ready())
}

// inView names the merge that a yes would apply, if the person can see it.
func (s *mergeSheet) inView() string {
	return view.When(s.m.front() == s && s.ready(), s.merge().ID)
}

func (s *mergeSheet) actions() []action {
	m := s.m
	elsewhere := append(m.runPanels(), m.diff)
	canBegin := func() bool { return s.possible() && !s.busy() }
	check := just(func() { s.begin(false) })
	// No event tells of an edit in a worktree, or of a branch that is reset.
	lookedDone := func() bool {
		return canBegin() && (s.merge().State == api.MergeMerged || s.merge().State == api.MergeEmpty)
	}
	return section("Its change", []pane{s},
		action{keys: "y", hint: "merge", guard: &s.guard, when: s.ready, do: just(s.apply)},
		action{keys: "n", hint: "not now", when: s.ready, do: just(func() {
			s.try().undecided = false
			m.uncover()
			m.say(view.MergeDeclined(s.merge()))
		})},
		action{keys: "c", hint: "cancel", when: func() bool { return s.merge().State == api.MergeWorking }, do: just(func() {
			m.call(control((*client.Client).CancelWorkflowMerge, m.tasks.runID), func(error) {})
		})},
		action{keys: "m", hint: "see merge", in: elsewhere, when: s.resumable, do: just(s.open)},
		action{keys: "m", hint: "find new work", in: append(m.runPanels(), m.diff, s), when: lookedDone, do: check},
		action{keys: "m", hint: "merge", help: "check a merge, then ask for a yes", in: elsewhere, when: canBegin, do: check},
		action{keys: "m", hint: "merge", when: func() bool { return canBegin() && s.merge().State == api.MergeBranched }, do: check},
		action{keys: "m", hint: "check again", when: canBegin, do: check},
		action{keys: "b", hint: "branch", help: "only commit it, on reeve/NAME", in: elsewhere, when: canBegin, do: just(func() { s.begin(true) })},
	)
}

func (s *mergeSheet) open() {
	s.pager, s.body, s.m.notice = pager{tails: true}, drawn{}, ""
	s.m.cover(s)
}

func (s *mergeSheet) begin(branchOnly bool) {
	request := api.MergeRequest{RunID: s.m.tasks.runID, BranchOnly: branchOnly, Env: s.env}
	s.send("beginning", func(ctx context.Context, c *client.Client) (api.Merge, error) { return c.MergeWorkflow(ctx, request) })
}

func (s *mergeSheet) apply() {
	request := api.ApplyMergeRequest{RunID: s.m.tasks.runID, Commit: s.merge().Commit}
	s.send("fast-forwarding "+s.merge().Target, func(ctx context.Context, c *client.Client) (api.Merge, error) {
		return c.ApplyWorkflowMerge(ctx, request)
	})
}

// send makes a call that answers with a merge. If the daemon is lost meanwhile, the next one tells what became of it.
func (s *mergeSheet) send(doing string, call func(context.Context, *client.Client) (api.Merge, error)) {
	m, run, t := s.m, s.m.tasks.run, s.try()
	*t = try{waiting: doing}
	s.open()
	var merge api.Merge
	var refusal error
	m.call(func(ctx context.Context, c *client.Client) (err error) {
		if merge, err = call(ctx, c); !client.Unavailable(err) {
			refusal, err = err, nil
		}
		return err
	}, func(lost error) {
		*t, s.body = try{refusal: refusal, unseen: true, undecided: true}, drawn{}
		if lost == nil && refusal == nil {
			m.landings.take(merge)
		}
		switch {
		case lost != nil:
		case m.front() == s && run.ID == m.tasks.runID:
		case merge.State == api.MergeInterrupted: // which leaves nothing to look at
			t.unseen = false
			m.say(run.Name + ": " + merge.Reason)
		default:
			m.say("The merge of " + run.Name + " has a result; m shows it")
		}
	})
}

func (s *mergeSheet) draw(width, height int) content {
	c := content{name: "Merge", about: term.Plain.Of(s.m.tasks.run.Name), urgent: s.ready()}
	if c.urgent {
		c.about.Text += " · checked " + view.Age(s.merge().UpdatedAt, time.Now())
	}
	var rows []string
	switch {
	case s.busy():
		rows = s.m.look.print(width, s.printSteps)
	case s.merge().ID == "" && s.try().refusal == nil:
		s.try().unseen = false
		rows = s.m.vacant(width, height, &s.m.landings.feed, true, term.Dim.Of("No merge has been made"))
	default:
		s.try().unseen = false
		rows = s.body.at(width, func() []string { return unheaded(s.m.look.print(width, s.printOutcome)) })
	}
	c.rows = s.pager.window(plainDocument(rows), height)
	c.note = stale(&s.m.landings.feed, s.pager.position(len(rows), height))
	return c
}

func (s *mergeSheet) printSteps(out *term.Printer) {
	steps := s.m.ledger.mergeSteps()
	if len(steps) == 0 {
		steps = []api.Event{{Data: api.EventData{Reason: view.When(s.merge().State.UnderWay(), s.merge().Reason)}}}
	}
	now := steps[len(steps)-1]
	if now.Data.Reason == "" {
		now.Data.Reason = s.try().waiting
	}
	for _, step := range steps[:len(steps)-1] {
		out.Hang([]span{term.Dim.Of("· ")}, term.Dim.Of(step.Data.Reason))
	}
	out.Hang([]span{view.StateLook(api.Working), term.Plain.Of(" ")}, term.Plain.Of(now.Data.Reason),
		term.Dim.Of(view.When(now.CreatedAt > 0, "  "+view.Clock(time.Now().UnixMilli()-now.CreatedAt))))
	if s.merge().State == api.MergeWorking {
		out.Line()
		out.Hang(nil, term.Dim.Of("Your checkout changes only after a yes. This goes on if you close it."))
	}
}

func (s *mergeSheet) printOutcome(out *term.Printer) {
	merge := s.merge()
	if refusal := s.try().refusal; refusal != nil {
		merge = api.Merge{State: api.MergeFailed, Reason: refusal.Error()}
	}
	if merge.State != api.MergeStale { // whose files and checks are those of a tree that no longer matters
		view.Merge(out, merge)
	}
	if merge.State == api.MergeReady {
		out.Hang(nil, alert.Of(view.MergeQuestion(merge)))
		return
	}
	view.MergeResult(out, merge)
	merge.Next = strings.ReplaceAll(merge.Next, "  reeve merge "+merge.RunID, "  press m")
	view.MergeNext(out, merge)
	if merge.State == api.MergeConflict {
		out.Line()
		out.Hang(nil, term.Dim.Of("In a shell, reeve merge "+merge.RunID+" prints these commands unbroken, to be pasted."))
	}
}

// mergeSteps returns the events of the merge that is under way, the oldest first.
func (h *history) mergeSteps() (steps []api.Event) {
	for _, event := range slices.Backward(h.events) {
		if !event.Data.Merge.UnderWay() {
			break
		}
		steps = slices.Insert(steps, 0, event)
	}
	return steps
}
