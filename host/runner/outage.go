package runner

import (
	"errors"

	"reeve/host/models"
	"reeve/host/run"
	"reeve/host/session"
)

// errOutdated ends a parked audit whose checks were made on another workspace than today's.
var errOutdated = errors.New("the workspace changed while the audit was parked")

func (j *job) outage(down *models.Unavailable) run.Outage {
	outage := run.Outage{Reason: j.failure(down).Reason}
	for _, miss := range down.Misses {
		if miss.Err.Retryable() || miss.LongWait() {
			outage.Down = append(outage.Down, run.Down{Provider: miss.Model.Provider, Wait: miss.Err.RetryAfter, LongWait: miss.LongWait()})
		}
	}
	return outage
}

// outlasts is the job's session.Job.Outlasts.
func (j *job) outlasts(down *models.Unavailable) (waits bool, whyNot string) {
	if j.actor.Sessions.Config.ModelRetries > 0 {
		j.actor.apply(func(s *run.State) { waits, whyNot = s.Outlasts(j.Ticket, j.outage(down)) })
	}
	return waits, whyNot
}

// unfinished returns the report of a job whose error leaves it to be taken up again, or else nil.
func (j *job) unfinished(err error) report {
	if outage, ok := errors.AsType[*session.Outage](err); ok {
		return func(s *run.State) { s.Park(j.Ticket, j.outage(outage.Down)) }
	}
	switch {
	case errors.Is(err, session.ErrInterrupted):
		return func(s *run.State) { s.Interrupted(j.Ticket) }
	case errors.Is(err, errOutdated):
		return func(s *run.State) { s.AuditOutdated(j.Ticket) }
	}
	return nil
}
