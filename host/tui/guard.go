package tui

import "time"

// readingTime is how long something is in view before a key can decide it.
const readingTime = 400 * time.Millisecond

// guard keeps a key from deciding something that the person has not seen: one
// typed ahead, held down, or meant for what was in its place a moment ago.
type guard struct {
	subject string
	ready   bool
	round   int
}

// watch is told, after each update, the id of what is in view.
func (g *guard) watch(m *model, subject string) {
	if subject != g.subject {
		g.subject = subject
		g.restart(m)
	}
}

func (g *guard) restart(m *model) {
	g.ready = false
	g.round++
	round := g.round
	m.after(readingTime, func() { g.ready = g.ready || g.round == round && g.subject != "" })
}
