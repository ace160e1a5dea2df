package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"reeve/host/cli/starter"
	"reeve/host/config"
	"reeve/host/doctor"
	"reeve/sdk/conformance"
	"reeve/sdk/plugin"
	"reeve/sdk/provider"
)

// checkFlags is what `plugin check` is told, where a conformance.Plugin has no place for it as typed.
type checkFlags struct {
	conformance.Plugin
	options, keyEnv string
	fails           map[string]string
	only            []string
}

func (a *app) pluginCheckCommand() *cobra.Command {
	var f checkFlags
	cmd := a.examining("check PATH [-- ARG...]", "Check that a program keeps the plugin protocol", f.examine)
	cmd.Long = "Start a provider or an engine as the daemon would, and check that it keeps the plugin protocol.\n" +
		"A provider's model is sent about twenty short requests. The config file is not read."
	cmd.Example = "  reeve plugin check ./my-engine\n  reeve plugin check ./my-provider --model small --api-key-env MY_KEY --options '{region: eu}'"
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, f.Args = args[:dash], args[dash:]
		}
		f.Path = optional(args, 0)
		return takes("PATH")(cmd, args)
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Model, "model", "", "the `model` to call (default: the first that the provider lists)")
	flags.StringVar(&f.options, "options", "", "the plugin's options, as a YAML or JSON `mapping`")
	flags.StringVar(&f.BaseURL, "base-url", "", "the `address` of the provider's service")
	flags.StringVar(&f.keyEnv, "api-key-env", "", "the `variable` that holds the provider's key")
	flags.StringSliceVar(&f.Env, "env", nil, "`names` of variables to pass to the plugin")
	flags.StringToStringVar(&f.fails, "fails", nil, "a model that must fail in a given way, as `KIND=MODEL`")
	flags.StringSliceVar(&f.only, "only", nil, "run only the checks of these `names`")
	flags.DurationVar(&f.Timeout, "timeout", conformance.DefaultTimeout, "the longest that one check may take")
	return cmd
}

// complete fills in the rest of the Plugin from the flags.
func (f *checkFlags) complete() (err error) {
	if f.Timeout <= 0 {
		return errors.New("--timeout must be above zero")
	}
	if !strings.Contains(f.Path, "/") {
		f.Path = "./" + f.Path
	}
	if _, err := exec.LookPath(f.Path); err != nil {
		return fmt.Errorf("%s is not a program that can be run: %w", f.Path, errors.Unwrap(err))
	}
	if f.keyEnv != "" {
		if f.APIKey = strings.TrimSpace(os.Getenv(f.keyEnv)); f.APIKey == "" {
			return errors.New("the variable that --api-key-env names is not set")
		}
	}
	f.Failures = map[provider.ErrorKind]string{}
	for kind, model := range f.fails {
		if !provider.ErrorKind(kind).Known() {
			return fmt.Errorf("--fails: %q is not a kind of error, such as %s or %s", kind, provider.RateLimited, provider.Auth)
		}
		f.Failures[provider.ErrorKind(kind)] = model
	}
	if f.options == "" {
		return nil
	}
	var options map[string]any
	if err := config.Decode("--options", f.options, &options); err != nil {
		return fmt.Errorf("--options is not a mapping such as {region: eu}:\n%w", err)
	}
	f.Options, err = json.Marshal(options)
	return err
}

var checkStatuses = map[conformance.Status]doctor.Status{conformance.Passed: doctor.OK, conformance.Skipped: doctor.Warning, conformance.Failed: doctor.Fault}

func (f *checkFlags) examine(ctx context.Context) (findings []doctor.Finding, err error) {
	if err := f.complete(); err != nil {
		return nil, usageError(err)
	}
	kind := conformance.KindOf(ctx, f.Plugin)
	suite := conformance.New(ctx, kind, f.Plugin)
	defer suite.Close()
	names := suite.Names()
	for _, name := range f.only {
		if !slices.Contains(names, name) {
			return nil, usageError(fmt.Errorf("--only: there is no %s check named %q; there are %s", kind, name, strings.Join(names, ", ")))
		}
	}
	if len(f.only) > 0 {
		names = f.only
	}
	for _, name := range names {
		result := suite.Run(ctx, name)
		findings = append(findings, doctor.Finding{Area: kind, Name: name, Status: checkStatuses[result.Status], Detail: result.Detail, Remedy: result.Mend})
		if suite.Halted() {
			break
		}
	}
	return findings, nil
}

func (a *app) pluginNewCommand() *cobra.Command {
	var kind string
	cmd := &cobra.Command{
		Use: "new DIR", Short: "Write a Go module with a working plugin to start from", Args: takes("DIR"),
		Example: "  reeve plugin new my-provider\n  reeve plugin new my-engine --kind engine",
		RunE: func(_ *cobra.Command, args []string) error {
			if kind != plugin.KindProvider && kind != plugin.KindEngine {
				return usageError(fmt.Errorf("--kind is provider or engine, not %q", kind))
			}
			if err := starter.Write(args[0], kind, a.SDK); err != nil {
				return err
			}
			a.log.Line("Wrote the ", kind, " to ", args[0], ". Edit main.go there, and then:")
			a.log.Unwrapped().Line("  go build -o plugin && reeve plugin check ./plugin")
			return nil
		},
	}
	cmd.Flags().StringVar(&kind, "kind", plugin.KindProvider, "the `kind` of plugin: provider or engine")
	return cmd
}
