package http_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func TestInputFarPastEachLimitIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	const bodyLimit = 8 << 20 // so that 100 times each other limit fits in a body
	h := harness.Start(t, harness.Config(fmt.Sprintf("limits: {body_bytes: %d}", bodyLimit)))
	text := func(n int) string { return strings.Repeat("x", n) }
	start := func(plan M) *harness.Response { return h.Post("/workflow/start", M{"plan": plan}) }
	task := func(member string, value any) *harness.Response {
		return start(harness.Plan(harness.Agent("a", "p").With(member, value)))
	}
	inPlan := func(member string) func(int) *harness.Response {
		return func(n int) *harness.Response {
			return start(harness.Plan(harness.Agent("a", "p")).With(member, text(n)))
		}
	}
	inStart := func(member string) func(int) *harness.Response {
		return func(n int) *harness.Response {
			return h.Post("/workflow/start", M{"plan": oneTask(), member: text(n)})
		}
	}
	schema := func(schema string) *harness.Response {
		return task("output", M{"kind": "json", "schema": harness.Raw(schema)})
	}
	limits := []struct {
		name          string
		limit, status int
		send          func(n int) *harness.Response
	}{
		{"tasks", 32, 400, func(n int) *harness.Response {
			tasks := make([]M, n)
			for i := range tasks {
				tasks[i] = harness.Agent(fmt.Sprint("t", i), "p")
			}
			return start(harness.Plan(tasks...))
		}},
		{"prompt", 64 << 10, 400, func(n int) *harness.Response { return task("prompt", text(n)) }},
		{"objective", 64 << 10, 400, inPlan("objective")},
		{"description", 64 << 10, 400, inPlan("description")},
		{"criterion", 64 << 10, 400, func(n int) *harness.Response {
			return start(harness.Plan(harness.Agent("a", "p")).With("contract", M{"criteria": []M{{"id": "c", "text": text(n)}}}))
		}},
		{"command", 8 << 10, 400, func(n int) *harness.Response { return start(harness.Plan(harness.Check("a", text(n)))) }},
		{"reason", 8 << 10, 400, func(n int) *harness.Response {
			return h.Command(api.CommandWorkflowStop, M{"runID": "x", "reason": text(n)})
		}},
		{"name", 256, 400, inPlan("name")},
		{"title", 256, 400, func(n int) *harness.Response { return task("title", text(n)) }},
		{"overlap key", 256, 400, inStart("overlapKey")},
		{"loop id", 256, 400, inStart("loopID")},
		{"session id", 256, 400, inStart("originSessionID")},
		{"schema size", 64 << 10, 400, func(n int) *harness.Response { return schema(`{"enum":[` + strings.Repeat("1,", n/2) + `1]}`) }},
		{"schema depth", 32, 400, func(n int) *harness.Response {
			return schema(strings.Repeat(`{"not":`, n) + "{}" + strings.Repeat("}", n))
		}},
		{"overlap queue", 16, 400, func(n int) (last *harness.Response) {
			for range n {
				last = start(harness.Plan(harness.Agent("a", "p").With("kind", "human")).With("overlapPolicy", "queue"))
			}
			return last
		}},
		{"attempts", 6, 501, func(n int) *harness.Response { return task("retry", M{"maxAttempts": n}) }},
		{"backoff", 3_600_000, 501, func(n int) *harness.Response { return task("retry", M{"backoffMs": n}) }},
	}
	for _, times := range []int{10, 100} {
		for _, c := range limits {
			answer := c.send(times * c.limit)
			if said := strings.ReplaceAll(answer.Body, ",", ""); answer.Status != c.status || !strings.Contains(said, fmt.Sprint(c.limit)) || len(said) > 4<<10 {
				t.Errorf("%d times the limit on the %s: got %d, %d bytes: %.500s", times, c.name, answer.Status, len(answer.Body), answer.Body)
			}
		}
		const post = "POST /workflow/start HTTP/1.1\r\n"
		size := times * bodyLimit
		harness.Equal(t, flood(t, h, post, fmt.Sprintf("Content-Length: %d\r\n\r\n", size), size), http.StatusRequestEntityTooLarge)
		harness.Equal(t, flood(t, h, post, fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n", size), size), http.StatusRequestEntityTooLarge)
		harness.Equal(t, flood(t, h, post, "X-Padding: ", times*64<<10), http.StatusRequestHeaderFieldsTooLarge)
	}
	harness.Equal(t, h.Get("/workflow").OK().Int("#"), 16)
	h.CheckPeakMemory(200)
}

func TestOutputFarPastItsLimitIsNotKept(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	long := h.Model.Script(mockmodel.Say(`"` + strings.Repeat("x", 10*256<<10) + `"`))
	id := h.StartRun(harness.Plan(
		harness.Agent("talk", long.Marker).With("output", M{"kind": "json"}),
		harness.Check("print", fmt.Sprintf("head -c %d /dev/zero", 100*64<<10)),
	))
	// Replies of this size can overflow a reader's backlog, which ends its event stream.
	harness.Eventually(t, "the run's end", func() bool { return h.GetRun(id).State.Ended() })
	run := h.GetRun(id).Want(api.Failed)
	harness.Contains(t, run.Task("talk").Reason, "256 KiB")
	harness.Equal(t, len(run.Output("print")) < 65<<10, true)
	h.CheckPeakMemory(200)
}

// flood sends the head of a request and then up to n bytes, and returns the answer's status.
func flood(t *testing.T, h *harness.Reeve, line, lastHeader string, n int) int {
	t.Helper()
	host := strings.TrimPrefix(h.URL, "http://")
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", host)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	go func() {
		_, err := fmt.Fprintf(conn, "%sHost: %s\r\nAuthorization: Bearer %s\r\n%s: %s\r\n%s", line, host, h.Token, api.HeaderDirectory, h.Project, lastHeader)
		for block := strings.Repeat("x", 64<<10); err == nil && n > 0; n -= len(block) {
			_, err = io.WriteString(conn, block)
		}
	}()
	var status int
	if _, err := fmt.Fscanf(conn, "HTTP/1.1 %d", &status); err != nil {
		t.Fatal(err)
	}
	return status
}
