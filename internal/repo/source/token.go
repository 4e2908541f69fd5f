package source

import "strings"

type tokenKind uint8

const (
	noToken tokenKind = iota
	word              // a name, keyword or number
	literal           // a string, regular expression or heredoc, with its quotes
	symbol            // one character of punctuation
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

// is reports whether the token is the given word or symbol.
func (t token) is(text string) bool { return t.kind != literal && t.text == text }

// isOneOf reports whether the token is a symbol among the given characters.
func (t token) isOneOf(symbols string) bool {
	return t.kind == symbol && strings.IndexByte(symbols, t.text[0]) >= 0
}

func (t token) isComment() bool     { return t.kind == comment || t.kind == directive }
func (t token) isNewline() bool     { return t.kind == newline }
func (t token) isCapitalised() bool { return t.kind == word && isUpper(t.text[0]) }
func (t token) isNumber() bool      { return t.kind == word && isDigit(t.text[0]) }

// unquoted returns a literal without its quotes. It leaves escapes as they are.
func (t token) unquoted() string { return strings.Trim(t.text, "\"'`") }

func isUpper(c byte) bool  { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool  { return c >= 'a' && c <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }

type tokenList []token

// at returns the zero token outside the list, which keeps looking ahead and back simple.
func (list tokenList) at(i int) token {
	if i < 0 || i >= len(list) {
		return token{}
	}
	return list[i]
}

func (list tokenList) startsLine(i int) bool { return i == 0 || list[i-1].isNewline() }

// upTo returns the tokens before the first that matches, or all if none does.
func (list tokenList) upTo(isEnd func(token) bool) tokenList {
	for i, t := range list {
		if isEnd(t) {
			return list[:i]
		}
	}
	return list
}

// dottedName reads a.b.c from index i on, and returns the index of its last word.
func (list tokenList) dottedName(i int) (name string, last int) {
	var joined strings.Builder
	joined.WriteString(list.at(i).text)
	for list.at(i+1).is(".") && list.at(i+2).kind == word {
		i += 2
		joined.WriteString(".")
		joined.WriteString(list[i].text)
	}
	return joined.String(), i
}

// Token is a word, a string or a sign, outside any comment.
type Token struct {
	Text              string
	Line              int
	IsWord, IsLiteral bool
	// FollowsSpace means that white space stands before it on its line.
	FollowsSpace bool
}

// TokensOf splits a file of code. It reports false if something may have been taken for a comment that is none.
func TokensOf(file, text string) (tokens []Token, ok bool) {
	lexer := newLexer(languages[LanguageOf(file)].syntax, pooled, strings.TrimPrefix(text, "\ufeff"))
	line := 1
	for !lexer.atEnd() {
		t := lexer.next()
		if !t.isComment() && !t.isNewline() {
			tokens = append(tokens, Token{t.text, line, t.kind == word, t.kind == literal, t.space != ""})
		}
		line += strings.Count(t.text, "\n")
	}
	return tokens, lexer.isReliable()
}
