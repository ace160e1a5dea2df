package view

import (
	"reeve/host/cli/term"
	"reeve/schema/api"
)

// Cleaned shows what became of each worktree, and how to be rid of those that stay.
func Cleaned(p *term.Printer, cleaned api.Cleaned) {
	p = p.Unwrapped() // paths and commands are there to be copied
	removed := term.Green.Of("Removed ")
	if cleaned.DryRun {
		removed.Text = "Would remove "
	}
	for _, w := range cleaned.Removed {
		p.Line(removed, term.Plain.Of(w.Path), term.Dim.Of("  "+w.Reason))
	}
	for _, branch := range cleaned.Branches {
		p.Line(removed, term.Plain.Of("the branch "+branch), term.Dim.Of("  it is merged"))
	}
	for _, w := range cleaned.Kept {
		p.Line(term.Yellow.Of("Kept "), term.Plain.Of(w.Path))
		p.Block(2, term.Plain.Of(w.Reason))
		p.Line(term.Dim.Of("  to discard it: "), term.Cyan.Of(w.Discard))
	}
}
