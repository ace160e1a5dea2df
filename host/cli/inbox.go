package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reeve/host/cli/answer"
	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
)

const nothingWaits = "Nothing waits for you."

// requests returns the project's open requests or, given a name, the one that it
// stands for: an id, a short id, or a start of either that fits no other.
func (h here) requests(ctx context.Context, name string) (open []api.Request, err error) {
	if h.registered {
		open, err = answer.Open(ctx, h.Client)
	}
	if err != nil || name == "" {
		return open, err
	}
	if i := slices.IndexFunc(open, func(r api.Request) bool { return r.ID == name }); i >= 0 {
		return open[i : i+1], nil
	}
	// With less, what was typed for a request that has since closed could well fit a new one.
	const minShort, minID = 4, len("per_") + timeDigits
	open = slices.DeleteFunc(open, func(r api.Request) bool {
		short := len(name) >= minShort && strings.HasPrefix(view.ShortID(r.ID), strings.ToLower(name))
		long := len(name) >= minID && r.Kind != api.RequestGate && strings.HasPrefix(r.ID, name)
		return !short && !long
	})
	switch len(open) {
	case 0:
		return nil, fmt.Errorf("no request %s waits in %s\nSee `reeve inbox`", name, h.directory)
	case 1:
		return open, nil
	}
	var candidates strings.Builder
	view.Inbox(term.New(&candidates), open, time.Now())
	return nil, usageError(fmt.Errorf("%d requests have an id that begins with %s:\n%s", len(open), name, &candidates))
}

