package features

import (
	"math"
	"slices"
	"sort"

	"github.com/cisave/cisave/datasets"
)

// testFacts is all that the columns read of one test in one build.
type testFacts struct {
	exposure
	test  *testRecord
	suite *testRecords
	// coFailure is the test's tendency to fail together with the tests that failed in the last run.
	coFailure float64
	// moreAlike is the share of the build's tests whose names are more like the change.
	moreAlike float64
	// meanSeconds is the time of the suite's average test.
	meanSeconds float64
}

// testColumn is one feature of the model that gives each test's risk.
type testColumn struct {
	name  string
	trend Trend
	value func(*testFacts) float64
}

// The public data has too few projects to learn every trend from, and a trend that is wrong in a new project does harm.
// So the trends that are beyond doubt are given here.
var testRiskColumns = []testColumn{
	{"test_builds", Lowers, func(f *testFacts) float64 { return float64(f.test.Builds) }},
	{"test_failures", Raises, func(f *testFacts) float64 { return float64(f.test.Failures) }},
	{"test_false_alarms", Either, func(f *testFacts) float64 { return float64(f.test.FalseAlarms) }},
	{"test_failing_streak", Raises, func(f *testFacts) float64 { return float64(f.test.Streak) }},
	{"test_fast_rate", Raises, func(f *testFacts) float64 { return f.test.FastRate }},
	{"test_slow_rate", Raises, func(f *testFacts) float64 { return f.test.SlowRate }},
	{"test_onsets", Raises, func(f *testFacts) float64 { return float64(f.test.Onsets) }},
	{"test_onset_rate", Raises, func(f *testFacts) float64 { return f.test.OnsetWeight / float64(f.test.Runs+10) }},
	{"test_runs_since_failure", Lowers, (*testFacts).runsSinceFailure},
	{"builds_since_failure", Lowers, (*testFacts).buildsSinceFailure},
	// A failure that a skipped test has missed is still there only if failures in this suite tend to last.
	{"test_left_out_lasting", Raises, func(f *testFacts) float64 {
		return float64(f.test.LeftOut) * f.suite.repeatRate()
	}},
	{"test_failing_lasting", Raises, func(f *testFacts) float64 {
		return Bit(f.test.Streak > 0) * f.suite.repeatRate()
	}},
	{"test_relative_seconds", Raises, func(f *testFacts) float64 { return f.test.Expected / f.meanSeconds }},
	{"suite_onset_rate", Either, func(f *testFacts) float64 { return f.suite.OnsetRate }},
	{"suite_test_onset_rate", Raises, func(f *testFacts) float64 {
		return float64(f.suite.Onsets+1) / float64(f.suite.Results+1000)
	}},
	{"suite_runs", Either, func(f *testFacts) float64 { return float64(min(len(f.suite.FailedIn), 10)) }},
	{"co_failure", Raises, func(f *testFacts) float64 { return f.coFailure }},
	{"file_link", Raises, func(f *testFacts) float64 { return f.fileLink }},
	{"folder_link", Raises, func(f *testFacts) float64 { return f.folderLink }},
	{"test_changed", Raises, func(f *testFacts) float64 { return f.changed }},
	{"name_likeness", Raises, func(f *testFacts) float64 { return f.nameLikeness }},
	{"folder_likeness", Raises, func(f *testFacts) float64 { return f.folderLikeness }},
	{"path_coverage", Raises, func(f *testFacts) float64 { return f.coverage }},
	{"tests_more_alike", Lowers, func(f *testFacts) float64 { return f.moreAlike }},
	{"test_distance", Lowers, func(f *testFacts) float64 { return f.distance }},
}

// runsSinceFailure is NaN for a test that has never failed.
func (f *testFacts) runsSinceFailure() float64 {
	if f.test.Failures == 0 {
		return math.NaN()
	}
	return float64(f.test.Runs - f.test.RunsAtFailure)
}

