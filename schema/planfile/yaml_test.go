package planfile_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"reeve/schema/plan"
	"reeve/schema/planfile"
	"reeve/schema/strict"
	v1 "reeve/schema/v1"
)

func parse(name, text string) (*planfile.File, error) {
	return planfile.Parse(planfile.Plan, name, strings.NewReader(text))
}

func TestYAMLIsReadByThePlansTypes(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"name: no\nobjective: 1.10\ndescription: 010\nfinal: 2024-01-01": `{"name":"no","objective":"1.10","description":"010","final":"2024-01-01"}`,
		"params: {v: {description: true, default: 1.10}}":                `{"params":{"v":{"description":"true","default":"1.10"}}}`,
		"contract: 2024": `{"contract":"2024"}`,
		"maxConcurrent: 010\nmaxRuntimeMinutes: '5'":                                                           `{"maxConcurrent":10,"maxRuntimeMinutes":"5"}`,
		"budget: {maxCost: .5, maxTokens: 1_000}":                                                              `{"budget":{"maxCost":0.5,"maxTokens":1000}}`,
		"tasks: [{needs: [no], inputs: [{required: no}]}]":                                                     `{"tasks":[{"needs":["no"],"inputs":[{"required":false}]}]}`,
		"formatVersion: 1\nphases: [{ordinal: 1, name: 1}]":                                                    `{"formatVersion":1,"phases":[{"ordinal":1,"name":"1"}]}`,
		"model: {model: 4.10, parameters: {a: 0.50, b: no, c: true, d: null, e: 2024-01-01, f: '1'}}":          `{"model":{"model":"4.10","parameters":{"a":0.50,"b":"no","c":true,"d":null,"e":"2024-01-01","f":"1"}}}`,
		"tasks: [&a {id: &i a, title: *i}, {id: b, <<: *a}]":                                                   `{"tasks":[{"id":"a","title":"a"},{"id":"b","title":"a"}]}`,
		"name: it's a#1 # and that's all\nfinal: a #remark\nobjective: 'fix #12' #x":                           `{"name":"it's a#1","final":"a","objective":"fix #12"}`,
		"params: {}\nname: say {{params.x}}\nobjective: |\n  {{params.x}} #1\n":                                `{"params":{},"name":"say {{params.x}}","objective":"{{params.x}} #1\n"}`,
		"name: Plan A # the first\ntasks: [\n  command: touch a # a mark\n  ]":                                 `{"name":"Plan A","tasks":[{"command":"touch a"}]}`,
		"tasks:\n- title: >\n    A\n  command: >\n    go\n    test\nworkspace:\n  setup: |\n    grep '#1' f\n": `{"tasks":[{"title":"A","command":"go test"}],"workspace":{"setup":"grep '#1' f"}}`,
		"{name: no}":               `{"name":"no"}`,
		`{"name": "\ud83d\ude00"}`: `{"name": "\ud83d\ude00"}`,
	} {
		if file, err := parse("p.yaml", text); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if string(file.JSON) != want {
			t.Errorf("%q:\n got %s\nwant %s", text, file.JSON, want)
		}
	}
}

func TestASchemaIsReadByItsKeywords(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"{type: null}": `{"type":"null"}`,
		"{required: [no, 1, null], additionalProperties: no, maxProperties: 2}": `{"required":["no","1","null"],"additionalProperties":false,"maxProperties":2}`,
		"{properties: {type: {pattern: 010}, no: true}}":                        `{"properties":{"type":{"pattern":"010"},"no":true}}`,
		"{anyOf: [{items: {type: [string, null], enum: [1.10, true, null]}}]}":  `{"anyOf":[{"items":{"type":["string","null"],"enum":["1.10","true",null]}}]}`,
		"{enum: [yes, 1.5, true, null]}":                                        `{"enum":["yes",1.5,true,null]}`,
		"{const: 1.10, type: number}":                                           `{"const":1.10,"type":"number"}`,
		"{const: no, type: boolean}":                                            `{"const":false,"type":"boolean"}`,
		"{maximum: 12345678901234567890123}":                                    `{"maximum":12345678901234567890123}`,
	} {
		if file, err := parse("p.yaml", "tasks: [{output: {schema: "+text+"}}]"); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if want = `{"tasks":[{"output":{"schema":` + want + `}}]}`; string(file.JSON) != want {
			t.Errorf("%q:\n got %s\nwant %s", text, file.JSON, want)
		}
	}
}

