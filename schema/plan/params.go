package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"reeve/schema/command"
)

// Param is a piece of text that is given when the plan is started.
type Param struct {
	Description string  `json:"description" notBlank:"true" maxBytes:"4096"`
	Default     *string `json:"default,omitzero" maxBytes:"65536" doc:"Absent: a value is required."`
	Value       *string `json:"value,omitzero" maxBytes:"65536" doc:"What a run was given in place of the default. A start writes it into the run's revision."`
}

// Values is the text of parameters, by name.
type Values map[string]string

// Values returns the text of each parameter that has one, or nil if none has.
func (p *Plan) Values() (values Values) {
	for name, param := range p.Params {
		if value := cmp.Or(param.Value, param.Default); value != nil {
			if values == nil {
				values = Values{}
			}
			values[name] = *value
		}
	}
	return values
}

// Declared returns the parameters of a plan that has not been judged, as far as they can be read.
func Declared(raw []byte) (params map[string]Param) {
	text := func(member gjson.Result) *string {
		if member.Type != gjson.String {
			return nil
		}
		return &member.Str
	}
	for name, param := range gjson.GetBytes(raw, "params").Map() {
		if params == nil {
			params = map[string]Param{}
		}
		params[name] = Param{Description: param.Get("description").Str, Default: text(param.Get("default")), Value: text(param.Get("value"))}
	}
	return params
}

// Bind writes values into the parameters of the plan raw. A value that changes
// nothing is left out, so the same values give the same hash.
func Bind(raw []byte, values Values) []byte {
	if len(values) == 0 {
		return raw
	}
	params := gjson.GetBytes(raw, "params")
	if !params.IsObject() {
		return raw
	}
	var bound []string
	for name, param := range params.ForEach {
		text := param.Raw
		if value, given := values[name.Str]; given && param.IsObject() {
			text = bindParam(param, value)
		}
		bound = append(bound, name.Raw+":"+text)
	}
	return slices.Concat(raw[:params.Index], []byte("{"+strings.Join(bound, ",")+"}"), raw[params.Index+len(params.Raw):])
}

func bindParam(param gjson.Result, value string) string {
	var members []string
	for name, member := range param.ForEach {
		if name.Str != "value" {
			members = append(members, name.Raw+":"+member.Raw)
		}
	}
	if fallback := param.Get("default"); fallback.Type != gjson.String || fallback.Str != value {
		quoted, _ := jsontext.AppendQuote(nil, value) // values arrive in JSON, so they are valid text
		members = append(members, `"value":`+string(quoted))
	}
	return "{" + strings.Join(members, ",") + "}"
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{\s*params\.[^{}]*\}\}`) })

func hasPlaceholder(text string) bool {
	return strings.Contains(text, "{{") && placeholder().MatchString(text)
}

func nameIn(placeholder string) string {
	return strings.TrimPrefix(strings.TrimSpace(strings.Trim(placeholder, "{}")), "params.")
}

// A slot is a member in which placeholders are filled.
type slot struct {
	text      *string
	at        place
	member    string
	isCommand bool
}

func (s slot) pointer() string { return s.at.pointer(s.member) }

// slots returns those of the plan's slots that hold a placeholder.
func (p *Plan) slots() []slot {
	return slices.DeleteFunc(p.allSlots(), func(s slot) bool { return !hasPlaceholder(*s.text) })
}

func (p *Plan) allSlots() []slot {
	all := []slot{{text: &p.Objective, member: "/objective"}}
	addSetup := func(workspace *Workspace, at place) {
		if workspace != nil {
			all = append(all, slot{&workspace.Setup, at, "/workspace/setup", true})
		}
	}
	addSetup(p.Workspace, place{})
	for i := range p.Tasks {
		task, at := &p.Tasks[i], taskAt(i)
		all = append(all, slot{&task.Prompt, at, "/prompt", false}, slot{&task.Command, at, "/command", true})
		addSetup(task.Workspace, at)
		if task.Map != nil {
			addSetup(task.Map.TaskTemplate.Workspace, templateAt(i))
			all = append(all, slot{&task.Map.TaskTemplate.Prompt, templateAt(i), "/prompt", false})
		}
	}
	if contract := p.Contract; contract != nil {
		for i := range contract.Criteria {
			all = append(all, slot{&contract.Criteria[i].Text, place{array: "/contract/criteria", index: i}, "/text", false})
		}
		for i := range contract.Checks {
			all = append(all, slot{&contract.Checks[i].Command, place{array: "/contract/checks", index: i}, "/command", true})
		}
	}
	return all
}

// parts returns the pieces that are filled one by one: a command's words, or the
// whole of another text. A command that cannot be split has none.
func (s slot) parts() []string {
	if !s.isCommand {
		return []string{*s.text}
	}
	// Spaces inside the braces must not split a word.
	words, _ := command.Split(placeholder().ReplaceAllStringFunc(*s.text, func(found string) string { return "{{params." + nameIn(found) + "}}" }))
	return words
}

// filled returns the slot's text with values in place of its placeholders, in one
// pass. A placeholder that has no value stays.
func (s slot) filled(values Values) string {
	parts := s.parts()
	for i, part := range parts {
		parts[i] = placeholder().ReplaceAllStringFunc(part, func(found string) string {
			if value, known := values[nameIn(found)]; known {
				return value
			}
			return found
		})
	}
	if s.isCommand {
		return command.Join(parts)
	}
	return parts[0]
}

// FillParams puts the values of a valid plan's parameters in place of their
// placeholders. It is called once: a value may look like a placeholder.
func (p *Plan) FillParams() {
	if p.Params == nil {
		return
	}
	values := p.Values()
	for _, s := range p.slots() {
		*s.text = s.filled(values)
	}
}
