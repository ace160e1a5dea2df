package v1

import "reeve/schema/plan"

// Place is a workspace in this form, which cannot say how to prepare a worktree.
type Place struct {
	Mode plan.WorkspaceMode `json:"mode"`
}

func (p *Place) native() *plan.Workspace {
	if p == nil {
		return nil
	}
	return &plan.Workspace{Mode: p.Mode}
}

func showPlace(w *plan.Workspace) *Place {
	if w == nil {
		return nil
	}
	return &Place{Mode: w.Mode}
}
