package http_test

import (
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func TestBodyIsOneStrictObject(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	plan := `"plan":` + harness.JSON(t, oneTask())
	h.WithHeader("Content-Type", "text/plain").Post("/workflow/preview", "{"+plan+"}").OK()
	for _, c := range []struct{ body, code, pointer string }{
		{`{@` + plan, "invalid-json", ""},
		{`{@` + plan + `} {}`, "invalid-json", ""},
		{`{@` + plan + `,"name":"` + "\xff" + `"}`, "invalid-json", ""},
		{`{@` + plan + `,"name":"a","name":"a"}`, "invalid-json", "/name"},
		{`{@` + plan + `,"Name":"a"}`, "unknown-field", "/Name"},
		{`{@` + plan + `,"name":7}`, "invalid-value", "/name"},
		{`{@` + plan + `,"name":null}`, "invalid-value", "/name"},
		{`{@"name":"a"}`, "missing-field", "/plan"},
		{`[]`, "invalid-value", ""},
		{`null`, "invalid-value", ""},
	} {
		for path, head := range map[string]string{"/workflow/save": "", "/command": `"type":"workflow.save",`} {
			answer := h.Post(path, strings.Replace(c.body, "@", head, 1)).Fails(400, api.BadRequest)
			harness.Equal(t, []string{answer.Str("issues.0.code"), answer.Str("issues.0.pointer")}, []string{c.code, c.pointer})
		}
	}
	harness.Equal(t, h.Post("/workflow/save", "").Fails(400, api.BadRequest).Str("issues.0.pointer"), "/plan")
	for _, body := range []string{"", `{"type":7}`, `{"type":"workflow.nothing"}`} {
		harness.Equal(t, h.Post("/command", body).Fails(400, api.BadRequest).Str("issues.0.pointer"), "/type")
	}
}

func TestBodyLimit(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("limits: {body_bytes: 2048}"))
	for path, body := range map[string]M{"/workflow/preview": {"plan": oneTask()}, "/command": {"type": "server.info"}} {
		text := harness.JSON(t, body)
		text += strings.Repeat(" ", 2048-len(text))
		h.Post(path, text).OK()
		h.Post(path, io.MultiReader(strings.NewReader(text))).OK()
		for _, over := range []any{text + " ", io.MultiReader(strings.NewReader(text + " ")), strings.Repeat(text, 2048)} {
			harness.Contains(t, h.Post(path, over).Fails(413, api.PayloadTooLarge).Str("error"), "limits.body_bytes", "2048")
		}
	}
}

func TestLimitsAreNamed(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("limits: {tasks_per_run: 1}"))
	harness.Equal(t, h.Command(api.CommandServerInfo, nil).OK().Get("limits").Raw, `{"tasks_per_run":1,"concurrent_tasks":4,"body_bytes":1048576}`)
	refused := func(answer *harness.Response, limit string) {
		t.Helper()
		harness.Equal(t, answer.Status, 400)
		harness.Contains(t, answer.Str("error"), limit)
	}
	preview := func(tasks ...M) *harness.Response {
		return h.Post("/workflow/preview", M{"plan": harness.Plan(tasks...)})
	}
	refused(preview(harness.Agent("a", "p"), harness.Agent("b", "p")), "tasks_per_run")
	preview(harness.Agent("a", strings.Repeat("p", 65536))).OK()
	refused(preview(harness.Agent("a", strings.Repeat("p", 65537))), "65536")
	refused(preview(harness.Check("a", strings.Repeat("c", 8193))), "8192")
	h.Post("/workflow/save", M{"plan": oneTask(), "name": strings.Repeat("é", 256)}).OK()
	refused(h.Post("/workflow/save", M{"plan": oneTask(), "name": strings.Repeat("é", 257)}), "256")
	refused(h.Command(api.CommandWorkflowStop, M{"runID": "x", "reason": strings.Repeat("r", 8193)}), "8192")
	preview(harness.Agent("a", "p").With("retry", M{"maxAttempts": 7})).Fails(501, api.Unsupported)
	harness.Equal(t, h.WithHeader("X-Padding", strings.Repeat("x", 72<<10)).Get("/health").Status, http.StatusRequestHeaderFieldsTooLarge)
}

