package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/sdk/client"
)

// askFlags is the flags of reeve ask.
type askFlags struct {
	plan, again, asJSON bool
	permission          plan.Mode
	model, agent        string
}

// askResult is what reeve ask prints as JSON.
type askResult struct {
	SessionID string `json:"sessionID"`
	// Text is that of the turn's last reply.
	Text     string            `json:"text"`
	Error    *api.MessageError `json:"error,omitzero"`
	Requests []api.Request     `json:"requests,omitzero"`
}

func (a *app) askCommand() *cobra.Command {
	var flags askFlags
	cmd := &cobra.Command{
		Use: "ask PROMPT", Short: "Give an agent a prompt, and stream its answer",
		Long: `Give an agent PROMPT (- for standard input) in this project. Its answer goes to
standard output and its tool calls to standard error. Whatever needs a person is
asked in place. Ctrl-C aborts the turn.

With --continue and no PROMPT, show the latest turn again and follow it to its end.

Exit codes: 0 answered; 1 failed or aborted; 2 bad usage or config;
3 the turn waits for a person.`,
		Example: "  reeve ask \"why does TestLogin fail?\"\n  reeve ask --continue \"fix it\"\n  reeve ask --plan \"move the sessions to Redis\"",
		Args: func(cmd *cobra.Command, args []string) error {
			if flags.again {
				return takes("[PROMPT]")(cmd, args)
			}
			return takes("PROMPT")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.ask(cmd.Context(), optional(args, 0), flags) },
	}
	cmd.Flags().BoolVar(&flags.plan, "plan", false, "change nothing until you have reviewed a plan")
	cmd.Flags().BoolVarP(&flags.again, "continue", "c", false, "go on in the project's latest session")
	cmd.Flags().Var((*modeFlag)(&flags.permission), "permission", "the most that it may do: plan, ask, edits or full")
	cmd.Flags().StringVar(&flags.model, "model", "", "the `provider/model` for this turn")
	cmd.Flags().StringVar(&flags.agent, "agent", "", "the `agent` to use, in place of build")
	jsonFlag(cmd, &flags.asJSON)
	return cmd
}

// prompt returns nil if there is only a turn to rejoin.
func (f askFlags) prompt(text string) (_ *api.Prompt, err error) {
	providerID, modelID, _ := strings.Cut(f.model, "/")
	switch {
	case f.plan && f.agent != "":
		return nil, errors.New("give --plan or --agent, not both")
	case f.again && f.permission != "":
		return nil, errors.New("a session keeps the permission that it began with; leave out --permission or --continue")
	case f.model != "" && (providerID == "" || modelID == ""):
		return nil, fmt.Errorf("--model is PROVIDER/MODEL, not %q", f.model)
	case text == "" && (f.plan || f.agent != "" || f.model != ""):
		return nil, errors.New("--plan, --agent and --model need a prompt")
	case text == "":
		return nil, nil
	case text == stdinPath:
		if text, err = readText(text); err != nil {
			return nil, err
		}
	}
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the prompt is empty")
	}
	prompt := client.TextPrompt(text)
	if prompt.Agent = f.agent; f.plan {
		prompt.Agent = "plan"
	}
	if f.model != "" {
		prompt.Model = &api.ModelRef{ProviderID: providerID, ModelID: modelID}
	}
	return &prompt, nil
}

func (a *app) ask(ctx context.Context, text string, flags askFlags) error {
	prompt, err := flags.prompt(text)
	if err != nil {
		return usageError(err)
	}
	here, err := a.openProject(ctx)
	if err != nil {
		return err
	}
	// From here on a signal must reach the turn, and not just end this process.
	signals, release := interrupts()
	defer release()
	t := newTurn(desk{app: a, client: here.Client, person: a.findPerson(text == stdinPath), signals: signals}, prompt)
	if !flags.asJSON {
		t.answer.out = a.out.Stream()
		t.sharesScreen = term.IsTerminal(os.Stdout) && term.IsTerminal(os.Stderr)
	}

	var followed error
	if flags.again {
		if t.root, err = here.latestSession(ctx); err == nil {
			followed = t.follow(ctx)
		}
	} else {
		// A prompt that is refused leaves no session for --continue to find, and registers no project.
		err = here.store(ctx, func() (err error) {
			if t.root, err = here.CreateSession(ctx, api.CreateSessionRequest{Mode: flags.permission, Env: environment()}); err != nil {
				return err
			}
			if followed = t.follow(ctx); t.unsent == nil {
				return nil
			}
			_ = here.DeleteSession(ctx, t.root.ID) // at worst an empty session stays
			return followed
		})
	}
	if err := cmp.Or(followed, err); err != nil {
		return err
	}
	return a.reportTurn(t, flags.asJSON)
}

func (h here) latestSession(ctx context.Context) (api.Session, error) {
	if h.registered {
		if sessions, err := h.ListSessions(ctx, 1); err != nil {
			return api.Session{}, err
		} else if len(sessions) > 0 {
			return sessions[0], nil
		}
	}
	return api.Session{}, fmt.Errorf("there is no session to continue in %s", h.directory)
}

// reportTurn says how a turn stands, and returns the exit that this calls for.
func (a *app) reportTurn(t *turn, asJSON bool) error {
	result := askResult{SessionID: t.root.ID, Text: t.answer.last, Error: t.failure}
	if !t.ended {
		result.Requests = t.open
	}
	if asJSON {
		if err := printJSON(result); err != nil {
			return err
		}
	}
	switch {
	case !t.ended:
		for _, request := range t.open {
			if !t.left[request.ID] {
				view.WholeRequest(a.log, request)
			}
		}
		view.ToAnswer(a.log, t.open)
		a.log.Heading("To see the rest of the turn")
		a.log.Line("  ", term.Cyan.Of("reeve ask --continue"))
		return &exitError{code: exitWaiting}
	case t.failure != nil:
		return &exitError{code: exitFailed, cause: errors.New(t.failure.Data.Message)}
	}
	return nil
}
