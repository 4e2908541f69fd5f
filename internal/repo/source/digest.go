package source

import (
	"hash/maphash"
	"strings"
)

// digest hashes tokens with only the white space that could carry meaning:
// once with comments, and once without.
func digest(language Language, tokens []token) (formatless, commentless uint64) {
	var code, comments maphash.Hash
	code.SetSeed(seed)
	comments.SetSeed(seed)
	var previous token
	var lineBreak, spaced bool
	var indent string
	brackets := 0
	for i, t := range tokens {
		if i == 0 || tokens[i-1].kind == newline {
			indent = t.space
		}
		spaced = spaced || t.space != ""
		switch t.kind {
		case newline:
			lineBreak, spaced = true, true
			// A line break ends a continuation, so a second one there matters.
			if previous.is(`\`) {
				_, _ = code.WriteString(t.space + "\n")
			}
			continue
		case comment:
			for part := range strings.FieldsSeq(t.text) {
				_, _ = comments.WriteString(part)
			}
			lineBreak = lineBreak || strings.Contains(t.text, "\n")
			spaced = true
			continue
		case directive:
			// Many directives bind to their own line or to the next.
			_, _ = code.WriteString(placement(tokens, i))
		}
		switch {
		case language == Python && (i == 0 || lineBreak) && brackets == 0:
			_, _ = code.WriteString("\n" + indent)
		case previous.kind == 0:
		case lineBreak && breakMatters(language, previous, t):
			_ = code.WriteByte('\n')
		case spaced && spaceMatters(language, previous, t):
			_ = code.WriteByte(' ')
		}
		_, _ = code.WriteString(t.text)
		_ = code.WriteByte(0)
		if t.kind == symbol && language == Python {
			brackets += strings.Count("([{", t.text) - strings.Count(")]}", t.text)
		}
		previous = t
		lineBreak = false
		spaced = false
	}
	return code.Sum64() ^ comments.Sum64()<<1 | 1, code.Sum64() | 1
}

// placement describes the line breaks around a directive.
func placement(tokens []token, i int) string {
	var marks []byte
	for _, offset := range []int{-2, -1, 1, 2} {
		marks = append(marks, byte(at(tokens, i+offset).kind))
	}
	return string(marks)
}

func isOneOf(t token, symbols string) bool {
	return t.kind == symbol && strings.IndexByte(symbols, t.text[0]) >= 0
}

// breakMatters reports whether a line break between two tokens could end a statement.
func breakMatters(language Language, before, after token) bool {
	switch language {
	case Java, Python:
		return false
	case Go:
		return !isOneOf(before, "{([,;")
	}
	return !isOneOf(before, "{([,;") && !isOneOf(after, "})]")
}

func spaceMatters(language Language, before, after token) bool {
	if isOneOf(before, "{([,;") || isOneOf(after, "})],;") {
		return false
	}
	if language == Ruby { // foo -1, foo [1] and foo (1) all differ from their tight forms.
		return true
	}
	// + + is not ++, a string's prefix touches it, and 1 .5 is not 1.5.
	operators := before.kind == symbol && after.kind == symbol && !isOneOf(before, "})]") && !isOneOf(after, "{([")
	prefix := (before.kind == literal || after.kind == literal) && before.kind != symbol && after.kind != symbol
	return operators || prefix || (before.is(".") && startsWithDigit(after)) || (startsWithDigit(before) && after.is("."))
}

func startsWithDigit(t token) bool { return t.kind == word && t.text[0] >= '0' && t.text[0] <= '9' }
