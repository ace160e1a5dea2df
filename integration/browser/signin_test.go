package browser_test

import (
	"path/filepath"
	"strings"
	"testing"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/schema/api"
)

func TestThePageThatWebOpensSignsTheBrowserIn(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t, harness.Env{"BROWSER=true"})
	h.StartRun(harness.Plan(harness.Agent("a", "p")).With("name", "first-run"))
	h.CLI("web").Want(0)

	p := browser.New(t, h.URL)
	p.Visit("file://" + filepath.Join(h.StateDir(), "console.html"))
	p.See(browser.Text("first-run"))
	harness.Lacks(t, browser.Eval[string](p, "location.href")+strings.Join(p.TakeRequests(), "\n"), "code=", "reeve_")
	harness.Contains(t, h.Socket.Command(api.CommandTokenList, nil).OK().Body, "console-")
}
