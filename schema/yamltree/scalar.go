package yamltree

import (
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Bool reads a scalar where true or false is expected.
func (n Node) Bool() (value, ok bool) {
	switch strings.ToLower(n.Text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// Number reads a scalar where a number is expected: in decimal, with _ between digits if wanted.
func (n Node) Number() (value float64, ok bool) {
	digits := strings.ReplaceAll(n.Text, "_", "")
	value, err := strconv.ParseFloat(digits, 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

// Guess reads a scalar where any value may stand: nil, a bool, a number of some Go
// type, or else the text. Only true and false are bools, and a date is text.
func (n Node) Guess() any {
	if n.Kind == Null {
		return nil
	}
	if n.tag == "!!bool" || n.tag == "!!int" || n.tag == "!!float" {
		var value any
		if scalar := (yaml.Node{Kind: yaml.ScalarNode, Tag: n.tag, Value: n.Text}); scalar.Decode(&value) == nil {
			return value
		}
	}
	return n.Text
}

// Member returns the member of a mapping with that name.
func (n Node) Member(name string) (Node, bool) {
	for _, child := range n.Children {
		if n.Kind == Mapping && child.Name == name {
			return child, true
		}
	}
	return Node{}, false
}
