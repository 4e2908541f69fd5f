package source

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
)

// javaScript covers TypeScript and JSX too.
var javaScript = definition{
	name:       "JavaScript",
	scan:       scanJavaScript,
	place:      placeJavaScript,
	isTest:     isUsualTest,
	extensions: javaScriptExtensions,
	syntax: &syntax{
		lineComment:      "//",
		hasBlockComments: true,
		skipString:       skipJavaScriptString,
		skipOwnToken:     skipJavaScriptToken,
		mayEndStatement:  mayEndScriptStatement,
	},
	isTraced:         true,
	hasBuildScripts:  true,
	manifest:         &manifest{fileName: npmManifest, declaredName: npmPackageName, importKey: npmImportKey},
	looseKeys:        javaScriptLooseKeys,
	loggedExtensions: []string{".js", ".jsx", ".ts", ".tsx"},
	conventions: conventions{
		buildNames: `package(-lock)?\.json npm-shrinkwrap\.json pnpm-.*\.yaml bun\.lockb \.npmrc \.nvmrc \.yarnrc.*
			\.babelrc.* [tj]sconfig.*\.json .*\.config\.[cm]?[jt]s`,
		vendorFolders: "node_modules",
		testFolders:   "__tests__ __mocks__ __snapshots__ __fixtures__",
		directiveMarks: `<reference //# eslint jshint tslint istanbul webpack __pure__
			@ts- @flow @jsx @jest- @vite`,
		operandKeywords: "return typeof case in of void delete throw yield await else do",
		versionFiles: []*versionFile{
			{names: npmManifest, mask: maskNPMVersion},
			{names: "version.js version.ts", mask: maskVersionConstant},
		},
	},
}

const npmManifest = "package.json"

var javaScriptExtensions = []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"}

var (
	// javaScriptModule names a module by any tail of its path, without the extension.
	javaScriptModule = newNamespace('m')
	// npmPackage names all the code of a package by the name in its manifest.
	npmPackage = newNamespace('n')
)

func skipJavaScriptString(l *lexer, quote byte) {
	form := plainQuoting(quote)
	if quote == '`' {
		form.interpolation = "${"
	}
	l.skipQuoted(form)
}

// skipJavaScriptToken consumes a regular expression, and notices JSX.
func skipJavaScriptToken(l *lexer, _ bool) tokenKind {
	isSlash := l.sees("/") && !l.sees("//") && !l.sees("/*")
	opensTag := l.sees("<") && l.expectsOperand() && !l.last.is("<")
	closesTag := isSlash && (l.last.is("<") || l.sees("/>"))
	switch {
	case opensTag || closesTag:
		// JSX text is neither code nor string, and may hold // and quotes.
		l.unreliable = true
	case isSlash:
		return skipJavaScriptRegexp(l)
	}
	return noToken
}

// skipJavaScriptRegexp starts at a slash, and returns noToken if that divides.
func skipJavaScriptRegexp(l *lexer) tokenKind {
	const maxRegexpBytes = 2000
	line, _, _ := strings.Cut(l.peek(maxRegexpBytes), "\n")
	expression := leadingRegexp(line)
	if expression == "" {
		return noToken
	}
	if l.expectsOperand() {
		l.pos += len(expression)
		return literal
	}
	// After a bracket only a parser could tell. It matters if the would-be
	// expression holds something that reads as the start of a comment.
	if l.last.kind == symbol && strings.Contains(expression, `\/`) {
		l.unreliable = true
	}
	return noToken
}

// leadingRegexp returns a line from its first slash to the one that would close a regular expression, or "".
func leadingRegexp(line string) string {
	inClass := false
	for i := 1; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '[':
			inClass = true
		case ']':
			inClass = false
		case '/':
			if !inClass {
				return line[:i+1]
			}
		}
	}
	return ""
}

func scanJavaScript(facts *Facts, file *content) {
	code := file.code
	for i, t := range code {
		if t.kind == literal {
			scanJavaScriptString(facts, code, i)
		} else if isJavaScriptTestCase(code, i) {
			facts.TestCases++
		}
	}
}

func isJavaScriptTestCase(code tokenList, i int) bool {
	hasTestName := code[i].is("it") || code[i].is("test")
	return hasTestName && code.at(i+1).is("(") && !code.at(i-1).is(".")
}

// javaScriptLoaders are the functions that take the name of a module.
var javaScriptLoaders = setOf("require import mock doMock requireActual importActual resolve")

