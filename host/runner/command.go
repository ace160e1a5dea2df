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

// execute runs a command of a plan's, and returns the end of its output, passed through redact.
func (d *Deps) execute(ctx context.Context, scope sandbox.Scope, line string, timeout time.Duration, redact func(string) string) (exitCode int, output string, err error) {
	argv, err := command.Split(line)
	if err != nil {
		return 0, "", err
	}
	tail := clip.End{Keep: keptOutputBytes}
	exitCode, err = d.Sandbox.Run(ctx, sandbox.Command{Scope: scope, Argv: argv, Trust: sandbox.Planned, Timeout: timeout, Output: &tail})
	if errors.Is(err, sandbox.ErrTimeout) {
		err = fmt.Errorf("the command timed out after %s (timeoutSeconds)", timeout)
	}
	return exitCode, tail.Text(redact), err
}

// RunCheck runs the command of one of a contract's checks.
func (d *Deps) RunCheck(ctx context.Context, scope sandbox.Scope, line string, timeout time.Duration) api.CheckResult {
	began := time.Now()
	exitCode, output, err := d.execute(ctx, scope, line, timeout, d.Redact.All)
	result := api.CheckResult{DurationMs: time.Since(began).Milliseconds(), Output: output}
	if err != nil {
		result.Output = clip.Tail(output+clip.Head(d.Redact.All(err.Error()), maxReasonBytes), keptOutputBytes)
	} else {
		result.Passed, result.ExitCode = exitCode == 0, &exitCode
	}
	return result
}

// scope is that of the job's command. The caller removes its temporary folder.
func (j *job) scope() sandbox.Scope {
	a := j.actor
	tmp := a.Sandbox.TmpDir(a.id + "_" + strconv.FormatInt(int64(j.Ticket), 10))
	return sandbox.Scope{ProjectID: a.setup.ProjectID, Workspace: j.workspace.Dir(), TmpDir: tmp, Env: a.setup.Env}
}

func (j *job) runCheckTask(ctx context.Context) report {
	j.BeforeChange(ctx)
	scope := j.scope()
	defer j.actor.Sandbox.RemoveTmpDir(scope.TmpDir)
	exitCode, output, err := j.actor.execute(ctx, scope, j.Command, j.Timeout, j.actor.Redact.Literals)
	result := run.Result{Value: plan.Value{JSON: ledger.Encode(output)}}
	if err != nil {
		result.Failure = j.failure(err)
	} else if exitCode != 0 {
		result.Failure = &run.Failure{Class: plan.FailQuality, Reason: fmt.Sprintf("the command exited with status %d", exitCode)}
	}
	return func(s *run.State) { s.AttemptEnded(j.Ticket, result) }
}

func (j *job) runRoundCheck(ctx context.Context) report {
	scope := j.scope()
	defer j.actor.Sandbox.RemoveTmpDir(scope.TmpDir)
	result := j.actor.RunCheck(ctx, scope, j.Command, j.Timeout)
	return func(s *run.State) { s.CheckEnded(j.Ticket, result) }
}
