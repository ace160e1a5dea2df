// Package tui is the terminal view: six panels on one project, kept current by
// the daemon's event stream. It is a plain client of the API. It shows the text
// of models and tools and never obeys it, and what a frame costs to draw depends
// on the size of the screen, not on that of a run or a transcript.
//
// A panel owns its data and draws itself. The model routes frames and keys to
// the panels and to the sheets that can cover them, and every key is a row of
// the table in keys.go.
package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"reeve/host/cli/term"
	"reeve/host/tui/tmuxenv"
	"reeve/sdk/client"
)

// Lip Gloss, being imported, has been initialised by now.
func init() { tmuxenv.Restore() }

// ErrNoProject is the error of Options.Connect while the folder is not a project.
var ErrNoProject = errors.New("the folder is not a project")

// Options says what to show.
type Options struct {
	// Directory is the project's folder, and RunID the run to begin at, if any.
	Directory, RunID string
	// Env is the environment of the checks of a merge.
	Env map[string]string
	// Connect returns a client of the project. It is called again whenever the event stream ends.
	Connect func(context.Context) (*client.Client, error)
	// Register makes the folder a project, when the person asks for that.
	Register func(context.Context) error
	// Note is given what the person should still know once the screen is gone.
	Note func(string)
}

// Run takes the terminal until the person quits.
func Run(ctx context.Context, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var settings []tea.ProgramOption
	if os.Getenv("NO_COLOR") != "" { // the library would heed only a value that reads as true
		settings = append(settings, tea.WithColorProfile(colorprofile.ASCII))
	}
	m := newModel(ctx, options)
	go listen(ctx, options.Connect, m.news, m.registered)
	_, err := tea.NewProgram(m, settings...).Run()
	for _, form := range m.inbox.forms {
		if kept := form.draft.Close(false); kept != "" {
			options.Note(kept)
		}
	}
	if err != nil && !errors.Is(err, tea.ErrInterrupted) {
		return fmt.Errorf("show the view: %w", err)
	}
	return nil
}

// noticeTime is how long the news of a success stays.
const noticeTime = 4 * time.Second

// model is the whole view. Only Bubble Tea's loop touches it: other goroutines
// hand it a step.
type model struct {
	ctx       context.Context
	directory string
	news      chan news
	// registered wakes the listener, which rests while the folder is not a project.
	registered chan struct{}
	register   func(context.Context) error
	// client is nil until the first connection, and offline is why there is none now.
	client  *client.Client
	offline error

	runs       *runsPanel
	tasks      *tasksPanel
	inbox      *inboxPanel
	transcript *transcriptPanel
	ledger     *ledgerPanel
	memory     *memoryPanel

	diff     *diffSheet
	merge    *mergeSheet
	help     *helpSheet
	landings *landings

	look          look
	width, height int
	focus         panel
	zoomed        bool
	sheets        []pane  // those that are open, the last in front
	prompt        *prompt // if it is open
	// unsent has what was typed at a prompt and not delivered, by the prompt's subject.
	unsent map[string]string

	notice   string
	noticeAt time.Time
	failure  error // shown until the next key

	actions []action
	// commands is the work that the current update has asked for.
	commands []tea.Cmd
}

// step is a message that says itself what it does to the model.
type step func()

func newModel(ctx context.Context, options Options) *model {
	m := &model{ctx: ctx, directory: options.Directory, news: make(chan news, maxBatch), unsent: map[string]string{}, look: newLook()}
	m.registered, m.register = make(chan struct{}, 1), options.Register
	m.runs, m.tasks, m.inbox = newRunsPanel(m), newTasksPanel(m), newInboxPanel(m)
	m.transcript, m.ledger, m.memory = newTranscriptPanel(m), newLedgerPanel(m), newMemoryPanel(m)
	m.diff, m.help, m.landings = newDiffSheet(m), &helpSheet{sheet{m: m}}, newLandings(m)
	m.merge = &mergeSheet{sheet: sheet{m: m}, env: options.Env, tries: map[string]*try{}}
	m.focus, m.actions = m.runs, m.actionTable()
	if options.RunID != "" {
		m.focus, m.runs.chosen = m.tasks, true
		m.openRun(options.RunID)
	}
	return m
}

// panels lists them in the order of their numbers.
func (m *model) panels() []panel {
	return []panel{m.runs, m.tasks, m.inbox, m.transcript, m.ledger, m.memory}
}

// runPanels lists those that are about the run in view.
func (m *model) runPanels() []pane { return []pane{m.runs, m.tasks, m.transcript, m.ledger} }

func (m *model) hear(f frame) {
	for _, p := range m.panels() {
		p.hear(f)
	}
	for _, s := range m.sheets {
		s.hear(f)
	}
	m.landings.hear(f)
}

// openRun turns the panels that show one run to another, or to none.
func (m *model) openRun(id string) {
	if id != m.tasks.runID {
		m.sheets = slices.DeleteFunc(m.sheets, func(s pane) bool { return s != m.help })
		m.tasks.open(id)
		m.ledger.open(id)
		m.transcript.openRun()
		m.reread(&m.landings.feed)
	}
}

func (m *model) Init() tea.Cmd {
	m.awaitNews()
	m.tick()
	m.start(tea.RequestBackgroundColor)
	return m.takeCommands()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	before := m.front()
	switch msg := msg.(type) {
	case step:
		msg()
	case tea.KeyPressMsg:
		m.press(msg)
	case tea.PasteMsg:
		if m.prompt != nil {
			m.prompt.insert(msg.Content)
		}
	case tea.FocusMsg: // the person may be back from their editor
		m.ledger.compareWorkspace()
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	default:
		m.look.learn(msg)
	}
	if m.front() == m.ledger && before != m.ledger {
		m.ledger.compareWorkspace()
	}
	m.merge.guard.watch(m, m.merge.inView())
	m.inbox.guard.watch(m, m.inbox.inView())
	m.memory.guard.watch(m, m.memory.inView())
	return m, m.takeCommands()
}

func (m *model) start(command tea.Cmd) { m.commands = append(m.commands, command) }

func (m *model) takeCommands() tea.Cmd {
	commands := m.commands
	m.commands = nil
	return tea.Batch(commands...)
}

func (m *model) after(wait time.Duration, then step) {
	m.start(tea.Tick(wait, func(time.Time) tea.Msg { return then }))
}

// tick redraws the clocks.
func (m *model) tick() {
	if time.Since(m.noticeAt) > noticeTime {
		m.notice = ""
	}
	m.after(time.Second, m.tick)
}

func (m *model) say(notice string) { m.notice, m.noticeAt = notice, time.Now() }

// span is text in one of the command line's styles.
type span = term.Span
