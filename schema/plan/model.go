package plan

import (
	"encoding/json"
	"errors"

	jsonv2 "github.com/go-json-experiment/json"

	"reeve/schema/strict"
)

// Model names a model, as provider/model or a role, with its settings. In JSON the
// member model may be a list, and may stand alone in place of the object.
type Model struct {
	Model string `json:"model" bare:"true" rest:"Fallbacks" maxItems:"8" notBlank:"true" doc:"provider/model or a role of the config, or a list of them: the next is used when one is down or out of quota."`
	// Fallbacks is the rest of the list that Model begins.
	Fallbacks  []string        `json:"-"`
	Variant    string          `json:"variant,omitzero"`
	Effort     string          `json:"effort,omitzero"`
	Parameters json.RawMessage `json:"parameters,omitzero" object:"true" doc:"An object that is passed to the provider."`
}

// Names returns the model and its fallbacks, in order.
func (m Model) Names() []string { return append([]string{m.Model}, m.Fallbacks...) }

// MarshalJSON writes a list only if there are fallbacks.
func (m Model) MarshalJSON() ([]byte, error) {
	type members Model
	if len(m.Fallbacks) == 0 {
		return jsonv2.Marshal(members(m))
	}
	return jsonv2.Marshal(struct {
		Names []string `json:"model"`
		members
	}{m.Names(), members(m)})
}

// UnmarshalJSON reads every form that a plan may use.
func (m *Model) UnmarshalJSON(data []byte) error {
	if issues := strict.Decode(data, m); len(issues) > 0 {
		return errors.New(issues[0].Message)
	}
	return nil
}
