package run

import (
	"fmt"
	"slices"
	"strings"

	"reeve/host/clip"
	"reeve/schema/api"
	"reeve/schema/plan"
)

func (s *State) storeReceipt(outcome api.Outcome, summary string, by Request) {
	s.modified = true
	s.Receipts++
	receipt := api.Receipt{
		ID: s.entryID(ReceiptPrefix, s.Receipts), Sequence: s.Receipts, RunID: s.ID, PlanHash: s.PlanHash,
		Outcome: outcome, Summary: summary, Scripted: s.Scripted, Usage: s.Usage,
		Actor: by.Actor, Reason: by.Reason, CreatedAt: s.now,
	}
	if contract := s.plan.Contract; contract != nil {
		receipt.Audit, receipt.Criteria = contract.Audit, s.criteria()
	}
	if round := s.Round; round != nil {
		receipt.Round, receipt.Checks = round.Number, slices.Clone(round.Checks)
		receipt.AuditAttempts, receipt.AuditSessionID = round.AuditAttempts, round.SessionID
		if outcome != api.OutcomeFailed && outcome != api.OutcomeStopped {
			receipt.Tree, receipt.TreeAfter, receipt.Violations = round.Tree, round.TreeAfter, round.violations()
		}
	}
	s.changes.Receipts = append(s.changes.Receipts, receipt)
}

// criteria gives each criterion the status that the latest round's checks and verdict support.
func (s *State) criteria() []api.CriterionResult {
	contract, round := s.plan.Contract, s.Round
	if round == nil {
		round = &Round{}
	}
	covering := coveringChecks(contract)
	findings := map[string]Finding{}
	if round.Verdict != nil {
		for _, finding := range round.Verdict.Criteria {
			findings[finding.ID] = finding
		}
	}
	results := make([]api.CriterionResult, len(contract.Criteria))
	for i, criterion := range contract.Criteria {
		result := api.CriterionResult{ID: criterion.ID, Text: criterion.Text, Required: criterion.IsRequired(), Status: api.Undecided}
		byChecks(&result, covering[criterion.ID], round.Checks)
		finding, audited := findings[criterion.ID]
		switch {
		case audited:
			if result.By = "audit"; result.Status == api.Pass {
				result.By = "both"
			}
			result.Status, result.Summary = finding.Status, finding.Summary
			result.Evidence = append(result.Evidence, finding.Evidence...)
		case result.Status == api.Pass && contract.Audit == plan.AuditIndependent:
			result.Status, result.By, result.Summary = api.Undecided, "", "its checks passed, but no audit judged it"
		case result.Status == api.Undecided:
			result.Summary = "neither a check nor an audit judged it"
		}
		results[i] = result
	}
	return results
}

// byChecks decides a criterion by the checks that cover it, as far as they have run.
func byChecks(result *api.CriterionResult, covering []int, ran []api.CheckResult) {
	passed := 0
	for _, i := range covering {
		if i >= len(ran) {
			break
		}
		result.Evidence = append(result.Evidence, fmt.Sprintf("check %s (%s) %s", ran[i].ID, ran[i].Command, howItEnded(ran[i])))
		if ran[i].Passed {
			passed++
		} else {
			result.Status, result.By, result.Summary = api.Fail, "check", "check "+ran[i].ID+" failed"
		}
	}
	if passed > 0 && passed == len(covering) {
		result.Status, result.By, result.Summary = api.Pass, "check", "every check that covers it passed"
	}
}

func howItEnded(check api.CheckResult) string {
	if check.ExitCode == nil {
		return "did not run to its end"
	}
	return fmt.Sprintf("exited with status %d", *check.ExitCode)
}

// required returns the ids of the required criteria that have a status.
func required(criteria []api.CriterionResult, status api.Verdict) []string {
	var ids []string
	for _, c := range criteria {
		if c.Required && c.Status == status {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// whatFailed names all that rejects the round, or returns "".
func (s *State) whatFailed(criteria []api.CriterionResult) string {
	if s.Round.Violations > 0 {
		return s.Round.whatWasBreached()
	}
	var failed []string
	for _, check := range s.Round.Checks {
		if !check.Passed {
			failed = append(failed, "check "+check.ID)
		}
	}
	for _, id := range required(criteria, api.Fail) {
		failed = append(failed, "criterion "+id)
	}
	if len(failed) == 0 {
		return ""
	}
	return strings.Join(failed, ", ") + " failed"
}

// judgePassed says how much a round in which nothing failed has proved.
func (s *State) judgePassed(criteria []api.CriterionResult) (api.Outcome, string) {
	passed, undecided := required(criteria, api.Pass), required(criteria, api.Undecided)
	switch {
	case len(undecided) > 0:
		return api.OutcomeUnverified, "nothing failed, but nothing judged " + strings.Join(undecided, ", ")
	case len(passed) == 0:
		return api.OutcomeUnverified, "nothing failed, but the contract has no required criterion"
	case len(passed) == 1:
		return api.OutcomeVerified, "the required criterion passed"
	default:
		return api.OutcomeVerified, fmt.Sprintf("all %d required criteria passed", len(passed))
	}
}

// feedback gives each task that owns a failure of the round an account of what failed.
func (s *State) feedback(criteria []api.CriterionResult) map[string]string {
	contract := s.plan.Contract
	told := map[string][]string{}
	tell := func(owners []string, text string) {
		for _, owner := range owners {
			if !slices.Contains(told[owner], text) {
				told[owner] = append(told[owner], text)
			}
		}
	}
	s.tellOfBreaches(tell)
	for i, c := range criteria {
		if c.Status == api.Fail && (c.Required || c.By == "check") {
			tell(contract.Criteria[i].Owners, fmt.Sprintf("Criterion %s (%s) failed: %s\n%s", c.ID, c.Text, c.Summary, strings.Join(c.Evidence, "\n")))
		}
	}
	for i, check := range s.Round.Checks {
		if check.Passed {
			continue
		}
		covers := contract.Checks[i].Covers
		text := describeCheck(check)
		for _, criterion := range contract.Criteria {
			if len(covers) == 0 || slices.Contains(covers, criterion.ID) {
				tell(criterion.Owners, text)
			}
		}
	}
	feedback := make(map[string]string, len(told))
	for owner, texts := range told {
		feedback[owner] = strings.Join(texts, "\n\n")
	}
	return feedback
}

func describeCheck(check api.CheckResult) string {
	return fmt.Sprintf("Check %s (%s) %s. Its output:\n%s", check.ID, check.Command, howItEnded(check), clip.Tail(check.Output, excerptBytes))
}
