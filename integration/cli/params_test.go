package cli_test

import (
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
)

func TestAValueArrivesUnchangedAndRunsNothing(t *testing.T) {
	t.Parallel()
	const value = "it's \"so\" $(touch ran) `touch ran`; touch ran\n{{params.empty}} {{ x }} \\ a=b * é'"
	h := harness.Start(t)
	script := h.Model.Script(mockmodel.Say("done"))
	record := func(file string) string {
		return `sh -c 'printf "[%s]" "$@" > ` + file + `' sh {{params.text}} {{params.empty}} "<{{params.text}}>"`
	}
	path := writePlan(t, h, harness.Plan(harness.Agent("say", script.Marker+" <{{params.text}}>"), harness.Check("a", record("task"))).
		With("params", harness.M{"text": harness.M{"description": "Any text"}, "empty": harness.M{"description": "Nothing", "default": "something"}}).
		With("objective", "Keep {{params.empty}}it").
		With("contract", harness.M{"checks": []harness.M{{"id": "b", "command": record("contract")}}}))

	harness.Contains(t, h.CLI("run", path, "-y", "text="+value, "empty=").Want(0).Stderr, "Keep it", "Parameters", `'it'"'"'s`)
	for _, file := range []string{"task", "contract"} {
		harness.Equal(t, h.ReadFile(file), "["+value+"][][<"+value+">]")
	}
	harness.Contains(t, script.Last().Prompt(), "<"+value+">")
	harness.Equal(t, h.Exists("ran"), false)
	harness.Equal(t, query(h, "params.text", "show"), value)
	harness.Contains(t, h.CLI("show").Want(0).Stdout, `empty  ""`, `text   "it's \"so\"`)
}

func TestValuesOnTheCommandLine(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	path := writePlan(t, h, harness.Plan(harness.Check("a", "touch {{params.file}}")).With("params", harness.M{"file": harness.M{"description": "What to make"}}))
	for says, values := range map[string][]string{
		"file needs a value: What to make": nil,
		"a value is given for fiel":        {"file=a", "fiel=a"},
		"not of the form name=value":       {"file=two", "words"},
		"given twice":                      {"file=a", "file=b"},
		"not valid UTF-8":                  {"file=\xff"},
	} {
		harness.Contains(t, h.CLI(append([]string{"run", path, "-y"}, values...)...).Want(2).Stderr, says)
	}
	h.CLI("save", path).Want(0)
	h.CLI("run", "--saved", "test", "file=two words", "-y").Want(0)
	harness.Equal(t, h.Exists("two words"), true)
	harness.Contains(t, h.CLI("run", "--saved", "test", "-y").Want(2).Stderr, "file needs a value")
}
