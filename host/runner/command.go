package runner

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"reeve/host/clip"
	"reeve/host/ledger"
	"reeve/host/run"
	"reeve/host/sandbox"
	"reeve/schema/api"
	"reeve/schema/command"
	"reeve/schema/plan"
)

const keptOutputBytes = 64 << 10

// execute runs the job's command, and returns the end of its output, passed through redact.
func (j *job) execute(ctx context.Context, redact func(string) string) (exitCode int, output string, err error) {
	a := j.actor
	argv, err := command.Split(j.Command)
	if err != nil {
		return 0, "", err
	}
	tmp := a.Sandbox.TmpDir(a.id + "_" + strconv.FormatInt(int64(j.Ticket), 10))
	defer a.Sandbox.RemoveTmpDir(tmp)
	tail := clip.End{Keep: keptOutputBytes}
	exitCode, err = a.Sandbox.Run(ctx, sandbox.Command{
		Scope: sandbox.Scope{ProjectID: a.setup.ProjectID, Workspace: j.workspace.Dir(), TmpDir: tmp, Env: a.setup.Env},
		Argv:  argv, Dir: j.workspace.Dir(), Trust: sandbox.Planned, Timeout: j.Timeout, Output: &tail,
	})
	if errors.Is(err, sandbox.ErrTimeout) {
		err = fmt.Errorf("the command timed out after %s (timeoutSeconds)", j.Timeout)
	}
	return exitCode, tail.Text(redact), err
}

func (j *job) runCheckTask(ctx context.Context) report {
	exitCode, output, err := j.execute(ctx, j.actor.Redact.Literals)
	result := run.Result{Value: plan.Value{JSON: ledger.Encode(output)}}
	if err != nil {
		result.Failure = j.failure(err)
	} else if exitCode != 0 {
		result.Failure = &run.Failure{Class: plan.FailQuality, Reason: fmt.Sprintf("the command exited with status %d", exitCode)}
	}
	return func(s *run.State) { s.AttemptEnded(j.Ticket, result) }
}

func (j *job) runRoundCheck(ctx context.Context) report {
	began := time.Now()
	exitCode, output, err := j.execute(ctx, j.actor.Redact.All)
	result := api.CheckResult{DurationMs: time.Since(began).Milliseconds(), Output: output}
	if err != nil {
		result.Output = clip.Tail(output+j.failure(err).Reason, keptOutputBytes)
	} else {
		result.Passed, result.ExitCode = exitCode == 0, &exitCode
	}
	return func(s *run.State) { s.CheckEnded(j.Ticket, result) }
}
