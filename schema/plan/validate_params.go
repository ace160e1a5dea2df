package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"reeve/schema/command"
	"reeve/schema/strict"
)

// The codes of issues with parameters.
const (
	CodeMissingParam       = "missing-param"
	CodeUnknownParam       = "unknown-param"
	CodeInvalidPlaceholder = "invalid-placeholder"
)

const (
	maxParams       = 64
	maxTextBytes    = 64 << 10
	maxCommandBytes = 8 << 10
	// maxFilledBytes bounds all filled members together, so a small request cannot make a huge plan.
	maxFilledBytes = 16 << 20
)

// ValidateParams adds to found what is wrong with the plan's parameters, their
// values and their placeholders. raw is the plan's JSON, with the values bound.
func (p *Plan) ValidateParams(raw []byte, opts Options, found *Findings) {
	if len(p.Params) > maxParams {
		found.Add(strict.InvalidValue, "/params", "the plan has %d parameters, and the limit is %d", len(p.Params), maxParams)
		return
	}
	p.checkValues(opts, found)
	if p.Params == nil {
		return
	}
	values, room, filled := p.Values(), maxFilledBytes, map[jsontext.Pointer]bool{}
	for _, s := range p.slots() {
		filled[jsontext.Pointer(s.pointer())] = true
		if room -= p.checkSlot(s, values, found); room < 0 {
			found.Add(strict.InvalidValue, "/params", "with their values, the plan's texts have more than %d MiB in all", maxFilledBytes>>20)
			return
		}
	}
	p.checkUnused(found)
	for at, text := range placeholdersIn(raw) {
		isValue := at.Parent().Parent() == "/params" && (at.LastToken() == "default" || at.LastToken() == "value")
		if !filled[at] && !isValue {
			found.Add(CodeInvalidPlaceholder, string(at),
				"%s is not filled in %s: only the objective, prompts, criteria and commands take parameters", strict.Quote(text), strict.Quote(at.LastToken()))
		}
	}
}

// checkUnused refuses {{bug}} and {{param.bug}} where nothing else takes bug, whose value would be lost.
func (p *Plan) checkUnused(found *Findings) {
	unused := maps.Clone(p.Params)
	for _, s := range p.slots() {
		for _, text := range placeholder().FindAllString(*s.text, -1) {
			delete(unused, nameIn(text))
		}
	}
	if len(unused) == 0 {
		return
	}
	nearMiss := regexp.MustCompile(`\{\{\s*(?:\w*\.)*([\w-]+)\s*\}\}`)
	for _, s := range p.allSlots() {
		for _, match := range nearMiss.FindAllStringSubmatch(*s.text, -1) {
			if _, lost := unused[match[1]]; lost {
				delete(unused, match[1])
				found.Add(CodeInvalidPlaceholder, s.pointer(), "%s is not filled, and nothing uses that parameter; write {{params.%s}}", strict.Quote(match[0]), match[1])
			}
		}
	}
}

func (p *Plan) checkValues(opts Options, found *Findings) {
	var unknown []string
	for _, given := range slices.Sorted(maps.Keys(opts.Values)) {
		if _, declared := p.Params[given]; !declared && len(unknown) < maxParams {
			unknown = append(unknown, name(given))
		}
	}
	if unknown != nil {
		found.Add(CodeUnknownParam, "/params", "a value is given for %s, but %s", strings.Join(unknown, ", "), p.describeParams())
	}
	for _, id := range slices.Sorted(maps.Keys(p.Params)) {
		param, at := p.Params[id], string(jsontext.Pointer("/params").AppendToken(id))
		if !isID(strings.ToLower(id), false) {
			found.Add(CodeInvalidIdentifier, at, "the parameter name %s is not a letter and up to 47 letters, digits, _ or -", strict.Quote(id))
		} else if opts.NeedValues && cmp.Or(param.Value, param.Default) == nil {
			found.Add(CodeMissingParam, at, "the parameter %s needs a value: %s", id, strict.Cut(param.Description, 200))
		}
	}
}

func (p *Plan) describeParams() string {
	if len(p.Params) == 0 {
		return "the plan declares no parameters"
	}
	var each []string
	for _, id := range slices.Sorted(maps.Keys(p.Params)) {
		each = append(each, fmt.Sprintf("%s (%s)", name(id), strict.Cut(p.Params[id].Description, 80)))
	}
	return "the plan declares only " + strings.Join(each, ", ")
}

// checkSlot judges a member as it will be once filled, and returns its size then.
func (p *Plan) checkSlot(s slot, values Values, found *Findings) (size int) {
	if found.full() {
		return 0
	}
	parts, what, limit := s.parts(), s.member[strings.LastIndexByte(s.member, '/')+1:], maxTextBytes
	for _, part := range parts {
		size += len(part)
		for _, text := range placeholder().FindAllString(part, -1) {
			id := nameIn(text)
			if _, declared := p.Params[id]; !declared {
				found.Add(CodeUnknownParam, s.pointer(), "the %s uses the parameter %s, but %s", what, name(id), p.describeParams())
				return 0
			}
			if value, known := values[id]; known {
				size += len(value) - len(text)
			}
		}
	}
	if s.isCommand {
		limit = maxCommandBytes
		if err := command.OnlyData(parts, hasPlaceholder); err != nil {
			found.Add(CodeInvalidPlaceholder, s.pointer(), "a parameter cannot stand there in the command: %v", err)
			return 0
		}
	}
	// The text is built only once it is known to be small. Quotes may still add to it.
	if size <= limit {
		text := s.filled(values)
		size = len(text)
		if s.isCommand && strings.ContainsRune(text, 0) {
			found.Add(CodeInvalidCommand, s.pointer(), "a value in the command has a NUL character, which no argument can hold")
		} else if !s.isCommand && strict.Blank(text) {
			found.Add(strict.InvalidValue, s.pointer(), "the %s %s is blank with its values", what, strict.Quote(*s.text))
		}
	}
	if size > limit {
		found.Add(strict.InvalidValue, s.pointer(), "with its values the %s has %d bytes, and the limit is %d", what, size, limit)
		return 0
	}
	return size
}

// placeholdersIn yields the first placeholder of each string of raw that has one.
func placeholdersIn(raw []byte) iter.Seq2[jsontext.Pointer, string] {
	return func(yield func(jsontext.Pointer, string) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(raw))
		for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
			if token.Kind() != '"' {
				continue
			}
			if text := token.String(); hasPlaceholder(text) && !yield(decoder.StackPointer(), placeholder().FindString(text)) {
				return
			}
		}
	}
}

// Undeclared finds the first placeholder in the JSON of a plan that has no params member,
// and so fills nothing. text is empty if there is none.
func Undeclared(raw []byte) (at jsontext.Pointer, text string) {
	if bytes.Contains(raw, []byte("params.")) && !gjson.GetBytes(raw, "params").Exists() {
		for at, text = range placeholdersIn(raw) {
			break
		}
	}
	return at, text
}

// ParamWarnings returns a warning if the plan raw looks as if it meant to have parameters.
// It is no error, since plans from before there were any hold such text.
func ParamWarnings(raw []byte) []string {
	if _, text := Undeclared(raw); text != "" {
		return []string{strict.Quote(text) + " stays as it is written, since the plan declares no params"}
	}
	return nil
}
