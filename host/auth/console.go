package auth

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"reeve/schema/api"
)

const (
	codeLife     = 2 * time.Minute
	signInLife   = 7 * 24 * time.Hour
	maxSignIns   = 10
	signInPrefix = "console-"
)

// NewCode returns a code that SignIn takes once. Codes are not stored: a restart voids them.
func (t *Tokens) NewCode() string {
	code, now := rand.Text(), time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.codes, func(_ string, expiresAt int64) bool { return expiresAt <= now.UnixMilli() })
	t.codes[hashOf(code)] = now.Add(codeLife).UnixMilli()
	return code
}

// SignIn exchanges a code for a full token that expires.
func (t *Tokens) SignIn(code string) (api.SignIn, error) {
	if !t.spend(code) {
		return api.SignIn{}, api.Errorf(api.Unauthorized, "the sign-in code is unknown, used or over two minutes old; `reeve web` makes a new one")
	}
	t.changing.Lock()
	defer t.changing.Unlock()
	if err := t.makeRoom(); err != nil {
		return api.SignIn{}, err
	}
	info := api.Token{Scope: api.ScopeFull, ExpiresAt: time.Now().Add(signInLife).UnixMilli()}
	for info.Name == "" || t.named(info.Name) != nil {
		info.Name = signInPrefix + strings.ToLower(rand.Text()[:4])
	}
	secret, err := t.issue(info)
	return api.SignIn{Token: secret, ExpiresAt: info.ExpiresAt}, err
}

// SignOut revokes a token that SignIn made, and no other.
func (t *Tokens) SignOut(name string) error {
	if found := t.named(name); found != nil && found.ExpiresAt == 0 {
		return api.Errorf(api.BadRequest, "the token %q did not come from signing in; `reeve token revoke` ends it", name)
	}
	return t.Revoke(name)
}

func (t *Tokens) spend(code string) (valid bool) {
	hash := hashOf(code)
	t.mu.Lock()
	defer t.mu.Unlock()
	expiresAt := t.codes[hash]
	delete(t.codes, hash)
	return time.Now().UnixMilli() < expiresAt
}

// makeRoom removes the sign-ins that have expired, and the oldest beyond the
// limit. The caller holds t.changing.
func (t *Tokens) makeRoom() error {
	signIns := slices.DeleteFunc(t.oldestFirst(), func(each *token) bool { return each.ExpiresAt == 0 })
	for i, each := range signIns {
		if each.expired() || len(signIns)-i >= maxSignIns {
			if err := t.remove(each); err != nil {
				return err
			}
		}
	}
	return nil
}
