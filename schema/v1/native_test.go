package v1_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"reeve/schema/plan"
	"reeve/schema/strict"
	v1 "reeve/schema/v1"
)

func TestNativeShape(t *testing.T) {
	checkVerdicts(t, nativePlan, []verdict{
		{"untouched", nil, nil},
		{"unknown member deep down", with(`tasks.1.map.source.taskID="list"`), with("unknown-field /tasks/1/map/source/taskID")},
		{"agent with a command", with(`tasks.0.command="ls"`), with("unknown-field /tasks/0/command")},
		{"check with a prompt and a model", with(`tasks.3.prompt="x"`, `tasks.3.model={"model":"small"}`), with("unknown-field /tasks/3/prompt", "unknown-field /tasks/3/model")},
		{"human with a retry", with(`tasks.2.retry={}`), with("unknown-field /tasks/2/retry")},
		{"map with a budget", with(`tasks.1.budget={}`), with("unknown-field /tasks/1/budget")},
		{"template with needs", with(`tasks.1.map.taskTemplate.needs=[]`), with("unknown-field /tasks/1/map/taskTemplate/needs")},
		{"budget on plan and template", with(`budget={"maxCost":0.5,"maxTurns":0}`, `tasks.1.map.taskTemplate.budget={}`), nil},
		{"text with a schema", with(`tasks.4.output={"kind":"text","schema":{"requird":1}}`), with("unknown-field /tasks/4/output/schema")},
		{"no prompts", with(`tasks.0.prompt`, `tasks.1.map.taskTemplate.prompt`), with("missing-field /tasks/0/prompt", "missing-field /tasks/1/map/taskTemplate/prompt")},
		{"no command is said once", with(`tasks.3.command`), with("missing-field /tasks/3/command")},
		{"no map", with(`tasks.1.map`), with("missing-field /tasks/1/map")},
		{"no quorum", with(`phases.0.barrier={"kind":"quorum"}`), with("missing-field /phases/0/barrier/quorum")},
		{"no tasks", with(`tasks=[]`, `phases`, `final`, `contract`), with("invalid-value /tasks")},
		{"blank texts", with(`name=" "`, `objective=""`, `tasks.0.title="\t"`, `tasks.0.prompt="\n"`),
			with("invalid-value /name", "invalid-value /objective", "invalid-value /tasks/0/title", "invalid-value /tasks/0/prompt")},
		{"numbers out of range", with(`maxConcurrent=0`, `tasks.0.timeoutMinutes=1441`, `budget={"maxTokens":-1,"maxTurns":1.5}`, `contract.maxRepairs=11`),
			with("invalid-value /maxConcurrent", "invalid-value /tasks/0/timeoutMinutes", "invalid-value /budget/maxTokens", "invalid-value /budget/maxTurns", "invalid-value /contract/maxRepairs")},
		{"parameters not an object", with(`model={"model":"a/b","parameters":[]}`), with("invalid-value /model/parameters")},
		{"shape and rules together", with(`colour=1`, `final="x"`, `tasks.3.command="a|b"`), with("unknown-field /colour", "missing-reference /final", "invalid-command /tasks/3/command")},
	})
}

func TestSizeLimits(t *testing.T) {
	nested := func(levels int) string {
		return strings.Repeat(`{"not":`, levels-1) + "{}" + strings.Repeat("}", levels-1)
	}
	described := func(size int) string { return `{"title":` + quoted("x", size-len(`{"title":""}`)) + "}" }
	checkVerdicts(t, nativePlan, []verdict{
		{"at every limit", with(`name=`+quoted("é", 256), `overlapKey=`+quoted("k", 256), `objective=`+quoted("é", 32768), `tasks.3.command=`+quoted("x", 8192),
			`tasks.0.output.schema=`+nested(32), `tasks.4.output={"kind":"json","schema":`+described(65536)+`}`), nil},
		{"names", with(`name=`+quoted("x", 257), `overlapKey=`+quoted("k", 257), `phases.0.title=`+quoted("x", 257)),
			with("invalid-value /name", "invalid-value /overlapKey", "invalid-value /phases/0/title")},
		{"texts", with(`tasks.0.prompt=`+quoted("é", 32769), `description=`+quoted("x", 65537), `contract.criteria.0.text=`+quoted("x", 65537)),
			with("invalid-value /tasks/0/prompt", "invalid-value /description", "invalid-value /contract/criteria/0/text")},
		{"commands", with(`tasks.3.command=`+quoted("x", 8193), `contract.checks.0.command=`+quoted("x", 8193)),
			with("invalid-value /tasks/3/command", "invalid-value /contract/checks/0/command")},
		{"schema depth", with(`tasks.0.output.schema=` + nested(33)), with("invalid-value /tasks/0/output/schema")},
		{"schema size", with(`tasks.0.output.schema=` + described(65537)), with("invalid-value /tasks/0/output/schema")},
		{"parameters depth", with(`model={"model":"a/b","parameters":` + nested(501) + `}`), with("invalid-value /model/parameters")},
		{"32 nodes", with(`tasks.1.map.maxItems=27`), nil},
		{"33 nodes", with(`tasks.1.map.maxItems=28`), with("unsafe-fan-out /tasks")},
	})
}

