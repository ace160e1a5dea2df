package inbox_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

const signingKey = "thirty-two bytes that sign hooks"

var (
	encodedKey = base64.StdEncoding.EncodeToString([]byte(signingKey))
	withSecret = harness.Env{"HOOK_SIGNER=whsec_" + encodedKey}
)

// receiver is a webhook. Each try hangs until the test answers it.
type receiver struct {
	*httptest.Server
	t     *testing.T
	tries chan try
}

type try struct {
	api.Notification
	body   string
	header http.Header
	answer chan int
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{t: t, tries: make(chan try, 100)}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		got := try{body: string(body), header: request.Header, answer: make(chan int, 1)}
		r.tries <- got
		select {
		case status := <-got.answer:
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		case <-request.Context().Done():
		}
	}))
	t.Cleanup(r.Close)
	return r
}

// target is the receiver as an entry of notify, with secrets in its URL.
func (r *receiver) target(more ...string) string {
	address := strings.Replace(r.URL, "//", "//me:url-password@", 1) + "/url-token"
	return fmt.Sprintf("{url: %q, secret_env: HOOK_SIGNER, timeout: 5m, %s}", address, strings.Join(more, ", "))
}

func notifying(targets ...string) harness.Config {
	return harness.Config("notify: [" + strings.Join(targets, ", ") + "]")
}

