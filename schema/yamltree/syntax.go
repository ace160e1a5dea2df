package yamltree

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"reeve/schema/strict"
	"reeve/schema/textfile"
)

const bracesNeedQuotes = `YAML takes {{ for the start of a mapping; put the whole value in quotes, as in "{{params.name}}"`

// prepare returns the text to parse, or places the first character that YAML cannot
// hold, which the parser would refuse without a place.
func prepare(data []byte) (string, []Problem) {
	if len(data) > maxBytes {
		return "", []Problem{{Line: 1, Column: 1, Message: fmt.Sprintf("YAML is read up to %d MiB, and this is larger", maxBytes>>20)}}
	}
	data, err := textfile.Decode(data)
	if err != nil {
		return "", []Problem{{Line: 1, Column: 1, Message: err.Error()}}
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	at := Problem{Line: 1}
	for i, r := range text {
		switch at.Column++; {
		case r == '\n':
			at.Line, at.Column = at.Line+1, 0
		case r == 0, r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			at.Message = "this is not UTF-8 text; save the file as UTF-8"
		case r != '\t' && unicode.IsControl(r), r == '\u2028', r == '\u2029':
			at.Message = fmt.Sprintf(`the invisible character %U is here; remove it, or write \u%04x inside double quotes`, r, r)
		}
		if at.Message != "" {
			return "", []Problem{at}
		}
	}
	// The parser reads 1.2 but knows the directive only as 1.1.
	if before, after, found := strings.Cut(text, "%YAML 1.2"); found && onlyComments(before) {
		text = before + "%YAML 1.1" + after
	}
	return text, nil
}

func onlyComments(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

// explain words a syntax error by its likely cause, since the parser names only the
// token that it missed. It quotes no line of the file, which might show a secret.
func explain(err error, text string) Problem {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return Problem{Line: 1, Column: 1, Message: "not valid YAML: " + err.Error()}
	}
	cause, mark := failure.Message, failure.Mark
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	// What was never closed is noticed far from where it began.
	unclosed := mark.Line > len(lines) || strings.Contains(cause, "end of stream") || strings.Contains(cause, "expected ':'")
	if unclosed && failure.ContextMark.Line > 0 {
		mark = failure.ContextMark
	}
	at := Problem{Line: min(max(mark.Line, 1), len(lines)), Column: max(mark.Column, 1)}
	line := lines[at.Line-1]
	before := strict.Prefix(line, at.Column-1)
	rest := line[len(before):]
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	begins := func(pattern string) bool {
		return regexp.MustCompile(`^\s*(- +)*([\w-]+:\s+)?` + pattern).MatchString(line)
	}

	switch {
	case strings.HasPrefix(cause, "unknown anchor"):
		name, _, _ := strings.Cut(strings.TrimPrefix(cause, "unknown anchor '"), "' referenced")
		at.Message = fmt.Sprintf("no anchor is named %s; text that begins with * needs quotes", strict.Quote(name))
		return at
	case strings.Contains(cause, "max depth"):
		cause = fmt.Sprintf("values are nested more than %d levels deep", maxDepth)
	case strings.HasPrefix(line, "```"):
		cause = "remove the Markdown fence (```) around it"
	case strings.Contains(indent, "\t"):
		cause = "the line is indented with a tab; use spaces"
	case begins(`\{\{`), strings.HasPrefix(rest, "{{"):
		cause = bracesNeedQuotes
	case strings.Contains(line, "\u00a0"), at.Line > 1 && strings.Contains(lines[at.Line-2], ":\u00a0"):
		cause += "; there is a no-break space on or above this line, as in text copied from a web page"
	case strings.Contains(failure.ContextMsg, "flow") && hashInBrackets(lines, failure.ContextMark.Line) > 0:
		at.Line, at.Column = failure.ContextMark.Line, hashInBrackets(lines, failure.ContextMark.Line)
		cause = "YAML takes the # for a comment, which hides the closing bracket; put text that holds a # in quotes"
	case strings.Contains(cause, "end of stream"):
		cause = "this quote is never closed"
	case strings.Contains(cause, "escape"), strings.Contains(cause, "hexadecimal"):
		cause += "; inside double quotes a backslash is written twice, and inside single quotes once"
	case strings.HasPrefix(cause, "mapping values are not allowed") && strings.Contains(before, ": "):
		cause = `text that holds ": " or ends in a colon needs quotes, or | and a line of its own`
	case strings.HasPrefix(cause, "mapping values are not allowed"):
		cause = `this line continues the text above it, yet holds ": "; check its indentation and the space after the colon above, or begin the text with |`
	case strings.Contains(cause, "expected ':'"):
		cause = `expected "key: value"; put a space after the colon, or indent a line that continues the one above`
	case strings.Contains(cause, "cannot start any token") && rest != "":
		cause = fmt.Sprintf("text that begins with %s needs quotes", strict.Prefix(rest, 1))
	case strings.Contains(failure.ContextMsg, "parsing a block") && before == indent:
		cause += "; check this line's indentation"
	case strings.Contains(failure.ContextMsg, "parsing a block") && begins(`["'\[{]`):
		cause = "more follows the closing quote or bracket; put the whole value in quotes, or use | and a line of its own"
	}
	at.Message = "not valid YAML: " + cause
	return at
}

// hashInBrackets returns the column of a # that a closing bracket follows on that line, or 0.
func hashInBrackets(lines []string, line int) int {
	if line < 1 || line > len(lines) {
		return 0
	}
	before, after, _ := strings.Cut(lines[line-1], " #")
	if !strings.ContainsAny(after, "]}") || strings.Count(before, `"`)%2 == 1 {
		return 0
	}
	return utf8.RuneCountInString(before) + 2
}
