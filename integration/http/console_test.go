package http_test

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func linkFragment(t *testing.T, h *harness.Reeve, c *harness.Client) url.Values {
	t.Helper()
	address, fragment, _ := strings.Cut(c.Command(api.CommandConsoleLink, nil).OK().Str("url"), "#")
	harness.Equal(t, address, h.URL+"/console/")
	fields, err := url.ParseQuery(fragment)
	harness.Must(t, err)
	return fields
}

func exchange(h *harness.Reeve, code string) *harness.Response {
	return h.WithToken("").Post("/console/sign-in", M{"code": code})
}

func signIn(t *testing.T, h *harness.Reeve) *harness.Client {
	t.Helper()
	return h.WithToken(exchange(h, linkFragment(t, h, h.Socket).Get("code")).OK().Str("token"))
}

func TestConsoleFilesNeedNoTokenAndCarryTheirPolicy(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	anyone := h.WithToken("")
	get := func(c *harness.Client, path string, status int) http.Header {
		answer := c.Open(c.Request(http.MethodGet, path, nil))
		defer answer.Body.Close()
		harness.Equal(t, answer.StatusCode, status)
		return answer.Header
	}
	for _, path := range []string{"/", "/console"} {
		harness.Equal(t, get(anyone, path, 302).Get("Location"), "/console/")
	}
	for path, kind := range map[string]string{"/console/": "text/html", "/console/main.js": "text/javascript", "/console/base.css": "text/css"} {
		header := get(anyone, path, 200)
		harness.Contains(t, header.Get("Content-Type"), kind)
		harness.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
		harness.Lacks(t, header.Get("Content-Security-Policy"), "unsafe")
		harness.Equal(t, header.Get("Referrer-Policy")+" "+header.Get("X-Content-Type-Options"), "no-referrer nosniff")
		get(anyone.WithHeader("If-None-Match", header.Get("ETag")), path, 304)
		get(anyone.WithHeader("If-None-Match", `"older"`), path, 200)
	}
	for _, path := range []string{"/console/none.js", "/console/lib/", "/console/../console.go", "/console/../workflow"} {
		anyone.Get(path).Fails(404, api.NotFound)
	}
	anyone.Get("/consoles").Fails(401, api.Unauthorized)
	anyone.Post("/console/", nil).Fails(405, api.MethodNotAllowed)
	anyone.WithHeader("Host", "example.com").Get("/console/").Fails(403, api.ForbiddenHost)
}

func TestACodeSignsInOnce(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	harness.Equal(t, linkFragment(t, h, h.Socket.WithProject("")).Has("project"), false)
	link := linkFragment(t, h, h.Socket)
	harness.Equal(t, link.Get("project"), h.ProjectID)
	code := link.Get("code")
	h.WithToken(code).Get("/workflow").Fails(401, api.Unauthorized)
	answer := exchange(h, code).OK()
	exchange(h, code).Fails(401, api.Unauthorized)
	harness.Equal(t, answer.Header.Get("Set-Cookie"), "")
	harness.Equal(t, time.Until(time.UnixMilli(answer.Get("expiresAt").Int())).Round(time.Hour), 7*24*time.Hour)

	h.Restart()
	token := answer.Str("token")
	console := h.WithToken(token)
	harness.Lacks(t, console.Get("/workflow/"+token).Fails(404, api.NotFound).Body+h.Log()+h.ReadFile(h.DatabaseFile()), token, code)
	harness.Contains(t, h.CLI("token", "list").Want(0).Stdout, "console-", "expires")

	h.Command(api.CommandConsoleSignOut, nil).Fails(400, api.BadRequest)
	stream := console.Events("")
	console.Command(api.CommandConsoleSignOut, nil).OK()
	stream.UntilClosed()
	console.Get("/workflow").Fails(401, api.Unauthorized)
}

func TestSignInsDoNotPileUp(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	first := signIn(t, h)
	for range 12 {
		signIn(t, h).Get("/workflow").OK()
	}
	first.Get("/workflow").Fails(401, api.Unauthorized)
	names := h.Socket.Command(api.CommandTokenList, nil).OK().Strings("#(expiresAt)#.name")
	harness.Equal(t, len(names), 10)
	h.CLI("token", "revoke", names[0]).Want(0)
}

func TestASignInExpires(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	old := signIn(t, h)
	h.Terminate()
	db := h.Database()
	_, err := db.Exec("UPDATE tokens SET expires_at = 1 WHERE expires_at > 0")
	harness.Must(t, err)
	h.Serve()
	old.Get("/workflow").Fails(401, api.Unauthorized)
	harness.Lacks(t, h.Socket.Command(api.CommandTokenList, nil).OK().Body, "console-")

	signIn(t, h)
	var kept int
	harness.Must(t, db.QueryRow("SELECT count(*) FROM tokens WHERE expires_at > 0").Scan(&kept))
	harness.Equal(t, kept, 1)
}

func TestAStreamEndsWithItsSignIn(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	console := signIn(t, h)
	// A slow start may outlast the token, and then gets a longer one.
	for life := 2 * time.Second; ; life *= 2 {
		h.Terminate()
		_, err := h.Database().Exec("UPDATE tokens SET expires_at = ? WHERE expires_at > 0", time.Now().Add(life).UnixMilli())
		harness.Must(t, err)
		h.Serve()
		stream := console.Open(console.Request("GET", "/event", nil))
		_, err = io.Copy(io.Discard, stream.Body)
		harness.Must(t, errors.Join(err, stream.Body.Close()))
		if stream.StatusCode != http.StatusUnauthorized {
			harness.Equal(t, stream.StatusCode, http.StatusOK)
			break
		}
	}
	console.Get("/workflow").Fails(401, api.Unauthorized)
}

func TestCheckPlacesEachProblemInTheText(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	check := func(text string) *harness.Response { return h.Command(api.CommandWorkflowCheck, M{"text": text}).OK() }
	const places = "issues.#.[code,line,column,path]"
	harness.Equal(t, check("{\n  \"é\": ]").Get(places).Raw, `[["invalid-json",2,8,[]]]`)
	harness.Equal(t, check("").Get(places).Raw, `[["invalid-json",1,1,[]]]`)
	broken := check(strings.Replace(harness.JSON(t, harness.Plan(harness.Agent("a", "p", "gone"))), `"gone"`, "\n  \"gone\"", 1))
	harness.Equal(t, broken.Get(places).Raw, `[["missing-reference",2,3,["tasks","0","needs","0"]]]`)
	harness.Equal(t, broken.Get("preview").Exists(), false)
	harness.Equal(t, check("[]").Int("issues.#"), 1)

	good := h.Command(api.CommandWorkflowCheck, M{"text": "\ufeff" + harness.JSON(t, oneTask()), "permission": "ask"}).OK()
	harness.Equal(t, good.Get("issues").Raw, "[]")
	harness.Equal(t, good.Get("preview").Raw, h.Command(api.CommandWorkflowPreview, M{"plan": harness.Raw(good.Get("plan").Raw), "permission": "ask"}).OK().Body)
}
