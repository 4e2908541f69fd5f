package source

import (
	"strings"
)

type tokenKind uint8

const (
	word    tokenKind = iota + 1 // a name, keyword or number
	literal                      // a string, regular expression or heredoc, with its quotes
	symbol                       // one character of punctuation
	newline
	comment
	directive // a comment that a compiler, linter or test runner obeys
)

type token struct {
	kind tokenKind
	text string
	// space is the white space before the token, on its line.
	space string
}

func (t token) is(text string) bool { return t.kind != literal && t.text == text }

func (t token) unquoted() string { return strings.Trim(t.text, "\"'`") }

// at returns the zero token outside the slice, which keeps look-ahead simple.
func at(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{}
	}
	return tokens[i]
}

// lexer splits code just far enough to tell strings from comments.
type lexer struct {
	language Language
	text     string
	pos      int
	tokens   []token
	last     token // the last token that was not a comment
	// unreliable is set by anything that the lexer cannot follow.
	unreliable bool
	heredocs   []string // Ruby terminators awaited after this line
	nesting    int      // of interpolations
}

// tokenize appends to tokens.
func tokenize(language Language, text string, tokens []token) (_ []token, reliable bool) {
	l := &lexer{language: language, text: text, tokens: tokens}
	// A bare carriage return ends a comment in some languages and not in others.
	l.unreliable = language == OtherJVM || strings.Count(text, "\r") != strings.Count(text, "\r\n")
	for l.pos < len(text) {
		l.tokens = append(l.tokens, l.next())
	}
	return l.tokens, !l.unreliable && len(l.heredocs) == 0
}

func (l *lexer) rest() string { return l.text[l.pos:] }

func (l *lexer) next() token {
	start := l.pos
	for l.pos < len(l.text) && (l.text[l.pos] == ' ' || l.text[l.pos] == '\t' || l.text[l.pos] == '\r') {
		l.pos++
	}
	t := token{kind: newline, space: l.text[start:l.pos]}
	start = l.pos
	if l.pos < len(l.text) {
		t.kind = l.skipToken(t.space != "")
	}
	t.text = l.text[start:l.pos]
	if t.kind == comment && isDirective(t.text) {
		t.kind = directive
	}
	if t.kind != comment && t.kind != directive {
		l.last = t
	}
	return t
}

func (l *lexer) skipToken(spaced bool) tokenKind {
	if l.language == Ruby {
		if kind := l.skipRubyToken(spaced); kind != 0 {
			return kind
		}
	}
	rest := l.rest()
	c := l.text[l.pos]
	hashComments := l.language == Ruby || l.language == Python
	switch {
	case c == '\n':
		l.pos++
		return newline
	case isWordByte(c):
		for l.pos < len(l.text) && isWordByte(l.text[l.pos]) {
			l.pos++
		}
		return word
	case (hashComments && c == '#') || (!hashComments && strings.HasPrefix(rest, "//")):
		l.skipLine()
		return comment
	case !hashComments && strings.HasPrefix(rest, "/*"):
		l.pos += 2
		l.skipPast("*/")
		return comment
	case c == '"' || c == '\'' || c == '`':
		l.skipString(c)
		return literal
	case l.language == JavaScript && l.skipJavaScriptSlash():
		return literal
	}
	l.pos++
	return symbol
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || (c >= '0' && c <= '9') || (c|0x20 >= 'a' && c|0x20 <= 'z')
}

func (l *lexer) skipLine() {
	line, _, _ := strings.Cut(l.rest(), "\n")
	l.pos += len(line)
}

func (l *lexer) skipPast(end string) {
	_, after, found := strings.Cut(l.rest(), end)
	l.pos = len(l.text) - len(after)
	l.unreliable = l.unreliable || !found
}

// quoting describes one form of string literal.
type quoting struct {
	open          byte // counted if brackets may nest, else zero
	close         string
	multiline     bool
	interpolation string // opens code that ends at the matching brace
}

