package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reeve/schema/api"
	"reeve/schema/plan"
)

// Round is one pass of verification: the contract's checks in order, then the auditor.
type Round struct {
	Number    int               `json:"number"`
	Status    string            `json:"status"`
	Summary   string            `json:"summary,omitzero"`
	Checks    []api.CheckResult `json:"checks,omitzero"`
	CreatedAt int64             `json:"createdAt"`
	UpdatedAt int64             `json:"updatedAt"`

	// What the looks before and after the checks found. Violations counts the files that Breaches may cut short.
	LookedBefore bool     `json:"lookedBefore,omitzero"`
	LookedAfter  bool     `json:"lookedAfter,omitzero"`
	Tree         string   `json:"tree,omitzero"`
	TreeAfter    string   `json:"treeAfter,omitzero"`
	Breaches     []Breach `json:"breaches,omitzero"`
	Violations   int      `json:"violations,omitzero"`

	AuditAttempts int    `json:"auditAttempts,omitzero"`
	SessionID     string `json:"sessionID,omitzero"`
	// Auditing says that the session has started and not ended.
	Auditing      bool   `json:"auditing,omitzero"`
	Fingerprint   string `json:"fingerprint,omitzero"`
	Interruptions int    `json:"interruptions,omitzero"`
	// Verdict is the last audit's, if it could be believed; AuditProblem is why it was not enough.
	Verdict      *Verdict `json:"verdict,omitzero"`
	AuditProblem string   `json:"auditProblem,omitzero"`
	Parking
	// RetryAt is set while the audit is parked.
	RetryAt int64 `json:"retryAt,omitzero"`
}

// The statuses of a round.
const (
	roundOpen     = "auditing"
	roundRejected = "rejected"
	roundBlocked  = "blocked"
	roundPassed   = "passed"
)

// conclude decides what follows once all tasks have ended.
func (s *State) conclude() {
	switch {
	case s.Exhausted != "":
		s.finish(api.Failed, api.OutcomeFailed, s.Exhausted, Request{})
	case s.doom.task != nil:
		s.finish(api.Failed, api.OutcomeFailed, withReason(s.doom.String(), s.doom.task.Reason), Request{})
	case s.doom.text != "":
		s.finish(api.Failed, api.OutcomeFailed, s.doom.text, Request{})
	case s.plan.Contract == nil:
		s.finish(api.Completed, api.OutcomeUnverified, "the tasks completed; the plan has no contract to verify them by", Request{})
	default:
		s.beginRound()
	}
}

func (s *State) beginRound() {
	number := 1
	if last := s.Round; last != nil {
		if number = last.Number; last.Status != roundOpen { // a cancelled round starts over
			number++
		}
	}
	s.Round = &Round{Number: number, Status: roundOpen, CreatedAt: s.now, UpdatedAt: s.now}
	s.enter(api.Verifying, Request{})
	s.emit(api.EventVerificationStarted, "Verification started", fmt.Sprintf("Round %d started", number), api.EventData{Round: number})
	s.lockRound()
}

func (s *State) lockRound() {
	s.roundClaim = s.newClaim(nil)
	if !looksAtWorkspace(s.plan.Contract) {
		s.continueRound()
		return
	}
	s.asked = append(s.asked, Lock{Ticket: s.roundClaim.ticket, Shared: true})
}

// Audited returns the criteria that a contract leaves to the auditor.
func Audited(contract *plan.Contract) []plan.Criterion {
	if contract == nil || contract.Audit == plan.AuditNone {
		return nil
	}
	if contract.Audit == plan.AuditIndependent {
		return contract.Criteria
	}
	covering := coveringChecks(contract)
	return slices.DeleteFunc(slices.Clone(contract.Criteria), func(c plan.Criterion) bool { return covering[c.ID] != nil })
}

// coveringChecks gives each covered criterion the indexes of its checks.
func coveringChecks(contract *plan.Contract) map[string][]int {
	covering := map[string][]int{}
	for i, check := range contract.Checks {
		for _, id := range check.Covers {
			covering[id] = append(covering[id], i)
		}
	}
	return covering
}

// continueRound starts the round's next job, or decides it.
func (s *State) continueRound() {
	if s.expire(); s.roundClaim == nil {
		return
	}
	round, contract := s.Round, s.plan.Contract
	round.UpdatedAt, s.modified = s.now, true
	if s.mustLook() {
		s.changes.Jobs = append(s.changes.Jobs, Job{Kind: LookJob, Ticket: s.roundClaim.ticket})
		return
	}
	if done := len(round.Checks); done < len(contract.Checks) {
		check := contract.Checks[done]
		s.changes.Jobs = append(s.changes.Jobs, Job{
			Kind: RoundCheckJob, Ticket: s.roundClaim.ticket, Command: check.Command, Timeout: time.Duration(check.TimeoutSeconds) * time.Second,
		})
		return
	}
	switch asked := Audited(contract); {
	case round.Interruptions >= maxInterruptions:
		s.AuditEnded(s.roundClaim.ticket, nil, crashLoop)
	case len(asked) == 0, slices.ContainsFunc(round.Checks, checkFailed), round.Verdict != nil && round.AuditProblem == "":
		s.decideRound()
	case !round.Auditing && round.AuditAttempts >= contract.MaxAuditAttempts:
		s.block(fmt.Sprintf("no audit settled the criteria in %d attempts; the last: %s", round.AuditAttempts, round.AuditProblem))
	default:
		s.startAudit(asked)
	}
}

