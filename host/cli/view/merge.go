package view

import (
	"fmt"
	"strings"

	"reeve/host/cli/term"
	"reeve/schema/api"
)

// maxMergedShown is how many of a merge's files are listed.
const maxMergedShown = 50

// MergeStep shows an event, if it is a step of a merge.
func MergeStep(p *term.Printer, event api.Event) {
	if event.Data.Merge == api.MergeWorking {
		p.Hang(bullet(0, markBegun), term.Plain.Of(event.Data.Reason))
	}
}

// Merge shows what a person needs to know of a merge before they agree to it.
func Merge(p *term.Printer, merge api.Merge) {
	if merge.FileCount > 0 {
		route := merge.Branch
		if merge.Commit != "" {
			route += " into " + merge.Target
		}
		p.Heading("Files", aside(route, Count(merge.FileCount, "file")))
		var rows [][]term.Span
		for _, file := range merge.Files[:min(len(merge.Files), maxMergedShown)] {
			lines := fmt.Sprintf("+%d -%d", file.Added, file.Removed)
			if file.Binary {
				lines = "binary"
			}
			rows = append(rows, []term.Span{changeStyles[file.Status].Of(file.Status), term.Plain.Of(file.Path), term.Dim.Of(lines)})
		}
		if p.Table(2, rows); merge.FileCount > len(rows) {
			p.Line(term.Dim.Of("  and " + Count(merge.FileCount-len(rows), "more file")))
		}
	}
	if len(merge.Checks) > 0 {
		p.Heading("Checks", aside("on the merged tree"))
		for _, check := range merge.Checks {
			Check(p, check)
		}
	}
	if merge.State == api.MergeReady && merge.Outcome != "" {
		_, style := OutcomeLook(merge.Outcome)
		p.Heading("Receipt", "  ", style.Of(string(merge.Outcome)), aside(merge.ReceiptID))
	}
	if len(merge.Warnings) > 0 {
		p.Heading("Warnings")
		for _, warning := range merge.Warnings {
			p.Hang(bullet(2, term.Yellow.Of("!")), term.Plain.Of(warning))
		}
	}
	p.Line()
}

// MergeQuestion is what a yes to a merge that is ready answers.
func MergeQuestion(merge api.Merge) string { return "Fast-forward " + merge.Target + " to this?" }

// MergeDeclined is what follows from a no.
func MergeDeclined(merge api.Merge) string {
	return "Not merged. The work stays on the branch " + merge.Branch + "."
}

// MergeResult says how a merge ended.
func MergeResult(p *term.Printer, merge api.Merge) {
	lead := term.Red.Of("Not merged: ")
	switch merge.State {
	case api.MergeMerged:
		lead = term.Green.Of("Merged: ")
	case api.MergeBranched:
		lead = term.Green.Of("Committed: ")
	case api.MergeEmpty:
		lead = term.Yellow.Of("Nothing to merge: ")
	default:
	}
	first, rest, _ := strings.Cut(merge.Reason, "\n")
	p.Line(lead, first)
	p.Block(2, term.Dim.Of(rest))
}

// MergeNext shows what a person can do after a merge. Its commands can be pasted as they are.
func MergeNext(p *term.Printer, merge api.Merge) {
	if merge.Branch != "" && !merge.State.Succeeded() {
		p.Line("The run's work is on the branch ", merge.Branch, ".")
	}
	if merge.Next != "" {
		p.Line()
	}
	for line := range strings.Lines(merge.Next) {
		if line = strings.TrimSuffix(line, "\n"); strings.HasPrefix(line, " ") {
			p.Line(term.Cyan.Of(line))
		} else {
			p.Line(term.Bold.Of(line))
		}
	}
}

// ToLand shows the commands that look at and land what an ended run has changed. changes may be nil.
func ToLand(p *term.Printer, run api.Run, changes *Changes) {
	if changes == nil || !run.State.Ended() {
		return
	}
	// A worktree with no changed file may still hold commits.
	inWorktree := run.WorkspaceLease != nil || len(changes.Tasks) > 0
	if !inWorktree && len(changes.Files) == 0 {
		return
	}
	p.Heading("To see the change")
	p.Line("  ", term.Cyan.Of("reeve diff "+run.ID))
	if inWorktree && run.State == api.Completed {
		p.Heading("To merge it")
		p.Line("  ", term.Cyan.Of("reeve merge "+run.ID))
	}
}
