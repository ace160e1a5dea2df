package view

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"reeve/host/cli/term"
	"reeve/schema/api"
)

// screenful is how many lines may be shown before their start is likely out of sight.
const screenful = 18

// ShortID returns a short name for a request. It is a digest, since any start of
// a gate's id also fits the run's next gate, which a late answer must not pass.
func ShortID(requestID string) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(requestID)))
}

// Asker says who asks, where that is not the agent that the person is talking to.
func Asker(request api.Request, session api.Session) string {
	return Details(request.TaskID, When(session.ParentID != "", "sub-agent "+session.Agent))
}

// Replies returns the words that answer a request. Questions take others besides.
func Replies(request api.Request) []string {
	switch request.Kind {
	case api.RequestPermission:
		if scope := request.PermissionContext; scope == nil || len(scope.Always) == 0 {
			return []string{api.ReplyOnce, api.ReplyReject}
		}
		return []string{api.ReplyOnce, api.ReplyAlways, api.ReplyReject}
	case api.RequestPlanReview:
		words := []string{api.ActionApply, api.ActionAccept, api.ActionEdit, api.ActionReject, api.ActionClose}
		if request.Review.Phase != api.PhaseImplement {
			return words[1:]
		}
		return words
	case api.RequestGate:
		return []string{"approve", "reject"}
	default:
		return nil
	}
}

// Inbox shows a row for each request.
func Inbox(p *term.Printer, requests []api.Request, now time.Time) {
	width := 0
	for _, request := range requests {
		width = max(width, len(KindName(request.Kind)))
	}
	for _, request := range requests {
		p.Clip(term.Cyan.Of(ShortID(request.ID)), term.Plain.Of("  "+term.Pad(KindName(request.Kind), width)),
			term.Dim.Of("  "+term.Pad(Age(request.CreatedAt, now), len("just now"))+"  "),
			term.Bold.Of(When(request.TaskID != "", request.TaskID+"  ")), term.Plain.Of(Excerpt(request.Title, maxToolChars)))
	}
}

// KindName is one word for a kind of request.
func KindName(kind api.RequestKind) string { return strings.TrimSuffix(string(kind), "_review") }

// Request shows all that a person needs to decide, but for an agent's questions,
// which AgentQuestion shows one by one.
func Request(p *term.Printer, request api.Request, from string) {
	switch request.Kind {
	case api.RequestPermission:
		permission(p, request, from)
	case api.RequestPlanReview:
		p.Heading(request.Title, aside(from, When(request.Review.Phase != api.PhaseImplement, "planning only")))
		p.Line()
		p.Block(2, term.Plain.Of(request.Review.Markdown))
	case api.RequestQuestion:
		p.Heading("The agent asks", aside(from))
	default:
		gate(p, request.Title, from, request.Detail)
	}
}

// WholeRequest is Request with every question.
func WholeRequest(p *term.Printer, request api.Request) {
	Request(p, request, request.TaskID)
	for i := range request.Questions {
		AgentQuestion(p, request.Questions, i)
	}
}

func gate(p *term.Printer, title, from, prompt string) {
	p.Heading(title, aside(from))
	if prompt != title {
		p.Block(2, term.Plain.Of(prompt))
	}
}

func permission(p *term.Printer, request api.Request, from string) {
	scope := cmp.Or(request.PermissionContext, new(api.PermissionContext))
	title := request.Title
	if scope.Permission == "bash" {
		title = "Run a command" // which is about to be shown whole
	}
	p.Heading(Excerpt(title, maxToolChars), aside(from))
	Quote(p, request.Detail, scope.Permission != "bash" && strings.HasPrefix(request.Detail, "--- "))
	if lines := strings.Count(request.Detail, "\n") + 1; lines > screenful || len(request.Detail) > screenful*80 {
		p.Line(term.Yellow.Of(fmt.Sprintf("  That is %s, %s in all.", Count(lines, "line"), Count(len(request.Detail), "byte"))))
	}
	if _, why, ok := strings.Cut(request.Reason, ": "); ok { // without the name of the policy's step
		p.Line()
		p.Block(2, term.Dim.Of("Why: "+why))
	}
	const always = "For the rest of this session, always would allow "
	if slices.Equal(scope.Always, []string{"*"}) {
		p.Line()
		p.Block(2, term.Dim.Of(always+"any such "+Words(scope.Permission)+"."))
	} else if len(scope.Always) > 0 {
		p.Line()
		p.Block(2, term.Dim.Of(always+"("+Words(scope.Permission)+"):"))
		Quote(p, strings.Join(scope.Always, "\n"), false)
	}
}

