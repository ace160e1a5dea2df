package doctor

import (
	"context"
	"os/exec"
	"slices"

	"github.com/hashicorp/go-hclog"

	"reeve/host/notify"
	"reeve/host/sandbox"
)

// Notifications checks each target of notify. With send, each is sent a test, and one that
// does not take it is a fault. Otherwise it is only looked at, and runs go on without it.
func (d *Doctor) Notifications(ctx context.Context, send bool) []Finding {
	targets := notify.Targets(d.config, d.home, sandbox.New(d.config, d.home, hclog.NewNullLogger()))
	var names []string
	for _, target := range targets {
		names = append(names, target.Name)
	}
	return inParallel(names, func(name string) Finding {
		target := targets[slices.Index(names, name)]
		found, ifWrong := Finding{Area: "target", Name: name, Status: OK}, Warning
		var err error
		switch {
		case send:
			found.Detail, ifWrong, err = "took a test notification", Fault, target.Test(ctx)
		case target.URL != "":
			found.Detail = "has its signing secret"
			_, err = target.Signer()
		default:
			found.Detail, err = exec.LookPath(target.Command[0])
		}
		if err != nil {
			return found.with(ifWrong, d.redact.All(err.Error()), "Correct "+name+" in the config file or what it leads to, then run reeve notify test.")
		}
		return found
	})
}
