package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"reeve/host/cli/drafting"
	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/host/library"
	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/planfile"
	"reeve/schema/strict"
	"reeve/sdk/client"
)

// maxDrafts is how often the model is asked: once, and three times to repair.
const maxDrafts = 4

// planner has a read-only session draft a plan.
type planner struct {
	*app
	here   here
	output string
	force  bool

	// last is the newest draft, or nil before the first.
	last *drafted
}

// drafted is a model's draft, and what the daemon makes of it.
type drafted struct {
	text     string
	file     *planfile.File // nil if the text is not well formed
	problems []planfile.Problem
	preview  api.Preview
	// blanks stands in for the parameters that have no default.
	blanks plan.Values
}

func (a *app) planCommand() *cobra.Command {
	p := &planner{app: a}
	var flags askFlags
	cmd := &cobra.Command{
		Use: "plan GOAL", Short: "Have the model draft a plan for a goal", Args: takes("GOAL"),
		Long: `Have the model look at this project, changing nothing, and draft a plan for GOAL
(- for standard input). It repairs the draft until it is valid. The plan is written
to .reeve/workflows and previewed, and its path is printed. Nothing is run.

Exit codes: 0 written; 1 no valid plan, and the last draft is kept; 2 bad usage or config.`,
		Example: "  reeve plan \"replace moment with date-fns\"\n  reeve plan \"add a --dry-run flag\" -o dry-run.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := p.checkOutput(); err != nil {
				return usageError(err)
			}
			goal, err := flags.prompt(args[0])
			if err != nil {
				return usageError(err)
			}
			if p.here, err = a.openProject(cmd.Context()); err != nil {
				return err
			}
			if err := p.converse(cmd.Context(), *goal, a.findPerson(args[0] == stdinPath)); err != nil {
				return p.giveUp(err)
			}
			return p.deliver()
		},
	}
	cmd.Flags().StringVarP(&p.output, "output", "o", "", "write the plan to this `file`, or with - to standard output")
	cmd.Flags().BoolVar(&p.force, "force", false, "replace the file that -o names")
	cmd.Flags().StringVar(&flags.model, "model", "", "the `provider/model` that drafts it")
	return cmd
}

// checkOutput refuses what it can before the model is paid.
func (p *planner) checkOutput() error {
	info, err := os.Lstat(p.output)
	switch {
	case p.output == "" && p.force:
		return errors.New("--force needs -o FILE")
	case p.output == "" || p.output == stdinPath:
		return nil
	case strings.EqualFold(filepath.Ext(p.output), ".json"):
		return fmt.Errorf("the plan will be YAML, so %s could not be read; end its name in .yaml", p.output)
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; -o names a file", p.output)
	case !p.force:
		return fmt.Errorf("%s exists; pass --force to replace it", p.output)
	}
	return nil
}

// converse returns nil once the last draft is valid.
func (p *planner) converse(ctx context.Context, prompt api.Prompt, person *person) error {
	schema, err := p.FileSchema("native-plan")
	if err != nil {
		return err
	}
	prompt.Agent, prompt.System = "plan", drafting.Instructions(schema)
	prompt.Tools = map[string]bool{"plan_review": false, "question": person != nil, "webfetch": person != nil}

	// From here on a signal must reach the turn, and not just end this process.
	signals, release := interrupts()
	defer release()
	var session api.Session
	var t *turn
	take := func() error {
		t = newTurn(desk{app: p.app, client: p.here.Client, person: person, signals: signals}, &prompt)
		t.root = session
		return t.follow(ctx)
	}

	p.log.Line("Drafting a plan in ", p.here.directory)
	var followed error
	if err := p.here.store(ctx, func() (err error) {
		if session, err = p.here.CreateSession(ctx, api.CreateSessionRequest{Mode: plan.ModePlan, Env: environment()}); err != nil {
			return err
		}
		if followed = take(); t.unsent == nil {
			return nil
		}
		_ = p.here.DeleteSession(ctx, session.ID) // at worst an empty session stays
		return followed
	}); err != nil {
		return err
	}

	for n := 1; ; n++ {
		switch {
		case followed != nil:
			return followed
		case !t.ended:
			for _, request := range t.open {
				view.WholeRequest(p.log, request)
			}
			return errors.Join(errors.New("the model needs an answer that nobody gave, so the drafting was ended"), p.here.AbortSession(ctx, session.ID))
		case t.failure != nil:
			return errors.New(t.failure.Data.Message)
		}
		text, fenced := drafting.Extract(t.answer.last)
		d, err := p.judge(ctx, text)
		// A word of apology must not take the place of a draft.
		if p.last == nil || fenced || len(d.problems) == 0 {
			p.last = d
		}
		if err != nil || len(d.problems) == 0 {
			return err
		}
		if n == maxDrafts {
			return fmt.Errorf("none of the model's %d drafts was a valid plan", maxDrafts)
		}
		p.log.Line(term.Dim.Of(fmt.Sprintf("  draft %d goes back for repair: %s", n, strict.Cut(d.problems[0].Message, 120))))
		prompt.Parts = client.TextPrompt(drafting.Repair(d.problems)).Parts
		followed = take()
	}
}

