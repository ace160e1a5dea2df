package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"reeve/host/cli/term"
	"reeve/schema/api"
	"reeve/schema/plan"
	v1 "reeve/schema/v1"
)

// maxChildRows is how many children a map may have before only those that need
// a look are shown.
const maxChildRows = 10

// Run shows where a run stands: each task under its phase, and what holds it up.
func Run(p *term.Printer, result Result, now time.Time) {
	run := result.Run
	p.Hang(nil, term.Bold.Of(run.Name), aside(run.ID))
	p.Block(0, term.Dim.Of(Details("started "+Age(run.CreatedAt, now), "permission "+string(run.Permission),
		When(run.Revision > 1, fmt.Sprintf("revision %d", run.Revision)), When(run.Imported, "imported"), When(run.Scripted, "the model was scripted"))))
	if lease := run.WorkspaceLease; lease != nil {
		p.Line(term.Dim.Of(Details("worktree "+lease.Path, When(lease.State == "cleaned", "removed by reeve clean"))))
	}
	p.Table(2, ParamRows(run.Params))

	tree := taskTree{p: p, now: now, children: map[string][]api.RunTask{}}
	byID := map[string]api.RunTask{}
	for _, task := range run.Tasks {
		byID[task.ID] = task
		width := term.Width(task.Label)
		if task.ParentID != "" {
			tree.children[task.ParentID] = append(tree.children[task.ParentID], task)
			width += 2
		}
		tree.width = max(tree.width, min(width, maxLabelWidth))
	}
	for _, phase := range run.Phases {
		if len(run.Phases) > 1 {
			p.Heading(phase.Title, term.Dim.Of("  "+When(phase.ID != v1.GatePhase, phase.Label+" · ")), StateName(phase.State))
		} else {
			p.Line()
		}
		for _, id := range phase.Tasks {
			if task, ok := byID[id]; ok {
				tree.show(task)
			}
		}
	}

	if run.AuditRetryAt > 0 {
		p.Hang(bullet(2, markWaiting), term.Plain.Of("The audit"), aside(ParkedUntil(run.AuditRetryAt, now.UnixMilli())))
	}
	if result.Receipt = current(run); result.Receipt != nil {
		Verdict(p, *result.Receipt)
	}
	failures(p, result.Failures)
	standing(p, result)
}

// ParkedUntil says when something that waits out an outage is tried again.
func ParkedUntil(retryAt, now int64) string {
	if retryAt <= now {
		return "parked, and due to be tried again"
	}
	return fmt.Sprintf("parked until %s (in %s)", time.UnixMilli(retryAt).Format(time.TimeOnly), Duration((retryAt-now+999)/1000*1000))
}

