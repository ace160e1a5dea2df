package faults_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

var record = flag.String("record", "", "store a database of today's format in testdata, under this name")

// release is a database that a released version wrote, and what that version answered from it.
type release struct {
	Database  []byte
	ProjectID string
	Waiting   string // a run at its last gate
	Answers   []answer
}

type answer struct {
	Path string
	Body any // nil for a GET
	Want any
}

func ask(c *harness.Client, a answer) (got any) {
	if a.Body == nil {
		c.Get(a.Path).OK().Decode(&got)
	} else {
		c.Post(a.Path, a.Body).OK().Decode(&got)
	}
	return got
}

func TestEveryReleasedDatabaseOpensWhole(t *testing.T) {
	t.Parallel()
	if *record != "" {
		recordRelease(t, filepath.Join("testdata", *record+".json.gz"))
	}
	files, _ := filepath.Glob("testdata/*.json.gz")
	if len(files) == 0 {
		t.Fatal("there is no released database")
	}
	for _, file := range files {
		old := readRelease(t, file)
		h := harness.New(t)
		harness.Must(t, os.MkdirAll(h.StateDir(), 0o700))
		harness.Must(t, os.WriteFile(h.DatabaseFile(), old.Database, 0o600))
		h.Serve()
		client := h.Socket.WithProject("").WithHeader(api.HeaderWorkspace, old.ProjectID)
		for _, a := range old.Answers {
			if lost := missing(a.Want, ask(client, a)); lost != "" {
				t.Errorf("%s: %s %v: %s", file, a.Path, a.Body, lost)
			}
		}
		client.Command(api.CommandWorkflowApprove, m{"runID": old.Waiting, "taskID": "gate"}).OK()
		client.Wait(old.Waiting).Want(api.Completed)
		checkIntegrity(t, h)
	}
}

// missing says what of want is not in got, which may have more members.
func missing(want, got any) string {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name, member := range want {
			if lost := missing(member, members[name]); lost != "" && name != "version" {
				return "." + name + lost
			}
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			return fmt.Sprintf(" has %d items, and had %d", len(items), len(want))
		}
		for i := range want {
			if lost := missing(want[i], items[i]); lost != "" {
				return fmt.Sprint(".", i, lost)
			}
		}
	default:
		if want != got {
			return fmt.Sprintf(" is %v, and was %v", got, want)
		}
	}
	return ""
}

