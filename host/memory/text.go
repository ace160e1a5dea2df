package memory

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"reeve/host/redact"
	"reeve/schema/api"
)

// Sizes are in characters throughout.
const (
	maxText  = 2000
	maxLabel = 256
)

const (
	categoryOther = "other"
	// categoryVolatile is for what is kept on record and must not steer an agent.
	categoryVolatile = "volatile"
)

// knownCategory returns the category that id means, in reeve's spelling or MendCode's, or "".
func knownCategory(id string) string {
	id = strings.ToLower(id)
	if prefix, rest, _ := strings.Cut(id, "."); prefix == "project" || prefix == "user" {
		id = rest
	}
	switch {
	case id == "volatile.reject":
		return categoryVolatile
	case slices.Contains(api.MemoryCategoryIDs, id):
		return id
	}
	return ""
}

func category(id string) string {
	if known := knownCategory(id); known != "" {
		return known
	}
	return categoryOther
}

// cleanText returns text as it is stored. field names it in a refusal.
func cleanText(r *redact.Redactor, field, text string) (string, error) {
	text = r.All(strings.TrimSpace(text))
	if n := utf8.RuneCountInString(text); n == 0 || n > maxText {
		return "", api.FieldError(field, "a memory's text takes 1 to %d characters, and this one has %d", maxText, n)
	}
	return text, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// fold makes texts equal that differ only in case and spacing. Upper case comes
// first because some letters, such as sigma, have two lower-case forms.
func fold(text string) string { return strings.ToLower(strings.ToUpper(oneLine(text))) }

var closingTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(\s*/\s*(?:page_context|selection|memory|proposals|history|question))`)
})

// escape keeps text from ending the section of a prompt that holds it.
func escape(text string) string {
	if !strings.Contains(text, "<") {
		return text
	}
	return closingTag().ReplaceAllString(text, "&lt;$1")
}
