package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"reeve/host/doctor"
)

func (a *app) notifyCommand() *cobra.Command {
	sendTests := a.withDoctor(func(d *doctor.Doctor, ctx context.Context) []doctor.Finding { return d.Notifications(ctx, true) })
	return group("notify", "Try the targets that are told when a run needs you or ends",
		a.examining("test", "Send each target a test notification", func(ctx context.Context) ([]doctor.Finding, error) {
			findings, err := sendTests(ctx)
			if err == nil && len(findings) == 0 {
				err = errors.New("there is no target under notify in " + a.home.ConfigFile)
			}
			return findings, err
		}))
}
