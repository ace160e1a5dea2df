package config

import (
	"os"
	"strings"
)

// service is one that a built-in plugin of the same name calls unless given a base_url.
type service struct {
	name, key   string // key is the usual variable
	main, small string // models that the catalog has prices for
}

// services are in order of preference.
var services = []service{
	{"anthropic", "ANTHROPIC_API_KEY", "claude-sonnet-5", "claude-haiku-4-5-20251001"},
	{"openai", "OPENAI_API_KEY", "gpt-5.6-sol", "gpt-5.6-luna"},
	{"gemini", "GEMINI_API_KEY", "gemini-3.7-flash", "gemini-3.5-flash-lite"},
}

// serviceNamed returns the zero service for any other name.
func serviceNamed(name string) service {
	for _, s := range services {
		if s.name == name {
			return s
		}
	}
	return service{}
}

// useUsualKeys makes a key in the environment enough where no provider is configured.
// The small model comes from the main one's service, so that no other sees the work unasked.
func (c *Config) useUsualKeys() {
	if len(c.Providers) > 0 {
		return
	}
	var chosen service
	main := c.Models["main"]
	for _, s := range services {
		if strings.TrimSpace(os.Getenv(s.key)) == "" {
			continue
		}
		c.Providers[s.name] = Provider{Plugin: Plugin{Plugin: s.name}, APIKeyEnv: s.key}
		if chosen.name == "" || len(main) > 0 && strings.HasPrefix(main[0], s.name+"/") {
			chosen = s
		}
	}
	for role, model := range map[string]string{"main": chosen.main, "small": chosen.small} {
		if _, given := c.Models[role]; !given && chosen.name != "" {
			c.Models[role] = ModelList{chosen.name + "/" + model}
		}
	}
}
