package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/schema/strict"
)

const (
	// blockBytes is about how much of a patch is laid out at once, and maxLineChars the most of one line.
	blockBytes, maxLineChars = 1 << 10, 4000
	// maxDrawnBlocks is how many blocks are kept once they are laid out.
	maxDrawnBlocks = 1000
)

// patch is a diff cut into small blocks. That is done away from the loop, which lays out only those in view.
type patch struct {
	blocks  []func(*term.Printer)
	summary string
	// starts has the first block of each file's lines, and names the file.
	starts []int
	names  []string

	drawn map[int]*drawn
}

// newPatch puts all that is missing first, then all lists of files, so that a long patch hides neither.
func newPatch(diff api.Diff) *patch {
	p := &patch{drawn: map[int]*drawn{}}
	for _, part := range diff.Parts {
		if err := view.DiffLack(part); err != nil {
			p.addNote(term.Red.Of("✗ "), err.Error())
		}
		for _, note := range view.DiffNotes(part, true) {
			p.addNote(term.Yellow.Of("! "), note)
		}
	}
	var files, added, removed int
	for _, part := range diff.Parts {
		p.addList(part)
		for _, file := range part.Files {
			files, added, removed = files+1, added+file.Added, removed+file.Removed
		}
	}
	p.summary = view.When(files > 0, fmt.Sprintf("%s +%d -%d", view.Count(files, "file"), added, removed))
	for _, part := range diff.Parts {
		for text := range view.Patches(part) {
			p.addFile(text, part.TaskID)
		}
	}
	return p
}

func (p *patch) add(block func(*term.Printer)) { p.blocks = append(p.blocks, block) }

func (p *patch) addNote(mark span, text string) {
	p.add(func(out *term.Printer) { out.Hang([]span{mark}, mark.Style.Of(text)) })
}

func (p *patch) addList(part api.DiffPart) {
	if len(part.Files) == 0 {
		return
	}
	p.add(func(out *term.Printer) { view.DiffHeading(out, part) })
	var widths [3]int // of the cells before the path
	for _, file := range part.Files {
		row := view.DiffRow(file)
		for i := range widths {
			widths[i] = max(widths[i], len(row[i].Text))
		}
		p.add(func(out *term.Printer) {
			lead := []span{term.Plain.Of("  ")}
			for i, width := range widths {
				lead = append(lead, row[i].Style.Of(term.Pad(row[i].Text, width+2)))
			}
			out.Hang(lead, row[len(widths)], term.Yellow.Of(view.When(file.Withheld, "  withheld")))
		})
	}
}

func (p *patch) addFile(text, taskID string) {
	header, hunks := text, ""
	if i := strings.Index(text, "\n@@"); i >= 0 {
		header, hunks = text[:i], text[i+1:]
	}
	lines := strings.Split(header, "\n")
	name := pathOf(lines[0])
	// What is left says that the file is new or deleted, or has another mode.
	facts := slices.DeleteFunc(lines[1:], func(line string) bool {
		first, _, _ := strings.Cut(line, " ")
		return first == "index" || first == "---" || first == "+++"
	})
	p.starts, p.names = append(p.starts, len(p.blocks)), append(p.names, name)
	p.add(func(out *term.Printer) {
		out.Line()
		out.Hang(nil, accent.Of(name), term.Dim.Of("  "+view.Details(view.When(taskID != "", "of "+taskID), view.Details(facts...), view.When(hunks == "", "no lines to show"))))
	})
	for rest := hunks; rest != ""; {
		end := min(blockBytes, len(rest))
		toBreak, _, _ := strings.Cut(rest[end:], "\n")
		end = min(end+len(toBreak)+1, len(rest))
		block := rest[:end]
		p.add(func(out *term.Printer) { printHunk(out, block) })
		rest = rest[end:]
	}
}

// pathOf takes "a/PATH b/PATH", in which each half may be quoted.
func pathOf(both string) string {
	path := both[:len(both)/2]
	if unquoted, err := strconv.Unquote(path); err == nil {
		path = unquoted
	}
	return strings.TrimPrefix(path, "a/")
}

func printHunk(out *term.Printer, text string) {
	for line := range strings.Lines(text) {
		style, line := view.HunkStyle(line), strings.TrimSuffix(line, "\n")
		start := strict.Prefix(line, maxLineChars)
		if out.Verbatim(0, style.Of(start)); start != line {
			out.Hang(nil, term.Yellow.Of("… and "+humanize.IBytes(uint64(len(line)-len(start)))+" more of this line, which reeve diff prints"))
		}
	}
}

func (p *patch) document(l *look, width int) document {
	return document{len(p.blocks), func(i int) []string {
		if p.drawn[i] == nil {
			if len(p.drawn) == maxDrawnBlocks {
				clear(p.drawn)
			}
			p.drawn[i] = new(drawn)
		}
		rows := p.drawn[i].at(width, func() []string { return l.print(width, p.blocks[i]) })
		if i == 0 {
			return unheaded(rows)
		}
		return rows
	}}
}
