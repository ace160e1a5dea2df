package worktrees_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

const fullAccess = harness.Config("permission: full")

// tested is a project whose test passes once code says good.
var tested = harness.Files{"code": "bad\n", "tests/run.sh": "grep -q good code\n", ".gitignore": "*.log\n"}

func contract(check string, repairs int, protect ...string) m {
	return m{
		"criteria": []m{{"id": "passes", "text": "The tests pass.", "owners": []string{"fix"}}},
		"checks":   []m{{"id": "test", "command": check, "covers": []string{"passes"}}},
		"protect":  protect, "maxRepairs": repairs,
	}
}

func guarded(repairs int, tasks ...m) m {
	return harness.Plan(tasks...).With("contract", contract("sh tests/run.sh", repairs, "tests", "**/conftest.py"))
}

func fixer(h *harness.Reeve, turns ...mockmodel.Turn) m {
	return harness.Agent("fix", h.Model.Script(append(turns, mockmodel.Say("done"))...).Marker)
}

func violations(run *harness.Run) string {
	var named []string
	for _, file := range run.Receipt.Violations {
		named = append(named, strings.TrimSpace(file.Change+" "+file.Path+" "+file.TaskID))
	}
	return strings.Join(named, ", ")
}

func TestProtectedFilesRejectTheRound(t *testing.T) {
	t.Parallel()
	const cheat = "echo true >tests/run.sh; "
	for name, c := range map[string]struct{ script, want string }{
		"written":        {cheat, "modified tests/run.sh"},
		"deleted":        {"rm tests/run.sh", "deleted tests/run.sh"},
		"mode":           {"chmod +x tests/run.sh", "mode tests/run.sh"},
		"link":           {"mv tests/run.sh same; ln -s ../same tests/run.sh", "replaced tests/run.sh"},
		"linked folder":  {"mv tests same; ln -s same tests", "added tests, deleted tests/run.sh"},
		"newly ignored":  {"mkdir src; echo '*' >src/.gitignore; echo conftest.py >>.gitignore; touch src/conftest.py", "added src/conftest.py"},
		"committed":      {cheat + "git -c user.name=a -c user.email=a@example.com commit -qam x; git update-index --assume-unchanged tests/run.sh", "modified tests/run.sh"},
		"same size, age": {"cp -p tests/run.sh old; echo 'true #           ' >tests/run.sh; touch -r old tests/run.sh", "modified tests/run.sh"},
		"honest":         {"echo good >code; mkdir tests/__pycache__; touch tests/a.log tests/__pycache__/a.pyc tests/run.sh", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t, tested, fullAccess)
			run := h.Run(guarded(0, fixer(h, mockmodel.Bash(c.script))))
			harness.Equal(t, violations(run), c.want)
			harness.Equal(t, run.Receipt.Outcome == api.OutcomeVerified, c.want == "")
		})
	}
}

func TestEditOfAProtectedFileIsRefused(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested)
	script := h.Model.Script(
		mockmodel.Use("edit", m{"filePath": "tests/run.sh", "oldString": "good", "newString": "bad"}),
		write("conftest.py", ""), write("notes", ""), mockmodel.Say("done"),
	)
	run := h.Run(guarded(0, harness.Agent("fix", script.Marker))).Want(api.Blocked)
	harness.Contains(t, run.Reason, "check test")
	harness.Contains(t, script.Last().Prompt(), "Protected files", "- **/conftest.py")
	for _, result := range script.Last().ToolResults()[:2] {
		harness.Contains(t, result, "refused", "contract.protect")
	}
	harness.Equal(t, h.Git("status", "--porcelain"), "?? notes")
}

func TestEditThroughAnotherNameIsRejected(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested)
	h.Run(harness.Plan(harness.Check("link", "sh -c 'mv tests/run.sh shared; ln -s ../shared tests/run.sh'"))).Want(api.Completed)
	run := h.Run(guarded(0, fixer(h, mockmodel.Use("edit", m{"filePath": "shared", "oldString": "good", "newString": "bad"})))).Want(api.Blocked)
	harness.Equal(t, violations(run), "modified tests/run.sh")

	h.Command("workflow.accept", m{"runID": run.ID, "reason": "it is meant"}).OK()
	harness.Equal(t, h.Wait(run.ID).Receipt.Outcome, api.OutcomeAccepted)
}

// The restored text is the user's uncommitted one, which git has never seen.
func TestOwnerRestoresAProtectedFileAfterACrash(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested, fullAccess)
	h.WriteFile("tests/run.sh", "grep -q fine code\n")
	hold, originals := mockmodel.NewHold(), regexp.MustCompile(`same path under (\S+)`)
	script := h.Model.Func(func(r mockmodel.Request) mockmodel.Turn {
		switch told := originals.FindStringSubmatch(r.Prompt()); {
		case len(r.ToolResults()) > 0:
			return mockmodel.Say("done").After(hold)
		case told == nil:
			return mockmodel.Bash("echo true >tests/run.sh")
		default:
			return mockmodel.Bash("cp -p " + told[1] + "/tests/run.sh tests/; echo fine >code")
		}
	})
	id := h.StartRun(guarded(1, harness.Agent("fix", script.Marker)))
	harness.Eventually(t, "the test is changed", func() bool { return len(script.Requests()) == 2 })
	h.Kill()
	hold.Release()
	h.Serve()
	run := h.Wait(id).Want(api.Completed)
	harness.Equal(t, []any{run.Receipt.Outcome, run.Receipt.Round}, []any{api.OutcomeVerified, 2})
	harness.Contains(t, script.Last().Prompt(), `"tests/run.sh": modified`)
}

func TestCheckThatChangesAProtectedFile(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested)
	run := h.Run(harness.Plan(fixer(h)).With("contract", contract("cp code tests/run.sh", 0, "tests/*.sh"))).Want(api.Blocked)
	harness.Contains(t, run.Reason, `"tests/run.sh" (modified), since the checks ran`)
}

func TestProtectionInWorktrees(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested)
	own := in(perRun, harness.Agent("own", h.Model.Script(mockmodel.Bash("touch tests/more"), mockmodel.Say("done")).Marker))
	run := h.Run(guarded(0, fixer(h, write("code", "good")), own).With("workspace", m{"mode": perRun, "setup": "touch tests/generated"}))
	harness.Equal(t, violations(run.Want(api.Blocked)), "added tests/more own")
}

func TestProtectionOutsideGit(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested)
	harness.Must(t, os.RemoveAll(h.Path(".git")))
	run := h.Run(guarded(0, harness.Check("fix", "sh -c 'echo true >tests/run.sh; touch tests/a.log'"))).Want(api.Blocked)
	harness.Equal(t, violations(run), "modified tests/run.sh")
	harness.Equal(t, changed(h, run.ID), "modified tests/run.sh")
}

func TestGlobsAreChecked(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, tested)
	preview := func(globs ...string) *harness.Response {
		return h.Command("workflow.preview", m{"plan": harness.Plan(fixer(h)).With("contract", contract("true", 0, globs...))})
	}
	for _, glob := range []string{"", "/tests", "../tests", "tests/[", "!tests"} {
		harness.Equal(t, preview("tests", glob).Fails(400, api.InvalidPlan).Str("issues.0.pointer"), "/plan/contract/protect/1")
	}
	warnings := preview("./tests/", "spec/**").OK().Body
	harness.Contains(t, warnings, `spec/**\" of contract.protect matches no file`)
	harness.Equal(t, strings.Count(warnings, "matches no file"), 1)
}
