package library

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"reeve/host/config"
	"reeve/schema/command"
)

func TestACommandReachesThePlanAsItWasGiven(t *testing.T) {
	directory := t.TempDir()
	pieces := []string{"make", "python -m pytest tests/of/some/length", " ", " ", " && ", "'", `"`, `\`, "$x", "#", ": ", "\n", "\t", "é", "no", "1.10", "[[", "- ", "=", "*"}
	rapid.Check(t, func(t *rapid.T) {
		script := strings.TrimSpace(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 20).Draw(t, "script"), ""))
		if script == "" {
			return
		}
		if err := (Settings{Test: script}).Write(directory); err != nil {
			t.Fatal(err)
		}
		found, err := Open(config.HomeIn(directory), directory).Get("fix")
		if err != nil {
			t.Fatal(err)
		}
		file, err := Parse(found)
		if err != nil {
			t.Fatal(err)
		}
		planned := gjson.GetBytes(file.JSON, "contract.checks.0.command").Str
		words, err := command.Split(planned)
		if err != nil || planned != script && (len(words) != 3 || words[2] != script) {
			t.Fatalf("%q became %q (%v)", script, planned, err)
		}
	})
}
