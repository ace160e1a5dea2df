package strict

import (
	"bytes"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode reads one JSON value into what into points at and returns every
// problem, up to MaxIssues. Values of the right type are stored even then. Empty
// data counts as {}. Broken JSON, a repeated key or trailing data is the single
// issue InvalidJSON.
//
// A member is a field with a json name, required unless it is omitzero;
// embedded structs are inline. A string type with the method Enum() []string
// takes only those values. These tags narrow a member further:
//
//	enum:"a,b"  minimum  maximum  minLength  maxLength (characters)  maxBytes
//	minItems  maxItems  notBlank:"true"
//	nullable:"true"     null is taken: a json.RawMessage holds it, others stay zero
//	nullAs:"text"       what null gives a nullable string, to tell it from an absent one
//	object:"true"       a json.RawMessage that must be an object
//	rest:"Field"        a string that may be an array: its first item, the others going to that field
//	bare:"true"         a struct's first member, which as a string or an array may stand for the struct
//	kinds:"a,b"         exists only if the member "kind" beside it is one of these
//	requiredFor:"a,b"   required for these kinds, and in a struct that has no "kind"
func Decode(data []byte, into any) []Issue {
	if len(bytes.Trim(data, " \t\r\n")) == 0 {
		data = []byte("{}")
	}
	d := decoders.Get().(*decoder)
	defer d.release()
	d.Reset(bytes.NewBuffer(data))

	target := reflect.ValueOf(into).Elem()
	top := rulesOf(target.Type(), "")
	if err := d.value(target, &top); err != nil {
		return []Issue{syntaxIssue(data, err)}
	}
	end := d.InputOffset()
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return []Issue{NewIssue(InvalidJSON, "", "invalid JSON: more data follows the value that ends on line %d", lineAt(data, end))}
	}
	return d.issues
}

func syntaxIssue(data []byte, err error) Issue {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return NewIssue(InvalidJSON, "", "invalid JSON: %v", err)
	}
	line := lineAt(data, syntax.ByteOffset)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return NewIssue(InvalidJSON, string(syntax.JSONPointer),
			"invalid JSON on line %d: the member %s is repeated", line, Quote(syntax.JSONPointer.LastToken()))
	}
	return NewIssue(InvalidJSON, "", "invalid JSON on line %d: %v", line, syntax.Err)
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n"))
}

