package config

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"reeve/schema/api"
)

const (
	defaultNotifyTimeout = 10 * time.Second
	maxNotifyTimeout     = 5 * time.Minute
)

// NotifyTarget is told when a run needs a person or ends: a program, or else a webhook.
type NotifyTarget struct {
	Command []string `json:"command,omitzero"`
	Env     []string `json:"env,omitzero"`
	URL     string   `json:"url,omitzero"`
	// SecretEnv is the variable that holds a webhook's signing secret.
	SecretEnv string                 `json:"secret_env,omitzero"`
	Events    []api.NotificationType `json:"events,omitzero"`
	// Timeout bounds one try.
	Timeout time.Duration `json:"timeout,omitzero"`
}

// Key names where the target leads, whatever its place in the list, and gives away no secret.
func (t NotifyTarget) Key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", t.Command, t.URL))
	return fmt.Sprintf("%x", sum[:12])
}

// notifySecrets returns the signing secrets and the passwords in URLs.
func (c *Config) notifySecrets() (values []string) {
	for _, target := range c.Notify {
		values = append(values, strings.TrimPrefix(strings.TrimSpace(os.Getenv(target.SecretEnv)), "whsec_"))
		if u, err := url.Parse(target.URL); err == nil {
			password, _ := u.User.Password()
			values = append(values, password)
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

func (s *source) notifyTargets(c *Config) {
	keys, taken := map[string]bool{}, map[string]string{}
	for _, provider := range c.Providers {
		keys[provider.APIKeyEnv] = true
	}
	for _, target := range c.Notify {
		keys[target.SecretEnv] = true
	}
	for i := range c.Notify {
		key, target := item("notify", i), &c.Notify[i]
		s.notifyTarget(key, target)
		if first, ok := taken[target.Key()]; ok {
			s.fail(key, "is the same target as %s; list all its events there", first)
		}
		taken[target.Key()] = key
		for n, name := range target.Env {
			if keys[name] {
				s.fail(item(key+".env", n), "holds a provider's key or a signing secret, which no command gets")
			}
		}
	}
}

func (s *source) notifyTarget(key string, t *NotifyTarget) {
	switch {
	case (len(t.Command) == 0) == (t.URL == ""):
		s.fail(key, "expected either a command or a url")
	case t.URL == "" && t.SecretEnv != "":
		s.fail(key+".secret_env", "only a url is signed; a command takes env")
	case t.URL == "":
		if t.Command[0] == "" || strings.Contains(t.Command[0], "/") {
			t.Command[0] = s.absolute(item(key+".command", 0), t.Command[0])
		}
	case !isHTTP(t.URL): // not shown, since any part of it may be a secret
		s.fail(key+".url", "expected an http or https URL")
	case len(t.Env) > 0:
		s.fail(key+".env", "only a command has an environment")
	case t.SecretEnv == "":
		s.fail(key, "a url needs secret_env, the variable that holds its signing secret")
	default:
		s.variable(key+".secret_env", t.SecretEnv)
	}
	s.variables(key+".env", t.Env)

	var all []api.NotificationType
	for _, name := range api.NotificationType("").Enum() {
		all = append(all, api.NotificationType(name))
	}
	for i, event := range t.Events {
		oneOf(s, item(key+".events", i), event, all)
	}
	if !s.valued[key+".events"] {
		t.Events = all
	}
	if !s.valued[key+".timeout"] {
		t.Timeout = defaultNotifyTimeout
	} else if t.Timeout <= 0 || t.Timeout > maxNotifyTimeout {
		s.fail(key+".timeout", "expected more than 0s and at most %s, found %s", maxNotifyTimeout, t.Timeout)
	}
}