// When returns text if holds, and else nothing.
func When(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

type taskTree struct {
	p        *term.Printer
	now      time.Time
	width    int
	children map[string][]api.RunTask
}

func (t taskTree) show(task api.RunTask) {
	t.row(task, 0)
	children, folded := t.children[task.ID], 0
	for _, child := range children {
		needsLook := child.State == api.Failed || child.State == api.Working || child.State == api.NeedsInput || child.RetryAt > 0
		if needsLook || len(children) <= maxChildRows {
			t.row(child, 2)
		} else {
			folded++
		}
	}
	if folded > 0 {
		t.p.Line(term.Dim.Of("    … " + Count(folded, "task") + " not shown"))
	}
}

func (t taskTree) row(task api.RunTask, depth int) {
	mark, status := StateLook(task.State), Words(task.State)
	switch {
	case task.Actor != "" && task.State == api.Completed:
		status = "approved by " + task.Actor
	case task.Actor != "" && task.State == api.Failed:
		status = "rejected by " + task.Actor
	case task.Parked:
		mark, status = markWaiting, ParkedUntil(task.RetryAt, t.now.UnixMilli())
	case task.RetryAt > t.now.UnixMilli() && !task.State.Ended():
		mark, status = markAgain, "next attempt in "+Duration(task.RetryAt-t.now.UnixMilli())
	case task.State == api.Completed:
		status = Duration(task.CompletedAt - task.StartedAt)
	case task.State == api.Working:
		status = "working for " + Duration(t.now.UnixMilli()-task.StartedAt)
	case task.State == api.Failed:
		task.Reason = Details(task.Reason, Words(task.FailureClass))
	case task.State == api.Skipped && strings.HasPrefix(task.Reason, status):
		status = ""
	}
	var progress string
	if children := t.children[task.ID]; task.Kind == plan.KindMap && len(children) > 0 {
		done := 0
		for _, child := range children {
			if child.State == api.Completed {
				done++
			}
		}
		progress = fmt.Sprintf("%d of %d done", done, len(children))
	}
	lead := append(bullet(2+depth, mark), term.Bold.Of(term.Pad(task.Label, t.width-depth)+"  "))
	t.p.Hang(lead, term.Plain.Of(task.Title), aside(progress, status, When(task.Attempt > 1, fmt.Sprintf("attempt %d", task.Attempt))))
	if task.State != api.NeedsInput && task.State != api.Stopped {
		t.p.Block(4+t.width+2, term.Dim.Of(task.Reason))
	}
}

// Runs shows a row for each run. short has the form of each id to show.
func Runs(p *term.Printer, runs []api.Run, short map[string]string, now time.Time) {
	rows := [][]term.Span{header("RUN", "STATE", "STARTED", "TOOK", "COST", "NAME")}
	for _, run := range runs {
		var took, cost string
		if run.State.Ended() {
			took = Duration(WorkedUntil(run) - run.CreatedAt)
		}
		if run.Usage.Cost != nil {
			cost = Dollars(*run.Usage.Cost)
		}
		rows = append(rows, []term.Span{
			term.Bold.Of(short[run.ID]), RunState(run), term.Plain.Of(Age(run.CreatedAt, now)),
			term.Plain.Of(cmp.Or(took, "–")), term.Plain.Of(cmp.Or(cost, "–")), term.Plain.Of(run.Name + When(run.Imported, " (imported)")),
		})
	}
	p.Table(0, rows)
}

// WorkedUntil returns when a run ended, or else last changed. A later merge updates a run, and is not its work.
func WorkedUntil(run api.Run) int64 {
	if run.State.Ended() && run.Receipt != nil {
		return run.Receipt.CreatedAt
	}
	return run.UpdatedAt
}

// RunState returns the word that says most of a run: its state, its merge's, or what its receipt attests.
func RunState(run api.Run) term.Span {
	switch {
	case run.ParkedUntil > 0:
		return term.Yellow.Of("parked")
	case run.Merge == api.MergeMerged:
		return term.Green.Of("merged")
	case run.Merge.UnderWay():
		return term.Cyan.Of("merging")
	case run.State != api.Completed || run.Receipt == nil:
		return StateName(run.State)
	case run.Receipt.Outcome == api.OutcomeUnverified:
		return term.Plain.Of(string(api.Completed))
	}
	_, style := OutcomeLook(run.Receipt.Outcome)
	return style.Of(string(run.Receipt.Outcome))
}

// Definitions shows a row for each saved plan.
func Definitions(p *term.Printer, definitions []api.Definition, now time.Time) {
	rows := [][]term.Span{header("ID", "REVISION", "SAVED", "NAME")}
	for _, d := range definitions {
		rows = append(rows, []term.Span{term.Dim.Of(d.ID), term.Plain.Of(fmt.Sprint(d.CurrentRevision)), term.Plain.Of(Age(d.UpdatedAt, now)), term.Bold.Of(d.Name)})
	}
	p.Table(0, rows)
}

// Artifacts shows a row for each artifact.
func Artifacts(p *term.Printer, artifacts []api.Artifact) {
	const summaryRunes = 120
	rows := [][]term.Span{header("TASK", "TRY", "STATUS", "KIND", "SUMMARY")}
	for _, artifact := range artifacts {
		status := term.Green.Of(artifact.Status)
		if artifact.Status != "valid" {
			status.Style = term.Red
		}
		rows = append(rows, []term.Span{
			term.Bold.Of(cmp.Or(artifact.TaskID, roundLabel)), term.Plain.Of(When(artifact.Attempt > 0, fmt.Sprint(artifact.Attempt))), status,
			term.Dim.Of(strings.TrimPrefix(artifact.Kind, "workflow-")), term.Plain.Of(Excerpt(artifact.Summary, summaryRunes)),
		})
	}
	p.Table(0, rows)
}

var levelStyles = map[string]term.Style{"error": term.Red, "warning": term.Yellow, "decision": term.Cyan}

// Event shows one entry of a run's history, at its local time.
func Event(p *term.Printer, event api.Event) {
	lead := fmt.Sprintf("%4d  %s  ", event.Sequence, time.UnixMilli(event.CreatedAt).Format("Jan _2 15:04:05"))
	EventAfter(p, lead, event)
}

// EventAfter is Event with a lead of the caller's.
func EventAfter(p *term.Printer, lead string, event api.Event) {
	p.Hang([]term.Span{term.Dim.Of(lead)}, levelStyles[event.Level].Of(event.Summary), aside(event.Data.Actor))
}

// Changed says in a line what was done to a run, and how it stands now.
func Changed(p *term.Printer, done string, run api.Run) {
	p.Hang(nil, term.Plain.Of(done+": "), term.Bold.Of(run.Name), term.Dim.Of(" · "), StateName(run.State))
}

func header(names ...string) []term.Span {
	row := make([]term.Span, len(names))
	for i, name := range names {
		row[i] = term.Dim.Of(name)
	}
	return row
}
