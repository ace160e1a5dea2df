// Package yamltree reads YAML into a tree that leaves the meaning of each scalar to
// a reader that knows its type, so that 1.10 can stay text. Aliases and merges are
// resolved, every value knows its place, and time and memory are linear in the text.
package yamltree

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"reeve/schema/strict"
)

// Kind is the sort of a value.
type Kind uint8

// The kinds of value. Null is nothing at all, or an unquoted null or ~.
const (
	Null Kind = iota
	Scalar
	List
	Mapping
)

// Node is a YAML value.
type Node struct {
	Kind Kind
	// Plain is set for a scalar with no quotes, block mark or tag.
	Plain bool
	// Line and Column count from 1. A member of a mapping is where its name is.
	Line, Column int
	// Name is that of a member of a mapping.
	Name string
	// Text is a scalar as written.
	Text     string
	Children []Node

	comment       string // what follows a scalar on its line, from the #
	idleAnchor    string // a scalar's anchor, if no alias names it
	tag           string // what YAML takes a scalar for
	weight, depth int    // of it and all below it, aliases counted in full
}

// Problem is something wrong at a place in the text. Key may be empty.
type Problem struct {
	Line, Column int
	Key, Message string
}

const (
	// maxBytes is lower than for JSON, since a tree takes many times its text in memory.
	maxBytes = 8 << 20
	maxDepth = 100
	// maxAliased stops aliases of aliases from multiplying without end.
	maxAliased = 16 << 20
	// valueWeight is what a value counts towards maxAliased, besides its text.
	valueWeight = 16
)

