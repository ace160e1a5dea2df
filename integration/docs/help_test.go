package docs_test

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"reeve/integration/harness"
)

// help is what a command of reeve says of itself.
type help struct {
	// needsArguments is true if the command's name alone is not enough.
	needsArguments bool
	hasSubcommands bool
	// flags says of each whether it takes a value.
	flags map[string]bool
}

// commands has each command by its words, such as "token list". reeve itself is "".
type commands map[string]help

var (
	usageLine   = regexp.MustCompile(`Usage:\n  (.*)`)
	optional    = regexp.MustCompile(` ?\[[^\[\]]*\]`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  `)
	commandLine = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)

	known     commands
	knownOnce sync.Once
)

func readCommands(t *testing.T) commands {
	t.Helper()
	knownOnce.Do(func() {
		found := commands{}
		found.add(harness.New(t), "")
		known = found
	})
	if len(known) < 2 {
		t.Fatal("reeve --help lists no commands")
	}
	return known
}

func (c commands) add(h *harness.Reeve, name string) {
	text := h.CLI(append(strings.Fields(name), "--help")...).Want(0).Stdout
	text = text[strings.Index(text, "Usage:"):]
	usage := usageLine.FindStringSubmatch(text)[1]
	for optional.MatchString(usage) {
		usage = optional.ReplaceAllString(usage, "")
	}
	own := help{needsArguments: usage != join("reeve", name), hasSubcommands: strings.Contains(text, " [command]\n"), flags: map[string]bool{}}
	for _, flag := range flagLine.FindAllStringSubmatch(text, -1) {
		own.flags[flag[1]], own.flags[flag[2]] = flag[3] != "", flag[3] != ""
	}
	c[name] = own
	if !own.hasSubcommands {
		return
	}
	for _, listed := range commandLine.FindAllStringSubmatch(text, -1) {
		if !slices.Contains([]string{"reeve", "help"}, listed[1]) {
			c.add(h, join(name, listed[1]))
		}
	}
}

func join(words ...string) string { return strings.TrimSpace(strings.Join(words, " ")) }

// resolve splits what follows "reeve" into a command and its arguments.
func (c commands) resolve(line string) (name string, args []string) {
	for args = strings.Fields(line); len(args) > 0; name, args = join(name, args[0]), args[1:] {
		if _, exists := c[join(name, args[0])]; !exists {
			break
		}
	}
	return name, args
}
