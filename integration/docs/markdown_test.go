// Package docs_test holds the manual to its word. It reads the Markdown itself, types each
// command into a real shell, and gives the real binary each plan and config that is shown.
// What cannot be run here is listed, with the reason, in unrun_test.go.
package docs_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"reeve/integration/harness"
)

const checkout = "../.."

// A piece is a code block, a code span or the target of a link.
type piece struct {
	page    string // from the checkout's root
	line    int
	section string // "page#anchor", of the nearest heading above
	text    string
	// language is a block's.
	language string
	// column is the title of a table's first column, for a span in that column.
	column string
}

func (p piece) String() string { return fmt.Sprintf("%s:%d", p.page, p.line) }

// manual is every Markdown file of the checkout, in order.
type manual struct {
	blocks, spans, links []piece
	sections             map[string]bool
}

var readOnce = sync.OnceValues(func() (*manual, error) {
	m, files := &manual{sections: map[string]bool{}}, os.DirFS(checkout)
	return m, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && foreign.MatchString(entry.Name()):
			return fs.SkipDir
		case filepath.Ext(path) != ".md":
			return nil
		}
		source, err := fs.ReadFile(files, path)
		if err != nil {
			return err
		}
		return m.add(path, source)
	})
})

var foreign = regexp.MustCompile(`^(\..*|node_modules|vendor|testdata|dist)$`)

func readManual(t *testing.T) *manual {
	t.Helper()
	m, err := readOnce()
	harness.Must(t, err)
	if len(m.blocks) == 0 || len(m.spans) == 0 || len(m.links) == 0 {
		t.Fatal("the manual was not found")
	}
	return m
}

func (m *manual) add(page string, source []byte) error {
	section, line := page, 1
	at := func(content string) piece { return piece{page: page, line: line, section: section, text: content} }
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	return ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		if node.Pos() >= 0 {
			line = 1 + bytes.Count(source[:node.Pos()], []byte("\n"))
		}
		switch node := node.(type) {
		case *ast.Heading:
			section = page + "#" + anchor(words(node, source))
			m.sections[section] = true
		case *ast.FencedCodeBlock:
			block := at(string(node.Lines().Value(source)))
			block.language = string(node.Language(source))
			m.blocks = append(m.blocks, block)
		case *ast.CodeBlock:
			m.blocks = append(m.blocks, at(string(node.Lines().Value(source))))
		case *ast.CodeSpan:
			span := at(words(node, source))
			span.column = firstColumn(node, source)
			m.spans = append(m.spans, span)
		case *ast.Link:
			m.links = append(m.links, at(string(node.Destination)))
		case *ast.Image:
			m.links = append(m.links, at(string(node.Destination)))
		}
		return ast.WalkContinue, nil
	})
}

// words returns the text of a node, on one line and without markup.
func words(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(words(child, source))
	}
	return all.String()
}

func firstColumn(span ast.Node, source []byte) string {
	cell := span.Parent()
	if cell.Kind() != tables.KindTableCell || cell.PreviousSibling() != nil || cell.Parent().Kind() != tables.KindTableRow {
		return ""
	}
	header := cell.Parent().Parent().FirstChild()
	return words(header.FirstChild(), source)
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchor names a heading as GitHub does.
func anchor(heading string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

// source returns the absolute path of something in the checkout.
func source(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join(checkout, path))
	harness.Must(t, err)
	return path
}

func readSource(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(source(t, path))
	harness.Must(t, err)
	return string(data)
}
