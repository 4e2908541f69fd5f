package reports

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

const (
	// hiddenMark stands where the rest of a name was cut off.
	hiddenMark = "…"
	// parameterStarts holds the characters with which runners start a test's parameters.
	parameterStarts = "[({"
	// subtestStart starts the name of a Go subtest, which is often made from its parameters.
	subtestStart = "/"
)

// HideValues cuts out of tests' names the values that runners write into them, since any may be a secret.
// It must be the last thing done to a report. variables holds NAME=VALUE pairs.
//
// Nothing tells a secret from another value. So a parameter or a title is kept only as far as its words stand in the
// test's own file. No digest of the rest is kept, since a short password could be found from one.
func (r *Report) HideValues(variables []string) {
	h := &hider{
		checkout:  r.checkout,
		variables: variableMarker(variables),
		fileWords: map[string]wordSet{},
	}

	positionsByID := map[string][]int{}
	for i, test := range r.Tests {
		if id, changed := h.hideInID(test); changed {
			positionsByID[id] = append(positionsByID[id], i)
		}
	}
	for id, positions := range positionsByID {
		// Parallel runners report in any order, and a test should have the same number in each run.
		slices.SortFunc(positions, func(a, b int) int { return cmp.Compare(r.Tests[a].ID, r.Tests[b].ID) })
		for i, position := range positions {
			r.Tests[position].ID = numbered(id, i+1)
		}
	}

	for i, name := range r.BuildFailures {
		r.BuildFailures[i] = h.hideInIdentifier(name, parameterStarts, nil)
	}
}

// HasHiddenValue reports whether HideValues has cut the test's name.
func (t Test) HasHiddenValue() bool { return strings.Contains(t.ID, hiddenMark) }

// hider cuts the values out of names, which are of two kinds. A title is free text, and any word of it may be a value.
// Other names are an identifier, which may be followed by parameters.
type hider struct {
	checkout Checkout
	// variables replaces each value from the environment with hiddenMark.
	variables *strings.Replacer
	// fileWords caches the results of wordsOf.
	fileWords map[string]wordSet
	// titleWords caches the result of wordsOfTitles.
	titleWords wordSet
}

// hideInID returns a test's ID without values, and whether any was found.
func (h *hider) hideInID(test Test) (id string, changed bool) {
	from := *test.origin
	var name string
	if isGoTestFile(test.File) {
		name = h.hideInIdentifier(test.name, subtestStart, h.wordsOf(test.File))
	} else {
		hide := h.ruleFor(test)
		from.suite = hide(from.suite)
		from.class = hide(from.class)
		name = hide(test.name)
	}
	changed = from != *test.origin || name != test.name
	return from.testID(name), changed
}

// ruleFor returns the function that hides the values in a test's name, class or suite.
func (h *hider) ruleFor(test Test) func(name string) string {
	known := h.wordsOf(test.File)
	allAreTitles := usesTitles(test.File)
	// jest-junit names no file, so such a title is compared with every file that could hold it.
	hasTitle := isTitle(test.name) || isTitle(test.origin.class)
	if test.File == "" && hasTitle && len(h.wordsOfTitles()) > 0 {
		known = h.wordsOfTitles()
		allAreTitles = true
	}

	return func(name string) string {
		if allAreTitles || (test.File != "" && isTitle(name)) {
			return hideInTitle(name, known)
		}
		return h.hideInIdentifier(name, parameterStarts, known)
	}
}

// usesTitles reports whether a file's language names tests with strings, which a test may put together.
func usesTitles(file string) bool {
	language := source.LanguageOf(file)
	return language == source.JavaScript || language == source.Ruby
}

// isTitle tells free text from the name of a function, class or file.
func isTitle(name string) bool {
	return strings.Contains(textBefore(name, parameterStarts), " ")
}

// textBefore returns a name up to the first of some characters, or all of it if it has none of them.
func textBefore(name, characters string) string {
	end := strings.IndexAny(name, characters)
	if end < 0 {
		return name
	}
	return name[:end]
}

