package auth

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestACodeLastsTwoMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tokens := &Tokens{codes: map[string]int64{}}
		prompt, late := tokens.NewCode(), tokens.NewCode()
		time.Sleep(2*time.Minute - time.Second)
		if !tokens.spend(prompt) {
			t.Error("a code in time was refused")
		}
		time.Sleep(time.Second)
		if tokens.spend(late) {
			t.Error("a late code was taken")
		}
	})
}
