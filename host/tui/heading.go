package tui

import (
	"context"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// compareWorkspace asks whether the newest receipt still holds. No event tells of a person's
// own edits, so that is asked whenever they turn to the receipt, and never on a timer.
func (p *ledgerPanel) compareWorkspace() { p.m.reread(&p.comparison) }

func (p *ledgerPanel) readFreshness() job {
	h, run := p.history, p.m.tasks.run
	if run == nil || !view.VouchesForFiles(*run) {
		return nil
	}
	return func(ctx context.Context, c *client.Client) (step, error) {
		freshness, err := c.WorkflowFreshness(ctx, run.ID)
		if err != nil && !client.Unavailable(err) {
			freshness, err = api.Freshness{State: api.FreshUnknown, Reason: err.Error()}, nil
		}
		return func() {
			if h.compared == run.Receipt.ID {
				h.freshness, h.heading = freshness, drawn{}
			}
		}, err
	}
}

// follow takes each reading of the run, and compares its workspace with each new receipt.
func (p *ledgerPanel) follow(run api.Run) {
	var receiptID string
	if view.VouchesForFiles(run) {
		receiptID = run.Receipt.ID
	}
	if receiptID != p.compared {
		p.compared, p.freshness, p.heading = receiptID, api.Freshness{}, drawn{}
		p.compareWorkspace()
	}
}

// printHeading shows what stands above the events: the merge, the receipts and the parameters.
func (p *ledgerPanel) printHeading(out *term.Printer) {
	merge, params := p.m.landings.current(), view.ParamRows(p.m.tasks.run.Params)
	if merge.State == api.MergeMerged || merge.State == api.MergeBranched {
		view.MergeResult(out, merge)
	}
	for _, receipt := range p.receipts {
		view.Verdict(out, receipt)
		// The worktree of a merged run is meant to go.
		if receipt.ID == p.compared && (merge.State != api.MergeMerged || p.freshness.State != api.FreshGone) {
			view.Freshness(out, p.freshness)
		}
		view.Evidence(out, receipt)
	}
	if len(params) > 0 {
		out.Heading("Parameters")
		out.Table(2, params)
	}
	if len(p.receipts)+len(params) > 0 {
		out.Heading("Events")
	}
}
