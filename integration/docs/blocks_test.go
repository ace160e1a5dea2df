package docs_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"reeve/integration/harness"
)

// scenarios has, for each section with a shell block, what a reader does with it.
var scenarios = map[string]func(*testing.T, *section){
	"README.md#try-it":                            tryIt,
	"README.md#from-a-bug-to-a-merged-fix":        bugToMergedFix,
	"README.md#your-own-plan":                     ownPlan,
	"docs/api.md#a-first-run":                     firstRunOverREST,
	"docs/cli.md#reeve-run":                       runInAScript,
	"docs/cli.md#what-waits-for-you":              answerTheInbox,
	"docs/cli.md#the-daemon":                      serveInTheForeground,
	"docs/memory.md#memory":                       keepAFact,
	"docs/plans.md#editors":                       writeTheSchema,
	"docs/plugins.md#other-languages":             takeTheJavaScriptExampleElsewhere,
	"docs/recipes.md#recipes-and-named-workflows": firstRecipe,
	"docs/recipes.md#your-own-workflows":          copyARecipe,
	"docs/reliability.md#backups":                 backUp,
	"docs/sessions.md#sessions":                   promptOverREST,
	"docs/sessions.md#opencodes-client":           superviseWithOpencodesClient,
	"docs/worktrees.md#removing-it":               cleanUp,
}

// followedByKit has the sections whose blocks integration/kit runs in the same way, as it
// needs the plugins that they build.
var followedByKit = []string{"A provider from nothing", "The Go example", "Writing an engine"}

// section hands a scenario its blocks.
type section struct {
	t      *testing.T
	blocks []piece
}

// take returns the next block in a language.
func (s *section) take(language string) string {
	s.t.Helper()
	at := slices.IndexFunc(s.blocks, func(block piece) bool { return block.language == language })
	if at < 0 {
		s.t.Fatalf("the section has no more %s blocks", language)
	}
	block := s.blocks[at]
	s.blocks = slices.Delete(s.blocks, at, at+1)
	return runnable(block)
}

// runnable returns a block's text, with a stand-in for each command that is not run.
func runnable(block piece) string {
	if !isShell(block) {
		return block.text
	}
	var script strings.Builder
	for line := range strings.Lines(block.text) {
		if excuse, excused := excuseFor(line); excused {
			line = excuse.standIn + "\n"
		}
		script.WriteString(line)
	}
	return script.String()
}

func isShell(block piece) bool {
	return slices.Contains([]string{"sh", "bash", "console"}, block.language)
}

func TestShellBlocks(t *testing.T) {
	t.Parallel()
	sections := map[string][]piece{}
	for _, block := range readManual(t).blocks {
		sections[block.section] = append(sections[block.section], block)
	}
	for _, heading := range followedByKit {
		harness.Contains(t, readSource(t, "integration/kit/examples_test.go"), `follow(t, h, "`+heading+`")`)
		name := "docs/plugins.md#" + anchor(heading)
		sections[name] = slices.DeleteFunc(sections[name], func(block piece) bool { return block.language == "sh" })
	}
	for name, scenario := range scenarios {
		blocks := sections[name]
		delete(sections, name)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &section{t, blocks}
			scenario(t, s)
			refuseCommands(t, s.blocks)
		})
	}
	for _, blocks := range sections {
		refuseCommands(t, blocks)
	}
}

var looksTyped = regexp.MustCompile(`(?m)^(\$|reeve|go|git|npm|curl) `)

// refuseCommands fails for each of the blocks that holds something to run.
func refuseCommands(t *testing.T, blocks []piece) {
	t.Helper()
	for _, block := range blocks {
		switch {
		case isShell(block):
			if strings.TrimSpace(runnable(block)) != "" {
				t.Errorf("%s: no test runs this block; give %q a scenario that does", block, block.section)
			}
		case block.language == "" || block.language == "text":
			if looksTyped.MatchString(block.text) {
				t.Errorf("%s: this block holds a command; mark it sh or console", block)
			}
		case !slices.Contains([]string{"yaml", "json", "go", "js", "mermaid"}, block.language):
			t.Errorf("%s: no test knows the language %s", block, block.language)
		}
	}
}
