package answer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"reeve/schema/textfile"
)

// Draft is a plan that a person changes in their editor, any number of times.
type Draft struct {
	// Original is the agent's plan, and Markdown the person's if it differs.
	Original, Markdown string

	path string
}

func editor() string { return cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi") }

// Editor returns the command that opens the draft, which begins as plan. Nothing
// cancels it, since that would lose the person's work.
func (d *Draft) Editor(plan string) (*exec.Cmd, error) {
	if d.path == "" {
		d.Original = strings.TrimRight(plan, "\n") + "\n"
		file, err := os.CreateTemp("", "reeve-plan-*.md")
		if err == nil {
			d.path = file.Name()
			_, err = file.WriteString(d.Original)
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			return nil, fmt.Errorf("write the plan for the editor: %w", err)
		}
	}
	// As for git, the variable is a shell command, so it may have arguments.
	return exec.CommandContext(context.Background(), "sh", "-c", editor()+` "$@"`, editor(), d.path), nil
}

// Edited takes what the editor has saved, given the error that it ended with.
func (d *Draft) Edited(exit error) error {
	if exit != nil {
		return fmt.Errorf("the editor (%s) failed: %w", editor(), exit)
	}
	data, err := os.ReadFile(d.path)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return fmt.Errorf("read the edited plan: %w", err)
	}
	if strings.TrimSpace(string(data)) == "" {
		return errors.New("an empty plan is not taken")
	}
	if d.Markdown = string(data); d.Markdown == d.Original {
		d.Markdown = ""
	}
	return nil
}

// Close removes the draft's file, unless it is the only copy of the person's
// work. Then it returns a sentence that says where that is.
func (d *Draft) Close(sent bool) (kept string) {
	if d.Markdown != "" && !sent {
		return "your edit of the plan is kept in " + d.path
	}
	if d.path != "" {
		_ = os.Remove(d.path) // at worst a temporary file stays
	}
	return ""
}