func readRelease(t *testing.T, file string) (r release) {
	t.Helper()
	packed, err := os.ReadFile(file)
	harness.Must(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	harness.Must(t, err)
	data, err := io.ReadAll(reader)
	harness.Must(t, err)
	harness.Must(t, json.Unmarshal(data, &r))
	return r
}

// recordRelease stores something of every kind, and writes down how it reads.
func recordRelease(t *testing.T, file string) {
	h := harness.Start(t, harness.Config("permission: ask"))
	says := func(turns ...mockmodel.Turn) string { return h.Model.Script(turns...).Marker }
	h.Model.Auditor(mockmodel.Pass("judged"))
	verified, _ := h.RunReplying(harness.Plan(
		harness.Agent("list", says(mockmodel.Bash("touch made"), mockmodel.Say(`["é",2]`))).With("output", m{"kind": "json"}),
		m{"kind": "map", "id": "each", "title": "Each", "needs": []string{"list"}, "map": m{
			"source": m{"taskId": "list"}, "maxItems": 2, "taskTemplate": m{"title": "One", "prompt": "Say ok."},
		}},
	).With("retention", m{"maxArtifacts": 3}).With("contract", m{
		"criteria": []m{{"id": "judged", "text": "It is judged"}}, "checks": []m{{"id": "unit", "command": "true"}},
	}), api.ReplyAlways)
	failed := h.Run(harness.Plan(harness.Check("check", "false"), harness.Agent("after", "p", "check")).With("workspace", m{"mode": "per-run-worktree"}))
	merged := h.Run(harness.Plan(harness.Check("write", "touch {{params.file}}")).
		With("params", m{"file": m{"description": "What to make", "default": "landed é"}}).
		With("workspace", m{"mode": "per-run-worktree", "setup": "touch prepared"}).
		With("contract", m{"protect": []string{"*.md"}, "criteria": []m{{"id": "made", "text": "It is made"}},
			"checks": []m{{"id": "there", "command": "test -f {{params.file}}", "covers": []string{"made"}}}}))
	ready := h.Command(api.CommandWorkflowMerge, m{"runID": merged.Want(api.Completed).ID}).OK()
	landed := h.Command(api.CommandWorkflowMergeApply, m{"runID": merged.ID, "commit": ready.Str("commit")}).OK()
	harness.Equal(t, landed.Str("state"), string(api.MergeMerged))
	waiting := h.Run(harness.Plan(harness.Agent("first", "p"), m{"kind": "human", "id": "gate", "title": "Go?", "prompt": "Go?", "needs": []string{"first"}}))
	export := harness.Raw(h.Command(api.CommandWorkflowExport, m{"runID": failed.ID, "includePlan": false}).OK().Body)
	imported := h.Command(api.CommandWorkflowImport, m{"export": export}).OK().Str("id")
	h.Post("/workflow/save", m{"plan": harness.Plan(harness.Agent("a", "p"))}).OK()
	h.Command("memory.add", m{"text": "Tests run with make check", "pinned": true}).OK()
	h.Command("memory.propose", m{"action": m{"kind": "create-memory", "text": "Releases are on Fridays"}}).OK()

	stream := h.Events("")
	session := h.Post("/session", m{"agent": "plan"}).OK().Str("id")
	h.Post("/session/"+session+"/prompt_async", m{"parts": []m{{"type": "text", "text": says(mockmodel.Use("plan_review", m{"markdown": "# Plan"}), mockmodel.Say("agreed"))}}})
	for _, request := range h.AwaitRequests(2) {
		if request.Kind == api.RequestPlanReview {
			h.Post("/plan-review/"+request.ID+"/reply", m{"action": "accept", "comments": "Good."}).OK()
		}
	}
	stream.UntilType(api.FrameSessionIdle)

	worker := verified.Want(api.Completed).Task("list").SessionID
	r := release{ProjectID: h.ProjectID, Waiting: waiting.Want(api.NeedsInput).ID}
	for _, path := range []string{"/workflow", "/session", "/session/" + session + "/message", "/session/" + worker + "/message"} {
		r.Answers = append(r.Answers, answer{Path: path})
	}
	for _, body := range []m{
		{"type": "workflow.export", "runID": verified.ID}, {"type": "workflow.export", "runID": failed.ID},
		{"type": "workflow.export", "runID": waiting.ID}, {"type": "workflow.export", "runID": imported},
		{"type": "workflow.export", "runID": merged.ID}, {"type": "workflow.merge.get", "runID": merged.ID},
		{"type": "workflow.output", "runID": verified.ID, "taskID": "each"}, {"type": "workflow.definitions"}, {"type": "interaction.list"},
		{"type": "permissions.list", "sessionID": worker}, {"type": "plan.review.list", "sessionID": session},
		{"type": "memory.list"}, {"type": "memory.proposals"},
	} {
		r.Answers = append(r.Answers, answer{Path: "/command", Body: body})
	}
	for i, a := range r.Answers {
		r.Answers[i].Want = ask(h.Client, a)
	}
	h.Socket.Command(api.CommandTokenRevoke, m{"name": "test"}).OK() // a later test makes its own
	backup := filepath.Join(h.Root, "backup.db")
	h.CLI("backup", backup).Want(0)
	r.Database = []byte(h.ReadFile(backup))

	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := io.Copy(writer, strings.NewReader(harness.JSON(t, r)))
	harness.Must(t, err)
	harness.Must(t, writer.Close())
	harness.Must(t, os.WriteFile(file, packed.Bytes(), 0o644))
}
