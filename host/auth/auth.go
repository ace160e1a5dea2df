// Package auth keeps the tokens. A token is shown once and stored only as a hash.
// Checking one costs no query, and a change takes effect as soon as it is on disk.
package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"reeve/host/store"
	"reeve/schema/api"
)

const (
	tokenPrefix   = "reeve_"
	maxNameLength = 64

	upsertToken store.Statement = "INSERT OR REPLACE INTO tokens (name, hash, scope, created_at, expires_at) VALUES (?, ?, ?, ?, ?)"
	deleteToken store.Statement = "DELETE FROM tokens WHERE name = ?"
)

// Caller is who sent a request.
type Caller struct {
	Name  string // of the token
	Scope api.Scope
	Local bool // the request came over the Unix socket
}

// Tokens is the tokens of one home.
type Tokens struct {
	store *store.Store

	changing sync.Mutex // held across a commit, so that checking a token never waits for the disk
	cliPath  string     // guarded by changing

	mu     sync.RWMutex
	byHash map[string]*token
	codes  map[string]int64 // when each sign-in code expires, by its hash
}

type token struct {
	api.Token
	hash    string
	revoked chan struct{}
}

func (t *token) expired() bool { return t.ExpiresAt != 0 && t.ExpiresAt <= time.Now().UnixMilli() }

// Open loads the stored tokens.
func Open(ctx context.Context, db *store.Store) (*Tokens, error) {
	var rows []struct {
		Name, Hash           string
		Scope                api.Scope
		CreatedAt, ExpiresAt int64
	}
	if err := db.DB.NewRaw("SELECT name, hash, scope, created_at, expires_at FROM tokens").Scan(ctx, &rows); err != nil {
		return nil, fmt.Errorf("load the tokens: %w", err)
	}
	t := &Tokens{store: db, byHash: make(map[string]*token, len(rows)), codes: map[string]int64{}}
	for _, row := range rows {
		t.remember(api.Token{Name: row.Name, Scope: row.Scope, CreatedAt: row.CreatedAt, ExpiresAt: row.ExpiresAt}, row.Hash)
	}
	return t, nil
}

// Authenticate returns the holder of a token, and a channel that closes when it is revoked.
func (t *Tokens) Authenticate(secret string) (caller Caller, revoked <-chan struct{}, ok bool) {
	hash := hashOf(secret)
	t.mu.RLock()
	defer t.mu.RUnlock()
	found, ok := t.byHash[hash]
	if !ok || found.expired() {
		return Caller{}, nil, false
	}
	return Caller{Name: found.Name, Scope: found.Scope}, found.revoked, true
}

// Create makes a token and returns it. It cannot be read again.
func (t *Tokens) Create(name string, scope api.Scope) (string, error) {
	if name == "" || len(name) > maxNameLength || strings.ContainsFunc(name, notInName) {
		return "", api.FieldError("name", "the token name %.80q must be 1 to %d letters, digits, hyphens and underscores", name, maxNameLength)
	}
	t.changing.Lock()
	defer t.changing.Unlock()
	if name == CLIName {
		return "", api.Errorf(api.Conflict, "the token name %q belongs to reeve's own command line", name)
	}
	if t.named(name) != nil {
		return "", api.Errorf(api.Conflict, "a token named %q exists already", name)
	}
	return t.issue(api.Token{Name: name, Scope: scope})
}

// List returns the tokens that work, oldest first.
func (t *Tokens) List() []api.Token {
	list := []api.Token{}
	for _, each := range t.oldestFirst() {
		if !each.expired() {
			list = append(list, each.Token)
		}
	}
	return list
}

func (t *Tokens) oldestFirst() []*token {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.SortedFunc(maps.Values(t.byHash), func(a, b *token) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.Name, b.Name))
	})
}

// Revoke deletes a token. If it is the CLI's, a new one takes its place.
func (t *Tokens) Revoke(name string) error {
	t.changing.Lock()
	defer t.changing.Unlock()
	old := t.named(name)
	if old == nil {
		return api.Errorf(api.NotFound, "no token is named %.80q", name)
	}
	if err := t.remove(old); err != nil {
		return err
	}
	return t.restoreCLIToken()
}

// remove deletes a token. The caller holds t.changing.
func (t *Tokens) remove(old *token) error {
	if err := t.store.Commit(deleteToken.With(old.Name)); err != nil {
		return fmt.Errorf("revoke token %s: %w", old.Name, err)
	}
	t.forget(old)
	return nil
}

// issue stores a new token, in place of any of that name. The caller holds t.changing.
func (t *Tokens) issue(info api.Token) (string, error) {
	var random [32]byte
	_, _ = rand.Read(random[:]) // never fails
	secret := tokenPrefix + hex.EncodeToString(random[:])
	hash := hashOf(secret)
	info.CreatedAt = time.Now().UnixMilli()
	if err := t.store.Commit(upsertToken.With(info.Name, hash, string(info.Scope), info.CreatedAt, info.ExpiresAt)); err != nil {
		return "", fmt.Errorf("store token %s: %w", info.Name, err)
	}
	if old := t.named(info.Name); old != nil {
		t.forget(old)
	}
	t.remember(info, hash)
	return secret, nil
}

func (t *Tokens) named(name string) *token {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, each := range t.byHash {
		if each.Name == name {
			return each
		}
	}
	return nil
}

func (t *Tokens) remember(info api.Token, hash string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byHash[hash] = &token{Token: info, hash: hash, revoked: make(chan struct{})}
}

func (t *Tokens) forget(old *token) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byHash, old.hash)
	close(old.revoked)
}

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func notInName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
