package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/schema/api"
)

func TestSignInLeavesNoSecretInTheAddressAndSignOutEndsTheToken(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	link := h.Socket.Command(api.CommandConsoleLink, nil).OK().Str("url")
	p := browser.New(t, h.URL)
	p.Visit(link)
	p.See(browser.Text("No runs yet"))

	harness.Equal(t, browser.Eval[[]string](p, "navigation.entries().map((entry) => entry.url)"), []string{h.URL + "/console/#/runs"})
	token := browser.Eval[string](p, `localStorage.getItem("reeve.token")`)
	harness.Lacks(t, strings.Join(p.TakeRequests(), "\n"), token, "code=")
	p.Reload()
	p.See(browser.Text("No runs yet"))

	p.Click(browser.Role("button", "Sign out"))
	p.See(browser.Text("reeve web"))
	h.WithToken(token).Command(api.CommandWorkflowList, nil).Fails(http.StatusUnauthorized, api.Unauthorized)

	p.Go(link[strings.Index(link, "#"):])
	harness.Contains(t, p.See(browser.Role("alert", "")), "reeve web")
	harness.Lacks(t, browser.Eval[string](p, "location.href"), "code=")
}

func TestAPageSaysWhenItsTokenHasEnded(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	p := showPage(t, h, "#/runs")
	h.CLI("token", "revoke", h.Socket.Command(api.CommandTokenList, nil).OK().Str("#(expiresAt).name")).Want(0)
	p.See(browser.Role("alert", "expired or was revoked"))

	link := h.Socket.Command(api.CommandConsoleLink, nil).OK().Str("url")
	p.Go(link[strings.Index(link, "#"):])
	p.Click(button("Sign out"))
	p.See(browser.Role("heading", "Sign in to reeve"))
}

func TestTheThemeIsSwitchedAndKept(t *testing.T) {
	t.Parallel()
	p := showPage(t, harness.Start(t), "#/runs")
	const paper = "getComputedStyle(document.body).backgroundColor"
	light := harness.JSON(t, browser.Eval[string](p, paper))
	p.Click(button("Switch between light and dark"))
	p.Wait(paper + " !== " + light)
	p.Reload()
	p.See(browser.Text("No runs yet"))
	p.Wait(paper + " !== " + light)
	p.Click(button("Switch between light and dark"))
	p.Wait(paper + " === " + light)

	p.Scheme("dark") // back at the system's colours, it follows them again
	harness.Equal(t, browser.Eval[bool](p, paper+" === "+light), false)
}

func TestSwitchingProjectShowsItsRunsAndWhatWaitsThere(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	dir := h.NewRepo("elsewhere", harness.Files{"a.txt": "a"})
	h.AddProject(dir)
	p := browser.Console(t, h)
	p.See(browser.Text("No runs yet"))

	p.Fill(browser.Label("Project"), "elsewhere")
	p.See(browser.CSS(".switcher > span", "elsewhere"))
	h.WithProject(dir).StartRun(harness.Plan(gateTask("ask", "Ask")).With("name", "far away"))
	p.See(browser.Role("link", "far away"))
	p.Wait(`document.title === "(1) Runs · reeve"`)
	p.Reload()
	p.See(browser.Role("link", "far away"))
}

func TestManyTabsShareOneStream(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	p := browser.Console(t, h)
	p.See(browser.CSS("[data-connection=live]"))
	allTabs := func(condition string) {
		harness.Eventually(t, condition, func() bool { return browser.Eval[bool](p, "tabs.every(({document}) => "+condition+")") })
	}

	// With a stream each, these would use up the browser's connections.
	browser.Eval[bool](p, `window.tabs = Array.from({length: 6}, () => open(location.href)), true`)
	allTabs(`document.querySelector("[data-connection=live]") !== null`)
	h.StartRun(harness.Plan(gateTask("ask", "Ask")))
	allTabs(`document.title.startsWith("(1) ")`)

	// The tab that reads the stream leaves, and another takes over.
	browser.Eval[bool](p, `import("./vendor/preact.js").then(({render}) => (render(null, document.getElementById("app")), true))`)
	h.StartRun(harness.Plan(gateTask("ask", "Ask")))
	allTabs(`document.title.startsWith("(2) ")`)
}

func TestARunPageRecoversFromARestart(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	runID := h.StartRun(harness.Plan(gateTask("first", "First"), gateTask("second", "Second", "first")))
	p := showRun(t, h, runID)
	p.See(node("first", api.NeedsInput))
	address := strings.TrimPrefix(h.URL, "http://")

	h.Kill()
	p.See(browser.Text("Reconnecting"))
	p.See(node("first", api.NeedsInput))

	// The change is made on another port, so that no frame of it can reach the page.
	h.Serve()
	h.Post("/workflow/"+runID+"/approve-task", harness.M{"taskID": "first"}).OK()
	h.Terminate()
	h.ServeWith(h.Cmd("serve", "--listen", address))
	p.See(node("second", api.NeedsInput))
	p.Gone(browser.Text("Reconnecting"))

	h.Post("/workflow/"+runID+"/approve-task", harness.M{"taskID": "second"}).OK()
	p.See(runState(api.Completed))
}

func TestTheKeyboardReachesATaskAndComesBack(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	h.Run(harness.Plan(gateTask("a", "A"), gateTask("b", "B", "a"), gateTask("c", "C", "a")))
	p := browser.Console(t, h)
	p.See(browser.CSS(".run-row"))

	p.Press(kb.Tab)
	p.See(browser.CSS(":focus", "Skip to content"))
	p.Press(kb.Enter)
	p.See(browser.CSS("main:focus"))
	p.Press("?")
	p.See(browser.Role("dialog", "Keyboard shortcuts"))
	p.Press(kb.Escape)
	p.Gone(browser.Role("dialog", ""))

	// The page hears late that a dialog has closed, and must leave the focus where it has gone since.
	p.Wait(`!document.querySelector("dialog")`)
	p.Press("?")
	p.See(browser.Role("dialog", ""))
	browser.Eval[bool](p, `document.querySelector("dialog").close(), document.querySelector(".brand").focus(), true`)
	p.Wait(`!document.querySelector("dialog")`)
	harness.Equal(t, p.Count(browser.CSS(".brand:focus")), 1)

	p.Press(kb.ArrowDown + kb.Enter)
	p.See(node("a", api.NeedsInput).In(browser.CSS("[data-column=false]")))
	for range 20 {
		if p.Press(kb.Tab); p.Count(focusedTask("a")) > 0 {
			break
		}
	}
	p.Press(kb.ArrowRight)
	p.See(focusedTask("b"))
	p.Press(kb.ArrowDown)
	p.See(focusedTask("c"))
	p.Press(kb.Enter)
	p.See(browser.CSS("aside:focus h2", "C"))
	p.Press(kb.Escape)
	p.See(focusedTask("c"))

	p.Press("2")
	p.See(browser.CSS(".timeline"))
	p.Press("r")
	p.See(browser.CSS(".run-row"))
	p.Press("/")
	p.See(browser.CSS("input:focus"))
	p.Fill(browser.Label("Filter by name"), "")
	p.Press("mini") // each of these is a shortcut elsewhere
	harness.Equal(t, p.See(browser.Label("Filter by name")), "mini")
}
