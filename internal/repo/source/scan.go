package source

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"sync"
)

// MaxBytes is the size above which a file is not scanned.
const MaxBytes = 4 << 20

// Scanner says how a path's content is read. Paths with equal scanners give
// equal facts for equal content.
type Scanner struct {
	language Language
	// version is nil unless the file may state the project's version.
	version *versionFile
	// manifest is nil unless the file is one.
	manifest *manifest
}

// ScannerFor returns the scanner for a path, and false if its content does not matter.
func ScannerFor(file string) (Scanner, bool) {
	name := path.Base(file)
	scanner := Scanner{language: LanguageOf(file), version: versionFileNamed(name), manifest: manifestByName[name]}
	return scanner, scanner != Scanner{}
}

// Scan reads one version of a file. The facts keep no reference to the data.
func (s Scanner) Scan(data []byte) *Facts { return s.scan(data, false) }

// ScanToCompare is like Scan, but also makes the digests that [EditBetween] needs. That takes about half as long again.
func (s Scanner) ScanToCompare(data []byte) *Facts { return s.scan(data, true) }

func (s Scanner) scan(data []byte, withDigests bool) *Facts {
	const byteOrderMark = "\ufeff"
	text := string(bytes.TrimPrefix(data, []byte(byteOrderMark)))

	facts := &Facts{}
	language := languages[s.language]
	if language.syntax == nil {
		language.scan(facts, &content{text: text})
	} else {
		scanTokens(facts, language, text, withDigests)
	}

	if s.manifest != nil {
		facts.Module = s.manifest.declaredName(text)
	}
	if withDigests && s.version != nil {
		if masked, ok := s.version.mask(text); ok {
			facts.withoutVersion = digestOfText(masked)
		}
	}

	facts.provides = sortedSet(facts.provides)
	facts.needs = sortedSet(facts.needs)
	facts.symbols = sortedSet(facts.symbols)
	return facts
}

// content is a file as a language's scan function gets it. The function may overwrite the tokens, but not keep them.
type content struct {
	text string
	// all holds every token, and code all but the comments and directives.
	all  tokenList
	code tokenList
}

// contentPool lets a file's tokens use the memory of an earlier file's.
var contentPool = sync.Pool{New: func() any { return new(content) }}

// scanTokens reads a file of a language that has a syntax. It does what is the same for all, and then calls scan.
func scanTokens(facts *Facts, language *definition, text string, withDigests bool) {
	file := contentPool.Get().(*content)
	defer contentPool.Put(file)

	lexer := newLexer(language.syntax, pooled, text)
	file.text = text
	file.all = lexer.appendTokens(file.all[:0])
	file.code = appendCode(file.code[:0], file.all)

	if withDigests && lexer.isReliable() {
		facts.withoutFormatting, facts.withoutComments = digestsOfTokens(language.syntax, file.all)
	}
	facts.CodeLines = countCodeLines(file.code)
	for _, t := range file.code {
		if t.kind == literal {
			needNamedFile(facts, t.unquoted())
			needDocumentsByExtension(facts, t.unquoted())
		}
	}
	language.scan(facts, file)
}

func appendCode(code, all tokenList) tokenList {
	for _, t := range all {
		if !t.isComment() {
			code = append(code, t)
		}
	}
	return code
}

// countCodeLines takes tokens without comments. A string that spans lines counts as one.
func countCodeLines(code tokenList) int {
	lines := 0
	atLineStart := true
	for _, t := range code {
		if atLineStart && t.kind != newline {
			lines++
		}
		atLineStart = t.kind == newline
	}
	return lines
}

func countNonBlankLines(text string) int {
	lines := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			lines++
		}
	}
	return lines
}

// fileName matches a name with an extension, or one in capitals such as LICENSE.
var fileName = regexp.MustCompile(`^[\w.@+-]*\.[A-Za-z]\w{0,9}$|^[A-Z]{4,}$`)

// needNamedFile reads a string. A test that opens "users.json" is taken to use any file of that name.
func needNamedFile(facts *Facts, text string) {
	const maxNameBytes = 100
	name := path.Base(text)
	// Most strings are no names, which is much quicker to see without the pattern.
	mayBeName := strings.Contains(name, ".") || isUpper(name[len(name)-1])
	if mayBeName && len(name) < maxNameBytes && !strings.Contains(name, " ") && fileName.MatchString(name) {
		facts.need(byFileName, name)
	}
}