func TestIDsAndReferences(t *testing.T) {
	renamed := func(id string) []string {
		return with(`tasks.4.id=`+id, `phases.1.tasks.2=`+id, `final`, `contract.criteria.0.owners`)
	}
	checkVerdicts(t, nativePlan, []verdict{
		{"48 characters", renamed(quoted("a", 48)), nil},
		{"49 characters", renamed(quoted("a", 49)), with("invalid-identifier /tasks/4/id")},
		{"bad ids", with(`phases.0.id="Look"`, `contract.checks.0.id="1st"`, `contract.criteria.1={"id":"a b","text":"x"}`),
			with("invalid-identifier /phases/0/id", "invalid-identifier /contract/checks/0/id", "invalid-identifier /contract/criteria/1/id")},
		{"repeated ids", with(`tasks.5={"kind":"human","id":"ok","title":"x","prompt":"x"}`, `phases.1.id="look"`, `contract.criteria.1={"id":"fast","text":"x"}`, `contract.checks.1={"id":"bench","command":"x"}`),
			with("duplicate-identifier /tasks/5/id", "duplicate-identifier /phases/1/id", "duplicate-identifier /contract/criteria/1/id", "duplicate-identifier /contract/checks/1/id")},
		{"repeats in lists", with(`tasks.1.needs.1="list"`, `phases.0.tasks.2="list"`, `contract.criteria.0.owners.1="sum"`, `contract.checks.0.covers.1="fast"`),
			with("duplicate-identifier /tasks/1/needs/1", "duplicate-identifier /phases/0/tasks/2", "duplicate-identifier /contract/criteria/0/owners/1", "duplicate-identifier /contract/checks/0/covers/1")},
		{"the last child's id", renamed(`"each-3"`), with("duplicate-identifier /tasks/4/id")},
		{"past the last child", renamed(`"each-4"`), nil},
		{"not how a child is spelt", renamed(`"each-03"`), nil},
		{"references to nothing", with(`tasks.1.needs.1="x"`, `tasks.1.map.source.taskId="x"`, `tasks.4.inputs.0.taskId="each-1"`, `phases.0.tasks.2="x"`, `contract.criteria.0.owners.0="x"`, `contract.checks.0.covers.0="x"`),
			with("missing-reference /tasks/1/needs/1", "missing-reference /tasks/1/map/source/taskId", "missing-reference /tasks/4/inputs/0/taskId",
				"missing-reference /phases/0/tasks/2", "missing-reference /contract/criteria/0/owners/0", "missing-reference /contract/checks/0/covers/0")},
	})
}

func TestGraphAndPhases(t *testing.T) {
	checkVerdicts(t, nativePlan, []verdict{
		{"needs itself", with(`tasks.0.needs=["list"]`), with("dependency-cycle /tasks/0/needs/0")},
		{"input not upstream", with(`tasks.2.needs=[]`), with("missing-artifact-dependency /tasks/4/inputs/0/taskId")},
		{"optional input of an earlier phase", with(`tasks.2.needs=[]`, `tasks.4.inputs.0.required=false`), nil},
		{"optional input of the same phase", with(`tasks.2.needs=[]`, `tasks.4.inputs.0.required=false`, `phases`), with("missing-artifact-dependency /tasks/4/inputs/0/taskId")},
		{"its own output", with(`tasks.4.inputs.0.taskId="sum"`), with("missing-artifact-dependency /tasks/4/inputs/0/taskId")},
		{"source not upstream", with(`tasks.1.needs`), with("missing-artifact-dependency /tasks/1/map/source/taskId")},
		{"no phases", with(`phases=[]`), with("invalid-phase /phases")},
		{"empty phase", with(`phases.2={"id":"idle","title":"x","tasks":[]}`), with("invalid-phase /phases/2/tasks")},
		{"in no phase", with(`phases.1.tasks.2`), with("invalid-phase /tasks/4")},
		{"in two phases", with(`phases.1.tasks.3="list"`), with("invalid-phase /phases/1/tasks/3")},
		{"need in a later phase", with(`phases.0.tasks=["each"]`, `phases.1.tasks.3="list"`), with("invalid-phase-dependency /tasks/1/needs/0")},
		{"good barriers", with(`phases.0.barrier={"kind":"quorum","quorum":2}`, `phases.1.barrier={"kind":"condition","expression":" Completed "}`), nil},
		{"bad barriers", with(`phases.0.barrier={"kind":"quorum","quorum":3}`, `phases.1.barrier={"kind":"condition","expression":"1 == 1"}`),
			with("invalid-barrier /phases/0/barrier/quorum", "invalid-barrier /phases/1/barrier/expression")},
	})
}

