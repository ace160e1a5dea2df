// Package planfile reads a plan, a contract or an export as a person saved it, in YAML
// or JSON, and turns the JSON pointers of its problems back into lines and columns of
// that file. YAML comes out as the equal JSON, so nothing further knows of it.
package planfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/schema/plan"
	"reeve/schema/strict"
	"reeve/schema/textfile"
	v1 "reeve/schema/v1"
	"reeve/schema/yamltree"
)

// maxBytes is the most that a daemon can be configured to take.
const maxBytes = 64 << 20

// Kind is what a file holds, by the name of the request's member that carries it.
type Kind string

// The kinds of file.
const (
	Plan     Kind = "plan"
	Contract Kind = "contract"
	Export   Kind = "export"
)

// Extensions end the name of a plan or a contract that is looked for in a folder.
var Extensions = []string{".yaml", ".yml", ".json"}

// File is well-formed JSON. The daemon judges the rest.
type File struct {
	Kind Kind
	Name string
	JSON []byte

	// tree is what JSON was made from, if the file is YAML.
	tree *yamltree.Node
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

// Parse reads a file from source. If it is not well formed, the error is a Problem.
// An export, or a name that ends in .json, is JSON; one in .yaml or .yml is YAML. Any
// other is JSON if it begins with a bracket.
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
	if file.isYAML() {
		if err := file.readYAML(kind.typeOf); err != nil {
			return nil, err
		}
		if err := file.checkDeclared(); err != nil {
			return nil, err
		}
	}
	if len(bytes.TrimSpace(file.JSON)) == 0 {
		return nil, file.problem(0, fmt.Sprintf("the %s is empty", kind))
	}
	err = json.Unmarshal(file.JSON, new(jsontext.Value))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, file.problem(int(syntax.ByteOffset), "not valid JSON: "+file.cause(syntax))
	}
	return file, err
}

// Decode reads some other YAML file by a plan's rules, into what into points at. The
// error is its first Problem, and the File places those that the caller finds later.
func Decode(name string, data []byte, into any) (*File, error) {
	file := &File{Name: name, JSON: data}
	if err := file.readYAML(func(yamltree.Node) reflect.Type { return reflect.TypeOf(into) }); err != nil {
		return nil, err
	}
	if issues := strict.Decode(file.JSON, into); issues != nil {
		return nil, file.ProblemAt(jsontext.Pointer(issues[0].Pointer), issues[0].Code, issues[0].Message)
	}
	return file, nil
}

// ProblemAt places a problem with the value that a pointer into the file names.
func (f *File) ProblemAt(at jsontext.Pointer, code, message string) Problem {
	return f.Locate([]strict.Issue{{Pointer: "/" + string(f.Kind) + string(at), Code: code, Message: message}})[0]
}

// cause names the slips that the decoder words only as an invalid character.
func (f *File) cause(syntax *jsontext.SyntacticError) string {
	before, rest := bytes.TrimSpace(f.JSON[:syntax.ByteOffset]), f.JSON[syntax.ByteOffset:]
	begins := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(rest, []byte(mark)) })
	}
	switch {
	case bytes.HasSuffix(before, []byte(",")) && begins("}", "]"):
		return "no comma may come before a closing bracket"
	case begins("//", "/*", "#"):
		return "it cannot hold comments; YAML can, in a file whose name ends in .yaml"
	case begins("```"):
		return "remove the Markdown fence (```) around it"
	}
	return syntax.Err.Error()
}

func (f *File) isYAML() bool {
	extension := strings.ToLower(filepath.Ext(f.Name))
	switch first := jsontext.Value(f.JSON).Kind(); {
	case f.Kind == Export, extension == ".json":
		return false
	case first != '{' && first != '[':
		return true
	default:
		return (extension == ".yaml" || extension == ".yml") && !jsontext.Value(f.JSON).IsValid()
	}
}

func (k Kind) typeOf(root yamltree.Node) reflect.Type {
	if k == Contract {
		return reflect.TypeFor[plan.Contract]()
	}
	if _, inV1 := root.Member("formatVersion"); inV1 {
		return reflect.TypeFor[v1.Plan]()
	}
	return reflect.TypeFor[plan.Plan]()
}

// readYAML replaces the text in JSON with the equal JSON, or with nothing if it holds no value.
func (f *File) readYAML(typeOf func(root yamltree.Node) reflect.Type) error {
	root, problems := yamltree.Parse(f.JSON)
	var c converter
	if len(problems) > 0 {
		c.problem = &problems[0]
	} else if root.Kind != yamltree.Null {
		c.typed(root, typeOf(root))
	}
	if p := c.problem; p != nil {
		if p.Key != "" {
			p.Message = p.Key + ": " + p.Message
		}
		return Problem{File: f.Name, Line: p.Line, Column: p.Column, Code: InvalidYAML, Message: p.Message}
	}
	f.JSON, f.tree = c.out, &root
	return nil
}

// checkDeclared refuses a YAML plan that forgot its params. One in JSON is only warned, as it may be older than they are.
func (f *File) checkDeclared() error {
	at, text := plan.Undeclared(f.JSON)
	if text == "" || f.Kind.typeOf(*f.tree) != reflect.TypeFor[plan.Plan]() {
		return nil
	}
	return f.ProblemAt(at, plan.CodeUnknownParam, strict.Quote(text)+" names a parameter, but the plan has no params; declare it, as in params: {NAME: {description: What it is}}")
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
	pointers := make([]jsontext.Pointer, len(issues))
	for i, issue := range issues {
		if rest, ok := strings.CutPrefix(issue.Pointer, "/"+string(f.Kind)+"/"); ok {
			pointers[i] = jsontext.Pointer("/" + rest)
		}
	}
	place := f.placeInYAML
	if f.tree == nil {
		place = f.placesInJSON(pointers)
	}
	problems := make([]Problem, len(issues))
	for i, at := range pointers {
		problems[i] = place(at)
		problems[i].Code, problems[i].Message, problems[i].Path = issues[i].Code, issues[i].Message, issues[i].Path
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return problems
}

func (f *File) placeInYAML(at jsontext.Pointer) Problem {
	n := *f.tree
	for step := range at.Tokens() {
		next, found := n.Member(step)
		if i, err := strconv.Atoi(step); err == nil && n.Kind == yamltree.List && i >= 0 && i < len(n.Children) {
			next, found = n.Children[i], true
		}
		if !found {
			break
		}
		n = next
	}
	return Problem{File: f.Name, Line: max(n.Line, 1), Column: max(n.Column, 1)}
}

// placesInJSON finds all of pointers in one pass.
func (f *File) placesInJSON(pointers []jsontext.Pointer) func(jsontext.Pointer) Problem {
	const unseen = -1
	offsets := map[jsontext.Pointer]int{"": unseen}
	for _, at := range pointers {
		for ; at != ""; at = at.Parent() {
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

	return func(at jsontext.Pointer) Problem {
		for at != "" && offsets[at] == unseen {
			at = at.Parent()
		}
		return f.problem(offsets[at], "")
	}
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
