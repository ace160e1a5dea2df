package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/host/cli/term"
	"reeve/schema/api"
)

// Result is what came of a run. With --json it is printed as it is.
type Result struct {
	api.Run
	// Failures has what the run's failed check tasks printed.
	Failures []Output `json:"failures,omitzero"`
	// Questions has what its open gates and human tasks ask.
	Questions []Question `json:"questions,omitzero"`
	// Requests has what its agents wait for.
	Requests []api.Request `json:"requests,omitzero"`
	Output   *Output       `json:"output,omitzero"`
	Changes  *Changes      `json:"changes,omitzero"`
}

// Output is the output of one task.
type Output struct {
	TaskID string `json:"taskID"`
	api.TaskOutput
}

// Changes is the files that differ from when a run began.
type Changes struct {
	Directory string   `json:"directory"`
	Files     []Change `json:"files"`
	// Tasks has the same for each task that had a worktree of its own.
	Tasks []TaskChanges `json:"tasks,omitzero"`
}

// TaskChanges is the files that a task changed in its own worktree.
type TaskChanges struct {
	TaskID string `json:"taskID"`
	Changes
}

// Change is one file of Changes.
type Change struct {
	Path string `json:"path"`
	// Status is added, modified or deleted.
	Status string `json:"status"`
}

// ChangesOf lists the files of a diff. project is the folder of a run that has changed none.
func ChangesOf(diff api.Diff, project string) *Changes {
	changes := &Changes{Directory: project}
	for _, part := range diff.Parts {
		own := Changes{Directory: part.Directory}
		for _, file := range part.Files {
			own.Files = append(own.Files, Change{file.Path, file.Status})
		}
		if part.TaskID != "" {
			changes.Tasks = append(changes.Tasks, TaskChanges{part.TaskID, own})
		} else {
			changes.Directory, changes.Files = own.Directory, own.Files
		}
	}
	return changes
}

// current returns a run's newest receipt, unless the run has gone on since.
func current(run api.Run) *api.Receipt {
	if run.State.Ended() || run.State == api.Blocked {
		return run.Receipt
	}
	return nil
}

// Report shows the receipt, the output, the changed files, and last how the run stands.
func Report(p *term.Printer, result Result) {
	if result.Receipt = current(result.Run); result.Receipt != nil {
		Receipt(p, *result.Receipt)
	}
	failures(p, result.Failures)
	if result.Output != nil {
		if text := OutputText(result.Output.TaskOutput); strings.TrimSpace(text) != "" {
			p.Heading("Output", term.Dim.Of("  of "+result.Output.TaskID))
			p.Block(2, term.Plain.Of(text))
		}
	}
	showWork(p, result)
	standing(p, result)
	p.Line(term.Dim.Of("Run " + result.ID))
}

func failures(p *term.Printer, printed []Output) {
	for _, failure := range printed {
		p.Heading("Failed check", term.Dim.Of("  "+failure.TaskID))
		p.Block(2, term.Plain.Of(tail(OutputText(failure.TaskOutput), failedLines)))
	}
}

// showWork names every worktree, since one with no changed file may hold commits.
func showWork(p *term.Printer, result Result) {
	changes := cmp.Or(result.Changes, &Changes{})
	if len(changes.Files) > 0 {
		showChanges(p, "", *changes)
	} else if lease := result.WorkspaceLease; lease != nil && lease.State != "cleaned" {
		showChanges(p, "", Changes{Directory: lease.Path})
	}
	for _, task := range changes.Tasks {
		showChanges(p, "of "+task.TaskID+" ", task.Changes)
	}
}

func showChanges(p *term.Printer, whose string, changes Changes) {
	place := term.Dim.Of("  " + whose + "in " + changes.Directory)
	if len(changes.Files) == 0 {
		p.Heading("Worktree", place)
		return
	}
	p.Heading("Changed files", place)
	var rows [][]term.Span
	for _, file := range changes.Files {
		rows = append(rows, []term.Span{changeStyles[file.Status].Of(file.Status), term.Plain.Of(file.Path)})
	}
	p.Table(2, rows)
}

var changeStyles = map[string]term.Style{"added": term.Green, "modified": term.Yellow, "deleted": term.Red}

// OutputText returns text as it is, and any other value as indented JSON.
func OutputText(output api.TaskOutput) string {
	var text string
	if len(output.Value) == 0 || json.Unmarshal(output.Value, &text) == nil {
		return text
	}
	value := jsontext.Value(slices.Clone(output.Value))
	_ = value.Indent(jsontext.WithIndent("  ")) // it was decoded, so it is valid
	return string(value)
}

