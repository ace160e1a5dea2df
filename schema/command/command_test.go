package command_test

import (
	"slices"
	"strings"
	"testing"

	"reeve/schema/command"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string][]string{
		"go test ./...":                   {"go", "test", "./..."},
		"  a \t b  ":                      {"a", "b"},
		`sh -c 'a | b; echo "$X"'`:        {"sh", "-c", `a | b; echo "$X"`},
		`echo "it's $HOME" '' --x="a b"c`: {"echo", "it's $HOME", "", "--x=a bc"},
		`grep a\.b * ~ #`:                 {"grep", `a\.b`, "*", "~", "#"},
		"printf 'a\nb'":                   {"printf", "a\nb"},
	} {
		if got, err := command.Split(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestSplitRefuses(t *testing.T) {
	refusals := map[string]string{"": "no program", "'' x": "no program", "a '\x00'": "NUL", `a "b`: "sh -c", "a 'b": "sh -c"}
	for _, special := range "\n;&|<>$`" {
		refusals["a "+string(special)+" b"] = "sh -c"
	}
	for text, want := range refusals {
		if got, err := command.Split(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Split(%q) = %q, %v; want an error with %q", text, got, err, want)
		}
	}
}

// FuzzSplit holds that the words, quoted again, split into the same words.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"go vet", `sh -c 'a | "b"'`, `a "it's" ''`, "a;b", `"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		words, err := command.Split(text)
		if err != nil {
			return
		}
		if again, err := command.Split(command.Join(words)); err != nil || !slices.Equal(again, words) {
			t.Fatalf("%q became %q, %v", words, again, err)
		}
	})
}
