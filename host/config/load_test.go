package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"reeve/host/config"
	"reeve/schema/api"
	"reeve/schema/plan"
)

func TestMain(m *testing.M) {
	for _, name := range []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"} {
		os.Unsetenv(name)
	}
	os.Exit(m.Run())
}

func loadIn(dir, text string) (*config.Config, error) {
	home := config.HomeIn(dir)
	if err := os.WriteFile(home.ConfigFile, []byte(text), 0o600); err != nil {
		return nil, err
	}
	return config.Load(home)
}

func load(t *testing.T, text string) *config.Config {
	t.Helper()
	cfg, err := loadIn(t.TempDir(), text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return cfg
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestDefaults(t *testing.T) {
	cfg, err := config.Load(config.HomeIn(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	same(t, "limits", cfg.Limits, api.Limits{TasksPerRun: 32, ConcurrentTasks: 4, BodyBytes: 1 << 20})
	same(t, "settings",
		[]any{cfg.Listen, cfg.Permission, cfg.Engines[cfg.Engine].Plugin.Plugin, cfg.ModelRetries, cfg.Sandbox.Mode, len(cfg.Providers)},
		[]any{"", plan.Mode(""), "native", 4, "auto", 0})
	profiles := map[string]string{}
	for name, a := range cfg.Agents {
		profiles[name] = fmt.Sprintf("%s/%s/%v/%d/%t", a.Mode, a.Permission, a.Tools, a.MaxSteps, a.Prompt != "")
	}
	same(t, "profiles", profiles, map[string]string{
		"build":   "primary//[]/200/true",
		"plan":    "primary/plan/[]/200/true",
		"general": "subagent//[]/200/true",
		"explore": "subagent/plan/[read glob grep bash webfetch]/200/true",
	})
	for _, text := range []string{
		"", "\n\n", "# nothing yet\n", "---\n", "{}", "\xef\xbb\xbf",
		"listen:\nproviders:\n  # local:\nlimits:\n  body_bytes:\nagents:\n  build:\n  plan:\n    max_steps:\nengine: ~\n",
	} {
		same(t, fmt.Sprintf("%q", text), load(t, text), cfg)
	}
}

const sample = `# A comment.
listen: localhost:4096
cors: [http://localhost:5173]
permission: ask  # another
providers:
  local:
    plugin: openai
    base_url: http://127.0.0.1:8080/v1
    api_key_env: LOCAL
  mine: {plugin: /opt/mine, args: [no, 1.10, 007, true], env: [AWS_PROFILE, MY_TOKEN], options: {n: 1.5, deep: [{a: true}]}}
models:
  main: local/org/big:7b
prices:
  local/org/big:7b: {input: 0, output: 1.5, cache_read: 0.1}
limits: {body_bytes: 2_048}
model_retries: 0
agents:
  explore: {max_steps: 9}
  reviewer:
    description: "café: \"strict\""
    prompt: |
      Be strict.

      Be brief.
    model: main
    hidden: yes
    tools: []
rules:
  - {permission: bash, action: deny}
sandbox:
  mode: off
`

func TestValues(t *testing.T) {
	cfg := load(t, sample)
	same(t, "local", cfg.Providers["local"], config.Provider{Plugin: config.Plugin{Plugin: "openai"}, BaseURL: "http://127.0.0.1:8080/v1", APIKeyEnv: "LOCAL"})
	same(t, "args", cfg.Providers["mine"].Args, []string{"no", "1.10", "007", "true"})
	same(t, "options", cfg.Providers["mine"].Options, map[string]any{"n": 1.5, "deep": []any{map[string]any{"a": true}}})
	same(t, "price", cfg.Prices["local/org/big:7b"], config.Price{Output: 1.5, CacheRead: new(0.1)})
	same(t, "limits", cfg.Limits, api.Limits{TasksPerRun: 32, ConcurrentTasks: 4, BodyBytes: 2048})
	same(t, "rules", cfg.Rules, []config.Rule{{Permission: "bash", Pattern: "*", Action: "deny"}})
	same(t, "settings", []any{cfg.Permission, cfg.ModelRetries, cfg.Sandbox.Mode}, []any{plan.ModeAsk, 0, "off"})
	same(t, "a new profile", cfg.Agents["reviewer"], config.Agent{
		Description: `café: "strict"`, Prompt: "Be strict.\n\nBe brief.\n", Model: config.ModelList{"main"}, Mode: "all", Hidden: true, Tools: []string{}, MaxSteps: 200,
	})
	explore := load(t, "").Agents["explore"]
	explore.MaxSteps = 9
	same(t, "a built-in profile", cfg.Agents["explore"], explore)
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"BOM": "\xef\xbb\xbf" + sample, "CRLF": crlf, "UTF-16": utf16, "no last newline": strings.TrimSpace(sample),
		"document marks":    "%YAML 1.2\n---\n" + sample + "...\n",
		"tab after a colon": strings.Replace(sample, "listen: ", "listen:\t", 1),
	} {
		same(t, name, load(t, text), load(t, sample))
	}
}

func TestAnchors(t *testing.T) {
	cfg := load(t, "agents:\n  a: &base {prompt: &p hello, max_steps: 3}\n  b:\n    max_steps: 4\n    <<: *base\n    description: *p\n")
	same(t, "merged", cfg.Agents["b"], config.Agent{Description: "hello", Prompt: "hello", Mode: "all", MaxSteps: 4})
}

func TestPathsBecomeAbsolute(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	dir := t.TempDir()
	cfg, err := loadIn(dir, `
sandbox: {writable: [out, ~/cache, /tmp/x/../y/], hidden: [~]}
engines: {mine: {plugin: ./bin/engine}}
providers: {demo: {plugin: scripted, options: {script: s.yaml}}}`)
	if err != nil {
		t.Fatal(err)
	}
	same(t, "writable", cfg.Sandbox.Writable, []string{dir + "/out", "/home/me/cache", "/tmp/y"})
	same(t, "hidden", cfg.Sandbox.Hidden, []string{"/home/me"})
	same(t, "plugin", cfg.Engines["mine"].Plugin.Plugin, dir+"/bin/engine")
	same(t, "script", cfg.Providers["demo"].Options["script"], any(dir+"/s.yaml"))
}

func TestKeyInEnvironment(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "the-usual-key")
	cfg := load(t, "models: {main: openai/other}")
	same(t, "roles", cfg.Models, map[string]config.ModelList{"main": {"openai/other"}, "small": {"openai/gpt-5.6-luna"}})
	same(t, "secrets", cfg.Secrets(), []string{"the-usual-key"})

	cfg = load(t, "providers: {local: {plugin: openai, base_url: 'http://127.0.0.1:1'}}")
	same(t, "beside another server", []int{len(cfg.Providers), len(cfg.Models), len(cfg.SecretNames())}, []int{1, 0, 0})
	same(t, "OpenAI by another name", load(t, "providers: {work: {plugin: openai}}").SecretNames(), []string{"OPENAI_API_KEY"})
}

func TestSeveralKeysInEnvironment(t *testing.T) {
	t.Setenv("GEMINI_API_KEY", "one")
	same(t, "main", load(t, "").Models["main"][0], "gemini/gemini-3.7-flash")
	if _, err := loadIn(t.TempDir(), "models: {main: anthropic/big}"); err == nil || !strings.Contains(err.Error(), "set ANTHROPIC_API_KEY") {
		t.Errorf("a model without its key: %v", err)
	}

	t.Setenv("ANTHROPIC_API_KEY", "two")
	cfg := load(t, "")
	same(t, "main", cfg.Models["main"][0], "anthropic/claude-sonnet-5")
	same(t, "providers", len(cfg.Providers), 2)
	same(t, "small follows main", load(t, "models: {main: gemini/other}").Models["small"][0], "gemini/gemini-3.5-flash-lite")
	same(t, "another server", len(load(t, "providers: {a: {plugin: anthropic, base_url: 'http://127.0.0.1:1'}}").SecretNames()), 0)
}

func TestSecrets(t *testing.T) {
	t.Setenv("LOCAL", "local-key\n")
	t.Setenv("MY_TOKEN", "my-token")
	t.Setenv("AWS_PROFILE", "production")
	cfg := load(t, sample)
	same(t, "names", cfg.SecretNames(), []string{"AWS_PROFILE", "LOCAL", "MY_TOKEN"})
	same(t, "values", cfg.Secrets(), []string{"local-key", "my-token"})
}

func TestErrorsNameLineAndKey(t *testing.T) {
	const pasted = "sk-0123456789abcdefghij"
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 5 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	dir := t.TempDir()
	for text, want := range map[string]string{
		"agents:\n  a:\n    prompt: Cite issues as #12": `3: agents.a.prompt: YAML takes "#12" for a comment`,
		"\nlistn: x":                                     "2: listn: unknown key; the keys here are listen, cors,",
		"# c\r\n\r\nlimits:\r\n  tasks: 1\r\n":           "4: limits.tasks: unknown key",
		"providers:\n  a:\n    plugn: openai":            "3: providers.a.plugn: unknown key; the keys here are plugin, args,",
		"providers:\n  a:\n    api_key: " + pasted:       "3: providers.a.api_key: unknown key",
		"limits:\n\u00a0\u00a0body_bytes: 1":             `2: "\u00a0\u00a0body_bytes": unknown key`,
		"providers:\n  a:\n    args: []":                 "2: providers.a: the key plugin is missing",
		"engine: native\n\nengine: native":               "3: engine: repeated key; the first is on line 1",
		"limits:\n\ttasks_per_run: 1":                    "2: not valid YAML: the line is indented with a tab",
		"listen:\u00a0x\nengine: native":                 "2: not valid YAML: mapping values are not allowed in this context; there is a no-break space",
		"\ncors: [a":                                     "2: not valid YAML",
		"\n# caf\xe9":                                    "2: this is not UTF-8",
		"engine: native\n---\npermission: ask":           "3: this is in a second YAML document",
		"listen=x":                                       `1: expected keys and values, found "listen=x"`,
		"cors: http://a":                                 "1: cors: expected a list",
		"cors:\n  - http://a\n  -\n":                     "3: cors[1]: expected a value",
		"listen: [a]":                                    "1: listen: expected text, found a list",
		"listen: !env ADDR":                              "1: listen: the YAML tag",
		"model_retries: 1.5":                             `1: model_retries: expected a whole number, found "1.5"`,
		"models: {main: []}":                             "1: models.main: expected 1 to 8 models, found 0",
		"models:\n  main:\n    - big":                    `3: models.main[0]: expected provider/model, found "big"`,
		"model_retries: -1":                              "1: model_retries: expected 0 to 20, found -1",
		"sandbox: {unix_sockets: maybe}":                 "1: sandbox.unix_sockets: expected true or false",
		"sandbox: {mode: docker}":                        `1: sandbox.mode: expected one of auto, bubblewrap, landlock, off; found "docker"`,
		"sandbox: {hidden: [$HOME/x]}":                   "1: sandbox.hidden[0]: \"$HOME/x\" is not expanded",
		"webfetch: {allow: [localhost]}":                 "1: webfetch.allow[0]: \"localhost\" is not an exact HOST:PORT",
		"webfetch: {allow: ['*:80']}":                    "1: webfetch.allow[0]: \"*:80\" is not an exact HOST:PORT",
		"sandbox: {env: [A=b]}":                          "1: sandbox.env[0]: expected the name of",
		"permission: all":                                "1: permission: expected one of plan, ask, edits, full",
		"limits:\n  tasks_per_run: 10001":                "2: limits.tasks_per_run: expected 1 to 10000",
		"limits:\n  concurrent_tasks: 0":                 "2: limits.concurrent_tasks: expected 1 to 256",
		"limits:\n  body_bytes: 1023":                    "2: limits.body_bytes: expected 1024 to 67108864",
		"listen: 0.0.0.0:80":                             `1: listen: "0.0.0.0:80" is not a loopback address`,
		"cors:\n  - http://a\n  - http://*.b":            `3: cors[1]: "http://*.b" has a wildcard`,
		"cors: [http://a/]":                              `1: cors[0]: "http://a/" has a path; write http://a`,
		"cors: ['http://u:p@a']":                         "1: cors[0]: an origin has no credentials",
		"cors: ['https://A:443']":                        `1: cors[0]: "https://A:443" is not how a browser sends this origin; write https://a`,
		"cors: ['null']":                                 `1: cors[0]: "null" is not an origin`,
		"engine: other":                                  `1: engine: no engine is named "other"; the names are native`,
		"models:\n  main: local/big":                     `2: models.main: no provider is named "local"`,
		"models:\n  main: openai/big":                    `2: models.main: no provider is named "openai"; set OPENAI_API_KEY`,
		"models:\n  main: " + pasted:                     "2: models.main: expected provider/model",
		"agents:\n  a: {model: big}":                     `2: agents.a.model: no role under models is named "big"`,
		"agents:\n  a: {engine: x}":                      "2: agents.a.engine: no engine",
		"agents:\n  a: {tools: [raed]}":                  "2: agents.a.tools[0]: expected one of read,",
		"agents:\n  a: {max_steps: 0}":                   "2: agents.a.max_steps: expected 1 to",
		"agents:\n  a/b: {}":                             "2: agents.a/b: a name takes",
		"providers:\n  a: {plugin: opnai}":               `2: providers.a.plugin: "opnai" is neither built in`,
		"providers:\n  a: {plugin: ./p, sha256: ab}":     "2: providers.a.sha256: expected 64",
		"providers:\n  a: {plugin: openai, base_url: a}": "2: providers.a.base_url: expected an http or https URL",
		"providers:\n  a: {plugin: openai, api_key_env: " + pasted + "}":           "2: providers.a.api_key_env: expected the name of",
		"providers:\n  a: {plugin: ./p, options: {x: .inf}}":                       "2: providers.a.options.x: expected a finite number",
		"providers: {a: {plugin: ./p}}\nprices:\n  a/m: {input: -1, output: 0}":    "3: prices.a/m.input: a price cannot be negative",
		"providers: {a: {plugin: ./p}}\nprices:\n  a/m: {input: 1e300, output: 0}": "3: prices.a/m.input: a price cannot be over 1000000000",
		"providers: {a: {plugin: ./p}}\nprices:\n  a/m: {input: 1}":                "3: prices.a/m: the key output is missing",
		"rules:\n  - {permission: shell, action: deny}":                            "2: rules[0].permission: expected one of",
		"rules:\n  - permission: bash\n    action: allow\n    pattern:\n":          "4: rules[0].pattern: is empty",
		"rules:\n  - permission: read\n    pattern: *.env\n    action: deny\n":     `3: no anchor is named ".env"`,
		laughs: "6: a5[7]: aliases repeat more than 16 MiB",
	} {
		_, err := loadIn(dir, text)
		if err == nil || !strings.HasPrefix(err.Error(), filepath.Join(dir, "config.yaml:")+want) ||
			strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), pasted) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestEveryProblemIsReportedInOrder(t *testing.T) {
	dir := t.TempDir()
	_, err := loadIn(dir, "model_retries: 99\nengine: x\nlisten: x\n")
	var lines []string
	for line := range strings.Lines(fmt.Sprint(err)) {
		lines = append(lines, strings.TrimPrefix(line, dir)[:len("/config.yaml:1")])
	}
	same(t, "lines", lines, []string{"/config.yaml:1", "/config.yaml:2", "/config.yaml:3"})
}

func TestAnyDamageGivesAConfigOrALine(t *testing.T) {
	dir := t.TempDir()
	noise := rapid.SampledFrom([]string{"", "\n", " ", "\t", ":", "- ", "[", "]", "{", "}", `"`, "&a ", "*a", "!!str ", "? ", "<<: ", "|", "#", "---\n", "~"})
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(sample)
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			at := rapid.IntRange(0, len(text)-20).Draw(t, "at")
			text = slices.Replace(text, at, at+rapid.IntRange(0, 20).Draw(t, "cut"), []byte(noise.Draw(t, "noise"))...)
		}
		if _, err := loadIn(dir, string(text)); err != nil && (!strings.Contains(err.Error(), "config.yaml:") || strings.Contains(err.Error(), "config.yaml:0:")) {
			t.Fatalf("%s\n%v", text, err)
		}
	})
}

func TestCheckListen(t *testing.T) {
	for addr, want := range map[string]string{"localhost:0": "127.0.0.1:0", "127.8.9.1:4096": "127.8.9.1:4096", "[::1]:80": "[::1]:80"} {
		if got, err := config.CheckListen(addr); got != want || err != nil {
			t.Errorf("%s: got %q, %v", addr, got, err)
		}
	}
	for _, addr := range []string{":4096", "0.0.0.0:1", "[::]:1", "192.0.2.1:1", "localhost.test:1", "[::ffff:127.0.0.1]:1", "4096", "localhost:http", "localhost:65536"} {
		if _, err := config.CheckListen(addr); err == nil || !strings.Contains(err.Error(), addr) {
			t.Errorf("%s: got %v", addr, err)
		}
	}
}