// Parse reads the one document of a file as an editor saved it. An empty file is Null.
func Parse(data []byte) (Node, []Problem) {
	text, problems := prepare(data)
	if problems != nil {
		return Node{}, problems
	}
	loader, err := yaml.NewLoader(strings.NewReader(text))
	var root Node
	b := builder{anchors: map[*yaml.Node]Node{}, named: map[*yaml.Node]bool{}}
	for err == nil && b.problems == nil {
		var document yaml.Node
		if err = loader.Load(&document); err != nil || len(document.Content) == 0 {
			continue
		}
		b.noteAliases(&document)
		switch n := b.build(document.Content[0]); {
		case n.Kind == Null:
		case root.Kind != Null:
			b.fail(n, "this is in a second YAML document; remove the --- above it")
		default:
			root = n
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return Node{}, []Problem{explain(err, text)}
	}
	return root, b.problems
}

// Member is the key of name within key, as in limits.body_bytes. An odd name is
// quoted, so that an invisible character in it shows.
func Member(key, name string) string {
	if quoted := strict.Quote(name); name == "" || quoted != `"`+name+`"` || strings.Contains(name, " ") {
		name = quoted
	}
	if key == "" {
		return name
	}
	return key + "." + name
}

// Item is the key of an item of the list at key.
func Item(key string, index int) string { return key + "[" + strconv.Itoa(index) + "]" }

// Path is the way to a value: the names of members and the indexes of items.
type Path []any

// String spells the path as a key.
func (p Path) String() (key string) {
	for _, step := range p {
		switch step := step.(type) {
		case int:
			key = Item(key, step)
		case string:
			key = Member(key, step)
		}
	}
	return key
}

type builder struct {
	anchors  map[*yaml.Node]Node
	named    map[*yaml.Node]bool // by an alias
	aliased  int
	path     Path
	problems []Problem
	stopped  bool
}

func (b *builder) fail(at Node, format string, args ...any) {
	if !b.stopped {
		b.problems = append(b.problems, Problem{at.Line, at.Column, b.path.String(), fmt.Sprintf(format, args...)})
		b.stopped = len(b.problems) == strict.MaxIssues
	}
}

func (b *builder) noteAliases(in *yaml.Node) {
	if in.Alias != nil {
		b.named[in.Alias] = true
	}
	for _, child := range in.Content {
		b.noteAliases(child)
	}
}

// tooDeep stops the reading if levels more would pass the limit.
func (b *builder) tooDeep(at Node, levels int) bool {
	if len(b.path)+levels > maxDepth && !b.stopped {
		b.problems = append(b.problems, Problem{at.Line, at.Column, "", fmt.Sprintf("values are nested more than %d levels deep", maxDepth)})
		b.stopped = true
	}
	return b.stopped
}

func (b *builder) build(from *yaml.Node) Node {
	n := Node{Line: from.Line, Column: from.Column}
	if b.tooDeep(n, 0) {
		return n
	}
	tagged := from.Style&yaml.TaggedStyle != 0 || from.Tag == "!"
	if tagged && from.Tag != "!!str" {
		b.fail(n, "the YAML tag %s is not supported; text that begins with ! needs quotes", strict.Quote(from.Tag))
	}
	switch from.Kind {
	case yaml.AliasNode:
		return b.alias(n, from)
	case yaml.MappingNode:
		n.Kind, n.Children = Mapping, b.members(n, from.Content)
	case yaml.SequenceNode:
		n.Kind, n.Children = List, make([]Node, len(from.Content))
		for i, item := range from.Content {
			b.path = append(b.path, i)
			n.Children[i] = b.build(item)
			b.path = b.path[:len(b.path)-1]
		}
	default:
		n.Text, n.comment, n.Plain = from.Value, from.LineComment, from.Style == 0
		if n.tag = from.Tag; n.tag != "!!null" {
			n.Kind = Scalar
		}
		if from.Anchor != "" && !b.named[from] {
			n.idleAnchor = from.Anchor
		}
	}
	n.weight = valueWeight + len(n.Text)
	for _, child := range n.Children {
		n.weight += len(child.Name) + child.weight
		n.depth = max(n.depth, 1+child.depth)
	}
	if from.Anchor != "" {
		b.anchors[from] = n
	}
	return n
}

func (b *builder) alias(at Node, from *yaml.Node) Node {
	target, complete := b.anchors[from.Alias]
	if !complete {
		b.fail(at, "the alias %s is inside the value that it names", strict.Quote(from.Value))
		return at
	}
	if b.aliased += target.weight; b.aliased > maxAliased {
		b.fail(at, "aliases repeat more than %d MiB of values", maxAliased>>20)
		b.stopped = true
	}
	if b.tooDeep(at, target.depth) {
		return at
	}
	target.Line, target.Column = at.Line, at.Column
	return target
}

// members are a mapping's own, then those merged in by << that it does not override.
func (b *builder) members(at Node, pairs []*yaml.Node) []Node {
	members := make([]Node, 0, len(pairs)/2)
	var merged []Node
	seen, merges := map[string]int{}, 0
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i].Tag == "!!merge" {
			if merges++; merges == 2 {
				b.fail(Node{Line: pairs[i].Line, Column: pairs[i].Column}, "repeated <<; list the mappings in one, as in <<: [*a, *b]")
			}
			merged = append(merged, b.merged(b.build(pairs[i+1]))...)
			continue
		}
		name := b.build(pairs[i])
		switch name.Kind {
		case Mapping:
			b.fail(at, "%s", bracesNeedQuotes)
			continue
		case List:
			b.fail(name, "a key cannot be a list; text that begins with [ needs quotes")
			continue
		}
		b.path = append(b.path, name.Text)
		value := b.build(pairs[i+1])
		if first, repeated := seen[name.Text]; repeated {
			b.fail(name, "repeated key; the first is on line %d. Remove one, or put - before it if a new item begins here", first)
		} else {
			seen[name.Text] = name.Line
			value.Name, value.Line, value.Column = name.Text, name.Line, name.Column
			members = append(members, value)
		}
		b.path = b.path[:len(b.path)-1]
	}
	for _, value := range merged {
		if _, overridden := seen[value.Name]; !overridden {
			seen[value.Name] = value.Line
			members = append(members, value)
		}
	}
	return members
}

func (b *builder) merged(from Node) (members []Node) {
	sources := []Node{from}
	if from.Kind == List {
		sources = from.Children
	}
	for _, n := range sources {
		if n.Kind != Mapping {
			b.fail(n, "<< takes a mapping or a list of mappings")
			continue
		}
		members = append(members, n.Children...)
	}
	return members
}
