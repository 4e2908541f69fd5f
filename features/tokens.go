package features

import (
	"iter"
	"path"
	"strings"
)

func withoutExtension(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// tokens splits a name into words in lower case, at punctuation and at capitals.
// So "api/HttpClient" gives api, http, client.
func tokens(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var buffer [64]byte
		token, rest := cutToken(buffer[:0], name)
		for len(token) > 0 && yield(string(token)) {
			token, rest = cutToken(buffer[:0], rest)
		}
	}
}

// cutToken appends the name's first word, if it has any, to an empty buffer. It also returns what follows the word.
// Only ASCII letters are taken to have a case.
func cutToken(buffer []byte, name string) (token []byte, rest string) {
	token = buffer
	wasCapital := false
	for i := range len(name) {
		char := name[i]
		isCapital := char >= 'A' && char <= 'Z'
		isSeparator := char == '/' || char == '_' || char == '-' || char == '.' || char == ' '
		startsNextWord := isCapital && !wasCapital
		if len(token) > 0 && (isSeparator || startsNextWord) {
			return token, name[i:]
		}
		wasCapital = isCapital
		if isCapital {
			char += 'a' - 'A'
		}
		if !isSeparator {
			token = append(token, char)
		}
	}
	return token, ""
}
