package routes

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"reeve/host/store"
	"reeve/schema/api"
)

const jsonType = "application/json"

// answer is a result that is more than a Go value to encode: it holds ready
// JSON, sets headers or streams. describe is called on the zero value.
type answer interface {
	send(c *call) error
	describe(types *schemas) *huma.Response
}

func (c *call) respond(result any, err error) error {
	if err != nil {
		return err
	}
	if custom, ok := result.(answer); ok {
		return custom.send(c)
	}
	return c.sendJSON(func(b *builder) { b.value(result) })
}

func (c *call) sendJSON(build func(*builder)) error {
	b := newBuilder()
	defer b.release()
	if build(b); b.err != nil {
		return b.err
	}
	sendBody(c.w, http.StatusOK, jsonType, b.Bytes())
	return nil
}

func sendBody(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only if the client has gone
}

func (s *server) sendError(w http.ResponseWriter, r *http.Request, cause error) {
	failure := *s.explain(r, cause)
	if r.Method == http.MethodGet {
		// The service points into a command's arguments, which here came as query fields.
		failure.Issues = slices.Clone(failure.Issues)
		for i := range failure.Issues {
			failure.Issues[i].Pointer = ""
		}
	}
	b := newBuilder()
	defer b.release()
	b.value(&failure)
	if failure.Name == api.Unauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if failure.Name == api.PayloadTooLarge {
		w.Header().Set("Connection", "close")
		defer drain(w, r)
	}
	sendBody(w, failure.Status, jsonType, s.Redact.JSON(b.Bytes()))
}

func (s *server) explain(r *http.Request, cause error) *api.Error {
	if known, ok := errors.AsType[*api.Error](cause); ok {
		return known
	}
	if errors.Is(cause, store.ErrClosed) || errors.Is(cause, context.Canceled) {
		return api.ErrShuttingDown
	}
	s.Log.Error("a request failed", "method", r.Method, "path", r.URL.Path, "error", cause)
	return api.Errorf(api.Internal, "%v", cause)
}

// drain discards, for a moment, a body that was refused. Many clients read the
// answer only once they have sent it all, and would see a reset in its place.
func drain(w http.ResponseWriter, r *http.Request) {
	connection := http.NewResponseController(w)
	if errors.Join(connection.Flush(), connection.SetReadDeadline(time.Now().Add(time.Second))) == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}
