package client

import (
	"context"
	"net/http"
	"net/url"

	"reeve/schema/api"
)

// ConsoleLink returns a link that signs one browser in to the web console, at the
// client's project if it has one. With no listener the error is a Conflict. Unix socket only.
func (c *Client) ConsoleLink(ctx context.Context) (string, error) {
	link, err := Call[api.ConsoleLink](ctx, c, api.CommandConsoleLink, nil)
	return link.URL, err
}

// SignIn exchanges the code of a console link for a token. It needs none itself.
func (c *Client) SignIn(ctx context.Context, code string) (api.SignIn, error) {
	return route[api.SignIn](ctx, c, http.MethodPost, "/console/sign-in", url.Values{}, api.SignInRequest{Code: code})
}

// SignOut ends the client's token, which must have come from SignIn.
func (c *Client) SignOut(ctx context.Context) error {
	return c.do(ctx, api.CommandConsoleSignOut, nil)
}
