package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"reeve/integration/harness"
)

const versionYAML = "\ufeff# Saved on Windows.\r\n" +
	"name: no\r\n" +
	"objective: 2024-01-01\r\n" +
	"params:\r\n" +
	"  version: {description: Which, default: 1.10}\r\n" +
	"tasks:\r\n" +
	"  - &check {kind: check, id: a, title: 010, command: true}\r\n" +
	"  - <<: *check\r\n" +
	"    id: b\r\n" +
	"    command: touch v{{params.version}} # leaves a mark\r\n" +
	"contract: release\r\n"

const versionJSON = `{"name": "no", "objective": "2024-01-01", "params": {"version": {"description": "Which", "default": "1.10"}},
"tasks": [{"kind": "check", "id": "a", "title": "010", "command": "true"}, {"kind": "check", "id": "b", "title": "010", "command": "touch v{{params.version}}"}],
"contract": {"checks": [{"id": "on", "command": "true"}]}}`

func TestAYAMLPlanIsItsJSONAtEveryDoor(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{
		"p.yaml": versionYAML, "p.json": versionJSON, ".reeve/contracts/release.yaml": "checks:\n  - {id: on, command: true}\n",
	})
	want := query(h, "planHash", "save", "p.json")
	harness.Equal(t, query(h, "planHash", "save", "p.yaml"), want)
	harness.Equal(t, h.Command("workflow.check", harness.M{"text": versionYAML}).OK().Str("preview.planHash"), want)

	piped := h.Cmd("run", "-", "--yes", "--json")
	piped.Stdin = strings.NewReader(versionYAML)
	harness.Equal(t, gjson.Get(h.Launch(piped).Wait().Want(0).Stdout, "receipt.checks.0.id").Str, "on")
	harness.Equal(t, h.Exists("v1.10"), true)
}

func TestMistakesInYAMLArePlaced(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"p.yaml": versionYAML})
	refusal := func() string { return h.CLI("run", "p.yaml", "--yes").Want(2).Stderr }

	h.WriteFile(".reeve/contracts/release.yaml", "checks:\n  - id: a\n    comand: make\n")
	harness.Contains(t, refusal(), "p.yaml:11:1: ", ".reeve/contracts/release.yaml:3:5: contract.checks[0].comand is not a known member")
	h.WriteFile(".reeve/contracts/release.yaml", "checks:\n\t- id: a\n")
	harness.Contains(t, refusal(), ".reeve/contracts/release.yaml:2:1: ", "tab")
	h.WriteFile(".reeve/contracts/release.json", "{}")
	harness.Contains(t, refusal(), "both .reeve/contracts/release.yaml and .reeve/contracts/release.json")

	h.WriteFile("p.yaml", strings.Replace(versionYAML, "id: b", "id: b\r\n    needs: [a, zz]", 1))
	harness.Contains(t, refusal(), "p.yaml:10:16: task b needs zz")
	issue := h.Command("workflow.check", harness.M{"text": "name: a\nobjective: {{params.x}}\n"}).OK().Get("issues.0")
	harness.Equal(t, issue.Get("[code,line,column]").Raw, `["invalid-yaml",2,12]`)
}

// editorSchema returns a judge of YAML or JSON text by what reeve schema prints.
func editorSchema(t *testing.T, h *harness.Reeve, args ...string) func(text string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(h.CLI(append([]string{"schema"}, args...)...).Want(0).Stdout))
	harness.Must(t, err)
	compiler := jsonschema.NewCompiler()
	harness.Must(t, compiler.AddResource("schema.json", document))
	schema, err := compiler.Compile("schema.json")
	harness.Must(t, err)
	return func(text string) error {
		var value any
		harness.Must(t, yaml.Unmarshal([]byte(text), &value))
		return schema.Validate(value)
	}
}

func TestTheEditorsSchemaTakesTheExamplesAndRefusesMistakes(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	plan, config, contract := editorSchema(t, h), editorSchema(t, h, "config"), editorSchema(t, h, "contract")
	harness.Contains(t, h.CLI("schema", "plans").Want(2).Stderr, "plan, native-plan, contract and config")
	harness.Equal(t, len(h.Processes()), 0)

	for pattern, judge := range map[string]func(string) error{"../../examples/plans/*": plan, "../../configs/*.yaml": config} {
		paths, _ := filepath.Glob(pattern)
		harness.Equal(t, len(paths) > 1, true)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			harness.Must(t, err)
			if err := judge(string(text)); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	harness.Must(t, config("limits: {body_bytes: 2048}\nmemory: {deadline: 5s}\nmodels: {main: a/b, small: [a/b, a/c]}\nagents: {a: {model: main}}"))
	harness.Must(t, plan("{name: a, objective: b, model: [main, small], tasks: [{kind: agent, id: a, title: A, prompt: x, model: main}]}"))
	harness.Must(t, contract("checks: [{id: a, command: make}]"))
	harness.Equal(t, config("listn: x") != nil && config("sandbox: {mode: docker}") != nil && contract("checks: [{id: a}]") != nil, true)

	for task, fault := range map[string]string{
		"{kind: check, id: a, title: A, comand: x}":                     "comand",
		"{kind: check, id: a, title: A}":                                "missing property 'command'",
		"{kind: check, id: a, title: A, command: x, prompt: x}":         "/tasks/0/prompt",
		"{kind: agnet, id: a, title: A, prompt: x}":                     "/tasks/0/kind",
		"{kind: agent, id: A, title: A, prompt: x}":                     "/tasks/0/id",
		"{kind: agent, id: a, title: A, prompt: x, needs: b}":           "/tasks/0/needs",
		"{kind: map, id: a, title: A, map: {taskTemplate: {title: A}}}": "missing property 'prompt'",
	} {
		if err := plan("{name: a, objective: b, tasks: [" + task + "]}"); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("%s: got %v, want %s", task, err, fault)
		}
	}

	pointing := `{"$schema": "plan.schema.json", ` + versionJSON[1:]
	harness.Must(t, plan(pointing))
	h.CLI("save", h.WriteFile("p.json", pointing)).Want(0)
}

func TestTheEditorsSchemaTakesEveryFormOfAModel(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	plan, config := editorSchema(t, h), editorSchema(t, h, "config")
	for model, valid := range map[string]bool{"a/b": true, "[a/b, c/d]": true, "[]": false} {
		for _, form := range []string{model, "{model: " + model + ", effort: low}"} {
			harness.Equal(t, plan("{name: n, objective: o, tasks: [{kind: agent, id: a, title: A, prompt: p}], model: "+form+"}") == nil, valid)
		}
		harness.Equal(t, config("{models: {main: "+model+"}, agents: {mine: {model: "+model+"}}}") == nil, valid)
	}
}
