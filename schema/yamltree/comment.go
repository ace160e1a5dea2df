package yamltree

import (
	"fmt"
	"slices"
	"strings"

	"reeve/schema/strict"
)

var (
	// prose lists the members, in any of reeve's files, whose text is free, so that a # may be meant as part of it.
	prose = []string{"name", "title", "objective", "description", "prompt", "text", "default", "value", "command", "test", "setup", "pattern"}
	// danglers are words that end no sentence.
	danglers = []string{"a", "an", "the", "any", "each", "every"}
)

// Whole returns an error if YAML took for a comment what looks like the rest of a scalar's text.
func (n Node) Whole() error {
	if !n.Plain || !slices.Contains(prose, n.Name) || !n.cutByComment() {
		return nil
	}
	return fmt.Errorf("YAML takes %s for a comment and drops it; put the whole value in quotes, or move a real comment to a line of its own",
		strict.Quote(strict.Cut(n.comment, 30)))
}

// cutByComment tells "fix #12", "grep 'a # b'" and "count the # signs" from a remark after a value.
// That has a space after its #, closes no quote or bracket that the value opened, and ends no phrase.
func (n Node) cutByComment() bool {
	remark := strings.TrimLeft(n.comment, "#")
	if remark == "" {
		return n.comment != "" && n.dangles()
	}
	inside := func(quote string) bool {
		return strings.Count(n.Text, quote)%2 == 1 && strings.Contains(" "+n.Text, " "+quote) && strings.Contains(remark, quote)
	}
	return remark[0] != ' ' && remark[0] != '\t' || inside(`"`) || inside("'") || inside("`") || n.dangles() ||
		strings.Count(n.Text, "(") > strings.Count(n.Text, ")") && strings.Contains(remark, ")")
}

func (n Node) dangles() bool {
	space := strings.LastIndexByte(n.Text, ' ')
	isCommand := n.Name == "command" || n.Name == "test" || n.Name == "setup" || n.Name == "pattern"
	return space > 0 && !isCommand && slices.Contains(danglers, n.Text[space+1:])
}
