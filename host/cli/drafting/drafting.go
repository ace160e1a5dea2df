// Package drafting is what a model is told so that it writes a plan, and how the plan is
// taken from its reply and kept. The form is taught by the schema of the plan's own Go
// types, so a new member needs no word here.
package drafting

import (
	_ "embed"
	"fmt"
	"strings"

	"reeve/schema/planfile"
)

//go:embed example.yaml
var example string

const instructions = `# Your job: write a workflow plan

The user's message is a goal. Do not carry it out. Write the plan that reeve will run unattended to reach it: a graph of tasks, and a contract that says when the work is done. Your last message must hold the whole plan as YAML, in one fenced block tagged yaml, and needs nothing else.

Look at the project first, enough to name real files and real commands. If .reeve/project.yaml exists, it gives the test and set-up commands as shell text, and the files to copy and to protect.

- Use as few tasks as the goal needs; one agent task is often right. Split where parts can run side by side on different files, or where a fresh reader helps. An agent sees the objective, its own prompt and its inputs, and nothing of this conversation. Give mode: read to one that changes nothing.
- If the plan changes files in a git repository, give the plan (not each task) workspace.mode: per-run-worktree, and tell its agents not to commit. A worktree has only committed files, so add workspace.setup if dependencies must be installed.
- Give a contract. Each criterion is a statement that can be found false, and its owners are the tasks that run again if it is. Cover all that you can with checks that run the project's own tests, build or linter, and that would fail if the work were wrong: never true or echo. A model judges the criteria that no check covers. Protect the tests that must not change.
- A command is split at spaces and runs without a shell. For a pipe, &&, a glob or a variable, write sh -c '...'.
- A task's inputs must come from tasks that it needs. A map makes one agent task for each item of an array in another task's json output.
- Leave out what the goal does not call for: models, engines, permissions, budgets, phases, human tasks and params. Never write null.
- Write prompts as | blocks. Put other text in quotes if it holds ": " or " #", or begins with a mark such as {, [, * or !.
- Name the plan with a few lower-case words joined by hyphens.

An example:

` + "```yaml\n%s```" + `

The plan must fit this JSON Schema:

%s`

// Instructions is the system prompt, given the JSON Schema of a native plan.
func Instructions(schema []byte) string { return fmt.Sprintf(instructions, example, schema) }

// Repair is the prompt that hands a draft's problems back.
func Repair(problems []planfile.Problem) string {
	var b strings.Builder
	b.WriteString("That is not a valid plan. Lines count from the start of the YAML.\n\n")
	for _, p := range problems {
		fmt.Fprintf(&b, "- line %d, column %d: %s\n", p.Line, p.Column, p.Message)
	}
	b.WriteString("\nMend these without weakening the contract, and send the whole plan again in one fenced block tagged yaml.")
	return b.String()
}

// Extract returns a reply's last block tagged yaml, else its last block, else all of
// it. Only a fence at the margin counts: an indented one is part of a prompt. A block
// that is never closed is not taken, since half a plan may well be valid.
func Extract(reply string) (text string, fenced bool) {
	var block strings.Builder
	var fence, tag string
	text, tagged := strings.TrimSpace(reply)+"\n", false
	for line := range strings.Lines(reply) {
		bare := strings.TrimRight(line, " \t\r\n")
		switch {
		case fence == "" && strings.HasPrefix(bare, "```"):
			tag = strings.TrimLeft(bare, "`")
			fence, tag = strings.TrimSuffix(bare, tag), strings.ToLower(strings.TrimSpace(tag))
			block.Reset()
		case fence != "" && strings.HasPrefix(bare, fence) && strings.Trim(bare, "`") == "":
			if isYAML := tag == "yaml" || tag == "yml"; isYAML || !tagged {
				text, fenced, tagged = block.String(), true, isYAML
			}
			fence = ""
		default:
			block.WriteString(line)
		}
	}
	return text, fenced
}

// WithProblems adds a draft's problems to it as comments: at its end, so that their lines hold.
func WithProblems(text string, problems []planfile.Problem) string {
	for i, p := range problems {
		if i == 0 {
			text += "\n# This draft is not a valid plan:\n"
		}
		text += fmt.Sprintf("# line %d, column %d: %s\n", p.Line, p.Column, strings.Join(strings.Fields(p.Message), " "))
	}
	return text
}