func (a *app) inboxCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "inbox [REQUEST]", Short: "List what waits for you, or show one request whole", Args: takes("[REQUEST]"),
		Long: "List the permission requests, questions, plans and gates that wait in this\nproject, oldest first. With REQUEST, show all of that one.",
		RunE: func(cmd *cobra.Command, args []string) error {
			here, err := a.openProject(cmd.Context())
			if err != nil {
				return err
			}
			open, err := here.requests(cmd.Context(), optional(args, 0))
			switch {
			case err != nil:
				return err
			case asJSON && len(args) > 0:
				return printJSON(open[0])
			case asJSON:
				return printJSON(open)
			case len(args) > 0:
				view.WholeRequest(a.out, open[0])
				view.ToAnswer(a.log, open)
			case len(open) == 0:
				a.log.Line(nothingWaits)
			default:
				view.Inbox(a.out, open, time.Now())
				a.log.Line(term.Dim.Of("`reeve answer` goes through them; `reeve inbox ID` shows one."))
			}
			return nil
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

// answerFlags is the flags of reeve answer.
type answerFlags struct {
	message, file, agent string
	dismiss              bool
}

func (a *app) answerCommand() *cobra.Command {
	var flags answerFlags
	cmd := &cobra.Command{
		Use: "answer [REQUEST [REPLY...]]", Short: "Answer a permission request, a question, a plan or a gate",
		Long: `Answer the request that REQUEST names, as "reeve inbox" lists it. With no REPLY,
ask at the terminal; with no REQUEST either, go through all that waits.

  permission  once, always or reject
  question    one REPLY a question: a label, a number, several of them with
              commas, or your own words; - leaves a question unanswered
  plan        apply, accept, edit, reject or close
  gate        approve or reject`,
		Example: "  reeve answer\n  reeve answer 3fa9c1d2 reject -m \"use the staging database\"\n  reeve answer 77b0e4aa apply --file plan.md",
		Args: func(cmd *cobra.Command, args []string) error {
			return takes(slices.Repeat([]string{"[REPLY]"}, len(args))...)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if len(args) == 0 && flags != (answerFlags{}) {
				return usageError(errors.New("name the request that these flags are for"))
			}
			here, err := a.openProject(ctx)
			if err != nil {
				return err
			}
			open, err := here.requests(ctx, optional(args, 0))
			if err != nil {
				return err
			}
			if len(args) <= 1 && flags == (answerFlags{}) {
				return a.goThrough(ctx, here, open, len(args) == 0)
			}
			r, err := flags.reply(open[0], args[1:])
			if err != nil {
				return usageError(err)
			}
			if err := r.Send(ctx, here.Client, open[0]); err != nil {
				return err
			}
			a.log.Clip(term.Green.Of("Answered  "), term.Plain.Of(open[0].Title))
			return nil
		},
	}
	cmd.Flags().StringVarP(&flags.message, "message", "m", "", "feedback, comments on a plan, or a gate's note")
	cmd.Flags().StringVar(&flags.file, "file", "", "a `file` with your edit of the plan, or - for stdin")
	cmd.Flags().StringVar(&flags.agent, "agent", "", "the `agent` that implements an applied plan")
	cmd.Flags().BoolVar(&flags.dismiss, "dismiss", false, "answer none of the questions")
	return cmd
}

// reply reads the arguments as an answer to request. It refuses a flag that would be ignored.
func (f answerFlags) reply(request api.Request, args []string) (r answer.Reply, err error) {
	r = answer.Reply{Word: optional(args, 0), Message: f.message, Destination: f.agent}
	isQuestion, words := request.Kind == api.RequestQuestion, view.Replies(request)
	switch {
	case f.dismiss && (!isQuestion || len(args) > 0):
		return r, errors.New("--dismiss goes with a question, in place of its answers")
	case f.file != "" && request.Kind != api.RequestPlanReview:
		return r, errors.New("--file goes with a plan")
	case f.agent != "" && (request.Kind != api.RequestPlanReview || r.Word != api.ActionApply):
		return r, errors.New("--agent goes with applying a plan")
	case f.message != "" && (isQuestion || request.Kind == api.RequestPermission && r.Word != api.ReplyReject):
		return r, errors.New("the agent would not get --message with this reply")
	case f.dismiss:
		return answer.Reply{Word: answer.Reject}, nil
	case isQuestion:
		return answersTo(request.Questions, args)
	case len(args) != 1 || !slices.Contains(words, r.Word):
		return r, fmt.Errorf("the reply to this request is one of: %s", strings.Join(words, ", "))
	case f.file != "":
		if r.Markdown, err = readText(f.file); err == nil && strings.TrimSpace(r.Markdown) == "" {
			err = errors.New("the edited plan is empty")
		}
	}
	return r, err
}

func answersTo(questions []api.QuestionItem, args []string) (r answer.Reply, err error) {
	if len(args) != len(questions) {
		return r, fmt.Errorf("give one argument for each question: %d, not %d", len(questions), len(args))
	}
	r.Answers = make([][]string, len(args))
	for i, text := range args {
		if text == "-" {
			continue
		}
		if r.Answers[i], err = pick(questions[i], text); err != nil {
			return r, fmt.Errorf("question %d: %w", i+1, err)
		}
	}
	return r, nil
}

// goThrough puts open requests to the person and, if all is set, those that open meanwhile.
func (a *app) goThrough(ctx context.Context, here here, open []api.Request, all bool) error {
	who := a.findPerson(false)
	switch {
	case len(open) == 0:
		a.log.Line(nothingWaits)
		return nil
	case who == nil:
		a.log.Line(term.Red.Of("reeve: "), "there is no terminal to ask on; give the reply as an argument")
		view.ToAnswer(a.log, open)
		return &exitError{code: exitUsage}
	}
	signals, release := interrupts()
	defer release()
	s := &sitting{desk: desk{app: a, client: here.Client, person: who, signals: signals}}
	if !all {
		s.only = open[0].ID
	}
	if err := s.attend(ctx, "", s); err != nil || len(s.open) == 0 {
		return err
	}
	return &exitError{code: exitWaiting}
}

// sitting is a person going through the inbox.
type sitting struct {
	desk
	only string // the id of the one request to ask about, if there is one
}

func (s *sitting) owns(_ context.Context, request api.Request) (bool, error) {
	return s.only == "" || s.only == request.ID, nil
}

func (*sitting) refresh(context.Context) (bool, error)                { return false, nil }
func (*sitting) handle(context.Context, api.Frame) (bool, error)      { return false, nil }
func (*sitting) unattended(context.Context) (bool, error)             { return true, nil }
func (*sitting) interrupted(context.Context, os.Signal) (bool, error) { return true, nil }
func (*sitting) away(context.Context) error                           { return errors.New("lost the daemon") }
