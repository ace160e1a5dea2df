package api

// Scope is what a token may do.
type Scope string

// The scopes.
const (
	ScopeFull     Scope = "full"
	ScopeReadOnly Scope = "read-only"
)

// Token describes a token without revealing it.
type Token struct {
	Name      string `json:"name"`
	Scope     Scope  `json:"scope"`
	CreatedAt int64  `json:"createdAt"`
	ExpiresAt int64  `json:"expiresAt,omitzero" doc:"Only a token of the web console expires."`
}

// Project is a registered folder.
type Project struct {
	ID        string `json:"id"`
	Directory string `json:"directory"`
}

// Limits is the limits that config can set.
type Limits struct {
	TasksPerRun     int `json:"tasks_per_run"`
	ConcurrentTasks int `json:"concurrent_tasks"`
	BodyBytes       int `json:"body_bytes"`
}

// ServerInfo describes the daemon to a caller.
type ServerInfo struct {
	Version string `json:"version"`
	Scope   Scope  `json:"scope"`
	Limits  Limits `json:"limits"`
	// Working lets the CLI tell whether a restart would interrupt anything.
	Working int `json:"working" doc:"How many tasks, verification rounds and turns of sessions are running, in all projects."`
	// Goroutines shows a leak that memory alone would hide for long.
	Goroutines int `json:"goroutines" doc:"How many goroutines the daemon has. It follows the work in hand, not the work done."`
}
