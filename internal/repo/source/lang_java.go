package source

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

var java = definition{
	name:       "Java",
	scan:       scanJava,
	place:      placeJava,
	isTest:     isJavaTest,
	extensions: []string{".java"},
	syntax: &syntax{
		lineComment:      "//",
		hasBlockComments: true,
		skipString:       skipPlainOrTripleQuoted,
	},
	isTraced:         true,
	loggedExtensions: []string{".java"},
	conventions: conventions{
		buildNames:      `pom\.xml build\.xml ivy\.xml gradle\.properties gradlew.* mvnw.*`,
		buildExtensions: ".gradle .kts .jar",
		buildFolders:    ".mvn gradle buildsrc",
		testFolders:     "it",
		// The compiler reads a Unicode escape even in a comment, which it may end.
		directiveMarks: `\u00 nopmd checkstyle`,
		versionFiles: []*versionFile{
			{names: "pom.xml", mask: maskPOMVersion},
			{names: "build.gradle build.gradle.kts gradle.properties", mask: maskGradleVersion},
		},
	},
}

// otherJVM covers Groovy, Kotlin and Scala. Read as Java, they yield most of their imports and tests.
var otherJVM = definition{
	name:       "other JVM",
	scan:       scanJava,
	place:      placeJava,
	isTest:     isJavaTest,
	extensions: []string{".groovy", ".kt", ".scala"},
	syntax: &syntax{
		lineComment:      "//",
		hasBlockComments: true,
		skipString:       skipPlainOrTripleQuoted,
		isIncomplete:     true,
	},
	loggedExtensions: []string{".groovy"},
	conventions:      conventions{buildExtensions: ".sbt"},
}

// javaType names a type by its package and its own name, as a.b.C.
var javaType = newNamespace('j')

var javaTestStem = regexp.MustCompile(`^Test[A-Z_]|(Tests?|TestCase|[a-z0-9]IT|Spec|Suite)$`)

func isJavaTest(file testCandidate) bool {
	return file.inTestFolder && (file.hasCases || javaTestStem.MatchString(file.stem))
}

// placeJava adds nothing, since a file's package is in its text.
func placeJava(*Links, location) {}

var (
	javaTypeKeywords    = setOf("class interface enum record trait object")
	javaTestAnnotations = setOf("Test ParameterizedTest RepeatedTest TestFactory Theory")
)

// scanJava links by qualified type names. A bare name may belong to the file's
// own package or to any imported with a wildcard, so it is needed from each.
func scanJava(facts *Facts, file *content) {
	scanner := javaScanner{facts: facts, code: slices.DeleteFunc(file.code, token.isNewline), bareNames: set{}}
	for i := 0; i < len(scanner.code); i++ {
		switch scanner.code[i].kind {
		case literal:
			scanner.scanString(scanner.code[i].unquoted())
		case word:
			i = scanner.scanWord(i)
		}
	}

	for _, scope := range append(scanner.wildcards, scanner.ownPackage) {
		for name := range scanner.bareNames {
			facts.need(javaType, scope+"."+name)
		}
	}
}

type javaScanner struct {
	facts *Facts
	// code has no newlines.
	code tokenList

	ownPackage string
	// wildcards holds a.b for each `import a.b.*`.
	wildcards []string
	// bareNames holds the capitalised names that are used without a package.
	bareNames set
	// awaitsTestMethod means that a test annotation has been counted, whose method has yet to come.
	awaitsTestMethod bool
}

// scanString covers Class.forName("a.b.C") and the like.
func (s *javaScanner) scanString(text string) {
	const maxNameBytes = 200
	if len(text) < maxNameBytes && !strings.Contains(text, " ") {
		s.needQualifiedType(text)
	}
}

// scanWord reads what starts with the word at i, and returns the index of the last token that it used.
func (s *javaScanner) scanWord(i int) (last int) {
	text := s.code[i].text
	previous := s.code.at(i - 1)
	next := s.code.at(i + 1)
	switch {
	case text == "package" && s.ownPackage == "":
		s.ownPackage, last = s.code.dottedName(i + 1)
		return last
	case next.isCapitalised() && javaTypeKeywords[text] && !previous.is("."):
		s.facts.provide(javaType, s.ownPackage+"."+next.text)
		s.facts.declare(next.text)
	case text == "void" && s.code.at(i+2).is("("):
		s.scanVoidMethod(next.text)
	case previous.is("@") && javaTestAnnotations[text]:
		s.facts.TestCases++
		s.awaitsTestMethod = true
	default:
		return s.scanName(i)
	}
	return i
}

