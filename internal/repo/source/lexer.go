package source

import (
	"strings"
	"unicode/utf8"
)

// syntax is what the lexer and the digests must know of a language.
type syntax struct {
	// lineComment starts a comment that ends with its line.
	lineComment string
	// hasBlockComments means comments between /* and */.
	hasBlockComments bool
	// skipString consumes a string that starts with the given quote, which is one of ", ' and `.
	skipString func(l *lexer, quote byte)
	// skipOwnToken, unless nil, is tried before the common rules. It consumes a token of a form that only this
	// language has and returns its kind, or else returns noToken. afterSpace means that white space came before.
	skipOwnToken func(l *lexer, afterSpace bool) tokenKind
	// isIncomplete means that the language has forms that the lexer does not know, so no edit is called cosmetic.
	isIncomplete bool

	// mayEndStatement reports whether a line break between two tokens could end a statement.
	// It is nil if none does, or if indentationMatters.
	mayEndStatement func(before, after token) bool
	// indentationMatters means that outside brackets each line is a statement, whose indentation gives its block.
	indentationMatters bool
	// spacingMatters means that a space beside any operator or bracket may change the meaning.
	spacingMatters bool
}

// lexer splits code just far enough to tell strings from comments.
type lexer struct {
	syntax      *syntax
	conventions *pooledConventions
	text        string
	pos         int
	// last is the last token that was not a comment.
	last token
	// unreliable is set by anything that the lexer cannot follow.
	unreliable bool
	// heredocs holds the terminators of the heredocs whose bodies start after this line.
	heredocs []string
	// nesting counts the interpolations that are open.
	nesting int
}

func newLexer(syntax *syntax, conventions *pooledConventions, text string) *lexer {
	// A bare carriage return ends a comment in some languages and not in others.
	hasBareReturn := strings.Count(text, "\r") != strings.Count(text, "\r\n")
	return &lexer{
		syntax:      syntax,
		conventions: conventions,
		text:        text,
		unreliable:  syntax.isIncomplete || hasBareReturn,
	}
}

// appendTokens splits the whole text. The tokens and their spaces spell it exactly, whatever it holds.
func (l *lexer) appendTokens(tokens tokenList) tokenList {
	for !l.atEnd() {
		tokens = append(tokens, l.next())
	}
	return tokens
}

// isReliable reports, once the text has been split, whether all that was taken for a comment surely is one.
func (l *lexer) isReliable() bool { return !l.unreliable && len(l.heredocs) == 0 }

func (l *lexer) atEnd() bool  { return l.pos >= len(l.text) }
func (l *lexer) rest() string { return l.text[l.pos:] }

// peek returns the next bytes, or as many of them as there are.
func (l *lexer) peek(count int) string { return l.text[l.pos:min(l.pos+count, len(l.text))] }

// sees reports whether the rest of the text starts with a prefix. Neither may be empty.
func (l *lexer) sees(prefix string) bool {
	// Comparing one byte first saves a call for nearly every character of a string.
	return l.text[l.pos] == prefix[0] && strings.HasPrefix(l.text[l.pos:], prefix)
}

// next returns the next token. White space at the very end of the text comes as an empty newline.
func (l *lexer) next() token {
	spaceStart := l.pos
	for !l.atEnd() && isSpaceByte(l.text[l.pos]) {
		l.pos++
	}
	start := l.pos
	kind := newline
	if !l.atEnd() {
		kind = l.skipToken(start > spaceStart)
	}

	t := token{kind: kind, text: l.text[start:l.pos], space: l.text[spaceStart:start]}
	if kind != comment {
		l.last = t
	} else if l.conventions.directiveMarks.occursIn(t.text) {
		t.kind = directive
	}
	return t
}

func (l *lexer) skipToken(afterSpace bool) tokenKind {
	if l.syntax.skipOwnToken != nil {
		kind := l.syntax.skipOwnToken(l, afterSpace)
		if kind != noToken {
			return kind
		}
	}

	c := l.text[l.pos]
	switch {
	case c == '\n':
		l.pos++
		return newline
	case isWordByte(c):
		for !l.atEnd() && isWordByte(l.text[l.pos]) {
			l.pos++
		}
		return word
	case l.sees(l.syntax.lineComment):
		l.skipLine()
		return comment
	case l.syntax.hasBlockComments && l.sees("/*"):
		l.pos += len("/*")
		l.skipPast("*/")
		return comment
	case c == '"' || c == '\'' || c == '`':
		l.syntax.skipString(l, c)
		return literal
	}
	l.pos++
	return symbol
}

func isSpaceByte(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

func isWordByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '$' || c >= utf8.RuneSelf
}

// skipLine stops before the line feed.
func (l *lexer) skipLine() {
	line, _, _ := strings.Cut(l.rest(), "\n")
	l.pos += len(line)
}

func (l *lexer) skipPast(end string) {
	_, after, found := strings.Cut(l.rest(), end)
	l.pos = len(l.text) - len(after)
	if !found {
		l.unreliable = true
	}
}

// quoting describes one form of literal, in which a backslash escapes the next character.
type quoting struct {
	open  string
	close string
	// nestedOpen, unless empty, must be balanced by a close of its own inside the literal.
	nestedOpen  string
	isMultiline bool
	// interpolation, unless empty, opens code that ends at the matching brace.
	interpolation string
}

// plainQuoting describes a string between two of the same quote. Only backquotes may span lines.
func plainQuoting(quote byte) quoting {
	delimiter := string(quote)
	return quoting{open: delimiter, close: delimiter, isMultiline: quote == '`'}
}

// skipPlainOrTripleQuoted is the skipString of a language in which three quotes open a string of many lines.
func skipPlainOrTripleQuoted(l *lexer, quote byte) {
	form := plainQuoting(quote)
	triple := strings.Repeat(form.open, 3)
	if l.sees(triple) {
		form = quoting{open: triple, close: triple, isMultiline: true}
	}
	l.skipQuoted(form)
}

// skipQuoted consumes a literal whose opening the lexer is at.
func (l *lexer) skipQuoted(form quoting) {
	l.pos += len(form.open)
	depth := 1
	for !l.atEnd() {
		c := l.text[l.pos]
		switch {
		case c == '\\':
			l.pos = min(l.pos+2, len(l.text))
		case l.sees(form.close):
			l.pos += len(form.close)
			depth--
			if depth == 0 {
				return
			}
		case c == '\n' && !form.isMultiline:
			l.unreliable = true
			return
		case form.interpolation != "" && l.sees(form.interpolation):
			l.pos += len(form.interpolation)
			l.skipInterpolation()
		case form.nestedOpen != "" && l.sees(form.nestedOpen):
			l.pos += len(form.nestedOpen)
			depth++
		default:
			l.pos++
		}
	}
	l.unreliable = true
}

// skipInterpolation starts just inside the opening brace, and consumes the closing one.
func (l *lexer) skipInterpolation() {
	// The limit keeps a hostile file from exhausting the stack.
	const maxNesting = 100
	l.nesting++
	if l.nesting > maxNesting {
		l.pos = len(l.text)
	}

	l.last = token{kind: symbol, text: "{"}
	depth := 1
	for depth > 0 && !l.atEnd() {
		t := l.next()
		if t.is("{") {
			depth++
		} else if t.is("}") {
			depth--
		}
	}
	l.nesting--
}

// expectsOperand reports whether a slash here would start a regular expression, and not divide.
func (l *lexer) expectsOperand() bool {
	switch l.last.kind {
	case word:
		return l.conventions.operandKeywords[l.last.text]
	case literal:
		return false
	default:
		return !l.last.isOneOf(closingBrackets)
	}
}
