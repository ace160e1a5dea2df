// Package models is how the host calls a model. It finds the provider, retries what
// is worth retrying, and returns each reply whole, counted and priced.
package models

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"

	"reeve/host/config"
	"reeve/host/redact"
	"reeve/host/supervisor"
	"reeve/sdk/plugin"
	"reeve/sdk/provider"
)

// Ref is a model, and the settings that were written beside its name.
type Ref struct {
	Provider   string          `json:"provider"`
	Model      string          `json:"model"`
	Variant    string          `json:"variant,omitzero"`
	Effort     string          `json:"effort,omitzero"`
	Parameters json.RawMessage `json:"parameters,omitzero"`

	standsIn bool // it is called as a fallback
}

func (r Ref) String() string { return r.Provider + "/" + r.Model }

// Registry is the configured providers. It is safe for concurrent use.
type Registry struct {
	config     *config.Config
	supervisor *supervisor.Supervisor
	redact     *redact.Redactor

	plugins sync.Map // provider name to *supervisor.Plugin
	infos   sync.Map // Ref.String() to Info
	rests   rests
}

// New returns a registry that has started no plugin.
func New(cfg *config.Config, sup *supervisor.Supervisor, red *redact.Redactor) *Registry {
	return &Registry{config: cfg, supervisor: sup, redact: red}
}

// Resolve returns the models that roles and provider/models name, each once and in order. It starts no plugin.
func (r *Registry) Resolve(names ...string) (refs []Ref, _ error) {
	for _, name := range names {
		list, isRole := r.config.Models[name]
		if !isRole {
			list = config.ModelList{name}
		}
		for _, model := range list {
			ref, err := r.parse(model)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(refs, func(r Ref) bool { return r.String() == model }) {
				refs = append(refs, ref)
			}
		}
	}
	return refs, nil
}

func (r *Registry) parse(name string) (Ref, error) {
	providerName, model, ok := strings.Cut(name, "/") // the model's own name may hold slashes
	if !ok {
		return Ref{}, fmt.Errorf("no model has the role %q: set models.%s in the config file, or name one as provider/model", name, name)
	}
	if providerName == "" || model == "" {
		return Ref{}, fmt.Errorf("%q is not of the form provider/model", name)
	}
	if _, ok := r.config.Providers[providerName]; !ok {
		return Ref{}, fmt.Errorf("model %q: %s", name, r.unknownProvider(providerName))
	}
	return Ref{Provider: providerName, Model: model}, nil
}

func (r *Registry) unknownProvider(name string) string {
	advice := fmt.Sprintf("the config file has no providers.%s", name)
	if len(r.config.Providers) > 0 {
		advice += " (it has " + strings.Join(slices.Sorted(maps.Keys(r.config.Providers)), ", ") + ")"
	}
	return advice
}

// connect returns the named provider, started if need be.
func (r *Registry) connect(ctx context.Context, name string) (provider.Provider, error) {
	p, err := r.plugin(name)
	if err != nil {
		return nil, err
	}
	conn, err := p.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return provider.NewClient(conn), nil
}

func (r *Registry) plugin(name string) (*supervisor.Plugin, error) {
	if known, ok := r.plugins.Load(name); ok {
		return known.(*supervisor.Plugin), nil
	}
	entry, ok := r.config.Providers[name]
	if !ok { // a stored run may name a provider that has since been removed
		return nil, &supervisor.StartError{Kind: plugin.KindProvider, Name: name, Reason: r.unknownProvider(name)}
	}
	settings, err := settingsOf(entry)
	if err != nil {
		return nil, &supervisor.StartError{Kind: plugin.KindProvider, Name: name, Reason: err.Error()}
	}
	p := r.supervisor.Plugin(supervisor.Spec{Kind: plugin.KindProvider, Name: name, Plugin: entry.Plugin, Config: settings})
	r.plugins.Store(name, p)
	return p, nil
}

// settingsOf returns what a provider is configured with: its own entry and its own key.
func settingsOf(entry config.Provider) (_ json.RawMessage, err error) {
	settings := provider.Config{BaseURL: entry.BaseURL}
	if entry.APIKeyEnv != "" {
		settings.APIKey = strings.TrimSpace(os.Getenv(entry.APIKeyEnv))
		if settings.APIKey == "" {
			return nil, fmt.Errorf("its api_key_env, %s, is not set in the daemon's environment", entry.APIKeyEnv)
		}
	}
	if entry.Options != nil {
		if settings.Options, err = jsonv2.Marshal(entry.Options, jsonv2.Deterministic(true)); err != nil {
			return nil, fmt.Errorf("its options: %w", err)
		}
	}
	return jsonv2.Marshal(settings)
}
