package run

import "reeve/schema/api"

// SetupBegan records that a job waits while its worktree is prepared. what says how.
func (s *State) SetupBegan(site Site, what string) {
	if s.State.Ended() {
		return
	}
	s.emit(api.EventSetupStarted, "Preparing the worktree", "Preparing the worktree: "+what, api.EventData{TaskID: site.Label, State: api.Working, Reason: what})
}

// SetupEnded records how that went. Why it failed is in the job's own failure.
func (s *State) SetupEnded(site Site, state api.State) {
	if s.State.Ended() {
		return
	}
	title := "The worktree's preparation " + phrases[state]
	s.emit(api.EventSetupFinished, title, title, api.EventData{TaskID: site.Label, State: state})
}
