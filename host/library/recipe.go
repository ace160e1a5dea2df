package library

import (
	"embed"
	"errors"
	"strings"
	"text/template"
)

// recipes has the built-in workflows. They are plans, but for what is between [[ and ]].
//
//go:embed recipes/*.yaml recipes/shared.tmpl
var recipes embed.FS

var errNoTest = errors.New("this project has no known test command; name one with `reeve init --test 'COMMAND'`")

// recipe fills a built-in workflow for a project. If the project's settings will
// not do, it returns the text all the same, for its description and parameters.
func recipe(name, directory string) (string, error) {
	settings, problem := settingsOf(directory)
	usesSettings := false
	t := template.New(name+extension).Delims("[[", "]]")
	t.Funcs(template.FuncMap{
		"project": func() Settings { usesSettings = true; return settings },
		"command": planCommand, "quote": quote, "list": list, "indent": indent,
		"include": func(part string, spaces int) (string, error) {
			var text strings.Builder
			err := t.ExecuteTemplate(&text, part, nil)
			return indent(spaces, text.String()), err
		},
	})
	if _, err := t.ParseFS(recipes, "recipes/"+name+extension, "recipes/shared.tmpl"); err != nil {
		return "", err
	}
	var text strings.Builder
	if err := t.Execute(&text, nil); err != nil || !usesSettings {
		return text.String(), err
	}
	if problem == nil && settings.Test == "" {
		problem = errNoTest
	}
	return text.String(), problem
}

// indent moves every line but the first, and those that are empty, to the right.
func indent(spaces int, text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if i > 0 && line != "" {
			lines[i] = strings.Repeat(" ", spaces) + line
		}
	}
	return strings.Join(lines, "\n")
}
