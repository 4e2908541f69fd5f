package features

import (
	"math"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
)

// tracedFacts is what the columns read of all of a change's cases together.
type tracedFacts struct {
	cases, enteringEdits float64
	// casesOfEdit is by the place of an edit, and variants counts the cases of each test function.
	casesOfEdit []float64
	variants    map[datasets.TestID]float64
	// sharedWords holds the words that each test function's path and name have in common with the edits' names,
	// and casesWithWord counts the cases that have each of those.
	sharedWords   map[datasets.TestID][]string
	casesWithWord map[string]float64
	// likenessOfFile is by the path of a test file.
	likenessOfFile map[string]float64
}

func newTracedFacts(t *TracedChange) *tracedFacts {
	f := &tracedFacts{
		cases:          float64(len(t.Cases)),
		casesOfEdit:    make([]float64, len(t.Edits)),
		variants:       map[datasets.TestID]float64{},
		sharedWords:    map[datasets.TestID][]string{},
		casesWithWord:  map[string]float64{},
		likenessOfFile: map[string]float64{},
	}
	isInEditName := map[string]bool{}
	editedFiles := map[string][]string{}
	for _, edit := range t.Edits {
		for word := range tokens(edit.Name) {
			isInEditName[word] = true
		}
		editedFiles[edit.Path] = wordsOfFile(edit.Path)
	}

	for i := range t.Cases {
		c := &t.Cases[i]
		f.enteringEdits += Bit(c.EditedFunctions > 0)
		for _, edit := range c.Edits {
			f.casesOfEdit[edit]++
		}
		function := functionOf(c)
		if f.variants[function] == 0 {
			words := slices.Collect(tokens(function.File + " " + strings.ReplaceAll(function.Case, ":", " ")))
			words = slices.DeleteFunc(words, func(word string) bool { return !isInEditName[word] })
			f.sharedWords[function] = slices.Compact(slices.Sorted(slices.Values(words)))
		}
		f.variants[function]++
		for _, word := range f.sharedWords[function] {
			f.casesWithWord[word]++
		}
		if _, isKnown := f.likenessOfFile[function.File]; !isKnown {
			// Tests that are data often have only their folder named after the code.
			ofFolder := bestJaccard(wordsOfFile(path.Dir(function.File)), editedFiles)
			f.likenessOfFile[function.File] = max(ofFolder, bestJaccard(wordsOfFile(function.File), editedFiles))
		}
	}
	return f
}

// functionOf returns a case without the parameters that tell it from the other cases of its function.
func functionOf(c *TracedCase) datasets.TestID {
	name, _, _ := strings.Cut(c.Test.Case, "[")
	return datasets.TestID{File: c.Test.File, Case: name}
}

// wordsOfFile returns the distinct words of a file's own name, other than those that say it holds tests.
func wordsOfFile(file string) []string {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	words := slices.Compact(slices.Sorted(tokens(stem)))
	return slices.DeleteFunc(words, func(word string) bool {
		return word == "test" || word == "tests" || word == "spec" || word == "unit"
	})
}

func bestJaccard(words []string, others map[string][]string) (best float64) {
	for _, other := range others {
		shared := 0.0
		for _, word := range words {
			shared += Bit(slices.Contains(other, word))
		}
		best = max(best, shared/max(1, float64(len(words)+len(other))-shared))
	}
	return best
}

func (*tracedFacts) callsToEdit(c *TracedCase) float64 {
	if c.Calls == 0 {
		return math.NaN()
	}
	return float64(c.Calls)
}

// nameLikeness weighs a word less the more of the cases have it.
func (f *tracedFacts) nameLikeness(c *TracedCase) (sum float64) {
	for _, word := range f.sharedWords[functionOf(c)] {
		sum += math.Log((f.cases + 1) / f.casesWithWord[word])
	}
	return sum
}

func (f *tracedFacts) fileLikeness(c *TracedCase) float64 { return f.likenessOfFile[c.Test.File] }

func (f *tracedFacts) casesOfRarestEdit(c *TracedCase) float64 {
	if len(c.Edits) == 0 {
		return math.NaN()
	}
	least := f.cases
	for _, edit := range c.Edits {
		least = min(least, f.casesOfEdit[edit])
	}
	return least
}
