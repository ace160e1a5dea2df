package detect

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	pip = ".venv/bin/python -m pip install --disable-pip-version-check "
	// A PYTHONPATH, or the virtualenv that the user has activated, may lead to their checkout.
	leaveUsersPython = "unset PYTHONPATH VIRTUAL_ENV CONDA_PREFIX"
	// addSrc does for a src layout what an editable install would, with no build tools.
	addSrc = "(cd .venv/lib/*python*/site-packages && echo ../../../../src > worktree.pth)"
)

// pyproject is what matters of a pyproject.toml.
type pyproject struct {
	Project *struct {
		Dependencies []string
		Dynamic      []string
		Extras       map[string]any `toml:"optional-dependencies"`
	}
	Groups      map[string]any `toml:"dependency-groups"`
	BuildSystem struct {
		Requires []string
	} `toml:"build-system"`
	Tool map[string]any
}

// pythonProject is a Python project as its files describe it.
type pythonProject struct {
	folder
	pyproject
	requirements  []string
	extra, group  string // those that hold what the tests need
	start         string // where unittest starts
	pytest, comes bool   // the tests need pytest; it comes with what is installed
}

func python(top folder) *stack {
	requirements := top.glob("requirements.txt", "requirements?dev.txt", "requirements?test*.txt", "dev?requirements.txt",
		"test?requirements.txt", "requirements/dev.txt", "requirements/test*.txt", "tests/requirements.txt")
	evidence := top.first(append([]string{"uv.lock", "poetry.lock", "Pipfile.lock", "Pipfile", "pyproject.toml", "setup.py"}, requirements...)...)
	if evidence == "" {
		return nil
	}
	p := pythonProject{folder: top, requirements: requirements}
	_ = toml.Unmarshal([]byte(top.text("pyproject.toml")), &p.pyproject) // the installer will say what is wrong with it
	p.start = p.testFolder()
	p.readTestNeeds()

	manager, steps := p.install()
	if top.has("src") {
		steps = append(steps, addSrc)
	}
	runner, test := p.testCommand()
	return &stack{
		Sighting: Sighting{"Python", fmt.Sprintf("%s, so %s; tests by %s", evidence, manager, runner)},
		setup:    append([]string{leaveUsersPython}, steps...),
		enter:    []string{"unset PYTHONPATH", ". .venv/bin/activate"},
		test:     test,
		untested: runner == "unittest" && p.testFiles() == nil,
	}
}

// forTests picks the extra or the group that the tests need.
func forTests(sets map[string]any) string {
	names := slices.DeleteFunc([]string{"test", "tests", "testing", "dev"}, func(name string) bool { return sets[name] == nil })
	if i := slices.IndexFunc(names, func(name string) bool { return namesPytest(sets[name]) }); i >= 0 {
		return names[i]
	}
	return append(names, "")[0]
}

func namesPytest(value any) bool { return strings.Contains(fmt.Sprint(value), "pytest") }

func (p *pythonProject) readTestNeeds() {
	p.group = forTests(p.Groups)
	installed := []any{p.Groups[p.group], p.Tool["poetry"], p.Tool["uv"], p.text("Pipfile")}
	if p.Project != nil {
		p.extra = forTests(p.Project.Extras)
		installed = append(installed, p.Project.Dependencies, p.Project.Extras[p.extra])
	}
	if p.extra == "" {
		// The extras of setup.py and setup.cfg, as far as they can be told without running them.
		_, extras, _ := strings.Cut(p.text("setup.cfg")+p.text("setup.py"), "extras_require")
		for _, name := range []string{"dev", "testing", "tests", "test"} {
			if matches(`(?m)["']`+name+`["']\s*:|^`+name+`\s*=`, extras) {
				p.extra = name
			}
		}
	}
	p.comes = namesPytest(installed)
	p.pytest = p.comes || p.Tool["pytest"] != nil || p.first("pytest.ini", "conftest.py", "tests/conftest.py") != "" ||
		namesPytest([]string{p.text("tox.ini"), p.text("setup.cfg"), p.requirementsText()}) ||
		!p.has("manage.py") && slices.ContainsFunc(p.testFiles(), func(name string) bool {
			return !p.discovers(name) || matches(`(?m)^(async )?def test|^(import|from) pytest|^class Test\w*(\((object)?\))?:`, p.text(name))
		})
}

func (p *pythonProject) requirementsText() (text string) {
	for _, name := range p.requirements {
		text += p.text(name) + "\n"
	}
	return text
}

func (p *pythonProject) testFiles() []string {
	var patterns []string
	for _, dir := range []string{"", "[^.]*/", "test*/*/", "[^.]*/test*/", "src/*/", "src/*/test*/"} {
		patterns = append(patterns, dir+"test_*.py", dir+"*_test.py", dir+"tests.py")
	}
	return p.glob(append(patterns, "test.py", "test*/test*.py")...)
}

