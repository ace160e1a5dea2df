package routes

import (
	"context"
	"net/http"
	"reflect"

	"reeve/host/service"
)

// access says who may use a route or a command. The zero value is the safe
// default: a full token, in a project.
type access struct {
	open      bool // needs no token
	readOnly  bool // a read-only token will do
	localOnly bool // only over the Unix socket
	noProject bool
	needsPlan bool // cannot show a run that has no plan revision
}

var (
	inProject  = access{}
	withPlan   = access{needsPlan: true}
	fullToken  = access{noProject: true}
	localToken = access{noProject: true, localOnly: true}
	anyToken   = access{noProject: true, readOnly: true}
	anyone     = access{noProject: true, open: true}
)

// nothing is the query, body or arguments of an entry that takes none.
type nothing struct{}

// operation is what a route and a command have in common.
type operation struct {
	name    string // a command's type, or a route's operationId
	summary string
	access  access
	query   reflect.Type // a struct
	body    reflect.Type // a struct, or nil if no body is read
	result  reflect.Type
}

type route struct {
	operation
	method, path string
	serve        func(*call) error
}

type command struct {
	operation
	serve func(c *call, arguments []byte) error
}

// get declares a GET route. The members of Query are its query fields.
func get[Query, Result any](path, name, summary string, who access, handle func(*call, Query) (Result, error)) route {
	op := operation{name, summary, who, reflect.TypeFor[Query](), nil, reflect.TypeFor[Result]()}
	return route{op, http.MethodGet, path, func(c *call) error {
		var query Query
		if err := c.admit(who, &query); err != nil {
			return err
		}
		return c.respond(handle(c, query))
	}}
}

// del declares a DELETE route.
func del[Result any](path, name, summary string, who access, handle func(*call) (Result, error)) route {
	r := get(path, name, summary, who, func(c *call, _ nothing) (Result, error) { return handle(c) })
	r.method = http.MethodDelete
	return r
}

// post declares a POST route, whose body is decoded strictly into Body.
func post[Body, Result any](path, name, summary string, who access, handle func(*call, Body) (Result, error)) route {
	return postAfter(path, name, summary, who, func(*call) func(*call, Body) (Result, error) { return handle })
}

// postAfter is post for a handler that is chosen when the headers have come, before the body is read.
func postAfter[Body, Result any](path, name, summary string, who access, choose func(*call) func(*call, Body) (Result, error)) route {
	op := operation{name, summary, who, reflect.TypeFor[nothing](), reflect.TypeFor[Body](), reflect.TypeFor[Result]()}
	return route{op, http.MethodPost, path, func(c *call) error {
		if err := c.admit(who, &nothing{}); err != nil {
			return err
		}
		handle := choose(c)
		body, err := c.readBody(c.server.bodyLimit())
		if err != nil {
			return err
		}
		return decodeAndHandle(c, body, handle)
	}}
}

// do declares a command, whose members other than `type` are decoded strictly into Arguments.
func do[Arguments, Result any](name, summary string, who access, handle func(*call, Arguments) (Result, error)) command {
	op := operation{name, summary, who, reflect.TypeFor[nothing](), reflect.TypeFor[Arguments](), reflect.TypeFor[Result]()}
	return command{op, func(c *call, arguments []byte) error {
		if err := c.admit(who, &nothing{}); err != nil {
			return err
		}
		return decodeAndHandle(c, arguments, handle)
	}}
}

func decodeAndHandle[In, Result any](c *call, body []byte, handle func(*call, In) (Result, error)) error {
	var in In
	if err := decode(body, &in); err != nil {
		return err
	}
	return c.respond(handle(c, in))
}

// direct makes a handler of a service method that needs no adapting.
func direct[In, Result any](method func(context.Context, service.Call, In) (Result, error)) func(*call, In) (Result, error) {
	return func(c *call, in In) (Result, error) { return method(c.ctx(), c.Call, in) }
}
