package service

import (
	"context"
	"errors"
	"strings"

	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/planfile"
)

// Check is Preview for the text of a plan file. What is wrong with the plan is its result, not its error.
func (s *Service) Check(ctx context.Context, c Call, request api.CheckRequest) (api.Checked, error) {
	file, err := planfile.Parse(planfile.Plan, "the text", strings.NewReader(request.Text))
	if problem, ok := errors.AsType[planfile.Problem](err); ok {
		return api.Checked{Issues: placed(problem)}, nil
	} else if err != nil {
		return api.Checked{}, api.FieldError("text", "%v", err)
	}
	preview, err := s.Preview(ctx, c, api.PreviewRequest{Plan: file.JSON, Permission: request.Permission, Params: request.Params})
	if refusal, ok := errors.AsType[*api.Error](err); ok && len(refusal.Issues) > 0 {
		return api.Checked{Issues: placed(file.Locate(refusal.Issues)...), Params: plan.Declared(file.JSON)}, nil
	} else if err != nil {
		return api.Checked{}, err
	}
	return api.Checked{Plan: file.JSON, Preview: &preview, Params: plan.Declared(file.JSON)}, nil
}

func placed(problems ...planfile.Problem) []api.PlacedIssue {
	issues := make([]api.PlacedIssue, len(problems))
	for i, p := range problems {
		issues[i] = api.PlacedIssue{Code: p.Code, Message: p.Message, Path: p.Path, Line: p.Line, Column: p.Column}
	}
	return issues
}
