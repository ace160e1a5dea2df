package run

import (
	"fmt"
	"slices"
	"strings"

	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/strict"
)

const (
	maxViolations      = 100 // that a round keeps
	violationsInReason = 5
)

// Look is what a round finds in the run's folders, before its checks and again after them.
type Look struct {
	// Tree is the workspace's, or "" if it could not be made.
	Tree     string
	Breaches []Breach
	// Problem is why the protected files could not be compared.
	Problem string
}

// Breach is the protected files that differ in one folder.
type Breach struct {
	// TaskID is the task whose own worktree it is, which alone can mend it.
	TaskID    string `json:"taskID,omitzero"`
	Directory string `json:"directory"`
	// Originals is a folder with copies of the files as they were.
	Originals string          `json:"originals"`
	Files     []api.Violation `json:"files"`
}

// looksAtWorkspace reports whether a round of a contract has anything to find there.
func looksAtWorkspace(contract *plan.Contract) bool {
	return len(contract.Checks)+len(contract.Protect)+len(Audited(contract)) > 0
}

// mustLook reports whether the round's next job is a look.
func (s *State) mustLook() bool {
	round, contract := s.Round, s.plan.Contract
	if len(round.Checks) == 0 {
		return !round.LookedBefore && looksAtWorkspace(contract)
	}
	return len(round.Checks) == len(contract.Checks) && round.LookedBefore && !round.LookedAfter
}

// LookEnded reports the end of a look.
func (s *State) LookEnded(ticket Ticket, look Look) {
	if !s.isRound(ticket) {
		return
	}
	round := s.Round
	if !round.LookedBefore {
		round.LookedBefore, round.Tree = true, look.Tree
	} else if round.LookedAfter = true; look.Tree == "" {
		round.Tree = "" // it is not known what became of it under the checks
	} else if round.Tree != "" && look.Tree != round.Tree {
		round.TreeAfter = look.Tree
	}
	for _, breach := range look.Breaches {
		round.Violations += len(breach.Files)
		breach.Files = breach.Files[:min(len(breach.Files), maxViolations)]
		round.Breaches = append(round.Breaches, breach)
	}
	switch {
	case look.Problem != "" && len(s.plan.Contract.Protect) > 0:
		s.block("the protected files could not be compared: " + look.Problem)
	case round.Violations > 0:
		s.decideRound()
	default:
		s.continueRound()
	}
}

func (r *Round) violations() (files []api.Violation) {
	for _, breach := range r.Breaches {
		files = append(files, breach.Files...)
	}
	return files[:min(len(files), maxViolations)]
}

// whatWasBreached names the protected files that reject the round, of which there are some.
func (r *Round) whatWasBreached() string {
	var named []string
	for _, file := range r.violations()[:min(r.Violations, violationsInReason)] {
		named = append(named, fmt.Sprintf("%s (%s)", strict.Quote(file.Path), file.Change))
	}
	text := "protected files differ from the run's start: " + strings.Join(named, ", ")
	if rest := r.Violations - len(named); rest > 0 {
		text += fmt.Sprintf(" and %d more", rest)
	}
	if r.LookedAfter {
		text += ", since the checks ran"
	}
	if first := r.Breaches[0]; slices.ContainsFunc(first.Files, func(file api.Violation) bool { return file.Change != api.FileAdded }) {
		text += "; the originals are in " + first.Originals
	}
	return text
}

// tellOfBreaches tells each breach to the task whose worktree it is in, or else to every owner.
func (s *State) tellOfBreaches(tell func(owners []string, text string)) {
	for _, breach := range s.Round.Breaches {
		var text strings.Builder
		fmt.Fprintf(&text, "These protected files in %s differ from the run's start:\n", breach.Directory)
		for _, file := range breach.Files {
			fmt.Fprintf(&text, "- %q: %s\n", file.Path, file.Change)
		}
		if s.Round.LookedAfter {
			text.WriteString("They changed while the checks ran, so code that the checks run must stop changing them.\n")
		}
		fmt.Fprintf(&text, "Delete those that were added. Put each of the others back exactly, from the same path under %s (rm -f PATH, then cp -p). "+
			"Then meet the criteria without changing them.", breach.Originals)
		if breach.TaskID != "" {
			tell([]string{breach.TaskID}, text.String())
			continue
		}
		for _, criterion := range s.plan.Contract.Criteria {
			tell(criterion.Owners, text.String())
		}
	}
}

// addProtected tells a task what it must leave alone.
func (s *State) addProtected(m *message) {
	if globs := s.plan.Contract.Protected(); len(globs) > 0 {
		m.section("Protected files", "Do not change, delete or add any file that these globs cover, by any means. "+
			"The work is rejected if one differs from the start. If the task cannot be done without that, say so.\n\n- "+strings.Join(globs, "\n- "))
	}
}
