package sandbox

import (
	"os"
	"slices"
	"strings"

	"reeve/host/config"
	"reeve/host/redact"
)

// envFilter decides which variables a command may see.
type envFilter struct {
	secretNames []string
	secrets     *redact.Redactor
	allowed     []string
}

func newEnvFilter(cfg *config.Config) envFilter {
	return envFilter{secretNames: cfg.SecretNames(), secrets: redact.New(cfg.Secrets()), allowed: cfg.Sandbox.Env}
}

func (f envFilter) keeps(name, value string) bool {
	switch {
	case slices.Contains(f.secretNames, name), f.secrets.Literals(value) != value:
		return false
	case slices.Contains(f.allowed, name):
		return true
	case name == "GIT_CONFIG_COUNT", strings.HasPrefix(name, "GIT_CONFIG_VALUE_"):
		return false // git refuses to start with these but without GIT_CONFIG_KEY_n
	}
	return !strings.HasPrefix(name, "REEVE_") && name != "SSH_AUTH_SOCK" && !config.NamesSecret(name)
}

// FilterEnv returns the NAME=value entries that a command may see. It is never nil.
func (s *Sandbox) FilterEnv(env []string) []string {
	filter := s.filter()
	kept := make([]string, 0, len(env))
	for _, entry := range env {
		name, value, ok := strings.Cut(entry, "=")
		if ok && name != "" && !strings.Contains(entry, "\x00") && filter.keeps(name, value) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// environment is a command's variables by name.
type environment map[string]string

// environmentOf filters even a stored environment, since config may have named
// more secrets since it was stored.
func (s *Sandbox) environmentOf(c Command) environment {
	entries := c.Env
	if entries == nil {
		entries = os.Environ()
	}
	env := make(environment, len(entries))
	for _, entry := range s.FilterEnv(entries) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	for _, name := range c.ownVariables {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	env["PWD"], env["TMPDIR"] = c.Dir, c.TmpDir
	env["PAGER"], env["GIT_TERMINAL_PROMPT"], env["NO_COLOR"] = "cat", "0", "1"
	if Within(s.places().worktrees, c.Workspace) {
		// Python's cached bytecode would be merged with the work, and hides an edit
		// that keeps a file's size and falls in the same second.
		env["PYTHONDONTWRITEBYTECODE"] = "1"
	}
	return env
}

func (e environment) entries() []string {
	entries := make([]string, 0, len(e))
	for name, value := range e {
		entries = append(entries, name+"="+value)
	}
	slices.Sort(entries)
	return entries
}
