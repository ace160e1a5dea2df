package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/tui"
	"reeve/sdk/client"
)

func (a *app) watchCommand() *cobra.Command {
	return &cobra.Command{
		Use: "watch [RUN]", Short: "Open the live view of this project's runs, requests and memory", Args: takes("[RUN]"),
		Long: "Open the live view of this project's runs, requests and memory, as `reeve` alone does.\n\nRUN is the run to begin at: its id, or any start of it that is unique.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if !hasScreen() {
				return usageError(errors.New("the live view needs a terminal\nWithout one, use `reeve show` or `reeve events --follow`"))
			}
			return a.openView(cmd.Context(), optional(args, 0))
		},
	}
}

func hasScreen() bool {
	return term.IsTerminal(os.Stdin) && term.IsTerminal(os.Stdout) && os.Getenv("TERM") != "dumb"
}

func (a *app) openView(ctx context.Context, prefix string) error {
	h, err := a.openProject(ctx)
	if err != nil {
		return err
	}
	defer h.Close()
	options := tui.Options{Directory: h.directory, Env: environment(), Connect: a.rejoinProject, Note: a.note}
	options.Register = func(ctx context.Context) error {
		_, err := h.AddProject(ctx, h.directory)
		return err
	}
	if prefix != "" {
		run, err := h.findRun(ctx, prefix)
		if err != nil {
			return err
		}
		options.RunID = run.ID
	}
	return tui.Run(ctx, options)
}

// rejoinProject prints nothing, as the view has the screen.
func (a *app) rejoinProject(ctx context.Context) (*client.Client, error) {
	c, err := a.reconnect(ctx)
	if err != nil {
		return nil, err
	}
	directory, registered, err := findProject(ctx, c)
	if err == nil && !registered {
		err = tui.ErrNoProject
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c.In(directory), nil
}
