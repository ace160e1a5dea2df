package tui

import (
	"testing"
	"testing/synctest"

	tea "charm.land/bubbletea/v2"
)

func TestAKeyThatIsHeldDownDecidesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, g, decided := newModel(t.Context(), Options{}), new(guard), 0
		m.actions = []action{{keys: "y", guard: g, do: just(func() { decided++ })}}
		press := func() { m.press(tea.KeyPressMsg{Code: 'y', Text: "y"}) }
		elapse := func(timer tea.Cmd) { timer().(step)() }

		g.watch(m, "request")
		timer := m.takeCommands()
		for range 5 { // each press comes before the wait that the last one began is over
			press()
			elapse(timer)
			timer = m.takeCommands()
			if decided > 0 || timer == nil {
				t.Fatalf("decided %d times; waiting again: %t", decided, timer != nil)
			}
		}
		elapse(timer)
		if press(); decided != 1 {
			t.Fatalf("after a pause the key decided %d times", decided)
		}
	})
}
