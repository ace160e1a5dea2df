package models

import (
	"testing"
	"time"

	"reeve/schema/transcript"
	"reeve/sdk/provider"
)

func TestHowLongAModelRests(t *testing.T) {
	t.Parallel()
	ref, now := Ref{Provider: "p", Model: "m"}, time.Unix(1000, 0)
	for name, c := range map[string]struct{ named, took, rest time.Duration }{
		"a quick failure": {0, 15 * time.Second, time.Minute},
		"a slow one":      {0, 2 * time.Minute, 6 * time.Minute},
		"a very slow one": {0, 25 * time.Minute, 15 * time.Minute},
		"a named time":    {time.Hour, 0, time.Hour},
	} {
		var r rests
		r.begin(ref, &provider.Error{Message: "down", RetryAfter: c.named}, now.Add(-c.took), now)
		_, before := r.check(ref, now.Add(c.rest-time.Second))
		_, first := r.check(ref, now.Add(c.rest))
		_, second := r.check(ref, now.Add(c.rest))
		if !before || first || !second {
			t.Errorf("%s: it rests just before the end: %t; then for one caller: %t, and for the next: %t", name, before, first, second)
		}
	}
}

func TestAFallbackAndItsFirstModelSeeNoneOfEachOthersSignatures(t *testing.T) {
	t.Parallel()
	refs := []Ref{{Provider: "router", Model: "a"}, {Provider: "router", Model: "b", standsIn: true}}
	for _, writer := range refs {
		reply := asReply(writer.signer(), transcript.Message{Opaque: []byte("signed")})
		for _, reader := range refs {
			if got := unseal(reader.signer(), []transcript.Message{reply})[0].Opaque; (string(got) == "signed") != (reader.Model == writer.Model) {
				t.Errorf("%s is shown %q of %s", reader, got, writer)
			}
		}
	}
}
