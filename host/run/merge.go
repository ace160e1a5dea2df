package run

import "reeve/schema/api"

// MergeUpdated records a step or a state of a merge of the run's work.
func (s *State) MergeUpdated(merge api.Merge, actor string) {
	title := "Merge: " + string(merge.State)
	modified := s.modified
	event := s.emit(api.EventMergeUpdated, title, "Merge: "+merge.Reason, api.EventData{Merge: merge.State, Commit: merge.Commit, Actor: actor, Reason: merge.Reason})
	s.modified, s.annotated = modified, true // UpdatedAt says when the run ended
	// A retry may have overtaken the merge.
	if s.State.Ended() && merge.ReceiptID == s.entryID(ReceiptPrefix, s.Receipts) {
		s.Merge = merge.State
	}
	switch merge.State {
	case api.MergeApplying:
		event.Level = "decision"
	case api.MergeConflict, api.MergeRejected, api.MergeObstructed, api.MergeStale, api.MergeInterrupted:
		event.Level = "warning"
	case api.MergeFailed:
		event.Level = "error"
	default:
	}
}
