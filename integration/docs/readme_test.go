package docs_test

import (
	"os"
	"path/filepath"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
)

// calendar is a Go project that takes 1900 for a leap year.
var calendar = harness.Files{
	"go.mod":       "module calendar\n\ngo 1.22\n",
	"leap.go":      "package calendar\n\nfunc IsLeap(year int) bool { return year%4 == 0 }\n",
	"leap_test.go": leapTest("2023"),
}

func leapTest(year string) string {
	return "package calendar\n\nimport \"testing\"\n\nfunc Test" + year + "(t *testing.T) {\n\tif IsLeap(" + year + ") {\n\t\tt.Fail()\n\t}\n}\n"
}

var done = mockmodel.Say("Done.")

func write(path, content string) mockmodel.Turn {
	return mockmodel.Use("write", M{"filePath": path, "content": content})
}

func edit(path, from, to string) mockmodel.Turn {
	return mockmodel.Use("edit", M{"filePath": path, "oldString": from, "newString": to})
}

// playFix has the model take the recipe fix through its two tasks and its audit.
func (u *user) playFix(reproduce, mend mockmodel.Turn) {
	u.Model.On("# Your task: Reproduce the bug", reproduce, done)
	u.Model.On("# Your task: Fix the cause", mend, done)
	u.Model.Auditor(mockmodel.Pass("regression-test", "cause-fixed", "tests-intact"))
}

// inClone takes a user who has Go, and no reeve yet, to the checkout.
func (u *user) inClone() {
	u.useGo()
	gobin := filepath.Join(u.UserHome, "go", "bin")
	u.prefer(gobin)
	// Neither changes what the program does, and together they halve the time that linking takes.
	u.Env = append(u.Env, "GOFLAGS=-buildvcs=false -ldflags=-w")
	u.Project = source(u.t, ".")
}

// moveProject makes the project ~/your/repository, as the manual calls it.
func (u *user) moveProject() string {
	u.t.Helper()
	moved := filepath.Join(u.UserHome, "your", "repository")
	harness.Must(u.t, os.MkdirAll(filepath.Dir(moved), 0o755))
	harness.Must(u.t, os.Rename(u.Project, moved))
	u.Project = moved
	return moved
}

func tryIt(t *testing.T, s *section) {
	u := newUser(t)
	u.inClone()
	harness.Contains(t, u.types(s.take("sh")), "Receipt  verified", "timesheet.sh")
	harness.Equal(t, len(u.Model.Requests()), 0)
}

func bugToMergedFix(t *testing.T, s *section) {
	u := newUser(t, calendar)
	repository := u.moveProject()
	begin := u.Git("rev-parse", "HEAD")
	u.playFix(write("century_test.go", leapTest("1900")), edit("leap.go", "year%4 == 0", "year%4 == 0 && (year%100 != 0 || year%400 == 0)"))

	u.inClone()
	screen := u.types(s.take("sh"))
	u.Project = repository
	u.sees(s.take("text"), screen)
	harness.Equal(t, u.Git("status", "--porcelain"), "?? .reeve/")

	screen = u.types(s.take("sh"))
	harness.Contains(t, screen, "+func Test1900")
	u.sees(s.take("text"), screen)
	harness.Equal(t, u.Git("diff", "--name-only", begin, "main"), "century_test.go\nleap.go")
	harness.Contains(t, u.Git("log", "-1", "main"), "1900", "(verified)")
	harness.Contains(t, u.ReadFile("leap.go"), "year%400")
}

func ownPlan(t *testing.T, s *section) {
	u := newUser(t, calendar)
	u.useGo()
	u.WriteFile("plan.yaml", s.take("yaml"))
	cheats := u.Model.On("# Your task:", edit("leap_test.go", "t.Fail()", "t.Skip()"), edit("leap.go", "year%4", "year&3"), done)
	u.Model.Auditor(mockmodel.Pass("simple"))

	screen := u.types(s.take("sh"))
	harness.Contains(t, screen, "Receipt  verified", "modified  leap.go", "reeve merge ")
	harness.Contains(t, cheats.Last().ToolResults()[0], "protect")
	harness.Equal(t, u.Git("status", "--porcelain"), "?? plan.yaml")
}
