package cli

import (
	"fmt"
	"strings"

	"reeve/host/cli/term"
	"reeve/schema/plan"
	"reeve/schema/planfile"
	"reeve/schema/strict"
)

// parseValues reads arguments of the form name=value.
func parseValues(args []string) (plan.Values, error) {
	if len(args) == 0 {
		return nil, nil
	}
	values := plan.Values{}
	for _, arg := range args {
		name, value, ok := strings.Cut(arg, "=")
		_, repeated := values[name]
		switch {
		case !ok || name == "":
			return nil, usageError(fmt.Errorf(`unexpected argument %s: it is not of the form name=value; quote a value that has spaces, as in name="two words"`, strict.Quote(arg)))
		case repeated:
			return nil, usageError(fmt.Errorf("the parameter %s is given twice", strict.Quote(name)))
		}
		values[name] = value
	}
	return values, nil
}

// filledPlan returns the plan as it will run with the request's values.
func (r runRequest) filledPlan() (*plan.Plan, error) {
	bound := *r.file
	bound.JSON = plan.Bind(bound.JSON, r.values)
	return bound.Native()
}

// showMissingValues says how to give the parameters that problems ask for.
func (a *app) showMissingValues(problems []planfile.Problem) {
	var missing []string
	for _, problem := range problems {
		if problem.Code == plan.CodeMissingParam {
			missing = append(missing, problem.Path[len(problem.Path)-1]+`="…"`)
		}
	}
	if missing != nil {
		a.log.Line("Add to the command: ", term.Cyan.Of(strings.Join(missing, " ")))
	}
}
