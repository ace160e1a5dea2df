package routes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"reeve/host/config"
	"reeve/schema/api"
	"reeve/schema/plan"
	v1 "reeve/schema/v1"
)

// FileSchema returns a self-contained JSON Schema of a file that people write: a plan
// in either form, a native-plan, a contract or a config. It is made of the same schemas
// as the OpenAPI document.
func FileSchema(file string) ([]byte, error) {
	types := newSchemas()
	root := map[string]any{"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "reeve " + file}
	var ref *huma.Schema
	switch file {
	case "plan":
		// With oneOf, an editor would report a mistake against both forms.
		root["if"] = &huma.Schema{Required: []string{"formatVersion"}}
		root["then"], root["else"] = types.of(reflect.TypeFor[v1.Plan]()), types.of(reflect.TypeFor[plan.Plan]())
	case "native-plan":
		ref = types.of(reflect.TypeFor[plan.Plan]())
	case "contract":
		ref = types.of(reflect.TypeFor[plan.Contract]())
	case "config":
		ref = types.of(reflect.TypeFor[config.Config]())
	default:
		return nil, fmt.Errorf("there is no schema of %q; the files are plan, native-plan, contract and config", file)
	}
	if ref != nil {
		root["$ref"] = ref.Ref
	}
	for name, t := range types.named {
		if file == "config" {
			asConfigReadsIt(t, types.Map()[name])
		} else {
			addKindRules(t, types.Map()[name])
		}
	}
	root["$defs"] = types.Map()
	document, err := json.Marshal(root)
	return bytes.ReplaceAll(document, []byte(`"$ref":"`+schemaPrefix), []byte(`"$ref":"#/$defs/`)), err
}

// addKindRules says which members each kind requires, and which it cannot have.
func addKindRules(t reflect.Type, schema *huma.Schema) {
	lists := func(field reflect.StructField, tag string, kind any) bool {
		return slices.Contains(strings.Split(field.Tag.Get(tag), ","), fmt.Sprint(kind))
	}
	fields := reflect.VisibleFields(t)
	kinds := schema.Properties["kind"]
	if kinds == nil {
		for _, field := range fields {
			if field.Tag.Get("requiredFor") != "" {
				schema.Required = append(schema.Required, memberName(field))
			}
		}
		return
	}
	for _, kind := range kinds.Enum {
		required, foreign := []string{}, map[string]bool{}
		for _, field := range fields {
			if lists(field, "requiredFor", kind) {
				required = append(required, memberName(field))
			} else if field.Tag.Get("kinds") != "" && !lists(field, "kinds", kind) {
				foreign[memberName(field)] = false
			}
		}
		if len(required)+len(foreign) > 0 {
			schema.AllOf = append(schema.AllOf, &huma.Schema{Extensions: map[string]any{
				"if":   &huma.Schema{Required: []string{"kind"}, Properties: map[string]*huma.Schema{"kind": {Const: kind}}},
				"then": map[string]any{"required": required, "properties": foreign},
			}})
		}
	}
}

// asConfigReadsIt allows what the config file does: times as text, and leaving out what has a default.
func asConfigReadsIt(t reflect.Type, schema *huma.Schema) {
	if t == reflect.TypeFor[api.Limits]() || t == reflect.TypeFor[config.Engine]() {
		schema.Required = nil
	}
	for _, field := range reflect.VisibleFields(t) {
		if field.Type == reflect.TypeFor[time.Duration]() {
			schema.Properties[memberName(field)] = &huma.Schema{Type: huma.TypeString, Description: "A time such as 30s."}
		}
	}
}
