package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"reeve/integration/harness"
)

// An excuse keeps the commands with a given start from being run as they are written.
type excuse struct {
	start, why string
	// A file of the checkout does the same work, where it has the text.
	file, text string
	// standIn takes the command's place in a block.
	standIn string
}

var excuses = []excuse{
	{start: "go test ./integration/scale", why: "it takes twelve minutes, and nothing covers it"},
	{start: "go test ", file: ".ci/run", text: "step go test ./...",
		why: "it is the suite itself, a part of it at a larger size, or a benchmark that CI runs once; TestGoTestCommandsSelectSomething checks its names"},
	{start: "npm ci --prefix examples", why: "it downloads", file: ".ci/run", text: "npm --prefix examples ci"},
	{start: "npm install @grpc/", why: "it downloads", file: ".ci/run", text: "npm --prefix examples ci",
		standIn: `ln -s "$REEVE_SRC/examples/node_modules" .`},
	{start: "npm --prefix routes/console ci", why: "it downloads", file: ".ci/run", text: "npm --prefix routes/console ci"},
	{start: "npm --prefix routes/console run check", why: "it is a step of CI", file: ".ci/run", text: "npm --prefix routes/console run --silent check"},
	{start: "npm --prefix routes/console run vendor", why: "it writes into the checkout", file: "routes/console/package.json", text: "vendor.js --check"},
	{start: "go run ./.ci/release", why: "it compiles everything anew for each target", file: "integration/cli/release_test.go", text: "func TestAReleaseArchive"},
	{start: "go build -o careful", why: "it writes into the checkout", file: "integration/kit/examples_test.go", text: `harness.Build(t, "examples/engine")`},
	{start: "tar -xzf reeve_", why: "it needs a release", file: "integration/cli/release_test.go", text: "tar.NewReader"},
	{start: "shasum -a 256 --check", why: "it needs a release", file: "integration/cli/release_test.go", text: "dist/checksums.txt"},
	{start: "xattr -d", why: "it needs a Mac, and nothing covers it"},
	{start: "reeve plugin serve", why: "it serves only the host that starts it", file: "integration/docs/scenes_test.go", text: "exec reeve plugin serve"},
}

func excuseFor(command string) (excuse, bool) {
	at := slices.IndexFunc(excuses, func(e excuse) bool { return strings.HasPrefix(command, e.start) })
	if at < 0 {
		return excuse{}, false
	}
	return excuses[at], true
}

// lines returns each code span, and each line of a shell block.
func (m *manual) lines() []piece { return slices.Concat(m.spans, m.blockLines()) }

func (m *manual) blockLines() (all []piece) {
	for _, block := range m.blocks {
		if !isShell(block) {
			continue
		}
		for line := range strings.Lines(block.text) {
			block.line++
			all = append(all, piece{page: block.page, line: block.line, text: strings.TrimPrefix(strings.TrimSpace(line), "$ ")})
		}
	}
	return all
}

func TestEachExcuseStillHolds(t *testing.T) {
	t.Parallel()
	lines := readManual(t).lines()
	for _, e := range excuses {
		if !slices.ContainsFunc(lines, func(line piece) bool { return strings.HasPrefix(line.text, e.start) }) {
			t.Errorf("the manual no longer has %q", e.start)
		}
		if e.file != "" && !strings.Contains(readSource(t, e.file), e.text) {
			t.Errorf("%q is not run, as %s; but %s no longer has %q", e.start, e.why, e.file, e.text)
		}
	}
}

var (
	goTestOfAPackage = regexp.MustCompile(`^go test (?:.* )?(\./\w[\w/]*)`)
	testFunction     = regexp.MustCompile(`(?m)^func ((?:Test|Benchmark)\w+)`)
)

// go test succeeds when its pattern matches nothing, so running these would prove less.
func TestGoTestCommandsSelectSomething(t *testing.T) {
	t.Parallel()
	for _, command := range readManual(t).lines() {
		match := goTestOfAPackage.FindStringSubmatch(command.text)
		if match == nil {
			continue
		}
		code := testCode(t, match[1])
		typed, _, _ := strings.Cut(command.text, " #")
		args, err := shell.Fields(typed, nil)
		harness.Must(t, err)
		for i, arg := range args {
			switch arg {
			case "-run", "-bench":
				kind := map[string]string{"-run": "Test", "-bench": "Benchmark"}[arg]
				for pattern := range strings.SplitSeq(args[i+1], "|") {
					if pattern != "^$" && !selects(code, kind, regexp.MustCompile(pattern)) {
						t.Errorf("%s: no %s of %s matches %s", command, kind, match[1], pattern)
					}
				}
			case "-v", "-timeout", "-benchtime", "-count", "-parallel", "-race":
			default:
				if name, isFlag := strings.CutPrefix(arg, "-"); isFlag && !regexp.MustCompile(`flag\.\w+\("`+name+`"`).MatchString(code) {
					t.Errorf("%s: the tests of %s have no flag %s", command, match[1], arg)
				}
			}
		}
	}
}

func testCode(t *testing.T, pkg string) string {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(source(t, pkg), "*_test.go"))
	if len(files) == 0 {
		t.Errorf("%s has no tests", pkg)
	}
	var code []byte
	for _, file := range files {
		data, err := os.ReadFile(file)
		harness.Must(t, err)
		code = append(code, data...)
	}
	return string(code)
}

func selects(code, kind string, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(testFunction.FindAllStringSubmatch(code, -1), func(match []string) bool {
		return strings.HasPrefix(match[1], kind) && pattern.MatchString(match[1])
	})
}
