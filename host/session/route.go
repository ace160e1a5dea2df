package session

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reeve/host/config"
	"reeve/host/models"
	"reeve/schema/plan"
)

const defaultAgent = "build"

// Route is what runs a session. A run keeps its routes, so that a change of config
// does not move its tasks to another model.
type Route struct {
	Engine string `json:"engine"`
	// Agent names a profile. It is empty for an auditor.
	Agent string     `json:"agent,omitzero"`
	Model models.Ref `json:"model"`
	// Fallbacks answer, in order, when Model is down or out of quota.
	Fallbacks []models.Ref `json:"fallbacks,omitempty"`
}

// Models returns the model and its fallbacks.
func (r Route) Models() []models.Ref { return append([]models.Ref{r.Model}, r.Fallbacks...) }

// Route settles a task's route from its layers of settings, the nearest first.
func (m *Manager) Route(layers ...plan.Routing) (Route, error) {
	var given plan.Routing
	for _, layer := range layers {
		given.Agent = cmp.Or(given.Agent, layer.Agent)
		given.Engine = cmp.Or(given.Engine, layer.Engine)
		given.Model = cmp.Or(given.Model, layer.Model)
	}
	agent := cmp.Or(given.Agent, defaultAgent)
	profile, ok := m.Config.Agents[agent]
	if !ok || profile.Hidden {
		shown := maps.Clone(m.Config.Agents)
		maps.DeleteFunc(shown, func(_ string, a config.Agent) bool { return a.Hidden })
		return Route{}, fmt.Errorf("unknown agent %q: use one of %s, or add it under `agents` in the config file", agent, names(shown))
	}
	return m.route(agent, cmp.Or(given.Engine, profile.Engine),
		given.Model, m.role("workflow"), named(profile.Model), m.role("main"))
}

// AuditRoute settles the route of the auditor of a plan with the given settings.
func (m *Manager) AuditRoute(given plan.Routing) (Route, error) {
	candidates := []*plan.Model{m.role("audit"), given.Model, m.role("workflow"), m.role("main")}
	// The host sees every call of a native auditor, and only what an outside one reports.
	if m.Config.Engines[m.Config.Engine].Wraps() && len(m.Config.Providers) > 0 && cmp.Or(candidates...) != nil {
		return m.route("", "native", candidates...)
	}
	return m.route("", "", candidates...)
}

// route takes the first candidate model that is not nil, with its own settings and no other's.
func (m *Manager) route(agent, engine string, candidates ...*plan.Model) (Route, error) {
	engine = cmp.Or(engine, m.Config.Engine)
	if _, ok := m.Config.Engines[engine]; !ok {
		return Route{}, fmt.Errorf("unknown engine %q: use one of %s, or add it under `engines` in the config file", engine, names(m.Config.Engines))
	}
	if m.Config.Engines[engine].Wraps() {
		return Route{Engine: engine, Agent: agent, Model: ownModel(engine)}, nil
	}
	model := cmp.Or(candidates...)
	if model == nil {
		return Route{}, errors.New("no model is configured: set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or add a provider under `providers` and name its model as `models.main` in the config file")
	}
	refs, err := m.Models.Resolve(model.Names()...)
	if err != nil {
		return Route{}, err
	}
	for i := range refs {
		refs[i].Variant, refs[i].Effort, refs[i].Parameters = model.Variant, model.Effort, model.Parameters
	}
	return Route{Engine: engine, Agent: agent, Model: refs[0], Fallbacks: refs[1:]}, nil
}

// ownModel stands for whichever model an engine's outside agent brings.
func ownModel(engine string) models.Ref { return models.Ref{Provider: engine, Model: "default"} }

func (m *Manager) role(name string) *plan.Model { return named(m.Config.Models[name]) }

func named(list config.ModelList) *plan.Model {
	if len(list) == 0 {
		return nil
	}
	return &plan.Model{Model: list[0], Fallbacks: list[1:]}
}

func names[V any](set map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(set)), ", ")
}
