// Package session runs one agent on one stored transcript. An engine plugin says
// what happens next; this package holds all the authority: it calls the model,
// counts the budget, has each tool call judged, and records every step before
// anything outside can see its effect. So a session that is cut off at any moment
// goes on from its transcript, and repeats nothing that was recorded.
package session

import (
	"context"
	"errors"
	"iter"

	"reeve/host/models"
	"reeve/host/policy"
	"reeve/host/store"
	"reeve/host/workspace"
	"reeve/schema/api"
	"reeve/schema/plan"
)

// Job is a session to run until its agent answers.
type Job struct {
	// ID is the session's. TaskID is empty for an audit.
	ID, ProjectID, RunID, TaskID, Title string
	// Auditor makes the session read-only, and keeps instruction files from it.
	Auditor bool
	Route   Route
	// Grant is the highest mode that the session could have.
	Grant plan.Mode

	Workspace *workspace.Workspace
	Worktree  bool
	// Env is the filtered environment of commands; Checks are the run's check commands.
	Env, Checks []string

	// Prompt is the first message.
	Prompt string
	// Topic, if set, chooses the memory that the session is shown, in place of its prompt.
	Topic string
	// Resume goes on from the stored transcript. If none was stored, it begins with Prompt.
	Resume bool
	// Unlimited lifts the profile's max_steps, for an Owner that counts calls itself.
	Unlimited bool
	// CostCapped keeps the job from fallbacks whose price is unknown.
	CostCapped bool
	// Probe allows no retries until a model has answered.
	Probe bool
	// Outlasts, if not nil, is asked when no model can answer. If it waits, the job ends with an *Outage.
	Outlasts func(*models.Unavailable) (waits bool, whyNot string)
	// Review, if not nil, sees each answer, and returns "" to accept it or else the
	// prompt of a repair turn. The answer to that is the Result, whatever Review
	// says of it, unless a person has sent a message since.
	Review func(answer string) (repairPrompt string)

	// Unheard, if not nil, yields the actor and text of each message that people have
	// sent the agent, less the first few, which are recorded.
	Unheard func(recorded int) iter.Seq2[string, string]
	// Announce, if not nil, returns what to commit as a request to a person opens, and as it closes.
	Announce func(api.Request) (opened, closed []store.Write)

	// Started, if not nil, waits until the job's own start is on disk. Nothing outside is touched before that.
	Started func() error
	Lane    *store.Lane
	Owner   Owner
}

// Owner is whoever a session works for. Its methods are called concurrently.
type Owner interface {
	// Authority is read before each model call and tool call. The session applies its profile's cap.
	Authority() policy.Authority
	// Admit is asked before each model call. An error, such as a *Failure, ends the job.
	Admit(priced bool) error
	// Record follows each model call. It queues writes on the lane, in one batch with
	// the usage, even if it returns an error. That ends the job before the reply's calls run.
	Record(reply Reply, writes ...store.Write) error
	// Delegate counts a sub-agent that is to start at a depth, the job being at 1, or returns why it may not.
	Delegate(depth int64) (refusal string)
	// Asking adds change to the count of open requests to a person.
	Asking(change int)
	// BeforeChange is called before a call or an outside agent that may change the workspace.
	BeforeChange(ctx context.Context)
	// Protects reports whether a file, by its real path, must not be written.
	Protects(path string) bool
	// Progress says that a tool call has finished.
	Progress()
	// Alive is any sign of life, down to a piece of a streamed reply. It must be cheap.
	Alive()
}

// Reply is what an Owner learns of a model's reply.
type Reply struct {
	Usage    api.Usage
	Provider string
	Scripted bool
	// Notice says why another model of the list answered than before, if one did.
	Notice string
	// ChangedTo is that model, unless it answered a sub-agent.
	ChangedTo string
}

// Result is how a job ended.
type Result struct {
	Text string
	// ToolSucceeded reports whether any tool call of the session ran without error.
	ToolSucceeded bool
}

// Failure is a job that ended with no answer, and is not to be resumed.
type Failure struct {
	Class  plan.FailureClass
	Reason string
}

func (f *Failure) Error() string { return f.Reason }

// ErrInterrupted says that the engine died. Run the job again with Resume.
var ErrInterrupted = errors.New("the engine was interrupted")
