package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/library"
	"reeve/schema/api"
	"reeve/schema/planfile"
)

func (a *app) workflowsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "workflows [WORKFLOW]", Short: "List the workflows that run by name, or print one", Args: takes("[WORKFLOW]"),
		Long: "List the workflows that `reeve run NAME` finds: those in .reeve/workflows, those in\n" +
			"workflows beside your config, and the built-in recipes. Given a name, print that one\nas a plan file, to copy and adapt.",
		Example: "  reeve workflows\n  reeve workflows fix > my-fix.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			directory, err := a.projectFolder(cmd.Context())
			if err != nil {
				return err
			}
			workflows := library.Open(a.home, directory)
			if len(args) == 0 {
				return printList(a, asJSON, workflows.List(), "", workflowRow)
			}
			found, err := workflows.Get(args[0])
			switch {
			case err != nil:
				return usageError(err)
			case asJSON:
				return printJSON(found)
			case term.IsTerminal(os.Stdout):
				a.out.Block(0, term.Plain.Of(found.Text))
				return nil
			}
			return writeResult(os.Stdout, []byte(found.Text))
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func workflowRow(w api.LibraryEntry) []term.Span {
	usage := w.Name
	for _, name := range slices.Sorted(maps.Keys(w.Params)) {
		if w.Params[name].Default == nil {
			usage += " " + name + "=…"
		} else {
			usage += " [" + name + "=…]"
		}
	}
	about := term.Plain.Of(w.Description)
	if w.Problem != "" {
		about = term.Yellow.Of(w.Problem)
	}
	about.Text, _, _ = strings.Cut(about.Text, "\n")
	return []term.Span{term.Bold.Of(usage), term.Dim.Of(w.Source), about}
}

// projectFolder finds the project as a run would, but starts no daemon.
func (a *app) projectFolder(ctx context.Context) (directory string, err error) {
	err = a.withAccess(ctx, func(access access) (err error) {
		directory, _, err = findProject(ctx, access)
		return err
	})
	if err != nil {
		return "", err
	}
	return directory, checkFolder(directory)
}

// namesWorkflow reports whether the PLAN of reeve run is a name and not a path. A
// file wins, but a folder that happens to be called review does not.
func namesWorkflow(arg string) bool {
	info, err := os.Stat(arg)
	return library.IsName(arg) && (err != nil || info.IsDir())
}

// namedPlan returns a workflow of the library, and says for the preview which it is.
func (a *app) namedPlan(directory, name string) (file *planfile.File, origin string, err error) {
	found, err := library.Open(a.home, directory).Get(name)
	if found.Source == "" {
		err = fmt.Errorf("there is no file %s, and %w", name, err)
	}
	if err != nil {
		return nil, "", usageError(err)
	}
	file, err = a.parsed(library.Parse(found))
	return file, cmp.Or(found.Path, "the built-in recipe "+name), err
}
