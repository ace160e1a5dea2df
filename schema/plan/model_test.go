package plan_test

import (
	"encoding/json"
	"strings"
	"testing"

	"reeve/schema/plan"
)

func TestTheFormsOfAModel(t *testing.T) {
	for given, want := range map[string]string{
		`"a/b"`:                                 `{"model":"a/b"}`,
		`["a/b"]`:                               `{"model":"a/b"}`,
		`["a/b","c/d"]`:                         `{"model":["a/b","c/d"]}`,
		`{"model":["a/b","c/d"],"effort":"x"}`:  `{"model":["a/b","c/d"],"effort":"x"}`,
		`[]`:                                    "must not be empty",
		`["a/b"," "]`:                           "[1] must not be blank",
		`{"model":["a/b",5]}`:                   "model[1] must be a string",
		`["1","2","3","4","5","6","7","8","9"]`: "the limit is 8",
	} {
		var model plan.Model
		err := json.Unmarshal([]byte(given), &model)
		got, _ := json.Marshal(model)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("%s gives %s, want %s", given, got, want)
		}
	}
}
