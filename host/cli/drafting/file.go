package drafting

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reeve/schema/strict"
)

// Keep writes text to a new file in the project's folder of workflows, and returns its
// path. The file has the plan's name and the suffix, with a number between them if that
// file exists or the name is taken. No link leads it out of the project.
func Keep(project, planName, suffix, text string, taken []string) (string, error) {
	root, err := os.OpenRoot(project)
	if err != nil {
		return "", err
	}
	defer root.Close()
	folder := filepath.Join(".reeve", "workflows")
	if err := root.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	stem := slug(planName)
	for n, name := 2, stem; ; n, name = n+1, fmt.Sprintf("%s-%d", stem, n) {
		if slices.Contains(taken, name) {
			continue
		}
		path := filepath.Join(folder, name+suffix)
		if err := write(root.OpenFile, path, os.O_EXCL, text); !errors.Is(err, fs.ErrExist) {
			return filepath.Join(project, path), err
		}
	}
}

// Write writes text to path, which must be new unless replace is set.
func Write(path, text string, replace bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if replace {
		return write(os.OpenFile, path, os.O_TRUNC, text)
	}
	return write(os.OpenFile, path, os.O_EXCL, text)
}

func write(open func(string, int, fs.FileMode) (*os.File, error), path string, flag int, text string) error {
	file, err := open(path, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// slug makes a model's text fit to name a file and a workflow.
func slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return cmp.Or(strings.TrimRight(strict.Prefix(strings.Join(words, "-"), 48), "-"), "plan")
}
