package view

import (
	"cmp"
	"fmt"
	"strings"

	"reeve/host/cli/term"
	"reeve/schema/api"
)

const freshnessFiles = 10

// DiffPart shows the changed files of one folder, then its patch if it has one.
func DiffPart(p *term.Printer, part api.DiffPart) {
	whose := ""
	if part.TaskID != "" {
		whose = "of " + part.TaskID + " "
	}
	p.Heading("Changed files", term.Dim.Of("  "+whose+"in "+part.Directory))
	var rows [][]term.Span
	for _, file := range part.Files {
		added, removed := term.Green.Of(fmt.Sprintf("+%d", file.Added)), term.Red.Of(fmt.Sprintf("-%d", file.Removed))
		if file.Binary {
			added, removed = term.Dim.Of("binary"), term.Span{}
		}
		rows = append(rows, []term.Span{changeStyles[file.Status].Of(file.Status), added, removed, term.Plain.Of(file.Path)})
	}
	p.Table(2, rows)
	const header = "diff --git "
	for section := range strings.SplitSeq("\n"+cmp.Or(string(part.Exact), part.Patch), "\n"+header) {
		if text, _, _ := strings.Cut(section, "\nGIT binary patch\n"); strings.TrimSpace(text) != "" {
			p.Line()
			Quote(p, header+text, true)
		}
	}
}

// Freshness warns if a workspace is not as its receipt found it.
func Freshness(p *term.Printer, f api.Freshness) {
	warning := map[string]string{
		api.FreshChanged:   "The workspace has changed since the receipt:",
		api.FreshRewritten: "These files changed while the checks ran, and the receipt is for what they held before:",
		api.FreshGone:      "The workspace is gone: " + f.Directory,
		api.FreshUnknown:   "It is not known whether the workspace has changed since the receipt: " + f.Reason,
	}[f.State]
	if warning == "" {
		return
	}
	p.Line()
	p.Block(0, term.Yellow.Of(warning))
	for _, path := range f.Files[:min(len(f.Files), freshnessFiles)] {
		p.Line("  ", path)
	}
	if len(f.Files) > freshnessFiles {
		p.Line(term.Dim.Of("  and more"))
	}
}
