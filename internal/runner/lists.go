package runner

// This file writes lists of tests, for a pipeline that starts the runner itself.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// Candidate is what one line of a runner's own list of tests stands for. It is zero for a line that names no test.
type Candidate struct {
	// Argument asks the runner for the test's whole unit. Several lines may have the same one.
	Argument string
	// Unit is the test's unit. If it is empty, the test is treated as one that the plan does not know.
	Unit string
}

// CaseSeparator stands between the path and the name in a line that names one test case of a file.
const CaseSeparator = "::"

// ErrNoCandidates tells an empty input from an empty selection.
var ErrNoCandidates = errors.New(
	"the list names no test that exists here; check the command that made it, and the folder")

// Exclude returns the lines that tell the runner to leave out what the selection skips.
func Exclude(r Runner, process Process, selection Selection) []string {
	lines := r.Exclusions(process, selection.Skip)
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

// Pick returns the arguments that make a runner without a list of its own run some units.
func Pick(r Runner, process Process, units []string) []string {
	if picker, ok := r.(Picker); ok {
		return picker.Inclusions(process, units)
	}
	return Exclude(r, process, Selection{Skip: units})
}

// Include takes the lines of the runner's own list of tests, and returns the arguments for those that the selection
// runs. They keep the list's order, unless the selection reorders. It returns [ErrNoCandidates] if no line is a test.
func Include(r Runner, process Process, selection Selection, lines []string) ([]string, error) {
	candidates := readList(r, process, selection, lines)
	if err := checkNoTestIsLost(lines, candidates); err != nil {
		return nil, err
	}
	caseCounts := countCases(lines, candidates)
	candidates = distinct(candidates)
	if len(candidates) == 0 {
		return nil, ErrNoCandidates
	}

	rankOf := ranking(selection)
	unknownRank := len(selection.Run) + len(selection.Skip)
	var kept []Candidate
	for _, candidate := range candidates {
		rank := rankOf(candidate.Unit)
		isPlanned := rank < len(selection.Run) || (rank == unknownRank && selection.RunUnknown)
		passed, counted := selection.PassedTests[candidate.Unit]
		hasMoreTests := counted && caseCounts[candidate.Unit] > passed
		if isPlanned || hasMoreTests {
			kept = append(kept, candidate)
		}
	}
	if selection.Reorder {
		slices.SortStableFunc(kept, func(a, b Candidate) int { return rankOf(a.Unit) - rankOf(b.Unit) })
	}

	arguments := make([]string, len(kept))
	for i, candidate := range kept {
		arguments[i] = candidate.Argument
	}
	return arguments, nil
}

// Offered says, for each of the selection's files, whether the runner's own list of tests has the file's unit.
func Offered(r Runner, process Process, selection Selection, lines []string) map[string]bool {
	listedUnits := map[string]bool{}
	for _, candidate := range readList(r, process, selection, lines) {
		listedUnits[candidate.Unit] = true
	}

	offered := map[string]bool{}
	for file := range selection.Files {
		unit, _ := r.Unit(file)
		offered[file] = listedUnits[unit]
	}
	return offered
}

// readList returns a candidate for each line, or none at all if the runner cannot list its tests.
func readList(r Runner, process Process, selection Selection, lines []string) []Candidate {
	lister, ok := r.(Lister)
	if !ok {
		return nil
	}
	return lister.ReadList(process, slices.Concat(selection.Run, selection.Skip), lines)
}

// checkNoTestIsLost fails if a line that the runner has not recognised looks like a test, which would be dropped.
func checkNoTestIsLost(lines []string, candidates []Candidate) error {
	const message = "the list names %q, which cisave cannot find or place; " +
		"give paths from the folder that the runner starts in"
	for i, candidate := range candidates {
		file, _, _ := strings.Cut(lines[i], CaseSeparator)
		if candidate.Argument == "" && looksLikeTestFile(file) {
			return fmt.Errorf(message, file)
		}
	}
	return nil
}

func looksLikeTestFile(file string) bool {
	return source.LanguageOf(file).Traced() && !strings.Contains(file, " ") && source.KindOf(file, nil) == datasets.Test
}

// countCases returns, by unit, the number of lines that name a single test case.
func countCases(lines []string, candidates []Candidate) map[string]int {
	counts := map[string]int{}
	for i, candidate := range candidates {
		if strings.Contains(lines[i], CaseSeparator) {
			counts[candidate.Unit]++
		}
	}
	return counts
}

// distinct returns the first candidate with each argument, and none for the lines that name no test.
func distinct(candidates []Candidate) []Candidate {
	var firsts []Candidate
	seen := map[string]bool{}
	for _, candidate := range candidates {
		if candidate.Argument != "" && !seen[candidate.Argument] {
			seen[candidate.Argument] = true
			firsts = append(firsts, candidate)
		}
	}
	return firsts
}

// ranking returns a function that gives a unit's position in Run followed by Skip. Unknown units come after both.
func ranking(selection Selection) func(unit string) int {
	units := slices.Concat(selection.Run, selection.Skip)
	ranks := make(map[string]int, len(units))
	for rank, unit := range units {
		ranks[unit] = rank
	}
	return func(unit string) int {
		if rank, known := ranks[unit]; known {
			return rank
		}
		return len(units)
	}
}
