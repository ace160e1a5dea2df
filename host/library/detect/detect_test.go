package detect

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestProposals(t *testing.T) {
	type files = map[string]string
	const (
		script   = `{"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "1"}}`
		project  = "[project]\nname = 'p'\n"
		inVenv   = "unset PYTHONPATH && . .venv/bin/activate && "
		pytest   = inVenv + "python -m pytest"
		unittest = inVenv + "python -m unittest discover"
	)
	// setup is the end of the command, or "" if there must be none.
	for name, want := range map[string]struct {
		files       files
		test, setup string
	}{
		"nothing":        {files{"README.md": ""}, "", ""},
		"go":             {files{"go.mod": "", "go.sum": ""}, "go test ./...", "go mod download"},
		"go, vendored":   {files{"go.mod": "", "go.sum": "", "vendor/modules.txt": ""}, "go test ./...", ""},
		"cargo":          {files{"Cargo.toml": "[workspace]\n"}, "cargo test --workspace", "> target/.gitignore"},
		"cargo, ignored": {files{"Cargo.toml": "", ".gitignore": "/target\r\n"}, "cargo test", "cargo fetch"},
		"docs in Python": {files{"go.mod": "", "requirements.txt": "mkdocs"}, "go test ./...", ""},
		"make":           {files{"go.mod": "", "Makefile": "all:\r\nlint test: all\r\n"}, "make test", ""},
		"make, no test":  {files{"Makefile": ".PHONY: test\ntest := 1\nunit-test:\ntest-all:\n"}, "", ""},
		"make in a venv": {files{"requirements.txt": "flask", "Makefile": "test:"}, inVenv + "make test", "-r 'requirements.txt'"},
		"several":        {files{"go.mod": "", "go.sum": "", "package.json": script, "yarn.lock": ""}, "go test ./... && yarn test", "go mod download && yarn install --frozen-lockfile"},

		"npm":                {files{"package.json": "\ufeff" + script, "package-lock.json": ""}, "npm test", "npm ci --no-audit --no-fund"},
		"npm, no lock":       {files{"package.json": script}, "npm test", "npm install --no-package-lock --no-audit --no-fund"},
		"npm, no packages":   {files{"package.json": `{"scripts": {"test": "node --test"}, "dependencies": {}}`}, "npm test", ""},
		"npm's placeholder":  {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "", ""},
		"tests, no script":   {files{"package.json": `{}`, "a.test.mjs": ""}, "node --test", ""},
		"pnpm":               {files{"package.json": script, "pnpm-lock.yaml": "", "package-lock.json": ""}, "pnpm test", "pnpm install --frozen-lockfile"},
		"a declared manager": {files{"package.json": `{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}`, "pnpm-lock.yaml": "", "yarn.lock": "", ".yarnrc.yml": ""}, "yarn test", "yarn install --immutable"},
		"modern yarn":        {files{"package.json": `{"packageManager": "yarn@4.1.0"}`, "yarn.lock": ""}, "", "yarn install --immutable"},
		"bun":                {files{"package.json": script, "bun.lock": ""}, "bun run test", "bun install --frozen-lockfile"},

		"no dependencies":         {files{"pyproject.toml": project, "src/p/__init__.py": "", "tests/test_a.py": "import unittest"}, unittest + " -s tests", "--without-pip .venv && " + addSrc},
		"tests as a package":      {files{"pyproject.toml": project + "dependencies = ['rich']", "tests/__init__.py": ""}, unittest, " -e ."},
		"no tests yet":            {files{"pyproject.toml": project, "src/p/__init__.py": ""}, unittest + " -s tests", addSrc},
		"tests in src":            {files{"pyproject.toml": project, "src/p/__init__.py": "", "src/p/test_a.py": ""}, unittest + " -s src", addSrc},
		"tests in a package":      {files{"setup.py": "", "p/__init__.py": "", "p/tests/__init__.py": "", "p/tests/test_a.py": "def test_a(): pass"}, pytest, " pytest -e ."},
		"a helper is no test":     {files{"setup.py": "", "p/testing.py": "def tester(): pass", "tests/test_a.py": ""}, unittest + " -s tests", "--without-pip .venv"},
		"out of unittest's reach": {files{"setup.py": "", "tests/test_a.py": "", "tests/unit/test_b.py": "import unittest"}, pytest, " pytest -e ."},
		"a name unittest skips":   {files{"setup.py": "", "a_test.py": "import unittest"}, pytest, " pytest -e ."},
		"uv workspace":            {files{"pyproject.toml": project + "[tool.uv.workspace]\nmembers = ['a']", "uv.lock": ""}, unittest + " -s tests", "uv sync --frozen --all-packages"},
		"undeclared pytest":       {files{"pyproject.toml": project, "tests/test_a.py": "def test_a(): pass"}, pytest, " pytest -e ."},
		"an extra":                {files{"pyproject.toml": project + "[project.optional-dependencies]\ntest = ['coverage']\ndev = ['pytest']"}, pytest, "-check -e '.[dev]'"},
		"a group":                 {files{"pyproject.toml": project + "[dependency-groups]\ntest = ['pytest', {include-group = 'x'}]"}, pytest, "-check --group test -e ."},
		"setup.py":                {files{"setup.py": `setup(extras_require={"tests": ["pytest"]})`, "pytest.ini": ""}, pytest, "-e '.[tests]'"},
		"requirements":            {files{"requirements.txt": "flask", "requirements-dev.txt": "pytest"}, pytest, "-r 'requirements.txt' -r 'requirements-dev.txt'"},
		"django":                  {files{"requirements.txt": "django", "manage.py": ""}, inVenv + "python manage.py test", "-r 'requirements.txt'"},
		"uv":                      {files{"pyproject.toml": project + "[dependency-groups]\ndev = ['pytest']", "uv.lock": ""}, pytest, "uv sync --frozen --group dev"},
		"uv without pytest":       {files{"pyproject.toml": project + "[tool.pytest.ini_options]", "uv.lock": ""}, pytest, "uv pip install --python .venv pytest"},
		"poetry":                  {files{"pyproject.toml": "[tool.poetry.group.test.dependencies]\npytest = '*'", "poetry.lock": ""}, pytest, "poetry install --no-interaction --with test"},
		"pipenv":                  {files{"Pipfile": "[dev-packages]\npytest = '*'", "Pipfile.lock": ""}, pytest, "pipenv sync --dev"},
	} {
		disk := fstest.MapFS{}
		for path, text := range want.files {
			disk[path] = &fstest.MapFile{Data: []byte(text)}
		}
		got := Project(disk)
		if got.Test != want.test || !strings.HasSuffix(got.Setup, want.setup) || want.setup == "" && got.Setup != "" {
			t.Errorf("%s: got the test %q and the set-up %q", name, got.Test, got.Setup)
		}
	}
}
