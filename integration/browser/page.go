package browser

import (
	"context"
	"encoding/base64"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"reeve/integration/harness"
	"reeve/schema/api"
)

// Page is a tab that shares no storage with any other. It starts at 1280x800, in light.
type Page struct {
	t      testing.TB
	ctx    context.Context
	origin string

	mu       sync.Mutex
	problems []string
	requests []string
}

// Console returns a page that has opened a sign-in link for h's project.
func Console(t testing.TB, h *harness.Reeve) *Page {
	t.Helper()
	p := New(t, h.URL)
	p.Visit(h.Socket.Command(api.CommandConsoleLink, nil).OK().Str("url"))
	return p
}

// New returns a blank page that may make requests to origin alone.
func New(t testing.TB, origin string) *Page {
	t.Helper()
	p := &Page{t: t, origin: origin}
	ctx, closeTab := chromedp.NewContext(running(t), chromedp.WithNewBrowserContext(), chromedp.WithListener(p.observe))
	p.ctx = ctx
	t.Cleanup(func() {
		closeTab()
		for _, problem := range p.TakeProblems() {
			t.Error(problem)
		}
	})
	// The tab lives as long as the context of its first action, so that one has no deadline.
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("open a tab: %v", err)
	}
	const reportViolations = `addEventListener("securitypolicyviolation", (e) =>
		reportError(new Error("the policy's " + e.effectiveDirective + " refused " + e.blockedURI + " at " + e.sourceFile + ":" + e.lineNumber)))`
	send(p, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: reportViolations})
	send(p, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	p.Size(1280, 800)
	p.Scheme("light")
	return p
}

func (p *Page) observe(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		details := event.ExceptionDetails
		text := details.Text
		if details.Exception != nil {
			text += " " + details.Exception.Description + string(details.Exception.Value)
		}
		p.problems = append(p.problems, "in the page: "+text)
	case *network.EventRequestWillBeSent:
		address := event.Request.URL
		if path, own := strings.CutPrefix(address, p.origin+"/"); own {
			p.requests = append(p.requests, event.Request.Method+" /"+path)
		} else if !strings.HasPrefix(address, "data:") && !strings.HasPrefix(address, "blob:") && !strings.HasPrefix(address, "file:") {
			p.problems = append(p.problems, "the page asked another origin for "+address)
		}
	}
}

// TakeProblems returns what would fail the test so far, and forgives it.
func (p *Page) TakeProblems() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.problems
	p.problems = nil
	return taken
}

// TakeRequests returns the page's requests since the last call, each as "GET /path?query".
func (p *Page) TakeRequests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.requests
	p.requests = nil
	return taken
}

// Visit loads an address.
func (p *Page) Visit(address string) {
	p.t.Helper()
	Run(p, chromedp.Navigate(address))
}

// Go changes the fragment, as a link within the page would.
func (p *Page) Go(fragment string) {
	p.t.Helper()
	Eval[string](p, "location.hash = "+harness.JSON(p.t, fragment))
}

// Reload loads the page again.
func (p *Page) Reload() {
	p.t.Helper()
	Run(p, chromedp.Reload())
}

// Size sets the viewport, in CSS pixels. A screenshot has scale times as many each way, if given.
func (p *Page) Size(width, height int, scale ...float64) {
	p.t.Helper()
	Run(p, chromedp.EmulateViewport(int64(width), int64(height), chromedp.EmulateScale(append(scale, 1)[0])))
}

// Scheme sets the preferred colours, "light" or "dark". Motion is always reduced.
func (p *Page) Scheme(scheme string) {
	p.t.Helper()
	send(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}})
}

// Screenshot returns the viewport as a PNG.
func (p *Page) Screenshot() []byte {
	p.t.Helper()
	return Run(p, chromedp.CaptureScreenshot())
}

// Render returns a PNG, at twice the density, of the first element in the body of a document.
func Render(t testing.TB, document string) []byte {
	t.Helper()
	p := New(t, "about:blank")
	p.Size(2400, 1200)
	p.Visit("data:text/html;charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(document)))
	box := Eval[[4]float64](p, `document.fonts.ready.then(() => {
		const box = document.body.firstElementChild.getBoundingClientRect();
		return [box.x, box.y, box.width, box.height].map(Math.round);
	})`)
	clip := &page.Viewport{X: box[0], Y: box[1], Width: box[2], Height: box[3], Scale: 2}
	return send(p, page.CaptureScreenshot, page.CaptureScreenshotParams{Clip: clip, CaptureBeyondViewport: new(true)}).Data
}

// Eval returns the value of a JavaScript expression, awaited if it is a promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return Run(p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Run carries out any of chromedp's actions.
func Run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	result, err := try(p, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

func try[T any](p *Page, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, harness.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func send[Params, Result any](p *Page, command cdp.Command[Params, Result], params Params) Result {
	p.t.Helper()
	return Run(p, func(ctx context.Context, target *chromedp.Target) (Result, error) {
		return cdp.Call(ctx, target, command, params)
	})
}
