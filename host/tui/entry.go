package tui

import (
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
)

// foldedRows is how much is shown of a prompt, of reasoning and of a tool's result, until the person asks for all.
const foldedRows = 4

// rows draws an entry, with a blank row above it.
func (e *entry) rows(l *look, width int, whole bool, directory string) []string {
	if e.whole != whole {
		e.drawn, e.whole = drawn{}, whole
	}
	return e.drawn.at(width, func() []string {
		// aside draws text that is folded, and never lays out more of it than can be shown.
		aside := func(gutter string, text span) []string {
			if text.Text = strings.Trim(text.Text, "\r\n"); text.Text == "" {
				return nil
			}
			lines, cut := strings.Count(text.Text, "\n")+1, false
			if most := 4 * width * (foldedRows + 1); !whole && len(text.Text) > most {
				text.Text, cut = strings.ToValidUTF8(text.Text[:most], ""), true
			}
			rows := l.print(max(width-2, 1), func(p *term.Printer) { p.Block(0, text) })
			if !whole && (cut || len(rows) > foldedRows+1) {
				rows = append(rows[:min(len(rows), foldedRows)], " "+l.paint(term.Dim.Of("… "+view.Count(lines, "line")+" in all")))
			}
			for i, row := range rows {
				rows[i] = " " + gutter + row
			}
			return rows
		}
		rows := []string{""}
		switch part := e.part; {
		case part.State != nil:
			rows = append(rows, l.print(width, func(p *term.Printer) { printCall(p, part, whole, directory) })...)
			if part.State.Error != "" {
				return append(rows, aside(" ", term.Red.Of(part.State.Error))...)
			}
			if answers := answersOf(part); answers != nil {
				return append(rows, l.print(width, func(p *term.Printer) { printAnswers(p, answers) })...)
			}
			if part.State.Output != nil {
				rows = append(rows, aside(" ", term.Dim.Of(*part.State.Output))...)
			}
			return rows
		case part.Type == "":
			return append(rows, l.print(width, func(p *term.Printer) { p.Hang([]span{term.Red.Of("✗ ")}, term.Red.Of(e.info.Error.Data.Message)) })...)
		case part.Type == noticePart:
			return append(rows, l.print(width, func(p *term.Printer) { p.Hang([]span{term.Yellow.Of("↻ ")}, term.Yellow.Of(e.info.Notice)) })...)
		case e.info.Actor != "":
			gutter := l.paint(accent.Of("▎"))
			rows = append(rows, " "+gutter+" "+l.paint(l.clip(width-2, accent.Of("Message"), term.Dim.Of(" from "+e.info.Actor))...))
			return append(rows, aside(gutter, term.Plain.Of(part.Text))...)
		case e.info.Role == "user" && !whole && strings.Count(part.Text, "\n") > foldedRows: // its start is the same for every task
			return append(rows, " "+l.paint(term.Cyan.Of("▎ "), term.Dim.Of("Prompt of "+view.Count(strings.Count(part.Text, "\n")+1, "line"))))
		case e.info.Role == "user":
			return append(rows, aside(l.paint(term.Cyan.Of("▎")), term.Plain.Of(part.Text))...)
		case part.Type == "reasoning", e.info.Summary:
			return append(rows, aside(l.paint(term.Dim.Of("┆")), term.Dim.Of(part.Text))...)
		default:
			return append(rows, l.print(width, func(p *term.Printer) { markdown(p, part.Text) })...)
		}
	})
}

// answered is an item of the question tool's result.
type answered struct {
	Question string   `json:"question"`
	Answers  []string `json:"answers"`
}

// answersOf returns nil for any other result.
func answersOf(part api.Part) (all []answered) {
	if part.Tool != "question" || part.State.Output == nil || json.Unmarshal([]byte(*part.State.Output), &all) != nil {
		return nil
	}
	return all
}

func printAnswers(p *term.Printer, all []answered) {
	for _, item := range all {
		p.Block(2, term.Dim.Of(item.Question))
		for _, answer := range item.Answers {
			p.Hang([]span{term.Cyan.Of("  → ")}, term.Plain.Of(answer))
		}
		if len(item.Answers) == 0 {
			p.Line(term.Dim.Of("  → skipped"))
		}
	}
}

var callStates = map[string]api.State{"running": api.Working, "completed": api.Completed, "error": api.Failed}

func printCall(p *term.Printer, part api.Part, whole bool, directory string) {
	mark, name := view.StateLook(callStates[part.State.Status]), term.Bold.Of(" "+part.Tool+" ")
	if !whole {
		p.Clip(mark, name, term.Plain.Of(view.Excerpt(view.ToolSubject(part, directory), 400)))
		return
	}
	p.Line(mark, name)
	p.Block(2, term.Plain.Of(view.OutputText(api.TaskOutput{Value: part.State.Input})))
}