func checkFailed(c api.CheckResult) bool { return !c.Passed }

func (s *State) startAudit(asked []plan.Criterion) {
	round := s.Round
	job := Job{Kind: AuditJob, Ticket: s.roundClaim.ticket, Resume: round.Auditing, Title: "Audit of " + s.plan.Name, TurnsCapped: capsTurns(s.plan.Budget)}
	job.Probe, job.CostCapped = round.inOutage(), capsCost(s.plan.Budget)
	if !round.Auditing {
		round.AuditAttempts++
		round.Auditing, round.SessionID, round.Fingerprint = true, s.newSession(), ""
	}
	job.SessionID, job.Fingerprint, job.Prompt = round.SessionID, round.Fingerprint, s.auditPrompt(asked)
	for _, criterion := range asked {
		job.Criteria = append(job.Criteria, criterion.ID)
	}
	s.changes.Jobs = append(s.changes.Jobs, job)
}

func (s *State) isRound(ticket Ticket) bool {
	return s.roundClaim != nil && s.roundClaim.ticket == ticket
}

// CheckEnded reports the end of a round's check.
func (s *State) CheckEnded(ticket Ticket, result api.CheckResult) {
	if !s.isRound(ticket) {
		return
	}
	check := s.plan.Contract.Checks[len(s.Round.Checks)]
	result.ID, result.Command = check.ID, check.Command
	s.Round.Checks = append(s.Round.Checks, result)
	s.continueRound()
}

// AuditBegan records the workspace's fingerprint, so that a change is noticed across a restart too.
func (s *State) AuditBegan(ticket Ticket, fingerprint string) {
	if s.isRound(ticket) {
		s.Round.Fingerprint, s.modified = fingerprint, true
	}
}

// AuditEnded reports the end of an audit: its verdict, if it gave one, and the
// problem, if it failed or is void.
func (s *State) AuditEnded(ticket Ticket, verdict *Verdict, problem string) {
	if !s.isRound(ticket) {
		return
	}
	round, claim := s.Round, s.roundClaim
	s.spend(nil, Spend{Turns: claim.calls, Usage: nothingSpent().Usage})
	s.calls, claim.calls = s.calls-claim.calls, 0
	if problem != "" {
		s.abandonAudit(problem)
	}
	round.Auditing, round.Interruptions, round.Verdict, round.AuditProblem = false, 0, nil, problem

	var result Result
	if verdict != nil {
		result.Value = plan.Value{JSON: verdict.json(), SchemaValidated: true}
	}
	if problem != "" {
		result.Failure = &Failure{Reason: problem}
	} else {
		round.Verdict = verdict
		criteria := s.criteria()
		if uncertain := required(criteria, api.Uncertain); len(uncertain) > 0 && len(required(criteria, api.Fail)) == 0 {
			round.AuditProblem = "the auditor was uncertain of " + strings.Join(uncertain, ", ")
		}
	}
	s.storeArtifact(api.Artifact{Kind: "completion-audit", SessionID: round.SessionID, Attempt: round.AuditAttempts}, result)
	s.continueRound()
}

func (s *State) abandonAudit(why string) {
	if s.Round.Auditing {
		s.changes.Abandoned = append(s.changes.Abandoned, Abandoned{s.Round.SessionID, why})
	}
}

func (s *State) decideRound() {
	criteria := s.criteria()
	summary := s.whatFailed(criteria)
	if summary == "" {
		outcome, summary := s.judgePassed(criteria)
		s.closeRound(roundPassed, outcome, summary)
		s.finish(api.Completed, outcome, summary, Request{})
		return
	}
	feedback := s.feedback(criteria)
	switch {
	case len(feedback) == 0:
		s.block(summary + "; no task owns what failed")
	case s.RepairsLeft == 0:
		s.block(summary + "; no repairs are left")
	default:
		s.RepairsLeft--
		s.closeRound(roundRejected, api.OutcomeRejected, summary)
		s.storeReceipt(api.OutcomeRejected, summary, Request{})
		var owners []*task
		for _, t := range s.tasks {
			if text, owns := feedback[t.ID]; owns {
				t.Feedback, owners = text, append(owners, t)
			}
		}
		s.reset(owners, nil, Request{Reason: fmt.Sprintf("round %d was rejected", s.Round.Number)})
		s.enter(api.Working, Request{})
	}
}

// block ends a round that cannot be decided, or whose failure cannot be repaired.
func (s *State) block(reason string) {
	s.RepairsLeft = 0
	s.closeRound(roundBlocked, api.OutcomeBlocked, reason)
	s.storeReceipt(api.OutcomeBlocked, reason, Request{})
	s.enter(api.Blocked, Request{Reason: reason})
	s.Reason = reason
}

func (s *State) cancelRound() {
	if s.roundClaim != nil || s.auditParked() {
		s.closeRound(roundOpen, "", "the round was cancelled")
	}
}

func (s *State) closeRound(status string, outcome api.Outcome, summary string) {
	if s.roundClaim != nil {
		s.dropClaim(s.roundClaim)
	}
	s.roundClaim = nil
	s.abandonAudit(summary)
	round := s.Round
	round.Parking, round.RetryAt = Parking{}, 0
	round.Status, round.Summary, round.UpdatedAt, round.Auditing = status, summary, s.now, false
	s.emit(api.EventVerificationFinished, "Verification finished", fmt.Sprintf("Round %d: %s", round.Number, summary),
		api.EventData{Round: round.Number, Outcome: outcome})
}
