package http_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func TestHealth(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	version := h.Command(api.CommandServerInfo, nil).OK().Str("version")
	harness.Equal(t, h.WithToken("").Get("/health").OK().Body, `{"healthy":true,"version":"`+version+`"}`)
}

// The harness reads the document with a JSON Schema validator. This test asks a
// library that knows OpenAPI itself, and shares no code with the one that wrote it.
func TestIndependentValidatorAcceptsTheDocumentAndItsAnswers(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	read := func(text string) *openapi3.T {
		document, err := openapi3.NewLoader().LoadFromData([]byte(text))
		harness.Must(t, err)
		return document
	}
	if read(`{"openapi":"3.1.0","info":{"title":"no version"},"paths":{}}`).Validate(t.Context()) == nil {
		t.Error("the validator accepts a broken document")
	}
	document := read(h.Get("/openapi.json").OK().Body)
	harness.Must(t, document.Validate(t.Context()))
	router, err := legacy.NewRouter(document)
	harness.Must(t, err)
	openapi3filter.RegisterBodyDecoder("text/html", openapi3filter.PlainBodyDecoder)
	judge := func(answer *harness.Response) error {
		route, params, err := router.FindRoute(answer.Request)
		if err != nil {
			return err
		}
		return openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: answer.Request, PathParams: params, Route: route},
			Status:                 answer.Status, Header: answer.Header, Body: io.NopCloser(strings.NewReader(answer.Body)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true},
		})
	}
	spoilt := h.Get("/health")
	spoilt.Body = strings.Replace(spoilt.Body, "true", `"yes"`, 1)
	harness.Contains(t, fmt.Sprint(judge(spoilt)), "healthy")

	h.Model.Auditor(mockmodel.Pass("criterion-1"))
	for _, plan := range []M{oneTask(), v1Plan()} {
		run := h.Run(plan).Want(api.Completed)
		for _, e := range endpoints(t, h) {
			if e.path == "/event" || e.method == http.MethodDelete || e.command == api.CommandWorkflowDelete {
				continue
			}
			members := M{}
			if e.takes("plan") {
				members["plan"] = plan
			}
			if err := judge(e.send(h.Client, run.ID, "", members)); err != nil {
				t.Errorf("%s: %v", e, err)
			}
		}
	}
}

func TestHarnessNoticesWhatDoesNotFitTheDocument(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	stream, run := h.Events(""), "/workflow/"+h.StartRun(waiting())
	replace := func(old, with string) func(*harness.Response) {
		return func(r *harness.Response) { r.Body = strings.Replace(r.Body, old, with, 1) }
	}
	for complaint, c := range map[string]struct {
		answer *harness.Response
		spoil  func(*harness.Response)
	}{
		"418":          {h.Get(run), func(r *harness.Response) { r.Status = 418 }},
		"text/plain":   {h.Get(run), func(r *harness.Response) { r.Header.Set("Content-Type", "text/plain") }},
		"is missing":   {h.Get("/workflow"), func(r *harness.Response) { r.Header.Del(api.HeaderTruncated) }},
		"not listed":   {h.Get(run), func(r *harness.Response) { r.Header.Set(api.HeaderTruncated, "true") }},
		"want integer": {h.Get(run + "/events?limit=1"), func(r *harness.Response) { r.Header.Set(api.HeaderNextBefore, "true") }},
		"/run/state":   {h.Get(run), replace(`"state":"needs_input"`, `"state":"dozing"`)},
		"colour":       {h.Get(run), replace(`{`, `{"colour":"red",`)},
		"got null":     {h.Get("/nowhere"), replace(`[]`, `null`)},
		// It is the result of other commands.
		"got boolean": {h.Command(api.CommandServerInfo, nil), func(r *harness.Response) { r.Body = "true" }},
		"was accepted": {h.Post(run+"/pause", M{}), func(r *harness.Response) {
			r.Request = h.Request(http.MethodPost, run+"/pause", M{"reason": 7})
		}},
	} {
		c.spoil(c.answer)
		harness.Contains(t, fmt.Sprint(h.Reference().Check(c.answer)), complaint)
	}
	frame := strings.Replace(stream.Next().Data.Raw, `"level":"info"`, `"level":"loud"`, 1)
	harness.Contains(t, fmt.Sprint(h.Reference().CheckFrame(frame)), "/properties/event/level")
}

func TestDocumentDescribesRequestsExactly(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	for valid, bodies := range map[bool][]M{
		true: {{"plan": oneTask()}, {"plan": v1Plan(), "permission": "ask"}, {"plan": oneTask().With("contract", "by-name")}},
		false: {
			{}, {"plan": M{}}, {"plan": oneTask(), "permission": "all"}, {"plan": oneTask().With("tasks", nil)},
			{"plan": v1Plan().With("final", "a")}, {"plan": harness.Plan(harness.Agent("a", "p").With("kind", "verify"))},
		},
	} {
		for _, body := range bodies {
			if err := h.Reference().Validate(harness.JSON(t, body), "components", "schemas", "PreviewRequest"); (err == nil) != valid {
				t.Errorf("%v: %v", body, err)
			}
		}
	}
	document := h.Get("/openapi.json").OK()
	harness.Equal(t, document.Str("openapi"), "3.1.0")
	for name, schema := range document.Get("components.schemas").Map() {
		for member, described := range schema.Get("properties").Map() {
			if nullable := strings.Contains(described.Raw, `"null"`); nullable != (member == "sessionMode" || name == "MemoryContext") {
				t.Errorf("only sessionMode and the members of MemoryContext may be null, but %s.%s is %s", name, member, described.Raw)
			}
		}
	}
	for _, path := range []string{"/workflow", "/workflow/{runID}/events", "/workflow/{runID}/artifacts"} {
		op := document.Get("paths").Map()[path].Get("get")
		harness.Contains(t, op.Get("parameters.#.name").Raw, `"limit"`, `"before"`, `"directory"`, `"workspace"`)
		harness.Contains(t, op.Get("responses.200.headers").Raw, "X-Next-Before", "X-Truncated")
	}
	for _, ref := range regexp.MustCompile(`"#/components/schemas/([^"]+)"`).FindAllStringSubmatch(document.Body, -1) {
		if !strings.Contains(document.Body, `"`+ref[1]+`":{`) {
			t.Errorf("nothing is at %s", ref[0])
		}
	}
}

func TestDocPage(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	harness.Equal(t, h.WithHeader("Accept", "application/json").Get("/doc").OK().Body, h.Get("/openapi.json").OK().Body)
	page := h.Get("/doc").OK()
	harness.Equal(t, page.Header.Get("Content-Type"), "text/html; charset=utf-8")
	harness.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'")
	harness.Lacks(t, page.Body, "://", "<script", "<link", "src=", "url(", "@import")
	for _, e := range endpoints(t, h) {
		harness.Contains(t, page.Body, "<b>"+e.method+"</b> "+e.path+"</h3>", e.command+"</h3>")
	}
	for _, link := range regexp.MustCompile(`href="#([^"]+)"`).FindAllStringSubmatch(page.Body, -1) {
		harness.Contains(t, page.Body, `id="`+link[1]+`"`)
	}
}
