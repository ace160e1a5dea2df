package http_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/integration/harness"
	"reeve/schema/api"
	"reeve/sdk/client"
)

func TestGoClientHasAMethodForEveryCommand(t *testing.T) {
	t.Parallel()
	var sent sync.Map
	recorder := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct {
			Type string `json:"type"`
		}
		if json.UnmarshalRead(r.Body, &body) == nil {
			sent.Store(body.Type, true)
		}
	}))
	defer recorder.Close()
	for _, method := range reflect.ValueOf(client.New(client.Options{URL: recorder.URL})).Methods() {
		var arguments []reflect.Value
		for in := range method.Type().Ins() {
			if ctx := reflect.ValueOf(t.Context()); in.Kind() == reflect.Interface && ctx.Type().Implements(in) {
				arguments = append(arguments, ctx)
			} else {
				arguments = append(arguments, reflect.Zero(in))
			}
		}
		method.Call(arguments)
	}
	for _, e := range endpoints(t, harness.Start(t)) {
		if _, ok := sent.Load(e.command); e.command != "" && !ok {
			t.Errorf("no method sends %s", e.command)
		}
	}
}

func TestGoClientMovesARunAndReportsRefusals(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	c := client.New(client.Options{URL: h.URL, Token: h.Token})
	defer c.Close()
	export, err := c.ExportWorkflow(t.Context(), api.ExportRequest{RunID: mixedRun(h).ID})
	harness.Must(t, err)
	imported, err := c.ImportWorkflow(t.Context(), export)
	harness.Must(t, err)
	harness.Equal(t, imported.Tasks, export.Run.Tasks)

	_, err = c.PauseWorkflow(t.Context(), api.ControlRequest{RunID: imported.ID})
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Status != 400 || refusal.Name != api.InvalidTransition {
		t.Errorf("the error is %#v", err)
	}
}
