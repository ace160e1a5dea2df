package drafting

import (
	"strings"
	"testing"

	"reeve/schema/plan"
	"reeve/schema/planfile"
	v1 "reeve/schema/v1"
)

func TestTheExampleThatIsTaughtIsValid(t *testing.T) {
	t.Parallel()
	text, _ := Extract(Instructions([]byte("{}")))
	file, err := planfile.Parse(planfile.Plan, "example.yaml", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	if _, issues := v1.Read(file.JSON, plan.Options{MaxNodes: 32}); issues != nil {
		t.Error(issues)
	}
}

func TestExtract(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]string{
		"a: 1":                  "a: 1\n",
		"Here:\n```\na: 1\n```": "a: 1\n",
		"```yaml\na: 1\n```\n```YML \na: 2\n```\nRun:\n```sh\nreeve run\n```": "a: 2\n",
		"```yaml\na: |\n  ```go\n  x\n  ```\nb: 1\n```\n":                     "a: |\n  ```go\n  x\n  ```\nb: 1\n",
		"````yaml\r\na: 1\r\n````\r\n":                                        "a: 1\r\n",
		"```yaml\na: 1":                                                       "```yaml\na: 1\n",
	} {
		if got, _ := Extract(reply); got != want {
			t.Errorf("%q gave %q, want %q", reply, got, want)
		}
	}
}

func TestSlug(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"Add a Café menu!": "add-a-café-menu", "../../etc/x": "etc-x", "--": "plan", strings.Repeat("abc ", 99): strings.Repeat("abc-", 11) + "abc",
	} {
		if got := slug(name); got != want {
			t.Errorf("%q gave %q, want %q", name, got, want)
		}
	}
}
