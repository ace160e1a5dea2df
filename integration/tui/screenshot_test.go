package tui_test

import (
	"cmp"
	"flag"
	"fmt"
	"html"
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/schema/api"
)

var (
	screenshots = flag.Bool("screenshots", false, "write docs/images/terminal.png")
	gallery     = flag.String("gallery", "", "with -screenshots, a `folder` for pictures at both sizes, light and dark")
)

func TestMain(m *testing.M) { browser.Main(m) }

func TestScreenshot(t *testing.T) {
	if !*screenshots {
		t.Skip("it writes a picture only with -screenshots")
	}
	s := newStage(t)
	s.consult()
	s.surveying.Release()
	for range 3 {
		s.decide()
	}
	shoot := func(path string, size setup, keys, sign string) {
		term := open(t, s.Reeve, size).see("rate-limit").press(keys).see(sign)
		term.settle()
		harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		harness.Must(t, os.WriteFile(path, browser.Render(t, term.html()), 0o644))
	}
	both := func(name, keys, sign string) {
		for _, size := range []setup{small, large} {
			for theme, light := range map[string]bool{"light": true, "dark": false} {
				if size.light = light; *gallery != "" {
					shoot(filepath.Join(*gallery, fmt.Sprintf("%s-%d-%s.png", name, size.width, theme)), size, keys, sign)
				}
			}
		}
	}
	shoot("../../docs/images/terminal.png", setup{width: 164, height: 40}, "3", "y allow")
	both("waiting", "2", "1 waiting")
	s.decide()
	s.Wait(s.runID).Want(api.Completed)
	both("verified", "", "Receipt")
}

// palettes are the first eight colours of a dark and of a light terminal.
var palettes = map[bool][]string{
	false: {"#14171c", "#f47067", "#6bc46d", "#e3b341", "#6cb6ff", "#dcbdfb", "#56c7d6", "#d8dee6"},
	true:  {"#1f2328", "#cf222e", "#1a7f37", "#9a6700", "#0969da", "#8250df", "#0e7490", "#6e7781"},
}

// html draws the emulator's cells, each in a box of its own so that no font can shift a column.
func (term *terminal) html() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	css := func(c color.Color) string {
		switch c := c.(type) {
		case nil:
			return ""
		case ansi.BasicColor:
			return palettes[term.light][c%8]
		default:
			r, g, b, _ := c.RGBA()
			return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
		}
	}
	ink, paper := term.colours()
	var page strings.Builder
	fmt.Fprintf(&page, `<!doctype html><meta charset="utf-8"><body style="margin:0"><div style="display:grid;width:max-content;padding:12px;`+
		`grid-template-columns:repeat(%d,9px);white-space:pre;font:15px/18px 'DejaVu Sans Mono',Menlo,monospace;background:%s">`, term.width, css(paper))
	for y := range term.height {
		for x := 0; x < term.width; {
			cell := term.emulator.CellAt(x, y)
			has := func(attribute uint8, then, otherwise string) string {
				return map[bool]string{true: then, false: otherwise}[cell.Style.Attrs&attribute != 0]
			}
			front, back := cmp.Or(css(cell.Style.Fg), css(ink)), cmp.Or(css(cell.Style.Bg), css(paper))
			front, back = has(uv.AttrReverse, back, front), has(uv.AttrReverse, front, back)
			fmt.Fprintf(&page, `<span style="grid-column:span %d;height:18px;color:color-mix(in srgb,%s %s,%s);background:%[4]s;font-weight:%s">%s</span>`,
				max(cell.Width, 1), front, has(uv.AttrFaint, "60%", "100%"), back, has(uv.AttrBold, "700", "400"), html.EscapeString(cell.Content))
			x += max(cell.Width, 1)
		}
	}
	return page.String() + "</div>"
}
