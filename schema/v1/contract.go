package v1

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"reeve/schema/plan"
	"reeve/schema/strict"
)

const contractPointer = "/contract"

// inlineContract puts a named contract's contents in place of its name. Where
// that fails it puts an empty contract, so the rest of the plan is still judged.
func inlineContract(raw []byte, opts plan.Options) (inlined []byte, name string, issues []strict.Issue) {
	member := gjson.GetBytes(raw, "contract")
	if member.Type != gjson.String {
		return raw, "", nil
	}
	contents, issues := readContract(member.Str, opts)
	if issues != nil {
		contents = []byte("{}")
	} else {
		name = member.Str
	}
	return slices.Concat(raw[:member.Index], contents, raw[member.Index+len(member.Raw):]), name, issues
}

func readContract(name string, opts plan.Options) ([]byte, []strict.Issue) {
	refuse := func(code, format string, args ...any) ([]byte, []strict.Issue) {
		return nil, []strict.Issue{strict.NewIssue(code, contractPointer, format, args...)}
	}
	// The name becomes part of a path.
	if name == "" || len(name) > 64 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return refuse(strict.InvalidValue, "the contract name %s does not match [a-z0-9_-]{1,64}", strict.Quote(name))
	}
	contents, err := []byte(nil), fs.ErrNotExist
	if opts.Contract != nil {
		contents, err = opts.Contract(name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return refuse(plan.CodeMissingReference,
			"no contract has the name %[1]s: there is no .reeve/contracts/%[1]s.json or .yaml in the project, and no contracts/%[1]s.json or .yaml beside the config", name)
	case err != nil:
		return refuse(strict.InvalidValue, "the contract %s cannot be read: %v", name, err)
	}
	compact, err := jsontext.AppendFormat(nil, contents, jsontext.PreserveRawStrings(true))
	if err != nil {
		return refuse(strict.InvalidJSON, "the contract %s is not valid JSON: %s", name, strict.Cut(err.Error(), 200))
	}
	return compact, nil
}

// blameContractName moves the issues inside a named contract to its name, which is all that was sent.
func blameContractName(issues []strict.Issue, name string, opts plan.Options) {
	for i, issue := range issues {
		if jsontext.Pointer(contractPointer).Contains(jsontext.Pointer(issue.Pointer)) {
			where := name
			if opts.PlaceInContract != nil {
				where += ", at " + opts.PlaceInContract(issue.Pointer)
			}
			issues[i] = strict.NewIssue(issue.Code, contractPointer, "in the contract %s: %s", where, issue.Message)
		}
	}
}
