package config

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/host/redact"
	"reeve/schema/yamltree"
)

// decode lays n over into, which holds the defaults: a mapping replaces only the keys
// that it gives, and a key with nothing after it gives nothing. Keys are named by the
// json tags of Config; one without omitzero is required, unless it has a default.
func (s *source) decode(n yamltree.Node, key string, into reflect.Value) {
	s.lines[key], s.valued[key] = n.Line, n.Kind != yamltree.Null
	if n.Kind == yamltree.Null {
		return
	}
	switch into.Kind() {
	case reflect.Struct:
		if s.expect(n, key, yamltree.Mapping, "keys and values") {
			s.decodeStruct(n, key, into)
		}
	case reflect.Map:
		if s.expect(n, key, yamltree.Mapping, "keys and values") {
			s.decodeMap(n, key, into)
		}
	case reflect.Slice:
		if into.Type() == reflect.TypeFor[ModelList]() && n.Kind != yamltree.List {
			into.Set(reflect.ValueOf(ModelList{""}))
			s.decodeScalar(n, key, into.Index(0))
		} else if s.expect(n, key, yamltree.List, "a list, such as [a, b]") {
			s.decodeList(n, key, into)
		}
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		s.decode(n, key, into.Elem())
	case reflect.Interface:
		if value := s.untyped(n, key); value != nil {
			into.Set(reflect.ValueOf(value))
		}
	default:
		s.decodeScalar(n, key, into)
	}
}

func (s *source) expect(n yamltree.Node, key string, kind yamltree.Kind, want string) bool {
	if n.Kind != kind {
		s.wrongType(n, key, want)
	}
	return n.Kind == kind
}

func (s *source) wrongType(n yamltree.Node, key, want string) {
	found := map[yamltree.Kind]string{yamltree.Null: "nothing", yamltree.Scalar: shown(n.Text), yamltree.List: "a list", yamltree.Mapping: "keys and values"}
	s.failAt(n.Line, key, "expected %s, found %s", want, found[n.Kind])
}

func (s *source) decodeStruct(n yamltree.Node, key string, into reflect.Value) {
	names, fields := keysOf(into.Type())
	before := len(s.problems)
	for _, child := range n.Children {
		at := member(key, child.Name)
		i := slices.Index(names, child.Name)
		if i < 0 {
			s.failAt(child.Line, at, "unknown key; the keys here are %s", strings.Join(names, ", "))
			continue
		}
		s.decode(child, at, into.FieldByIndex(fields[i].Index))
		if choices := fields[i].Tag.Get("enum"); choices != "" && child.Kind == yamltree.Scalar {
			oneOf(s, at, child.Text, strings.Split(choices, ","))
		}
	}
	if len(s.problems) > before {
		return // a missing key is most likely the misspelt one
	}
	for i, field := range fields {
		optional := strings.HasSuffix(field.Tag.Get("json"), ",omitzero")
		if !optional && !s.valued[member(key, names[i])] && into.FieldByIndex(field.Index).IsZero() {
			s.failAt(n.Line, key, "the key %s is missing", names[i])
		}
	}
}

// keysOf lists the keys of a struct and their fields, those of embedded structs too.
func keysOf(t reflect.Type) (names []string, fields []reflect.StructField) {
	for field := range t.Fields() {
		if !field.Anonymous {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			names, fields = append(names, name), append(fields, field)
			continue
		}
		innerNames, inner := keysOf(field.Type)
		for i := range inner {
			inner[i].Index = slices.Concat(field.Index, inner[i].Index)
		}
		names, fields = append(names, innerNames...), append(fields, inner...)
	}
	return names, fields
}

func (s *source) decodeMap(n yamltree.Node, key string, into reflect.Value) {
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for _, child := range n.Children {
		if child.Kind == yamltree.Null {
			continue
		}
		name := reflect.ValueOf(child.Name)
		value := reflect.New(into.Type().Elem()).Elem()
		if builtin := into.MapIndex(name); builtin.IsValid() {
			value.Set(builtin)
		}
		s.decode(child, member(key, child.Name), value)
		into.SetMapIndex(name, value)
	}
}

func (s *source) decodeList(n yamltree.Node, key string, into reflect.Value) {
	into.Set(reflect.MakeSlice(into.Type(), len(n.Children), len(n.Children)))
	for i, child := range n.Children {
		switch {
		case child.Kind != yamltree.Null:
		case child.Text == "~": // null to YAML, but in a list it can only mean the home folder
			child.Kind = yamltree.Scalar
		default:
			s.wrongType(child, item(key, i), "a value")
		}
		s.decode(child, item(key, i), into.Index(i))
	}
}

// decodeScalar reads the text as the type that the key has, whatever YAML takes it for.
func (s *source) decodeScalar(n yamltree.Node, key string, into reflect.Value) {
	var (
		want  string
		value any
		ok    bool
	)
	switch into.Kind() {
	case reflect.Bool:
		want = "true or false"
		value, ok = n.Bool()
	case reflect.Int:
		number, err := strconv.Atoi(strings.ReplaceAll(n.Text, "_", ""))
		want, value, ok = "a whole number", number, err == nil
	case reflect.Int64: // only durations are
		duration, err := time.ParseDuration(n.Text)
		want, value, ok = "a time such as 30s", duration, err == nil
	case reflect.Float64:
		want = "a number"
		value, ok = n.Number()
	default:
		want, value, ok = "text", n.Text, true
		if err := n.Misread(); err != nil {
			s.failAt(n.Line, key, "%s", redact.New(nil).All(err.Error()))
		}
	}
	if n.Kind != yamltree.Scalar || !ok {
		s.wrongType(n, key, want)
		return
	}
	into.Set(reflect.ValueOf(value).Convert(into.Type()))
}

// untyped is a plugin's option as a value that JSON can carry.
func (s *source) untyped(n yamltree.Node, key string) any {
	switch n.Kind {
	case yamltree.Mapping:
		members := map[string]any{}
		for _, child := range n.Children {
			members[child.Name] = s.untyped(child, member(key, child.Name))
		}
		return members
	case yamltree.List:
		items := make([]any, len(n.Children))
		for i, child := range n.Children {
			items[i] = s.untyped(child, item(key, i))
		}
		return items
	default:
		value := n.Guess()
		if number, ok := value.(float64); ok && !isFinite(number) {
			s.wrongType(n, key, "a finite number")
		}
		return value
	}
}

func isFinite(number float64) bool { return !math.IsNaN(number) && !math.IsInf(number, 0) }
