package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"reeve/host/config"
	"reeve/host/inbox"
	"reeve/host/ledger"
	"reeve/host/policy"
	"reeve/host/store"
	"reeve/host/tools"
	"reeve/schema/api"
	"reeve/schema/strict"
	"reeve/sdk/engine"
	"reeve/sdk/proto"
)

const (
	maxHeaderChars    = 30
	maxQuestionsBytes = 32 << 10
	maxAnswerChars    = 4000
)

// Tools returns the tools that work on the session that calls them.
func Tools(cfg *config.Config) []tools.Tool {
	return []tools.Tool{questionTool, reviewTool, taskTool(cfg)}
}

var questionTool = tools.Tool{
	Name: "question",
	Description: "Ask the user, and wait for the answer. The wait may be long, so use it only for a choice that is the user's to make " +
		"and that you cannot settle by looking.",
	Schema: `{"type":"object","properties":{"questions":{"type":"array","minItems":1,"maxItems":8,"items":{"type":"object","properties":{` +
		`"question":{"type":"string"},"header":{"type":"string","description":"A label of up to 30 characters"},` +
		`"options":{"type":"array","maxItems":16,"items":{"type":"object","properties":{"label":{"type":"string"},"description":{"type":"string"}},"required":["label","description"]}},` +
		`"multiple":{"type":"boolean","description":"Several options may be chosen (default false)"},` +
		`"custom":{"type":"boolean","description":"The user may write an answer of their own (default true)"}},` +
		`"required":["question","header","options"]}}},"required":["questions"]}`,
	Plan: planQuestion,
}

type questionArguments struct {
	Questions []struct {
		Question string `json:"question" notBlank:"true"`
		Header   string `json:"header"`
		Options  []struct {
			Label       string `json:"label" notBlank:"true" maxLength:"4000"`
			Description string `json:"description"`
		} `json:"options" maxItems:"16"`
		Multiple bool  `json:"multiple,omitzero" nullable:"true"`
		Custom   *bool `json:"custom,omitzero" nullable:"true"`
	} `json:"questions" minItems:"1" maxItems:"8"`
}

func planQuestion(r *tools.Request) (tools.Work, error) {
	var args questionArguments
	if err := r.Decode(&args); err != nil {
		return tools.Work{}, err
	}
	items := make([]api.QuestionItem, len(args.Questions))
	for i, q := range args.Questions {
		item := api.QuestionItem{Question: q.Question, Header: strict.Prefix(q.Header, maxHeaderChars), Multiple: q.Multiple, Custom: q.Custom == nil || *q.Custom}
		for _, option := range q.Options {
			if hasLabel(item, option.Label) {
				return tools.Work{}, fmt.Errorf("question %d has the label %s twice", i+1, strict.Quote(option.Label))
			}
			item.Options = append(item.Options, api.QuestionOption(option))
		}
		if len(item.Options) == 0 && !item.Custom {
			return tools.Work{}, fmt.Errorf("question %d has no options and takes no custom answer", i+1)
		}
		items[i] = item
	}
	if len(ledger.Encode(items)) > maxQuestionsBytes {
		return tools.Work{}, errors.New("the questions are larger than the limit of 32 KiB")
	}
	return tools.Work{Title: items[0].Question, Run: func(ctx context.Context, _ policy.Decision) (tools.Result, error) {
		c := invocationOf(ctx)
		c.interrupted = c.askQuestions(ctx, items)
		return tools.Result{}, nil
	}}, nil
}

func hasLabel(q api.QuestionItem, label string) bool {
	return slices.ContainsFunc(q.Options, func(o api.QuestionOption) bool { return o.Label == label })
}

func (c *invocation) askQuestions(ctx context.Context, items []api.QuestionItem) error {
	item := &api.Question{ID: api.NewID("que_"), SessionID: c.ID, Tool: c.reply().toolRef(c.n), Questions: items}
	lines := make([]string, len(items))
	for i, q := range items {
		lines[i] = q.Question
	}
	title, _, _ := strings.Cut(lines[0], "\n")
	_, err := c.wait(ctx, inbox.Ask{
		Request: api.Request{ID: item.ID, Kind: api.RequestQuestion, Title: title, Detail: strings.Join(lines, "\n"), Questions: items},
		Item:    item, Admit: func(answer *inbox.Answer) error {
			err := checkAnswers(items, answer.Answers)
			for i, given := range answer.Answers {
				answer.Answers[i] = proto.Each(given, c.clean)
			}
			return err
		},
	}, func(answer inbox.Answer) ([]store.Write, *result) {
		switch {
		case answer.Cause != api.CauseUser:
			return nil, nil
		case answer.Answers == nil:
			return nil, notRun(engine.Rejected, "The user dismissed the question.")
		}
		type answered struct {
			Question string   `json:"question"`
			Answers  []string `json:"answers"`
		}
		told := make([]answered, len(items))
		for i, q := range items {
			told[i] = answered{q.Question, answer.Answers[i]}
		}
		return nil, &result{Outcome: engine.Ran, Output: string(ledger.Encode(told)), Title: title, Metadata: map[string]any{"answers": answer.Answers}}
	})
	return err
}

// checkAnswers refuses answers that the questions do not allow. Nil dismisses them, which is always allowed.
func checkAnswers(questions []api.QuestionItem, answers [][]string) error {
	if answers != nil && len(answers) != len(questions) {
		return api.FieldError("answers", "there are %d arrays of answers for %d questions", len(answers), len(questions))
	}
	for i, given := range answers {
		q, custom := questions[i], 0
		if len(given) > 1 && !q.Multiple {
			return api.FieldError(fmt.Sprint("answers/", i), "question %d takes one answer, not %d", i+1, len(given))
		}
		for j, text := range given {
			if !hasLabel(q, text) {
				custom++
			}
			problem := ""
			switch {
			case strings.TrimSpace(text) == "":
				problem = "is blank"
			case utf8.RuneCountInString(text) > maxAnswerChars:
				problem = fmt.Sprintf("is longer than the limit of %d characters", maxAnswerChars)
			case slices.Contains(given[:j], text):
				problem = "is given twice"
			case custom > 0 && !q.Custom:
				problem = "is not the label of an option"
			case custom > 1:
				problem = "is a second one that is not the label of an option"
			default:
				continue
			}
			return api.FieldError(fmt.Sprint("answers/", i, "/", j), "the answer %s to question %d %s", strict.Quote(text), i+1, problem)
		}
	}
	return nil
}