func TestOutputsAndCommands(t *testing.T) {
	checkVerdicts(t, nativePlan, []verdict{
		{"blank artifact kind", with(`tasks.4.output={"kind":"artifact","artifactKind":" "}`), with("unsupported-output /tasks/4/output/artifactKind")},
		{"required input of none", with(`tasks.2.output={"kind":"none"}`, `tasks.4.inputs.0.taskId="ok"`), with("unsupported-output /tasks/4/inputs/0/taskId")},
		{"optional input of none", with(`tasks.2.output={"kind":"none"}`, `tasks.4.inputs.0={"taskId":"ok","required":false}`), nil},
		{"map over text", with(`tasks.0.output`), with("unsupported-output /tasks/1/map/source/taskId")},
		{"map over an artifact with a schema", with(`tasks.0.output={"kind":"artifact","artifactKind":"x","schema":true}`), nil},
		{"misspelt keyword", with(`tasks.1.map.taskTemplate.output={"kind":"json","schema":{"items":{"requird":[]}}}`),
			with("unsupported-output /tasks/1/map/taskTemplate/output/schema/items/requird")},
		{"blank commands and criterion", with(`tasks.3.command=" "`, `contract.checks.0.command=""`, `contract.criteria.0.text=" "`),
			with("invalid-command /tasks/3/command", "invalid-completion-criteria /contract/checks/0/command", "invalid-completion-criteria /contract/criteria/0/text")},
		{"contract command needs a shell", with(`contract.checks.0.command="a && b"`), with("invalid-command /contract/checks/0/command")},
	})
}

func TestPolicyContradictions(t *testing.T) {
	const template = "tasks.1.map.taskTemplate."
	checkless := string(edit(t, nativePlan, `tasks.3={"kind":"human","id":"test","title":"x","prompt":"x","needs":["ok"]}`, `contract`))
	checkVerdicts(t, checkless, []verdict{
		{"narrowing", with(`permissions={"mode":"custom","allowEdits":true,"approvedActions":["Write","push"]}`,
			`tasks.0.permissions={"mode":"normal","allowEdits":true,"allowExternalSend":true,"approvedActions":["edit"]}`), nil},
		{"report-only with a flag", with(`permissions={"mode":"report-only","allowEdits":true,"allowExternalSend":false}`), with("policy-contradiction /permissions/allowEdits")},
		{"flags that the plan denies", with(`permissions={"mode":"normal","allowMutatingCommands":false,"allowExternalSend":false}`,
			`tasks.0.permissions={"mode":"normal","allowMutatingCommands":true}`, template+`permissions={"mode":"normal","allowExternalSend":true}`),
			with("policy-contradiction /tasks/0/permissions/allowMutatingCommands", "policy-contradiction /tasks/1/map/taskTemplate/permissions/allowExternalSend")},
		{"an action that the plan lacks", with(`permissions={"mode":"custom","approvedActions":[]}`, `tasks.0.permissions={"mode":"custom","approvedActions":["edit"]}`),
			with("policy-contradiction /tasks/0/permissions/approvedActions/0")},
		{"an action where the plan lists none", with(`tasks.0.permissions={"mode":"custom","approvedActions":["edit"]}`), nil},
		{"another mode", with(`permissions={"mode":"report-only"}`, `tasks.1.permissions={"mode":"custom"}`), with("policy-contradiction /tasks/1/permissions/mode")},
		{"another workspace", with(`workspace={"mode":"read-only"}`, template+`workspace={"mode":"in-place"}`), with("policy-contradiction /tasks/1/map/taskTemplate/workspace/mode")},
	})
	for _, harmless := range []string{`permissions={"mode":"report-only"}`, `workspace={"mode":"read-only"}`, `permission="plan"`} {
		checkVerdicts(t, nativePlan, []verdict{{harmless, with(harmless, `overlapPolicy="replace"`),
			with("policy-contradiction /overlapPolicy", "policy-contradiction /tasks/3/command", "policy-contradiction /contract/checks/0")}})
	}
}

func TestUnsupported(t *testing.T) {
	checkVerdicts(t, nativePlan, []verdict{
		{"the most retries", with(`tasks.0.retry={"maxAttempts":6,"backoffMs":3600000}`), nil},
		{"more", with(`tasks.3.retry={"maxAttempts":7}`, `tasks.1.map.taskTemplate.retry={"backoffMs":3600001}`),
			with("unsupported /tasks/3/retry/maxAttempts", "unsupported /tasks/1/map/taskTemplate/retry/backoffMs")},
		{"human inputs are judged as an agent's", with(`tasks.2.inputs=[{"taskId":"nothing"}]`), with("missing-reference /tasks/2/inputs/0/taskId")},
		{"human output is not judged", with(`tasks.2.output={"kind":"artifact","schema":{"requird":1}}`), with("unsupported /tasks/2/output")},
		{"another fault wins", with(`tasks.0.retry={"maxAttempts":7}`, `final="x"`), with("missing-reference /final")},
	})
}

