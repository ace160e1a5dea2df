// Package cli is the reeve command. Results go to standard output and all else
// to standard error, and the exit code says how a run ended. Commands that act
// on runs are plain clients of the daemon.
//
// A command is a method of app that returns a *cobra.Command, listed in root. It
// gets a client from app.connect, shows text through a term.Printer, and returns
// its error for Main to show.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"reeve/host/cli/launch"
	"reeve/host/cli/term"
	"reeve/host/config"
	"reeve/host/daemon"
	"reeve/sdk/client"
)

// Wiring is the parts of the binary that the host may not import.
type Wiring struct {
	Routes func(daemon.Parts) http.Handler
	// FileSchema returns the JSON Schema of a kind of file, from the types that the routes describe.
	FileSchema func(kind string) ([]byte, error)
	// Plugins has the built-in plugins by "kind/name". Each serves until its host goes.
	Plugins map[string]func()
	// SDK has the module's go.mod and go.sum, and the packages that a starter plugin is given.
	SDK fs.FS
}

// app is what commands share.
type app struct {
	Wiring
	home config.Home
	out  *term.Printer // results
	log  *term.Printer // previews, progress, questions and errors
}

// Main runs the command that the process's arguments name, and returns its exit code.
func Main(wiring Wiring) (exitCode int) {
	a := &app{Wiring: wiring, out: term.New(os.Stdout), log: term.New(os.Stderr)}
	root := a.root()
	understood := false
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) (err error) {
		understood = true
		if err := checkArguments(cmd, args); err != nil {
			return err
		}
		a.home, err = config.FindHome()
		return err
	}
	cmd, err := root.ExecuteContextC(context.Background())
	if err != nil && !understood {
		err = usageError(fmt.Errorf("%w\nSee `%s --help`", err, cmd.CommandPath()))
	}
	return a.exit(err)
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "reeve",
		Short:         "Run coding-agent workflows that you can trust unattended",
		Example:       "  reeve                watch this project's runs, and answer what waits\n  reeve demo           see a whole run, with no key and no setup\n  reeve run plan.json  run a plan in this project",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !hasScreen() {
				return cmd.Help()
			}
			return a.openView(cmd.Context(), "")
		},
	}
	root.SetVersionTemplate("reeve {{.Version}}\n")
	cobra.EnableCommandSorting = false
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	section("Start a run", a.initCommand(), a.runCommand(), a.workflowsCommand(), a.planCommand(), a.saveCommand(), a.demoCommand())
	section("Work with an agent", a.askCommand(), a.abortCommand(), a.inboxCommand(), a.answerCommand())
	section("Look at runs", a.watchCommand(), a.webCommand(), a.listCommand(), a.showCommand(), a.outputCommand(), a.receiptCommand(), a.eventsCommand(), a.artifactsCommand())
	section("Steer a run", append(a.controlCommands(), a.steerCommand())...)
	section("Land a run's work", a.diffCommand(), a.mergeCommand())
	section("Move and remove runs", a.exportCommand(), a.importCommand(), a.deleteCommand(), a.cleanCommand())
	section("Set up", a.doctorCommand(), a.modelsCommand(), a.schemaCommand(), a.notifyCommand(), a.pluginCommand(), a.serveCommand(), a.stopDaemonCommand(), a.tokenCommand(), a.projectCommand(), a.backupCommand(), a.memoryCommand())
	root.AddCommand(a.versionCommand())
	a.addCompletion(root)
	return root
}

// group returns a command that only holds others. A word that names none of
// them is an error, where cobra would show the help and succeed.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

// takes accepts the named arguments. One in brackets may be left out.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case slices.Contains(args, ""):
			// A script's unset variable must not come to mean the latest run.
			return errors.New("an argument is empty")
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return fmt.Errorf("the argument %s is missing", names[len(args)])
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// optional returns the argument at i, or "" if it was left out.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: takes(),
		Run: func(*cobra.Command, []string) { a.out.Line("reeve ", version()) },
	}
}

// version is the module's version, which Go derives from git when it builds a clone.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func (a *app) pluginCommand() *cobra.Command {
	return group("plugin", "List, check and write plugins", a.pluginListCommand(), a.pluginCheckCommand(), a.pluginNewCommand(), &cobra.Command{
		Hidden: true,
		Use:    "serve KIND NAME", Short: "Serve a built-in plugin to the daemon that started this process", Args: takes("KIND", "NAME"),
		RunE: func(_ *cobra.Command, args []string) error {
			serve, ok := a.Plugins[args[0]+"/"+args[1]]
			if !ok {
				return usageError(fmt.Errorf("there is no built-in %s named %s", args[0], args[1]))
			}
			// Linux names a process after the path that started it, so top would show "exe".
			_ = os.WriteFile("/proc/self/comm", []byte("reeve"), 0)
			serve()
			return nil
		},
	})
}

func (a *app) loadConfig() (*config.Config, error) {
	cfg, err := config.Load(a.home)
	if err != nil {
		return nil, usageError(err)
	}
	return cfg, nil
}

// connect returns a client of a daemon that is up to date, or says that it is not.
func (a *app) connect(ctx context.Context) (*client.Client, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	c, notice, err := launch.Ensure(ctx, a.home, cfg)
	if err == nil && notice != "" {
		a.note(notice)
	}
	return c, err
}

// reconnect replaces a daemon that crashed, and leaves one that a person stopped for them to start.
func (a *app) reconnect(ctx context.Context) (*client.Client, error) {
	c, err := launch.Rejoin(ctx, a.home)
	if !errors.Is(err, launch.ErrCrashed) {
		return c, err
	}
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	c, _, err = launch.Ensure(ctx, a.home, cfg)
	return c, err
}

func (a *app) note(text string) { a.log.Line(term.Yellow.Of("note: "), text) }

func jsonFlag(cmd *cobra.Command, on *bool) {
	cmd.Flags().BoolVar(on, "json", false, "print the result as JSON")
}

func printJSON(value any) error { return writeJSON(os.Stdout, value, jsontext.WithIndent("  ")) }

func writeJSON(to *os.File, value any, options ...json.Options) error {
	text, err := encodeJSON(value, options...)
	if err != nil {
		return err
	}
	return writeResult(to, text)
}

// encodeJSON replaces invalid UTF-8, which the name of a file may hold.
func encodeJSON(value any, options ...json.Options) ([]byte, error) {
	data, err := json.Marshal(value, append(options, jsontext.AllowInvalidUTF8(true))...)
	if err != nil {
		return nil, fmt.Errorf("encode the result: %w", err)
	}
	return append(term.EscapeJSON(data), '\n'), nil
}

func writeResult(to *os.File, text []byte) error {
	if _, err := to.Write(text); err != nil {
		return fmt.Errorf("write the result: %w", err)
	}
	return nil
}

// printList prints items as a JSON array, or as one row each. The hint for an
// empty list is no result, so it stays out of a pipe.
func printList[T any](a *app, asJSON bool, items []T, hint string, row func(T) []term.Span) error {
	if asJSON {
		return printJSON(items)
	}
	if len(items) == 0 {
		a.log.Line(hint)
	}
	rows := make([][]term.Span, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	a.out.Table(0, rows)
	return nil
}
