package docs_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reeve/integration/harness"
)

// call finds reeve in a line of shell, and what follows it up to a pipe, a comment or the end of a substitution.
var call = regexp.MustCompile(`(?:^|^time |[$<]\()reeve(?:$| (.*?)(?:$|\)| [|#&>]))`)

// inlineCalls returns the manual's code spans that call reeve, each without the word "reeve".
func inlineCalls(m *manual, c commands) (calls []piece) {
	for _, span := range m.spans {
		match := call.FindStringSubmatch(span.text)
		switch {
		case match != nil:
			span.text = match[1]
		case strings.HasPrefix(span.column, "reeve "):
			span.text = join(strings.TrimPrefix(span.column, "reeve "), span.text)
		case span.page == "docs/cli.md" && span.column == "Command":
			// In "`reeve token list`, `revoke NAME`", the second is under token too.
			if last := calls[len(calls)-1]; last.String() == span.String() {
				group, _, _ := strings.Cut(last.text, " ")
				if name, _ := c.resolve(join(group, span.text)); name != group {
					span.text = join(group, span.text)
				}
			}
		default:
			continue
		}
		calls = append(calls, span)
	}
	return calls
}

var choice = regexp.MustCompile(`[\w-]+(\|[\w-]+)+`)

// forms turns a synopsis into lines: with none and with all that is in brackets, and with each of a|b.
func forms(synopsis string) []string {
	if at := choice.FindStringIndex(synopsis); at != nil {
		var all []string
		for option := range strings.SplitSeq(synopsis[at[0]:at[1]], "|") {
			all = append(all, forms(synopsis[:at[0]]+option+synopsis[at[1]:])...)
		}
		return all
	}
	return slices.Compact([]string{optional.ReplaceAllString(synopsis, ""), strings.NewReplacer("[", "", "]", "").Replace(synopsis)})
}

// mentions reports whether args only name the command or its flags, as "`reeve run --permission`" does.
func (h help) mentions(name string, args []string) bool {
	incomplete := h.needsArguments || name == "accept" && len(args) == 0
	for _, arg := range args {
		takesValue, isFlag := h.flags[arg]
		if !isFlag {
			return false
		}
		incomplete = incomplete || takesValue
	}
	return incomplete
}

// linesToRun returns each whole command line that the manual has outside its blocks, and a place that has it.
func linesToRun(m *manual, c commands) map[string]piece {
	lines := map[string]piece{}
	for _, span := range inlineCalls(m, c) {
		for _, line := range forms(span.text) {
			name, args := c.resolve(line)
			if _, excused := excuseFor("reeve " + line); !excused && !c[name].mentions(name, args) {
				lines[line] = span
			}
		}
	}
	return lines
}

func TestInlineCommands(t *testing.T) {
	t.Parallel()
	c, s := readCommands(t), newStage(t)
	lines := linesToRun(readManual(t), c)
	for _, line := range slices.Sorted(maps.Keys(lines)) {
		t.Run(join("reeve", line), func(t *testing.T) {
			t.Log("from", lines[line])
			name, _ := c.resolve(line)
			scene, staged := scenes[name]
			if !staged {
				t.Fatalf("reeve %s has no scene", name)
			}
			s.serial++
			s.play(t, scene, join("reeve", line))
		})
	}
}

func TestEveryCommandIsInTheManualAndSoIsRun(t *testing.T) {
	t.Parallel()
	m, c := readManual(t), readCommands(t)
	lines := slices.Collect(maps.Keys(linesToRun(m, c)))
	for _, line := range m.blockLines() {
		if match := call.FindStringSubmatch(line.text); match != nil {
			lines = append(lines, match[1])
		}
	}
	unrun := maps.Clone(c)
	for _, line := range lines {
		name, _ := c.resolve(line)
		delete(unrun, name)
	}
	for name, help := range unrun {
		if !help.hasSubcommands {
			t.Errorf("the manual has no whole command line for reeve %s", name)
		}
	}
}

// A table of flags belongs to one of the commands that its page names.
func TestTablesOfFlagsAreTrue(t *testing.T) {
	t.Parallel()
	m, c := readManual(t), readCommands(t)
	tables := map[string][]string{}
	for _, span := range m.spans {
		if span.column == "Flag" && strings.HasPrefix(span.text, "-") {
			tables[span.section] = append(tables[span.section], strings.Fields(span.text)[0])
		}
	}
	harness.Equal(t, len(tables) > 0, true)
	for section, flags := range tables {
		hasAll := func(span piece) bool {
			name, _ := c.resolve(span.text)
			return strings.HasPrefix(section, span.page) && !slices.ContainsFunc(flags, func(flag string) bool {
				_, exists := c[name].flags[flag]
				return !exists
			})
		}
		if !slices.ContainsFunc(inlineCalls(m, c), hasAll) {
			t.Errorf("%s: no command of the page has all of %q", section, flags)
		}
	}
}
