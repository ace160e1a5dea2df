package tui

import (
	"strings"

	"reeve/host/cli/term"
)

// markdown styles headings, lists, code and bold text, line by line. It leaves
// out nothing but their marks: a link's target or an HTML comment in a plan is
// part of what the person approves.
func markdown(p *term.Printer, text string) {
	fenced := false
	for line := range strings.Lines(strings.Trim(text, "\r\n")) {
		line = strings.TrimRight(line, "\r\n")
		body := strings.TrimLeft(line, " ")
		indent := line[:len(line)-len(body)]
		marker, rest, spaced := strings.Cut(body, " ")
		switch {
		case strings.HasPrefix(body, "```"):
			if fenced = !fenced; strings.Trim(body, "`") != "" {
				p.Line(term.Dim.Of(strings.TrimLeft(body, "`")))
			}
		case fenced:
			p.Verbatim(0, term.Plain.Of(line))
		case spaced && strings.Trim(marker, "#") == "":
			p.Hang(nil, inline(term.Bold, rest)...)
		case spaced && (marker == "-" || marker == "*"):
			p.Hang([]span{term.Dim.Of(indent + "• ")}, inline(term.Plain, rest)...)
		case spaced && (marker == ">" || len(marker) > 1 && strings.TrimLeft(marker, "0123456789") == "."):
			p.Hang([]span{term.Dim.Of(indent + marker + " ")}, inline(term.Plain, rest)...)
		default:
			p.Hang([]span{term.Plain.Of(indent)}, inline(term.Plain, body)...)
		}
	}
}

func inline(base term.Style, text string) (spans []span) {
	for _, s := range between("`", base.Of(text), term.Cyan) {
		if s.Style == term.Cyan || strings.Contains(s.Text, "/**") || strings.Contains(s.Text, "**/") { // a glob keeps its stars
			spans = append(spans, s)
		} else {
			spans = append(spans, between("**", s, term.Bold)...)
		}
	}
	return spans
}

// between gives a style to what stands between pairs of a mark. If one is unpaired, all are text.
func between(mark string, text span, style term.Style) (spans []span) {
	pieces := strings.Split(text.Text, mark)
	if len(pieces)%2 == 0 {
		return []span{text}
	}
	for i, piece := range pieces {
		spans = append(spans, []term.Style{text.Style, style}[i%2].Of(piece))
	}
	return spans
}