// Both take ten seconds, so they share them.
func TestIdleStreamGetsAHeartbeatAndUnfinishedHeadersAreDropped(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(h.URL, "http://"))
	harness.Must(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "GET /health HTTP/1.1\r\nHost: localhost\r\n")
	harness.Must(t, err)

	stream := openRaw(t, h.Client)
	harness.Equal(t, stream.frame(), `data: {"type":"server.connected","properties":{}}`+"\n")
	harness.Equal(t, stream.frame(), `data: {"type":"server.heartbeat","properties":{}}`+"\n")

	harness.Must(t, conn.SetReadDeadline(time.Now().Add(harness.Patience)))
	_, err = io.ReadAll(conn)
	harness.Must(t, err)
}

func TestQueryFields(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	for _, e := range endpoints(t, h) {
		t.Run(e.String(), func(t *testing.T) {
			unknown := e.call(h.Socket.WithT(t), "x", "&colour=red").Fails(400, api.BadRequest)
			harness.Equal(t, unknown.Get("issues.#.[code,pointer,path]").Raw, `[["unknown-field","",["colour"]]]`)
			e.call(h.Socket.WithT(t), "x", "&directory="+h.Project+"&directory="+h.Project).Fails(400, api.BadRequest)
		})
	}
	events := "/workflow/" + h.StartRun(waiting()) + "/events?"
	for _, query := range []string{"limit=0", "limit=-1", "limit=1.5", "limit=%2B1", "limit=", "limit", "limit=1&limit=1", "Limit=1", "before=0", "before=x", "limit=%zz", "limit=1;before=1", "%ff=1", "limit=99999999999999999999x"} {
		harness.Equal(t, h.Get(events+query).Fails(400, api.BadRequest).Str("issues.0.pointer"), "")
	}
	h.Get(events + "limit=99999999999999999999&before=99999999999999999999").OK()
	for _, query := range []string{"before=", "before=nonsense"} {
		harness.Equal(t, h.Get("/workflow?"+query).Fails(400, api.BadRequest).Get("issues.#.[pointer,path]").Raw, `[["",["before"]]]`)
	}
}

func TestEveryAnswerHasTheSameHeaders(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	for _, answer := range []*harness.Response{
		h.Get("/health").OK(), h.Get("/openapi.json").OK(), h.Get("/workflow").OK(), h.Post("/workflow/start", M{"plan": waiting()}).OK(),
		h.Get("/nowhere"), h.WithToken("").Get("/workflow"), h.WithHeader("Origin", "null").Get("/health"),
	} {
		harness.Equal(t, answer.Header.Get("Cache-Control"), "no-store")
		harness.Equal(t, answer.Header.Get("X-Content-Type-Options"), "nosniff")
		harness.Equal(t, answer.Header.Get("Content-Type"), "application/json")
		harness.Equal(t, answer.Header.Get("Content-Length"), strconv.Itoa(len(answer.Body)))
	}
}

