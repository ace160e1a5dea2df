package browser_test

import (
	"bytes"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"reeve/integration/browser"
	"reeve/integration/harness"
)

func TestMain(m *testing.M) { browser.Main(m) }

// open shows a document that is served with a policy.
func open(t *testing.T, policy, document string) *browser.Page {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		_, _ = io.WriteString(w, "<!doctype html>"+document)
	}))
	t.Cleanup(server.Close)
	p := browser.New(t, server.URL)
	p.Visit(server.URL + "/")
	return p
}

func TestAPageIsUsedAsAPersonWould(t *testing.T) {
	t.Parallel()
	p := open(t, "", `<label>Name <input value="old" oninput="save.disabled = false"></label>
		<select aria-label="Size"><option>Small<option>Large</select>
		<button hidden>Save</button><button>Save all</button><div style="height: 3000px"></div>
		<section aria-label="End"><button id="save" disabled onclick="fetch('/saved').then(() => this.replaceWith('Saved'))">Save</button></section>`)
	p.Fill(browser.Label("Name"), "ne")
	p.Press("wx" + kb.Backspace)
	p.Fill(browser.Label("Size"), "Large")
	harness.Equal(t, p.See(browser.Role("textbox", "Name"))+p.See(browser.Label("Size")), "newLarge")
	harness.Equal(t, p.Count(browser.Role("button", "Save")), 2)
	p.Click(browser.Role("button", "Save"))
	p.Gone(browser.CSS("button").In(browser.Role("region", "End")))
	harness.Equal(t, p.See(browser.Text("Saved")), "Saved")
	harness.Contains(t, strings.Join(p.TakeRequests(), "\n"), "GET /saved")

	p.Size(390, 700)
	p.Scheme("dark")
	p.Wait(`innerWidth === 390 && matchMedia("(prefers-color-scheme: dark)").matches`)
	harness.Equal(t, sizeOf(t, p.Screenshot()), [2]int{390, 700})
}

func TestAClickThatMissesIsMadeAgain(t *testing.T) {
	t.Parallel()
	p := open(t, "", `<main onclick="this.append(event.target.tagName)">
		<button onpointerdown="this.style.marginTop = '100px'">Shy</button> is </main>`)
	p.Click(browser.Role("button", "Shy"))
	harness.Equal(t, p.See(browser.Role("main", "")), "Shy is BUTTON")
}

func TestAPageThatMisbehavesIsNoticed(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(other.Close)
	for complaint, c := range map[string]struct{ policy, document string }{
		"script-src":     {"script-src 'none'", "<script>1</script>"},
		"out of order":   {"", "<script>Promise.reject(new Error('out of order'))</script>"},
		"another origin": {"", `<img src="` + other.URL + `/a.png">`},
	} {
		p := open(t, c.policy, c.document)
		harness.Eventually(t, complaint, func() bool { return strings.Contains(strings.Join(p.TakeProblems(), "\n"), complaint) })
	}
}

func TestRenderShowsTheFirstElement(t *testing.T) {
	t.Parallel()
	harness.Equal(t, sizeOf(t, browser.Render(t, `<div style="width: 1500px; height: 40px">wide</div>`)), [2]int{3000, 80})
}

func sizeOf(t *testing.T, picture []byte) [2]int {
	t.Helper()
	config, err := png.DecodeConfig(bytes.NewReader(picture))
	if err != nil {
		t.Fatal(err)
	}
	return [2]int{config.Width, config.Height}
}
