// Package routes is reeve's HTTP interface. Each route and each command is one
// entry of a typed table, from which come both its handler and its part of the
// OpenAPI document, so the two cannot drift apart.
//
// No entry checks its own caller. Every request passes the same steps, and the
// first that fails decides the answer: Host and Origin, token (guard.go); path
// and method (here); scope, query, project, body (call.go).
package routes

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/go-chi/chi/v5"

	"reeve/host/daemon"
	"reeve/schema/api"
)

type server struct {
	daemon.Parts
	routes    []route
	commands  []command
	openPaths map[string]bool
	reference func() (reference, error) // made on first use
}

// New returns the handler of both the Unix socket and the TCP listener.
func New(parts daemon.Parts) http.Handler {
	s := newServer(parts)
	mux := chi.NewRouter()
	mux.Use(s.guard, routeByPathAlone)
	mux.NotFound(s.handler(func(c *call) error {
		return api.Errorf(api.NotFound, "there is no route %.256s; /doc lists them", c.r.URL.Path)
	}))
	byPath := map[string]methods{}
	for _, route := range s.routes {
		if byPath[route.path] == nil {
			byPath[route.path] = methods{}
			mux.Get(route.path, s.handler(byPath[route.path].serve))
		}
		byPath[route.path][route.method] = route.serve
	}
	return mux
}

func newServer(parts daemon.Parts) *server {
	s := &server{Parts: parts, openPaths: map[string]bool{}}
	controlRoutes, controlCommands := s.controls()
	s.commands = slices.Concat(s.homeCommands(), s.workflowCommands(), controlCommands, s.mergeCommands(), s.requestCommands(), s.memoryCommands(), s.consoleCommands())
	s.routes = slices.Concat(s.workflowRoutes(), controlRoutes, s.sessionRoutes(), s.requestRoutes(), []route{s.sideChatRoute(), s.eventRoute(), s.commandRoute(), s.signInRoute()}, s.openRoutes())
	for _, route := range s.routes {
		if route.access.open {
			s.openPaths[route.path] = true
		}
	}
	s.reference = sync.OnceValues(s.makeReference)
	return s
}

// routeByPathAlone leaves the method to methods.serve. Otherwise a GET of
// /workflow/start would be taken for the run with the id "start".
func routeByPathAlone(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		chi.RouteContext(r.Context()).RouteMethod = http.MethodGet
		next.ServeHTTP(w, r)
	})
}

// methods is the routes of one path.
type methods map[string]func(*call) error

func (m methods) serve(c *call) error {
	if serve, ok := m[c.r.Method]; ok {
		return serve(c)
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
	c.w.Header().Set("Allow", allowed)
	return api.Errorf(api.MethodNotAllowed, "%.256s takes %s, not %.32s", c.r.URL.Path, allowed, c.r.Method)
}
