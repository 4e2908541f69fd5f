package reports

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// hiddenMark stands where the rest of a name was cut off.
const hiddenMark = "…"

// HideValues cuts out of tests' names the values that runners write into them, since any may be a secret.
// It must be the last thing done to a report. variables holds NAME=VALUE pairs.
//
// Nothing tells a secret from another value, so the rule is the reverse: a parameter or a title is kept only as far
// as its words stand in the test's own file. No digest of the rest is kept, since a short password could be found from one.
func (r *Report) HideValues(variables []string) {
	h := &hider{checkout: r.checkout, variables: variableMarker(variables), fileWords: map[string]wordSet{}}
	alike := map[string][]int{}
	for i, test := range r.Tests {
		if id, changed := h.cleanID(test); changed {
			alike[id] = append(alike[id], i)
		}
	}
	for id, positions := range alike {
		// Parallel runners report in any order, and a test should have the same number in each run.
		slices.SortFunc(positions, func(a, b int) int { return cmp.Compare(r.Tests[a].ID, r.Tests[b].ID) })
		for i, position := range positions {
			r.Tests[position].ID = numbered(id, i+1)
		}
	}
	for i, name := range r.BuildFailures {
		r.BuildFailures[i] = h.clean(name, parameterStarts, nil, false)
	}
}

type hider struct {
	checkout Checkout
	// variables replaces each value from the environment with hiddenMark.
	variables *strings.Replacer
	fileWords map[string]wordSet
	// titleWords holds those of all test files whose tests have titles. It is nil until it is needed.
	titleWords wordSet
}

// HasHiddenValue reports whether HideValues has cut the test's name.
func (t Test) HasHiddenValue() bool { return strings.Contains(t.ID, hiddenMark) }

// hasTitles reports whether a file's language names tests with strings, which a test may put together.
func hasTitles(file string) bool {
	language := source.LanguageOf(file)
	return language == source.JavaScript || language == source.Ruby
}

// parameterStarts holds the characters with which runners start a test's parameters.
const parameterStarts = "[({"

func (h *hider) cleanID(test Test) (id string, changed bool) {
	from := test.origin
	known := h.wordsOf(test.File)
	allIsData := hasTitles(test.File)
	// jest-junit names no file, so such a title is compared with every file that could hold it.
	if test.File == "" && (isTitle(test.name) || isTitle(from.class)) && len(h.wordsOfTitles()) > 0 {
		known = h.wordsOfTitles()
		allIsData = true
	}
	clean := func(name string) string {
		return h.clean(name, parameterStarts, known, allIsData || (test.File != "" && isTitle(name)))
	}

	var suite, class, name string
	if isGoTestFile(test.File) {
		suite = from.suite
		class = from.class
		name = h.clean(test.name, "/", known, false)
	} else {
		suite = clean(from.suite)
		class = clean(from.class)
		name = clean(test.name)
	}
	changed = suite != from.suite || class != from.class || name != test.name
	if from.fromPlugin {
		return joinID(from.file, name), changed
	}
	return joinID(suite, class, name), changed
}

// isTitle tells free text from the name of a function, class or file.
func isTitle(name string) bool {
	if start := strings.IndexAny(name, parameterStarts); start >= 0 {
		name = name[:start]
	}
	return strings.Contains(name, " ")
}

// clean cuts a name off before its first value. The name's parameters begin at the first of some characters.
// Before them stands an identifier, unless allIsData is set. An identifier may be declared in another file, as an
// inherited test's is, so it is cut only if it holds a variable's value or looks like a token.
func (h *hider) clean(name, starts string, known wordSet, allIsData bool) string {
	if known.firstUnknown(name) < 0 {
		return name
	}
	identifier := name
	if start := strings.IndexAny(name, starts); start >= 0 {
		identifier = name[:start]
	}
	// Some libraries write a case's number, and then its parameters, into the function's name.
	if match := caseNumber.FindStringIndex(identifier); match != nil && known != nil {
		identifier = identifier[:match[1]-1]
	}
	if allIsData {
		identifier = ""
	}

	cut := h.firstValue(identifier)
	if cut < 0 {
		unknown := known.firstUnknown(name[len(identifier):])
		if unknown < 0 {
			return name
		}
		cut = len(identifier) + unknown
	}
	// The start of a value may consist of words that the file happens to have.
	switch {
	case cut > len(identifier) && !allIsData:
		cut = len(identifier) + 1
	default:
		cut = strings.LastIndex(name[:cut], " ") + 1
	}
	return name[:cut] + hiddenMark
}

