// Package library finds workflows by name: a project's own, then the user's, then
// the built-in recipes. Whatever their source, they come out as the text of a plan
// file. Nothing is cached, and no link in a project is followed out of it.
package library

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"reeve/host/config"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/planfile"
	"reeve/schema/strict"
	"reeve/schema/textfile"
)

const (
	projectFolder = ".reeve/workflows"
	extension     = ".yaml"
	maxFileBytes  = 4 << 20
)

// Library is the workflows that can be run in one project.
type Library struct {
	project, userFolder string
}

// Open returns the library of the project in directory.
func Open(home config.Home, directory string) Library {
	return Library{project: directory, userFolder: filepath.Join(home.ConfigDir(), "workflows")}
}

// IsName reports whether text could name a workflow.
func IsName(text string) bool {
	return regexp.MustCompile(`^[\pL\pN_][\pL\pN_-]{0,63}$`).MatchString(text)
}

// Names returns the name of every workflow, sorted.
func (l Library) Names() (names []string) {
	builtIn, _ := recipes.ReadDir("recipes")
	own, _ := os.ReadDir(filepath.Join(l.project, projectFolder)) // neither folder need exist
	users, _ := os.ReadDir(l.userFolder)
	for _, entry := range slices.Concat(builtIn, own, users) {
		ending := filepath.Ext(entry.Name())
		if name := strings.TrimSuffix(entry.Name(), ending); slices.Contains(planfile.Extensions, ending) && IsName(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// List describes every workflow. One that cannot be run is listed with its problem.
func (l Library) List() []api.LibraryEntry {
	var entries []api.LibraryEntry
	for _, name := range l.Names() {
		if found, err := l.find(name); found.Source != "" {
			if err != nil {
				found.Problem = err.Error()
			}
			entries = append(entries, found.LibraryEntry)
		}
	}
	return entries
}

// Get returns a workflow. Text that does not parse is returned too, with its Problem.
func (l Library) Get(name string) (api.LibraryText, error) {
	found, err := l.find(name)
	switch {
	case found.Source == "":
		return found, api.Errorf(api.NotFound, "no workflow is named %s; there are %s", strict.Quote(name), strings.Join(l.Names(), ", "))
	case err != nil:
		return found, api.Errorf(api.CannotStart, "%v", err)
	}
	return found, nil
}

// find leaves Source empty if there is no such workflow.
func (l Library) find(name string) (found api.LibraryText, err error) {
	if !IsName(name) {
		return found, nil
	}
	found.Name, found.Params, found.Source = name, map[string]api.LibraryParam{}, api.SourceProject
	found.Path, found.Text, err = fileOf(l.project, filepath.Join(projectFolder, name), readInside)
	if found.Path == "" {
		found.Source = api.SourceUser
		found.Path, found.Text, err = fileOf(l.userFolder, name, func(directory, path string) (string, error) {
			return read(os.OpenFile, filepath.Join(directory, path))
		})
	}
	if found.Path == "" {
		if _, err := fs.Stat(recipes, "recipes/"+name+extension); err != nil {
			return api.LibraryText{}, nil //nolint:nilerr // the caller words it
		}
		found.Source = api.SourceBuiltIn
		found.Text, err = recipe(name, l.project)
	}
	describe(&found)
	return found, err
}

// fileOf reads the one file in directory that is stem with the extension of a plan. path is empty if there is none.
func fileOf(directory, stem string, read func(directory, path string) (string, error)) (path, text string, err error) {
	for _, ending := range planfile.Extensions {
		content, err := read(directory, stem+ending)
		// An empty file hides nothing: a shell makes one before it runs reeve workflows fix > fix.yaml.
		if errors.Is(err, fs.ErrNotExist) || err == nil && content == "" {
			continue
		}
		next := filepath.Join(directory, stem+ending)
		if err == nil && path != "" {
			err = fmt.Errorf("there is both %s and %s; remove one", path, next)
		}
		if err != nil {
			return next, "", err
		}
		path, text = next, content
	}
	return path, text, nil
}

// Parse reads a workflow's text as a plan file.
func Parse(w api.LibraryText) (*planfile.File, error) {
	name := w.Path
	if name == "" {
		name = "<built-in>/" + w.Name + extension
	}
	return planfile.Parse(planfile.Plan, name, strings.NewReader(w.Text))
}

func describe(w *api.LibraryText) {
	file, err := Parse(*w)
	if err != nil {
		w.Problem = err.Error()
		return
	}
	w.Description = gjson.GetBytes(file.JSON, "description").Str
	for name, param := range plan.Declared(file.JSON) {
		w.Params[name] = api.LibraryParam{Description: param.Description, Default: param.Default}
	}
}

func readInside(directory, path string) (string, error) {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return read(root.OpenFile, path)
}

func read(open func(string, int, fs.FileMode) (*os.File, error), path string) (string, error) {
	file, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not hold the daemon up
	if errors.Is(err, syscall.ENOTDIR) {
		return "", fs.ErrNotExist
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return "", fmt.Errorf("%s is not a file of at most %d MiB", path, maxFileBytes>>20)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err == nil && !utf8.Valid(data) {
		err = errors.New("it is not UTF-8 text")
	}
	if err != nil {
		return "", fmt.Errorf("read %s: %w", path, err)
	}
	return string(data), nil
}
