// Package strict decodes JSON into Go structs and reports every way in which it
// differs from their shape, each with a pointer to the place at fault.
package strict

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Issue is one problem with a request or a plan.
type Issue struct {
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Pointer string   `json:"pointer" doc:"A JSON pointer into the body as sent; empty for a query field."`
	Path    []string `json:"path" doc:"The pointer's steps, less a leading plan, or the query field's name."`
}

// The codes of shape problems.
const (
	InvalidJSON  = "invalid-json"
	UnknownField = "unknown-field"
	MissingField = "missing-field"
	InvalidValue = "invalid-value"
)

// MaxIssues is the most issues that one error lists.
const MaxIssues = 100

// NewIssue returns an issue about the value at pointer.
func NewIssue(code, pointer, format string, args ...any) Issue {
	return Issue{
		Code:    code,
		Message: fmt.Sprintf(format, args...),
		Pointer: pointer,
		Path:    slices.AppendSeq([]string{}, jsontext.Pointer(pointer).Tokens()),
	}
}

// Under returns the issues of a value that was sent at the pointer prefix.
// Their paths stay relative to that value.
func Under(prefix string, issues []Issue) []Issue {
	moved := slices.Clone(issues)
	for i := range moved {
		moved[i].Pointer = prefix + moved[i].Pointer
	}
	return moved
}

// Values lists an enum's constants, for its Enum method.
func Values[T ~string](constants ...T) []string {
	values := make([]string, len(constants))
	for i, constant := range constants {
		values[i] = string(constant)
	}
	return values
}

// Quote quotes a user's text for a message, cut so that the message stays short.
func Quote[T ~string](text T) string { return strconv.Quote(Cut(string(text), 130)) }

// Cut returns text, or its first limit characters and an ellipsis if it has more.
func Cut(text string, limit int) string {
	if cut := Prefix(text, limit); len(cut) < len(text) {
		return cut + "…"
	}
	return text
}

// Prefix returns the first limit characters of text, with no mark of a cut. Redact
// first: half a secret is not recognised.
func Prefix(text string, limit int) string { return fmt.Sprintf("%.*s", limit, text) }

// Blank reports whether text holds nothing but white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }
