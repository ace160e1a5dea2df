package view

import (
	"cmp"
	"fmt"
	"strings"

	"reeve/host/cli/term"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// maxLabelWidth keeps one long id from pushing every line to the right.
const maxLabelWidth = 24

// clockWidth has room for nine hours.
const clockWidth = 7

// roundLabel stands where a task's id would, on the lines about verification.
const roundLabel = "(receipt)"

// setupLabel does the same for the preparation of a worktree.
const setupLabel = "(setup)"

// Progress shows a run's events as they happen, a line for each that matters.
// It never redraws, so it reads the same in a terminal and in a CI log.
type Progress struct {
	p       *term.Printer
	began   int64
	width   int
	titles  map[string]string // by label, as events name tasks
	started map[string]int64
	paused  bool
	runID   string
	tools   Tools
	phases  map[string]string // titles by label; nil if there is only one
}

// NewProgress prepares to show the events of run.
func NewProgress(p *term.Printer, run api.Run) *Progress {
	v := &Progress{p: p, began: run.CreatedAt, width: len(roundLabel), titles: map[string]string{}, started: map[string]int64{}, tools: Tools{}}
	for _, task := range run.Tasks {
		v.titles[task.Label] = task.Title
		width := term.Width(task.Label)
		if task.Kind == plan.KindMap {
			width += len("-10") // room for its children
		}
		v.width = max(v.width, min(width, maxLabelWidth))
		if task.State == api.Working {
			v.started[task.Label] = task.StartedAt
		}
	}
	if v.runID, v.paused = run.ID, run.State == api.Paused; len(run.Phases) > 1 {
		v.phases = map[string]string{}
		for _, phase := range run.Phases {
			v.phases[phase.Label] = phase.Title
		}
	}
	return v
}

// Show takes the run's events in order.
func (v *Progress) Show(event api.Event) {
	data := event.Data
	switch event.Type {
	case api.EventTaskUpdated:
		v.task(event)
	case api.EventTaskRetrying:
		delete(v.started, data.TaskID)
		text := predicate(event)
		if wait := data.RetryAt - event.CreatedAt; wait > 0 {
			text = Details(text, "next attempt in "+Duration(wait))
		}
		v.line(event, markAgain, data.TaskID, text)
	case api.EventTaskRecovered:
		v.line(event, markAgain, cmp.Or(data.TaskID, roundLabel), cmp.Or(data.Reason, "continues after an interruption"))
	case api.EventTaskParked:
		v.line(event, markWaiting, cmp.Or(data.TaskID, roundLabel), Details(ParkedUntil(data.RetryAt, event.CreatedAt), data.Reason))
	case api.EventModelChanged:
		v.line(event, markAgain, cmp.Or(data.TaskID, roundLabel), data.Reason)
	case api.EventTaskSteered:
		v.line(event, markBegun, data.TaskID, predicate(event))
	case api.EventMapExpanded:
		if data.Count != nil {
			v.line(event, markBegun, data.TaskID, "fans out to "+Count(*data.Count, "task"))
		}
	case api.EventPhaseUpdated:
		if title, shown := v.phases[data.PhaseID]; shown && (data.State == api.Completed || data.State == api.Failed) {
			v.line(event, StateLook(data.State), "(phase)", Details(title, string(data.State)))
		}
	case api.EventSetupStarted:
		v.line(event, markBegun, setupLabel, data.Reason)
	case api.EventSetupFinished:
		v.line(event, StateLook(data.State), setupLabel, string(data.State))
	case api.EventVerificationStarted:
		v.line(event, markBegun, roundLabel, fmt.Sprintf("verifying, round %d", data.Round))
	case api.EventVerificationFinished:
		mark, _ := OutcomeLook(data.Outcome)
		v.line(event, mark, roundLabel, cmp.Or(string(data.Outcome), "cancelled"))
	case api.EventRunUpdated:
		paused := data.State == api.Paused
		if paused {
			v.line(event, markIdle, "(run)", Details("paused", data.Actor, data.Reason))
			v.p.Line(strings.Repeat(" ", clockWidth+2+2), term.Cyan.Of("reeve resume "+v.runID))
		} else if v.paused {
			v.line(event, markBegun, "(run)", Details("resumed", data.Actor, data.Reason))
		}
		v.paused = paused
	}
}

// Tool takes each change to a tool call of the run, and the session that made it.
func (v *Progress) Tool(caller api.Session, part api.Part) {
	lead := fmt.Sprintf("%*s    %s  ", clockWidth, Clock(part.State.Time.Start-v.began), term.Pad(cmp.Or(caller.TaskID, roundLabel), v.width))
	v.tools.Show(v.p, lead, caller, part)
}

func (v *Progress) task(event api.Event) {
	data := event.Data
	label := data.TaskID
	started, running := v.started[label]
	switch data.State {
	case api.Working:
		text := cmp.Or(v.titles[label], "started")
		if running {
			text = "goes on"
		} else {
			v.started[label] = event.CreatedAt
		}
		if data.Attempt != nil && *data.Attempt > 1 {
			text += fmt.Sprintf(" (attempt %d)", *data.Attempt)
		}
		v.line(event, markBegun, label, text)
		return
	case api.NeedsInput:
		v.line(event, markWaiting, label, Details("waits for a person", cmp.Or(data.Reason, v.titles[label])))
		return
	case api.Queued:
		if data.Reason != "" {
			v.line(event, markIdle, label, data.Reason)
		}
		return
	case api.Completed:
		text := "done"
		if data.Actor != "" {
			text = "approved"
		} else if running {
			text += " in " + Duration(event.CreatedAt-started)
		}
		v.line(event, markGood, label, Details(text, data.Actor, data.Reason))
	case api.Failed:
		if data.Actor != "" {
			v.line(event, markBad, label, Details("rejected", data.Actor, data.Reason))
			break
		}
		v.line(event, markBad, label, fmt.Sprintf("failed (%s): %s", Words(data.FailureClass), data.Reason))
	case api.Skipped.Shown():
		v.line(event, markIdle, label, cmp.Or(data.Reason, "skipped"))
	case api.Stopped:
		if running {
			v.line(event, markIdle, label, "stopped")
		}
	default:
		if data.Actor != "" {
			v.line(event, markAgain, label, Details("reset", data.Actor, data.Reason))
		}
	}
	delete(v.started, label)
}

// predicate is an event's summary less its subject, which has a column of its own.
func predicate(event api.Event) string {
	return strings.TrimPrefix(event.Summary, "Task "+event.Data.TaskID+" ")
}

func (v *Progress) line(event api.Event, mark term.Span, label, text string) {
	lead := fmt.Sprintf("%*s  ", clockWidth, Clock(event.CreatedAt-v.began))
	first, rest, _ := strings.Cut(text, "\n")
	v.p.Hang([]term.Span{term.Dim.Of(lead), mark, term.Bold.Of(" " + term.Pad(label, v.width) + "  ")}, term.Plain.Of(first))
	v.p.Block(len(lead)+2+v.width+2, term.Dim.Of(rest))
}
