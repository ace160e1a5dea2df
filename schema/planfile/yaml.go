package planfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/schema/strict"
	"reeve/schema/yamltree"
)

// InvalidYAML is the code of a problem that keeps YAML from being read.
const InvalidYAML = "invalid-yaml"

// converter writes a YAML tree as the JSON that its writer meant, going by the Go type
// that the JSON will be read into. A value of the wrong sort is written all the same,
// for that reading to refuse; only what could be meant in two ways is a problem here.
type converter struct {
	out     []byte
	path    yamltree.Path
	problem *yamltree.Problem
}

func (c *converter) fail(at yamltree.Node, format string, args ...any) {
	if c.problem == nil {
		c.problem = &yamltree.Problem{Line: at.Line, Column: at.Column, Key: c.path.String(), Message: fmt.Sprintf(format, args...)}
	}
}

// container writes a list or a mapping, and reports whether n is one.
func (c *converter) container(n yamltree.Node, write func(child yamltree.Node)) bool {
	brackets := "[]"
	switch n.Kind {
	case yamltree.Null, yamltree.Scalar:
		return false
	case yamltree.Mapping:
		brackets = "{}"
	}
	c.out = append(c.out, brackets[0])
	for i, child := range n.Children {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		if n.Kind == yamltree.List {
			c.path = append(c.path, i)
		} else {
			c.path = append(c.path, child.Name)
			c.quote(child.Name)
			c.out = append(c.out, ':')
		}
		write(child)
		c.path = c.path[:len(c.path)-1]
	}
	c.out = append(c.out, brackets[1])
	return true
}

// oneLine lists the members in which the line break that ends a | or > block cannot be meant.
var oneLine = []string{"name", "title", "command", "setup"}

func (c *converter) typed(n yamltree.Node, t reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	open := t == reflect.TypeFor[json.RawMessage]() || t.Kind() == reflect.Interface
	switch {
	case n.Kind == yamltree.Null && n.Text == "":
		c.empty(n)
	case open && n.Name == "schema":
		c.schema(n)
	case open:
		c.untyped(n)
	case n.Kind == yamltree.Null:
		c.fail(n, "%s is never a value: leave it out, or write %[1]q for the text", n.Text)
	case c.container(n, func(child yamltree.Node) { c.typed(child, childType(t, child.Name)) }):
	case t.Kind() == reflect.Bool:
		c.boolean(n)
	case t.Kind() >= reflect.Int && t.Kind() <= reflect.Float64:
		c.number(n)
	case slices.Contains(oneLine, n.Name):
		n.Text = strings.TrimSuffix(n.Text, "\n")
		c.text(n)
	default:
		c.text(n)
	}
}

// childType is text for what t has no place for.
func childType(t reflect.Type, name string) reflect.Type {
	switch t.Kind() {
	case reflect.Slice, reflect.Map:
		return t.Elem()
	case reflect.Struct:
		if member, known := strict.MemberType(t, name); known {
			return member
		}
	}
	return reflect.TypeFor[string]()
}

// empty refuses a key with nothing after it: an empty allowedTools could be all tools or none.
func (c *converter) empty(n yamltree.Node) {
	c.fail(n, `has no value: give one ([] is an empty list, "" empty text) or leave it out. Text needs quotes if it begins with #, or holds a comma inside {…}`)
}

func (c *converter) quote(text string) {
	c.out, _ = jsontext.AppendQuote(c.out, text) // the tree holds only valid UTF-8
}

func (c *converter) text(n yamltree.Node) {
	if err := n.Misread(); err != nil {
		c.fail(n, "%v", err)
	}
	c.quote(n.Text)
}

func (c *converter) boolean(n yamltree.Node) {
	if value, ok := n.Bool(); ok && n.Plain {
		c.out = strconv.AppendBool(c.out, value)
	} else {
		c.quote(n.Text)
	}
}

func (c *converter) number(n yamltree.Node) {
	value, ok := n.Number()
	switch {
	case n.Plain && isJSONNumber(n.Text): // with all its digits
		c.out = append(c.out, n.Text...)
	case n.Plain && ok:
		c.out = append(c.out, jsontext.Float(value).String()...)
	default:
		c.quote(n.Text)
	}
}

func isJSONNumber(text string) bool {
	value := jsontext.Value(text)
	return value.Kind() == '0' && value.IsValid()
}

// untyped writes a value that may be any JSON.
func (c *converter) untyped(n yamltree.Node) {
	if c.container(n, c.untyped) {
		return
	}
	switch n.Guess().(type) {
	case nil:
		if n.Text == "" {
			c.empty(n)
		}
		c.out = append(c.out, "null"...)
	case bool:
		c.boolean(n)
	case string:
		c.text(n)
	default:
		digits := strings.TrimLeft(n.Text, "+-")
		if _, ok := n.Number(); !ok || len(digits) > 1 && digits[0] == '0' && !isJSONNumber(digits) {
			c.fail(n, "%s could be text or a number; put it in quotes, or write the number as JSON would", strict.Cut(n.Text, 60))
		}
		c.number(n)
	}
}
