package config

import (
	"cmp"
	"encoding/hex"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/schema/plan"
)

// The names that the file may use for things that it does not define itself.
var (
	builtinEngines   = []string{"acp", "native"}
	builtinProviders = []string{"anthropic", "gemini", "openai", "scripted"}
	rulePermissions  = []string{"read", "edit", "bash", "external_directory", "webfetch", "task", "workflow", "mcp"}
	toolNames        = []string{
		"read", "glob", "grep", "edit", "write", "bash", "webfetch", "question", "plan_review", "task",
		"workflow_start", "workflow_status", "workflow_events", "workflow_artifacts", "workflow_control",
	}
)

// validate checks what types cannot, makes paths absolute, and fills in the defaults
// of entries that the file added.
func (s *source) validate(c *Config) {
	if c.Listen != "" {
		if _, err := CheckListen(c.Listen); err != nil {
			s.fail("listen", "%v", err)
		}
	}
	for i, origin := range c.CORS {
		if err := checkOrigin(origin); err != nil {
			s.fail(item("cors", i), "%v", err)
		}
	}
	for i, entry := range c.WebFetch.Allow {
		if err := checkHostPort(entry); err != nil {
			s.fail(item("webfetch.allow", i), "%v", err)
		}
	}
	s.mode("permission", c.Permission)
	s.between("limits.tasks_per_run", c.Limits.TasksPerRun, 1, MaxTasksPerRun)
	s.between("limits.concurrent_tasks", c.Limits.ConcurrentTasks, 1, 256)
	s.between("limits.body_bytes", c.Limits.BodyBytes, 1<<10, 64<<20)
	s.between("model_retries", c.ModelRetries, 0, 20)
	s.between("memory.prompt_chars", c.Memory.PromptChars, 0, 1_000_000)
	if d := c.Memory.Deadline; d <= 0 || d > maxMemoryDeadline {
		s.fail("memory.deadline", "expected more than 0s and at most %s, found %s", maxMemoryDeadline, d)
	}
	s.rules("rules", c.Rules)
	s.paths("sandbox.writable", c.Sandbox.Writable)
	s.paths("sandbox.hidden", c.Sandbox.Hidden)
	s.variables("sandbox.env", c.Sandbox.Env)

	defined(s, "engine", "engine", c.Engine, c.Engines)
	each(s, "engines", c.Engines, s.engine)
	s.mcpServers(c.MCP)
	each(s, "providers", c.Providers, s.provider)
	s.notifyTargets(c)
	each(s, "models", c.Models, func(key string, list *ModelList) { s.modelList(key, *list, false, c) })
	each(s, "agents", c.Agents, func(key string, a *Agent) { s.agent(key, a, c) })
	for model, price := range c.Prices {
		key := member("prices", model)
		s.model(key, model, c)
		s.price(key, price)
	}
}

// each checks the names in a section, and lets visit check and amend their entries.
func each[T any](s *source, section string, entries map[string]T, visit func(key string, entry *T)) {
	for name, entry := range entries {
		key := member(section, name)
		if !isName(name, "_-.") {
			s.fail(key, "a name takes letters, digits, _, - and . only")
		}
		visit(key, &entry)
		entries[name] = entry
	}
}

// isName reports whether name begins with a letter, a digit or _, and goes on with
// letters, digits and the given punctuation.
func isName(name, punctuation string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return name != "" && strings.Contains(alphanumeric+"_", name[:1]) && strings.Trim(name, alphanumeric+punctuation) == ""
}

func (s *source) plugin(key string, p *Plugin, builtins []string) {
	isPath := strings.Contains(p.Plugin, "/")
	if isPath {
		p.Plugin = s.absolute(key+".plugin", p.Plugin)
	} else if !slices.Contains(builtins, p.Plugin) {
		s.fail(key+".plugin", "%s is neither built in (%s) nor a path, such as ./my-plugin", shown(p.Plugin), strings.Join(builtins, ", "))
	}
	s.variables(key+".env", p.Env)
	if p.SHA256 == "" {
		return
	}
	if sum, err := hex.DecodeString(p.SHA256); err != nil || len(sum) != 32 {
		s.fail(key+".sha256", "expected 64 hexadecimal digits, found %s", shown(p.SHA256))
	} else if !isPath {
		s.fail(key+".sha256", "only a plugin given by its path has a checksum")
	}
}

func (s *source) provider(key string, p *Provider) {
	s.plugin(key, &p.Plugin, builtinProviders)
	if p.BaseURL != "" {
		s.httpURL(key+".base_url", p.BaseURL)
	}
	if p.APIKeyEnv != "" {
		s.variable(key+".api_key_env", p.APIKeyEnv)
	}
	if p.BaseURL == "" { // a service's key is never sent to another server unasked
		p.APIKeyEnv = cmp.Or(p.APIKeyEnv, serviceNamed(p.Plugin.Plugin).key)
	}
	if p.API != "" {
		if p.Plugin.Plugin != "openai" {
			s.fail(key+".api", "only the plugin openai has a choice of API")
		}
		options := map[string]any{}
		maps.Copy(options, p.Options)
		options["api"], p.Options = p.API, options
	}
	if script, ok := p.Options["script"].(string); ok && p.Plugin.Plugin == "scripted" {
		p.Options["script"] = s.absolute(key+".options.script", script)
	}
}

