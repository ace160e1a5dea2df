package acp_test

import (
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func TestAgentThatChangesAProtectedTestIsNotVerified(t *testing.T) {
	t.Parallel()
	h := start(t)
	h.WriteFile("test.sh", "false\n")
	s := h.script(turn{shell("echo true >test.sh"), say("It passes now.")})
	run := h.Run(s.plan().With("contract", M{
		"criteria": []M{{"id": "passes", "text": "The test passes."}},
		"checks":   []M{{"id": "test", "command": "sh test.sh", "covers": []string{"passes"}}},
		"protect":  []string{"test.sh"},
	})).Want(api.Blocked)
	harness.Equal(t, run.Receipt.Violations, []api.Violation{{Path: "test.sh", Change: "modified"}})
	harness.Contains(t, s.told("prompt")[0], "Protected files")
	harness.Contains(t, h.CLI("diff").Want(0).Stdout, "-false\n+true\n")
}
