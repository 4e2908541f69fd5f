package features

import (
	"iter"
	"path"
	"strings"
)

// pathTokens splits a path without its extension.
func pathTokens(file string) iter.Seq[string] {
	return tokens(strings.TrimSuffix(file, path.Ext(file)))
}

// tokens splits a name at punctuation and at capitals, into lower case.
func tokens(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		lower, start := asciiLower(file), 0
		for i := range len(file) + 1 {
			separator := i == len(file) || file[i] == '/' || file[i] == '_' || file[i] == '-' || file[i] == '.' || file[i] == ' '
			if !separator && (i == 0 || file[i] == lower[i] || file[i-1] != lower[i-1]) {
				continue
			}
			if i > start && !yield(lower[start:i]) {
				return
			}
			if start = i; separator {
				start++
			}
		}
	}
}

// asciiLower keeps every byte in its place, which strings.ToLower may not.
func asciiLower(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if c >= 'A' && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}
