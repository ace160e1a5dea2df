package strict

import (
	"reflect"
	"slices"
	"strings"
)

// each reads an array or an object, calling item for each element or member.
func (d *decoder) each(item func() error) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for next := d.PeekKind(); next != ']' && next != '}'; next = d.PeekKind() {
		if err := item(); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

func (d *decoder) array(v reflect.Value, r rules) error {
	r.nullable = isOpen(v.Type().Elem())
	v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	err := d.each(func() error {
		// The input is refused anyway: do not let megabytes of {} become gigabytes of structs.
		if len(d.issues) == MaxIssues {
			return d.SkipValue()
		}
		n := v.Len()
		v.Grow(1)
		v.SetLen(n + 1)
		return d.value(v.Index(n), &r)
	})
	switch {
	case v.Len() == 0 && r.minItems > 0:
		d.invalid("must not be empty")
	case v.Len() < r.minItems:
		d.invalid("must have at least %d items, not %d", r.minItems, v.Len())
	case v.Len() > r.maxItems:
		d.invalid("has %d items, and the limit is %d", v.Len(), r.maxItems)
	}
	return err
}

func (d *decoder) entries(v reflect.Value, r rules) error {
	t := v.Type()
	r.nullable = isOpen(t.Elem())
	v.Set(reflect.MakeMap(t))
	return d.each(func() error {
		name, err := d.ReadValue()
		if err != nil {
			return err
		}
		key, entry := reflect.ValueOf(string(unquote(name))).Convert(t.Key()), reflect.New(t.Elem()).Elem()
		err = d.value(entry, &r)
		v.SetMapIndex(key, entry)
		return err
	})
}

// isOpen reports whether items of type t may be any JSON value, null too.
func isOpen(t reflect.Type) bool { return t == rawType || t.Kind() == reflect.Interface }

func (d *decoder) object(v reflect.Value) error {
	s := shapeOf(v.Type())
	var present uint64
	err := d.each(func() error {
		raw, err := d.ReadValue()
		if err != nil {
			return err
		}
		name := unquote(raw)
		i, known := s.byName[string(name)]
		if !known {
			d.report(UnknownField, "", "is not a known member%s", s.hint(string(name)))
			return d.SkipValue()
		}
		present |= 1 << i
		return d.member(v, &s.members[i])
	})
	if err == nil {
		d.checkMembers(v, s, present)
	}
	return err
}

// member reads the value of one of the struct v's members.
func (d *decoder) member(v reflect.Value, m *member) error {
	if m.rest == "" || d.PeekKind() != '[' {
		return d.value(v.FieldByIndex(m.index), &m.rules)
	}
	var items []string
	r := m.rules
	r.minItems = 1
	err := d.array(reflect.ValueOf(&items).Elem(), r)
	if len(items) > 0 {
		v.FieldByIndex(m.index).SetString(items[0])
		v.FieldByName(m.rest).Set(reflect.ValueOf(items[1:]))
	}
	return err
}

// checkMembers runs once an object is read, since its kind may come last.
func (d *decoder) checkMembers(v reflect.Value, s *shape, present uint64) {
	kind, kindKnown := "", false
	if s.kind != nil {
		kind = v.FieldByIndex(s.kind).String()
		kindKnown = slices.Contains(s.members[s.byName["kind"]].enum, kind)
	}
	for i := range s.members {
		m := &s.members[i]
		if present&(1<<i) == 0 {
			if m.required || m.requiredFor != nil && (s.kind == nil || slices.Contains(m.requiredFor, kind)) {
				d.report(MissingField, m.name, "is required")
			}
		} else if kindKnown && m.kinds != nil && !slices.Contains(m.kinds, kind) {
			d.report(UnknownField, m.name, "is not a member of the kind %s", kind)
			v.FieldByIndex(m.index).SetZero()
		}
	}
}

// hint suggests the member that differs from name only in case.
func (s *shape) hint(name string) string {
	for i := range s.members {
		if strings.EqualFold(s.members[i].name, name) {
			return " (did you mean " + s.members[i].name + "?)"
		}
	}
	return ""
}