func TestBrokenYAMLNamesItsPlaceAndCause(t *testing.T) {
	t.Parallel()
	laughs, tower := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n", "a0: &a0 [x]\n"
	for i := range 120 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
		tower += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i+1, i)
	}
	const braces = "YAML takes {{ for the start of a mapping; put the whole value in quotes"
	for _, c := range [][2]string{
		{"# nothing\n", "1:1: the plan is empty"},
		{"tasks:\n  - id: a\n    id: b", "3:5: tasks[0].id: repeated key; the first is on line 2"},
		{"tasks:\n\t- id: a", "2:1: not valid YAML: the line is indented with a tab; use spaces"},
		{"name: a\n---\nname: b", "3:1: this is in a second YAML document; remove the ---"},
		{"name: {{params.x}}", "1:7: name: " + braces},
		{"name: {{ params.x }} is it", "1:22: not valid YAML: " + braces},
		{"tasks: [{prompt: fix {{params.x}}}]", "1:22: not valid YAML: " + braces},
		{"name: Fix issue #12 now", `1:1: name: YAML takes "#12 now" for a comment`},
		{"tasks:\n- command: grep 'a # b' f", `2:3: tasks[0].command: YAML takes "# b' f" for a comment`},
		{"objective: Count the # signs", `1:1: objective: YAML takes "# signs" for a comment`},
		{"objective: Drop lines that begin with a #", `1:1: objective: YAML takes "#" for a comment`},
		{"objective: Fix the crash\n  of issue #12\nname: a", `1:1: objective: YAML takes "#12" for a comment`},
		{"objective:\n  Fix issue #12\nname: a", `1:1: objective: YAML takes "#12" for a comment`},
		{"tasks:\n- id: a\n  prompt: Fix issue #12\n\n# Next\n- id: b", `3:3: tasks[0].prompt: YAML takes "#12" for a comment`},
		{"tasks:\n- {id: a, prompt: Fix issue #12}\n- {id: b}", `2:29: not valid YAML: YAML takes the #`},
		{"name: a\ntasks:\n- prompt: Fix {{ params.bug }}", `3:3: "{{ params.bug }}" names a parameter, but the plan has no params`},
		{"objective: &mut self is not needed", `1:1: objective: YAML takes "&mut" for an anchor`},
		{"tasks:\n- command: go\u00a0test", "2:3: tasks[0].command: has a no-break space"},
		{"name: #12 is broken\nfinal: a", "1:1: name: has no value"},
		{"tasks:\n- allowedTools:\n  # - read", "2:3: tasks[0].allowedTools: has no value"},
		{"name: null", `1:1: name: null is never a value: leave it out, or write "null"`},
		{"name: Fix: this", `1:10: not valid YAML: text that holds ": "`},
		{"name: \"go\" test", "1:12: not valid YAML: more follows the closing quote"},
		{"name: \"open\nfinal: a\n", "1:7: not valid YAML: this quote is never closed"},
		{"name: a\nfinal:a\ntasks: []", "2:1: not valid YAML: expected \"key: value\""},
		{"name: `go` it", "1:7: not valid YAML: text that begins with ` needs quotes"},
		{"tasks:\n  - id: a\n   title: b", "3:4: not valid YAML: did not find expected '-' indicator; check this line's indentation"},
		{"```yaml\nname: a\n```", "1:1: not valid YAML: remove the Markdown fence"},
		{"name:\u00a0a\nobjective: b", "2:10: not valid YAML: mapping values are not allowed in this context; there is a no-break space"},
		{"name: ! grep x", `1:7: name: the YAML tag "!" is not supported`},
		{"name: **/*.go", `1:7: no anchor is named "*/*.go"; text that begins with * needs quotes`},
		{"name: a\n# é caf\xe9", "2:8: this is not UTF-8"},
		{"name: a\x1b", "1:8: the invisible character U+001B"},
		{"model: {parameters: {seed: 010}}", "1:22: model.parameters.seed: 010 could be text or a number"},
		{"tasks: [{output: {schema: {enum: [1.10]}}}]", "1:35: tasks[0].output.schema.enum[0]: 1.10 could be text or a number"},
		{"tasks: &a [*a]", "1:12: tasks[0]: the alias \"a\" is inside the value that it names"},
		{strings.Repeat("- a\n", 2<<20+1), "1:1: YAML is read up to 8 MiB"},
		{"<<: {name: a}\n<<: {name: b}", "2:1: repeated <<"},
		{laughs, "6:45: a5[7]: aliases repeat more than 16 MiB"},
		{tower, "100:12: values are nested more than 100 levels"},
		{"a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "1:104: values are nested more than 100 levels"},
	} {
		if _, err := parse("p.yaml", c[0]); err == nil || !strings.HasPrefix(err.Error(), "p.yaml:"+c[1]) {
			t.Errorf("%.60q:\n got %v\nwant %s", c[0], err, c[1])
		}
	}
}

