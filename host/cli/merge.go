package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// maxMerges bounds how often a merge is made anew for a branch that keeps moving.
const maxMerges = 5

// merging is one use of `reeve merge`.
type merging struct {
	*app
	runCall
	request api.MergeRequest
	yes     bool
	// work is the digest of the run's work as this command first found it, which is what --yes is to.
	work string
}

func (a *app) mergeCommand() *cobra.Command {
	m := merging{app: a}
	cmd := a.onRun("merge [RUN]", "Commit a run's work, check it on top of your branch, and fast-forward to it", func(ctx context.Context, call runCall) error {
		m.runCall, m.request.RunID, m.request.Env = call, call.run.ID, environment()
		m.log.Line(term.Bold.Of(call.run.Name), term.Dim.Of("  "+call.run.ID))
		return m.merge(ctx)
	})
	cmd.Long += "\n\nYour checkout changes only after the checks have passed and you have said yes.\n\n" +
		"Exit codes: 0 merged, or nothing to merge; 1 not merged; 2 bad usage, or no\nterminal and no --yes; 3 the run has not ended."
	cmd.Example = "  reeve merge\n  reeve merge 01m7c2x4t9 --yes -m 'Fix the login'\n  reeve merge 01m7c2x4t9 --branch"
	cmd.Flags().BoolVarP(&m.yes, "yes", "y", false, "fast-forward without asking")
	cmd.Flags().BoolVar(&m.request.BranchOnly, "branch", false, "only commit the work, on the branch reeve/NAME")
	cmd.Flags().StringVarP(&m.request.Message, "message", "m", "", "the commit's message, in place of the plan's objective")
	return cmd
}

func (m *merging) merge(ctx context.Context) error {
	interrupted, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer release()
	context.AfterFunc(interrupted, release) // a second signal ends this process at once
	for tries := 1; ; tries++ {
		merge, err := m.prepare(ctx, interrupted)
		if client.Is(err, api.InvalidTransition) && !m.runCall.run.State.Ended() {
			return &exitError{code: exitWaiting, cause: err, stuck: &m.runCall.run}
		} else if err != nil {
			return err
		}
		m.work = cmp.Or(m.work, merge.Work)
		if merge.State != api.MergeStale {
			view.Merge(m.log, merge)
		}
		if m.yes && merge.Work != m.work && (merge.State == api.MergeReady || merge.State.Succeeded()) {
			changed := fmt.Errorf("not merged: the work has changed since --yes was given; to merge it as it is now:\n  reeve merge %s", merge.RunID)
			return errors.Join(changed, m.printJSON(merge))
		}
		if merge.State == api.MergeReady {
			if refusal := m.confirm(interrupted, merge); refusal != nil {
				return errors.Join(refusal, m.printJSON(merge))
			}
			if merge, err = m.ApplyWorkflowMerge(ctx, api.ApplyMergeRequest{RunID: merge.RunID, Commit: merge.Commit}); client.Unavailable(err) {
				merge, err = m.afterLoss(ctx)
			}
			if err != nil {
				return err
			}
		}
		if merge.State != api.MergeStale || tries == maxMerges || interrupted.Err() != nil {
			return m.conclude(merge)
		}
		m.note(merge.Reason + "; merging and checking again")
	}
}

// prepare has the daemon make the merge, and shows its steps. It cancels the merge once interrupted ends.
func (m *merging) prepare(ctx, interrupted context.Context) (api.Merge, error) {
	stopShowing := m.showSteps(ctx)
	answered, cancelled := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(cancelled)
		select {
		case <-interrupted.Done():
			_, _ = m.CancelWorkflowMerge(ctx, m.request.RunID) // the answer to the merge says how it ended
		case <-answered:
		}
	}()
	merge, err := m.MergeWorkflow(ctx, m.request)
	close(answered)
	<-cancelled
	stopShowing()
	if client.Unavailable(err) {
		return m.afterLoss(ctx)
	}
	return merge, err
}

// showSteps prints the steps of the run's merge from now until stop is called.
func (m *merging) showSteps(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	listening, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for frame, err := range m.Events(ctx, m.request.RunID) {
			if err != nil {
				return
			}
			if frame.Type == api.FrameConnected {
				close(listening)
			} else if about, err := properties[api.RunFrame](frame); err == nil && about.Event != nil {
				view.MergeStep(m.log, *about.Event)
			}
		}
	}()
	select {
	case <-listening:
	case <-done:
	}
	return func() {
		cancel()
		<-done
	}
}

// afterLoss starts the next daemon at once, since that is what settles a merge which the last one left.
func (m *merging) afterLoss(ctx context.Context) (merge api.Merge, err error) {
	m.note("lost the daemon; asking the next one what became of the merge")
	if m.here, err = m.openProject(ctx); err != nil {
		return merge, fmt.Errorf("%w\nThe next daemon that starts will settle the merge", err)
	}
	return m.GetWorkflowMerge(ctx, m.request.RunID)
}

func (m *merging) confirm(ctx context.Context, merge api.Merge) error {
	person := m.findPerson(false)
	switch {
	case ctx.Err() != nil:
	case m.yes:
		return nil
	case person == nil:
		return usageError(errors.New("there is no terminal to ask on; pass --yes to merge this"))
	case person.confirm(ctx, view.MergeQuestion(merge)):
		return nil
	}
	m.log.Line(view.MergeDeclined(merge))
	return &exitError{code: exitFailed}
}

func (m *merging) printJSON(merge api.Merge) error {
	if !m.asJSON {
		return nil
	}
	return printJSON(merge)
}

// conclude says what came of the merge, and returns the exit that this calls for.
func (m *merging) conclude(merge api.Merge) error {
	if err := m.printJSON(merge); err != nil {
		return err
	}
	if !m.asJSON {
		view.MergeResult(m.out, merge)
	}
	view.MergeNext(m.log, merge)
	if merge.State.Succeeded() {
		return nil
	}
	return &exitError{code: exitFailed}
}
