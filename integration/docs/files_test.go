package docs_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"reeve/integration/harness"
)

// Each YAML block is a file of some kind, or a part of one, and reeve must take it.
func TestFilesThatAreShownAreValid(t *testing.T) {
	t.Parallel()
	daemon, offline, stateless := newUser(t, shop), newUser(t), newUser(t)
	harness.Contains(t, stateless.configFault("models: {main: nobody/model}"), "config.yaml:1", "nobody")
	for _, block := range readManual(t).blocks {
		if block.language != "yaml" && block.language != "json" {
			continue
		}
		t.Run(block.String(), func(t *testing.T) {
			if block.language == "json" && !jsontext.Value(block.text).IsValid() {
				t.Fatal("this is not JSON")
			}
			daemon, offline := daemon.lend(t), offline.lend(t)
			var members M
			harness.Must(t, yaml.Unmarshal([]byte(block.text), &members))
			has := func(names ...string) bool {
				return slices.ContainsFunc(names, func(name string) bool { return members[name] != nil })
			}
			switch {
			case has("tasks"):
				daemon.accepts("plan."+block.language, block.text, "save", "plan."+block.language)
			case block.language == "json": // a request or an answer
			case has("contract", "workspace", "params"):
				plan := harness.Plan(harness.Agent("a", "Work."))
				maps.Copy(plan, members)
				daemon.accepts("plan.json", harness.JSON(t, plan), "save", "plan.json")
			case has("test", "setup"):
				daemon.accepts(".reeve/project.yaml", block.text, "workflows", "fix")
			case has("options"):
				offline.Configure(harness.JSON(t, M{"providers": M{"mock": members}}))
				offline.CLI("plugin", "list").Want(0)
			case block.section == "docs/providers.md#scripted":
				script := offline.WriteFile(filepath.Join(offline.Home, "script.yaml"), block.text)
				offline.Configure(harness.JSON(t, M{"providers": M{"script": M{"plugin": "scripted", "options": M{"script": script}}}}))
				offline.CLI("plugin", "list").Want(0)
			default:
				if !has("providers") {
					block.text += "providers: {openai: {plugin: openai}, local: {plugin: openai}}\n"
				}
				harness.Equal(t, stateless.configFault(block.text), "")
			}
		})
	}
}

func (u *user) accepts(file, text string, args ...string) {
	u.t.Helper()
	u.WriteFile(file, text)
	u.CLI(args...).Want(0)
}

// configFault returns what reeve finds wrong with a config. The samples name services that are
// not the test's, so a file takes the place of the state folder, and no daemon can start.
func (u *user) configFault(text string) string {
	u.WriteFile(u.StateDir(), "")
	u.WriteFile(u.ConfigFile(), text)
	if result := u.CLI("list"); result.Code != 1 || !strings.Contains(result.Stderr, u.StateDir()) {
		return result.Stderr
	}
	return ""
}
