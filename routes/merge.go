package routes

import "reeve/schema/api"

func (s *server) mergeCommands() []command {
	return []command{
		do(api.CommandWorkflowMerge, "Commit a run's work on a branch, merge it with the project's HEAD and check the result", inProject, direct(s.Service.Merge)),
		do(api.CommandWorkflowMergeApply, "Fast-forward the project's branch to a merge that is ready", inProject, direct(s.Service.ApplyMerge)),
		do(api.CommandWorkflowMergeGet, "Read a run's latest merge", inProject, direct(s.Service.LatestMerge)),
		do(api.CommandWorkflowMergeCancel, "End the making of a run's merge", inProject, direct(s.Service.CancelMerge)),
	}
}
