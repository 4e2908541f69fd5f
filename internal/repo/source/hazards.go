package source

import (
	"path"
	"strings"
)

// Hazards is a set of ways in which a file uses others, or is used, that its imports do not show.
type Hazards uint8

// The hazards.
const (
	// LoadsCode means reflection, autoloading, or starting the project's own programs.
	LoadsCode Hazards = 1 << iota
	// Explores means listing folders or starting any program. In a product that
	// is its job. In a test it is a way to reach any file of the project.
	Explores
	// ServesAll means that tests which do not load the file are still subject to it, as with shared examples and hooks.
	ServesAll
	// Embeds means that the compiler copies data files into this one.
	Embeds
	// supportsTests marks a helper of tests, wherever it lies. HazardsOf never returns it.
	supportsTests
)

// Has reports whether the set holds a hazard.
func (h Hazards) Has(hazard Hazards) bool { return h&hazard != 0 }

// HazardsOf returns the hazards of a file, whose facts may be nil.
func HazardsOf(file string, facts *Facts, isTest bool) Hazards {
	language := LanguageOf(file)
	if language == NotCode {
		if pooled.importingExtensions[path.Ext(file)] {
			return LoadsCode
		}
		return 0
	}

	rules := &languages[language].hazards
	if facts == nil || !language.Traced() {
		// The file's imports are unknown, or do not name all that it calls.
		if isTest && !rules.testsDoNotExplore {
			return LoadsCode | Explores
		}
		return LoadsCode
	}

	hazards := facts.hazards &^ supportsTests
	if isTest || path.Base(file) == rules.sharedFixtureName {
		return hazards
	}
	hazards &^= ServesAll
	if hazards.Has(Explores) && !facts.hazards.Has(supportsTests) && !InTestFolder(file) {
		hazards &^= Explores
	}
	return hazards
}

// hazardRules finds the hazards of one language. The zero value finds none.
type hazardRules struct {
	// loadingWords mean LoadsCode, and exploringWords Explores, wherever they stand.
	loadingWords   set
	exploringWords set
	// ofWord and ofLiteral, unless nil, judge the token at an index by those around it.
	ofWord    func(code tokenList, i int) Hazards
	ofLiteral func(code tokenList, i int) Hazards

	// sharedFixtureName names the files that are no tests, but that a runner loads for the tests near them.
	sharedFixtureName string
	// testsDoNotExplore withholds Explores from the tests of a language that is not traced.
	testsDoNotExplore bool
}

func (r *hazardRules) find(code tokenList) Hazards {
	var hazards Hazards
	for i, t := range code {
		if t.kind == literal && r.ofLiteral != nil {
			hazards |= r.ofLiteral(code, i)
		}
		if t.kind != word {
			continue
		}
		if r.loadingWords[t.text] {
			hazards |= LoadsCode
		}
		if r.exploringWords[t.text] {
			hazards |= Explores
		}
		if r.ofWord != nil {
			hazards |= r.ofWord(code, i)
		}
	}
	return hazards
}

// onlyIf returns the hazards if a condition holds, and else none.
func (h Hazards) onlyIf(condition bool) Hazards {
	if condition {
		return h
	}
	return 0
}

// isCalledWithComputedName reports a call at i whose first argument is anything but one plain string.
func isCalledWithComputedName(code tokenList, i int) bool {
	if !code.at(i + 1).is("(") {
		return false
	}
	argument := code.at(i + 2)
	isPlainString := argument.kind == literal && !strings.ContainsAny(argument.text, "{%")
	return !isPlainString || !code.at(i+3).isOneOf("),")
}

// isPassedOn reports a function at i that is not called, but given another name.
func isPassedOn(code tokenList, i int) bool {
	return code.at(i-1).isOneOf("=.:") && !code.at(i+1).isOneOf("(.")
}
