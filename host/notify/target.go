package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"reeve/host/config"
	"reeve/host/ledger"
	"reeve/host/sandbox"
	"reeve/host/sandbox/helper"
	"reeve/schema/api"
)

// maxComplaint is how many bytes of a failed command's output are reported.
const maxComplaint = 1 << 10

// Target is one entry of the config's notify. Its errors never show its URL or arguments.
type Target struct {
	config.NotifyTarget
	// Name is its place in the config file.
	Name string
	key  string
	dir  string
	box  *sandbox.Sandbox
}

// Targets returns the configured targets. box says which variables a command may see.
func Targets(cfg *config.Config, home config.Home, box *sandbox.Sandbox) (targets []*Target) {
	for i, entry := range cfg.Notify {
		targets = append(targets, &Target{NotifyTarget: entry, Name: fmt.Sprintf("notify[%d]", i), key: entry.Key(), dir: home.ConfigDir(), box: box})
	}
	return targets
}

// Test sends a notification of the type test, once.
func (t *Target) Test(ctx context.Context) error {
	n := compose(api.NotificationTest, api.NotificationData{})
	return t.send(ctx, n.ID, ledger.Encode(&n))
}

func (t *Target) send(ctx context.Context, id string, payload []byte) error {
	ctx, cancel := context.WithTimeoutCause(ctx, t.Timeout, fmt.Errorf("it took longer than %s", t.Timeout))
	defer cancel()
	if t.URL != "" {
		return t.post(ctx, id, payload)
	}
	return t.run(ctx, payload)
}

// run has no sandbox, since the user chose the command. The sandbox's helper still
// ends all that it started, even if the daemon is killed.
func (t *Target) run(ctx context.Context, payload []byte) error {
	var n api.Notification
	if err := json.Unmarshal(payload, &n); err != nil {
		return err
	}
	env := append(t.box.FilterEnv(os.Environ()), "REEVE_NOTIFY_TEXT="+n.Text)
	for _, name := range append([]string{"REEVE_HOME"}, t.Env...) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	output := &helper.Head{Room: maxComplaint}
	job := helper.Job{Request: helper.Request{Argv: t.Command, Env: env, Dir: t.dir}, Stdin: bytes.NewReader(append(payload, '\n')), Output: output}
	code, err := job.Run(ctx)
	if err == nil && code != 0 {
		err = errors.New(strings.TrimSuffix(fmt.Sprintf("exit status %d: %s", code, output.Message()), ": "))
	}
	return err
}

// Signer reads a webhook's secret from the environment.
func (t *Target) Signer() (*webhooks.Webhook, error) {
	secret := strings.TrimSpace(os.Getenv(t.SecretEnv))
	if secret == "" {
		return nil, fmt.Errorf("the variable %s is not set", t.SecretEnv)
	}
	signer, err := webhooks.NewWebhook(secret)
	if err != nil {
		return nil, fmt.Errorf("the variable %s does not hold a signing secret, which is whsec_ and then base64", t.SecretEnv)
	}
	return signer, nil
}

func (t *Target) post(ctx context.Context, id string, payload []byte) error {
	signer, err := t.Signer()
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, payload)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.URL, bytes.NewReader(payload))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(webhooks.HeaderWebhookID, id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	switch response.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("it answered with status %d, and no redirect is followed", response.StatusCode)
	}
	return fmt.Errorf("it answered with status %d", response.StatusCode)
}

// withoutURL returns the cause alone, since many services put a secret in a webhook's path.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
