package source

import (
	"hash/maphash"
	"strings"
)

// digest is the hash of a text without some of its parts. Zero means that the text could not be read.
type digest uint64

// matches reports whether both texts were read, and are the same.
func (d digest) matches(other digest) bool { return d != 0 && d == other }

// digestSeed is new in each process, which keeps anyone from making an edit whose digests match the old ones.
var digestSeed = maphash.MakeSeed()

// newDigest sets the lowest bit, so that the digest is never zero.
func newDigest(hash uint64) digest { return digest(hash | 1) }

func digestOfText(text string) digest { return newDigest(maphash.String(digestSeed, text)) }

// digestsOfTokens hashes tokens with only the white space that could carry meaning:
// once with comments, and once without. Directives count as code.
func digestsOfTokens(syntax *syntax, tokens tokenList) (withComments, withoutComments digest) {
	d := digester{syntax: syntax}
	d.code.SetSeed(digestSeed)
	d.comments.SetSeed(digestSeed)
	for i := range tokens {
		d.add(tokens, i)
	}

	code := d.code.Sum64()
	comments := d.comments.Sum64()
	return newDigest(code ^ (comments << 1)), newDigest(code)
}

// digester hashes a file's code and its comments apart. Writing to a maphash.Hash never fails.
type digester struct {
	syntax   *syntax
	code     maphash.Hash
	comments maphash.Hash

	// previous is the last token that was hashed as code.
	previous token
	// sawLineBreak and sawSpace describe what has come since. A line break and a comment are also space.
	sawLineBreak bool
	sawSpace     bool
	// indentation is that of the current line.
	indentation string
	// openBrackets is counted only if indentation matters.
	openBrackets int
}

func (d *digester) add(tokens tokenList, i int) {
	t := tokens[i]
	if tokens.startsLine(i) {
		d.indentation = t.space
	}
	if t.space != "" {
		d.sawSpace = true
	}

	switch t.kind {
	case newline:
		d.addNewline(t)
	case comment:
		d.addComment(t)
	case directive:
		d.addPlacement(tokens, i)
		d.addCode(t, i == 0)
	default:
		d.addCode(t, i == 0)
	}
}

func (d *digester) addNewline(t token) {
	d.sawLineBreak = true
	d.sawSpace = true
	// A line break ends a continuation, so a second one there matters.
	if d.previous.is(`\`) {
		_, _ = d.code.WriteString(t.space + "\n")
	}
}

func (d *digester) addComment(t token) {
	for part := range strings.FieldsSeq(t.text) {
		_, _ = d.comments.WriteString(part)
	}
	d.sawSpace = true
	if strings.Contains(t.text, "\n") {
		d.sawLineBreak = true
	}
}

// addPlacement hashes the kinds of the tokens around a directive, since many bind to their own line or to the next.
func (d *digester) addPlacement(tokens tokenList, i int) {
	for _, offset := range []int{-2, -1, 1, 2} {
		_ = d.code.WriteByte(byte(tokens.at(i + offset).kind))
	}
}

func (d *digester) addCode(t token, startsFile bool) {
	_, _ = d.code.WriteString(d.separatorBefore(t, startsFile))
	_, _ = d.code.WriteString(t.text)
	_ = d.code.WriteByte(0)

	if d.syntax.indentationMatters {
		if t.isOneOf(openingBrackets) {
			d.openBrackets++
		} else if t.isOneOf(closingBrackets) {
			d.openBrackets--
		}
	}
	d.previous = t
	d.sawLineBreak = false
	d.sawSpace = false
}

// separatorBefore returns what counts of the white space between the previous token and this one.
func (d *digester) separatorBefore(t token, startsFile bool) string {
	startsLine := startsFile || d.sawLineBreak
	switch {
	case d.syntax.indentationMatters && startsLine && d.openBrackets == 0:
		return "\n" + d.indentation
	case d.previous.kind == noToken:
		return ""
	case d.sawLineBreak && d.syntax.mayEndStatement != nil && d.syntax.mayEndStatement(d.previous, t):
		return "\n"
	case d.sawSpace && d.spaceMatters(d.previous, t):
		return " "
	}
	return ""
}

const (
	openingBrackets = "{(["
	closingBrackets = "})]"
	separators      = ",;"
)

// awaitsMore reports whether the token opens or continues a list, so that nothing can end right after it.
func (t token) awaitsMore() bool { return t.isOneOf(openingBrackets + separators) }

// mayEndScriptStatement is the mayEndStatement of a language whose closing brackets may stand on a line of their own.
func mayEndScriptStatement(before, after token) bool {
	return !before.awaitsMore() && !after.isOneOf(closingBrackets)
}

// spaceMatters reports whether two tokens could mean something else without the space between them.
// It need not say so of two words, which would have been one token.
func (d *digester) spaceMatters(before, after token) bool {
	if before.awaitsMore() || after.isOneOf(closingBrackets+separators) {
		return false
	}
	if d.syntax.spacingMatters {
		return true
	}
	switch {
	case before.kind == symbol && after.kind == symbol:
		// Two operators may join into one: + + is not ++.
		return !before.isOneOf(closingBrackets) && !after.isOneOf(openingBrackets)
	case before.kind != symbol && after.kind != symbol:
		// A word that touches a string is its prefix or suffix.
		return before.kind == literal || after.kind == literal
	default:
		// A dot that touches a number is its decimal point.
		return (before.is(".") && after.isNumber()) || (before.isNumber() && after.is("."))
	}
}