func TestContractNames(t *testing.T) {
	checkVerdicts(t, nativePlan, []verdict{
		{"known", with(`contract="good"`), nil},
		{"unknown, and the rest is still judged", with(`contract="other"`, `final="x"`), with("missing-reference /contract", "missing-reference /final")},
		{"a path", with(`contract="a/../good"`), with("invalid-value /contract")},
		{"unreadable", with(`contract="locked"`), with("invalid-value /contract")},
		{"not JSON", with(`contract="broken"`), with("invalid-json /contract")},
		{"more than one value", with(`contract="smuggle"`, `final`), with("invalid-json /contract")},
		{"another name", with(`contract="alias"`), with("invalid-value /contract")},
		{"a fault inside", with(`contract="owner"`), with("missing-reference /contract")},
	})
}

func TestMessagesNameTheCause(t *testing.T) {
	for change, want := range map[string]string{
		`tasks.2.needs=["sum"]`:   "ok -> sum -> test -> ok",
		`tasks.1.needs.0="lst"`:   "task each needs lst",
		`tasks.1.map.maxItems=28`: "33 nodes (tasks, gates and every map's maxItems), and limits.tasks_per_run is 32",
		`tasks.3.command="a > b"`: "sh -c",
		`contract="owner"`:        "in the contract owner: criterion done is owned by nobody",
	} {
		if _, issues := v1.Read(edit(t, nativePlan, change), options); len(issues) == 0 || !strings.Contains(issues[0].Message, want) {
			t.Errorf("%s: got %v, want a message with %q", change, issues, want)
		}
	}
}

func TestLargePlans(t *testing.T) {
	const n = 10_000
	large := plan.Options{MaxNodes: n}
	ring := generated(n, func(i int) string { return fmt.Sprintf(`,"needs":["t%d"]`, (i+1)%n) })
	if _, issues := v1.Read(ring, large); len(issues) != 1 || !strings.HasSuffix(issues[0].Message, "t49 -> (9950 more) -> t0") {
		t.Errorf("a ring: got %.300v", issues)
	}
	if _, issues := v1.Read(generated(n, func(int) string { return `,"needs":["none"]` }), large); len(issues) != strict.MaxIssues {
		t.Errorf("a fault in every task: got %d issues", len(issues))
	}
	// 2,048 times the largest maxItems is just below a multiple of 2^64.
	huge := `{"kind":"map","id":"m","title":"x","map":{"source":{"taskId":"m"},"maxItems":9007199254740991,"taskTemplate":{"title":"x","prompt":"x"}}}`
	_, issues := v1.Read(edit(t, nativePlan, "tasks=["+strings.Repeat(huge+",", 2047)+huge+"]"), large)
	if issues[0].Code != plan.CodeUnsafeFanOut {
		t.Errorf("a node count that overflows: got %v", issues[0])
	}
}

func TestAnInputIsAcceptedExactlyWhenItsProducerIsUpstream(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 200).Draw(t, "tasks")
		ids := rapid.Permutation(upTo(n)).Draw(t, "ids") // so that plan order is not dependency order
		upstream, members := make([]map[int]bool, n), make([]string, n)
		var want []string
		for i, id := range ids {
			upstream[i] = map[int]bool{}
			var needs []string
			for back := 1; back <= min(i, 3); back++ {
				if rapid.Bool().Draw(t, "needs") {
					needs, upstream[i][i-back] = append(needs, fmt.Sprintf(`"t%d"`, ids[i-back])), true
					for earlier := range upstream[i-back] {
						upstream[i][earlier] = true
					}
				}
			}
			producer := rapid.IntRange(0, n-1).Draw(t, "producer")
			members[id] = `,"needs":[` + strings.Join(needs, ",") + `]`
			if upstream[i][producer] || len(want) < strict.MaxIssues {
				members[id] += fmt.Sprintf(`,"inputs":[{"taskId":"t%d"}]`, ids[producer])
				if !upstream[i][producer] {
					want = append(want, fmt.Sprintf("missing-artifact-dependency /tasks/%d/inputs/0/taskId", id))
				}
			}
		}
		_, issues := v1.Read(generated(n, func(i int) string { return members[i] }), plan.Options{MaxNodes: n})
		if slices.Sort(want); !slices.Equal(places(issues), want) {
			t.Fatalf("got %q, want %q", places(issues), want)
		}
	})
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
