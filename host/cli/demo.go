package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"reeve/host/cli/demo"
	"reeve/host/cli/launch"
	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/host/daemon"
	"reeve/schema/plan"
	"reeve/schema/planfile"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Fix a real bug in a sample project, with a scripted model",
		Long: "Write a small project with a bug into a temporary folder, and run a plan that fixes it.\n" +
			"The model is a script, so no key is needed. The tool calls, the check and the audit are real.",
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			signals, release := interrupts()
			defer release()
			stage, err := demo.Set(cmd.Context())
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, stage.Strike()) }()
			// The whole story is the demo's result, so all of it goes to standard output.
			player := &app{Wiring: a.Wiring, home: stage.Home, out: a.out, log: a.out}
			return player.playDemo(cmd.Context(), stage, signals)
		},
	}
}

func (a *app) playDemo(ctx context.Context, stage *demo.Stage, signals <-chan os.Signal) error {
	before, err := stage.Test(ctx)
	if err != nil {
		return fmt.Errorf("run the demo's tests: %w", err)
	}
	a.out.Line("This small project has a bug. The model that will fix it is scripted, so no key is needed;")
	a.out.Line("its tool calls, the check and the audit are real.")
	if stage.NoSandbox != nil {
		a.note(fmt.Sprintf("the demo runs its own fixed commands without a sandbox: %v", stage.NoSandbox))
	}
	a.out.Heading("Before")
	view.Check(a.out, before)
	a.out.Line()

	file, err := readPlanFile(planfile.Plan, stage.Plan())
	if err != nil {
		return err
	}
	err = a.hostDaemon(ctx, stage, func() error {
		c, _, err := launch.Connect(ctx, a.home)
		if err != nil {
			return err
		}
		// The commands are fixed, and with less than full they would need a sandbox to run unasked.
		return a.run(ctx, c, runRequest{file: file, directory: stage.Project, permission: plan.ModeFull, yes: true, signals: signals})
	})
	if err != nil {
		return err
	}

	project, err := syntax.Quote(stage.Project, syntax.LangBash)
	if err != nil {
		return fmt.Errorf("quote the demo's folder: %w", err)
	}
	a.out.Heading("Next", term.Dim.Of("  see the fix, undo it, and give the same plan to a real model"))
	a.out.Unwrapped().Block(2, term.Cyan.Of("cd "+project+"\ngit diff && git restore .\nANTHROPIC_API_KEY=... reeve run plan.json  # or OPENAI_API_KEY, GEMINI_API_KEY"))
	return nil
}

// hostDaemon runs the demo's daemon inside this process for as long as use
// takes, so that however the process ends, nothing outlives it.
func (a *app) hostDaemon(ctx context.Context, stage *demo.Stage, use func() error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- daemon.Serve(ctx, daemon.Options{
			Home: stage.Home, Config: stage.Config, Version: version(), Routes: a.Routes,
			Ready: func(string) { close(ready) },
		})
	}()
	select {
	case err := <-ended:
		return fmt.Errorf("start the demo's daemon: %w", err)
	case <-ready:
	}
	err := use()
	stop()
	return errors.Join(err, <-ended)
}