func TestErrorBody(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	answer := h.Post("/workflow/start", M{"plan": harness.Plan(harness.Agent("a", "p"), harness.Agent("b", "p", "typo"))}).Fails(400, api.InvalidPlan)
	harness.Contains(t, answer.Str("error"), "typo")
	harness.Equal(t, answer.Str("data.message"), answer.Str("error"))
	harness.Equal(t, answer.Get("issues.#.[code,pointer,path]").Raw, `[["missing-reference","/plan/tasks/1/needs/0",["tasks","1","needs","0"]]]`)
	harness.Equal(t, h.Get("/workflow").OK().Body, "[]")
	harness.Equal(t, h.Get("/workflow/%ff").Fails(404, api.NotFound).Get("issues").Raw, "[]")

	many := M{"plan": oneTask()}
	for i := range 150 {
		many["extra"+strconv.Itoa(i)] = i
	}
	harness.Equal(t, h.Post("/workflow/preview", many).Fails(400, api.BadRequest).Int("issues.#"), 100)

	for _, secret := range []string{h.Token, harness.APIKey} {
		for _, answer := range []*harness.Response{
			h.Get("/workflow/" + secret), h.Get("/" + secret), h.Get("/workflow?limit=" + secret), h.Command(secret, nil),
			h.Post("/workflow/preview", M{"plan": oneTask(), secret: 1}), h.Post("/workflow/preview", M{"plan": oneTask(), "permission": secret}),
		} {
			harness.Contains(t, answer.Body, "[REDACTED]")
			harness.Lacks(t, answer.Body, secret[8:])
		}
	}
}

func TestFirstFailingCheckDecides(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("limits: {body_bytes: 1024}"))
	unsupported := harness.Plan(harness.Agent("a", "p").With("retry", M{"maxAttempts": 7}))

	// The request starts out wrong in every way, and each step mends the fault just found.
	c := h.WithHeader("Host", "example.com").WithHeader("Origin", "null").WithToken("").WithProject(h.Root)
	method, path, query, body := http.MethodPut, "/workflow/safe", "?colour=red", any(strings.Repeat("{", 2000))
	for _, step := range []struct {
		name api.ErrorName
		mend func()
	}{
		{api.ForbiddenHost, func() { c = c.WithHeader("Host", "") }},
		{api.ForbiddenOrigin, func() { c = c.WithHeader("Origin", "") }},
		{api.Unauthorized, func() { c, path = c.WithToken(newToken(h, "viewer", true)), "/nowhere" }},
		{api.NotFound, func() { path = "/workflow/save" }},
		{api.MethodNotAllowed, func() { method = http.MethodPost }},
		{api.ReadOnlyToken, func() { c = c.WithToken(h.Token) }},
		{api.BadRequest, func() { query = "" }},
		{api.NotFound, func() { c = c.WithProject(h.Project) }},
		{api.PayloadTooLarge, func() { body = "{" }},
		{api.BadRequest, func() { body = M{"plan": unsupported.With("final", "none"), "definitionID": "wf_none"} }},
		{api.InvalidPlan, func() { body = M{"plan": unsupported, "definitionID": "wf_none"} }},
		{api.NotFound, func() { body = M{"plan": unsupported} }},
		{api.Unsupported, func() { body = M{"plan": oneTask()} }},
	} {
		c.Do(c.Request(method, path+query, body)).Fails(api.Statuses[step.name], step.name)
		step.mend()
	}
	c.Post(path, body).OK()

	viewer := h.WithToken(newToken(h, "viewer2", true)).WithProject(h.Root)
	viewer.Post("/command?colour=red", strings.Repeat("{", 2000)).Fails(413, api.PayloadTooLarge)
	harness.Equal(t, viewer.Post("/command?colour=red", M{"type": "none"}).Fails(400, api.BadRequest).Str("issues.0.pointer"), "/type")
	viewer.Post("/command?colour=red", M{"type": "workflow.get", "extra": 1}).Fails(403, api.ReadOnlyToken)
	viewer.WithToken(h.Token).Post("/command", M{"type": "workflow.get", "extra": 1}).Fails(404, api.NotFound)
}

func TestWrongMethodNamesTheRightOnes(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	for request, allow := range map[string]string{"GET /workflow/start": "POST", "POST /workflow/x/events": "GET", "BREW /command": "POST", "POST /health": "GET"} {
		method, path, _ := strings.Cut(request, " ")
		harness.Equal(t, h.Do(h.Request(method, path, nil)).Fails(405, api.MethodNotAllowed).Header.Get("Allow"), allow)
	}
}
