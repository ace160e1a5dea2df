// Package browser drives a real headless Chromium, for tests of the web console and for
// pictures. A test package shares one browser, in which each page has storage of its own.
//
//	func TestMain(m *testing.M) { browser.Main(m) }
//
//	func TestGate(t *testing.T) {
//		t.Parallel()
//		h := harness.Start(t)
//		p := browser.Console(t, h)
//		p.Go("#/inbox")
//		p.Fill(browser.Label("Reason"), "Looks right")
//		p.Click(browser.Role("button", "Approve"))
//		p.See(browser.Text("Nothing waits"))
//	}
//
// Every step waits for the page to change, not for time to pass, and fails the test after
// harness.Patience. So does an uncaught exception, a breach of the Content-Security-Policy
// or a request to another origin. REEVE_TEST_BROWSER names the program, if it is not found.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"reeve/integration/harness"
)

const (
	variable = "REEVE_TEST_BROWSER"
	need     = "Chromium or Chrome, on PATH or named by " + variable
)

// shared is the browser of the test package.
var shared struct {
	inMain bool
	start  sync.Once
	ctx    context.Context
	err    error
	stop   func() // nil until it has started
}

// Main runs a package's tests, and then closes the browser. Call it from TestMain.
func Main(m *testing.M) {
	shared.inMain = true
	m.Run()
	if shared.stop != nil {
		shared.stop()
	}
}

// Need skips the test where there is no browser, or fails it if CI is set. Opening a page
// does the same; a test calls this first to spare a long setup.
func Need(t testing.TB) {
	t.Helper()
	if !shared.inMain {
		t.Fatal("the package's TestMain must call browser.Main")
	}
	if program() == "" {
		announceSkip()
	}
	harness.SkipUnless(t, program() != "", need)
}

// announceSkip writes to the terminal itself, since go test hides all output of a package that passes.
var announceSkip = sync.OnceFunc(func() {
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		defer terminal.Close()
		fmt.Fprintln(terminal, "SKIP\tthe browser tests need", need)
	}
})

var program = sync.OnceValue(func() string {
	if named := os.Getenv(variable); named != "" {
		return named // a wrong name is a failure, not a reason to skip
	}
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
})

// running returns the context of the browser, which the first call starts.
func running(t testing.TB) context.Context {
	t.Helper()
	Need(t)
	shared.start.Do(func() {
		allocator, release := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
			chromedp.ExecPath(program()), chromedp.DisableGPU,
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
			// Each page has a window, whose address bar would otherwise load pages of its own, in processes of their own.
			chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI,SpareRendererForSitePerProcess"),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), // nothing leaves the machine
			chromedp.Flag("no-sandbox", os.Geteuid() == 0),                             // it does not start as root otherwise
		})...)
		ctx, cancel := chromedp.NewContext(allocator)
		shared.ctx, shared.err = ctx, chromedp.Do(ctx)
		shared.stop = func() { cancel(); release() }
	})
	if shared.err != nil {
		t.Fatalf("start %s: %v", program(), shared.err)
	}
	return shared.ctx
}
