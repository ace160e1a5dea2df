package docs_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// shop needs no toolchain. Its price should be 3.
var shop = harness.Files{"price": "2\n", ".reeve/project.yaml": "test: test -s price\n"}

// ownDaemon moves a script that starts a daemon to a free port, and has it stop the daemon.
func (u *user) ownDaemon(script string) string {
	u.t.Helper()
	return strings.ReplaceAll(script, "127.0.0.1:4096", u.freeAddress()) + "reeve stop-daemon\nwait $!\n"
}

func (u *user) freeAddress() string {
	u.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(u.t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (u *user) needsPackage(name string) {
	u.t.Helper()
	u.needs("node")
	harness.SkipUnless(u.t, u.Exists(source(u.t, "examples/node_modules/"+name)), name+": run `npm ci` in examples")
}

func firstRunOverREST(t *testing.T, s *section) {
	u := newUser(t)
	u.needs("bash", "curl", "jq")
	harness.Contains(t, u.typesInto("bash", u.ownDaemon(s.take("bash"))), `"type":"workflow.`) // which events are the latest depends on how far the run is
	harness.Contains(t, u.CLI("events", "--follow").Want(0).Stdout, "completed")
	harness.Contains(t, u.CLI("list").Want(0).Stdout, "tidy", "completed")
}

func serveInTheForeground(t *testing.T, s *section) {
	u := newUser(t)
	u.needs("curl")
	harness.Contains(t, u.types(u.ownDaemon(s.take("sh"))), "listening on http://127.0.0.1:", `"healthy":true`, "[]")
}

func runInAScript(t *testing.T, s *section) {
	u := newUser(t)
	u.needs("jq")
	u.WriteFile("plan.json", harness.JSON(t, harness.Plan(harness.Agent("a", "Work.")).With("contract", checkedBy("true"))))
	harness.Contains(t, u.types(s.take("sh")), "\ntrue\n")
}

func answerTheInbox(t *testing.T, s *section) {
	u := newUser(t, harness.Config("permission: ask"))
	u.Serve()
	agent := u.Model.Script(mockmodel.Bash("go generate ./..."), done)
	u.CLI("ask", agent.Marker).Want(3)
	u.StartRun(harness.Plan(gate))
	u.AwaitRequests(2)

	// Each command is followed by what it prints, and the second uses an id from the first.
	exchanges := strings.Split(s.take("console"), "$ ")[1:]
	harness.Equal(t, len(exchanges), 2)
	list, shown, _ := strings.Cut(exchanges[0], "\n")
	screen := u.types(list)
	u.sees(shown, screen)
	u.types(strings.Replace(exchanges[1], shown[:4], screen[:4], 1))
	u.CLI("ask", "--continue").Want(0)
	harness.Contains(t, agent.Last().ToolResults()[0], "the generated files are up to date")
}

func keepAFact(t *testing.T, s *section) {
	u := newUser(t)
	u.Model.On("pnpm", mockmodel.Say(`{"reply": "One fact is new.", "actions": [{"kind": "create-memory", "text": "Install with pnpm"}]}`))
	asking, deciding, _ := strings.Cut(s.take("sh"), "reeve memory resolve")
	proposal := u.find(`(mpr_\w+)`, u.types(asking))
	u.types("reeve memory resolve" + strings.Replace(deciding, "mpr_01k…", proposal, 1))
	harness.Contains(t, u.CLI("memory", "list").Want(0).Stdout, "commands · pinned\n  Run the tests with make check", "Install with pnpm")
}

func writeTheSchema(t *testing.T, s *section) {
	u := newUser(t)
	u.types(s.take("sh"))
	harness.Contains(t, gjson.Get(u.ReadFile("plan.schema.json"), "$schema").Str, "json-schema.org")
}

func takeTheJavaScriptExampleElsewhere(t *testing.T, s *section) {
	u := newUser(t)
	u.needsPackage("@grpc/grpc-js")
	screen := u.types(s.take("sh"))
	harness.Contains(t, screen, "provider exit")
	harness.Lacks(t, screen, "warning")
}

func firstRecipe(t *testing.T, s *section) {
	u := newUser(t, calendar)
	u.useGo()
	u.playFix(write("zero_test.go", leapTest("1")), done)
	harness.Contains(t, u.types(s.take("sh")), "an empty cart cannot be saved", "Receipt  verified", "zero_test.go")
	harness.Contains(t, u.ReadFile(".reeve/project.yaml"), "go test ./...")
}

func copyARecipe(t *testing.T, s *section) {
	u := newUser(t, shop)
	harness.Contains(t, u.types(s.take("sh")), "fix", "feature", "review")
	harness.Contains(t, u.ReadFile(".reeve/workflows/fix.yaml"), "test -s price")
	u.playFix(done, done)
	harness.Contains(t, u.CLI("run", "fix", "bug=none", "--yes").Want(0).Stderr, ".reeve/workflows/fix.yaml")
}

// backUp also restores, as the section goes on to say.
func backUp(t *testing.T, s *section) {
	u := newUser(t)
	u.CLI("memory", "add", "before").Want(0)
	u.types(s.take("sh"))
	u.CLI("memory", "add", "after").Want(0)

	u.CLI("stop-daemon").Want(0)
	database := filepath.Join(u.StateDir(), "reeve.db")
	for _, suffix := range []string{"", "-wal", "-shm"} {
		harness.Must(t, os.RemoveAll(database+suffix))
	}
	harness.Must(t, os.Rename(u.Path("reeve-backup.db"), database))
	harness.Equal(t, gjson.Get(u.CLI("memory", "list", "--json").Want(0).Stdout, "#.text").Raw, `["before"]`)
}

func promptOverREST(t *testing.T, s *section) {
	u := newUser(t)
	u.needs("curl", "jq")
	u.Serve()
	u.Env = append(u.Env, "REEVE_URL="+u.URL, "REEVE_TOKEN="+u.Token)
	u.Model.On("Where is the config parsed?", mockmodel.Say("In config.go."))
	harness.Equal(t, u.types(s.take("sh")), "In config.go.\n")
}

func superviseWithOpencodesClient(t *testing.T, s *section) {
	u := newUser(t)
	u.needsPackage("@opencode-ai/sdk")
	u.moveProject()
	harness.Must(t, os.Symlink(source(t, "."), filepath.Join(u.UserHome, "reeve")))
	u.Serve()
	u.Model.On("Add a licence file", write("LICENSE", "MIT\n"), done)
	u.types(strings.NewReplacer("URL=…", "URL="+u.URL, "TOKEN=…", "TOKEN="+u.Token).Replace(s.take("sh")))
	harness.Equal(t, u.ReadFile("LICENSE"), "MIT\n")
}

func cleanUp(t *testing.T, s *section) {
	u := newUser(t)
	u.Serve()
	for _, turn := range []mockmodel.Turn{done, write("work", "to keep")} {
		u.Run(harness.Plan(harness.Agent("a", u.Model.Script(turn, done).Marker)).With("workspace", inWorktree)).Want(api.Completed)
	}
	u.types(s.take("sh"))
	left, _ := filepath.Glob(filepath.Join(u.Home, "worktrees", "*", "*", ".git"))
	if len(left) != 1 {
		t.Fatalf("the worktrees are %q", left)
	}
	harness.Equal(t, u.ReadFile(filepath.Join(left[0], "..", "work")), "to keep")
}
