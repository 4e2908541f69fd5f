package cli

import (
	"strings"
	"unicode"
)

// ForLog keeps others' text from driving a terminal, or passing for a command to the CI service, which reads its logs.
func ForLog(text string) string {
	return strings.ReplaceAll(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text), "##", `#\x23`)
}
