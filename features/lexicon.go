package features

import (
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
)

// ignoredWords say that a file is a test, and not what it tests.
var ignoredWords = strings.Fields("test tests suite spec it case")

// word is the number of a word in a lexicon.
type word int32

// testName holds the distinct words of a test's own name, and the number of its folder.
type testName struct {
	Words  []word
	Folder int
}

// lexicon numbers the words in tests' names, and counts the tests that have each.
type lexicon struct {
	Numbers map[string]word
	Tests   int
	// TestsWith is by word.
	TestsWith []int

	FolderNumbers map[string]int
	// Folders holds the distinct words of each folder, by its number.
	Folders [][]word
}

// add takes the name of a new test.
func (l *lexicon) add(test string) testName {
	folder, base := path.Split(datasets.TestPath(test))
	folderNumber, known := l.FolderNumbers[folder]
	if !known {
		folderNumber = len(l.Folders)
		l.Folders = append(l.Folders, l.learn(folder))
		put(&l.FolderNumbers, folder, folderNumber)
	}
	name := testName{Words: l.learn(base), Folder: folderNumber}

	l.Tests++
	folderWords := l.Folders[folderNumber]
	for _, word := range folderWords {
		l.TestsWith[word]++
	}
	for _, word := range name.Words {
		if !slices.Contains(folderWords, word) {
			l.TestsWith[word]++
		}
	}
	return name
}

// learn returns the distinct words of a text, and numbers those that are new.
func (l *lexicon) learn(text string) []word {
	words := make([]word, 0, 4)
	for token := range tokens(text) {
		number, known := l.Numbers[token]
		if !known && slices.Contains(ignoredWords, token) {
			continue
		}
		if !known {
			number = word(len(l.TestsWith))
			l.TestsWith = append(l.TestsWith, 0)
			put(&l.Numbers, token, number)
		}
		if !slices.Contains(words, number) {
			words = append(words, number)
		}
	}
	return words
}

// lookUp returns the distinct words of a text that some test has, and counts the words that none has.
func (l *lexicon) lookUp(text string) (words []word, unknown int) {
	for token := range tokens(text) {
		number, known := l.Numbers[token]
		switch {
		case known && !slices.Contains(words, number):
			words = append(words, number)
		case !known && !slices.Contains(ignoredWords, token):
			unknown++
		}
	}
	return words, unknown
}

// weight is the inverse document frequency of a word that some number of tests have.
// A word that every test has counts for next to nothing.
func (l *lexicon) weight(testsWith int) float64 {
	return math.Log(float64(l.Tests+1) / (float64(testsWith) + 0.5))
}

// weights returns the weight of each word.
func (l *lexicon) weights() []float64 {
	weights := make([]float64, len(l.TestsWith))
	for word, testsWith := range l.TestsWith {
		weights[word] = l.weight(testsWith)
	}
	return weights
}

func (l *lexicon) clone() lexicon {
	return lexicon{
		Numbers:       maps.Clone(l.Numbers),
		Tests:         l.Tests,
		TestsWith:     slices.Clone(l.TestsWith),
		FolderNumbers: maps.Clone(l.FolderNumbers),
		Folders:       slices.Clone(l.Folders),
	}
}
