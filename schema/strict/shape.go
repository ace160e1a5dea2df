package strict

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxWhole is the largest whole number that every JSON reader holds exactly.
const maxWhole = 1<<53 - 1

// rules is what a field's tags ask of its value. On an array or a map, all but
// the item counts and nullable are asked of each item.
type rules struct {
	enum                 []string
	minimum, maximum     float64
	minLength, maxLength int
	minItems, maxItems   int
	maxBytes             int
	notBlank             bool
	nullable             bool
	nullAs               string
	object               bool
}

// member is a struct field as JSON sees it.
type member struct {
	name        string
	index       []int
	required    bool
	kinds       []string
	requiredFor []string
	rest        string
	rules
}

// shape is a struct's members, those of embedded structs among them.
type shape struct {
	members []member
	byName  map[string]int
	kind    []int // the index of the field "kind", if there is one
	bare    bool  // the first member may stand for the whole
}

var (
	shapes  sync.Map // reflect.Type to *shape
	rawType = reflect.TypeFor[json.RawMessage]()
)

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{byName: map[string]int{}}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		if name == "kind" && field.Type.Kind() == reflect.String {
			s.kind = field.Index
		}
		s.bare = s.bare || field.Tag.Get("bare") == "true"
		s.byName[name] = len(s.members)
		s.members = append(s.members, member{
			name:        name,
			index:       field.Index,
			required:    !slices.Contains(strings.Split(options, ","), "omitzero"),
			kinds:       listTag(field.Tag, "kinds"),
			requiredFor: listTag(field.Tag, "requiredFor"),
			rest:        field.Tag.Get("rest"),
			rules:       rulesOf(field.Type, field.Tag),
		})
	}
	if len(s.members) > 64 {
		panic(fmt.Sprintf("strict: %v has more than 64 members", t))
	}
	shapes.Store(t, s)
	return s
}

// MemberType returns the type of the struct t's member with that JSON name.
func MemberType(t reflect.Type, name string) (reflect.Type, bool) {
	s := shapeOf(t)
	i, known := s.byName[name]
	if !known {
		return nil, false
	}
	return t.FieldByIndex(s.members[i].index).Type, true
}

func rulesOf(t reflect.Type, tag reflect.StructTag) rules {
	r := rules{
		enum:      listTag(tag, "enum"),
		minimum:   numberTag(tag, "minimum", math.Inf(-1)),
		maximum:   numberTag(tag, "maximum", math.Inf(1)),
		minLength: int(numberTag(tag, "minLength", 0)),
		maxLength: int(numberTag(tag, "maxLength", math.MaxInt32)),
		minItems:  int(numberTag(tag, "minItems", 0)),
		maxItems:  int(numberTag(tag, "maxItems", math.MaxInt32)),
		maxBytes:  int(numberTag(tag, "maxBytes", math.MaxInt32)),
		notBlank:  tag.Get("notBlank") == "true",
		nullable:  tag.Get("nullable") == "true",
		nullAs:    tag.Get("nullAs"),
		object:    tag.Get("object") == "true",
	}
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if enum, ok := reflect.Zero(t).Interface().(interface{ Enum() []string }); ok && r.enum == nil {
		r.enum = enum.Enum()
	}
	return r
}

func listTag(tag reflect.StructTag, key string) []string {
	if text := tag.Get(key); text != "" {
		return strings.Split(text, ",")
	}
	return nil
}

func numberTag(tag reflect.StructTag, key string, absent float64) float64 {
	text, ok := tag.Lookup(key)
	if !ok {
		return absent
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Sprintf("strict: tag %s: %v", key, err))
	}
	return number
}
