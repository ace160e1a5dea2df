package run

import (
	"reeve/schema/api"
	"reeve/schema/plan"
)

// Setups returns each command that prepares a worktree, once.
func Setups(native *plan.Plan) (commands []api.PreviewCheck) {
	seen := map[string]bool{"": true}
	for index, setting := range native.Worktrees() {
		if seen[setting.Setup] {
			continue
		}
		seen[setting.Setup] = true
		id := "(setup)"
		if index >= 0 {
			id = "(setup of " + native.Tasks[index].Label + ")"
		}
		commands = append(commands, api.PreviewCheck{ID: id, Command: setting.Setup})
	}
	return commands
}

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
