package view

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"reeve/host/cli/term"
	"reeve/schema/api"
)

const freshnessFiles = 10

// PatchHeader begins each file's part of a patch.
const PatchHeader = "diff --git "

// NoChange is said of a diff that is whole and empty.
const NoChange = "The run has changed no file."

// DiffPart shows the changed files of one folder, then its patch if it has one.
func DiffPart(p *term.Printer, part api.DiffPart) {
	DiffHeading(p, part)
	var rows [][]term.Span
	for _, file := range part.Files {
		rows = append(rows, DiffRow(file))
	}
	p.Table(2, rows)
	for patch := range Patches(part) {
		p.Line()
		Quote(p, PatchHeader+patch, true)
	}
}

// DiffHeading names the folder of a part.
func DiffHeading(p *term.Printer, part api.DiffPart) {
	p.Heading("Changed files", term.Dim.Of("  "+When(part.TaskID != "", "of "+part.TaskID+" ")+"in "+part.Directory))
}

// DiffRow returns a file's status, its added lines, its removed lines and its path.
func DiffRow(file api.DiffFile) []term.Span {
	added, removed := term.Green.Of(fmt.Sprintf("+%d", file.Added)), term.Red.Of(fmt.Sprintf("-%d", file.Removed))
	if file.Binary {
		added, removed = term.Dim.Of("binary"), term.Span{}
	}
	return []term.Span{changeStyles[file.Status].Of(file.Status), added, removed, term.Plain.Of(file.Path)}
}

// Patches yields each file's patch, less PatchHeader and any binary data.
func Patches(part api.DiffPart) iter.Seq[string] {
	return func(yield func(string) bool) {
		for section := range strings.SplitSeq(strings.TrimPrefix(cmp.Or(string(part.Exact), part.Patch), PatchHeader), "\n"+PatchHeader) {
			if text, _, _ := strings.Cut(section, "\nGIT binary patch\n"); strings.TrimSpace(text) != "" && !yield(text) {
				return
			}
		}
	}
}

// DiffNotes names the files that a part leaves out by design.
func DiffNotes(part api.DiffPart, withPatch bool) (notes []string) {
	for _, file := range part.Files {
		if file.Withheld && withPatch {
			notes = append(notes, file.Path+" is left out of the patch, since it may hold a secret")
		}
	}
	for _, path := range part.LeftOut {
		notes = append(notes, path+" is not compared: it is a repository of its own, or untracked and very large")
	}
	return notes
}

// DiffLack returns why a part holds less than there is to show, or nil.
func DiffLack(part api.DiffPart) error {
	switch {
	case part.Problem != "":
		return fmt.Errorf("%s cannot be compared: %s", part.Directory, part.Problem)
	case part.Truncated:
		return fmt.Errorf("the patch of %s lacks the files past its limit of %d MiB", part.Directory, api.MaxPatchBytes>>20)
	}
	return nil
}

// VouchesForFiles reports whether a run's receipt speaks of its workspace, so that a person should hear if it may no longer hold.
func VouchesForFiles(run api.Run) bool {
	receipt := current(run)
	return receipt != nil && (receipt.Tree != "" || receipt.Outcome == api.OutcomeVerified) && !run.Imported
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
