package tui_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func TestWithoutATerminalThereIsNoView(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	harness.Contains(t, h.CLI().Want(0).Stdout, "Usage:", "watch")
	harness.Contains(t, h.CLI("watch").Want(2).Stderr, "needs a terminal")
}

func TestOtherCommandsAskTheTerminalNothing(t *testing.T) {
	t.Parallel()
	version := small
	version.args = []string{"version"}
	term := open(t, harness.New(t), version).see("reeve ")
	term.child.Wait().Want(0)
	harness.Lacks(t, term.raw(), "\x1b")
}

func TestOtherCommandsAskTmuxNothingAndChildrenStillFindIt(t *testing.T) {
	t.Parallel()
	h, tools := harness.Start(t), t.TempDir()
	harness.Must(t, os.WriteFile(tools+"/tmux", []byte("#!/bin/sh\necho tmux was asked >/dev/tty\n"), 0o755))
	inTmux := small
	inTmux.env = []string{"TERM=tmux-256color", "TMUX=outer", "PATH=" + tools + ":" + os.Getenv("PATH")}
	inTmux.args = []string{"version"}
	harness.Lacks(t, open(t, h, inTmux).see("reeve ").raw(), "tmux was asked")

	work(h, "plan", mockmodel.Use("plan_review", M{"markdown": "# Idea"}))
	inTmux.args, inTmux.env = nil, append(inTmux.env, `VISUAL=echo "within $TMUX" >>`)
	open(t, h, inTmux).press("3").see("e edit").press("e").see("+within outer")
}

func TestANewFolderFillsAsWorkBeginsAndOutlivesACrash(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	term := open(t, h, small).see("This folder is not a project yet", "enter add this folder")
	harness.Equal(t, h.CLI("project", "list").Want(0).Stdout, "")
	term.press(enter).see("No runs yet", "Nothing waits for you", "● live")

	hold := mockmodel.NewHold()
	plan := harness.Plan(harness.Agent("job", h.Model.Script(done.After(hold)).Marker))
	h.CLI("run", h.WriteFile(h.Root+"/plan.json", harness.JSON(t, plan)), "--yes", "--detach").Want(0)
	harness.Await(t, hold.Arrived)
	term.see("▸ job")
	for _, process := range h.Processes() {
		if strings.Contains(process.Command, " serve") && !strings.Contains(process.Command, "plugin") {
			process.Signal(syscall.SIGKILL)
		}
	}
	harness.Await(t, hold.Arrived) // only the view can have started another daemon
	hold.Release()
	term.see("All done.", "✓ job", "● live").quit()
}

func TestARestartLosesNothing(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, asks)
	_, run := work(h, "build", mockmodel.Bash("touch made"))
	term := open(t, h, small).see("touch made").press("6", enter, "half a thought")
	h.Terminate()
	term.see("reconnecting", "half a thought").press(enter).see("the daemon did not answer")
	h.Serve()
	h.AwaitRequest()
	term.see("● live").press(enter).see("half a thought").press(escape, "3").see("y allow")
	h.Permit(h.AwaitRequest().ID, api.ReplyOnce).OK()
	term.see("All done.", "Nothing waits for you")
	h.Wait(run).Want(api.Completed)
}

func TestAReplyShowsAsItArrives(t *testing.T) {
	t.Parallel()
	pieces := make(chan string)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for piece := range pieces {
			fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":%q}}]}\n\n", piece)
			w.(http.Flusher).Flush()
		}
		fmt.Fprint(w, "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(provider.Close)
	h := harness.Start(t, harness.Config("providers: {mock: {base_url: '"+provider.URL+"'}}"))
	h.StartRun(harness.Plan(harness.Agent("job", "Tell a story")))
	term := open(t, h, small)
	func() {
		defer close(pieces)
		term.see("Prompt of")
		pieces <- "Once upon a time "
		term.see("Once upon")
		pieces <- strings.Repeat("and then\n", 60) + "the middle came.\n\n"
		term.see("the middle came").press("4g").see("Once upon", "more below")
		pieces <- "The end."
	}()
	harness.Lacks(t, term.see("✓ job", "Once upon").screen(), "The end.")
	harness.Equal(t, strings.Count(term.press("G").see("The end.").screen(), "The end."), 1)
}

