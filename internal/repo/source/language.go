package source

import (
	"path"
	"slices"
	"strings"
)

// Language says how a file is read.
type Language uint8

// The languages.
const (
	NotCode   Language = iota
	PlainCode          // source code of which only the lines are counted
	Java
	OtherJVM // Groovy, Kotlin and Scala, whose imports look like Java's
	Ruby
	Gherkin
	Go
	Python
	JavaScript // and TypeScript

	languageCount
)

// languages holds the definition of each language.
var languages = [languageCount]*definition{
	NotCode:    &notCode,
	PlainCode:  &plainCode,
	Java:       &java,
	OtherJVM:   &otherJVM,
	Ruby:       &ruby,
	Gherkin:    &gherkin,
	Go:         &golang,
	Python:     &python,
	JavaScript: &javaScript,
}

// definition holds all that is particular to a language.
//
// Its functions are handed what they need. They cannot call [LanguageOf] or
// anything else that reads the list of languages, which would be an initialization cycle.
type definition struct {
	// The first four fields are required.
	name string
	// scan adds to the facts what a file provides and needs, and its test cases.
	scan func(*Facts, *content)
	// place adds to the links what follows from a file's path.
	place func(*Links, location)
	// isTest reports whether a file holds tests.
	isTest func(testCandidate) bool

	// extensions are in lower case, and have their dots.
	extensions []string
	// syntax tells the lexer how to split a file. If it is nil, scan gets only the text, and must count the lines.
	syntax *syntax
	// isTraced means that imports show who uses a file.
	isTraced bool
	// hasBuildScripts means that a file with a build file's name, such as setup.py, is one although it is code.
	hasBuildScripts bool
	// manifest is nil unless a file in the repository gives packages the names by which they are imported.
	manifest *manifest
	// looseKeys, unless nil, adds to the result of [LooseKeys].
	looseKeys func(file string, exists func(file string) bool) []Key

	// loggedExtensions are those by which a build log's name of a failed test is known to be a path.
	loggedExtensions []string
	// testUnit implements [TestUnit]. If it is nil, each file is a unit.
	testUnit func(file string) string
	// isSubtest implements [IsSubtest]. If it is nil, there are no subtests.
	isSubtest func(name string) bool

	conventions conventions
}

func (l Language) String() string { return languages[l].name }

// Traced reports whether imports show who uses a file of the language.
func (l Language) Traced() bool { return languages[l].isTraced }

var languageByExtension = indexExtensions()

func indexExtensions() map[string]Language {
	index := map[string]Language{}
	for language := range languageCount {
		for _, extension := range languages[language].extensions {
			index[extension] = language
		}
	}
	return index
}

// LanguageOf returns the language of a path, going by its extension. Vendored code is NotCode.
func LanguageOf(file string) Language {
	lower := strings.ToLower(file)
	language, known := languageByExtension[path.Ext(lower)]
	if !known || hasFolder(lower, isVendorFolder) {
		return NotCode
	}
	return language
}

func isVendorFolder(name string) bool { return slices.Contains(pooled.vendorFolders, name) }
