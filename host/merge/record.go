package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/host/clip"
	"reeve/host/ledger"
	"reeve/host/run"
	"reeve/host/store"
	"reeve/host/worktree"
	"reeve/schema/api"
)

const (
	setMerge        store.Statement = `REPLACE INTO merges (run_id, unsettled, record) VALUES (?, ?, ?)`
	deleteMerge     store.Statement = `DELETE FROM merges WHERE run_id = ?`
	selectMerge     store.Statement = `SELECT record FROM merges WHERE run_id = ?`
	selectUnsettled store.Statement = `SELECT run_id FROM merges WHERE unsettled`
)

// record is what is stored of a run's latest merge.
type record struct {
	api.Merge
	Source worktree.Source `json:"source"`
	Claim  claim           `json:"claim,omitzero"`
	// Parts is each worktree as it was last committed, and Message is what the person asked its commit to say.
	Parts   []part `json:"parts,omitzero"`
	Message string `json:"message,omitzero"`
	// Dropped is the parts of removed worktrees that the target lacks.
	Dropped []part `json:"dropped,omitzero"`
	// Found is what each worktree held, by its path, whether or not that was work.
	Found map[string]finding `json:"found,omitzero"`
	// Traces is set for as long as the merge may have left something behind.
	Traces *traces `json:"traces,omitzero"`
}

// finding is a worktree's HEAD, and the tree of its files.
type finding struct {
	Head string `json:"head"`
	Tree string `json:"tree"`
}

// traces is what a merge is about to do, for whoever has to clear up after it.
type traces struct {
	Scratch string `json:"scratch,omitzero"`
	// Ref is a branch that git may have locked since RefAt, to point it at RefTo.
	Ref   string `json:"ref,omitzero"`
	RefTo string `json:"refTo,omitzero"`
	RefAt int64  `json:"refAt,omitzero"`
	// Moved says that nothing of the user's was in the way, and that their files may have been replaced.
	Moved bool `json:"moved,omitzero"`
}

// attempt is a merge that is being worked on.
type attempt struct {
	record
	merger *Merger
	actor  string
	// identity is the variables that tell git who commits.
	identity []string
}

// find returns nil for a run that has had no merge.
func (m *Merger) find(runID string) (*attempt, error) {
	var data []byte
	if found, err := m.runs.Store.One(selectMerge, []any{runID}, &data); !found {
		return nil, err
	}
	a := &attempt{merger: m}
	if err := json.Unmarshal(data, &a.record); err != nil {
		return nil, fmt.Errorf("read the merge of run %s: %w", runID, err)
	}
	return a, nil
}

// current returns a run's latest merge, unless the run has worked since that was begun.
func (m *Merger) current(runID string) (*attempt, error) {
	a, err := m.find(runID)
	if err != nil {
		return nil, err
	} else if a == nil {
		return nil, api.Errorf(api.NotFound, "run %s has had no merge", runID)
	}
	view, err := m.runs.View(runID)
	if err == nil && view.Run.Merge == "" {
		err = api.Errorf(api.NotFound, "run %s has had no merge since it was retried; to make one: %s", runID, a.again())
	}
	return a, err
}

// Delete calls remove, with the write that drops a run's merge, while no merge of the run can begin.
func (m *Merger) Delete(runID string, remove func(...store.Write) error) error {
	if view, err := m.runs.View(runID); err != nil || view.Setup.Worktrees == nil {
		return remove()
	}
	m.deleting.Lock() // so that a second deletion finds the run gone, and does not join the first
	defer m.deleting.Unlock()
	_, err := m.do(context.Background(), runID, intent{deletion: true}, func(context.Context) (api.Merge, error) {
		if _, err := m.settled(runID); err != nil {
			return api.Merge{}, err
		}
		return api.Merge{}, remove(deleteMerge.With(runID))
	})
	return err
}

func (a *attempt) write() store.Write {
	a.UpdatedAt = time.Now().UnixMilli()
	return setMerge.With(a.RunID, a.Traces != nil, []byte(ledger.Encode(&a.record)))
}

func (a *attempt) save(alongside ...store.Write) error {
	return a.merger.runs.Store.Commit(append(alongside, a.write())...)
}

// enter stores a step or a state, in one commit with its event in the run's history.
func (a *attempt) enter(state api.MergeState, reason string, alongside ...store.Write) error {
	a.State, a.Reason = state, printable(a.merger.runs.Redact.All(reason))
	return a.merger.runs.Annotate(a.RunID, func(s *run.State) { s.MergeUpdated(a.Merge, a.actor) }, append(alongside, a.write())...)
}

func (a *attempt) step(format string, args ...any) error {
	return a.enter(api.MergeWorking, fmt.Sprintf(format, args...))
}

func (a *attempt) warn(format string, args ...any) {
	a.Warnings = append(a.Warnings, printable(fmt.Sprintf(format, args...)))
}

// outcome is where a merge stops. As an error, it carries that up from any step.
type outcome struct {
	state        api.MergeState
	reason, next string
}

func (o *outcome) Error() string { return o.reason }

// again is the command that makes the merge anew.
func (a *attempt) again() string { return "reeve merge " + a.RunID }

func (a *attempt) stale(format string, args ...any) *outcome {
	return &outcome{api.MergeStale, fmt.Sprintf(format, args...), "To merge and check again:\n  " + a.again()}
}

const maxListed = 1000

// listed returns the paths that a client is given.
func listed(paths []string) []string {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	paths = paths[:min(len(paths), maxListed)]
	for i, path := range paths {
		paths[i] = printable(path)
	}
	return paths
}

func nameSome(paths []string) string { return clip.Names(paths, 5, printable) }

func printable(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
