package tui

import (
	"cmp"
	"context"
	"slices"

	"reeve/schema/api"
	"reeve/sdk/client"
)

// attempt is one try at a task or at the audit.
type attempt struct {
	sessionID string
	// record is what it left, once it has ended and that has been read.
	record *api.Artifact
}

// records is the attempts that have ended in one run. They are read only when a
// row needs them, and each only once.
type records struct {
	byLabel map[string][]attempt // oldest first; the audit's label is empty
	newest  int64
	// auditing is the session of the audit that is under way.
	auditing string
}

// read returns the job that brings r up to date.
func (r *records) read(run *api.Run, then func()) job {
	known := r.newest
	return func(ctx context.Context, c *client.Client) (step, error) {
		var found []api.Artifact
		for query := (api.LedgerQuery{RunID: run.ID}); ; {
			page, err := c.WorkflowArtifacts(ctx, query)
			if err != nil {
				return nil, err
			}
			for _, artifact := range page.Items {
				if artifact.SessionID != "" {
					artifact.Data = nil // the transcript has it
				}
				if artifact.Sequence > known {
					found = append(found, artifact)
				}
			}
			if query.Before = page.NextBefore; query.Before <= known {
				break
			}
		}
		auditing, err := findAudit(ctx, c, run)
		return func() {
			for _, artifact := range slices.Backward(found) {
				r.byLabel[artifact.TaskID] = append(r.byLabel[artifact.TaskID], attempt{artifact.SessionID, &artifact})
				r.newest = artifact.Sequence
			}
			if run.AuditRetryAt == 0 { // a parked audit goes on in the session that it had
				r.auditing = auditing
			}
			then()
		}, err
	}
}

// findAudit returns the busy session of a run that belongs to none of its tasks.
func findAudit(ctx context.Context, c *client.Client, run *api.Run) (string, error) {
	if run.State != api.Verifying {
		return "", nil
	}
	busy, err := c.SessionStatuses(ctx)
	for id := range busy {
		if s, err := c.GetSession(ctx, id); err == nil && s.RunID == run.ID && s.TaskID == "" && s.ParentID == "" {
			return id, nil
		}
	}
	return "", err
}

// of returns a row's attempts, oldest first. There is always one, if only one that is yet to be made.
func (r *records) of(row taskRow, run *api.Run) []attempt {
	label, current, open := "", r.auditing, false
	if task := row.task; task != nil {
		label, current, open = task.Label, task.SessionID, task.SessionID == "" && task.State == api.Working
	} else if run.Receipt != nil {
		current = cmp.Or(current, run.Receipt.AuditSessionID)
	}
	all := slices.Clip(r.byLabel[label])
	if len(all) == 0 || open || current != "" && !slices.ContainsFunc(all, func(a attempt) bool { return a.sessionID == current }) {
		return append(all, attempt{sessionID: current})
	}
	return all
}

// needsRecords reports whether a row has more to show than its current session.
func needsRecords(row taskRow) bool {
	return row.id == auditRow || row.task != nil && (row.task.Attempt > 1 || row.task.SessionID == "" && row.task.State.Ended())
}
