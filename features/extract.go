package features

import (
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/models"
)

// column is one named number about a known change.
type column struct {
	name  string
	value func(*summary) float64
}

func names(columns []column) []string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = c.name
	}
	return list
}

// summary is a change, with the values that several columns need.
type summary struct {
	*Change
	rules Rules
	// termCounts counts the words in the commit messages that a column reads, by their termNumbers.
	// The messages have termTotal words in all.
	termCounts  []int
	termNumbers map[string]int
	termTotal   int
	// extensions is the set of those of the changed files.
	extensions map[string]bool
}

func (e *Extractor) summarise(change *Change) *summary {
	s := &summary{
		Change:      change,
		rules:       Abdalkareem19(change),
		termCounts:  make([]int, len(e.termNumbers)),
		termNumbers: e.termNumbers,
		extensions:  map[string]bool{},
	}
	for message := change.messages; message != nil; message = message.earlier {
		for _, number := range message.termsReadBy(e) {
			s.termCounts[number]++
		}
		s.termTotal += len(message.terms)
	}
	files := change.fileFacts()
	for i, file := range files {
		// Most files have the extension of the one before.
		if i == 0 || file.extension != files[i-1].extension {
			s.extensions[file.extension] = true
		}
	}
	return s
}

// termsReadBy returns the extractor's number for each of the message's words that has one.
func (m *message) termsReadBy(extractor *Extractor) []int {
	if m.readBy != extractor {
		m.readBy = extractor
		m.readTerms = nil
		for _, term := range m.terms {
			if number, isRead := extractor.termNumbers[term]; isRead {
				m.readTerms = append(m.readTerms, number)
			}
		}
	}
	return m.readTerms
}

func (s *summary) termCount(word string) int { return s.termCounts[s.termNumbers[word]] }

func (s *summary) hasExtension(extension string) bool { return s.extensions[extension] }

// total makes a column that adds up a measure of the changed files.
func total(measure func(*datasets.FileChange) int) func(*summary) float64 {
	return func(s *summary) float64 {
		sum := 0
		for _, file := range s.Files {
			sum += measure(file)
		}
		return float64(sum)
	}
}

// fromAncestry makes a column that is NaN if the past of the files and the author is unknown.
func fromAncestry[N int | float64](measure func(*datasets.Ancestry) N) func(*summary) float64 {
	return func(s *summary) float64 {
		if s.Ancestry == nil {
			return math.NaN()
		}
		return float64(measure(s.Ancestry))
	}
}

// Bit returns 1 for true and 0 for false.
func Bit(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Extractor computes the columns that depend on the change alone.
type Extractor struct {
	columns []column
	// termNumbers numbers the words of commit messages that any column reads.
	termNumbers map[string]int
}

// NewExtractor returns an extractor that weighs the given message terms.
func NewExtractor(vocabulary []models.Term) *Extractor {
	words := slices.Concat(fixWords, featureWords, refactoringWords, testingWords, documentationWords)
	for _, term := range vocabulary {
		words = append(words, term.Word)
	}
	slices.Sort(words)
	termNumbers := map[string]int{}
	for number, word := range slices.Compact(words) {
		termNumbers[word] = number
	}

	// Machalica19's columns come first, since TestRow copies them from the start of a row.
	return &Extractor{termNumbers: termNumbers, columns: slices.Concat(
		machalica19ChangeColumns,
		ruleColumns,
		abdalkareem20Columns,
		jin20Columns,
		gligoric15Columns,
		termColumns(vocabulary),
	)}
}

// Columns returns the names of the values in Extracted.Row.
func (e *Extractor) Columns() []string { return names(e.columns) }

// Extracted is a change, ready to be scored against any history.
type Extracted struct {
	Change *Change
	// Row is all NaN unless the change is known.
	Row []float64

	// inChangedPaths says, by a word's number, whether a changed path has that word. It is made on first use.
	inChangedPaths []bool
}

// Extract describes a change, which may be nil.
func (e *Extractor) Extract(change *Change) *Extracted {
	if !change.Known() {
		return &Extracted{Change: change, Row: slices.Repeat([]float64{math.NaN()}, len(e.columns))}
	}
	s := e.summarise(change)
	row := make([]float64, len(e.columns))
	for i, c := range e.columns {
		row[i] = c.value(s)
	}
	return &Extracted{Change: change, Row: row}
}