// buildsSinceFailure also counts the builds in which the test did not run. It is NaN for a test that has never failed.
func (f *testFacts) buildsSinceFailure() float64 {
	if f.test.Failures == 0 {
		return math.NaN()
	}
	last := f.test.Daily.Failures[f.test.Failures-1]
	return float64(len(f.suite.FailedIn) - last.Run)
}

// TestRiskColumns returns the name and the trend of each value in the rows of [History.TestRows].
func TestRiskColumns() (names []string, trends []Trend) {
	for _, column := range testRiskColumns {
		names = append(names, column.name)
		trends = append(trends, column.trend)
	}
	return names, trends
}

// TestRows calls visit with the features of each test in turn. The row is reused, so visit must copy what it keeps.
// The commits are those since the base, oldest first, or none if they are unknown.
//
// No feature is the number or the total time of the tests given. A recorded
// build that stopped at a failure lists fewer, which would give its outcome away.
func (h *History) TestRows(tests []datasets.TestID, commits []*datasets.Commit, visit func(test int, row []float64)) {
	suite := &h.state.Tests
	records := make([]*testRecord, len(tests))
	for i, test := range tests {
		records[i] = suite.record(test.String())
	}
	exposures := suite.exposures(records, commits)
	coFailures := suite.coFailures()
	likenesses := make([]float64, len(tests))
	for i, exposure := range exposures {
		likenesses[i] = exposure.nameLikeness + exposure.folderLikeness + exposure.coverage
	}
	sortedLikenesses := slices.Sorted(slices.Values(likenesses))

	facts := &testFacts{suite: suite, meanSeconds: suite.meanSeconds(), moreAlike: math.NaN()}
	row := make([]float64, len(testRiskColumns))
	for i, record := range records {
		facts.test = record
		facts.exposure = exposures[i]
		facts.coFailure = coFailures[record.Number]
		if len(commits) > 0 {
			facts.moreAlike = shareAbove(sortedLikenesses, likenesses[i])
		}
		for c, column := range testRiskColumns {
			row[c] = column.value(facts)
		}
		visit(i, row)
	}
}

// shareAbove returns the share of the sorted values that are above one of them.
// Ties count half. Otherwise a change that is like no test would put all of them first.
func shareAbove(sorted []float64, value float64) float64 {
	below := sort.SearchFloat64s(sorted, value)
	notAbove := sort.Search(len(sorted), func(i int) bool { return sorted[i] > value })
	return 1 - float64(below+notAbove+1)/float64(2*len(sorted))
}

// meanSeconds is NaN if no test has been timed.
func (t *testRecords) meanSeconds() float64 {
	var sum, timed float64
	for _, test := range t.Records {
		if !math.IsNaN(test.Seconds) {
			sum += test.Expected
			timed++
		}
	}
	return sum / timed
}

// coFailures returns, by test number, how often a test has failed together with any that failed in the last run.
func (t *testRecords) coFailures() []float64 {
	// These limits keep the work small after a run in which everything failed.
	const maxFailed, maxOccasions = 10, 20
	highest := make([]float64, len(t.Records))
	if len(t.FailedIn) == 0 {
		return highest
	}
	lastRun := t.FailedIn[len(t.FailedIn)-1]
	for _, number := range lastRun[:min(len(lastRun), maxFailed)] {
		failed := t.Records[number]
		occasions := failed.Daily.Failures[max(0, failed.Failures-maxOccasions):]
		together := t.failedOn(occasions)
		delete(together, number)
		for other, weight := range together {
			highest[other] = max(highest[other], weight/float64(len(occasions)+1))
		}
	}
	return highest
}

// failedOn counts, by test number, the failures in the runs of some occasions. Each counts less if many shared its run.
func (t *testRecords) failedOn(occasions []failure) map[int]float64 {
	weights := map[int]float64{}
	for _, occasion := range occasions {
		failed := t.FailedIn[occasion.Run]
		for _, number := range failed {
			weights[number] += 1 / math.Sqrt(float64(len(failed)))
		}
	}
	return weights
}