// hideInTitle cuts a title off before its first unknown word.
func hideInTitle(title string, known wordSet) string {
	unknown := known.firstUnknown(title)
	if unknown < 0 {
		return title
	}
	return cutAtSpace(title, unknown)
}

// cutAtSpace cuts a name off after the last space before a value. It goes back that far, since the value may start
// with words that the test's file happens to have.
func cutAtSpace(name string, value int) string {
	end := strings.LastIndex(name[:value], " ") + 1
	return name[:end] + hiddenMark
}

// caseNumber matches where some libraries write a case's number, and then its parameters, into a function's name.
var caseNumber = regexp.MustCompile(`_\d+_`)

// hideInIdentifier takes an identifier whose parameters, if it has any, begin at the first of some characters.
//
// The parameters go if any word of them is unknown. The identifier may be declared in another file, as an inherited
// test's is, so it goes only if it holds a variable's value or looks like a token.
func (h *hider) hideInIdentifier(name, starts string, known wordSet) string {
	if known.firstUnknown(name) < 0 {
		return name
	}
	identifier := textBefore(name, starts)
	if match := caseNumber.FindStringIndex(identifier); match != nil && known != nil {
		identifier = identifier[:match[1]-len("_")]
	}

	value := h.firstValue(identifier)
	if value < 0 {
		unknown := known.firstUnknown(name[len(identifier):])
		if unknown < 0 {
			return name
		}
		value = len(identifier) + unknown
	}
	if value > len(identifier) {
		// Only the character that starts the parameters is kept.
		return name[:len(identifier)+1] + hiddenMark
	}
	return cutAtSpace(name, value)
}

// firstValue returns where an identifier starts to hold a variable's value or a token, or -1.
func (h *hider) firstValue(identifier string) int {
	first := strings.Index(h.variables.Replace(identifier), hiddenMark)
	for word := range strings.FieldsFuncSeq(identifier, isWordBreak) {
		if !looksLikeToken(word) {
			continue
		}
		start := strings.Index(identifier, word)
		if first < 0 || start < first {
			return start
		}
	}
	return first
}

// looksLikeToken reports whether a word is long and has several digits, as access tokens do.
func looksLikeToken(word string) bool {
	const (
		minLength = 16
		minDigits = 4
	)
	digits := 0
	for _, c := range word {
		if unicode.IsDigit(c) {
			digits++
		}
	}
	return len(word) >= minLength && digits >= minDigits
}

// variableMarker returns a replacer that marks the values of all variables, whatever their names. It marks their parts
// too, since a runner may escape a line break, and a test may take the password out of a URL.
func variableMarker(variables []string) *strings.Replacer {
	const minLength = 6
	var pairs []string
	mark := func(text string) {
		if len(text) >= minLength {
			pairs = append(pairs, text, hiddenMark)
		}
	}

	for _, variable := range variables {
		_, value, _ := strings.Cut(variable, "=")
		words := strings.FieldsFunc(value, isWordBreak)
		for _, word := range words {
			// Paths are full of plain words, which tests' names have too.
			if strings.ContainsFunc(word, unicode.IsDigit) {
				mark(word)
			}
		}
		mark(value)
		mark(strings.Join(words, "_"))
	}
	return strings.NewReplacer(pairs...)
}

// wordsOf returns the words of a test's file, or nil if the file was not found.
func (h *hider) wordsOf(file string) wordSet {
	if file != "" && h.fileWords[file] == nil {
		h.fileWords[file] = wordSet{}
		h.fileWords[file].addFile(h.checkout.FS, file)
	}
	return h.fileWords[file]
}

// wordsOfTitles returns the words of all test files whose tests have titles.
func (h *hider) wordsOfTitles() wordSet {
	if h.titleWords != nil {
		return h.titleWords
	}
	h.titleWords = wordSet{}
	for _, file := range h.checkout.Files {
		if usesTitles(file) && (source.InTestFolder(file) || source.KindOf(file, nil) == datasets.Test) {
			h.titleWords.addFile(h.checkout.FS, file)
		}
	}
	return h.titleWords
}
