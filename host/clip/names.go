package clip

import (
	"fmt"
	"strings"
)

// Names lists the first names for a sentence, each as spell has it, and counts the rest.
func Names(names []string, most int, spell func(string) string) string {
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, spell(name))
	}
	text := strings.Join(shown, ", ")
	if rest := len(names) - len(shown); rest > 0 {
		text += fmt.Sprintf(" and %d more", rest)
	}
	return text
}
