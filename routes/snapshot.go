package routes

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"reeve/host/service"
	"reeve/schema/api"
	v1 "reeve/schema/v1"
)

// snapshot is a run as the workflow routes show it. It is sent as an
// api.Snapshot, but most of its bytes are ready JSON that is only copied.
type snapshot struct {
	*service.Snapshot
	entries int // the most events, and the most artifacts, that it holds; 0 is the default
}

func (s snapshot) send(c *call) error { return c.sendJSON(s.write) }

func (snapshot) describe(types *schemas) *huma.Response {
	return types.response(reflect.TypeFor[api.Snapshot]())
}

func (s snapshot) write(b *builder) {
	var shape *outline
	if shape, b.err = outlineOf(s.Document); b.err != nil {
		return
	}
	start := b.Len()
	b.open(s.head(shape))
	b.WriteString(`,"preview":`)
	b.Write(s.Preview)
	b.WriteString(`,"tasks":`)
	s.writeTasks(b, shape)

	// The ledger gets the room that the plan and the tasks leave.
	entries := func(name string, read func(limit, maxBytes int) (api.Page[json.RawMessage, int64], error)) api.PageEnd {
		page, err := read(s.entries, api.MaxPageBytes-envelopeBytes-(b.Len()-start))
		b.err = cmp.Or(b.err, err)
		b.WriteString(`,"` + name + `":`)
		b.array(page.Items)
		return api.PageEnd{NextBefore: page.NextBefore, Truncated: page.Truncated}
	}
	pagination := api.Pagination{Events: entries("events", s.Events), Artifacts: entries("artifacts", s.Artifacts)}
	b.WriteString(`,"pagination":`)
	b.value(&pagination)
	b.WriteByte('}')
}

func (s snapshot) head(shape *outline) *api.SnapshotHead {
	head := &api.SnapshotHead{
		Definition: s.Definition, Revision: s.Revision, Run: api.SnapshotRun{RunInfo: s.Run.RunInfo, Completion: s.Completion},
		Phases: s.phases(shape), Usage: used(&s.Run.Usage), Receipt: s.Run.Receipt,
	}
	head.Run.State, head.Run.CurrentPhaseID = head.Run.State.Shown(), ""
	for _, phase := range head.Phases {
		if phase.State != api.Completed {
			head.Run.CurrentPhaseID = phase.ID
			break
		}
	}
	for i := range s.Run.Tasks {
		if declared := shape.tasks[s.Run.Tasks[i].ID]; declared != nil && declared.gateID != "" {
			head.Gates = append(head.Gates, gate(declared, &s.Run.Tasks[i]))
		}
	}
	return head
}

func (s snapshot) phases(shape *outline) []api.SnapshotPhase {
	states := make(map[string]api.State, len(s.Run.Phases))
	for _, phase := range s.Run.Phases {
		states[phase.ID] = phase.State
	}
	phases := make([]api.SnapshotPhase, len(shape.phases))
	for i, p := range shape.phases {
		phases[i] = api.SnapshotPhase{ID: p.ID, Ordinal: p.Ordinal, Name: p.Name, Description: p.Description, Barrier: p.Barrier, State: states[p.nativeID]}
	}
	for i := range s.Run.Tasks {
		task := &s.Run.Tasks[i]
		declared := shape.tasks[cmp.Or(task.ParentID, task.ID)]
		if declared.phase == noPhase {
			continue
		}
		phase := &phases[declared.phase]
		if task.ParentID == "" {
			count(&phase.Counts, task.State)
		}
		if usage := used(&task.Usage); usage != nil && phase.Usage == nil {
			phase.Usage = new(*usage)
		} else if usage != nil {
			*phase.Usage = phase.Usage.Add(*usage)
		}
	}
	return phases
}

func (s snapshot) writeTasks(b *builder, shape *outline) {
	var progress api.TaskProgress
	child := 0
	b.WriteByte('[')
	for i := range s.Run.Tasks {
		task := &s.Run.Tasks[i]
		progress = api.TaskProgress{
			State: task.State.Shown(), Attempt: task.Attempt, SessionID: task.SessionID, StartedAt: task.StartedAt,
			CompletedAt: task.CompletedAt, Usage: used(&task.Usage), FailureClass: task.FailureClass, Parked: task.Parked, RetryAt: task.RetryAt,
		}
		switch {
		case task.Actor == "":
			progress.Blocker = task.Reason
		case task.State == api.Failed: // the reason is a person's, who may have given none
			progress.Blocker = strings.TrimSuffix("rejected by "+task.Actor+": "+task.Reason, ": ")
		}
		if i > 0 {
			b.WriteByte(',')
		}
		if task.ParentID == "" {
			child = 0
			b.Write(shape.tasks[task.ID].open)
		} else {
			child++
			parent := shape.tasks[task.ParentID].shown
			progress.ParentID = parent.ID
			b.open(new(v1.Child(parent, child)))
		}
		b.closeWith(&progress)
	}
	b.WriteByte(']')
}

func gate(declared *outlineTask, task *api.RunTask) api.Gate {
	gate := api.Gate{ID: declared.gateID, TaskID: declared.shown.ID, Kind: "approval", Required: true, State: "pending"}
	if verdict, answered := gateVerdicts[task.State]; answered {
		gate.State, gate.Actor, gate.Reason = verdict, task.Actor, task.Reason
	}
	return gate
}

var gateVerdicts = map[api.State]string{api.Completed: "pass", api.Failed: "fail"}

func count(counts *api.PhaseCounts, state api.State) {
	counts.Total++
	switch state {
	case api.Queued:
		counts.Queued++
	case api.Working:
		counts.Working++
	case api.Completed:
		counts.Completed++
	case api.Failed:
		counts.Failed++
	case api.Skipped, api.Stopped:
		counts.Blocked++
	default:
	}
}

// used returns usage, or nil if no model was called.
func used(usage *api.Usage) *api.Usage {
	if usage.InputTokens == 0 && usage.OutputTokens == 0 {
		return nil
	}
	return usage
}
