package planfile_test

import (
	"strings"
	"testing"

	"reeve/schema/planfile"
	"reeve/schema/strict"
)

func TestLocate(t *testing.T) {
	t.Parallel()
	file, err := planfile.Parse(planfile.Plan, "p.json", strings.NewReader("\ufeff {\r\n"+
		"  \"name\": \"é日\", \"a/b\": 1,\r\n"+
		"  \"tasks\": [{},\r\n"+
		"    {\"needs\" : [\"x\" , \"y\"]}]\r\n}"))
	if err != nil {
		t.Fatal(err)
	}
	for pointer, want := range map[string]string{
		"/plan":                 "p.json:1:2",
		"/plan/objective":       "p.json:1:2",
		"/permission":           "p.json:1:2",
		"/plan/name":            "p.json:2:3",
		"/plan/name/checks/0":   "p.json:2:3",
		"/plan/a~1b":            "p.json:2:17",
		"/plan/tasks/0/id":      "p.json:3:13",
		"/plan/tasks/1":         "p.json:4:5",
		"/plan/tasks/1/needs/1": "p.json:4:23",
	} {
		if got := file.Locate([]strict.Issue{{Pointer: pointer}})[0].Place(); got != want {
			t.Errorf("%s is at %s, want %s", pointer, got, want)
		}
	}
}

func TestBrokenJSONNamesItsPlace(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		" \n":                  "p.json:1:1: the plan is empty",
		"{\n  \"a\": 1,\n}":    "p.json:3:1: not valid JSON: no comma may come before",
		"{\"a\": [1,]}":        "p.json:1:10: not valid JSON: no comma may come before",
		"// mine\n{}":          "p.json:1:1: not valid JSON: it cannot hold comments",
		"```json\n{}\n```":     "p.json:1:1: not valid JSON: remove the Markdown fence",
		"{\"a\":1,\n \"a\":2}": "p.json:2:2: not valid JSON: duplicate",
		"{}\n{}":               "p.json:2:1: not valid JSON",
		"{\"a\": \"\xe9\"}":    "p.json:1:8: not valid JSON: invalid UTF-8",
		"{\"a\": [":            "p.json:1:8: not valid JSON: unexpected EOF",
	} {
		if _, err := planfile.Parse(planfile.Plan, "p.json", strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}
