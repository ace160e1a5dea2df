package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"reeve/host/cli/view"
	"reeve/schema/api"
)

// pick reads an answer to a question: an option's label or number, several with
// commas between where that is allowed, and last the person's own words.
func pick(question api.QuestionItem, text string) ([]string, error) {
	picked, numbered := []string{}, view.Numbered(question)
	option := func(name string) (int, bool) {
		for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
			if i := slices.IndexFunc(question.Options, func(o api.QuestionOption) bool { return same(strings.TrimSpace(o.Label), name) }); i >= 0 {
				return i, true
			}
		}
		n, err := strconv.Atoi(name)
		return n - 1, err == nil && numbered && n >= 1 && n <= len(question.Options)
	}
	for text = strings.TrimSpace(text); text != ""; {
		i, ok := option(text)
		rest := ""
		if first, others, several := strings.Cut(text, ","); !ok && several && question.Multiple {
			i, ok = option(strings.TrimSpace(first))
			rest = strings.TrimSpace(others)
		}
		switch {
		case !ok && question.Custom:
			return append(picked, text), nil
		case !ok:
			return nil, fmt.Errorf("%q is not one of the options", text)
		case !slices.Contains(picked, question.Options[i].Label):
			picked = append(picked, question.Options[i].Label)
		}
		text = rest
	}
	return picked, nil
}