func TestNarrowScreensStackAndNoSizeBreaks(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, asks)
	work(h, "build", mockmodel.Bash("touch 文件"))
	term := open(t, h, setup{width: 69, height: 40}).see("touch 文件")
	stacked := regexp.MustCompile(`(?s)\n.. 1 Runs.*\n.. 2 Tasks.*\n.. 3 Inbox.*\n.. 4 Transcript.*\n.. 5 Ledger.*\n.. 6 Memory`)
	term.until("six panels in a column", stacked.MatchString)
	term.resize(70, 40)
	term.until("two columns", regexp.MustCompile(`1 Runs.*3 Inbox`).MatchString)
	for _, size := range [][2]int{{1, 1}, {5, 2}, {6, 3}, {200, 1}, {9, 30}, {20, 13}, {30, 5}, {70, 14}, {40, 16}} {
		term.resize(size[0], size[1])
		written := len(term.raw())
		term.press("1j2j3jG4kg5G6", enter, "x", escape, "?G?zz")
		term.until("a new frame", func(string) bool { return size[0] < 5 || len(term.raw()) > written })
	}
	term.resize(100, 30)
	term.press("3z").see("touch 文件", "z unzoom").lose("1 Runs").quit()
}

func TestWithoutColourSelectionAndStateStillShow(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	h.Run(harness.Plan(harness.Check("good", "true"), harness.Check("bad", "false", "good")))
	colour := regexp.MustCompile(`\x1b\[(\d*;)*(3[0-8]|4[0-8]|9[0-7])(;\d+)*m`)
	plain := small
	plain.env = []string{"NO_COLOR=please"}
	term := open(t, h, plain).see("▌✗ bad").press("2", up).see("┏━ 2 Tasks", "▌✓ good", "failed")
	harness.Equal(t, colour.FindString(term.raw()), "")
	harness.Equal(t, colour.MatchString(open(t, h, small).see("▌✗ bad").raw()), true)
}

func TestTheSelectionIsAShadeOfTheBackground(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	h.Run(harness.Plan(harness.Check("good", "true")))
	for _, light := range []bool{false, true} {
		term := open(t, h, setup{width: 100, height: 30, light: light})
		term.until("a lit row", func(string) bool {
			term.mu.Lock()
			defer term.mu.Unlock()
			lit := term.emulator.CellAt(5, 2).Style.Bg
			if lit == nil {
				return false
			}
			red, _, _, _ := lit.RGBA()
			return light == (red > 0x8000)
		})
	}
}

func TestHostileTextStaysTextAndWideTextKeepsItsColumns(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b]0;owned\a\x1b[2J\u202eevil\u009b"
	const shown = `\x1b]0;owned\a\x1b[2J\u202eevil\u009b`
	h := harness.Start(t, asks, harness.Files{"notes": "file " + hostile})
	read := mockmodel.Use("read", M{"filePath": "notes"})
	read.Text = "said " + hostile + "\n" + strings.Repeat("漢字", 70)
	script := h.Model.Script(read, write("out", "wrote "+hostile))
	h.StartRun(harness.Plan(harness.Agent("job", "asked "+hostile+script.Marker).With("title", "題\u202e名")).With("name", strings.Repeat("走れ", 30)))
	term := open(t, h, large).see("said "+shown, "file "+shown, "wrote "+shown, `題\u202e名`, "…  needs input")
	term.press("4og").see("asked " + shown)
	term.press("6", enter, "\x1b[200~pasted\u202e\x1b[201~").see(`pasted\u202e`, "esc cancel")
	harness.Lacks(t, term.raw(), "\x1b]0;owned", "\u202e", "\u009b")
	term.mu.Lock()
	defer term.mu.Unlock()
	for y := 1; y < large.height-1; y++ {
		harness.Contains(t, "╮│╯┓┃┛", term.emulator.CellAt(large.width-1, y).Content)
	}
}
