package detect

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

func node(top folder) *stack {
	if !top.has("package.json") {
		return nil
	}
	manifest := gjson.Parse(top.text("package.json"))
	manager, lock := nodeManager(top, manifest.Get("packageManager").Str)
	s := &stack{Sighting: Sighting{"Node", cmp.Or(lock, "package.json") + ", so " + manager}}

	needs := manifest.Get("[dependencies,devDependencies,optionalDependencies,workspaces].#.@values|@flatten")
	if lock != "" || len(needs.Array()) > 0 || top.has("pnpm-workspace.yaml") {
		s.setup = []string{nodeInstall(top, manager, lock != "")}
	}

	script := manifest.Get("scripts.test").Str
	hasTests := top.has("test") || top.glob("*.test.*js", "*/*.test.*js", "*.test.ts", "*/*.test.ts") != nil
	switch {
	case strings.TrimSpace(script) != "" && !strings.Contains(script, "no test specified"):
		s.test = manager + " test"
		if manager == "bun" {
			s.test = "bun run test" // bun test is its own runner, and ignores the script
		}
		if strings.Contains(script, "react-scripts") {
			s.test = "env CI=true " + s.test // or it would watch for changes for ever
		}
	case hasTests && manager == "bun":
		s.test = "bun test"
	case hasTests:
		s.test = "node --test"
		s.Evidence += "; test files, but no test script"
	default:
		s.Evidence += "; no test script"
	}
	return s
}

// nodeManager believes the manifest's packageManager before any stray lock file.
func nodeManager(top folder, declared string) (manager, lock string) {
	declared, _, _ = strings.Cut(declared, "@")
	for _, m := range []struct{ name, lock string }{
		{"pnpm", top.first("pnpm-lock.yaml")},
		{"bun", top.first("bun.lock", "bun.lockb")},
		{"yarn", top.first("yarn.lock")},
		{"npm", top.first("package-lock.json", "npm-shrinkwrap.json")},
	} {
		if m.name == declared {
			return m.name, m.lock
		}
		if lock == "" {
			manager, lock = m.name, m.lock
		}
	}
	return manager, lock
}

// nodeInstall neither changes a lock file nor makes one.
func nodeInstall(top folder, manager string, locked bool) string {
	switch {
	case manager == "npm" && locked:
		return "npm ci --no-audit --no-fund"
	case manager == "npm":
		return "npm install --no-package-lock --no-audit --no-fund"
	case manager == "yarn" && (top.has(".yarnrc.yml") || matches(`"yarn@[2-9]`, top.text("package.json"))):
		return "yarn install --immutable"
	case locked:
		return manager + " install --frozen-lockfile"
	case manager == "bun":
		return "bun install --no-save"
	}
	return manager + " install --no-lockfile"
}
