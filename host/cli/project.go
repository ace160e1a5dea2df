package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/schema/api"
	"reeve/schema/strict"
)

func (a *app) projectCommand() *cobra.Command {
	return group("project", "Manage the folders that runs may work in", a.projectAddCommand(), a.projectListCommand(), a.projectRemoveCommand())
}

func (a *app) projectAddCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "add DIR", Short: "Register a folder and print its id", Args: takes("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			directory := realPath(args[0])
			if err := checkFolder(directory); err != nil {
				return err
			}
			return a.withAccess(cmd.Context(), func(access access) error {
				added, err := access.AddProject(cmd.Context(), directory)
				if err != nil {
					return err
				}
				if asJSON {
					return printJSON(added)
				}
				a.out.Table(0, [][]term.Span{projectRow(added)})
				return nil
			})
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) projectListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the registered folders", Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withAccess(cmd.Context(), func(access access) error {
				projects, err := access.ListProjects(cmd.Context())
				if err != nil {
					return err
				}
				return printList(a, asJSON, projects, "No projects. `reeve project add DIR` registers one, and so does `reeve run`.", projectRow)
			})
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func projectRow(project api.Project) []term.Span {
	return []term.Span{term.Dim.Of(project.ID), term.Plain.Of(project.Directory)}
}

func (a *app) projectRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove DIR|ID", Short: "Unregister a folder; its files and runs are kept", Args: takes("DIR or ID"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withAccess(cmd.Context(), func(access access) error {
				projects, err := access.ListProjects(cmd.Context())
				if err != nil {
					return err
				}
				directory := realPath(args[0])
				i := slices.IndexFunc(projects, func(p api.Project) bool { return p.ID == args[0] || p.Directory == directory })
				if i < 0 {
					return fmt.Errorf("%s is not a registered project", args[0])
				}
				if err := access.RemoveProject(cmd.Context(), projects[i].ID); err != nil {
					return err
				}
				a.log.Line("Removed ", projects[i].Directory, ". Its files and runs are kept.")
				return nil
			})
		},
	}
}

// checkFolder refuses a project whose path JSON could not carry.
func checkFolder(directory string) error {
	return checkUTF8("the path of the folder "+strict.Quote(directory), directory)
}

// realPath makes path absolute and resolves its links as far as it can: a
// project may be removed after its folder is gone.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// findProject returns the nearest folder at or above the current one that is
// registered or the root of a git repository, else the current folder.
func findProject(ctx context.Context, c access) (directory string, isRegistered bool, err error) {
	projects, err := c.ListProjects(ctx)
	if err != nil {
		return "", false, err
	}
	return nearestProject(projects)
}

func nearestProject(projects []api.Project) (directory string, isRegistered bool, err error) {
	current, err := os.Getwd()
	if err != nil {
		return "", false, fmt.Errorf("find the current folder: %w", err)
	}
	current = realPath(current)
	for dir, below := current, ""; dir != below; dir, below = filepath.Dir(dir), dir {
		if slices.ContainsFunc(projects, func(p api.Project) bool { return p.Directory == dir }) {
			return dir, true, nil
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir, false, nil
		}
	}
	return current, false, nil
}
