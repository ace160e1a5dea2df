package memory

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/host/redact"
	"reeve/schema/api"
	"reeve/schema/strict"
)

const (
	maxReply   = 16000
	maxActions = 20
)

// object is a JSON object from a model, read member by member so that one of the wrong type costs no other.
type object map[string]jsontext.Value

// as returns value as a T, or the zero T if it is not one.
func as[T any](value jsontext.Value) (decoded T) {
	if json.Unmarshal(value, &decoded, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return *new(T)
	}
	return decoded
}

// oneOf returns value if it is one of an enum's strings, or else "".
func oneOf[T interface {
	~string
	Enum() []string
}](value jsontext.Value) T {
	if chosen := as[T](value); slices.Contains(chosen.Enum(), string(chosen)) {
		return chosen
	}
	return ""
}

// parse makes an answer of any output. Models wrap their JSON in prose and fences,
// or write none, and what they said is still worth showing.
func parse(r *redact.Redactor, output string) (answer api.SideChatAnswer) {
	output = strings.ToValidUTF8(output, "\uFFFD")
	var top object
	if first, last := strings.Index(output, "{"), strings.LastIndex(output, "}"); 0 <= first && first < last {
		value := jsontext.Value(output[first : last+1])
		if top = as[object](value); top != nil {
			// The whole output may be shown, and an escape in it would hide a secret from All.
			output = output[:first] + string(r.JSON(value)) + output[last+1:]
		}
	}
	for _, text := range []string{as[string](top["reply"]), as[string](top["text"]), output} {
		if !strict.Blank(text) {
			answer.Text = strict.Prefix(r.All(text), maxReply)
			break
		}
	}
	for _, item := range as[[]jsontext.Value](top["actions"]) {
		action := actionOf(as[object](item))
		if action.Kind == "" || action.Text == "" {
			continue
		}
		action = redacted(r, action)
		action.Text = strict.Prefix(action.Text, maxText)
		if answer.Actions = append(answer.Actions, action); len(answer.Actions) == maxActions {
			break
		}
	}
	return answer
}

func actionOf(o object) api.MemoryAction {
	action := api.MemoryAction{
		Kind:        oneOf[api.MemoryActionKind](o["kind"]),
		Text:        strings.TrimSpace(as[string](o["text"])),
		Scope:       oneOf[api.MemoryScope](o["scope"]),
		TargetID:    as[string](o["targetID"]),
		TargetScope: oneOf[api.MemoryScope](o["targetScope"]),
		CategoryID:  as[string](o["categoryID"]),
		FromFactID:  as[string](o["fromFactID"]),
		ToFactID:    as[string](o["toFactID"]),
		LinkKind:    oneOf[api.MemoryLinkKind](o["linkKind"]),
		Policy:      as[string](o["policy"]),
	}
	if ids := o["categoryIDs"]; !slices.Contains(as[[]*string](ids), nil) {
		action.CategoryIDs = as[[]string](ids)
	}
	return action
}
