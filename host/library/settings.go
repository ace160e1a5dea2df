package library

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/host/config"
	"reeve/host/library/detect"
)

// SettingsFile is where a project's Settings are, from its top.
const SettingsFile = ".reeve/project.yaml"

// Settings is what the built-in recipes must know of a project. Its commands are shell text.
type Settings struct {
	Test    string   `json:"test,omitzero"`
	Setup   string   `json:"setup,omitzero"`
	Copy    []string `json:"copy,omitzero"`
	Protect []string `json:"protect,omitzero"`
}

// Detect proposes commands for the project in directory, and follows no link out of it.
func Detect(directory string) (detect.Proposal, error) {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return detect.Proposal{}, err
	}
	defer root.Close()
	return detect.Project(root.FS()), nil
}

// ReadSettings returns what a project has written down, or fs.ErrNotExist.
func ReadSettings(directory string) (s Settings, err error) {
	text, err := readInside(directory, SettingsFile)
	if err != nil {
		return s, err
	}
	err = config.Decode(SettingsFile, text, &s)
	s.Test, s.Setup = strings.TrimSpace(s.Test), strings.TrimSpace(s.Setup)
	return s, err
}

// settingsOf falls back on detection only where there is no file: one that names no set-up means none.
func settingsOf(directory string) (Settings, error) {
	s, err := ReadSettings(directory)
	if !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	proposal, err := Detect(directory)
	return Settings{Test: proposal.Test, Setup: proposal.Setup}, err
}

// Write puts the settings in the project in directory, in place of any earlier ones.
func (s Settings) Write(directory string) error {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(SettingsFile), 0o755); err != nil {
		return err
	}
	return root.WriteFile(SettingsFile, []byte(s.text()), 0o644)
}

func (s Settings) text() string {
	return fmt.Sprintf(`# What the recipes fix and feature need to know of this project. Commit it.
# Commands are run by sh, at the top of a fresh git worktree.

# Runs the tests, and exits with 0 only if they pass.
%s

# Prepares each new worktree, with the network. No ignored file is there yet.
%s

# Ignored files to copy from your checkout into each worktree, as globs.
%s

# Files that no agent may change, as globs. A run that changes one is not
# verified. Leave the agents somewhere to add tests.
%s
`, commandLine("test", s.Test, "make test"), commandLine("setup", s.Setup, "make deps"),
		listLine("copy", s.Copy, ".env.test"), listLine("protect", s.Protect, "testdata/golden/**"))
}

func commandLine(key, command, example string) string {
	switch {
	case command == "":
		return "# " + key + ": " + example
	case len(command) > 72 && isOneLine(command) && !strings.Contains(command, "  "):
		return key + ": >-\n  " + strings.ReplaceAll(command, " && ", " &&\n  ")
	case regexp.MustCompile(`^[a-z][\w./=-]*( [\w./=&-]+)+$`).MatchString(command):
		return key + ": " + command
	}
	return key + ": " + quote(command)
}

func isOneLine(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' })
}

func listLine(key string, globs []string, example string) string {
	if len(globs) == 0 {
		return "# " + key + ": " + list([]string{example})
	}
	return key + ": " + list(globs)
}

// quote writes text as YAML, of which JSON's strings are a part.
func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // it was checked for UTF-8 where it entered
	return string(quoted)
}

func list(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// planCommand turns shell text into a command of a plan, which gets no shell unless it asks.
func planCommand(script string) string {
	if script == "" || regexp.MustCompile(`^[\w./-]{2,}( +[\w./=:,@+-]+)*$`).MatchString(script) {
		return script
	}
	shell := "sh -c "
	if strings.Contains(script, "\n") {
		shell = "sh -ec " // a line that fails must not be hidden by the next
	}
	if strings.Contains(script, "'") && !strings.ContainsAny(script, "\"$`\\") {
		return shell + `"` + script + `"`
	}
	return shell + "'" + strings.ReplaceAll(script, "'", `'"'"'`) + "'"
}
