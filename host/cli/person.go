package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/muesli/cancelreader"

	"reeve/host/cli/term"
)

// errLeft says that the person has put a question off, by saying so or with Ctrl-D.
var errLeft = errors.New("left waiting")

// person is whoever sits at the terminal. It is nil when there is no terminal.
type person struct {
	input *os.File
	log   *term.Printer
	// editing is true while their editor has the terminal, and so their Ctrl-C.
	editing atomic.Bool
}

// findPerson looks at standard input or, if a file came from there, at the
// process's terminal.
func (a *app) findPerson(stdinUsed bool) *person {
	input := os.Stdin
	if stdinUsed {
		tty, err := os.Open("/dev/tty")
		if err != nil {
			return nil
		}
		input = tty
	}
	if !term.IsTerminal(input) {
		return nil
	}
	return &person{input: input, log: a.log}
}

// ask shows a question and returns the answer, trimmed. What was typed before it
// appeared is dropped. If ctx ends first the error is ctx's; if the input does, errLeft.
func (p *person) ask(ctx context.Context, question, choices string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	keys, err := cancelreader.NewReader(p.input)
	if err != nil {
		return "", fmt.Errorf("read from the terminal: %w", err)
	}
	defer keys.Close()
	defer context.AfterFunc(ctx, func() { keys.Cancel() })()

	term.DiscardInput(p.input)
	p.log.Prompt(term.Bold.Of(question), " ", choices, " ")
	text, err := bufio.NewReader(keys).ReadString('\n')
	if err != nil {
		term.DiscardInput(p.input) // half an answer must not reach the shell
		p.log.Line()
		return "", cmp.Or(ctx.Err(), errLeft)
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")), nil
}

func (p *person) confirm(ctx context.Context, question string) bool {
	answer, _ := p.ask(ctx, question, "[y/N]") // no answer is no
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// edit gives the terminal to the person's editor until it ends.
func (p *person) edit(editor *exec.Cmd) error {
	editor.Stdin, editor.Stdout, editor.Stderr = p.input, os.Stderr, os.Stderr
	p.editing.Store(true)
	defer p.editing.Store(false)
	return editor.Run()
}
