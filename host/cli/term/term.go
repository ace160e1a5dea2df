// Package term writes text for a person at a terminal. Whatever it is given is
// shown and never obeyed: the only escape sequences that it writes are its own
// colours, and those only to a terminal and not under NO_COLOR.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// Style is a look, as the parameter of an SGR sequence. The colours are the
// terminal's own, so they suit light and dark themes.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Span is text in one style.
type Span struct {
	Style Style
	Text  string
}

// Of returns text in style s.
func (s Style) Of(text string) Span { return Span{s, text} }

// Printer writes to one stream. It stays silent about write errors, as there is
// nowhere left to report them.
type Printer struct {
	out   io.Writer
	color bool
	width int // of the terminal; 0 if lines are not to be wrapped
}

// New returns a printer that writes to out.
func New(out io.Writer) *Printer {
	p := &Printer{out: out}
	if file, ok := out.(*os.File); ok && IsTerminal(file) {
		p.color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		p.width, _, _ = term.GetSize(int(file.Fd())) // a terminal with no size gets whole lines
	}
	return p
}

// Canvas returns a printer that writes in colour for a part of a screen, so many columns wide.
func Canvas(out io.Writer, width int) *Printer { return &Printer{out: out, color: true, width: width} }

// Unwrapped returns a printer that never breaks a line, for text that is to be copied.
func (p *Printer) Unwrapped() *Printer { return &Printer{out: p.out, color: p.color} }

// IsTerminal reports whether file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Line writes one line. A part is a Span, or any value to be written plainly.
func (p *Printer) Line(parts ...any) { p.write(p.join(parts) + "\n") }

// Prompt is Line without the line break.
func (p *Printer) Prompt(parts ...any) { p.write(p.join(parts)) }

// Heading begins a section.
func (p *Printer) Heading(title string, rest ...any) {
	p.write("\n" + p.paint(Bold.Of(title)) + p.join(rest) + "\n")
}

// Block writes text of any number of lines, each indented.
func (p *Printer) Block(indent int, text Span) {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimRight(text.Text, "\r\n")) {
		if line = strings.TrimRight(line, "\r\n"); line != "" {
			out.WriteString(strings.Repeat(" ", indent) + p.flow(indent, text.Style.Of(line)))
		}
		out.WriteByte('\n')
	}
	p.write(out.String())
}

// Hang writes one line of lead and text. Where the text has to be wrapped, it
// goes on below its own start.
func (p *Printer) Hang(lead []Span, text ...Span) {
	var out strings.Builder
	column := 0
	for _, span := range lead {
		out.WriteString(p.paint(span))
		column += Width(span.Text)
	}
	p.write(strings.TrimRight(out.String()+p.flow(column, text...), " ") + "\n")
}

// Table writes rows as indented, aligned columns. Columns that are empty in
// every row take no room, and a row's last cell does not widen its column.
func (p *Printer) Table(indent int, rows [][]Span) {
	var widths []int
	for _, row := range rows {
		row = trimRow(row)
		for i, cell := range row[:max(len(row)-1, 0)] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], Width(cell.Text))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		row = trimRow(row)
		out.WriteString(strings.Repeat(" ", indent))
		column, previous := indent, indent
		for i, cell := range row {
			if i == len(row)-1 {
				if room := p.width - column; p.width > 0 && room < minRoom && Width(cell.Text) > room {
					column = previous // there is no room beside that cell, so it goes below
					out.WriteString("\n" + strings.Repeat(" ", column))
				}
				out.WriteString(p.flow(column, cell))
			} else if widths[i] > 0 {
				previous, column = column, column+widths[i]+2
				out.WriteString(p.paint(cell))
				out.WriteString(strings.Repeat(" ", widths[i]-Width(cell.Text)+2))
			}
		}
		out.WriteByte('\n')
	}
	p.write(out.String())
}

func trimRow(row []Span) []Span {
	for len(row) > 0 && row[len(row)-1].Text == "" {
		row = row[:len(row)-1]
	}
	return row
}

// Width returns how many columns text takes when a Printer writes it.
func Width(text string) int { return uniseg.StringWidth(Escape(text)) }

// Pad returns text with spaces after it, to take at least width columns.
func Pad(text string, width int) string { return text + strings.Repeat(" ", max(width-Width(text), 0)) }

func (p *Printer) join(parts []any) string {
	var out strings.Builder
	for _, part := range parts {
		span, ok := part.(Span)
		if !ok {
			span = Plain.Of(fmt.Sprint(part))
		}
		out.WriteString(p.paint(span))
	}
	return out.String()
}

func (p *Printer) paint(span Span) string {
	text := Escape(span.Text)
	if !p.color || span.Style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(span.Style) + "m" + text + "\x1b[0m"
}

func (p *Printer) write(text string) { _, _ = io.WriteString(p.out, text) }
