package harness

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
)

// Patience bounds every wait. It is long, since only a failing test spends it.
const Patience = time.Minute

// Equal marks the test failed unless got and want are deeply equal.
func Equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}

// Contains marks the test failed unless text holds each of parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, excerpt(text))
		}
	}
}

// Lacks marks the test failed if text holds any of parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%q should not be in:\n%s", part, excerpt(text[max(0, at-200):]))
		}
	}
}

// Await receives from a channel, such as those of a mockmodel.Hold.
func Await[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	var value T
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatalf("nothing came within %v", Patience)
	}
	return value
}

// Eventually waits for a condition that no event announces, such as the end of a process
// that is not the test's child.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !within(Patience, holds) {
		t.Fatalf("waited %v for %s", Patience, what)
	}
}

func within(limit time.Duration, holds func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// SkipUnless skips a test whose need this machine does not meet. Where CI is set it fails
// the test instead, so that no test goes unrun unnoticed.
func SkipUnless(t testing.TB, met bool, need string) {
	t.Helper()
	switch {
	case met:
	case os.Getenv("CI") != "":
		t.Fatalf("CI must provide %s", need)
	default:
		t.Skipf("needs %s", need)
	}
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func excerpt(text string) string {
	const limit = 4 << 10
	if len(text) > limit {
		return text[:limit] + "…"
	}
	return text
}
