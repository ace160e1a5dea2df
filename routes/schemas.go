package routes

import (
	"encoding/json"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"reeve/host/config"
	"reeve/schema/api"
	"reeve/schema/plan"
	v1 "reeve/schema/v1"
)

const schemaPrefix = "#/components/schemas/"

// schemas makes JSON schemas of Go types. huma does the work, and calls back
// for each type that it meets, which is where reeve's conventions come in.
type schemas struct {
	huma.Registry
	named map[string]reflect.Type
}

func newSchemas() *schemas {
	return &schemas{huma.NewMapRegistry(schemaPrefix, schemaName), map[string]reflect.Type{}}
}

func (s *schemas) of(t reflect.Type) *huma.Schema { return s.Schema(t, true, "") }

// Schema implements huma.Registry. A struct is always a reference.
func (s *schemas) Schema(t reflect.Type, _ bool, _ string) *huma.Schema {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return s.inline(t)
	}
	name := schemaName(t, "")
	if known, ok := s.named[name]; !ok {
		s.named[name] = t
		s.Map()[name] = &huma.Schema{} // for a type that holds itself
		s.Map()[name] = s.inline(t)
	} else if known != t {
		panic("two types have the schema name " + name)
	}
	return &huma.Schema{Ref: schemaPrefix + name}
}

func (s *schemas) inline(t reflect.Type) *huma.Schema {
	if t == reflect.TypeFor[config.ModelList]() {
		return &huma.Schema{OneOf: modelNames()}
	}
	schema := huma.SchemaFromType(s, t)
	schema.Nullable = false // a nil slice is sent as []; a field's tag may still allow null
	if enum, ok := reflect.Zero(t).Interface().(interface{ Enum() []string }); ok && t.Kind() == reflect.String {
		for _, value := range enum.Enum() {
			schema.Enum = append(schema.Enum, value)
		}
	}
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			if member := schema.Properties[memberName(field)]; member != nil {
				s.refine(t, field, member)
				allowShortForms(field, member)
			}
		}
	}
	return schema
}

// refine says what a member holds where its Go type does not.
func (s *schemas) refine(owner reflect.Type, field reflect.StructField, member *huma.Schema) {
	raw := field.Type == reflect.TypeFor[json.RawMessage]()
	switch {
	case raw && memberName(field) == "plan":
		member.OneOf = []*huma.Schema{s.of(reflect.TypeFor[plan.Plan]()), s.of(reflect.TypeFor[v1.Plan]())}
	case raw && owner == reflect.TypeFor[api.Frame]():
		for _, properties := range []any{
			api.RunFrame{}, api.SessionFrame{}, api.ActivityFrame{}, api.Permission{}, api.Question{}, api.Review{},
			api.RequestReplied{}, api.Request{}, api.RequestClosed{}, nothing{},
		} {
			member.AnyOf = append(member.AnyOf, s.of(reflect.TypeOf(properties)))
		}
	case raw && member.Nullable:
		member.Nullable = false // with no type it is any value, null too
	case member.Nullable && member.Enum != nil:
		member.Enum = append(member.Enum, nil)
	case raw && field.Tag.Get("object") == "true":
		member.Type = huma.TypeObject
	case field.Type == reflect.TypeFor[*plan.Contract]():
		member.OneOf, member.Ref = []*huma.Schema{{Ref: member.Ref}, {Type: huma.TypeString}}, ""
	}
}

// allowShortForms adds the other ways to write a model: as a list, and without its object.
func allowShortForms(field reflect.StructField, member *huma.Schema) {
	switch {
	case field.Tag.Get("rest") != "":
		*member = huma.Schema{Description: member.Description, OneOf: modelNames()}
	case field.Type == reflect.TypeFor[*plan.Model]():
		member.OneOf, member.Ref = append(modelNames(), &huma.Schema{Ref: member.Ref}), ""
	}
}

// modelNames is the two ways to name models: one alone, or a list.
func modelNames() []*huma.Schema {
	name := &huma.Schema{Type: huma.TypeString}
	return []*huma.Schema{name, {Type: huma.TypeArray, Items: name, MinItems: new(1), MaxItems: new(config.MaxModels)}}
}

// schemaName sets the types of the two plan forms apart, since they share names.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	switch path.Base(t.PkgPath()) {
	case "v1":
		return "V1" + name
	case "plan":
		return "Plan" + strings.TrimPrefix(name, "Plan")
	}
	if page, ok := strings.CutPrefix(name, "Page"); ok && strings.Contains(t.Name(), "[") {
		return strings.TrimSuffix(strings.TrimSuffix(page, "Int64"), "String") + "Page"
	}
	return name
}

// response describes the 200 of an entry whose handler returns the given type.
func (s *schemas) response(result reflect.Type) *huma.Response {
	if custom, ok := reflect.Zero(result).Interface().(answer); ok {
		return custom.describe(s)
	}
	return &huma.Response{Description: "Success.", Content: jsonContent(s.of(result))}
}

func jsonContent(schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{jsonType: {Schema: schema}}
}
