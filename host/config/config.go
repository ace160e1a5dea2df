// Package config reads config.yaml. What Load returns is valid and complete, so
// callers apply no defaults.
package config

import (
	"time"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// MaxTasksPerRun is the highest value of limits.tasks_per_run.
const MaxTasksPerRun = 10_000

// Config is the settings of one home.
type Config struct {
	Listen string   `json:"listen,omitzero"`
	CORS   []string `json:"cors,omitzero"`
	// Permission is empty if the file sets none, which lets a local start ask for more.
	Permission    plan.Mode            `json:"permission,omitzero"`
	Engine        string               `json:"engine,omitzero"`
	Engines       map[string]Engine    `json:"engines,omitzero"`
	Providers     map[string]Provider  `json:"providers,omitzero"`
	Models        map[string]ModelList `json:"models,omitzero"`
	Prices        map[string]Price     `json:"prices,omitzero"`
	Limits        api.Limits           `json:"limits,omitzero"`
	Agents        map[string]Agent     `json:"agents,omitzero"`
	PlanExitAgent string               `json:"plan_exit_agent,omitzero"`
	Rules         []Rule               `json:"rules,omitzero"`
	ModelRetries  int                  `json:"model_retries,omitzero"`
	Sandbox       Sandbox              `json:"sandbox,omitzero"`
	WebFetch      WebFetch             `json:"webfetch,omitzero"`
	MCP           map[string]MCPServer `json:"mcp,omitzero"`
	Memory        Memory               `json:"memory,omitzero"`
	Notify        []NotifyTarget       `json:"notify,omitzero"`
}

// Memory bounds what saved facts may cost.
type Memory struct {
	// PromptChars is the room for entries in a system prompt. 0 leaves them out.
	PromptChars int `json:"prompt_chars,omitzero"`
	// Deadline is the time that all the candidates for the memory model have together.
	Deadline time.Duration `json:"deadline,omitzero"`
}

// maxMemoryDeadline lets an answer reach a client that gives up after a minute.
const maxMemoryDeadline = 55 * time.Second

// Plugin says how to start an engine or a provider.
type Plugin struct {
	// Plugin is the name of a built-in, or the absolute path of a third party's program.
	Plugin  string         `json:"plugin"`
	Args    []string       `json:"args,omitzero"`
	Env     []string       `json:"env,omitzero"`
	SHA256  string         `json:"sha256,omitzero"`
	Options map[string]any `json:"options,omitzero"`
}

// Engine is a plugin that drives agents.
type Engine struct {
	Plugin
	// Command is the outside agent that the engine wraps, if it wraps one.
	Command []string `json:"command,omitzero"`
	// Writable is the absolute paths that this agent may write besides a command's.
	Writable []string `json:"writable,omitzero"`
}

// Provider is a plugin that calls models.
type Provider struct {
	Plugin
	BaseURL   string `json:"base_url,omitzero"`
	APIKeyEnv string `json:"api_key_env,omitzero"`
	// API reaches the openai plugin among its options.
	API string `json:"api,omitzero" enum:"chat,responses"`
}

// Price is USD per million tokens. Cached tokens cost as input unless priced.
type Price struct {
	Input      float64  `json:"input"`
	Output     float64  `json:"output"`
	CacheRead  *float64 `json:"cache_read,omitzero"`
	CacheWrite *float64 `json:"cache_write,omitzero"`
}

// Agent is a profile: a prompt and the limits that go with it.
type Agent struct {
	Description string    `json:"description,omitzero"`
	Prompt      string    `json:"prompt,omitzero"`
	Model       ModelList `json:"model,omitzero"`
	Engine      string    `json:"engine,omitzero"`
	Mode        string    `json:"mode,omitzero" enum:"primary,subagent,all"`
	Hidden      bool      `json:"hidden,omitzero"`
	Permission  plan.Mode `json:"permission,omitzero"`
	Tools       []string  `json:"tools,omitzero"` // nil: all
	Rules       []Rule    `json:"rules,omitzero"`
	MaxSteps    int       `json:"max_steps,omitzero"`
}

// Rule decides the tool calls that match it.
type Rule struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern,omitzero"`
	Action     string `json:"action" enum:"allow,ask,deny"`
}

// Sandbox is what commands may touch beyond the defaults. Its paths are absolute.
type Sandbox struct {
	Mode        string   `json:"mode,omitzero" enum:"auto,bubblewrap,landlock,off"`
	Writable    []string `json:"writable,omitzero"`
	Hidden      []string `json:"hidden,omitzero"`
	Env         []string `json:"env,omitzero"`
	UnixSockets bool     `json:"unix_sockets,omitzero"`
}

// WebFetch is what the tool of that name may reach beyond the defaults.
type WebFetch struct {
	// Allow lists the HOST:PORT of loopback, link-local and unspecified addresses.
	Allow []string `json:"allow,omitzero"`
}