// judge puts a draft through what reeve run would. It always returns the draft.
func (p *planner) judge(ctx context.Context, text string) (d *drafted, err error) {
	d = &drafted{text: text, blanks: plan.Values{}}
	d.file, err = planfile.Parse(planfile.Plan, "draft.yaml", strings.NewReader(text))
	if problem, ok := errors.AsType[planfile.Problem](err); ok {
		d.problems = []planfile.Problem{problem}
		return d, nil
	} else if err != nil {
		return d, err
	}
	for name, param := range plan.Declared(d.file.JSON) {
		if param.Default == nil && param.Value == nil {
			d.blanks[name] = strings.ToUpper(name)
		}
	}
	d.preview, err = p.here.PreviewWorkflow(ctx, api.PreviewRequest{Plan: d.file.JSON, Params: d.blanks})
	if refusal, ok := errors.AsType[*api.Error](err); ok && len(refusal.Issues) > 0 {
		d.problems, err = d.file.Locate(refusal.Issues), nil
	}
	return d, err
}

func (d *drafted) name() string {
	if d.file == nil {
		return ""
	}
	return gjson.GetBytes(d.file.JSON, "name").Str
}

// deliver writes the valid draft, and shows what it would do.
func (p *planner) deliver() error {
	d := p.last
	native, err := runRequest{file: d.file, values: d.blanks}.filledPlan()
	if err != nil {
		return p.giveUp(err)
	}
	path, argument := p.output, p.output
	switch p.output {
	case stdinPath:
		err = writeResult(os.Stdout, []byte(d.text))
	case "":
		// Under a name that is taken, it would hide a recipe or one of the user's workflows.
		path, err = drafting.Keep(p.here.directory, d.name(), ".yaml", d.text, library.Open(p.home, p.here.directory).Names())
		argument = strings.TrimSuffix(filepath.Base(path), ".yaml")
	default:
		if err = drafting.Write(path, d.text, p.force); filepath.Ext(path) == "" && filepath.Base(path) == path || path[0] == '-' {
			argument = "./" + path // not a workflow's name, nor a flag
		}
	}
	if err != nil {
		return p.giveUp(fmt.Errorf("write the plan: %w", err))
	}

	p.log.Line()
	view.Preview(p.log, p.here.directory, native, d.preview)
	if len(d.preview.Checks) == 0 {
		p.note("no command checks this plan's result")
	}
	if path == stdinPath {
		return nil
	}
	p.out.Line(path)
	view.RunPlan(p.log, argument, d.blanks)
	return nil
}

// giveUp keeps the last draft, if there is one, where no command takes it for a workflow.
func (p *planner) giveUp(cause error) error {
	d := p.last
	if d == nil {
		return cause
	}
	text := drafting.WithProblems(d.text, d.problems)
	path, err := drafting.Keep(p.here.directory, d.name(), ".draft.yaml", text, nil)
	if err != nil {
		p.log.Block(0, term.Plain.Of(text))
		return &exitError{code: exitFailed, cause: fmt.Errorf("%w\nThe last draft is above, since it could not be kept: %w", cause, err)}
	}
	for i := range d.problems {
		d.problems[i].File = path
	}
	_ = p.showProblems(d.problems...) // the fault is not the user's, so the exit is another
	return &exitError{code: exitFailed, cause: fmt.Errorf("%w\nThe last draft is kept in %s", cause, path)}
}
