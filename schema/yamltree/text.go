package yamltree

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"reeve/schema/strict"
)

// These name members of any of reeve's files whose text is free, so that YAML's marks may be meant as part of it.
var (
	prose    = []string{"name", "title", "objective", "description", "prompt", "text", "default", "value"}
	commands = []string{"command", "test", "setup", "pattern"}
)

// danglers are words that end no sentence.
var danglers = []string{"a", "an", "the", "any", "each", "every"}

// Misread returns an error if an unquoted scalar is probably not the text that its writer sees.
func (n Node) Misread() error {
	isCommand := slices.Contains(commands, n.Name)
	switch {
	case !n.Plain, !isCommand && !slices.Contains(prose, n.Name):
	case n.cutByComment(), n.comment != "" && !isCommand && n.dangles():
		return fmt.Errorf("YAML takes %s for a comment and drops it; put the whole value in quotes, or move a real comment to a line of its own",
			strict.Quote(strict.Cut(n.comment, 30)))
	case n.idleAnchor != "":
		return fmt.Errorf("YAML takes %s for an anchor and drops it; put the whole value in quotes, or remove an anchor that no alias uses",
			strict.Quote("&"+strict.Cut(n.idleAnchor, 30)))
	case isCommand && strings.Contains(n.Text, "\u00a0"):
		return errors.New("has a no-break space, as in text copied from a web page; type its spaces again, or put the whole value in quotes")
	}
	return nil
}

// cutByComment tells "fix #12" and "grep 'a # b'" from a remark after a value, which has
// a space after its # and does not close a quote or bracket that the value opened.
func (n Node) cutByComment() bool {
	remark := strings.TrimLeft(n.comment, "#")
	if remark == "" {
		return false
	}
	inside := func(quote string) bool {
		return strings.Count(n.Text, quote)%2 == 1 && strings.Contains(" "+n.Text, " "+quote) && strings.Contains(remark, quote)
	}
	return remark[0] != ' ' && remark[0] != '\t' || inside(`"`) || inside("'") || inside("`") ||
		strings.Count(n.Text, "(") > strings.Count(n.Text, ")") && strings.Contains(remark, ")")
}

// dangles reports whether the text breaks off, as "Count the" does.
func (n Node) dangles() bool {
	space := strings.LastIndexByte(n.Text, ' ')
	return space > 0 && slices.Contains(danglers, n.Text[space+1:])
}
