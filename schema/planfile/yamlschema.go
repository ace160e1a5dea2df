package planfile

import (
	"slices"
	"strings"

	"reeve/schema/strict"
	"reeve/schema/yamltree"
)

// schema writes a JSON Schema, or a list of them, going by the type that each keyword
// has in draft 2020-12: so type: null names a type, and required: [no] a property.
func (c *converter) schema(n yamltree.Node) {
	switch n.Kind {
	case yamltree.List:
		c.container(n, c.schema)
	case yamltree.Mapping:
		types := typesOf(n)
		c.container(n, func(keyword yamltree.Node) { c.keyword(keyword, types) })
	default:
		c.scalars(n, c.boolean)
	}
}

func (c *converter) keyword(n yamltree.Node, types []string) {
	switch n.Name {
	case "properties", "patternProperties", "dependentSchemas", "$defs":
		if !c.container(n, c.schema) {
			c.untyped(n)
		}
	case "items", "prefixItems", "contains", "additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties",
		"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contentSchema":
		c.schema(n)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
		"minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties":
		c.scalars(n, c.number)
	case "uniqueItems", "deprecated", "readOnly", "writeOnly":
		c.scalars(n, c.boolean)
	case "const", "default":
		c.instance(n, types)
	case "enum", "examples":
		if !c.container(n, func(item yamltree.Node) { c.instance(item, types) }) {
			c.untyped(n)
		}
	default:
		c.scalars(n, c.text)
	}
}

// scalars writes n with each scalar in it written by write.
func (c *converter) scalars(n yamltree.Node, write func(yamltree.Node)) {
	switch {
	case c.container(n, func(child yamltree.Node) { c.scalars(child, write) }):
	case n.Kind == yamltree.Null && n.Text == "":
		c.empty(n)
	default:
		write(n)
	}
}

// typesOf lists the types that a schema allows, each once, or none if it does not say.
func typesOf(schema yamltree.Node) []string {
	keyword, _ := schema.Member("type")
	return slices.DeleteFunc([]string{"null", "boolean", "integer", "number", "string", "array", "object"}, func(name string) bool {
		return keyword.Text != name && !slices.ContainsFunc(keyword.Children, func(n yamltree.Node) bool { return n.Text == name })
	})
}

// instance writes a value that a schema of these types lists.
func (c *converter) instance(n yamltree.Node, types []string) {
	allows := func(name string) bool { return slices.Contains(types, name) }
	_, isBool := n.Bool()
	_, isNumber := n.Number()
	switch {
	case !n.Plain, n.Text == "", n.Kind == yamltree.Null && allows("null"):
		c.untyped(n)
	case isBool && allows("boolean") && !allows("string"):
		c.boolean(n)
	case isNumber && (allows("number") || allows("integer")) && !allows("string"):
		c.number(n)
	case allows("string") && (!isBool || !allows("boolean")) && (!isNumber || !allows("number") && !allows("integer")):
		c.text(n)
	case isNumber && strings.Contains(n.Text, ".") && strings.HasSuffix(n.Text, "0"):
		c.fail(n, "%s could be text or a number; put it in quotes, or give the schema one type", strict.Cut(n.Text, 60))
	default:
		c.untyped(n)
	}
}
