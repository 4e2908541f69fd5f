package features

import (
	"iter"
	"path"
	"strings"
)

// pathTokens splits a path without its extension.
func pathTokens(file string) iter.Seq[string] { return tokens(withoutExtension(file)) }

func withoutExtension(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// tokens splits a name at punctuation and at capitals, into lower case.
func tokens(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var room [64]byte
		for token, rest := cutToken(room[:0], name); len(token) > 0 && yield(string(token)); {
			token, rest = cutToken(room[:0], rest)
		}
	}
}

// cutToken appends the first token, if there is any, and returns what follows it. Only ASCII letters have a case.
func cutToken(token []byte, name string) (_ []byte, rest string) {
	wasCapital := false
	for i := range len(name) {
		c := name[i]
		capital := c >= 'A' && c <= 'Z'
		separator := c == '/' || c == '_' || c == '-' || c == '.' || c == ' '
		if len(token) > 0 && (separator || (capital && !wasCapital)) {
			return token, name[i:]
		}
		wasCapital = capital
		if capital {
			c += 'a' - 'A'
		}
		if !separator {
			token = append(token, c)
		}
	}
	return token, ""
}
