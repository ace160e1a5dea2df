package runner

import (
	"slices"

	"reeve/host/run"
)

// closeSessions closes the sessions that the run has given up, once that is committed. A
// running job closes its own, but one that is parked or was cut off by a crash has no job.
func (a *actor) closeSessions(abandoned []run.Abandoned, committed func() error) {
	if len(abandoned) == 0 || a.closing() {
		return
	}
	writers := a.sessionWriters(func(j *job) bool {
		return slices.ContainsFunc(abandoned, func(s run.Abandoned) bool { return s.SessionID == j.SessionID })
	})
	tidied := make(chan struct{})
	a.tidied = tidied
	a.jobs.Go(func() {
		defer close(tidied)
		for _, done := range writers {
			<-done
		}
		if committed() == nil {
			for _, s := range abandoned {
				if err := a.Sessions.Abandon(s.SessionID, a.lane, s.Why); err != nil {
					a.Log.Warn("cannot close a session", "session", s.SessionID, "error", err)
				}
			}
		}
		a.mu.Lock()
		defer a.unlock()
		if a.tidied == tidied {
			a.tidied = nil
		}
	})
}

// sessionWriters returns what to wait for until the chosen jobs, and closeSessions, write no more.
func (a *actor) sessionWriters(chosen func(*job) bool) (writers []chan struct{}) {
	for _, j := range a.running {
		if chosen(j) {
			writers = append(writers, j.done)
		}
	}
	if a.tidied != nil {
		writers = append(writers, a.tidied)
	}
	return writers
}
