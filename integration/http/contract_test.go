// Package http_test checks the HTTP interface from outside. Where a rule holds
// for every route or command, the test walks the daemon's own OpenAPI document,
// so a new entry is covered as soon as it exists.
package http_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"reeve/integration/harness"
	"reeve/schema/api"
)

type M = harness.M

// endpoint is a route or a command.
type endpoint struct {
	method, path string
	command      string // empty for a route
	access       string
	inProject    bool
	takesRun     bool
	body         gjson.Result // its schema, if it takes one
}

func (e endpoint) String() string { return e.method + " " + e.path + " " + e.command }

// endpoints lists every route, with POST /command once for each command.
func endpoints(t *testing.T, h *harness.Reeve) []endpoint {
	t.Helper()
	document := h.Get("/openapi.json").OK()
	schemas := document.Get("components.schemas").Map()
	var all []endpoint
	for path, item := range document.Get("paths").Map() {
		for method, op := range item.Map() {
			if path != "/command" {
				ref := op.Get("requestBody.content.application/json.schema.$ref").Str
				all = append(all, endpoint{
					method: strings.ToUpper(method), path: path, body: schemas[strings.TrimPrefix(ref, "#/components/schemas/")], access: op.Get("x-access").Str,
					inProject: op.Get("x-project").Bool(), takesRun: op.Get(`parameters.#(name=="runID")`).Exists(),
				})
			}
		}
	}
	for name, schema := range schemas {
		if schema.Get("x-result").Exists() {
			all = append(all, endpoint{
				method: http.MethodPost, path: "/command", command: name, access: schema.Get("x-access").Str,
				inProject: schema.Get("x-project").Bool(), takesRun: schema.Get("properties.runID").Exists(), body: schema,
			})
		}
	}
	if len(all) < 30 {
		t.Fatalf("the document has only %d routes and commands", len(all))
	}
	return all
}

// call sends the endpoint a request about a run. query is empty or starts with "&".
func (e endpoint) call(c *harness.Client, runID, query string) *harness.Response {
	return e.send(c, runID, query, nil)
}

// send is call with members of the body given. The others that it must have are made up.
func (e endpoint) send(c *harness.Client, runID, query string, members M) *harness.Response {
	path := strings.ReplaceAll(e.path, "{runID}", runID)
	if e.takesRun && e.command == "" && path == e.path {
		query += "&runID=" + runID
	}
	target := path + "?" + strings.TrimPrefix(query, "&")
	if !e.body.Exists() {
		return c.Do(c.Request(e.method, target, nil))
	}
	body := M{}
	for _, name := range e.body.Get("required").Array() {
		body[name.Str] = "x"
	}
	if e.takes("runID") {
		body["runID"] = runID
	}
	if e.command != "" {
		body["type"] = e.command
	}
	maps.Copy(body, members)
	return c.Do(c.Request(e.method, target, body))
}

// about sends the endpoint a request about a session.
func (e endpoint) about(c *harness.Client, sessionID string, members M) *harness.Response {
	e.path = strings.ReplaceAll(e.path, "{sessionID}", sessionID)
	if e.takes("sessionID") {
		members = members.With("sessionID", sessionID)
	}
	return e.send(c, "", "", members)
}

// takes reports whether the endpoint's body may have a member.
func (e endpoint) takes(member string) bool { return e.body.Get("properties." + member).Exists() }

func newToken(h *harness.Reeve, name string, readOnly bool) string {
	return h.Socket.Command(api.CommandTokenCreate, M{"name": name, "readOnly": readOnly}).OK().Str("token")
}

// oneTask is a plan that the mock model completes with one reply.
func oneTask() M { return harness.Plan(harness.Agent("only", "Say ok.")) }

// waiting is a plan that waits for a person and calls no model.
func waiting() M {
	return harness.Plan(M{"kind": "human", "id": "ask", "title": "Ask", "prompt": "Go on?"})
}

// v1Plan has two phases, listed out of order, and ids that are not their own slugs.
func v1Plan() M {
	task := func(id, phase, kind string, needs ...string) M {
		return M{"id": id, "phaseID": phase, "name": "Task " + id, "kind": kind, "prompt": "Do " + id, "dependsOn": needs, "output": M{"kind": "text"}}
	}
	phase := func(id string, ordinal int, tasks ...string) M {
		return M{"id": id, "ordinal": ordinal, "name": "Phase " + id, "barrier": M{"kind": "all"}, "taskIDs": tasks}
	}
	return M{
		"formatVersion": 1, "name": "Survey", "description": "Two steps", "objective": "Describe the project",
		"phases":      []M{phase("WrapUp", 7, "WriteUp"), phase("Explore", 2, "LookAround")},
		"tasks":       []M{task("LookAround", "Explore", "agent"), task("WriteUp", "WrapUp", "synthesize", "LookAround")},
		"finalTaskID": "WriteUp", "completionCriteria": []string{"It is described"}, "requiredGates": []string{},
	}
}