// next returns a try of the given type, once its signature is found right.
func (r *receiver) next(kind string) try {
	r.t.Helper()
	got := harness.Await(r.t, r.tries)
	mac := hmac.New(sha256.New, []byte(signingKey))
	mac.Write([]byte(got.header.Get("webhook-id") + "." + got.header.Get("webhook-timestamp") + "." + got.body))
	harness.Equal(r.t, got.header.Get("webhook-signature"), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	harness.Must(r.t, json.Unmarshal([]byte(got.body), &got.Notification))
	harness.Equal(r.t, got.header.Get("webhook-id"), got.ID)
	harness.Equal(r.t, string(got.Type), kind)
	return got
}

func (r *receiver) take(kind string) try {
	r.t.Helper()
	got := r.next(kind)
	got.answer <- http.StatusNoContent
	return got
}

func gate(id string) M { return harness.Agent(id, "PRIVATE prompt").With("kind", "human") }

func owed(t *testing.T, h *harness.Reeve) (rows int) {
	t.Helper()
	harness.Must(t, h.Database().QueryRowContext(t.Context(), "SELECT count(*) FROM outbox").Scan(&rows))
	return rows
}

func TestEachNeedAndEachEndIsAnnounced(t *testing.T) {
	t.Parallel()
	hook, failures := newReceiver(t), newReceiver(t)
	h := harness.Start(t, askMode, withSecret, notifying(hook.target(), failures.target("events: [failed]")))
	for _, k := range kinds {
		w := inRun(h, k.agent, k.turn)
		request, got := h.AwaitRequest(), hook.take(string(k.name))
		harness.Equal(t, got.Data, api.NotificationData{
			ProjectID: h.ProjectID, Directory: h.Project, RunID: w.runID, Name: "test", State: api.NeedsInput,
			TaskID: "a", RequestID: request.ID, Command: "reeve answer " + request.ID,
		})
		harness.Lacks(t, got.body, w.Marker, count, "Which?", "# Plan")
		h.Post(k.reply(request.ID), k.valid).OK()
		harness.Equal(t, hook.take("completed").Text, `Run "test" completed (unverified): reeve show `+w.runID)
	}

	hold := mockmodel.NewHold()
	busy := harness.Agent("busy", h.Model.Script(done.After(hold)).Marker)
	id := h.StartRun(harness.Plan(busy, gate("one"), gate("two").With("needs", []string{"one"})))
	harness.Await(t, hold.Arrived)
	h.CLI(append(strings.Fields(hook.take("gate").Data.Command)[1:], "approve")...).Want(0)
	second := hook.take("gate")
	harness.Equal(t, second.Data.TaskID, "two")
	h.Command(api.CommandWorkflowReject, M{"runID": id, "taskID": "two", "reason": "PRIVATE reason"}).OK()
	hold.Release()
	failed := hook.take("failed")
	harness.Equal(t, failed.Data.Outcome, api.OutcomeFailed)
	harness.Lacks(t, second.body+failed.body, "PRIVATE")
	harness.Equal(t, failures.take("failed").body, failed.body)

	id = h.StartRun(unmendable())
	harness.Equal(t, hook.take("blocked").Data.Outcome, api.OutcomeBlocked)
	h.Command(api.CommandWorkflowStop, M{"runID": id}).OK()
	hook.take("stopped")
}

// unmendable is a plan whose run is blocked.
func unmendable() M {
	return harness.Plan(harness.Check("a", "true")).With("contract", M{
		"criteria": []M{{"id": "good", "text": "It is good."}},
		"checks":   []M{{"id": "never", "command": "false", "covers": []string{"good"}}},
	})
}

func TestANotificationOutlastsFailuresAndTheDaemon(t *testing.T) {
	t.Parallel()
	hook, dead := newReceiver(t), newReceiver(t)
	dead.Close()
	h := harness.Start(t, withSecret, notifying(dead.target(), hook.target()))
	h.StartRun(harness.Plan(gate("one")))

	first := hook.next("gate")
	h.Kill()
	h.Serve()
	harness.Equal(t, hook.next("gate").body, first.body)
	h.Terminate() // while the try hangs
	h.Serve()
	hook.next("gate").answer <- http.StatusTemporaryRedirect
	retried := hook.take("gate")

	harness.Equal(t, retried.body, first.body)
	harness.Equal(t, retried.header.Get("Referer"), "")
	harness.Eventually(t, "only the dead target is owed", func() bool { return owed(t, h) == 1 })
	harness.Contains(t, h.Log(), "notify[0]", "refused", "status 307")
	harness.Lacks(t, h.Log(), "url-password", "url-token", encodedKey)

	h.Terminate()
	h.Configure(string(notifying(hook.target())))
	h.Serve()
	harness.Equal(t, owed(t, h), 0)

	h.StartRun(harness.Plan(gate("two")))
	hook.next("gate")
	h.Terminate()
	h.Configure(string(notifying()))
	h.Serve()
	harness.Equal(t, owed(t, h), 0)
}

func TestANeedThatIsMetIsNotAnnounced(t *testing.T) {
	t.Parallel()
	hook := newReceiver(t)
	h := harness.Start(t, askMode, withSecret, notifying(hook.target("events: [gate, permission, blocked, stopped]")))
	stop := func(id string) { h.Command(api.CommandWorkflowStop, M{"runID": id}).OK() }
	id := h.StartRun(harness.Plan(gate("one")))
	hanging := hook.next("gate")

	w := inRun(h, "build", bash(count))
	h.Permit(h.AwaitRequests(2)[1].ID, api.ReplyOnce).OK()
	w.finish()
	h.Command(api.CommandWorkflowAccept, M{"runID": h.Run(unmendable()).Want(api.Blocked).ID, "reason": "It will do."}).OK()
	h.Command(api.CommandWorkflowApprove, M{"runID": h.StartRun(harness.Plan(gate("two"))), "taskID": "two"}).OK()
	stop(id)
	harness.Equal(t, owed(t, h), 1)
	hanging.answer <- http.StatusInternalServerError
	hook.take("stopped")
	harness.Eventually(t, "nothing is owed", func() bool { return owed(t, h) == 0 })

	inRun(h, "build", bash(count))
	lost := hook.next("permission")
	crash(h)
	asked := hook.take("permission").Data.RequestID
	harness.Equal(t, asked, h.AwaitRequest().ID)
	harness.Equal(t, asked == lost.Data.RequestID, false)
}

func TestTheOutboxIsBoundedInSizeAndTime(t *testing.T) {
	t.Parallel()
	hook := newReceiver(t)
	h := harness.Start(t, withSecret, notifying(hook.target()), harness.Config("limits: {tasks_per_run: 2000}"))
	var gates []M
	for i := range 1002 {
		gates = append(gates, gate(fmt.Sprint("g", i)))
	}
	h.StartRun(harness.Plan(gates...))
	harness.Equal(t, hook.next("gate").Data.TaskID, "g2")
	harness.Equal(t, owed(t, h), 1000)

	h.Terminate()
	_, err := h.Database().ExecContext(t.Context(), "UPDATE outbox SET created_at = created_at - 24 * 3600 * 1000")
	harness.Must(t, err)
	h.Serve()
	hook.next("gate").answer <- http.StatusInternalServerError
	harness.Equal(t, hook.next("gate").Data.TaskID, "g3")
	harness.Equal(t, owed(t, h), 999)
	harness.Contains(t, h.Log(), "oldest was dropped", "gave up")
}

func TestACommandGetsThePayloadAndNoSecret(t *testing.T) {
	t.Parallel()
	hook := newReceiver(t)
	h := harness.Start(t, askMode, withSecret, harness.Env{"CHAT_TOKEN=for-the-command", "COPY=me:url-password"}, notifying(
		`{command: [sleep, "600"], timeout: 5m}`, `{command: [sleep, "601"], timeout: 50ms}`, hook.target("events: [failed]"),
		`{command: [sh, -c, '{ cat; echo "$1"; env; } > part && mv part got', sh, "$(echo text)"], env: [CHAT_TOKEN]}`))

	run := h.Run(harness.Plan(harness.Check("a", "env")).With("name", "$(touch ran)\n")).Want(api.Completed)

	got := filepath.Join(h.Home, "got")
	harness.Eventually(t, "the command has run", func() bool { return h.Exists(got) })
	harness.Contains(t, h.ReadFile(got), `"runID":"`+run.ID, "}\n$(echo text)\n", "CHAT_TOKEN=for-the-command", `REEVE_NOTIFY_TEXT=Run "$(touch ran)\n" completed`)
	harness.Lacks(t, h.ReadFile(got), harness.APIKey, encodedKey, "url-password")
	harness.Contains(t, run.Output("a"), "PATH=")
	harness.Lacks(t, run.Output("a"), "HOOK_SIGNER", "CHAT_TOKEN", "COPY=")
	harness.Eventually(t, "the slow command is cut off", func() bool { return strings.Contains(h.Log(), "longer than 50ms") })
}

func TestTargetsCanBeTriedWithNoDaemon(t *testing.T) {
	t.Parallel()
	hook := newReceiver(t)
	h := harness.New(t, withSecret)
	harness.Contains(t, h.CLI("notify", "test").Want(1).Stderr, "no target")

	h.Configure(string(notifying(hook.target("events: [gate]"), `{command: [sh, -c, "echo no display; exit 3"]}`, fmt.Sprintf("{url: %q, secret_env: UNSET}", hook.URL))))
	child := h.Launch(h.Cmd("notify", "test"))
	hook.take("test")
	harness.Contains(t, child.Wait().Want(1).Stdout, "took a test", "exit status 3: no display", "UNSET is not set")

	for target, cause := range map[string]string{
		"{}":                                      "either a command or a url",
		"{url: " + hook.URL + "}":                 "needs secret_env",
		"{url: host/url-token, secret_env: S}":    "expected an http or https URL",
		"{command: [a], events: [done]}":          "plan_review",
		"{command: [a], timeout: 1h}":             "at most 5m",
		"{command: [a]}, {command: [a]}":          "same target as notify[0]",
		"{command: [a], env: [MOCK_API_KEY]}":     "which no command gets",
		"{command: [a], secret_env: HOOK_SIGNER}": "only a url is signed",
	} {
		h.WriteFile(h.ConfigFile(), "providers: {mock: {plugin: openai, api_key_env: MOCK_API_KEY}}\n"+string(notifying(target)))
		complaint := h.CLI("notify", "test").Want(2).Stderr
		harness.Contains(t, complaint, ":2: notify[", cause)
		harness.Lacks(t, complaint, "url-token")
	}
}
