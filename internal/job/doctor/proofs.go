package doctor

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/repo/source"
)

// amount is the size of a part of a suite.
type amount struct {
	tests   int
	seconds float64
}

func (a *amount) add(tests int, seconds float64) {
	a.tests += tests
	a.seconds += seconds
}

// checkProofs looks at the results of a suite's last full pass, which is all that can vouch for a test.
func (d *diagnosis) checkProofs(s suite) {
	details := s.details
	proofs := history.Proofs(details...)
	if len(proofs) == 0 {
		d.add(s.problemf("its last full pass reported no test's file, so no test can be left out"),
			"call a runner that cisave can narrow, or give `record` the runner's reports")
		return
	}

	counts := history.TestCounts(details...)
	files := slices.Sorted(maps.Keys(counts))
	seconds := map[string]float64{}
	for _, run := range details {
		maps.Copy(seconds, run.FileSeconds())
	}

	var all, always amount
	example := ""
	alwaysRuns := d.unitsThatAlwaysRun(files, proofs)
	for _, file := range files {
		all.add(counts[file], seconds[file])
		if alwaysRuns[source.TestUnit(file)] {
			always.add(counts[file], seconds[file])
			example = cmp.Or(example, file)
		}
	}

	// The times of a suite that takes under a second are mostly noise, and may all be zero.
	const shortestSeconds = 0.001
	shareOfTime := always.seconds / max(all.seconds, shortestSeconds)
	takesMostTime := shareOfTime > mostOfASuite && all.seconds >= 1
	if isMost(always.tests, all.tests) || takesMostTime {
		const problem = "%d of %d tests, which take %.0f%% of the time, always run, such as those in %q: " +
			"their files were not seen to pass in full, or are not named as tests usually are"
		const remedy = "move tests that are skipped or filtered out to files of their own; " +
			"give `go test` -json, which shows skips"
		d.add(s.problemf(problem, always.tests, all.tests, 100*shareOfTime, example), remedy)
	}
}

// unitsThatAlwaysRun returns those with a file that was not seen to pass in full, or is not recognised as a test.
func (d *diagnosis) unitsThatAlwaysRun(files []string, proofs map[string]infer.Proof) map[string]bool {
	units := map[string]bool{}
	for _, file := range files {
		isUnrecognised := d.recognised != nil && !d.recognised[file]
		if proofs[file] != infer.AllPassed || isUnrecognised {
			units[source.TestUnit(file)] = true
		}
	}
	return units
}