// standing shows what a run waits for, and how it stands.
func standing(p *term.Printer, result Result) {
	for _, question := range result.Questions {
		gate(p, question.Title, question.TaskID, question.Prompt)
	}
	for _, request := range result.Requests {
		WholeRequest(p, request)
	}
	run := result.Run
	style, text := term.Yellow, "Still "+Words(run.State)
	took := Duration(WorkedUntil(run) - run.CreatedAt)
	switch run.State {
	case api.Completed:
		style, text = term.Green, "Completed in "+took
	case api.Failed:
		style, text = term.Red, "Failed after "+took
	case api.Stopped:
		text = "Stopped after " + took
	case api.Blocked:
		text = "Blocked after " + took
	case api.NeedsInput:
		text = "Waiting for a person"
	case api.Paused:
		text = "Paused"
	default:
	}
	p.Line()
	p.Line(style.Of(text), " · ", usage(run.Usage))
	if len(OpenGates(run))+len(result.Requests) > 0 && run.State == api.NeedsInput {
		return // the questions have said it
	}
	if run.Receipt == nil || !strings.Contains(run.Receipt.Summary, run.Reason) {
		p.Block(0, term.Plain.Of(run.Reason))
	}
}

// Receipt shows a verdict with the evidence for it.
func Receipt(p *term.Printer, receipt api.Receipt) {
	Verdict(p, receipt)
	Evidence(p, receipt)
}

// Evidence shows a receipt's protected files that differed, its criteria and its checks.
func Evidence(p *term.Printer, receipt api.Receipt) {
	if len(receipt.Violations) > 0 {
		p.Line()
	}
	for _, file := range receipt.Violations {
		p.Hang(bullet(2, markBad), term.Plain.Of(file.Path), aside("protected", file.Change, When(file.TaskID != "", "in the worktree of "+file.TaskID)))
	}
	for _, criterion := range receipt.Criteria {
		showCriterion(p, criterion)
	}
	for _, check := range receipt.Checks {
		Check(p, check)
	}
}

// Verdict shows a receipt's outcome, and the tree that it is for.
func Verdict(p *term.Printer, receipt api.Receipt) {
	var round, scripted string
	if receipt.Round > 1 {
		round = fmt.Sprintf("round %d", receipt.Round)
	}
	if receipt.Scripted {
		scripted = "the model was scripted"
	}
	_, style := OutcomeLook(receipt.Outcome)
	p.Heading("Receipt", "  ", style.Of(string(receipt.Outcome)), aside(round, scripted))
	p.Block(2, term.Plain.Of(receipt.Summary))
	if receipt.Tree != "" {
		p.Clip(term.Plain.Of("  "), term.Dim.Of("Tree "+receipt.Tree))
	}
	if !strings.Contains(receipt.Summary, receipt.Reason) {
		p.Block(2, term.Plain.Of("Reason: "+receipt.Reason))
	}
}

var judges = map[string]string{"check": "by check", "audit": "by audit", "both": "by check and audit"}

func showCriterion(p *term.Printer, criterion api.CriterionResult) {
	mark, status, optional := markWaiting, string(criterion.Status), ""
	switch criterion.Status {
	case api.Pass:
		mark, status = markGood, ""
	case api.Fail:
		mark, status = markBad, ""
	case api.Undecided:
		mark = markIdle
	case api.Uncertain:
	}
	if !criterion.Required {
		optional = "not required"
	}
	first, rest, _ := strings.Cut(criterion.Text, "\n")
	p.Line()
	p.Hang(bullet(2, mark), term.Plain.Of(first), aside(criterion.ID, status, judges[criterion.By], optional))
	p.Block(4, term.Plain.Of(rest))
	p.Block(4, term.Dim.Of(criterion.Summary))
	for _, evidence := range criterion.Evidence {
		p.Block(4, term.Dim.Of("- "+strings.ReplaceAll(evidence, "\n", "\n  ")))
	}
}

// Check shows a command, how it ended and the end of its output: more of it if it failed.
func Check(p *term.Printer, check api.CheckResult) {
	mark, keep, exit := markBad, failedLines, "did not finish"
	if check.Passed {
		mark, keep = markGood, passedLines
	}
	if check.ExitCode != nil {
		exit = fmt.Sprintf("exit %d", *check.ExitCode)
	}
	p.Line()
	p.Line("  ", mark, " ", term.Cyan.Of(check.Command), aside(check.ID, exit, Duration(check.DurationMs)))
	p.Block(4, term.Dim.Of(tail(check.Output, keep)))
}

// How many lines of a command's output are shown.
const (
	passedLines = 5
	failedLines = 30
)

func tail(output string, keep int) string {
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	if cut := len(lines) - keep; cut > 1 {
		lines = append([]string{"… " + Count(cut, "earlier line")}, lines[cut:]...)
	}
	return strings.Join(lines, "\n")
}

// aside is details that follow the subject of a line.
func aside(parts ...string) term.Span {
	if text := Details(parts...); text != "" {
		return term.Dim.Of("  " + text)
	}
	return term.Span{}
}

// OutcomeLook keeps green for what was verified.
func OutcomeLook(outcome api.Outcome) (mark term.Span, style term.Style) {
	switch outcome {
	case api.OutcomeVerified:
		return markGood, term.Green
	case api.OutcomeRejected, api.OutcomeBlocked, api.OutcomeFailed:
		return markBad, term.Red
	default:
		return markIdle, term.Yellow
	}
}
