package source

import (
	"path"
	"regexp"
	"strings"
)

var python = definition{
	name:       "Python",
	scan:       scanPython,
	place:      placePython,
	isTest:     isUsualTest,
	extensions: []string{".py", ".pyi"},
	syntax: &syntax{
		lineComment:        "#",
		skipString:         skipPythonString,
		indentationMatters: true,
	},
	isTraced:         true,
	hasBuildScripts:  true,
	looseKeys:        pythonLooseKeys,
	loggedExtensions: []string{".py"},
	conventions: conventions{
		buildNames: `setup\.(py|cfg) pyproject\.toml tox\.ini pytest\.ini noxfile\.py pipfile manifest\.in
			\.python-version .*(requirements|constraints).*\.(txt|in) environment\.ya?ml`,
		buildFolders:   "requirements",
		directiveMarks: "-*- coding: coding= noqa >>> type: fmt: mypy: pyright: ruff: isort:",
		versionFiles: []*versionFile{
			{names: "pyproject.toml setup.cfg", mask: maskTOMLVersion},
			{names: "version.py _version.py __version__.py", mask: maskVersionConstant},
			{names: "__about__.py __init__.py setup.py", mask: maskVersionConstant},
		},
	},
}

const pytestFixtures = "conftest.py"

// Both of these name a module by any tail of its path, without the extension.
var (
	pythonModule = newNamespace('p')
	// pythonEntryPoint is needed by strings such as "a.b:main", and provided only loosely.
	pythonEntryPoint = newNamespace('q')
)

func skipPythonString(l *lexer, quote byte) {
	const maxPrefixBytes = 2
	prefix := l.last
	hasFields := prefix.kind == word && len(prefix.text) <= maxPrefixBytes && strings.ContainsAny(prefix.text, "fFtT")

	start := l.pos
	skipPlainOrTripleQuoted(l, quote)

	// Since Python 3.12 an f-string's field may hold the string's own quote, which leaves a brace open here.
	text := l.text[start:l.pos]
	if hasFields && strings.Count(text, "{") != strings.Count(text, "}") {
		l.unreliable = true
	}
}

func scanPython(facts *Facts, file *content) {
	code := file.code
	for i := 0; i < len(code); i++ {
		t := code[i]
		next := code.at(i + 1)
		switch {
		case t.kind == literal:
			scanPythonString(facts, code, i)
		case t.is("from"):
			i = scanPythonFrom(facts, code, i)
		case t.is("import"):
			for _, module := range pythonImportedNames(code, i) {
				needPythonModule(facts, 0, module)
			}
		case t.is("def") && strings.HasPrefix(next.text, "test"):
			facts.TestCases++
			facts.declare(next.text)
		case t.is("class") && next.kind == word:
			facts.declare(next.text)
		}
	}
}

var (
	pythonDottedName = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)+$`)
	// pythonEntryPointName captures the module of "a.b:main".
	pythonEntryPointName = regexp.MustCompile(`^([A-Za-z_][\w.]*):[A-Za-z_]`)
)

// scanPythonString reads the string at i, since import_module("a.b"), mock.patch("a.b.c") and settings name modules.
func scanPythonString(facts *Facts, code tokenList, i int) {
	const maxModuleBytes = 200
	text := code[i].unquoted()
	// Most strings name no module, which is much quicker to see without the patterns.
	isDotted := strings.Contains(text, ".") && !strings.Contains(text, " ") && pythonDottedName.MatchString(text)
	if len(text) < maxModuleBytes && (isDotted || code.at(i-2).is("import_module")) {
		needPythonModule(facts, 0, text)
	}
	if len(text) > maxLooseNameBytes || !strings.Contains(text, ":") {
		return
	}
	match := pythonEntryPointName.FindStringSubmatch(text)
	if match != nil {
		facts.need(pythonEntryPoint, strings.ReplaceAll(match[1], ".", "/"))
	}
}

// scanPythonFrom reads `from ..a.b import c, d` at an index, and returns the index of its "import".
// For the "from" of a raise or a yield it returns the index that it was given.
func scanPythonFrom(facts *Facts, code tokenList, from int) int {
	i := from + 1
	dots := 0
	for code.at(i).is(".") {
		dots++
		i++
	}
	module := ""
	if !code.at(i).is("import") {
		name, last := code.dottedName(i)
		module = name
		i = last + 1
	}
	if !code.at(i).is("import") {
		return from
	}

	needPythonModule(facts, dots, module)
	// Each imported name may be a submodule.
	for _, name := range pythonImportedNames(code, i) {
		needPythonModule(facts, dots, strings.TrimPrefix(module+"."+name, "."))
	}
	return i
}

// pythonImportedNames returns the names that follow the "import" at an index, without their aliases.
func pythonImportedNames(code tokenList, importIndex int) []string {
	var names []string
	isBracketed := code.at(importIndex + 1).is("(")
	for i := importIndex + 1; i < len(code); i++ {
		t := code[i]
		endsStatement := t.isNewline() && !isBracketed && !code[i-1].is(`\`)
		switch {
		case endsStatement || t.isOneOf(");"):
			return names
		case t.is("as"):
			i++
		case t.kind == word:
			name, last := code.dottedName(i)
			names = append(names, name)
			i = last
		}
	}
	return names
}

// needPythonModule needs a module and the packages above it, which importing it also runs.
// leadingDots is zero for an absolute import.
func needPythonModule(facts *Facts, leadingDots int, module string) {
	modulePath := path.Clean(strings.ReplaceAll(module, ".", "/"))
	for name := range ancestors(modulePath) {
		if leadingDots > 0 {
			facts.needRelative(byPath, strings.Repeat("../", leadingDots-1)+name)
		} else if name != "." {
			facts.need(pythonModule, name)
		}
	}
}

// placePython offers the module under every root that could be on sys.path.
func placePython(links *Links, file location) {
	for folder := range ancestors(file.folder) {
		links.need(byPath, path.Join(folder, "__init__.py"))
		if file.isTest {
			links.need(byPath, path.Join(folder, pytestFixtures))
		}
	}

	module := file.stem
	if path.Base(module) == "__init__" {
		module = file.folder
	}
	links.provide(byPath, module)
	for tail := range tails(module) {
		links.provide(pythonModule, tail)
	}
}

func pythonLooseKeys(file string, _ func(string) bool) []Key {
	module := strings.TrimSuffix(withoutExtension(file), "/__init__")
	var keys []Key
	for tail := range tails(module) {
		keys = append(keys, pythonEntryPoint.key(tail))
	}
	return keys
}