func (l *lexer) skipString(quote byte) {
	q := quoting{close: string(quote), multiline: l.language == Ruby || quote == '`'}
	triple := strings.Repeat(q.close, 3)
	if l.language != Ruby && l.language != JavaScript && l.language != Go && strings.HasPrefix(l.rest(), triple) {
		q.close = triple
		q.multiline = true
	}
	start := l.pos
	l.pos += len(q.close)
	switch {
	case l.language == Go && quote == '`':
		l.skipPast("`")
		return
	case l.language == Ruby && quote != '\'':
		q.interpolation = "#{"
	case l.language == JavaScript && quote == '`':
		q.interpolation = "${"
	}
	l.skipQuoted(q)
	// Since Python 3.12 an f-string's field may hold the string's own quote.
	if body := l.text[start:l.pos]; l.language == Python && l.last.kind == word && len(l.last.text) <= 2 &&
		strings.ContainsAny(l.last.text, "fFtT") && strings.Count(body, "{") != strings.Count(body, "}") {
		l.unreliable = true
	}
}

// skipQuoted starts just inside the literal.
func (l *lexer) skipQuoted(q quoting) {
	for depth := 0; l.pos < len(l.text); {
		switch c := l.text[l.pos]; {
		case c == '\\':
			l.pos = min(l.pos+2, len(l.text))
		case c == q.close[0] && strings.HasPrefix(l.rest(), q.close):
			l.pos += len(q.close)
			depth--
			if depth < 0 {
				return
			}
		case c == '\n' && !q.multiline:
			l.unreliable = true
			return
		case q.interpolation != "" && c == q.interpolation[0] && strings.HasPrefix(l.rest(), q.interpolation):
			l.pos += len(q.interpolation)
			l.skipInterpolation()
		default:
			if c == q.open && c != 0 {
				depth++
			}
			l.pos++
		}
	}
	l.unreliable = true
}

func (l *lexer) skipInterpolation() {
	const maxNesting = 100
	l.nesting++
	if l.nesting > maxNesting {
		l.pos = len(l.text)
	}
	l.last = token{kind: symbol, text: "{"}
	for depth := 1; depth > 0 && l.pos < len(l.text); {
		if t := l.next(); t.is("{") {
			depth++
		} else if t.is("}") {
			depth--
		}
	}
	l.nesting--
}

var operandKeywords = wordSet("return typeof case in of void delete throw yield await else do if elsif unless while until when and or not then")

// expectsOperand reports whether a slash here would start a regular expression.
func (l *lexer) expectsOperand() bool {
	switch l.last.kind {
	case word:
		return operandKeywords[l.last.text]
	case literal:
		return false
	}
	return !l.last.is(")") && !l.last.is("]") && !l.last.is("}")
}

// Tools read comments that hold these, so editing one can change what a build
// does. A chance match only makes a comment count as code.
var directiveMarks = strings.Fields(`#! //go: //line //export <reference //# +build \u00 -*- coding: coding= frozen_string_literal
	noqa nosec nolint nopmd nosonar nocov pragma eslint jshint tslint istanbul -ignore checkstyle webpack __pure__ >>>
	type: typed: fmt: lint: mypy: pyright: ruff: isort: rubocop: standard: reek: @ts- @flow @jsx @jest- @vite @deprecated`)

// marksByStart lets one pass over a comment look for them all.
var marksByStart = func() (marks [256][]string) {
	for _, mark := range directiveMarks {
		marks[mark[0]] = append(marks[mark[0]], mark)
	}
	return marks
}()

func isDirective(text string) bool {
	lower := strings.ToLower(text)
	for i := range len(lower) - 1 {
		for _, mark := range marksByStart[lower[i]] {
			if mark[1] == lower[i+1] && strings.HasPrefix(lower[i:], mark) {
				return true
			}
		}
	}
	return false
}