// testFolder is where unittest must start, or "." for the top. It enters packages only.
func (p *pythonProject) testFolder() string {
	if dir := p.first("tests", "test"); dir != "" && !p.has(dir+"/__init__.py") {
		return dir
	}
	switch files := p.testFiles(); {
	case files == nil && p.first("tests", "test") == "":
		return "tests" // the command then fails until there are some, where it might have passed for finding none
	case files != nil && strings.HasPrefix(files[0], "src/") && !p.has("src/__init__.py"):
		return "src"
	}
	return "."
}

// discovers reports whether unittest would find a file of tests. It passes over any other without a word.
func (p *pythonProject) discovers(file string) bool {
	for dir := path.Dir(file); dir != p.start; dir = path.Dir(dir) {
		if dir == "." || !p.has(dir+"/__init__.py") {
			return false
		}
	}
	return strings.HasPrefix(path.Base(file), "test")
}

// install returns the steps that make .venv in the current folder and fill it.
func (p *pythonProject) install() (manager string, steps []string) {
	option := func(flag, value string) string {
		if value == "" {
			return ""
		}
		return " " + flag + " " + value
	}
	addPytest := pip + "pytest"
	switch {
	case p.has("uv.lock"):
		manager, addPytest = "uv", "uv pip install --python .venv pytest"
		steps = []string{"UV_PROJECT_ENVIRONMENT=.venv uv sync --frozen" + option("--extra", p.extra) + option("--group", p.group)}
		if uv, _ := p.Tool["uv"].(map[string]any); uv["workspace"] != nil {
			steps[0] += " --all-packages"
		}
	case p.has("poetry.lock") || p.Tool["poetry"] != nil:
		manager = "Poetry"
		steps = []string{`POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true POETRY_CACHE_DIR="$TMPDIR/poetry" ` +
			"poetry install --no-interaction" + option("--extras", p.extra) + option("--with", p.poetryGroup())}
	case p.first("Pipfile.lock", "Pipfile") != "":
		verb := "install --skip-lock"
		if p.has("Pipfile.lock") {
			verb = "sync"
		}
		manager, steps = "Pipenv", []string{`PIPENV_VENV_IN_PROJECT=1 PIPENV_CACHE_DIR="$TMPDIR/pipenv" pipenv ` + verb + " --dev"}
	default:
		return p.installWithPip()
	}
	if p.pytest && !p.comes {
		steps = append(steps, addPytest)
	}
	return manager, steps
}

func (p *pythonProject) poetryGroup() string {
	poetry, _ := p.Tool["poetry"].(map[string]any)
	groups, _ := poetry["group"].(map[string]any)
	return forTests(groups)
}

func (p *pythonProject) installWithPip() (manager string, steps []string) {
	var wanted []string
	if matches(`(?m)^\s*[^#\s]`, p.requirementsText()) {
		for _, name := range p.requirements {
			wanted = append(wanted, "-r '"+strings.ReplaceAll(name, "'", `'\''`)+"'")
		}
	}
	if p.group != "" {
		wanted = append(wanted, "--group "+p.group)
	}
	if p.pytest && !p.comes && !namesPytest(p.requirementsText()) {
		wanted = append(wanted, "pytest")
	}
	if wanted == nil && p.extra == "" && !p.mustBeInstalled() {
		return "a virtualenv with nothing to download", []string{"python3 -m venv --without-pip .venv"}
	}
	if p.extra != "" {
		wanted = append(wanted, "-e '.["+p.extra+"]'")
	} else if p.Project != nil || p.has("setup.py") || strings.Contains(p.text("setup.cfg"), "[metadata]") {
		wanted = append(wanted, "-e .")
	}
	steps = []string{"python3 -m venv .venv"}
	if p.group != "" {
		steps = append(steps, pip+"'pip>=25.1'") // the first to know groups
	}
	return "pip in a virtualenv", append(steps, pip+strings.Join(wanted, " "))
}

// mustBeInstalled reports whether the package has dependencies, or parts that are compiled or generated.
func (p *pythonProject) mustBeInstalled() bool {
	return p.Project != nil && (len(p.Project.Dependencies) > 0 || slices.Contains(p.Project.Dynamic, "dependencies")) ||
		matches(`install_requires|ext_modules`, p.text("setup.py")+p.text("setup.cfg")) ||
		matches(`(?i)maturin|meson|scikit-build|cython|rust|scm|vcs`, strings.Join(p.BuildSystem.Requires, " "))
}

func (p *pythonProject) testCommand() (runner, command string) {
	switch {
	case p.pytest:
		return "pytest", "python -m pytest"
	case p.has("manage.py"):
		return "Django", "python manage.py test"
	}
	command = "python -m unittest discover"
	if p.start != "." {
		command += " -s " + p.start
	}
	return "unittest", command
}
