package cli

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"reeve/schema/api"
)

// openerPatience is how long a browser has to fail. One that was not yet running never returns.
const openerPatience = time.Second

func (a *app) webCommand() *cobra.Command {
	var onlyPrint bool
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Open the web console",
		Long: "Open the web console in a browser ($BROWSER, if set), and print the link.\n" +
			"The link signs one browser in, within two minutes. The daemon's listener must be on.",
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			link, err := a.consoleLink(cmd.Context())
			if err != nil {
				return err
			}
			if !onlyPrint {
				if err := a.openInBrowser(link); err != nil {
					a.log.Line("No browser was opened: ", err, ". This link works once, for two minutes:")
				} else {
					a.log.Line("Opening the console. If no page appears, this link works once, for two minutes:")
				}
			}
			a.out.Line(link)
			return nil
		},
	}
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "print the link and open no browser")
	return cmd
}

func (a *app) consoleLink(ctx context.Context) (string, error) {
	project, err := a.openProject(ctx)
	if err != nil {
		return "", err
	}
	c := project.Client
	if !project.registered {
		c = c.In("")
	}
	link, err := c.ConsoleLink(ctx)
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Name == api.Conflict {
		return "", a.listenerOff()
	}
	if err == nil && !project.registered {
		a.note(project.directory + " is not a project, so the console will not show it; `reeve project add DIR` registers one")
	}
	return link, err
}

func (a *app) listenerOff() error {
	cfg, err := a.loadConfig()
	if err != nil {
		return err
	}
	const off = "the web console needs the daemon's listener, which is off"
	if cfg.Listen != "" {
		return usageError(errors.New(off + "\nThe config turns it on, but this daemon started earlier. Run `reeve stop-daemon`, then `reeve web` again"))
	}
	return usageError(fmt.Errorf("%s\nAdd this line to %s, then run `reeve web` again:\n\n  listen: 127.0.0.1:4096", off, a.home.ConfigFile))
}

// openInBrowser hands the browser a private file that leads on to link. The link
// itself would be among a process's arguments, which every user of the machine can read.
func (a *app) openInBrowser(link string) error {
	page := url.URL{Scheme: "file", Path: filepath.Join(a.home.State, "console.html")}
	const forward = `<!doctype html><meta charset="utf-8"><title>reeve</title><meta http-equiv="refresh" content="0;url=%[1]s"><a href="%[1]s">Open the console</a>`
	if err := os.WriteFile(page.Path, fmt.Appendf(nil, forward, html.EscapeString(link)), 0o600); err != nil {
		return err
	}
	err := errors.New("there is no display, and BROWSER is not set")
	for _, opener := range openers() {
		if err = startOpener(opener, page.String()); err == nil {
			break
		}
	}
	return err
}

// openers returns the shell commands to try, in order.
func openers() []string {
	switch {
	case os.Getenv("BROWSER") != "":
		return filepath.SplitList(os.Getenv("BROWSER"))
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil
}

// startOpener runs opener with address in place of its %s, or else at its end.
func startOpener(opener, address string) error {
	script := opener + ` "$1"`
	if strings.Contains(opener, "%s") {
		script = strings.NewReplacer(`"%s"`, `"$1"`, `'%s'`, `"$1"`, "%s", `"$1"`).Replace(opener)
	}
	cmd := exec.CommandContext(context.Background(), "sh", "-c", script, "sh", address)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // the browser outlives this terminal
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	select {
	case err := <-ended:
		if err != nil {
			return fmt.Errorf("%s failed (%w)", opener, err)
		}
	case <-time.After(openerPatience):
	}
	return nil
}
