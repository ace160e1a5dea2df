package clip

import "strings"

// margin is how much more than Keep an End holds, so that a secret which straddles the cut is still seen whole.
const margin = 64 << 10

// End is a writer that remembers the end of what it is given.
type End struct {
	Keep int
	kept []byte
}

func (e *End) Write(p []byte) (int, error) {
	room := e.Keep + margin
	if e.kept = append(e.kept, p...); len(e.kept) > 2*room {
		e.kept = append(e.kept[:0], e.kept[len(e.kept)-room:]...)
	}
	return len(p), nil
}

// Text returns the last Keep bytes as valid text, cut only after redact has seen them.
func (e *End) Text(redact func(string) string) string {
	return Tail(redact(strings.ToValidUTF8(string(e.kept), "\uFFFD")), e.Keep)
}
