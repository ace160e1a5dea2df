package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/schema/planfile"
	"reeve/schema/strict"
	"reeve/sdk/provider"
)

type script struct {
	ContextWindows map[string]int64 `json:"context_windows,omitzero"`
	Rules          []rule           `json:"rules,omitzero"`

	file *planfile.File
}

// rule scripts the conversations that it matches.
type rule struct {
	Model  string `json:"model,omitzero"`
	Prompt string `json:"prompt,omitzero"`
	Turns  []turn `json:"turns,omitzero"`
}

// turn is one answer of the model.
type turn struct {
	Expect    string   `json:"expect,omitzero"`
	Delay     duration `json:"delay,omitzero"`
	Hang      bool     `json:"hang,omitzero"`
	Text      string   `json:"text,omitzero"`
	Reasoning string   `json:"reasoning,omitzero"`
	Calls     []call   `json:"calls,omitzero"`
	Truncated bool     `json:"truncated,omitzero"`
	Usage     *usage   `json:"usage,omitzero"`
	Error     *failure `json:"error,omitzero"`
}

type call struct {
	Tool      string          `json:"tool,omitzero"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
}

// arguments gives a mapping as JSON, and a string as it stands, so that a script can send broken JSON.
func (c call) arguments() string {
	if text, err := jsontext.AppendUnquote(nil, c.Arguments); err == nil {
		return string(text)
	}
	return string(c.Arguments)
}

// duration is a time such as 250ms, or nothing.
type duration string

func (d duration) parse() (time.Duration, error) { return time.ParseDuration(cmp.Or(string(d), "0")) }

func (d duration) value() time.Duration {
	parsed, _ := d.parse() // the script has been validated
	return parsed
}

type usage struct {
	Input      int64 `json:"input,omitzero"`
	Output     int64 `json:"output,omitzero"`
	Reasoning  int64 `json:"reasoning,omitzero"`
	CacheRead  int64 `json:"cache_read,omitzero"`
	CacheWrite int64 `json:"cache_write,omitzero"`
}

type failure struct {
	Kind       provider.ErrorKind `json:"kind,omitzero"`
	Message    string             `json:"message,omitzero"`
	RetryAfter duration           `json:"retry_after,omitzero"`
}

func (f *failure) typed() *provider.Error {
	return &provider.Error{Kind: f.Kind, Message: cmp.Or(f.Message, "scripted error: "+string(f.Kind)), RetryAfter: f.RetryAfter.value()}
}

func load(path string) (provider.Provider, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the script: %w", err)
	}
	s := &script{}
	if s.file, err = planfile.Decode(path, source, s); err != nil {
		return nil, err
	}
	if err := s.validate(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *script) validate() error {
	if len(s.Rules) == 0 {
		return s.errorAt("/rules", "a script needs at least one rule")
	}
	for r, rule := range s.Rules {
		if len(rule.Turns) == 0 {
			return s.errorAt(fmt.Sprintf("/rules/%d", r), "a rule needs at least one turn")
		}
		for t, turn := range rule.Turns {
			if err := s.validateTurn(turn, turnPointer(r, t)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *script) validateTurn(t turn, at string) error {
	const notATime = "expected a time such as 250ms or 2s"
	for i, call := range t.Calls {
		if call.Tool == "" {
			return s.errorAt(fmt.Sprintf("%s/calls/%d", at, i), "a call needs a tool")
		}
	}
	if _, err := t.Delay.parse(); err != nil {
		return s.errorAt(at+"/delay", notATime)
	}
	if t.Error == nil {
		return nil
	}
	if _, err := t.Error.RetryAfter.parse(); err != nil {
		return s.errorAt(at+"/error/retry_after", notATime)
	}
	if !t.Error.Kind.Known() {
		return s.errorAt(at+"/error", "%q is not a kind of error: use rate_limited, overloaded, "+
			"connection_lost, auth, quota_spent, context_too_long or bad_request", t.Error.Kind)
	}
	return nil
}

func turnPointer(rule, turn int) string { return fmt.Sprintf("/rules/%d/turns/%d", rule, turn) }

// errorAt returns an error that names the place of the value at a JSON pointer.
func (s *script) errorAt(pointer, format string, args ...any) error {
	return s.file.ProblemAt(jsontext.Pointer(pointer), strict.InvalidValue, fmt.Sprintf(format, args...))
}
