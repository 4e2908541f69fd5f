package source

import (
	"go/parser"
	gotoken "go/token"
	"path"
	"strings"
)

func (f *Facts) scanGo(text string, tokens []token) {
	// A file with syntax errors still yields the imports before them.
	file, _ := parser.ParseFile(gotoken.NewFileSet(), "", text, parser.ImportsOnly|parser.SkipObjectResolution)
	commentsAreCode := false
	for _, spec := range file.Imports {
		importPath := strings.Trim(spec.Path.Value, "\"`")
		commentsAreCode = commentsAreCode || importPath == "C"
		f.need(spaceGoImport, importPath)
		for tail := range tails(importPath) {
			f.need(spaceGoTail, tail)
		}
	}
	for i, t := range tokens {
		if patterns, embeds := strings.CutPrefix(t.text, "//go:embed "); embeds && t.kind == directive {
			f.hazards |= Embeds
			for pattern := range strings.FieldsSeq(patterns) {
				pattern = strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:")
				f.needRelative(spacePath, pattern)
				f.needRelative(spaceUnder, globFolder(pattern))
			}
		}
		name := at(tokens, i+1).text
		isExample := strings.HasPrefix(name, "Example")
		if t.is("func") && (isExample || strings.HasPrefix(name, "Test") || strings.HasPrefix(name, "Fuzz")) {
			f.TestCases++
			f.declare(name)
			commentsAreCode = commentsAreCode || isExample
		}
	}
	// cgo compiles a comment, and an example's expected output is one.
	if commentsAreCode {
		f.formatless = 0
		f.commentless = 0
	}
}

// placeGo makes the files of a package depend on each other, since they need no import to do so.
func (l *Links) placeGo(dir string, isTest bool) {
	l.need(spaceGoPackage, dir)
	if isTest {
		l.provide(spaceGoTests, dir)
		l.need(spaceGoTests, dir)
		l.need(spaceUnder, path.Join(dir, "testdata"))
	} else {
		l.provide(spaceGoPackage, dir)
	}
}