var caseNumber = regexp.MustCompile(`_\d+_`)

// firstValue returns where an identifier starts to hold a variable's value or a token, or -1.
func (h *hider) firstValue(identifier string) int {
	first := strings.Index(h.variables.Replace(identifier), hiddenMark)
	for word := range strings.FieldsFuncSeq(identifier, partsWords) {
		if !looksLikeToken(word) {
			continue
		}
		if start := strings.Index(identifier, word); first < 0 || start < first {
			return start
		}
	}
	return first
}

func looksLikeToken(word string) bool {
	const shortestToken, fewestDigits = 16, 4
	digits := 0
	for _, c := range word {
		if unicode.IsDigit(c) {
			digits++
		}
	}
	return len(word) >= shortestToken && digits >= fewestDigits
}

// variableMarker finds the values of all variables, whatever their names, and also their parts:
// a runner may escape a line break, and a test may take the password out of a URL.
func variableMarker(variables []string) *strings.Replacer {
	const shortestValue = 6
	var pairs []string
	for _, variable := range variables {
		_, value, _ := strings.Cut(variable, "=")
		parts := strings.FieldsFunc(value, partsWords)
		asIdentifier := strings.Join(parts, "_")
		// Paths are full of plain words, which tests' names have too.
		parts = slices.DeleteFunc(parts, func(part string) bool { return !strings.ContainsFunc(part, unicode.IsDigit) })
		for _, text := range append(parts, value, asIdentifier) {
			if len(text) >= shortestValue {
				pairs = append(pairs, text, hiddenMark)
			}
		}
	}
	return strings.NewReplacer(pairs...)
}

// wordSet holds runs of letters and digits, in lower case.
type wordSet map[string]bool

func partsWords(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }

// wordsOf returns nil for a test whose file was not found.
func (h *hider) wordsOf(file string) wordSet {
	if file != "" && h.fileWords[file] == nil {
		h.fileWords[file] = wordSet{}
		h.addWords(h.fileWords[file], file)
	}
	return h.fileWords[file]
}

func (h *hider) wordsOfTitles() wordSet {
	if h.titleWords == nil {
		h.titleWords = wordSet{}
		for _, file := range h.checkout.Files {
			if hasTitles(file) && (source.InTestFolder(file) || source.KindOf(file, nil) == datasets.Test) {
				h.addWords(h.titleWords, file)
			}
		}
	}
	return h.titleWords
}

func (h *hider) addWords(words wordSet, file string) {
	content, _ := fs.ReadFile(h.checkout.FS, file) // Unread, it has no words, and more is hidden.
	for word := range strings.FieldsFuncSeq(file+" "+string(content), partsWords) {
		word = strings.ToLower(word)
		if !words[word] {
			words[strings.Clone(word)] = true // A part of the file's text would keep all of it in memory.
		}
	}
}

// firstUnknown returns where the first word that is not in the set starts, or -1.
// Runners number the cases of a test, so a short number that stands alone counts as known.
func (s wordSet) firstUnknown(text string) int {
	const longestNumber = 3
	end, numbers := 0, 0
	for word := range strings.FieldsFuncSeq(text, partsWords) {
		start := end + strings.Index(text[end:], word)
		end = start + len(word)
		if s[strings.ToLower(word)] {
			continue
		}
		numbers++
		if numbers > 1 || len(word) > longestNumber || strings.ContainsFunc(word, unicode.IsLetter) {
			return start
		}
	}
	return -1
}