const clean = `name: café
objective: |
  Two lines,

  with 日本語.
tasks:
  - kind: check
    id: no
    title: 1.10
    command: "true"
  - {kind: human, id: ask, title: é, needs: [no], prompt: Go on?}
`

func TestAPlanAsPeopleSaveItHasTheHashOfItsJSON(t *testing.T) {
	t.Parallel()
	hash := func(name, text string) string {
		file, err := parse(name, text)
		if err != nil {
			t.Fatal(err)
		}
		document, issues := v1.Read(file.JSON, plan.Options{MaxNodes: 32})
		if issues != nil {
			t.Fatalf("%s: %v", name, issues)
		}
		return document.Hash
	}
	want := hash("<stdin>", `{"name": "café", "objective": "Two lines,\n\nwith 日本語.\n", "tasks": [
		{"kind": "check", "id": "no", "title": "1.10", "command": "true"},
		{"kind": "human", "id": "ask", "title": "é", "needs": ["no"], "prompt": "Go on?"}]}`)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "CRLF": crlf, "CR": strings.ReplaceAll(clean, "\n", "\r"), "UTF-16": utf16,
		"no last newline": strings.TrimSpace(clean),
		"document marks":  "# A plan.\n%YAML 1.2\n---\n" + clean + "...\n---\n",
		"comments":        strings.NewReplacer("tasks:\n", "\n# What to do\ntasks: # two\n\n", "1.10", "1.10 # the version").Replace(clean),
		"spaces and tabs": strings.NewReplacer("id: no", "id:\tno  ", "café\n", "café\t\n \t\n").Replace(clean),
	} {
		if got := hash(name, text); got != want {
			t.Errorf("%s: the hash is %s, want %s", name, got, want)
		}
	}
}

func TestLocateInYAML(t *testing.T) {
	t.Parallel()
	file, err := parse("p.yaml", "\ufeff# A plan.\r\n"+strings.ReplaceAll(clean, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for pointer, want := range map[string]string{
		"/permission":           "p.yaml:2:1",
		"/plan/tasks/0/title":   "p.yaml:10:5",
		"/plan/tasks/0/prompt":  "p.yaml:8:5",
		"/plan/tasks/7":         "p.yaml:7:1",
		"/plan/tasks/1/needs/0": "p.yaml:12:46",
	} {
		if got := file.Locate([]strict.Issue{{Pointer: pointer}})[0].Place(); got != want {
			t.Errorf("%s is at %s, want %s", pointer, got, want)
		}
	}
}

func TestAnyDamageGivesJSONOrAPlace(t *testing.T) {
	t.Parallel()
	noise := rapid.SampledFrom([]string{"", "\n", " ", "\t", ":", "- ", "[", "]", "{", "}", `"`, "&a ", "*a", "!!str ", "? ", "<<: ", "|", " #", "---\n", "~", `"\x`})
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(clean)
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			at := rapid.IntRange(0, len(text)-10).Draw(t, "at")
			text = slices.Replace(text, at, at+rapid.IntRange(0, 10).Draw(t, "cut"), []byte(noise.Draw(t, "noise"))...)
		}
		file, err := parse("p.yaml", string(text))
		problem, placed := errors.AsType[planfile.Problem](err)
		if err == nil && !jsontext.Value(file.JSON).IsValid() || err != nil && (!placed || problem.Line < 1 || problem.Code != planfile.InvalidYAML) {
			t.Fatalf("%s\n%v", text, err)
		}
	})
}

// chain is a plan of n tasks, each of which needs the one before.
func chain(n int) string {
	var text strings.Builder
	text.WriteString("name: chain\nobjective: Go.\ntasks:\n  - &first {kind: agent, id: t0, title: First, prompt: Go.}\n")
	for i := 1; i < n; i++ {
		fmt.Fprintf(&text, "  - <<: *first\n    id: t%d # next\n    needs: [t%d]\n    prompt: |\n      Go on.\n", i, i-1)
	}
	return text.String()
}

// It is not parallel, since it counts what the process allocates.
func TestMemoryIsLinear(t *testing.T) {
	keys := func(n int) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, "k%d: v\n", i)
		}
		return text.String()
	}
	allocated := func(text string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if _, err := parse("p.yaml", text); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for name, shape := range map[string]func(int) string{"tasks": chain, "keys": keys} {
		if small, large := allocated(shape(1000)), allocated(shape(10_000)); large > 15*small {
			t.Errorf("1,000 %s take %d bytes, and 10,000 take %d", name, small, large)
		}
	}
}

func BenchmarkYAML(b *testing.B) {
	for _, n := range []int{32, 1000, 10_000} {
		text := chain(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, err := parse("p.yaml", text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