func (s *javaScanner) scanVoidMethod(name string) {
	switch {
	case s.awaitsTestMethod:
		s.awaitsTestMethod = false
		s.facts.declare(name)
	case strings.HasPrefix(name, "test"):
		// JUnit 3 knows its tests by their names.
		s.facts.TestCases++
		s.facts.declare(name)
	}
}

// scanName reads a bare or dotted name, and returns the index of its last word.
func (s *javaScanner) scanName(i int) (last int) {
	if s.code[i].isCapitalised() {
		s.bareNames[s.code[i].text] = true
	}
	if !s.code.at(i + 1).is(".") {
		return i
	}
	name, last := s.code.dottedName(i)
	s.needQualifiedType(name)
	if s.code.at(last+1).is(".") && s.code.at(last+2).is("*") {
		s.wildcards = append(s.wildcards, name)
	}
	return last
}

// needQualifiedType needs a.b.C out of a name such as a.b.C.Inner.member.
func (s *javaScanner) needQualifiedType(name string) {
	for dot := 1; dot+1 < len(name); dot++ {
		if name[dot] == '.' && isUpper(name[dot+1]) {
			typeName, _, _ := strings.Cut(name[dot+1:], ".")
			s.facts.need(javaType, name[:dot+1+len(typeName)])
			return
		}
	}
}

// maskGradleVersion leaves an indented "version" alone, which may be a plug-in's. Android's own names are indented.
var maskGradleVersion = maskVersionAfter(
	`^(?:(?:project\.)?version|VERSION_NAME|VERSION_CODE|[ \t]*versionName|[ \t]*versionCode)[ \t=]+["']?`)

// maskPOMVersion masks the project's version and tag. It masks the parent's version
// only if the parent is of the same group, since an outside parent is a dependency.
func maskPOMVersion(text string) (string, bool) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// Only ASCII element names are looked at, so the declared encoding does not matter.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }

	var pom maskedPOM
	for {
		start := decoder.InputOffset()
		xmlToken, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return pom.finish()
		}
		if err != nil {
			return "", false
		}
		isWellFormed := pom.add(xmlToken, text[start:decoder.InputOffset()])
		if !isWellFormed {
			return "", false
		}
	}
}

// maskedPOM collects the text of a pom.xml without the project's version.
type maskedPOM struct {
	kept strings.Builder
	// openElements holds the names of the elements around the current token, outermost first.
	openElements []string

	group         string
	parentGroup   string
	parentVersion string
}

// add takes a token and its text. It returns false for an end tag that does not match.
func (p *maskedPOM) add(xmlToken xml.Token, text string) bool {
	switch xmlToken := xmlToken.(type) {
	case xml.StartElement:
		p.openElements = append(p.openElements, xmlToken.Name.Local)
	case xml.EndElement:
		innermost := len(p.openElements) - 1
		if innermost < 0 || p.openElements[innermost] != xmlToken.Name.Local {
			return false
		}
		p.openElements = p.openElements[:innermost]
	case xml.CharData:
		switch {
		case p.isIn("project", "version"), p.isIn("project", "scm", "tag"):
			return true
		case p.isIn("project", "parent", "version"):
			p.parentVersion += text
			return true
		case p.isIn("project", "groupId"):
			p.group += string(xmlToken)
		case p.isIn("project", "parent", "groupId"):
			p.parentGroup += string(xmlToken)
		}
	}
	p.kept.WriteString(text)
	return true
}

func (p *maskedPOM) isIn(elements ...string) bool { return slices.Equal(p.openElements, elements) }

// finish returns the masked text, and false if the file was empty or cut short.
func (p *maskedPOM) finish() (string, bool) {
	// A project without a group of its own has its parent's.
	hasOutsideParent := p.group != "" && p.group != p.parentGroup
	if hasOutsideParent {
		p.kept.WriteString("\x00" + p.parentVersion)
	}
	return p.kept.String(), len(p.openElements) == 0 && p.kept.Len() > 0
}
