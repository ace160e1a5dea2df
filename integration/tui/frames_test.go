package tui_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"reeve/integration/harness"
	"reeve/schema/api"
)

var update = flag.Bool("update", false, "rewrite the frames in testdata")

// masks hide what differs between two runs of a test. Each match keeps its width.
var masks = map[string]*regexp.Regexp{
	"m:ss":     regexp.MustCompile(`\d:\d\d`),
	"TIME":     regexp.MustCompile(`\b[\d.]+m?s {2,}`),
	"":         regexp.MustCompile(`That request was closed elsewhere`), // it fades
	"RECEIPT":  regexp.MustCompile(`wf_receipt_\w+`),
	"just now": regexp.MustCompile(`  \dm ago`),
}

func masked(screen string) string {
	for mask, pattern := range masks {
		screen = pattern.ReplaceAllStringFunc(screen, func(match string) string { return fmt.Sprintf("%-*s", utf8.RuneCountInString(match), mask) })
	}
	return screen + "\n"
}

// settle waits until nothing but the clocks has changed for a while. It is only
// for recording a frame, where there is nothing yet to wait for.
func (term *terminal) settle() {
	for before := ""; before != masked(term.screen()); time.Sleep(700 * time.Millisecond) {
		before = masked(term.screen())
	}
}

func (term *terminal) matches(name string) {
	term.t.Helper()
	path := filepath.Join("testdata", fmt.Sprintf("%s.%dx%d.txt", name, term.width, term.height))
	if *update {
		term.settle()
		harness.Must(term.t, os.WriteFile(path, []byte(masked(term.screen())), 0o644))
	}
	want, err := os.ReadFile(path)
	harness.Must(term.t, err)
	term.until(path+":\n"+string(want), func(screen string) bool { return masked(screen) == string(want) })
}

// Each request is decided over REST, so the frame after it is also the one before the next.
func TestFrames(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	terminals := []*terminal{open(t, s.Reeve, small), open(t, s.Reeve, large)}
	frame := func(name, keys, sign string) {
		t.Helper()
		for _, term := range terminals {
			term.press(keys)
		}
		for _, term := range terminals {
			term.see(sign).matches(name)
		}
	}
	frame("1-working", "", "routed")
	s.surveying.Release()
	frame("2-question", "3", "enter choose")
	s.decide()
	frame("3-plan-after-question", "", "a accept")
	s.decide()
	frame("4-gate-after-plan", "", "y approve")
	s.decide()
	frame("5-permission-after-gate", "", "y allow")
	s.decide()
	s.Wait(s.runID).Want(api.Completed)
	frame("6-receipt-after-permission", "", "Receipt")
	s.consult()
	frame("7-memory", "6", "y apply")
	frame("8-help", "?", "Anywhere")
	for _, term := range terminals {
		term.press(escape).lose("Anywhere").quit()
		term.until("the shell's screen again", func(string) bool { return strings.Contains(term.raw(), "\x1b[?1049l") })
	}
}
