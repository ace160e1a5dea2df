// Package detect proposes a project's test and set-up commands from the files at
// its top. It runs nothing. The commands are shell text for a fresh worktree, and
// use nothing of the user's own checkout.
package detect

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"reeve/schema/textfile"
)

// maxManifestBytes is far more than a manifest holds. Lock files are never read.
const maxManifestBytes = 4 << 20

// Proposal is what a project's files suggest.
type Proposal struct {
	// Saw has a line for each kind of project found.
	Saw []Sighting
	// Test and Setup are empty if there is nothing to run.
	Test, Setup string
}

// Sighting is a kind of project, and what gave it away.
type Sighting struct{ Kind, Evidence string }

// stack is one language's share of a project.
type stack struct {
	Sighting
	setup []string
	// enter is what must precede any test command, whoever supplies that.
	enter []string
	test  string
	// untested is set if test finds nothing yet, so the stack may be there only for tools or docs.
	untested bool
}

// Project looks at the top of a project.
func Project(files fs.FS) Proposal {
	var p Proposal
	var setup, enter, tests []string
	top := folder{files}
	stacks := slices.DeleteFunc([]*stack{golang(top), node(top), python(top), cargo(top)}, func(s *stack) bool { return s == nil })
	if slices.ContainsFunc(stacks, func(s *stack) bool { return s.test != "" && !s.untested }) {
		stacks = slices.DeleteFunc(stacks, func(s *stack) bool { return s.untested })
	}
	for _, s := range stacks {
		p.Saw, setup, enter = append(p.Saw, s.Sighting), append(setup, s.setup...), append(enter, s.enter...)
		if s.test != "" {
			tests = append(tests, s.test)
		}
	}
	// A Makefile's target is the project's own word on how it is tested.
	if name := top.first("GNUmakefile", "makefile", "Makefile"); hasTestTarget(top.text(name)) {
		p.Saw, tests = append(p.Saw, Sighting{"Make", name + " has a test target"}), []string{"make test"}
	}
	if len(tests) > 0 {
		p.Test = strings.Join(append(enter, tests...), " && ")
	}
	p.Setup = strings.Join(setup, " && ")
	return p
}

func hasTestTarget(makefile string) bool {
	return matches(`(?m)^([\w./-]+ +)*test( +[\w./-]+)* *::?([^:=]|$)`, makefile)
}

func golang(top folder) *stack {
	name := top.first("go.work", "go.mod")
	if name == "" {
		return nil
	}
	s := &stack{Sighting: Sighting{"Go", name}, test: "go test ./..."}
	if name == "go.work" {
		s.test = `go test $(go list -m | sed 's|$|/...|')`
	}
	// An agent's own commands are offline, so modules must be there beforehand.
	if !top.has("vendor/modules.txt") && (name == "go.work" || top.has("go.sum")) {
		s.setup = []string{"go mod download"}
	}
	return s
}

func cargo(top folder) *stack {
	if !top.has("Cargo.toml") {
		return nil
	}
	s := &stack{Sighting: Sighting{"Rust", "Cargo.toml"}, setup: []string{"cargo fetch"}, test: "cargo test"}
	if !matches(`(?m)^(/|\*\*/)?target/?\s*$`, top.text(".gitignore")) {
		// What agents build must stay out of their change. Elsewhere Cargo is left to make the
		// folder, since only then does it tag it as a cache, which lets the worktree be cleaned.
		s.setup = append(s.setup, "mkdir -p target", "echo '*' > target/.gitignore")
	}
	if matches(`(?m)^\s*\[workspace[\].]`, top.text("Cargo.toml")) {
		s.test += " --workspace"
	}
	return s
}

type folder struct{ fs.FS }

func (f folder) has(name string) bool {
	_, err := fs.Stat(f, name)
	return err == nil
}

// first returns the first of names that exists, or "".
func (f folder) first(names ...string) string {
	if i := slices.IndexFunc(names, f.has); i >= 0 {
		return names[i]
	}
	return ""
}

// text returns a file's contents, or "" if it is no readable text file.
func (f folder) text(name string) string {
	if info, err := fs.Stat(f, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxManifestBytes {
		return ""
	}
	data, _ := fs.ReadFile(f, name)
	data, _ = textfile.Decode(data)
	return string(data)
}

func (f folder) glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(f, pattern) // the patterns are well formed
		names = append(names, found...)
	}
	return names
}

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
