package cli_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
)

const (
	goodDraft = "name: Tidy up\nobjective: It is tidy.\ntasks:\n  - {kind: check, id: a, title: Look, command: git status}\n"
	badDraft  = goodDraft + "final: nobody\n"
)

func drafts(text string) mockmodel.Turn {
	return mockmodel.Say("Here it is:\n```yaml\n" + text + "```\nDone.")
}

func TestPlanRepairsADraftAndWritesIt(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"Makefile": "test: from-the-makefile"})
	script := h.Model.Script(
		mockmodel.Use("read", harness.M{"filePath": "Makefile"}).And("write", harness.M{"filePath": "made.txt", "content": "x"}),
		drafts("name: a: b\n"), drafts(badDraft), drafts(goodDraft))

	got := h.CLI("plan", "tidy up "+script.Marker).Want(0)
	harness.Equal(t, got.Stdout, h.Path(".reeve/workflows/tidy-up.yaml")+"\n")
	harness.Equal(t, h.ReadFile(".reeve/workflows/tidy-up.yaml"), goodDraft)
	harness.Contains(t, got.Stderr, "read Makefile", "It is tidy.", "git status", "reeve run tidy-up\n")

	requests := script.Requests()
	harness.Contains(t, requests[1].ToolResults()[0], "from-the-makefile")
	harness.Contains(t, requests[2].LastMessage(), "line 1, column 8: not valid YAML")
	harness.Contains(t, requests[3].LastMessage(), "line 5, column 1: ", "nobody")
	harness.Contains(t, requests[3].System, "per-run-worktree", `"maxAuditAttempts"`)
	harness.Equal(t, slices.Contains(requests[3].Tools, "plan_review") || h.Exists("made.txt"), false)
	harness.Equal(t, query(h, "#", "list"), "0")
	h.CLI("run", "tidy-up", "--yes").Want(0)
}

func TestPlanReplacesAndHidesNothingUnasked(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{".reeve/workflows/fix-2.yaml": "mine", "my plan.yaml": "mine"})
	draft := strings.Replace(goodDraft, "Tidy up", "fix\nparams: {bug: {description: What is wrong}}", 1)
	draft = strings.Replace(draft, "It is tidy.", "Fix {{params.bug}}", 1)
	script := h.Model.Script(drafts(draft))

	harness.Contains(t, h.CLI("plan", script.Marker, "-o", "my plan.yaml").Want(2).Stderr, "exists; pass --force")
	harness.Contains(t, h.CLI("plan", script.Marker, "-o", "p.json").Want(2).Stderr, "end its name in .yaml")
	harness.Equal(t, len(script.Requests()), 0)

	harness.Contains(t, h.CLI("plan", script.Marker).Want(0).Stderr, "reeve run fix-3 bug=BUG\n")
	harness.Equal(t, h.ReadFile(".reeve/workflows/fix-2.yaml")+h.ReadFile("my plan.yaml"), "minemine")
	harness.Contains(t, h.CLI("plan", script.Marker, "-o", "my plan.yaml", "--force").Want(0).Stderr, "reeve run 'my plan.yaml' bug=BUG\n")
	harness.Equal(t, h.ReadFile("my plan.yaml"), draft)
	harness.Equal(t, h.CLI("plan", script.Marker, "-o", "-").Want(0).Stdout, draft)
}

func TestPlanKeepsTheLastDraftWhenItGivesUp(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	stubborn := h.Model.Script(drafts(badDraft), mockmodel.Say("I am sorry."))
	got := h.CLI("plan", stubborn.Marker).Want(1)
	harness.Equal(t, len(stubborn.Requests()), 4)
	harness.Contains(t, got.Stderr, "tidy-up.draft.yaml:5:1: ", "none of the model's 4 drafts")
	harness.Contains(t, h.ReadFile(".reeve/workflows/tidy-up.draft.yaml"), badDraft, "# line 5, column 1: ")
	harness.Equal(t, h.Exists(".reeve/workflows/tidy-up.yaml"), false)

	failing := h.Model.Script(drafts(badDraft), mockmodel.Fail(http.StatusBadRequest, "no more today"))
	harness.Contains(t, h.CLI("plan", failing.Marker).Want(1).Stderr, "no more today", "tidy-up-2.draft.yaml")

	// With nowhere to write, even a valid plan is shown instead of lost.
	blocked := harness.Start(t, harness.Files{".reeve/workflows": "a file"})
	harness.Contains(t, blocked.CLI("plan", blocked.Model.Script(drafts(goodDraft)).Marker).Want(1).Stderr, "command: git status", "could not be kept")
}
