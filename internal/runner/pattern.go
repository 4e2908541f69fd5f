package runner

import (
	"regexp"
	"strings"
)

// wordEnd follows each word of a command while it is matched. No word can contain it.
const wordEnd = "\x00"

// programMacro finds PROGRAM(a|b) in a pattern.
var programMacro = regexp.MustCompile(`PROGRAM\(([^)]*)\)`)

// CommandPattern recognises the words that start a runner.
type CommandPattern struct {
	expression *regexp.Regexp
}

// NewCommandPattern compiles a regular expression for the first words of a command, and panics if it is malformed.
// In the expression, a space separates two words, [^\x00] is any character within a word, and PROGRAM(a|b) is the
// program a or b in any folder, with or without a Windows extension.
//
// A pattern must name each launcher that it accepts. An unknown one, such as docker, could hide cisave's files from
// the runner.
func NewCommandPattern(pattern string) CommandPattern {
	const program = `(?:[^\x00]*[/\\])?(?:$1)(?:\.exe|\.cmd|\.bat)?`
	pattern = programMacro.ReplaceAllString(pattern, program)
	pattern = strings.ReplaceAll(pattern, " ", `\x00`)
	return CommandPattern{expression: regexp.MustCompile("^" + pattern + `\x00`)}
}

// Match returns the number of words at the start of a command that fit the pattern, or zero if it does not fit.
func (p CommandPattern) Match(command []string) (words int) {
	joined := strings.Join(command, wordEnd) + wordEnd
	start := p.expression.FindString(joined)
	return strings.Count(start, wordEnd)
}
