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
	// termCounts counts each word in the commit messages, which have termTotal words in all.
	termCounts map[string]int
	termTotal  int
	// extensions counts the changed files of each extension.
	extensions map[string]int
}

func summarise(change *Change) *summary {
	s := &summary{
		Change:     change,
		rules:      Abdalkareem19(change),
		termCounts: map[string]int{},
		extensions: map[string]int{},
	}
	for message := change.messages; message != nil; message = message.earlier {
		for _, term := range message.terms {
			s.termCounts[term]++
		}
		s.termTotal += len(message.terms)
	}
	for _, file := range change.Files {
		s.extensions[extension(file.Path)]++
	}
	return s
}

func (s *summary) hasExtension(extension string) bool { return s.extensions[extension] > 0 }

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
}

// NewExtractor returns an extractor that weighs the given message terms.
func NewExtractor(vocabulary []models.Term) *Extractor {
	// Machalica19's columns come first, since TestRow copies them from the start of a row.
	return &Extractor{columns: slices.Concat(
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

	// pathTokens numbers the words in the changed paths. It is made on first use.
	pathTokens map[string]int
}

// Extract describes a change, which may be nil.
func (e *Extractor) Extract(change *Change) *Extracted {
	if !change.Known() {
		return &Extracted{Change: change, Row: slices.Repeat([]float64{math.NaN()}, len(e.columns))}
	}
	s := summarise(change)
	row := make([]float64, len(e.columns))
	for i, c := range e.columns {
		row[i] = c.value(s)
	}
	return &Extracted{Change: change, Row: row}
}
