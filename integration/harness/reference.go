package harness

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"reeve/schema/api"
)

const jsonType = "application/json"

// Reference is the daemon's OpenAPI document, as a judge of what the daemon sends. Every
// answer and frame that a Client receives in a test is put before it.
type Reference struct {
	paths map[string]gjson.Result

	mu       sync.Mutex
	compiler *jsonschema.Compiler // keeps what it has compiled
}

// shared is the one Reference of the process, since all its daemons are of one build.
var shared struct {
	sync.Mutex
	reference *Reference
}

// Reference returns the document, which the first call of a process reads from its daemon.
func (c *Client) Reference() *Reference {
	c.t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.reference != nil {
		return shared.reference
	}
	plain := *c
	plain.headers = nil
	answer, err := c.transport.RoundTrip(plain.Request(http.MethodGet, "/openapi.json", nil))
	Must(c.t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	Must(c.t, err)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(string(text)))
	Must(c.t, err)
	reference := &Reference{paths: gjson.GetBytes(text, "paths").Map(), compiler: jsonschema.NewCompiler()}
	Must(c.t, reference.compiler.AddResource("urn:openapi", document))
	shared.reference = reference
	return reference
}

// judge returns the Reference, or nil in a benchmark, which should time reeve alone.
func (c *Client) judge() *Reference {
	c.t.Helper()
	if _, benchmark := c.t.(*testing.B); benchmark {
		return nil
	}
	return c.Reference()
}

// Validate checks a JSON text against the schema at the given steps into the document.
func (r *Reference) Validate(text string, steps ...string) error {
	location := "urn:openapi#"
	for _, step := range steps {
		location += "/" + url.PathEscape(strings.ReplaceAll(step, "/", "~1"))
	}
	r.mu.Lock()
	schema, err := r.compiler.Compile(location)
	r.mu.Unlock()
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

// CheckFrame says how the data of an event frame departs from the document, if it does.
func (r *Reference) CheckFrame(data string) error {
	return r.Validate(data, "paths", "/event", "get", "responses", "200", "content", "text/event-stream", "schema")
}

// Check says how an answer departs from the document, if it does: in its status, headers
// or body, or by having accepted a body that the document rules out.
func (r *Reference) Check(answer *Response) error {
	method, status := strings.ToLower(answer.Request.Method), strconv.Itoa(answer.Status)
	path := r.template(answer.Request.URL.EscapedPath())
	operation := r.paths[path].Map()[method]
	if !operation.Exists() {
		if answer.Request.Method == http.MethodOptions && answer.Status == http.StatusNoContent {
			return nil // a preflight
		}
		return r.Validate(answer.Body, "components", "schemas", "Error")
	}
	described := operation.Get("responses").Map()[status]
	if !described.Exists() {
		return fmt.Errorf("the status %s is not listed", status)
	}
	if answer.Status == http.StatusNoContent {
		return nil
	}
	mediaType, _, _ := mime.ParseMediaType(answer.Header.Get("Content-Type"))
	if !described.Get("content").Map()[mediaType].Exists() {
		return fmt.Errorf("the content type %q is not listed", mediaType)
	}
	at := func(steps ...string) []string { return append([]string{"paths", path, method}, steps...) }
	problems := r.checkHeaders(answer.Header, described.Get("headers").Map(), at("responses", status, "headers"))
	if mediaType != jsonType {
		return problems
	}

	result, accepted := at("responses", status, "content", jsonType, "schema"), at("requestBody", "content", jsonType, "schema")
	if sent := bodyOf(answer.Request); answer.Status == http.StatusOK && sent != "" && operation.Get("requestBody").Exists() {
		if path == "/command" {
			name := gjson.Get(sent, "type").Str
			result, accepted = []string{"components", "schemas", name, "x-result"}, []string{"components", "schemas", name}
		}
		if err := r.Validate(sent, accepted...); err != nil {
			problems = errors.Join(problems, fmt.Errorf("the request was accepted, but: %w", err))
		}
	}
	return errors.Join(problems, r.Validate(answer.Body, result...))
}

func (r *Reference) checkHeaders(sent http.Header, described map[string]gjson.Result, at []string) (problems error) {
	for _, name := range []string{api.HeaderNextBefore, api.HeaderTruncated, "Allow", "WWW-Authenticate"} {
		if sent.Get(name) != "" && !described[name].Exists() {
			problems = errors.Join(problems, fmt.Errorf("the header %s is not listed", name))
		}
	}
	for name, header := range described {
		value := sent.Get(name)
		if value == "" {
			if header.Get("required").Bool() {
				problems = errors.Join(problems, fmt.Errorf("the header %s is missing", name))
			}
			continue
		}
		if header.Get("schema.type").Str == "string" {
			value = strconv.Quote(value)
		}
		if err := r.Validate(value, append(at, name, "schema")...); err != nil {
			problems = errors.Join(problems, fmt.Errorf("the header %s: %w", name, err))
		}
	}
	return problems
}

// template returns the document's path for a request's: an exact match before one with parameters.
func (r *Reference) template(path string) string {
	if r.paths[path].Exists() {
		return path
	}
	fits := func(want, got string) bool { return want == got || strings.HasPrefix(want, "{") }
	for candidate := range r.paths {
		if slices.EqualFunc(strings.Split(candidate, "/"), strings.Split(path, "/"), fits) {
			return candidate
		}
	}
	return path
}

// bodyOf returns what a request sent, or nothing if that was read from a stream.
func bodyOf(request *http.Request) string {
	if request.GetBody == nil {
		return ""
	}
	body, _ := request.GetBody() // a copy in memory, which cannot fail
	text, _ := io.ReadAll(body)
	return string(text)
}
