package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"reeve/host/models"
	"reeve/schema/transcript"
	"reeve/sdk/provider"
)

const callTimeout = time.Minute

var callRemedies = map[provider.ErrorKind]string{
	provider.Auth:           "The service refuses the provider's key: replace it.",
	provider.QuotaSpent:     "The key's quota is spent: add credit, or use another key.",
	provider.ConnectionLost: "Check that the service is running, and the provider's base_url.",
	provider.RateLimited:    "The service is busy: try again later.",
	provider.Overloaded:     "The service is busy: try again later.",
	provider.BadRequest:     "Check the model's name, and the provider's base_url and options.",
}

// Models describes each model that a role or a profile names. With call, it sends each one short request.
func (d *Doctor) Models(ctx context.Context, call bool) []Finding {
	uses := map[string][]string{}
	note := func(use string, names ...string) {
		refs, _ := d.models.Resolve(names...) // the config is valid
		for i, ref := range refs {
			label := use
			if i > 0 {
				label = fmt.Sprintf("%s (fallback %d)", use, i)
			}
			uses[ref.String()] = append(uses[ref.String()], label)
		}
	}
	for _, role := range sortedKeys(d.config.Models) {
		note(role, role)
	}
	for _, agent := range sortedKeys(d.config.Agents) {
		note("agent "+agent, d.config.Agents[agent].Model...)
	}
	findings := inParallel(sortedKeys(uses), func(name string) Finding { return d.checkModel(ctx, name, strings.Join(uses[name], ", "), call) })
	if _, err := d.sessions.Route(); err != nil {
		detail, remedy, _ := strings.Cut(err.Error(), ": ")
		findings = append(findings, Finding{Area: "model", Name: "main", Status: Fault, Detail: detail, Remedy: remedy})
	}
	return findings
}

func (d *Doctor) checkModel(ctx context.Context, name, uses string, call bool) Finding {
	found := Finding{Area: "model", Name: name, Status: OK}
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, &provider.Error{Kind: provider.ConnectionLost, Message: "it did not answer within " + callTimeout.String()})
	defer cancel()
	refs, _ := d.models.Resolve(name) // the config is valid
	ref := refs[0]
	info, err := d.models.Info(ctx, models.List{Models: refs})
	if err != nil {
		return found.with(Fault, uses+": its provider does not work", "Mend the provider "+ref.Provider+": `reeve plugin list` says what is wrong.")
	}
	facts := []string{uses, "context unknown", "price unknown"}
	if info.ContextWindow > 0 {
		facts[1] = fmt.Sprintf("context %dk", info.ContextWindow/1000)
	}
	if info.Price != nil {
		facts[2] = fmt.Sprintf("$%g in, $%g out per million tokens", info.Price.Input, info.Price.Output)
	}
	if info.Scripted {
		facts = []string{uses, "scripted"}
	} else if call {
		began := time.Now()
		request := provider.Request{Messages: []transcript.Message{{Role: transcript.User, Text: "Reply with the word ok."}}}
		_, err := d.models.CallOnce(ctx, ref, request, models.Watch{})
		if failure, ok := errors.AsType[*provider.Error](err); ok {
			return found.with(Fault, uses+": "+failure.Message, callRemedies[failure.Kind])
		} else if err != nil {
			return found.with(Fault, uses+": "+err.Error(), "`reeve plugin list` says whether its provider starts.")
		}
		facts = append(facts, "answered in "+time.Since(began).Round(time.Millisecond).String())
	}
	return found.with(OK, strings.Join(facts, "; "), "")
}
