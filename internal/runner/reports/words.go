package reports

import (
	"io/fs"
	"strings"
	"unicode"
)

// wordSet holds words in lower case. A word is a run of letters and digits.
type wordSet map[string]bool

func isWordBreak(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }

// addFile adds the words of a file's path and text.
func (s wordSet) addFile(fsys fs.FS, file string) {
	content, _ := fs.ReadFile(fsys, file) // A file that cannot be read has no words, so that more is hidden.
	for word := range strings.FieldsFuncSeq(file+" "+string(content), isWordBreak) {
		word = strings.ToLower(word)
		if !s[word] {
			// A slice of the file's text would keep all of it in memory.
			s[strings.Clone(word)] = true
		}
	}
}

// firstUnknown returns where the first word that is not in the set starts in a text, or -1.
// Runners number the cases of a test, so one short number counts as known.
func (s wordSet) firstUnknown(text string) int {
	const maxCaseDigits = 3
	end := 0
	sawNumber := false
	for word := range strings.FieldsFuncSeq(text, isWordBreak) {
		start := end + strings.Index(text[end:], word)
		end = start + len(word)
		if s[strings.ToLower(word)] {
			continue
		}

		isShortNumber := len(word) <= maxCaseDigits && !strings.ContainsFunc(word, unicode.IsLetter)
		if sawNumber || !isShortNumber {
			return start
		}
		sawNumber = true
	}
	return -1
}