// scanJavaScriptString reads the string at i. A relative path counts wherever it stands, and a name only in an import.
func scanJavaScriptString(facts *Facts, code tokenList, i int) {
	const maxSpecifierBytes = 300
	if len(code[i].text) > maxSpecifierBytes {
		return
	}
	specifier, _, _ := strings.Cut(code[i].unquoted(), "?")
	fixedPart, _, isComputed := strings.Cut(specifier, "${")
	isRelative := strings.HasPrefix(specifier, "./") || strings.HasPrefix(specifier, "../")

	previous := code.at(i - 1)
	isLoaderArgument := previous.is("(") && javaScriptLoaders[code.at(i-2).text]
	isImport := previous.is("from") || previous.is("import") || isLoaderArgument
	importsFolder := isImport && (specifier == "." || specifier == "..")

	switch {
	case isRelative && isComputed:
		facts.needRelative(belowFolder, globFolder(fixedPart+"*"))
	case isRelative || importsFolder:
		facts.needRelative(byPath, specifier)
		// TypeScript imports ./a.js to mean a.ts.
		facts.needRelative(byPath, withoutJavaScriptExtension(specifier))
	case isImport:
		needJavaScriptPackage(facts, withoutJavaScriptExtension(specifier))
	}
}

// needJavaScriptPackage covers a workspace's package, and the aliases such as @/ and ~/ that stand for a source root.
func needJavaScriptPackage(facts *Facts, specifier string) {
	facts.need(javaScriptModule, specifier)

	first, below, _ := strings.Cut(specifier, "/")
	facts.need(npmPackage, first)
	if strings.HasPrefix(first, "@") || first == "~" {
		second, _, _ := strings.Cut(below, "/")
		facts.need(npmPackage, first+"/"+second)
		facts.need(javaScriptModule, below)
		facts.need(javaScriptModule, strings.TrimPrefix(specifier, "@"))
	}
}

func withoutJavaScriptExtension(file string) string {
	if slices.Contains(javaScriptExtensions, path.Ext(file)) {
		return withoutExtension(file)
	}
	return file
}

// placeJavaScript offers a/b.js and a/b.d.ts as a/b, and a/index.js also as a.
func placeJavaScript(links *Links, file location) {
	module := strings.TrimSuffix(file.stem, ".d")
	provideJavaScriptModule(links, module)
	if path.Base(module) == "index" {
		provideJavaScriptModule(links, file.folder)
	}
}

func provideJavaScriptModule(links *Links, module string) {
	links.provide(byPath, module)
	for tail := range tails(module) {
		links.provide(javaScriptModule, tail)
	}
}

// javaScriptLooseKeys covers ./a meaning a.vue or a.ios.js, and a package's folder meaning any file that
// its manifest names. Neither is taken to mean a test.
func javaScriptLooseKeys(file string, exists func(file string) bool) []Key {
	name := path.Base(file)
	if usualTestStem.MatchString(withoutExtension(name)) {
		return nil
	}

	beforeDots, _, _ := strings.Cut(name, ".")
	keys := []Key{byPath.key(strings.TrimSuffix(file, name) + beforeDots)}
	if beforeDots == "index" {
		keys = append(keys, byPath.key(path.Dir(file)))
	}
	for folder := range ancestors(path.Dir(file)) {
		if exists(path.Join(folder, npmManifest)) {
			return append(keys, byPath.key(folder))
		}
	}
	return keys
}

func npmPackageName(text string) string {
	var fields struct {
		Name string `json:"name"`
	}
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		return ""
	}
	return fields.Name
}

// npmImportKey takes an import of a package to use all of its code.
func npmImportKey(modules Modules, folder string) (Key, bool) {
	_, name, found := modules.nearest(npmManifest, folder)
	if !found {
		return 0, false
	}
	return npmPackage.key(name), true
}

// maskNPMVersion gives up if the same number also stands under a nested "version", since it cannot tell the two apart.
func maskNPMVersion(text string) (string, bool) {
	var fields struct {
		Version string `json:"version"`
	}
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		return "", false
	}
	ownVersion := regexp.MustCompile(`"version"\s*:\s*"` + regexp.QuoteMeta(fields.Version) + `"`)
	if len(ownVersion.FindAllStringIndex(text, 2)) != 1 {
		return "", false
	}
	return ownVersion.ReplaceAllString(text, `"version"`), true
}
