package models

import (
	"cmp"
	"context"
	"time"

	"reeve/host/config"
	"reeve/schema/transcript"
	"reeve/sdk/provider"
)

const describeTimeout = 15 * time.Second

// Info is what is known of a model.
type Info struct {
	ContextWindow int64 // tokens; 0 if unknown
	Scripted      bool
	Price         *config.Price // nil if unknown
}

// Info describes the list's first model or, while that cannot be had, the first fallback that
// can. Its errors are those of Call.
func (r *Registry) Info(ctx context.Context, list List) (Info, error) {
	if known, ok := r.infos.Load(list.Models[0].String()); ok {
		return known.(Info), nil
	}
	answer, err := r.inTurn(ctx, list, Watch{}, func(ref Ref, info Info) (Result, error) {
		if ref.standsIn && list.forbids(info) {
			return Result{}, errUnpriced
		}
		return Result{}, nil
	})
	return answer.Info, err
}

// info asks the provider about the model once, and fills the gaps from the catalog. A price in the config file wins.
func (r *Registry) info(ctx context.Context, ref Ref) (Info, error) {
	name := ref.String()
	if known, ok := r.infos.Load(name); ok {
		return known.(Info), nil
	}
	description, err := r.Describe(ctx, ref.Provider)
	if err != nil {
		return Info{}, err
	}

	info := Info{Scripted: true, Price: &config.Price{}}
	if !description.Scripted {
		info = lookUp(r.config.Providers[ref.Provider], ref.Model)
	}
	for _, model := range description.Models {
		if model.ID == ref.Model {
			info.ContextWindow = cmp.Or(max(0, model.ContextWindow), info.ContextWindow)
		}
	}
	if price, ok := r.config.Prices[name]; ok {
		info.Price = &price
	}
	r.infos.Store(name, info)
	return info, nil
}

// Describe asks a provider what it is, starting it if need be. Its error is not redacted.
func (r *Registry) Describe(ctx context.Context, name string) (provider.Description, error) {
	p, err := r.connect(ctx, name)
	if err != nil {
		return provider.Description{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, describeTimeout,
		&provider.Error{Kind: provider.ConnectionLost, Message: "the plugin did not describe itself within " + describeTimeout.String()})
	defer cancel()
	return p.Describe(ctx)
}

// cost returns the USD that usage costs, or nil if the price is unknown.
func cost(price *config.Price, usage transcript.Usage) *float64 {
	if price == nil {
		return nil
	}
	fresh := max(0, usage.Input-usage.CacheRead-usage.CacheWrite)
	return new((float64(fresh)*price.Input +
		float64(usage.CacheRead)**cmp.Or(price.CacheRead, &price.Input) +
		float64(usage.CacheWrite)**cmp.Or(price.CacheWrite, &price.Input) +
		float64(usage.Output)*price.Output) / 1e6)
}
