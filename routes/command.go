package routes

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/schema/api"
)

const commandPath = "/command"

// commandRoute is the one route that reads its body before it admits the
// caller, since who may call depends on the command.
func (s *server) commandRoute() route {
	byName := make(map[string]command, len(s.commands))
	for _, each := range s.commands {
		byName[each.name] = each
	}
	op := operation{name: "command", summary: "Run a command, in native ids and shapes", access: access{readOnly: true}, query: reflect.TypeFor[nothing]()}
	return route{op, http.MethodPost, commandPath, func(c *call) error {
		body, err := c.readBody(c.commandLimit())
		if err != nil {
			return err
		}
		name, arguments, err := splitCommand(body)
		if err != nil {
			return err
		}
		chosen, ok := byName[name]
		if !ok {
			return api.FieldError("type", "there is no command %.80q; /doc lists them", name)
		}
		return chosen.serve(c, arguments)
	}}
}

// commandLimit lets the machine's own user import an export, whose size no setting
// bounds. The command is told by the start of the body, so that any other is still
// refused before it is read.
func (c *call) commandLimit() bodyLimit {
	const startBytes = 128
	usual := c.server.bodyLimit()
	if fits := c.r.ContentLength >= 0 && c.r.ContentLength <= usual.bytes; fits || !c.Local || c.Scope != api.ScopeFull {
		return usual
	}
	body := bufio.NewReaderSize(c.r.Body, startBytes)
	c.r.Body = io.NopCloser(body)
	start, _ := body.Peek(startBytes) // reading the rest meets the same end
	tokens := jsontext.NewDecoder(bytes.NewReader(start))
	for _, want := range []string{"{", "type", api.CommandWorkflowImport} {
		if token, err := tokens.ReadToken(); err != nil || token.String() != want {
			return usual
		}
	}
	return bodyLimit{api.MaxImportBytes, "the limit on an import"}
}

// splitCommand returns a body's `type`, and an object of its other members.
func splitCommand(body []byte) (name string, arguments []byte, err error) {
	var head struct {
		Type string `json:"type"`
	}
	var members map[string]jsontext.Value
	if json.Unmarshal(body, &members) != nil || members == nil {
		return "", nil, decode(body, &head) // which words the fault as every route does
	}
	if err := decode(object(members, func(name string) bool { return name == "type" }), &head); err != nil {
		return "", nil, err
	}
	return head.Type, object(members, func(name string) bool { return name != "type" }), nil
}

// object joins the chosen members into a JSON object.
func object(members map[string]jsontext.Value, chosen func(name string) bool) []byte {
	text := []byte("{")
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if chosen(name) {
			text, _ = jsontext.AppendQuote(text, name) // it was decoded, so it is valid UTF-8
			text = append(append(append(text, ':'), members[name]...), ',')
		}
	}
	return append(bytes.TrimSuffix(text, []byte(",")), '}')
}