// A decoder's methods return an error only for broken JSON, which ends the pass.
type decoder struct {
	jsontext.Decoder
	issues []Issue
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func (d *decoder) release() {
	d.Reset(new(bytes.Buffer))
	d.issues = nil
	decoders.Put(d)
}

// report adds an issue about the value just read, or about its member child.
// The value's name is put before the format.
func (d *decoder) report(code, child, format string, args ...any) {
	if len(d.issues) == MaxIssues {
		return
	}
	at := d.StackPointer()
	if child != "" {
		at = at.AppendToken(child)
	}
	d.issues = append(d.issues, NewIssue(code, string(at), "%s "+format, append([]any{describe(at)}, args...)...))
}

func (d *decoder) invalid(format string, args ...any) { d.report(InvalidValue, "", format, args...) }

// describe spells a pointer as tasks[1].needs.
func describe(at jsontext.Pointer) string {
	if at == "" {
		return "the value"
	}
	var name strings.Builder
	for token := range at.Tokens() {
		switch {
		case token != "" && strings.Trim(token, "0123456789") == "":
			name.WriteString("[" + Cut(token, 20) + "]")
			continue
		case name.Len() > 0:
			name.WriteByte('.')
		}
		if quoted := Quote(token); token == "" || quoted[1:len(quoted)-1] != token {
			token = quoted
		}
		name.WriteString(token)
	}
	return name.String()
}

func (d *decoder) value(v reflect.Value, r *rules) error {
	next := d.PeekKind()
	if next == 'n' && r.nullable && v.Type() != rawType {
		if v.SetZero(); r.nullAs != "" {
			v.SetString(r.nullAs)
		}
		return d.SkipValue()
	}
	t := v.Type()
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	bare := t.Kind() == reflect.Struct && (next == '"' || next == '[') && shapeOf(t).bare
	if want, ok := expect(t, r, next); !ok && !bare {
		return d.mismatch(want)
	}
	for v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch {
	case bare:
		return d.member(v, &shapeOf(t).members[0])
	case t.Kind() == reflect.Struct:
		return d.object(v)
	case t.Kind() == reflect.Map:
		return d.entries(v, *r)
	case t.Kind() == reflect.Slice && t != rawType:
		return d.array(v, *r)
	}
	raw, err := d.ReadValue()
	if err != nil {
		return err
	}
	switch t.Kind() {
	case reflect.String:
		v.SetString(d.text(string(unquote(raw)), r))
	case reflect.Bool:
		v.SetBool(next == 't')
	case reflect.Slice:
		v.SetBytes(raw.Clone())
	case reflect.Interface:
		if json.Unmarshal(raw, v.Addr().Interface()) != nil {
			d.invalid("holds a number that is out of range")
		}
	default:
		d.number(v, string(raw), r)
	}
	return nil
}

// expect names the JSON type that t is read from, and says whether next is of it.
func expect(t reflect.Type, r *rules, next jsontext.Kind) (want string, ok bool) {
	switch kind := t.Kind(); {
	case kind == reflect.Struct, kind == reflect.Map, r.object && t == rawType:
		return "an object", next == '{'
	case kind == reflect.Interface, t == rawType:
		return "a value", next != 'n' || r.nullable
	case kind == reflect.Slice:
		return "an array", next == '['
	case kind == reflect.String:
		return "a string", next == '"'
	case kind == reflect.Bool:
		return "true or false", next == 't' || next == 'f'
	default:
		return "a number", next == '0'
	}
}

func (d *decoder) mismatch(want string) error {
	raw, err := d.ReadValue()
	if err != nil {
		return err
	}
	switch raw.Kind() {
	case '{':
		d.invalid("must be %s, not an object", want)
	case '[':
		d.invalid("must be %s, not an array", want)
	default:
		d.invalid("must be %s, not %s", want, Cut(string(raw), 60))
	}
	return nil
}

// unquote returns the text of a JSON string that the decoder has validated.
func unquote(raw jsontext.Value) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw)
	return text
}

func (d *decoder) text(text string, r *rules) string {
	switch {
	case r.enum != nil && !slices.Contains(r.enum, text):
		d.invalid("must be one of %s, not %s", strings.Join(r.enum, ", "), Quote(text))
	case r.notBlank && Blank(text):
		d.invalid("must not be blank")
	case len(text) > r.maxBytes:
		d.invalid("has %d bytes, and the limit is %d", len(text), r.maxBytes)
	case len(text) > r.maxLength && utf8.RuneCountInString(text) > r.maxLength:
		d.invalid("has %d characters, and the limit is %d", utf8.RuneCountInString(text), r.maxLength)
	case r.minLength > 0 && utf8.RuneCountInString(text) < r.minLength:
		d.invalid("must have %d or more characters, not %s", r.minLength, Quote(text))
	}
	return text
}

// number takes 2.0 and 2e3 as whole numbers, as JSON Schema does.
func (d *decoder) number(v reflect.Value, literal string, r *rules) {
	number, _ := strconv.ParseFloat(literal, 64) // out of range: infinite, which the bounds refuse
	lowest, highest := -math.MaxFloat64, math.MaxFloat64
	if !v.CanFloat() {
		highest = min(maxWhole, math.Ldexp(1, v.Type().Bits()-1)-1)
		lowest = -highest
		if v.CanUint() {
			lowest = 0
		}
	}
	lowest, highest = max(lowest, r.minimum), min(highest, r.maximum)
	switch {
	case !v.CanFloat() && number != math.Trunc(number):
		d.invalid("must be a whole number, not %s", Cut(literal, 60))
	case number < lowest:
		d.invalid("must be at least %s, not %s", jsontext.Float(lowest), Cut(literal, 60))
	case number > highest:
		d.invalid("must be at most %s, not %s", jsontext.Float(highest), Cut(literal, 60))
	case v.CanFloat():
		v.SetFloat(number)
	case v.CanUint():
		v.SetUint(uint64(number))
	default:
		v.SetInt(int64(number))
	}
}
