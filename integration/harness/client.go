package harness

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"reeve/schema/api"
)

// Client makes raw HTTP calls to the installation's daemon, across restarts. Its With
// methods return a changed copy.
type Client struct {
	t         testing.TB
	h         *Reeve
	socket    bool
	transport *http.Transport
	headers   map[string]string
}

func newClient(t testing.TB, h *Reeve, socket bool) *Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 64, ResponseHeaderTimeout: Patience}
	if socket {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(h.StateDir(), "reeve.sock"))
		}
	}
	return &Client{t: t, h: h, socket: socket, transport: transport, headers: map[string]string{}}
}

// WithHeader sets a header, Host too. An empty value leaves the header out.
func (c *Client) WithHeader(name, value string) *Client {
	changed := *c
	changed.headers = maps.Clone(c.headers)
	changed.headers[http.CanonicalHeaderKey(name)] = value
	return &changed
}

// WithToken uses another token, or none if it is empty.
func (c *Client) WithToken(token string) *Client {
	if token == "" {
		return c.WithHeader("Authorization", "")
	}
	return c.WithHeader("Authorization", "Bearer "+token)
}

// WithProject selects another project by its folder, or none if that is empty.
func (c *Client) WithProject(dir string) *Client { return c.WithHeader(api.HeaderDirectory, dir) }

// WithT reports failures to t, for a subtest that shares its parent's daemon.
func (c *Client) WithT(t testing.TB) *Client {
	changed := *c
	changed.t = t
	return &changed
}

// Get sends a GET. The path may have a query.
func (c *Client) Get(path string) *Response {
	c.t.Helper()
	return c.Do(c.Request(http.MethodGet, path, nil))
}

// Post sends a POST, with a body as in Request.
func (c *Client) Post(path string, body any) *Response {
	c.t.Helper()
	return c.Do(c.Request(http.MethodPost, path, body))
}

// Command calls POST /command. The arguments are nil, or an object as JSON takes it.
func (c *Client) Command(name string, arguments any) *Response {
	c.t.Helper()
	body := `{"type":` + JSON(c.t, name)
	if arguments == nil || JSON(c.t, arguments) == "{}" {
		return c.Post("/command", body+"}")
	}
	return c.Post("/command", body+","+strings.TrimPrefix(JSON(c.t, arguments), "{"))
}

// Request returns what the client would send, for a test to change and Do. A body that is
// a string or an io.Reader is sent as it is, and any other is encoded as JSON.
func (c *Client) Request(method, path string, body any) *http.Request {
	c.t.Helper()
	var content io.Reader
	switch body := body.(type) {
	case nil:
	case string:
		content = strings.NewReader(body)
	case io.Reader:
		content = body
	default:
		content = strings.NewReader(JSON(c.t, body))
	}
	base := c.h.URL
	if c.socket {
		base = "http://reeve"
	}
	request, err := http.NewRequest(method, base+path, content)
	Must(c.t, err)
	headers := map[string]string{"Authorization": "Bearer " + c.h.Token, api.HeaderDirectory: c.h.Project}
	if content != nil {
		headers["Content-Type"] = jsonType
	}
	maps.Copy(headers, c.headers)
	for name, value := range headers {
		if name == "Host" {
			request.Host = value
		} else if value != "" {
			request.Header.Set(name, value)
		}
	}
	return request
}

// Do sends a request, reads the whole answer and checks it against the Reference. Every
// call but a stream's goes through it.
func (c *Client) Do(request *http.Request) *Response {
	c.t.Helper()
	reference := c.judge() // first, since the request may stop the daemon
	ctx, cancel := context.WithTimeout(request.Context(), Patience)
	defer cancel()
	answer := c.Open(request.WithContext(ctx))
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	Must(c.t, err)
	return c.checked(reference, request, answer, string(body))
}

func (c *Client) checked(reference *Reference, request *http.Request, answer *http.Response, body string) *Response {
	c.t.Helper()
	response := &Response{Status: answer.StatusCode, Header: answer.Header, Body: body, Request: request, t: c.t}
	if reference == nil {
		return response
	}
	if err := reference.Check(response); err != nil {
		c.t.Errorf("%s %s does not fit /openapi.json: %s\nthe answer is %d %s", request.Method, request.URL.RequestURI(), excerpt(err.Error()), response.Status, excerpt(body))
	}
	return response
}

// Open sends a request and leaves the answer's body for the caller to read and close.
func (c *Client) Open(request *http.Request) *http.Response {
	c.t.Helper()
	answer, err := c.transport.RoundTrip(request)
	if err != nil {
		c.t.Fatalf("%s %s: %v", request.Method, request.URL, err)
	}
	return answer
}

// Response is a whole answer. Paths into its JSON are gjson's: "tasks.0.id", "tasks.#",
// "tasks.#.id", `tasks.#(id=="fix").state`.
type Response struct {
	Status int
	Header http.Header
	Body   string
	// Request is what it answers.
	Request *http.Request

	t testing.TB
}

// Get returns the value at path, which may not exist.
func (r *Response) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Str returns the value at path as text, and ends the test if there is none.
func (r *Response) Str(path string) string {
	r.t.Helper()
	return r.required(path).String()
}

// Int returns the number at path, and ends the test if there is none.
func (r *Response) Int(path string) int {
	r.t.Helper()
	return int(r.required(path).Int())
}

// Strings returns the items of the array at path as text, and ends the test if there is none.
func (r *Response) Strings(path string) []string {
	r.t.Helper()
	items := []string{}
	for _, item := range r.required(path).Array() {
		items = append(items, item.String())
	}
	return items
}

func (r *Response) required(path string) gjson.Result {
	r.t.Helper()
	value := r.Get(path)
	if !value.Exists() {
		r.fatal("has no " + path)
	}
	return value
}

// Decode reads the body into a value.
func (r *Response) Decode(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Body), into); err != nil {
		r.fatal(err.Error())
	}
}

// OK ends the test unless the status is 200.
func (r *Response) OK() *Response {
	r.t.Helper()
	if r.Status != http.StatusOK {
		r.fatal("should be 200")
	}
	return r
}

// Fails ends the test unless the answer is the error with this status and name.
func (r *Response) Fails(status int, name api.ErrorName) *Response {
	r.t.Helper()
	if r.Status != status || r.Get("name").Str != string(name) {
		r.fatal("should be " + http.StatusText(status) + " with the name " + string(name))
	}
	return r
}

func (r *Response) fatal(complaint string) {
	r.t.Helper()
	r.t.Fatalf("the answer to %s %s %s; it is %d %s", r.Request.Method, r.Request.URL.RequestURI(), complaint, r.Status, excerpt(r.Body))
}
