package api

// The commands of the web console.
const (
	CommandConsoleLink    = "console.link"
	CommandConsoleSignOut = "console.sign-out"
)

// ConsoleLink is the result of console.link.
type ConsoleLink struct {
	URL string `json:"url" doc:"The console's address. Its fragment holds a code that works once, for two minutes."`
}

// SignInRequest is the body of POST /console/sign-in.
type SignInRequest struct {
	Code string `json:"code" doc:"From the fragment of a link that console.link made."`
}

// SignIn is the answer of POST /console/sign-in.
type SignIn struct {
	Token     string `json:"token" doc:"A full token, shown this once."`
	ExpiresAt int64  `json:"expiresAt"`
}
