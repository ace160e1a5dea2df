package routes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"reeve/host/project"
	"reeve/host/service"
	"reeve/schema/api"
	"reeve/schema/strict"
)

// The query fields that every route takes.
const (
	queryDirectory = "directory"
	queryWorkspace = "workspace"
)

// call is one request that has passed the guard.
type call struct {
	service.Call
	server  *server
	w       http.ResponseWriter
	r       *http.Request
	revoked <-chan struct{}
}

func (s *server) handler(serve func(*call) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		who, _ := r.Context().Value(credentialsKey{}).(credentials)
		c := &call{Call: service.Call{Caller: who.caller}, server: s, w: w, r: r, revoked: who.revoked}
		if err := serve(c); err != nil {
			s.sendError(w, r, err)
		}
	}
}

func (c *call) ctx() context.Context { return c.r.Context() }

func (c *call) runID() string { return c.r.PathValue("runID") }

// admit checks the scope, fills query and selects the project, in that order.
func (c *call) admit(who access, query any) error {
	if !who.open && !who.readOnly && c.Scope != api.ScopeFull {
		return api.Errorf(api.ReadOnlyToken, "the token %q is read-only, and this request needs a full one", c.Name)
	}
	if who.localOnly && !c.Local {
		return localOnly("this command")
	}
	fields, err := decodeQuery(c.r.URL.RawQuery, query)
	if err != nil || who.noProject {
		return err
	}
	c.NeedsPlan = who.needsPlan
	c.Project, err = c.server.Projects.Select(selectors(fields, c.r.Header)...)
	return err
}

func localOnly(what string) error {
	return api.Errorf(api.LocalOnly, "%s is taken only over the daemon's Unix socket", what)
}

func selectors(query url.Values, header http.Header) []project.Selector {
	var all []project.Selector
	add := func(from map[string][]string, field string, acceptID bool) {
		for _, value := range from[field] {
			all = append(all, project.Selector{Field: field, Value: value, AcceptID: acceptID})
		}
	}
	add(query, queryDirectory, false)
	add(query, queryWorkspace, true)
	add(header, api.HeaderDirectory, false)
	add(header, api.HeaderWorkspace, true)
	return all
}

// bodyLimit is the most bytes that a body may have, and what a refusal calls that.
type bodyLimit struct {
	bytes int64
	name  string
}

func (s *server) bodyLimit() bodyLimit {
	return bodyLimit{int64(s.Config.Limits.BodyBytes), "limits.body_bytes"}
}

func (l bodyLimit) passed() error {
	return api.Errorf(api.PayloadTooLarge, "the body is larger than %s, which is %d bytes", l.name, l.bytes)
}

func (c *call) readBody(limit bodyLimit) ([]byte, error) {
	if c.r.ContentLength > limit.bytes {
		return nil, limit.passed()
	}
	body := bytes.NewBuffer(make([]byte, 0, max(c.r.ContentLength, 0)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(c.w, c.r.Body, limit.bytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, limit.passed()
	} else if err != nil {
		return nil, api.IssuesError(api.BadRequest, []strict.Issue{{Code: strict.InvalidJSON, Message: fmt.Sprintf("the body is incomplete: %v", err)}})
	}
	return body.Bytes(), nil
}

func decode(body []byte, into any) error {
	if issues := strict.Decode(body, into); len(issues) > 0 {
		return api.IssuesError(api.BadRequest, issues)
	}
	return nil
}
