package auth

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"reeve/schema/api"
)

// CLIName is the name of the token that reeve's command line uses.
const CLIName = "cli"

// EnsureCLIToken makes the file at path hold a working token for the CLI, now
// and whenever that token is revoked.
func (t *Tokens) EnsureCLIToken(path string) error {
	t.changing.Lock()
	t.cliPath = path
	t.changing.Unlock()
	return t.RestoreCLIToken()
}

// RestoreCLIToken makes the CLI's token anew if its file was lost or spoiled.
func (t *Tokens) RestoreCLIToken() error {
	t.changing.Lock()
	defer t.changing.Unlock()
	return t.restoreCLIToken()
}

func (t *Tokens) restoreCLIToken() error {
	if t.cliPath == "" {
		return nil
	}
	if kept, err := os.ReadFile(t.cliPath); err == nil {
		if caller, _, ok := t.Authenticate(strings.TrimSpace(string(kept))); ok && caller.Name == CLIName {
			return nil
		}
	}
	secret, err := t.issue(api.Token{Name: CLIName, Scope: api.ScopeFull})
	if err != nil {
		return err
	}
	if err := replaceFile(t.cliPath, secret); err != nil {
		return fmt.Errorf("write the CLI's token: %w", err)
	}
	return nil
}

// replaceFile writes a file of mode 0600 that a reader sees whole or not at all.
// It needs no sync: a file lost in a crash is made again at the next start.
func replaceFile(path, text string) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
