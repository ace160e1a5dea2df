package routes

import (
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"reeve/schema/api"
)

// The extensions by which the document says what OpenAPI has no word for.
const (
	extensionAccess  = "x-access"  // of a route or a command: who may use it
	extensionProject = "x-project" // of a route or a command: whether it selects a project
	extensionResult  = "x-result"  // of a command: the schema of its answer
)

const introduction = "reeve runs coding-agent workflows. Send a token as `Authorization: Bearer TOKEN`; `reeve token create NAME` makes one. " +
	"If several projects are registered, choose one with `directory` or `workspace`. Times are Unix milliseconds."

// describe returns the OpenAPI document of the two tables.
func (s *server) describe() *huma.OpenAPI {
	types := newSchemas()
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "reeve", Version: s.Version, Description: introduction},
		Components: &huma.Components{Schemas: types.Registry, SecuritySchemes: map[string]*huma.SecurityScheme{
			"bearer": {Type: "http", Scheme: "bearer"},
			"basic":  {Type: "http", Scheme: "basic", Description: "Any user name, with the token as password."},
		}},
		Security: []map[string][]string{{"bearer": {}}, {"basic": {}}},
	}
	for _, each := range s.routes {
		op := &huma.Operation{
			Method: each.method, Path: each.path, OperationID: each.name, Summary: each.summary,
			Parameters: each.parameters(types), Responses: each.failures(types), Extensions: each.access.extensions(),
		}
		if each.access.open {
			op.Security = []map[string][]string{}
		}
		if each.body != nil {
			// An empty body counts as {}.
			op.RequestBody = &huma.RequestBody{Required: len(types.inline(each.body).Required) > 0, Content: jsonContent(types.of(each.body))}
		}
		if each.path == commandPath {
			op.RequestBody, op.Responses["200"] = s.describeCommands(types)
		} else if each.result == reflect.TypeFor[noContent]() {
			op.Responses["204"] = types.response(each.result)
		} else {
			op.Responses["200"] = types.response(each.result)
		}
		document.AddOperation(op)
	}
	return document
}

func (s *server) describeCommands(types *schemas) (*huma.RequestBody, *huma.Response) {
	bodies := &huma.Schema{Discriminator: &huma.Discriminator{PropertyName: "type", Mapping: map[string]string{}}}
	results := &huma.Schema{}
	for _, each := range s.commands {
		result := types.response(each.result).Content[jsonType].Schema
		if !slices.ContainsFunc(results.AnyOf, func(known *huma.Schema) bool { return reflect.DeepEqual(known, result) }) {
			results.AnyOf = append(results.AnyOf, result)
		}
		body := types.inline(each.body)
		body.Description = each.summary
		body.Properties["type"] = &huma.Schema{Type: huma.TypeString, Const: each.name}
		body.Required = append([]string{"type"}, body.Required...)
		body.Extensions = each.access.extensions()
		body.Extensions[extensionResult] = result

		types.Map()[each.name] = body
		bodies.OneOf = append(bodies.OneOf, &huma.Schema{Ref: schemaPrefix + each.name})
		bodies.Discriminator.Mapping[each.name] = schemaPrefix + each.name
	}
	return &huma.RequestBody{Required: true, Content: jsonContent(bodies)},
		&huma.Response{Description: "The command's result, which its schema names under " + extensionResult + ".", Content: jsonContent(results)}
}

func (r route) parameters(types *schemas) []*huma.Param {
	var all []*huma.Param
	text := &huma.Schema{Type: huma.TypeString}
	for segment := range strings.SplitSeq(r.path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			all = append(all, &huma.Param{Name: name, In: "path", Required: true, Schema: text})
		}
	}
	for field := range r.query.Fields() {
		schema := huma.SchemaFromField(types, field, "")
		all = append(all, &huma.Param{Name: memberName(field), In: "query", Description: schema.Description, Schema: schema})
	}
	if r.path == eventPath {
		all = append(all, &huma.Param{Name: lastEventID, In: "header", Description: "Go on after the frame with this id.", Schema: text})
	}
	if r.access.noProject {
		return all
	}
	const root, idOrRoot = "The project's absolute root.", "The project's id or root."
	return append(all,
		&huma.Param{Name: queryDirectory, In: "query", Description: root, Schema: text},
		&huma.Param{Name: queryWorkspace, In: "query", Description: idOrRoot, Schema: text},
		&huma.Param{Name: strings.ToLower(api.HeaderDirectory), In: "header", Description: root, Schema: text},
		&huma.Param{Name: strings.ToLower(api.HeaderWorkspace), In: "header", Description: idOrRoot, Schema: text})
}

// failures describes each error status that the route can answer with.
func (r route) failures(types *schemas) map[string]*huma.Response {
	statuses := []int{http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusInternalServerError}
	checksSecret := !r.access.open || r.path == signInPath
	if checksSecret {
		statuses = append(statuses, http.StatusUnauthorized, http.StatusNotFound, http.StatusNotImplemented, http.StatusServiceUnavailable)
	}
	if r.method == http.MethodPost {
		statuses = append(statuses, http.StatusConflict)
	}
	if r.method == http.MethodPost || r.result.Kind() == reflect.Slice { // a list of requests is never cut
		statuses = append(statuses, http.StatusRequestEntityTooLarge)
	}
	responses := map[string]*huma.Response{}
	for _, status := range statuses {
		names := slices.DeleteFunc(api.ErrorName("").Enum(), func(name string) bool { return api.Statuses[api.ErrorName(name)] != status })
		responses[strconv.Itoa(status)] = &huma.Response{
			Description: strings.Join(names, ", "),
			Content:     jsonContent(types.of(reflect.TypeFor[api.Error]())),
		}
	}
	text := &huma.Schema{Type: huma.TypeString}
	responses["405"].Headers = map[string]*huma.Param{"Allow": {Description: "The methods that the path takes.", Required: true, Schema: text}}
	if checksSecret {
		responses["401"].Headers = map[string]*huma.Param{"WWW-Authenticate": {Description: "Always `Bearer`.", Required: true, Schema: text}}
	}
	responses["431"] = &huma.Response{
		Description: "The request's headers pass 64 KiB. The connection is closed.",
		Content:     map[string]*huma.MediaType{"text/plain": {Schema: text}},
	}
	return responses
}

func (a access) extensions() map[string]any {
	return map[string]any{extensionAccess: a.String(), extensionProject: !a.noProject}
}

func (a access) String() string {
	switch {
	case a.open:
		return "no token"
	case a.readOnly:
		return "any token"
	case a.localOnly:
		return "full token, Unix socket"
	default:
		return "full token"
	}
}
