package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/library"
)

// initRequest is the flags of reeve init. A command that is nil was not given.
type initRequest struct {
	test, setup *string
	yes, force  bool
}

func (a *app) initCommand() *cobra.Command {
	var request initRequest
	var test, setup string
	cmd := &cobra.Command{
		Use: "init", Short: "Write down how this project is tested and set up", Args: takes(),
		Long: "Propose the project's test and set-up commands from its lock files and manifests, and\n" +
			"write them to " + library.SettingsFile + " for the recipes fix and feature. Nothing is run.",
		Example: "  reeve init\n  reeve init --test 'make check' --setup 'make deps'",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("test") {
				request.test = new(strings.TrimSpace(test))
			}
			if cmd.Flags().Changed("setup") {
				request.setup = new(strings.TrimSpace(setup))
			}
			directory, err := a.projectFolder(cmd.Context())
			if err != nil {
				return err
			}
			return a.initProject(cmd.Context(), directory, request)
		},
	}
	cmd.Flags().BoolVarP(&request.yes, "yes", "y", false, "accept the proposal without asking")
	cmd.Flags().StringVar(&test, "test", "", "the shell `command` that runs the tests")
	cmd.Flags().StringVar(&setup, "setup", "", "the shell `command` that prepares a fresh worktree; '' for none")
	cmd.Flags().BoolVar(&request.force, "force", false, "replace an existing file; its copy and protect are kept")
	return cmd
}

func (a *app) initProject(ctx context.Context, directory string, request initRequest) error {
	var asked *person
	if !request.yes {
		asked = a.findPerson(false)
	}
	earlier, unreadable := library.ReadSettings(directory)
	exists := !errors.Is(unreadable, fs.ErrNotExist)
	if exists && !request.force && request.test == nil && request.setup == nil {
		if unreadable != nil {
			return usageError(fmt.Errorf("%w\nMend the file, or replace it with `reeve init --force`", unreadable))
		}
		a.showCommands(earlier)
		a.log.Line(library.SettingsFile, " is already there, and was left alone. Edit it, or start over with `reeve init --force`.")
		return nil
	}

	settings, err := a.propose(directory, earlier, request)
	if err != nil {
		return err
	}
	if asked != nil {
		if settings, err = a.askCommands(ctx, asked, settings); err != nil {
			return errors.New("there was no answer, so nothing was written")
		}
	}
	if settings.Test == "" {
		return usageError(errors.New("no test command is known; pass one, as in `reeve init --test 'make check'`, " +
			"with --setup if a fresh checkout needs preparing"))
	}
	if exists && !request.force && (asked == nil || !asked.confirm(ctx, "Replace "+library.SettingsFile+", and any comments of yours in it?")) {
		return usageError(errors.New(library.SettingsFile + " is already there, and was left alone; edit it, or pass --force to replace it"))
	}
	if err := settings.Write(directory); err != nil {
		return err
	}
	a.out.Line("Wrote ", filepath.Join(directory, library.SettingsFile))
	a.log.Heading("To fix a bug")
	a.log.Line("  ", term.Cyan.Of(`reeve run fix bug="what goes wrong"`))
	return nil
}

// propose says what the project's files show, and lays the flags over it. A flag
// for one command leaves the other as the project had written it down.
func (a *app) propose(directory string, earlier library.Settings, request initRequest) (library.Settings, error) {
	proposal, err := library.Detect(directory)
	if err != nil {
		return earlier, err
	}
	var rows [][]term.Span
	for _, saw := range proposal.Saw {
		rows = append(rows, []term.Span{term.Bold.Of(saw.Kind), term.Plain.Of(saw.Evidence)})
	}
	if rows == nil {
		a.log.Line("Found no Go, Node, Python or Rust project, and no Makefile with a test target, in ", directory)
	} else {
		a.log.Line("Found in ", directory)
		a.log.Table(2, rows)
	}
	a.log.Line()

	settings := earlier
	if earlier.Test == "" || request.test == nil && request.setup == nil {
		settings.Test, settings.Setup = proposal.Test, proposal.Setup
	}
	settings.Test, settings.Setup = *cmp.Or(request.test, &settings.Test), *cmp.Or(request.setup, &settings.Setup)
	a.showCommands(settings)
	if strings.Contains(settings.Setup, ".venv") && settings.Test != "" && !strings.Contains(settings.Test, ".venv") {
		a.note("the set-up makes a virtualenv, so the test command may need to begin with `. .venv/bin/activate &&`")
	}
	return settings, nil
}

func (a *app) showCommands(s library.Settings) {
	row := func(name, command string) []term.Span {
		if command == "" {
			return []term.Span{term.Dim.Of(name), term.Dim.Of("none")}
		}
		return []term.Span{term.Dim.Of(name), term.Cyan.Of(command)}
	}
	a.log.Table(2, [][]term.Span{row("test", s.Test), row("setup", s.Setup)})
	a.log.Line()
}

func (a *app) askCommands(ctx context.Context, p *person, s library.Settings) (library.Settings, error) {
	test, err := p.ask(ctx, "Test command", "(Enter accepts, or type another):")
	if err != nil {
		return s, err
	}
	setup, err := p.ask(ctx, "Set-up command", "(Enter accepts, - is none, or type another):")
	s.Test, s.Setup = cmp.Or(test, s.Test), cmp.Or(setup, s.Setup)
	if setup == "-" {
		s.Setup = ""
	}
	return s, err
}
