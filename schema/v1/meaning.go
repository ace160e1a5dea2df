package v1

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"reeve/schema/plan"
)

const (
	defaultAuditAttempts = 2
	maxAuditAttempts     = 10
	defaultCheckMs       = 120_000
	maxCheckMs           = 600_000
)

// Slug returns the native id that a task or phase of a v1 plan runs under.
func Slug(id string) string {
	const kept = 40
	lower := strings.ToLower(id)
	if len(id) <= kept && lower == id {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return lower[:min(len(lower), kept)] + "_" + hex.EncodeToString(sum[:3])
}

// document finishes the mapping of a valid plan. It leaves the source as it was sent.
func (m *mapping) document(raw []byte) *plan.Document {
	m.slugIDs()
	m.settleTasks()
	warnings := m.settleCompletion()
	m.native.FillDefaults()
	gates := len(m.source.RequiredGates)
	doc := &plan.Document{Raw: raw, Hash: hash(raw), Plan: m.native, Source: m.source, Warnings: warnings}
	doc.TaskPointer = func(index int) string { return sentTaskPointer(index, gates) }
	if m.source.Budget != nil {
		doc.MaxFanOut = m.source.Budget.MaxFanOut
	}
	return doc
}

func (m *mapping) slugIDs() {
	native := m.native
	slugs := map[string]string{}
	for i := range native.Tasks {
		task := &native.Tasks[i]
		if task.Label, task.ID = task.ID, Slug(task.ID); task.ID != task.Label {
			slugs[task.Label] = task.ID
		}
	}
	for i := range native.Phases {
		phase := &native.Phases[i]
		phase.Label, phase.ID = phase.ID, Slug(phase.ID)
	}
	if len(slugs) > 0 {
		renameReferences(native, func(id string) string { return cmp.Or(slugs[id], id) })
	}
}

func renameReferences(native *plan.Plan, rename func(id string) string) {
	renameAll := func(ids []string) (renamed []string) {
		for _, id := range ids {
			renamed = append(renamed, rename(id))
		}
		return renamed
	}
	native.Final = rename(native.Final)
	for i := range native.Tasks {
		task := &native.Tasks[i]
		task.Needs = renameAll(task.Needs)
		for j := range task.Inputs {
			task.Inputs[j].TaskID = rename(task.Inputs[j].TaskID)
		}
		if task.Map != nil {
			task.Map.Source.TaskID = rename(task.Map.Source.TaskID)
		}
	}
	for i := range native.Phases {
		native.Phases[i].Tasks = renameAll(native.Phases[i].Tasks)
	}
	for i := range native.Contract.Criteria {
		native.Contract.Criteria[i].Owners = renameAll(native.Contract.Criteria[i].Owners)
	}
}

// settleTasks gives every agent a retry policy, hands a map's retry and budget
// to its children, and makes any worktree that is asked for the whole plan's.
func (m *mapping) settleTasks() {
	usualRetry := &plan.Retry{Implied: true}
	for i := range m.native.Tasks {
		task := &m.native.Tasks[i]
		m.hoistWorktree(&task.Routing)
		if task.Kind == plan.KindAgent {
			task.Retry = cmp.Or(task.Retry, usualRetry)
		}
		if task.Map != nil {
			child := &task.Map.TaskTemplate
			m.hoistWorktree(&child.Routing)
			child.Retry, task.Retry = cmp.Or(child.Retry, task.Retry, usualRetry), nil
			child.Budget, task.Budget = cmp.Or(child.Budget, task.Budget), nil
		}
	}
}

func (m *mapping) hoistWorktree(routing *plan.Routing) {
	own, shared := routing.Workspace, m.native.Workspace
	if own.IsWorktree() && (!shared.IsWorktree() || own.Mode == plan.WorkspaceRunWorktree) {
		m.native.Workspace = own
	}
	if !own.IsReadOnly() {
		routing.Workspace = nil
	}
}

// settleCompletion returns a warning for each number that it clamps.
func (m *mapping) settleCompletion() (warnings []string) {
	completion, contract := m.source.Completion, m.native.Contract
	if completion == nil {
		return nil
	}
	clamp := func(what string, asked, most int) int {
		if asked > most {
			warnings = append(warnings, fmt.Sprintf("%s is %d, and counts as %d, the most allowed", what, asked, most))
		}
		return min(asked, most)
	}
	contract.Audit = plan.AuditIndependent
	contract.MaxAuditAttempts = clamp("completion.maxAuditAttempts", cmp.Or(completion.MaxAuditAttempts, defaultAuditAttempts), maxAuditAttempts)
	for i, check := range completion.ValidationChecks {
		ms := clamp("the timeoutMs of check "+check.ID, cmp.Or(check.TimeoutMs, defaultCheckMs), maxCheckMs)
		contract.Checks[i].TimeoutSeconds = (ms + 999) / 1000
	}
	return warnings
}
