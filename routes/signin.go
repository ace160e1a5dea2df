package routes

import (
	"net/url"

	"reeve/routes/console"
	"reeve/schema/api"
)

const signInPath = console.Path + "sign-in"

func (s *server) signInRoute() route {
	return post(signInPath, "signIn", "Exchange the one-time code of a console link for a token", anyone,
		func(_ *call, body api.SignInRequest) (api.SignIn, error) { return s.Tokens.SignIn(body.Code) })
}

func (s *server) consoleCommands() []command {
	return []command{
		do(api.CommandConsoleLink, "Make a link that signs one browser in, at the project that the request selects, if any", localToken, s.consoleLink),
		do(api.CommandConsoleSignOut, "End the caller's token, if it came from signing in", fullToken, func(c *call, _ nothing) (bool, error) {
			return true, s.Tokens.SignOut(c.Name)
		}),
	}
}

// consoleLink puts the code in the fragment, which a browser sends to no server.
func (s *server) consoleLink(c *call, _ nothing) (api.ConsoleLink, error) {
	if s.Address == "" {
		return api.ConsoleLink{}, api.Errorf(api.Conflict, "the web console needs the daemon's listener, which is off: set listen in the config")
	}
	fragment := url.Values{}
	if named := selectors(c.r.URL.Query(), c.r.Header); len(named) > 0 {
		project, err := s.Projects.Select(named...)
		if err != nil {
			return api.ConsoleLink{}, err
		}
		fragment.Set("project", project.ID)
	}
	fragment.Set("code", s.Tokens.NewCode())
	return api.ConsoleLink{URL: "http://" + s.Address + console.Path + "#" + fragment.Encode()}, nil
}
