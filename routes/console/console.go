// Package console holds the web console's files, and serves them so that a page
// can run and load nothing but them. The files are the same for everyone: all that
// the console shows it reads from the API, with a token.
package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"reeve/schema/api"
)

// Path is where the console is served.
const Path = "/console/"

//go:embed app
var files embed.FS

var protections = [...][2]string{
	{"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'; trusted-types layout-worker"},
	{"Cross-Origin-Opener-Policy", "same-origin"},
	{"Cross-Origin-Resource-Policy", "same-origin"},
	{"Referrer-Policy", "no-referrer"},
	{"X-Frame-Options", "DENY"},
}

// Owns reports whether a path is one for Serve.
func Owns(urlPath string) bool { return urlPath == "/" || strings.HasPrefix(urlPath+"/", Path) }

// Serve answers with a file, or sends the browser on to Path.
func Serve(w http.ResponseWriter, r *http.Request) error {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		return api.Errorf(api.MethodNotAllowed, "%.256s takes GET or HEAD, not %.32s", r.URL.Path, r.Method)
	}
	for _, header := range protections {
		w.Header().Set(header[0], header[1])
	}
	name, inside := strings.CutPrefix(r.URL.Path, Path)
	if !inside {
		http.Redirect(w, r, Path, http.StatusFound)
		return nil
	}
	content, err := files.ReadFile("app/" + cmp.Or(name, "index.html"))
	if err != nil {
		return api.Errorf(api.NotFound, "the console has no file %.256q", name)
	}
	if name != "" {
		// A browser may keep the page's parts, but asks each time: an upgrade changes them.
		w.Header().Set("Cache-Control", "no-cache")
	}
	w.Header().Set("Content-Type", contentType(cmp.Or(path.Ext(name), ".html")))
	w.Header().Set("ETag", fmt.Sprintf(`"%.16x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	return nil
}

// contentType does not ask package mime, whose answer depends on the machine's own tables.
func contentType(extension string) string {
	switch extension {
	case ".js", ".mjs":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".html":
		return "text/html; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/plain; charset=utf-8"
}
