// Package mockmodel is a model service for tests and benchmarks. It speaks OpenAI's
// streaming Chat Completions on loopback, answers as a test has scripted, and records
// what it was asked. A request that no script claims is answered "ok".
//
// A script belongs to the conversations that have its marker in a user message:
//
//	hold := mockmodel.NewHold()
//	fix := model.Script(
//		mockmodel.Use("read", map[string]any{"filePath": "a.go"}),
//		mockmodel.Say("done").After(hold),
//	)
//	// Start a task whose prompt holds fix.Marker. Then:
//	<-hold.Arrived
//	fmt.Println(fix.Last().ToolResults())
//	hold.Release()
package mockmodel

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Server is a running mock. Its methods are safe for concurrent use.
type Server struct {
	// URL is what a provider's base_url should be.
	URL string

	closing chan struct{}

	mu       sync.Mutex
	scripts  []*Script
	auditor  *Script
	requests []Request
}

// New starts a server that stops when the test ends.
func New(t testing.TB) *Server {
	s := &Server{closing: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.complete)
	listener := httptest.NewServer(mux)
	s.URL = listener.URL + "/v1"
	t.Cleanup(func() {
		close(s.closing)
		listener.Close()
	})
	return s
}

// A Script answers the requests of some conversations.
type Script struct {
	// Marker is the text to put in a prompt.
	Marker string

	server *Server
	answer func(Request) Turn
}

// Script answers by position: a conversation with n replies since the marker gets
// turns[n], and the last turn repeats. So a call that is made again, after a crash or in
// a new attempt, gets the same answer, and many tasks can share one script.
func (s *Server) Script(turns ...Turn) *Script {
	return s.Func(func(r Request) Turn { return nth(turns, r.Position) })
}

// On is Script with text as its marker, for a prompt that the test does not write.
func (s *Server) On(text string, turns ...Turn) *Script {
	script := s.Script(turns...)
	s.mu.Lock()
	defer s.mu.Unlock()
	script.Marker = text
	return script
}

// Sequence answers by arrival: the nth request gets turns[n], and the last turn repeats.
// It is for a call that should go differently the second time.
func (s *Server) Sequence(turns ...Turn) *Script {
	return s.Func(func(r Request) Turn { return nth(turns, r.Index) })
}

// Func lets answer decide each turn. It may be called concurrently.
func (s *Server) Func(answer func(Request) Turn) *Script {
	s.mu.Lock()
	defer s.mu.Unlock()
	script := &Script{Marker: fmt.Sprintf("[script %d]", len(s.scripts)+1), server: s, answer: answer}
	s.scripts = append(s.scripts, script)
	return script
}

func nth[T any](items []T, n int) T { return items[min(n, len(items)-1)] }

// Requests returns every request so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Requests returns the requests that this script has got, in order of arrival.
func (s *Script) Requests() []Request {
	return slices.DeleteFunc(s.server.Requests(), func(r Request) bool { return r.script != s })
}

// Last returns the script's newest request, or the zero Request if it has had none.
func (s *Script) Last() Request {
	if requests := s.Requests(); len(requests) > 0 {
		return requests[len(requests)-1]
	}
	return Request{}
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(r)
	if err != nil {
		Fail(http.StatusBadRequest, err.Error()).write(w, Request{})
		return
	}
	request = s.record(request)
	turn := Say("ok")
	if request.script != nil {
		turn = request.script.answer(request)
	}
	if turn.Hold != nil && !turn.Hold.wait(r.Context(), s.closing) {
		panic(http.ErrAbortHandler)
	}
	turn.write(w, request)
}

// record gives the request its script and its numbers, and keeps it.
func (s *Server) record(r Request) Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.serial = len(s.requests)
	r.script, r.Position = s.match(r)
	for _, earlier := range slices.Backward(s.requests) {
		if earlier.script == r.script {
			r.Index = earlier.Index + 1
			break
		}
	}
	s.requests = append(s.requests, r)
	return r
}

// match finds the script of the newest user message that has a marker, and counts the
// replies after it.
func (s *Server) match(r Request) (script *Script, replies int) {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == "assistant" {
			replies++
		}
		// An auditor is shown the plan's text, and so the markers of others.
		if message.Role != "user" || r.Model == AuditorModel {
			continue
		}
		for _, script := range s.scripts {
			if strings.Contains(message.Content, script.Marker) {
				return script, replies
			}
		}
	}
	if r.Model == AuditorModel {
		return s.auditor, replies
	}
	return nil, replies
}
