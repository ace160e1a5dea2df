package tui

import (
	"cmp"
	"fmt"
	"slices"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
)

// questionnaire is an agent's questions, answered one at a time.
type questionnaire struct {
	questions []api.QuestionItem
	choices   []choice
	at        int
	// pointed says that the cursor has moved, and pointedRows is where it was last drawn.
	pointed     bool
	pointedRows [2]int
}

// choice is the answer to one question so far. The cursor is past the options when it is on the person's own words.
type choice struct {
	cursor int
	ticked []bool
	own    string
}

func newQuestionnaire(questions []api.QuestionItem) questionnaire {
	q := questionnaire{questions: questions}
	for _, question := range questions {
		q.choices = append(q.choices, choice{ticked: make([]bool, len(question.Options))})
	}
	return q
}

func (q *questionnaire) question() api.QuestionItem { return q.questions[q.at] }

func (q *questionnaire) onOwnWords() bool { return q.choices[q.at].cursor == len(q.question().Options) }

func (q *questionnaire) point(by int) {
	places := len(q.question().Options)
	if q.question().Custom {
		places++
	}
	q.choices[q.at].cursor, q.pointed = clamp(q.choices[q.at].cursor+by, places), true
}

func (q *questionnaire) toggle() {
	c := q.choices[q.at]
	c.ticked[c.cursor] = !c.ticked[c.cursor]
}

func (q *questionnaire) clear() {
	clear(q.choices[q.at].ticked)
	q.choices[q.at].own = ""
}

func (q *questionnaire) answer(i int) []string {
	picked := []string{}
	for j, option := range q.questions[i].Options {
		if q.choices[i].ticked[j] {
			picked = append(picked, option.Label)
		}
	}
	if own := q.choices[i].own; own != "" && !slices.Contains(picked, own) {
		picked = append(picked, own)
	}
	return picked
}

func (q *questionnaire) rows(l *look, width int, from string) []string {
	question, c := q.question(), q.choices[q.at]
	rows := l.print(width, func(p *term.Printer) {
		p.Hang(nil, term.Bold.Of(cmp.Or(question.Header, "The agent asks")), term.Dim.Of("  "+view.Details(from,
			view.When(len(q.questions) > 1, fmt.Sprintf("question %d of %d", q.at+1, len(q.questions))), view.When(question.Multiple, "any number"))))
		p.Block(0, term.Plain.Of(question.Question))
		p.Line()
	})
	option := func(i int, ticked bool, label, description string) {
		marks := map[bool]string{false: "( ) ", true: "(•) "}
		if question.Multiple {
			marks = map[bool]string{false: "[ ] ", true: "[x] "}
		}
		cursor, style, first := "  ", term.Plain, len(rows)
		if i == c.cursor {
			cursor, style = "› ", accent
		}
		rows = append(rows, l.print(width, func(p *term.Printer) {
			p.Hang([]span{style.Of(cursor + marks[ticked])}, style.Of(label), term.Dim.Of("  "+description))
		})...)
		if i == c.cursor {
			q.pointedRows = [2]int{first, len(rows)}
		}
	}
	for i, o := range question.Options {
		option(i, c.ticked[i], o.Label, o.Description)
	}
	if question.Custom {
		option(len(question.Options), c.own != "", cmp.Or(c.own, "Your own answer…"), "")
	}
	return rows
}
