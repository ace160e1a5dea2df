package command_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"reeve/schema/command"
)

func TestJoinIsUndoneBySplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune("a-= \t\r\n'\"\\$`;|&<>(){}é")))
		words := append([]string{"echo"}, rapid.SliceOf(word).Draw(t, "words")...)
		if got, err := command.Split(command.Join(words)); err != nil || !slices.Equal(got, words) {
			t.Fatalf("%q became %q, %v", words, got, err)
		}
	})
}

func TestOnlyData(t *testing.T) {
	// § stands for the text that is not known yet. The value is part of the refusal, or empty.
	for text, want := range map[string]string{
		`go test -run § ./...`:                 "",
		`grep -r python §`:                     "",
		`grep bash -r §`:                       "",
		`env A=§ timeout § make`:               "",
		`sh -c 'echo "$1"' sh §`:               "",
		`bash -euo pipefail -c 'echo "$0"' §`:  "",
		`bash test.sh -c §`:                    "",
		`python3 -c 'import sys' §`:            "",
		`python -m pytest -c §`:                "",
		`node -e 'f(process.argv)' -- §`:       "",
		`node test.js -e §`:                    "",
		`awk -v x=§ '$1 == x' §`:               "",
		`docker run image sh -c 'ls "$0"' §`:   "",
		`§ test`:                               "program",
		`./bin/§`:                              "program",
		`env -u X A=b §`:                       "program",
		`timeout -s KILL 5 nice -n 3 §`:        "program",
		`env §=1 make`:                         "variable",
		`env -S 'echo §'`:                      "command line",
		`flock lock -c 'echo §'`:               "command line",
		`ssh host ls §`:                        "command line",
		`sh -c 'echo §'`:                       `"$1"`,
		`sh -c -- §`:                           `"$1"`,
		`sh § 'echo'`:                          `"$1"`,
		`/bin/bash -lc 'echo §'`:               `"$1"`,
		`bash -c -e 'echo §'`:                  `"$1"`,
		`bash +x -euo pipefail -c 'echo §'`:    `"$1"`,
		`env A=b timeout 5 zsh -c 'echo §'`:    `"$1"`,
		`find . -exec sh -c 'echo §' sh '{}'`:  `"$1"`,
		`sh -c 'exec "$@"' sh bash -c 'ls §'`:  `"$1"`,
		`python3.12 -W ignore -Bc 'print(§)'`:  "sys.argv",
		`uv run python '-cprint(§)'`:           "sys.argv",
		`python -m §`:                          "sys.argv",
		`node -r x -p -e 'f(§)'`:               "process.argv",
		`node '--eval=f(§)'`:                   "process.argv",
		`node -e 'f()' §`:                      "process.argv",
		`perl -ne 'print' -e 'print §'`:        "after the script",
		`deno eval 'f(§)'`:                     "after the script",
		`awk -F , '/§/' log`:                   "-v",
		`sed -i s/a/§/ file`:                   "sed",
		`npx -c 'echo §'`:                      "command line",
		`xargs -I X busybox sh -c 'echo X §'`:  `"$1"`,
		`sudo -u nobody python3 -c 'print(§)'`: "sys.argv",
	} {
		words, err := command.Split(text)
		if err == nil {
			err = command.OnlyData(words, func(word string) bool { return strings.Contains(word, "§") })
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
