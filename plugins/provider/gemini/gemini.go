// Package gemini is the provider for Google's Gemini API. It gives thought signatures
// back on the parts that they came with, and never returns part of a reply as if it
// were the whole.
//
// The SDK sends the requests and decodes the streams. Bodies are encoded here, since
// its conversions reorder a schema's properties and have no room for other parameters.
package gemini

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"

	"google.golang.org/genai"

	"reeve/sdk/httpprovider"
	"reeve/sdk/provider"
)

const (
	defaultBaseURL = "https://generativelanguage.googleapis.com"
	// defaultVersion serves preview models too, which the SDK's default does not.
	defaultVersion = "v1beta"
)

type service struct {
	models  *genai.Models
	options httpprovider.Options
}

// New returns the provider for the server at config's base URL, or else Google's.
func New(config provider.Config) (provider.Provider, error) {
	s := &service{}
	if err := httpprovider.DecodeOptions(config, &s.options); err != nil {
		return nil, err
	}
	if config.BaseURL == "" && config.APIKey == "" {
		return nil, errors.New("the Gemini API needs a key: set api_key_env, or base_url for another server")
	}
	baseURL, version := strings.TrimRight(cmp.Or(config.BaseURL, defaultBaseURL), "/"), defaultVersion
	if err := httpprovider.CheckBaseURL(baseURL); err != nil {
		return nil, err
	}
	if parent, last := path.Split(baseURL); last == "v1" || last == "v1beta" || last == "v1alpha" {
		baseURL, version = parent, last
	}
	httpClient := httpprovider.NewClient()
	httpClient.Transport = transport{next: httpClient.Transport, key: config.APIKey}
	// The SDK takes from GOOGLE_* and GEMINI_* variables whatever is left empty here.
	client, err := genai.NewClient(context.Background(), &genai.ClientConfig{
		Backend:     genai.BackendGeminiAPI,
		APIKey:      "set by the transport",
		HTTPClient:  httpClient,
		HTTPOptions: genai.HTTPOptions{BaseURL: baseURL, APIVersion: version, RetryOptions: &genai.HTTPRetryOptions{Attempts: new(int32(1))}},
	})
	if err != nil {
		return nil, err
	}
	s.models = client.Models
	return s, nil
}

func (s *service) Describe(context.Context) (provider.Description, error) {
	return s.options.Description(), nil
}

func (s *service) Complete(ctx context.Context, request provider.Request, emit func(provider.Delta)) (provider.Reply, error) {
	// The service rejects a signature that another model or account made.
	return httpprovider.RetryUnsigned("thought signature", func(afresh bool) (provider.Reply, error) {
		return s.call(ctx, request, afresh, emit)
	})
}

func (s *service) call(ctx context.Context, request provider.Request, afresh bool, emit func(provider.Delta)) (provider.Reply, error) {
	body, err := encodeRequest(request, s.options, afresh)
	if err != nil {
		return provider.Reply{}, &provider.Error{Kind: provider.BadRequest, Message: err.Error()}
	}
	a := &assembly{emit: emit, tools: request.Tools}
	if err := s.stream(ctx, request.Model, body, a.add); err != nil {
		return provider.Reply{}, typed(err)
	}
	return a.reply(afresh)
}

func (s *service) stream(ctx context.Context, model string, body map[string]any, add func(*genai.GenerateContentResponse)) (err error) {
	// The SDK panics at a chunk of the wrong shape, which must not end the other calls.
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *runtime.TypeAssertionError:
			err = fmt.Errorf("a chunk has the wrong shape: %w", cause)
		default:
			panic(cause)
		}
	}()
	config := &genai.GenerateContentConfig{
		AutomaticContinuation: new(false), // the host counts and bounds every call
		HTTPOptions:           &genai.HTTPOptions{ExtrasRequestProvider: func(map[string]any) map[string]any { return body }},
	}
	for chunk, err := range s.models.GenerateContentStream(ctx, model, nil, config) {
		if err != nil {
			return err
		}
		add(chunk)
	}
	return nil
}
