package source

import (
	"path"
	"regexp"
	"strings"
)

var dottedModule = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)+$`)

func (f *Facts) scanPython(tokens []token) {
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		next := at(tokens, i+1)
		switch {
		case t.kind == literal:
			// import_module("a.b"), mock.patch("a.b.c") and settings name modules in strings.
			if name := t.unquoted(); len(name) < 200 && (dottedModule.MatchString(name) || at(tokens, i-2).is("import_module")) {
				f.needPython(0, name)
			}
		case t.is("from"):
			i = f.scanPythonFrom(tokens, i+1)
		case t.is("import"):
			for _, name := range importedNames(tokens, i+1) {
				f.needPython(0, name)
			}
		case t.is("def") && strings.HasPrefix(next.text, "test"):
			f.TestCases++
			f.declare(next.text)
		case t.is("class") && next.kind == word:
			f.declare(next.text)
		}
	}
}

// scanPythonFrom reads `from ..a.b import c, d` and returns the index of the last token used.
func (f *Facts) scanPythonFrom(tokens []token, i int) int {
	start := i
	dots := 0
	module := ""
	for ; at(tokens, i).is("."); i++ {
		dots++
	}
	if !at(tokens, i).is("import") {
		module, i = dottedName(tokens, i)
		i++
	}
	if !at(tokens, i).is("import") { // raise ... from, or yield from
		return start - 1
	}
	f.needPython(dots, module)
	// Each name may be a submodule.
	for _, name := range importedNames(tokens, i+1) {
		f.needPython(dots, strings.TrimPrefix(module+"."+name, "."))
	}
	return i
}

func importedNames(tokens []token, i int) (names []string) {
	bracketed := at(tokens, i).is("(")
	for ; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.is(")") || t.is(";") || (t.kind == newline && !bracketed && !tokens[i-1].is(`\`)):
			return names
		case t.is("as"):
			i++
		case t.kind == word:
			var name string
			name, i = dottedName(tokens, i)
			names = append(names, name)
		}
	}
	return names
}

// needPython needs a module and the packages above it, which importing it also runs.
func (f *Facts) needPython(dots int, module string) {
	for name := range ancestors(path.Clean(strings.ReplaceAll(module, ".", "/"))) {
		if dots > 0 {
			f.needRelative(spacePath, strings.Repeat("../", dots-1)+name)
		} else if name != "." {
			f.need(spacePython, name)
		}
	}
}

// placePython offers the module under every root that could be on sys.path.
func (l *Links) placePython(stem string, isTest bool) {
	for folder := range ancestors(path.Dir(stem)) {
		l.need(spacePath, path.Join(folder, "__init__.py"))
		if isTest {
			l.need(spacePath, path.Join(folder, "conftest.py"))
		}
	}
	if path.Base(stem) == "__init__" {
		stem = path.Dir(stem)
	}
	l.provide(spacePath, stem)
	for tail := range tails(stem) {
		l.provide(spacePython, tail)
	}
}
