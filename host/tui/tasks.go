package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"reeve/host/cli/term"
	"reeve/host/cli/view"
	"reeve/schema/api"
	"reeve/sdk/client"
)

// tasksPanel shows the phases and tasks of the run in view.
type tasksPanel struct {
	m     *model
	feed  feed
	runID string
	outline
	cursor, top int
	// chosen is set once the person has picked a task. Until then the cursor goes where the work is.
	chosen bool
}

// outline is a run laid out as rows. It is made with each read, away from the loop.
type outline struct {
	run  *api.Run
	rows []taskRow
	// places has each row's index by its id, and sessions those of the tasks.
	places   map[string]int
	sessions map[string]bool
	// busiest is the row that most deserves a look.
	busiest, done, labelWidth int
	inWorktree                bool
}

// taskRow is a task, the heading of a phase, or the audit.
type taskRow struct {
	id    string // empty for a heading
	phase *api.RunPhase
	task  *api.RunTask
}

// auditRow is an id that no task can have.
const auditRow = "(audit)"

// interest ranks a row by how much a person would want to see it.
func (r taskRow) interest() int {
	if r.task == nil {
		return 0
	}
	state := r.task.State
	if r.task.Parked {
		state = api.Working
	}
	rank := 2 * (1 + slices.Index([]api.State{api.Completed, api.Failed, api.Working, api.NeedsInput}, state))
	if r.task.SessionID != "" {
		rank++
	}
	return rank
}

func outlineOf(run api.Run) outline {
	o := outline{run: &run, places: map[string]int{}, sessions: map[string]bool{}}
	families := map[string][]*api.RunTask{} // a task and then its children, by its id
	for i, task := range run.Tasks {
		head := cmp.Or(task.ParentID, task.ID)
		families[head] = append(families[head], &run.Tasks[i])
		o.sessions[task.SessionID], o.labelWidth = true, max(o.labelWidth, term.Width(indented(&task)))
		if task.State == api.Completed {
			o.done++
		}
	}
	add := func(row taskRow) {
		o.places[row.id], o.rows = len(o.rows), append(o.rows, row)
		best := o.rows[o.busiest]
		if best.id == "" || row.interest() > best.interest() || row.interest() == best.interest() && row.task != nil && row.task.State == api.Completed {
			o.busiest = len(o.rows) - 1
		}
	}
	for i := range run.Phases {
		phase := &run.Phases[i]
		if len(run.Phases) > 1 {
			o.rows = append(o.rows, taskRow{phase: phase})
		}
		for _, id := range phase.Tasks {
			for _, task := range families[id] {
				add(taskRow{task.ID, phase, task})
			}
		}
	}
	if run.State == api.Verifying || run.Receipt != nil && run.Receipt.AuditSessionID != "" {
		if add(taskRow{id: auditRow}); run.State == api.Verifying {
			o.busiest = len(o.rows) - 1
		}
	}
	return o
}

// hasWorktree reports whether a run, or any of its tasks, has worked outside the project's folder.
func hasWorktree(run api.Run, project string) bool {
	return !run.Imported && (run.WorkspaceLease != nil || slices.ContainsFunc(run.Tasks, func(task api.RunTask) bool {
		return task.Directory != "" && task.Directory != project
	}))
}

// holds reports whether a row keeps a cursor that goes where the work is: its task works, and no other needs a person.
func (o outline) holds(at int) bool {
	row := o.rows[at]
	return row.task != nil && row.task.State == api.Working && row.interest() >= o.rows[o.busiest].interest()
}

func indented(task *api.RunTask) string { return view.When(task.ParentID != "", "  ") + task.Label }

func newTasksPanel(m *model) *tasksPanel {
	p := &tasksPanel{m: m}
	p.feed.plan = func() job {
		id := p.runID
		if id == "" {
			return nil
		}
		return func(ctx context.Context, c *client.Client) (step, error) {
			run, err := c.GetWorkflow(ctx, id)
			if client.Is(err, api.NotFound) {
				return func() { m.runs.forget(id) }, nil
			}
			o := outlineOf(run)
			o.inWorktree = hasWorktree(run, m.directory)
			return func() { p.take(o) }, err
		}
	}
	return p
}

func (p *tasksPanel) open(runID string) {
	p.runID, p.outline, p.cursor, p.top, p.chosen = runID, outline{}, 0, 0, false
	p.m.reread(&p.feed)
}

func (p *tasksPanel) hear(f frame) {
	usageGrew := f.kind == api.FrameMessageUpdated && p.sessions[f.SessionID] && f.Info.Tokens != nil
	if f.fresh() || usageGrew || f.RunID != "" && f.RunID == p.runID {
		p.m.reread(&p.feed)
	}
}

func (p *tasksPanel) take(o outline) {
	if o.run.ID != p.runID {
		return
	}
	at, still := o.places[p.selected().id]
	if !still || !p.chosen && p.m.focus != p.m.transcript && !o.holds(at) {
		at = o.busiest
	}
	p.outline, p.cursor = o, at
	p.m.runs.include(o.run)
	p.m.ledger.follow(*o.run)
	p.m.transcript.sync()
}

func (p *tasksPanel) selected() taskRow {
	if p.cursor < len(p.rows) {
		return p.rows[p.cursor]
	}
	return taskRow{}
}

func (p *tasksPanel) move(n int) {
	if len(p.rows) == 0 {
		return
	}
	to, onward := clamp(p.cursor+n, len(p.rows)), min(max(n, -1), 1)
	for _, way := range []int{onward, -onward} { // past headings, and back if the list ends in one
		for p.rows[to].id == "" && to != clamp(to+way, len(p.rows)) {
			to += way
		}
	}
	p.cursor, p.chosen = to, true
	p.m.transcript.sync()
}

