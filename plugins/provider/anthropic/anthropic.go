// Package anthropic is the provider for Anthropic's Messages API. It gives signed
// thinking back as it came, and never returns part of a reply as if it were the whole.
//
// The SDK sends the requests and splits the streams into events. Bodies are encoded
// and decoded here, since its message types would add megabytes to the binary.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"reeve/sdk/httpprovider"
	"reeve/sdk/provider"
)

const defaultBaseURL = "https://api.anthropic.com"

type service struct {
	client  []option.RequestOption
	options httpprovider.Options
}

// New returns the provider for the server at config's base URL, or else Anthropic's.
func New(config provider.Config) (provider.Provider, error) {
	s := &service{}
	if err := httpprovider.DecodeOptions(config, &s.options); err != nil {
		return nil, err
	}
	if config.BaseURL == "" && config.APIKey == "" {
		return nil, errors.New("the Anthropic API needs a key: set api_key_env, or base_url for another server")
	}
	baseURL := cmp.Or(config.BaseURL, defaultBaseURL)
	if err := httpprovider.CheckBaseURL(baseURL); err != nil {
		return nil, err
	}
	s.client = []option.RequestOption{
		option.WithBaseURL(strings.TrimSuffix(strings.TrimRight(baseURL, "/"), "/v1")),
		option.WithHTTPClient(httpprovider.NewClient()),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(),
		option.WithMiddleware(httpprovider.TypeRefusals),
	}
	if config.APIKey != "" {
		s.client = append(s.client, option.WithAPIKey(config.APIKey))
	}
	if config.APIKey != "" && config.BaseURL != "" {
		// The SDK sends a bearer token. Many gateways still look for the older header.
		s.client = append(s.client, option.WithHeader("X-Api-Key", config.APIKey))
	}
	return s, nil
}

func (s *service) Describe(context.Context) (provider.Description, error) {
	return s.options.Description(), nil
}

func (s *service) Complete(ctx context.Context, request provider.Request, emit func(provider.Delta)) (provider.Reply, error) {
	// A signature covers the model and all that came before it, so a shortened conversation
	// or a new system prompt voids it, and the service's advice is to leave the blocks out.
	return httpprovider.RetryUnsigned("thinking` block", func(afresh bool) (provider.Reply, error) {
		return s.call(ctx, request, afresh, emit)
	})
}

func (s *service) call(ctx context.Context, request provider.Request, afresh bool, emit func(provider.Delta)) (provider.Reply, error) {
	body, err := encodeRequest(request, s.options, afresh)
	if err != nil {
		return provider.Reply{}, &provider.Error{Kind: provider.BadRequest, Message: err.Error()}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Not sdk.NewClient, which would add a key, an address and headers from ANTHROPIC_*
	// variables and files, and link every endpoint into the binary.
	client := sdk.Client{Options: s.client}
	var response *http.Response
	if err := client.Post(ctx, "v1/messages", body, &response); err != nil {
		return provider.Reply{}, httpprovider.SendError(err)
	}
	defer response.Body.Close()

	a := &assembly{emit: emit, open: map[int]*partialBlock{}}
	if err := a.read(response.Body); err != nil {
		return provider.Reply{}, err
	}
	httpprovider.Drain(response.Body, cancel)
	return a.reply(afresh)
}
