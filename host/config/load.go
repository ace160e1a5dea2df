package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strconv"

	"reeve/host/redact"
	"reeve/schema/api"
	"reeve/schema/yamltree"
)

// Load reads the config file of home. A missing file gives the defaults. The error
// has a line for each problem, as FILE:LINE: KEY: CAUSE.
func Load(home Home) (*Config, error) {
	data, err := os.ReadFile(home.ConfigFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	cfg := defaults()
	file := &source{dir: home.ConfigDir(), lines: map[string]int{}, valued: map[string]bool{}}
	// Each step waits for a clean one before it, so that one mistake is reported once.
	file.read(data, cfg)
	if len(file.problems) == 0 {
		cfg.useUsualKeys()
		file.validate(cfg)
	}
	if len(file.problems) > 0 {
		return nil, file.report(home.ConfigFile)
	}
	return cfg, nil
}

func defaults() *Config {
	return &Config{
		Engine:        "native",
		Engines:       map[string]Engine{"native": {Plugin: Plugin{Plugin: "native"}}},
		Providers:     map[string]Provider{},
		Models:        map[string]ModelList{},
		Limits:        api.Limits{TasksPerRun: 32, ConcurrentTasks: 4, BodyBytes: 1 << 20},
		Agents:        builtinAgents(),
		PlanExitAgent: "build",
		ModelRetries:  4,
		Sandbox:       Sandbox{Mode: "auto"},
		Memory:        Memory{PromptChars: 6000, Deadline: maxMemoryDeadline},
	}
}

// source is what is known of the file while it is read. A key is a dotted path,
// such as rules[0].action.
type source struct {
	dir      string          // where relative paths start
	lines    map[string]int  // of each key that the file gives
	valued   map[string]bool // the keys that have something after them
	problems []problem
}

type problem struct {
	line    int
	key     string
	message string
}

// maxReported keeps the report short when the file is not a config at all.
const maxReported = 20

func (s *source) failAt(line int, key, format string, args ...any) {
	s.problems = append(s.problems, problem{line, key, fmt.Sprintf(format, args...)})
}

// fail reports a problem on the line of a key that the file gives.
func (s *source) fail(key, format string, args ...any) {
	s.failAt(s.lines[key], key, format, args...)
}

func (s *source) report(path string) error {
	slices.SortFunc(s.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.key, b.key))
	})
	var errs []error
	for _, p := range s.problems[:min(len(s.problems), maxReported)] {
		if p.key != "" {
			p.message = redact.New(nil).All(p.key) + ": " + p.message
		}
		errs = append(errs, fmt.Errorf("%s:%d: %s", path, p.line, p.message))
	}
	if more := len(s.problems) - maxReported; more > 0 {
		errs = append(errs, fmt.Errorf("%s: and %d more problems", path, more))
	}
	return errors.Join(errs...)
}

func member(key, name string) string { return yamltree.Member(key, name) }

func item(key string, index int) string { return yamltree.Item(key, index) }

// shown quotes a value for a message. It may be a key pasted in the wrong place.
func shown(value string) string {
	const longest = 80
	value = redact.New(nil).All(value)
	if runes := []rune(value); len(runes) > longest {
		value = string(runes[:longest]) + "…"
	}
	return strconv.Quote(value)
}

// Decode reads another YAML file of settings by the config's rules, into the struct
// that into points at. Its errors name the file as path.
func Decode(path, text string, into any) error {
	file := &source{lines: map[string]int{}, valued: map[string]bool{}}
	file.read([]byte(text), into)
	return file.report(path)
}

func (s *source) read(data []byte, into any) {
	root, unreadable := yamltree.Parse(data)
	for _, p := range unreadable {
		s.failAt(p.Line, p.Key, "%s", redact.New(nil).All(p.Message))
	}
	if len(s.problems) == 0 {
		s.decode(root, "", reflect.ValueOf(into).Elem())
	}
}
