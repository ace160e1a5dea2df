package v1

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"reeve/schema/plan"
	"reeve/schema/strict"
)

// Read judges a plan of either form and returns it, or all its problems with
// pointers into the plan as sent. Issues of the code plan.CodeUnsupported are
// returned only when there is no other.
func Read(raw []byte, opts plan.Options) (*plan.Document, []strict.Issue) {
	compact := jsontext.Value(bytes.Clone(raw))
	if compact.Compact() != nil {
		return nil, strict.Decode(raw, new(plan.Plan)) // says where it breaks
	}
	if isV1(compact) {
		return readV1(compact, opts)
	}
	return readNative(compact, opts)
}

// Load returns a plan that Read once accepted, given its Raw. No rule or limit
// is applied, so a revision stays readable under any config.
func Load(raw []byte) (*plan.Document, error) {
	var source Plan
	var native plan.Plan
	inV1, into := isV1(raw), any(&native)
	if inV1 {
		into = &source
	}
	if issues := strict.Decode(raw, into); issues != nil {
		return nil, fmt.Errorf("load a stored plan: %s", issues[0].Message)
	}
	if inV1 {
		return newMapping(&source).document(raw), nil
	}
	return nativeDocument(raw, &native), nil
}

func isV1(raw []byte) bool { return gjson.GetBytes(raw, "formatVersion").Exists() }

func readV1(raw []byte, opts plan.Options) (*plan.Document, []strict.Issue) {
	var source Plan
	shape := strict.Decode(raw, &source)
	if unreadable(shape) {
		return nil, shape
	}
	found := plan.NewFindings(shape)
	m := newMapping(&source)
	m.native.Validate(plan.Form{NoHumanInputs: true, WideIDs: true, Slug: Slug, Pointer: m.pointer}, opts.MaxNodes, found)
	source.validate(m.native.Size(), found)
	m.native.ValidateParams(raw, opts, found)
	if issues := found.Issues(); issues != nil {
		return nil, issues
	}
	return m.document(raw), nil
}

func readNative(raw []byte, opts plan.Options) (*plan.Document, []strict.Issue) {
	raw, contractName, unresolved := inlineContract(raw, opts)
	raw = plan.Bind(raw, opts.Values)
	var native plan.Plan
	issues := strict.Decode(raw, &native)
	if !unreadable(issues) {
		found := plan.NewFindings(append(issues, unresolved...))
		native.Validate(plan.Form{}, opts.MaxNodes, found)
		native.ValidateParams(raw, opts, found)
		issues = found.Issues()
	}
	if issues == nil {
		return nativeDocument(raw, &native), nil
	}
	if contractName != "" {
		blameContractName(issues, contractName, opts)
	}
	return nil, issues
}

// unreadable reports whether decoding gave up, which leaves nothing to judge.
func unreadable(issues []strict.Issue) bool {
	return len(issues) >= strict.MaxIssues || len(issues) > 0 && issues[0].Code == strict.InvalidJSON
}

func nativeDocument(raw []byte, native *plan.Plan) *plan.Document {
	native.FillParams()
	native.FillDefaults()
	return &plan.Document{Raw: raw, Hash: hash(raw), Plan: native, Warnings: plan.ParamWarnings(raw), TaskPointer: taskPointer}
}

func taskPointer(index int) string { return "/tasks/" + strconv.Itoa(index) }

func hash(raw []byte) string {
	canonical := jsontext.Value(bytes.Clone(raw))
	_ = canonical.Canonicalize(jsontext.AllowDuplicateNames(true)) // cannot fail: raw has been decoded
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:])
}
