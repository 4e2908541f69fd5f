package faults

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
)

var (
	// codeToken matches what may be changed in source code: an operator between spaces, a Boolean or a small number.
	codeToken = regexp.MustCompile(` (===?|!==?|[<>]=?|[-+]|&&|\|\||and|or) |\b(true|false|True|False|\d{1,9})\b`)
	// dataToken matches what may be changed in any other file.
	dataToken   = regexp.MustCompile(`\w+`)
	commentLine = regexp.MustCompile(`^\s*(#|//|/?\*)`)
)

var opposites = map[string]string{
	" == ": " != ", " != ": " == ",
	" === ": " !== ", " !== ": " === ",
	" < ": " >= ", " >= ": " < ",
	" > ": " <= ", " <= ": " > ",
	" + ": " - ", " - ": " + ",
	" && ": " || ", " || ": " && ",
	" and ": " or ", " or ": " and ",
	"true": "false", "false": "true",
	"True": "False", "False": "True",
}

// mutate changes one token of a file's text, chosen at random.
// It reports false if there is no token, or if the chosen one is in a comment or, in source, in a string.
func mutate(kind Kind, file, text string, random *rand.Rand) (Fault, bool) {
	pattern := dataToken
	if kind == Source {
		pattern = codeToken
	}
	matches := pattern.FindAllStringIndex(text, -1)
	if len(matches) == 0 {
		return Fault{}, false
	}
	match := matches[random.IntN(len(matches))]
	head := text[:match[0]]
	token := text[match[0]:match[1]]
	tail := text[match[1]:]

	replacement := alter(token)
	faulty := head + replacement + tail
	startOfLine := head[strings.LastIndex(head, "\n")+1:]
	if commentLine.MatchString(startOfLine) || (kind == Source && !differsInCode(file, text, faulty)) {
		return Fault{}, false
	}
	return Fault{
		Kind:   kind,
		File:   file,
		Line:   strings.Count(head, "\n") + 1,
		Before: token,
		After:  replacement,
		Faulty: faulty,
	}, true
}

// differsInCode reports whether two versions of a file differ outside their comments and strings. Most words in strings
// are documentation, and a fault there would break nothing.
func differsInCode(file, before, after string) bool {
	isSame := func(a, b source.Token) bool {
		return a.Text == b.Text || (a.IsLiteral && strings.ContainsAny(a.Text, "\"'`"))
	}
	oldTokens, _ := source.TokensOf(file, before)
	newTokens, _ := source.TokensOf(file, after)
	return !slices.EqualFunc(oldTokens, newTokens, isSame)
}

// alter returns the next number, the opposite operator or Boolean, or else the word with an x added.
func alter(token string) string {
	if number, err := strconv.Atoi(token); err == nil {
		return strconv.Itoa(number + 1)
	}
	if opposite, ok := opposites[token]; ok {
		return opposite
	}
	return token + "x"
}