func (p *tasksPanel) appetite(int) (rows, weight int) { return p.feed.room(len(p.rows) + 1), 4 }

func (p *tasksPanel) draw(width, height int) content {
	c := content{name: "Tasks"}
	if p.run == nil {
		c.rows = p.m.vacant(width, height, &p.feed, p.runID == "" && p.m.runs.loaded, term.Dim.Of("No run to show"))
		return c
	}
	c.about = term.Plain.Of(p.run.Name)
	c.note = stale(&p.feed, term.Dim.Of(view.Details(fmt.Sprintf("%d/%d done", p.done, len(p.run.Tasks)),
		elapsed(p.run.CreatedAt, view.WorkedUntil(*p.run), p.run.State), view.When(tokens(p.run.Usage) != "", tokens(p.run.Usage)+" tok"), cost(p.run.Usage))))
	if height > min(smallest, len(p.rows)) {
		c.rows = []string{p.m.look.item(width, false, false, []span{term.Dim.Of("  TASK")}, cells(width, term.Dim.Of("STATE"), "TIME", "TOK", "COST")...)}
		height--
	}
	p.top = slide(p.top, p.cursor, len(p.rows), height)
	for i := p.top; i < min(p.top+height, len(p.rows)); i++ {
		left, right := p.describe(p.rows[i], width)
		c.rows = append(c.rows, p.m.look.item(width, i == p.cursor, p.m.focus == p, left, right...))
	}
	return c
}

// shortStates are the states whose names are too long for their column.
var shortStates = map[api.State]string{api.Completed: "done", api.NeedsInput: "waiting"}

var markParked = term.Yellow.Of("‖")

// setupOf says how the worktree that a row waits for is being prepared, if it is.
func (p *tasksPanel) setupOf(row taskRow) string {
	if row.task == nil {
		return view.When(p.run.State == api.Verifying, p.m.ledger.setups[""])
	}
	return view.When(row.task.State == api.Working, p.m.ledger.setups[row.task.Label])
}

func (p *tasksPanel) describe(row taskRow, width int) (left, right []span) {
	switch {
	case row.id == "":
		return []span{term.Bold.Of(cmp.Or(row.phase.Title, row.phase.Label)), term.Dim.Of("  " + view.Words(row.phase.State))}, nil
	case row.task == nil && p.run.AuditRetryAt > 0:
		return []span{markParked, term.Plain.Of(" " + auditRow)}, cells(width, markParked.Style.Of("parked"), "", "", "")
	case row.task == nil && p.run.State == api.Verifying:
		return []span{view.StateLook(api.Working), term.Plain.Of(" " + auditRow)}, cells(width, view.StateName(api.Working), "", "", "")
	case row.task == nil:
		mark, _ := view.OutcomeLook(p.run.Receipt.Outcome)
		return []span{mark, term.Plain.Of(" " + auditRow)}, cells(width, mark.Style.Of("done"), "", "", "")
	}
	task := row.task
	mark := view.StateLook(task.State)
	state := mark.Style.Of(cmp.Or(shortStates[task.State], string(task.State)))
	switch {
	case task.Parked:
		mark, state = markParked, markParked.Style.Of("parked")
	case task.RetryAt > 0 && task.State != api.Working && !task.State.Ended():
		mark, state = term.Yellow.Of("↻"), term.Yellow.Of("backoff")
	case p.setupOf(row) != "":
		state.Text = "set-up"
	}
	right = cells(width, state, elapsed(task.StartedAt, task.CompletedAt, task.State), tokens(task.Usage), cost(task.Usage))
	left = []span{mark, term.Plain.Of(" " + indented(task))}
	if room := width - p.m.look.measure(right...) - p.labelWidth; room >= 20 {
		left = append(left, term.Dim.Of(spaces(p.labelWidth-term.Width(indented(task))+2)+task.Title))
	}
	return left, right
}

// cells returns as many of a row's columns as leave room for its name.
func cells(width int, state span, took, tokens, cost string) []span {
	all := []span{
		state.Style.Of(fmt.Sprintf(" %-7s", state.Text)), term.Dim.Of(fmt.Sprintf(" %5s", took)),
		term.Dim.Of(fmt.Sprintf(" %5s", tokens)), term.Dim.Of(fmt.Sprintf(" %7s", cost)),
	}
	return all[:min(max((width-14)/7, 1), len(all))]
}

// elapsed is how long something took, or has taken so far.
func elapsed(start, end int64, state api.State) string {
	if start == 0 || state == api.Pending {
		return ""
	}
	if !state.Ended() {
		end = time.Now().UnixMilli()
	}
	if minutes := (end - start) / 60_000; minutes >= 60 {
		return fmt.Sprintf("%dh%02d", minutes/60, minutes%60)
	}
	return view.Clock(end - start)
}

func tokens(u api.Usage) string {
	switch n := float64(u.InputTokens + u.OutputTokens); {
	case n == 0:
		return ""
	case n < 1000:
		return fmt.Sprint(n)
	case n < 99_950:
		return fmt.Sprintf("%.1fk", n/1e3)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", n/1e3)
	default:
		return fmt.Sprintf("%.1fM", n/1e6)
	}
}

func cost(u api.Usage) string {
	if u.Cost == nil || tokens(u) == "" {
		return ""
	}
	return view.Dollars(*u.Cost)
}
