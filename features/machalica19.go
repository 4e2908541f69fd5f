package features

import (
	"hash/crc32"
	"iter"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/datasets"
)

// Several techniques share these.
const (
	filesColumn       = "files"
	fileAuthorsColumn = "file_authors"
)

var machalicaChangeColumns = []column{
	{"file_changes_3d", fromAncestry(func(h *datasets.Ancestry) int { return h.FileChanges3 })},
	{"file_changes_14d", fromAncestry(func(h *datasets.Ancestry) int { return h.FileChanges14 })},
	{"file_changes_56d", fromAncestry(func(h *datasets.Ancestry) int { return h.FileChanges56 })},
	{filesColumn, func(s *summary) float64 { return float64(len(s.Files)) }},
	{"reaching_tests", func(s *summary) float64 { return float64(len(s.Reach)) }},
	{fileAuthorsColumn, fromAncestry(func(h *datasets.Ancestry) int { return h.FileAuthors })},
	extensionColumn("ext_jvm", ".java .groovy .kt .scala"),
	extensionColumn("ext_ruby", ".rb .rake"),
	extensionColumn("ext_go", ".go"),
	extensionColumn("ext_python", ".py"),
	extensionColumn("ext_script", ".js .jsx .mjs .cjs .ts .tsx .coffee"),
	extensionColumn("ext_feature", ".feature"),
	extensionColumn("ext_markup", ".html .erb .haml .slim .jsp .css .scss .sass .less"),
	extensionColumn("ext_config", ".yml .yaml .json .toml .properties .ini .cfg"),
	extensionColumn("ext_build", ".xml .gradle .gemspec .lock .mod .sum"),
	extensionColumn("ext_prose", ".md .markdown .rst .adoc .rdoc .txt"),
}

func extension(file string) string { return strings.ToLower(path.Ext(file)) }

func extensionColumn(name, extensions string) column {
	list := strings.Fields(extensions)
	return column{name, func(s *summary) float64 {
		return Bit(slices.ContainsFunc(list, func(extension string) bool { return s.extensions[extension] > 0 }))
	}}
}

// Machalica19Columns names the values of a TestRow: change, target and cross features.
func Machalica19Columns() []string {
	return append(names(machalicaChangeColumns),
		"failure_rate_7d", "failure_rate_14d", "failure_rate_28d", "failure_rate_56d", "test_project", "test_cases",
		"distance", "common_tokens")
}

// Candidate is a test that Machalica19 scores.
type Candidate struct {
	Test *datasets.TestFile
	// Reach is the test's position in Change.Reach, or -1 if it does not reach the change.
	Reach int
	// FailedLately is false if every rate is zero or NaN.
	FailedLately bool
	Rates        FailureRates
}

// Candidates yields the tests that failed in the last 56 days, and then those
// that reach the change, nearest first. The change must be known.
func (e *Extracted) Candidates(history *History, now time.Time) iter.Seq[Candidate] {
	return func(yield func(Candidate) bool) {
		reach := e.Change.Reach
		seconds := now.Unix()
		runs := history.runsPerWindow(seconds)
		done := make([]bool, len(reach))
		for _, failures := range history.failures {
			if failures.times.within(longestWindow, seconds) == 0 {
				continue
			}
			candidate := Candidate{Test: failures.test, Reach: -1, FailedLately: true, Rates: failureRates(failures.times, runs, seconds)}
			if position, found := findReach(reach, failures.test.Path); found {
				candidate.Test = reach[position].Test
				candidate.Reach = position
				done[position] = true
			}
			if !yield(candidate) {
				return
			}
		}
		clean := failureRates(nil, runs, seconds)
		byDistance := map[int][]int{}
		for position, r := range reach {
			if !done[position] {
				byDistance[r.Distance] = append(byDistance[r.Distance], position)
			}
		}
		for _, distance := range slices.Sorted(maps.Keys(byDistance)) {
			for _, position := range byDistance[distance] {
				if !yield(Candidate{Test: reach[position].Test, Reach: position, Rates: clean}) {
					return
				}
			}
		}
	}
}

// TestRow returns a candidate's features, reusing row's memory. Unlike the
// rest of Extracted, it is not safe for concurrent use.
func (e *Extracted) TestRow(row []float64, candidate Candidate) []float64 {
	distance := math.NaN()
	if candidate.Reach >= 0 {
		distance = float64(e.Change.Reach[candidate.Reach].Distance)
	}
	row = append(append(row[:0], e.Row[:len(machalicaChangeColumns)]...), candidate.Rates[:]...)
	return append(row, testProject(candidate.Test.Path), float64(candidate.Test.Cases), distance, float64(e.commonTokens(candidate.Test.Path)))
}

// testProject stands for the original's project name, which is an area of one
// big repository: here, the test's top-level folder, hashed to a small number.
func testProject(test string) float64 {
	return float64(crc32.ChecksumIEEE([]byte(datasets.Subsystem(test))) % 251)
}

// commonTokens counts the distinct words that a test's path shares with the changed paths.
func (e *Extracted) commonTokens(test string) int {
	if e.pathTokens == nil {
		e.pathTokens = map[string]int{}
		var previousFolder string
		for _, file := range e.Change.Files {
			// Sorted paths mostly repeat the folder before.
			folder, name := path.Split(file.Path)
			if folder != previousFolder {
				name = file.Path
				previousFolder = folder
			}
			for token := range pathTokens(name) {
				if _, known := e.pathTokens[token]; !known {
					e.pathTokens[token] = len(e.pathTokens)
				}
			}
		}
	}
	// This runs for every candidate of every replayed build, and so allocates nothing.
	var room [64]byte
	common := make([]int, 0, 16)
	for token, rest := cutToken(room[:0], withoutExtension(test)); len(token) > 0; token, rest = cutToken(room[:0], rest) {
		if number, shared := e.pathTokens[string(token)]; shared && !slices.Contains(common, number) {
			common = append(common, number)
		}
	}
	return len(common)
}
