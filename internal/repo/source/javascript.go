package source

import (
	"path"
	"strings"
)

// skipJavaScriptSlash consumes a regular expression, if one starts here.
func (l *lexer) skipJavaScriptSlash() bool {
	rest := l.rest()
	// JSX text is neither code nor string, and may hold // and quotes.
	if (rest[0] == '<' && l.expectsOperand() && !l.last.is("<")) || (rest[0] == '/' && l.last.is("<")) || strings.HasPrefix(rest, "/>") {
		l.unreliable = true
		return false
	}
	if rest[0] != '/' {
		return false
	}
	line, _, _ := strings.Cut(rest[:min(len(rest), 2000)], "\n")
	end := regexpEnd(line)
	if !l.expectsOperand() {
		// After a bracket only a parser could tell. It matters if the would-be
		// expression holds something that reads as the start of a comment.
		l.unreliable = l.unreliable || (l.last.kind == symbol && end > 0 && strings.Contains(line[:end], `\/`))
		return false
	}
	l.pos += end
	return end > 0
}

// regexpEnd returns the length of the regular expression that starts a line, or zero.
func regexpEnd(line string) int {
	inClass := false
	for i := 1; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '[', ']':
			inClass = line[i] == '['
		case '/':
			if !inClass {
				return i + 1
			}
		}
	}
	return 0
}

var moduleLoaders = wordSet("require import mock doMock requireActual importActual resolve")

func (f *Facts) scanJavaScript(tokens []token) {
	for i, t := range tokens {
		before := at(tokens, i-1)
		if (t.is("it") || t.is("test")) && !before.is(".") && at(tokens, i+1).is("(") {
			f.TestCases++
		}
		if t.kind != literal || len(t.text) > 300 {
			continue
		}
		specifier, _, _ := strings.Cut(t.unquoted(), "?")
		isRelative := strings.HasPrefix(specifier, "./") || strings.HasPrefix(specifier, "../")
		isImport := before.is("from") || before.is("import") || (before.is("(") && moduleLoaders[at(tokens, i-2).text])
		switch prefix, _, computed := strings.Cut(specifier, "${"); {
		case isRelative && computed:
			f.needRelative(spaceUnder, globFolder(prefix+"*"))
		case isRelative || (isImport && (specifier == "." || specifier == "..")):
			f.needRelative(spacePath, specifier)
			f.needRelative(spacePath, withoutScriptExtension(specifier)) // TypeScript imports ./a.js to mean a.ts.
		case isImport:
			f.needPackage(withoutScriptExtension(specifier))
		}
	}
}

// needPackage covers a workspace package, and the aliases such as @/ and ~/ that stand for a source root.
func (f *Facts) needPackage(specifier string) {
	f.Packages = append(f.Packages, strings.Clone(specifier))
	f.need(spaceScript, specifier)
	first, below, _ := strings.Cut(specifier, "/")
	f.need(spacePackage, first)
	if strings.HasPrefix(first, "@") || first == "~" {
		second, _, _ := strings.Cut(below, "/")
		f.need(spacePackage, first+"/"+second)
		f.need(spaceScript, below)
		f.need(spaceScript, strings.TrimPrefix(specifier, "@"))
	}
}

func withoutScriptExtension(file string) string {
	if languages[path.Ext(file)] == JavaScript {
		return strings.TrimSuffix(file, path.Ext(file))
	}
	return file
}

func (l *Links) placeJavaScript(stem string) {
	stems := []string{strings.TrimSuffix(stem, ".d")}
	if path.Base(stems[0]) == "index" {
		stems = append(stems, path.Dir(stem))
	}
	for _, stem := range stems {
		l.provide(spacePath, stem)
		for tail := range tails(stem) {
			l.provide(spaceScript, tail)
		}
	}
}
