package tui

import (
	"image/color"
	"io"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"reeve/host/cli/term"
)

// The styles that the view adds to the command line's.
const (
	accent term.Style = "1;36"
	alert  term.Style = "1;33"
	badge  term.Style = "1;7;33"
)

// look turns text into rows of the screen, and is the only way there: all that
// passes through it is escaped. Colours are the terminal's own, so they suit any theme.
type look struct {
	styles map[term.Style]lipgloss.Style
	// method measures text as the terminal does.
	method  ansi.Method
	profile colorprofile.Profile
	// highlight is a shade off the terminal's background, once it has told that.
	highlight color.Color
}

func newLook() look {
	plain := lipgloss.NewStyle()
	return look{method: ansi.WcWidth, styles: map[term.Style]lipgloss.Style{
		term.Plain: plain, term.Bold: plain.Bold(true), term.Dim: plain.Faint(true),
		term.Red: plain.Foreground(lipgloss.Red), term.Green: plain.Foreground(lipgloss.Green),
		term.Yellow: plain.Foreground(lipgloss.Yellow), term.Cyan: plain.Foreground(lipgloss.Cyan),
		accent: plain.Foreground(lipgloss.Cyan).Bold(true), alert: plain.Foreground(lipgloss.Yellow).Bold(true),
		badge: plain.Foreground(lipgloss.Yellow).Bold(true).Reverse(true),
	}}
}

// learn takes what the terminal says about itself.
func (l *look) learn(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.ColorProfileMsg:
		l.profile = msg.Profile
	case tea.BackgroundColorMsg:
		if l.highlight = lipgloss.Darken(msg, 0.09); msg.IsDark() {
			l.highlight = lipgloss.Lighten(msg, 0.11)
		}
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeUnicodeCore && !msg.Value.IsNotRecognized() && !msg.Value.IsPermanentlyReset() {
			l.method = ansi.GraphemeWidth
		}
	}
}

func shown(text string) string { return term.Escape(strings.ReplaceAll(text, "\t", " ")) }

func (l *look) paint(spans ...span) string {
	var out strings.Builder
	for _, s := range spans {
		if s.Text != "" {
			out.WriteString(l.styles[s.Style].Render(shown(s.Text)))
		}
	}
	return out.String()
}

func (l *look) measure(spans ...span) (width int) {
	for _, s := range spans {
		width += l.method.StringWidth(shown(s.Text))
	}
	return width
}

// clip cuts spans to at most width columns.
func (l *look) clip(width int, spans ...span) []span {
	if l.measure(spans...) <= width {
		return spans
	}
	var kept []span
	for _, s := range spans {
		if width <= 0 {
			break
		}
		if l.measure(s) >= width {
			return append(kept, s.Style.Of(l.method.Truncate(shown(s.Text), width-1, "")+"…"))
		}
		kept, width = append(kept, s), width-l.measure(s)
	}
	return kept
}

// spread fills exactly width columns, with left cut to leave room for right.
func (l *look) spread(width int, left []span, right ...span) []span {
	right = l.clip(width, right...)
	left = l.clip(width-l.measure(right...), left...)
	return slices.Concat(left, []span{term.Plain.Of(spaces(width - l.measure(left...) - l.measure(right...)))}, right)
}

// item draws a row of a list, with a cursor in its margin if it is selected. It is
// lit as well while its panel has the keys.
func (l *look) item(width int, selected, focused bool, left []span, right ...span) string {
	cursor := term.Plain.Of(" ")
	if selected {
		cursor = accent.Of("▌")
	}
	spans := slices.Concat([]span{cursor}, l.spread(width, left, right...), []span{term.Plain.Of(" ")})
	if !selected || !focused {
		return l.paint(spans...)
	}
	var out strings.Builder
	for _, s := range spans {
		style := l.styles[term.Plain].Reverse(true)
		if l.highlight != nil && l.profile >= colorprofile.ANSI256 {
			style = l.styles[s.Style].Background(l.highlight)
		}
		out.WriteString(style.Render(shown(s.Text)))
	}
	return out.String()
}

// fit makes a drawn row exactly width columns wide.
func (l *look) fit(row string, width int) string {
	used := l.method.StringWidth(row)
	if used > width {
		row = l.method.Truncate(row, width, "")
		used = l.method.StringWidth(row)
	}
	return row + spaces(width-used)
}

// print returns what write prints, as rows of a panel whose text is width columns wide. Nothing is cut off.
func (l *look) print(width int, write func(*term.Printer)) (rows []string) {
	var printed strings.Builder
	write(term.Canvas(&printed, width))
	for line := range strings.Lines(strings.ReplaceAll(printed.String(), "\t", "    ")) {
		if line = strings.TrimSuffix(line, "\n"); l.method.StringWidth(line) > width {
			var wrapped strings.Builder
			styled := lipgloss.NewWrapWriter(&wrapped) // which ends a style with each row, and begins it again
			_, _ = io.WriteString(styled, l.method.Wrap(line, width, ""))
			_ = styled.Close()
			line = wrapped.String()
		}
		for row := range strings.SplitSeq(line, "\n") {
			rows = append(rows, " "+row)
		}
	}
	return rows
}

// unheaded drops the blank row that sets a heading off from what is above it.
func unheaded(rows []string) []string {
	if len(rows) > 0 && rows[0] == " " {
		return rows[1:]
	}
	return rows
}

// centred draws a short message in the middle of a panel.
func (l *look) centred(width, height int, lines ...span) []string {
	var rows []string
	for _, line := range lines {
		for row := range strings.SplitSeq(l.method.Wrap(shown(line.Text), width, ""), "\n") {
			rows = append(rows, spaces(1+(width-l.method.StringWidth(row))/2)+l.paint(line.Style.Of(row)))
		}
	}
	return append(make([]string, max(height-len(rows), 0)/2), rows...)
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }
