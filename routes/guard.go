package routes

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"

	"reeve/host/auth"
	"reeve/host/daemon"
	"reeve/routes/console"
	"reeve/schema/api"
)

// credentials is what the guard learned of a request's token.
type credentials struct {
	caller  auth.Caller
	revoked <-chan struct{}
}

type credentialsKey struct{}

// guard runs before routing, so that no route is reached, or even known to
// exist, from a foreign page or without a token.
func (s *server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer s.survivePanic(w, r)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if err := s.checkSource(w.Header(), r); err != nil {
			s.sendError(w, r, err)
			return
		}
		if r.Method == http.MethodOptions && r.Header.Get("Origin") != "" {
			sendPreflight(w)
			return
		}
		if console.Owns(r.URL.Path) && r.URL.Path != signInPath {
			if err := console.Serve(w, r); err != nil {
				s.sendError(w, r, err)
			}
			return
		}
		if !s.openPaths[r.URL.Path] {
			who, err := s.authenticate(r)
			if err != nil {
				s.sendError(w, r, err)
				return
			}
			r = r.WithContext(context.WithValue(r.Context(), credentialsKey{}, who))
		}
		next.ServeHTTP(w, r)
	})
}

func (s *server) survivePanic(w http.ResponseWriter, r *http.Request) {
	if cause := recover(); cause != nil {
		s.Log.Error("a request panicked", "method", r.Method, "path", r.URL.Path, "panic", cause, "stack", string(debug.Stack()))
		s.sendError(w, r, api.Errorf(api.Internal, "reeve met a bug of its own; the daemon's log has the details"))
	}
}

// checkSource refuses what a page of another site could make a browser send. It
// sets the CORS headers first, so that a listed origin can read any error too.
func (s *server) checkSource(answer http.Header, r *http.Request) error {
	origins := r.Header.Values("Origin")
	origin := strings.Join(origins, ", ")
	listed := slices.Contains(s.Config.CORS, origin)
	if listed {
		answer.Set("Access-Control-Allow-Origin", origin)
		answer.Set("Access-Control-Expose-Headers", api.HeaderNextBefore+", "+api.HeaderTruncated)
		answer.Set("Vary", "Origin")
	}
	if !daemon.IsLocal(r.Context()) && !isLoopback(r.Host) {
		return api.Errorf(api.ForbiddenHost, "the Host %.256q is not localhost or a loopback address", r.Host)
	}
	if origins != nil && !listed && origin != "http://"+r.Host {
		return api.Errorf(api.ForbiddenOrigin, "the Origin %.256q is not listed under cors in the config", origin)
	}
	return nil
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	addr, err := netip.ParseAddr(host)
	if err != nil {
		return strings.EqualFold(host, "localhost")
	}
	return addr.Is4() && addr.IsLoopback() || addr == netip.IPv6Loopback()
}

// sendPreflight answers a preflight whose origin passed checkSource.
func sendPreflight(w http.ResponseWriter) {
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, "+api.HeaderDirectory+", "+api.HeaderWorkspace)
	w.Header().Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
}

func (s *server) authenticate(r *http.Request) (credentials, error) {
	local := daemon.IsLocal(r.Context())
	token := tokenOf(r)
	if caller, revoked, ok := s.Tokens.Authenticate(token); ok {
		caller.Local = local
		return credentials{caller, revoked}, nil
	}
	if local {
		// It may be the CLI, whose token file was lost while the daemon ran.
		if err := s.Tokens.RestoreCLIToken(); err != nil {
			s.Log.Error("the CLI has no token", "error", err)
		}
	}
	if token == "" {
		return credentials{}, api.Errorf(api.Unauthorized, "the Authorization header holds no token; `reeve token create NAME` makes one")
	}
	return credentials{}, api.Errorf(api.Unauthorized, "the token is unknown, has expired or was revoked")
}

func tokenOf(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	_, password, _ := r.BasicAuth()
	return password
}
