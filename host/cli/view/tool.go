package view

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/host/cli/term"
	"reeve/schema/api"
)

// maxToolChars keeps a line short where there is no terminal to cut it to.
const maxToolChars = 160

// Tools shows each tool call once, on one line, and adds a line if it fails. It
// holds the status last seen of each call.
type Tools map[string]string

// News reports whether Show would write anything for part.
func (t Tools) News(part api.Part) bool {
	return t[part.ID] == "" || part.State.Status == "error" && t[part.ID] != "error"
}

// Show takes a tool part as often as it changes. Its lines begin with lead.
func (t Tools) Show(p *term.Printer, lead string, caller api.Session, part api.Part) {
	if !t.News(part) {
		return
	}
	if caller.ParentID != "" {
		lead += caller.Agent + " › "
	}
	if t[part.ID] == "" {
		p.Clip(term.Dim.Of(lead + strings.TrimSpace(part.Tool+" "+Excerpt(ToolSubject(part, caller.Directory), maxToolChars))))
	}
	if t[part.ID] = part.State.Status; part.State.Status == "error" {
		p.Clip(term.Dim.Of(lead), markBad, term.Dim.Of(" "+part.Tool+": "+Excerpt(part.State.Error, maxToolChars)))
	}
}

// ToolSubject returns the argument that says most about a call.
func ToolSubject(part api.Part, directory string) string {
	var input map[string]any
	_ = json.Unmarshal(part.State.Input, &input) // a call with no arguments is shown by its name
	text := func(name string) string {
		value, _ := input[name].(string)
		return value
	}
	return cmp.Or(text("command"), strings.TrimPrefix(text("filePath"), directory+"/"), text("pattern"), text("url"), text("description"), text("title"), text("runID"))
}
