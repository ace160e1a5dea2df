package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/schema/api"
	"reeve/schema/strict"
)

const maxSubjectRunes = 72

// message is that of a commit which the merge makes, of the worktree at path if that is one of several.
func (p *preparation) message(path string, oneOfSeveral bool) string {
	text := strings.TrimSpace(p.Message)
	if text == "" {
		text = strings.TrimSpace(p.merger.runs.Redact.All(p.plan.Objective))
		if first, rest, _ := strings.Cut(text, "\n"); rest != "" || strict.Prefix(first, maxSubjectRunes) != first {
			text = subject(strings.TrimSpace(first)) + "\n\n" + text
		}
	}
	text = strings.ReplaceAll(text, "\x00", "") + "\n\nReeve-Run: " + p.RunID + "\n"
	if task := p.view.Setup.Worktrees.TaskOf(path); oneOfSeveral && task != "" {
		text += "Reeve-Task: " + task + "\n"
	}
	if p.ReceiptID != "" {
		text += fmt.Sprintf("Reeve-Receipt: %s (%s)\n", p.ReceiptID, p.Outcome)
	}
	return text
}

// subject cuts a line at a word, to fit a commit's first.
func subject(line string) string {
	if strict.Prefix(line, maxSubjectRunes) == line {
		return line
	}
	line = strict.Prefix(line, maxSubjectRunes-1)
	if space := strings.LastIndexByte(line, ' '); space > len(line)/2 {
		line = line[:space]
	}
	return line + "…"
}

var identityVariables = []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "EMAIL"}

// identify has commits made in the name that git would use in the checkout.
func (p *preparation) identify(ctx context.Context) error {
	if p.identity != nil {
		return nil
	}
	p.identity = []string{}
	for _, variable := range p.request.Env {
		if name, _, _ := strings.Cut(variable, "="); slices.Contains(identityVariables, name) {
			p.identity = append(p.identity, variable)
		}
	}
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if err := p.git().run(ctx, "var", role); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return &outcome{api.MergeFailed, "git does not know in whose name to commit",
				"Tell it, and merge again:\n  git config --global user.name 'Your Name'\n  git config --global user.email you@example.com\n  " + p.again()}
		}
	}
	return nil
}
