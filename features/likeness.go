package features

import (
	"math"
	"path"
	"slices"
	"strings"
)

var (
	testFileExtensions = strings.Fields(".go .py .rb .js .jsx .mjs .cjs .ts .tsx .java .kt .scala .groovy .feature .cs .cpp .cc .c .rs .php")
	// testWords say that a file is a test, and not what it tests.
	testWords = strings.Fields("test tests suite spec it case")
)

// TestPath returns where a test lives, as the tail of a path without its
// extension. The test may be named by a path or a class, with or without a case.
func TestPath(test string) string {
	for _, separator := range []string{"::", "#"} {
		test, _, _ = strings.Cut(test, separator)
	}
	if extension := path.Ext(test); strings.Contains(test, "/") || slices.Contains(testFileExtensions, extension) {
		return strings.TrimSuffix(test, extension)
	}
	return strings.ReplaceAll(test, ".", "/")
}

func folderKey(file string) string { return path.Dir(file) + "/" }

type word int32

// testName holds the distinct words of a test's own name, and its folder's number.
type testName struct {
	words  []word
	folder int
}

// lexicon numbers the words in tests' names, and counts the tests that have each.
type lexicon struct {
	numbers map[string]word
	tests   int
	having  []int // by word

	folderNumbers map[string]int
	folders       [][]word
}

func (l *lexicon) add(test string) testName {
	if l.numbers == nil {
		l.numbers = map[string]word{}
		l.folderNumbers = map[string]int{}
	}
	folder, base := path.Split(TestPath(test))
	number, known := l.folderNumbers[folder]
	if !known {
		number = len(l.folders)
		l.folders = append(l.folders, l.learn(folder))
		l.folderNumbers[folder] = number
	}
	name := testName{words: l.learn(base), folder: number}
	l.tests++
	for _, w := range l.folders[number] {
		l.having[w]++
	}
	for _, w := range name.words {
		if !slices.Contains(l.folders[number], w) {
			l.having[w]++
		}
	}
	return name
}

func (l *lexicon) learn(text string) []word {
	words := make([]word, 0, 4)
	for token := range tokens(text) {
		w, known := l.numbers[token]
		if !known {
			if slices.Contains(testWords, token) {
				continue
			}
			w = word(len(l.having))
			l.having = append(l.having, 0)
			l.numbers[token] = w
		}
		if !slices.Contains(words, w) {
			words = append(words, w)
		}
	}
	return words
}

// look returns a text's distinct words that some test has, and the number that none has.
func (l *lexicon) look(text string) (words []word, unknown int) {
	for token := range tokens(text) {
		w, known := l.numbers[token]
		switch {
		case known && !slices.Contains(words, w):
			words = append(words, w)
		case !known && !slices.Contains(testWords, token):
			unknown++
		}
	}
	return words, unknown
}

// weight is a word's inverse document frequency, so that one which every test has counts for nothing.
func (l *lexicon) weight(having int) float64 {
	return math.Log(float64(l.tests+1) / (float64(having) + 0.5))
}

// nameIndex finds which of some names is most like another, by weighted Jaccard similarity.
type nameIndex struct {
	weights []float64 // by word
	holders map[word][]int32
	totals  []float64 // by name
	// These are scratch memory.
	shared  []float64
	touched []int32
}

func (x *nameIndex) total(words []word) (sum float64) {
	for _, w := range words {
		sum += x.weights[w]
	}
	return sum
}

// add takes a name's words, and the weight of any others that it has.
func (x *nameIndex) add(words []word, others float64) {
	if x.holders == nil {
		x.holders = map[word][]int32{}
	}
	for _, w := range words {
		x.holders[w] = append(x.holders[w], int32(len(x.totals)))
	}
	x.totals = append(x.totals, x.total(words)+others)
	x.shared = append(x.shared, 0)
}

// best returns a likeness from 0, for no word in common, to 1.
func (x *nameIndex) best(words []word) (best float64) {
	x.touched = x.touched[:0]
	for _, w := range words {
		for _, name := range x.holders[w] {
			if x.shared[name] == 0 {
				x.touched = append(x.touched, name)
			}
			x.shared[name] += x.weights[w]
		}
	}
	own := x.total(words)
	for _, name := range x.touched {
		best = max(best, x.shared[name]/(own+x.totals[name]-x.shared[name]))
		x.shared[name] = 0
	}
	return best
}