func isHTTP(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func (s *source) httpURL(key, address string) {
	if !isHTTP(address) {
		s.fail(key, "expected an http or https URL, found %s", shown(address))
	}
}

func (s *source) model(key, model string, c *Config) {
	provider, id, _ := strings.Cut(model, "/")
	switch {
	case provider == "" || id == "":
		s.fail(key, "expected provider/model, found %s", shown(model))
	case serviceNamed(provider).key != "" && c.Providers[provider].Plugin.Plugin == "" && !s.valued["providers"]:
		s.fail(key, "no provider is named %q; set %s, or add one under providers", provider, serviceNamed(provider).key)
	default:
		defined(s, key, "provider", provider, c.Providers)
	}
}

// maxPrice keeps every cost a finite number, which JSON can hold.
const maxPrice = 1_000_000_000

func (s *source) price(key string, p Price) {
	for name, usd := range map[string]*float64{"input": &p.Input, "output": &p.Output, "cache_read": p.CacheRead, "cache_write": p.CacheWrite} {
		if usd != nil && *usd < 0 {
			s.fail(member(key, name), "a price cannot be negative, found %v", *usd)
		} else if usd != nil && *usd > maxPrice {
			s.fail(member(key, name), "a price cannot be over %d, found %v", maxPrice, *usd)
		}
	}
}

func (s *source) agent(key string, a *Agent, c *Config) {
	if slices.Equal(a.Model, ModelList{""}) { // an empty name is none
		a.Model = nil
	}
	s.modelList(key+".model", a.Model, true, c)
	if a.Engine != "" {
		defined(s, key+".engine", "engine", a.Engine, c.Engines)
	}
	for i, tool := range a.Tools {
		if c.MCPServerOf(tool) == "" {
			oneOf(s, item(key+".tools", i), tool, toolNames)
		}
	}
	s.mode(key+".permission", a.Permission)
	s.rules(key+".rules", a.Rules)
	a.Mode = cmp.Or(a.Mode, "all")
	if !s.valued[key+".max_steps"] {
		a.MaxSteps = defaultMaxSteps
	}
	s.between(key+".max_steps", a.MaxSteps, 1, 1_000_000)
}

func (s *source) rules(key string, rules []Rule) {
	for i, rule := range rules {
		at := item(key, i)
		oneOf(s, at+".permission", rule.Permission, rulePermissions)
		if _, written := s.lines[at+".pattern"]; !written {
			rules[i].Pattern = "*"
		} else if rule.Pattern == "" { // to take it for * would widen the rule unnoticed
			s.fail(at+".pattern", `is empty; write "*" to match everything, or "~" for the home folder`)
		}
	}
}

func (s *source) mode(key string, mode plan.Mode) {
	if mode != "" {
		oneOf(s, key, mode, plan.Modes)
	}
}

func (s *source) between(key string, value, lowest, highest int) {
	if value < lowest || value > highest {
		s.fail(key, "expected %d to %d, found %d", lowest, highest, value)
	}
}

func (s *source) variables(key string, names []string) {
	for i, name := range names {
		s.variable(item(key, i), name)
	}
}

// variable does not show a bad name, which is most often the secret itself.
func (s *source) variable(key, name string) {
	if !isName(name, "_") {
		s.fail(key, "expected the name of an environment variable, such as MY_API_KEY, with no $ and no value")
	}
}

func (s *source) paths(key string, paths []string) {
	for i, path := range paths {
		paths[i] = s.absolute(item(key, i), path)
	}
}

func (s *source) absolute(key, path string) string {
	switch {
	case path == "":
		s.fail(key, "expected a path, found nothing")
	case path == "~" || strings.HasPrefix(path, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			s.fail(key, "cannot expand ~: %v", err)
		}
		return filepath.Join(home, path[1:])
	case path[0] == '~' || path[0] == '$':
		s.fail(key, "%s is not expanded; begin a path with /, ~/ or ./", shown(path))
	case !filepath.IsAbs(path):
		return filepath.Join(s.dir, path)
	}
	return filepath.Clean(path)
}

func oneOf[T ~string](s *source, key string, value T, choices []T) {
	if slices.Contains(choices, value) {
		return
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	s.fail(key, "expected one of %s; found %s", strings.Join(names, ", "), shown(string(value)))
}

// defined checks that name refers to one of entries.
func defined[T any](s *source, key, what, name string, entries map[string]T) {
	if _, ok := entries[name]; ok {
		return
	}
	known := "there is none"
	if len(entries) > 0 {
		known = "the names are " + strings.Join(slices.Sorted(maps.Keys(entries)), ", ")
	}
	s.fail(key, "no %s is named %s; %s", what, shown(name), known)
}
