// Package planfile reads a plan or an export as a person saved it, and turns the
// JSON pointers of its problems back into lines and columns of that file.
package planfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/schema/plan"
	"reeve/schema/strict"
	"reeve/schema/textfile"
	v1 "reeve/schema/v1"
)

// maxBytes is the most that a daemon can be configured to take.
const maxBytes = 64 << 20

// Kind is what a file holds, by the name of the request's member that carries it.
type Kind string

// The kinds of file.
const (
	Plan   Kind = "plan"
	Export Kind = "export"
)

// File is well-formed JSON. The daemon judges the rest.
type File struct {
	Kind Kind
	Name string
	JSON []byte
}

// Problem is something wrong at a place in a file. Lines and columns count from
// 1, columns in characters.
type Problem struct {
	File          string
	Line, Column  int
	Code, Message string
	Path          []string
}

// Place returns the position in the form that editors and terminals follow.
func (p Problem) Place() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

func (p Problem) Error() string { return p.Place() + ": " + p.Message }

// Parse reads a file from source. If it is not JSON, the error is a Problem.
func Parse(kind Kind, name string, source io.Reader) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(source, maxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read the %s: %w", kind, err)
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB, the most that a daemon can take", name, maxBytes>>20)
	}
	file := &File{Kind: kind, Name: name}
	if file.JSON, err = textfile.Decode(data); err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	if len(bytes.TrimSpace(file.JSON)) == 0 {
		return nil, file.problem(0, fmt.Sprintf("the %s is empty", kind))
	}
	err = json.Unmarshal(file.JSON, new(jsontext.Value))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, file.problem(int(syntax.ByteOffset), fmt.Sprintf("not valid JSON: %v", syntax.Err))
	}
	return file, err
}

// Native returns the plan in the form that runs, less a contract that it only
// names. The daemon must have accepted the plan.
func (f *File) Native() (*plan.Plan, error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(f.JSON, &members); err != nil {
		return nil, fmt.Errorf("read %s: %w", f.Name, err)
	}
	if members["contract"].Kind() == '"' {
		delete(members, "contract")
	}
	raw, err := json.Marshal(members)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", f.Name, err)
	}
	document, err := v1.Load(raw)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", f.Name, err)
	}
	return document.Plan, nil
}

// Locate places the issues of a request that carried this file, in
// the file's order. A member that is missing is placed at the object that lacks it.
func (f *File) Locate(issues []strict.Issue) []Problem {
	const unseen = -1
	offsets := map[jsontext.Pointer]int{"": unseen}
	pointers := make([]jsontext.Pointer, len(issues))
	for i, issue := range issues {
		if rest, ok := strings.CutPrefix(issue.Pointer, "/"+string(f.Kind)+"/"); ok {
			pointers[i] = jsontext.Pointer("/" + rest)
		}
		for at := pointers[i]; at != ""; at = at.Parent() {
			offsets[at] = unseen
		}
	}

	// The first token under a pointer is a member's name, or an element's start.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(f.JSON))
	for {
		rest := f.JSON[decoder.InputOffset():]
		if _, err := decoder.ReadToken(); err != nil {
			break
		}
		if at := decoder.StackPointer(); offsets[at] == unseen {
			offsets[at] = len(f.JSON) - len(bytes.TrimLeft(rest, " \t\r\n,:"))
		}
	}

	problems := make([]Problem, len(issues))
	for i, at := range pointers {
		for at != "" && offsets[at] == unseen {
			at = at.Parent()
		}
		problems[i] = f.problem(offsets[at], issues[i].Message)
		problems[i].Code, problems[i].Path = issues[i].Code, issues[i].Path
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return problems
}

func (f *File) problem(offset int, message string) Problem {
	before := f.JSON[:offset]
	return Problem{
		File:    f.Name,
		Line:    1 + bytes.Count(before, []byte("\n")),
		Column:  1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]),
		Code:    strict.InvalidJSON,
		Message: message,
	}
}
