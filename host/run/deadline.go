package run

import (
	"fmt"
	"math"
	"slices"
	"time"

	"reeve/schema/api"
	"reeve/schema/plan"
)

const msPerMinute = 60_000

// clockRunning reports whether the time now passing counts against time budgets.
func (s *State) clockRunning() bool {
	return s.working > 0 || s.roundClaim != nil && s.roundClaim.granted && !s.Round.inOutage()
}

func (s *State) planTimeLimit() (ms int64, capped bool) {
	ms = math.MaxInt64
	if minutes := int64(s.plan.MaxRuntimeMinutes); minutes > 0 {
		ms, capped = min(minutes, math.MaxInt64/msPerMinute)*msPerMinute, true
	}
	if b := s.plan.Budget; b != nil && b.MaxRuntimeMs != nil {
		ms, capped = min(ms, *b.MaxRuntimeMs), true
	}
	return ms, capped
}

// timeLeft returns how long a working agent task may go on, and whether it is
// its budget, not its timeout, that will end it. A command keeps its own time.
func (s *State) timeLeft(t *task) (ms int64, byBudget, limited bool) {
	if t.State != api.Working || t.kind() != plan.KindAgent {
		return 0, false, false
	}
	limit := int64(t.settings().TimeoutMinutes) * msPerMinute
	if b := budgetOf(t); b != nil && b.MaxRuntimeMs != nil && *b.MaxRuntimeMs <= limit {
		limit, byBudget = *b.MaxRuntimeMs, true
	}
	if t.inOutage() { // a probe uses up no time, but must not go on for ever
		return limit - (s.upMs - t.claim.dispatched), byBudget, true
	}
	return limit - t.WorkedMs - (s.ActiveMs - t.Since), byBudget, true
}

// expire ends whatever has run out of time.
func (s *State) expire() {
	if limit, capped := s.planTimeLimit(); capped && s.clockRunning() && s.ActiveMs >= limit {
		s.exhaust(timeSpent("plan", limit))
	}
	for {
		i := slices.IndexFunc(s.attempts, func(t *task) bool {
			left, _, limited := s.timeLeft(t)
			return limited && left <= 0
		})
		if i < 0 {
			return
		}
		t := s.attempts[i]
		failure := &Failure{plan.FailTransient, fmt.Sprintf("the attempt timed out after %d minutes (timeoutMinutes)", t.settings().TimeoutMinutes)}
		if _, byBudget, _ := s.timeLeft(t); byBudget {
			failure = &Failure{plan.FailBudget, timeSpent("task", *budgetOf(t).MaxRuntimeMs)}
		}
		s.failAttempt(t, Result{Failure: failure}, true)
		s.settle()
	}
}

func timeSpent(owner string, limitMs int64) string {
	return fmt.Sprintf("the %s's time budget of %s is spent", owner, time.Duration(limitMs)*time.Millisecond)
}
