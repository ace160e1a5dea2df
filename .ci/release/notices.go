package main

import (
	"cmp"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)^(.*[-_.])?((un)?licen[cs]e|copying|notice|patents)([-_][\w-]+)?(\.(md|txt|rst))?$`)

// notices returns the licences of all that a binary holds: Go, the modules that
// were linked, and the vendored files, each of which has a NAME.LICENSE beside it.
func notices(info *buildinfo.BuildInfo) (text []byte, err error) {
	list := []string{"list", "-m", "-f", "{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}"}
	for _, module := range info.Deps {
		list = append(list, module.Path)
	}
	modules, modulesErr := output(nil, "go", list...)
	root, rootErr := output(nil, "go", "env", "GOROOT")
	vendored, vendoredErr := output(nil, "git", "ls-files", "*.LICENSE")
	if err := cmp.Or(modulesErr, rootErr, vendoredErr); err != nil {
		return nil, err
	}

	add := func(title, path string) {
		licence, readErr := os.ReadFile(path)
		text, err = fmt.Appendf(text, "==== %s ====\n\n%s\n", title, licence), cmp.Or(err, readErr)
	}
	for _, line := range append([]string{info.GoVersion + "\t" + root[0]}, modules...) {
		owner, folder, _ := strings.Cut(line, "\t")
		entries, listErr := os.ReadDir(folder)
		before := len(text)
		for _, entry := range entries {
			if !entry.IsDir() && licenceName.MatchString(entry.Name()) {
				add(owner+": "+entry.Name(), filepath.Join(folder, entry.Name()))
			}
		}
		if err = cmp.Or(err, listErr); len(text) == before {
			fmt.Fprintln(os.Stderr, "warning: found no licence file of", owner)
		}
	}
	for _, path := range vendored {
		add(filepath.Base(path), path)
	}
	return text, err
}
