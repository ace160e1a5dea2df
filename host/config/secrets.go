package config

import (
	"os"
	"slices"
	"strings"
)

// SecretNames lists the environment variables that are meant for a provider, an
// engine, an MCP server or a target of notify, and so for no command of a run.
func (c *Config) SecretNames() []string {
	names := c.mcpVariables()
	for _, engine := range c.Engines {
		names = append(names, engine.Env...)
	}
	for _, provider := range c.Providers {
		names = append(names, provider.Env...)
		if provider.APIKeyEnv != "" {
			names = append(names, provider.APIKeyEnv)
		}
	}
	for _, target := range c.Notify {
		names = append(names, target.Env...)
		if target.SecretEnv != "" {
			names = append(names, target.SecretEnv)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Secrets returns the values of those of SecretNames that hold keys. A setting such as
// AWS_PROFILE=production is left out, or that word would be redacted everywhere.
func (c *Config) Secrets() []string {
	apiKeys := map[string]bool{}
	for _, provider := range c.Providers {
		apiKeys[provider.APIKeyEnv] = true
	}
	for _, name := range c.mcpVariables() { // DATABASE_URL says nothing of the password in it
		apiKeys[name] = true
	}
	values := c.notifySecrets()
	for _, server := range c.MCP {
		for _, name := range server.HeadersEnv {
			if words := strings.Fields(os.Getenv(name)); len(words) == 2 { // a scheme, such as Bearer, and its token
				values = append(values, words[1])
			}
		}
	}
	for _, name := range c.SecretNames() {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" && (apiKeys[name] || NamesSecret(name)) {
			values = append(values, value)
		}
	}
	return values
}

// NamesSecret reports whether the name of a variable says that its value is secret.
func NamesSecret(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}
