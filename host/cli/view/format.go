// Package view lays out plans, events and receipts for a person to read. It
// only draws what it is given, and asks the daemon nothing.
package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"reeve/host/cli/term"
	"reeve/schema/api"
	"reeve/schema/strict"
)

// The marks that lead a line. Each differs in shape, so colour is never needed.
var (
	markGood    = term.Green.Of("✓")
	markBad     = term.Red.Of("✗")
	markBegun   = term.Cyan.Of("▸")
	markAgain   = term.Yellow.Of("↻")
	markWaiting = term.Yellow.Of("?")
	markAhead   = term.Dim.Of("·")
	markIdle    = term.Dim.Of("–")
)

// StateLook returns the mark and the colour of a run, a phase or a task.
func StateLook(state api.State) term.Span {
	switch state {
	case api.Completed:
		return markGood
	case api.Failed:
		return markBad
	case api.Working, api.Verifying:
		return markBegun
	case api.NeedsInput, api.Blocked, api.Paused:
		return markWaiting
	case api.Pending, api.Queued:
		return markAhead
	default:
		return markIdle
	}
}

// StateName returns a state in words and in its colour.
func StateName(state api.State) term.Span { return StateLook(state).Style.Of(Words(state)) }

// bullet is the lead of an indented line with a mark.
func bullet(indent int, mark term.Span) []term.Span {
	return []term.Span{term.Plain.Of(strings.Repeat(" ", indent)), mark, term.Plain.Of(" ")}
}

// Age shows how long before now a time was, in one unit: 5m ago.
func Age(ms int64, now time.Time) string {
	const day = 24 * time.Hour
	switch d := now.Sub(time.UnixMilli(ms)); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", d/day)
	}
}

// Excerpt returns the start of text's first line, for a row of a table.
func Excerpt(text string, runes int) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if short := strict.Prefix(first, runes); short != first || rest != "" {
		return short + "…"
	}
	return first
}

// Duration shows milliseconds as precisely as a reader cares: 12ms, 3.4s, 2m5s.
func Duration(ms int64) string {
	d := time.Duration(max(ms, 0)) * time.Millisecond
	switch {
	case d >= time.Minute:
		d = d.Round(time.Second)
	case d >= time.Second:
		d = d.Round(100 * time.Millisecond)
	case d == 0:
		return "0ms"
	}
	return d.String()
}

// Clock shows milliseconds as a stopwatch does.
func Clock(ms int64) string {
	seconds := max(ms, 0) / 1000
	if seconds < 3600 {
		return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}

// Dollars shows a cost, a small one more exactly.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.1 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

func usage(u api.Usage) string {
	tokens := fmt.Sprintf("%s tokens in, %s out", humanize.Comma(u.InputTokens), humanize.Comma(u.OutputTokens))
	if u.Cost == nil {
		return Details(tokens, "cost unknown")
	}
	return Details(tokens, Dollars(*u.Cost))
}

// Count shows a number of things: 1 task, 2 tasks.
func Count(n int, noun string) string { return english.Plural(n, noun, "") }

// Details joins the parts that are not empty.
func Details(parts ...string) string {
	var said []string
	for _, part := range parts {
		if part != "" {
			said = append(said, part)
		}
	}
	return strings.Join(said, " · ")
}

// Words shows an identifier such as needs_input as prose.
func Words[S ~string](identifier S) string { return strings.ReplaceAll(string(identifier), "_", " ") }