// Quote shows text exactly, in the colours of a diff if it is one.
func Quote(p *term.Printer, text string, isDiff bool) {
	inHunk := false
	for line := range strings.Lines(text) {
		style := term.Plain
		switch {
		case !isDiff:
		case line[0] == '@' || inHunk:
			style, inHunk = HunkStyle(line), true
		default:
			style = term.Dim
		}
		p.Verbatim(2, style.Of(strings.TrimSuffix(line, "\n")))
	}
}

var hunkStyles = map[byte]term.Style{'@': term.Dim, '+': term.Green, '-': term.Red}

// HunkStyle returns the colour of a line of a hunk, which is never empty.
func HunkStyle(line string) term.Style { return hunkStyles[line[0]] }

// Edits shows what a person has changed in a plan.
func Edits(p *term.Printer, before, after string) {
	if before == after {
		p.Line(term.Dim.Of("The plan is unchanged."))
		return
	}
	p.Heading("Your edits")
	Quote(p, udiff.Unified("proposed", "yours", before, after), true)
}

// Numbered reports whether a question's options may be picked by their places.
// They may not if a label is a number itself.
func Numbered(question api.QuestionItem) bool {
	return !slices.ContainsFunc(question.Options, func(option api.QuestionOption) bool {
		_, err := strconv.Atoi(strings.TrimSpace(option.Label))
		return err == nil
	})
}

// AgentQuestion shows one of a request's questions, with its options.
func AgentQuestion(p *term.Printer, questions []api.QuestionItem, i int) {
	question := questions[i]
	if len(questions) > 1 {
		p.Line()
		p.Line("  ", term.Dim.Of(Details(fmt.Sprintf("%d of %d", i+1, len(questions)), question.Header)))
	}
	p.Block(2, term.Plain.Of(question.Question))
	rows := make([][]term.Span, len(question.Options))
	for n, option := range question.Options {
		mark := markAhead
		if Numbered(question) {
			mark = term.Cyan.Of(strconv.Itoa(n + 1))
		}
		rows[n] = []term.Span{mark, term.Plain.Of(option.Label), term.Dim.Of(option.Description)}
	}
	p.Table(4, rows)
}

// HowToPick says what a question takes for an answer.
func HowToPick(question api.QuestionItem) string {
	how := "An option"
	switch {
	case len(question.Options) == 0:
		return "Your answer"
	case question.Multiple && Numbered(question):
		how = "Numbers, with commas"
	case question.Multiple:
		how = "Options, with commas"
	case Numbered(question):
		how = "A number"
	}
	return how + When(question.Custom, ", or your own words")
}

// ToAnswer shows the commands that answer requests.
func ToAnswer(p *term.Printer, requests []api.Request) {
	if len(requests) == 0 {
		return
	}
	p.Heading("To answer")
	for _, request := range requests[:min(len(requests), maxHinted)] {
		replies := Replies(request)
		if request.Kind == api.RequestQuestion {
			replies = []string{strings.TrimSpace(strings.Repeat(`"..." `, len(request.Questions))), "--dismiss"}
		}
		for _, reply := range replies {
			if reply == api.ActionEdit {
				reply += ` -m "..."`
			}
			p.Line("  ", term.Cyan.Of("reeve answer "+ShortID(request.ID)+" "+reply))
		}
	}
	if more := len(requests) - maxHinted; more > 0 {
		p.Line(term.Dim.Of("  and " + Count(more, "more request") + " in `reeve inbox`"))
	}
}
