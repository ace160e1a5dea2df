package view

import (
	"maps"
	"slices"
	"strconv"

	"reeve/host/cli/term"
	"reeve/schema/plan"
	"reeve/schema/strict"
)

// maxValueChars keeps a pasted log from filling the screen. --json has the whole value.
const maxValueChars = 400

// ParamRows returns each parameter's name and value. The value is quoted, so
// that an empty one and a line break can be seen.
func ParamRows(values plan.Values) (rows [][]term.Span) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		rows = append(rows, []term.Span{term.Bold.Of(name), term.Plain.Of(strconv.Quote(strict.Cut(values[name], maxValueChars)))})
	}
	return rows
}
