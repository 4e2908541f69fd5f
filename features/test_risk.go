package features

import (
	"math"
	"slices"
	"sort"

	"github.com/cisave/cisave/datasets"
)

// Trend is the only way in which a column may move a risk.
type Trend int8

// The trends.
const (
	Lowers Trend = -1
	Either Trend = 0
	Raises Trend = 1
)

// testFacts is one test in one build.
type testFacts struct {
	*testRecord
	exposure
	history *TestHistory
	// coFailure is its tendency to fail with the tests that failed in the last run.
	coFailure float64
	// moreAlike is the share of the build's tests that are more like the change.
	moreAlike   float64
	meanSeconds float64
}

func (f *testFacts) ifEverFailed(value func() int) float64 {
	if f.failures == 0 {
		return math.NaN()
	}
	return float64(value())
}

// Fifteen projects are too few to learn every trend from, and one that is
// wrong in a new project does harm. So those that are beyond doubt are given.
var testRiskColumns = []struct {
	name  string
	trend Trend
	value func(*testFacts) float64
}{
	{"test_builds", Lowers, func(f *testFacts) float64 { return float64(f.builds) }},
	{"test_failures", Raises, func(f *testFacts) float64 { return float64(f.failures) }},
	{"test_false_alarms", Either, func(f *testFacts) float64 { return float64(f.falseAlarms) }},
	{"test_failing_streak", Raises, func(f *testFacts) float64 { return float64(f.streak) }},
	{"test_fast_rate", Raises, func(f *testFacts) float64 { return f.fastRate }},
	{"test_slow_rate", Raises, func(f *testFacts) float64 { return f.slowRate }},
	{"test_onsets", Raises, func(f *testFacts) float64 { return float64(f.onsets) }},
	{"test_onset_rate", Raises, func(f *testFacts) float64 { return f.onsetWeight / float64(f.runs+10) }},
	{"test_runs_since_failure", Lowers, func(f *testFacts) float64 {
		return f.ifEverFailed(func() int { return f.runs - f.runsAtFailure })
	}},
	{"builds_since_failure", Lowers, func(f *testFacts) float64 {
		return f.ifEverFailed(func() int { return len(f.history.failedIn) - f.ledger.failures[f.failures-1].run })
	}},
	// A failure that a skipped test has missed is still there only if failures last.
	{"test_left_out_lasting", Raises, func(f *testFacts) float64 { return float64(f.leftOut) * f.history.repeatRate() }},
	{"test_failing_lasting", Raises, func(f *testFacts) float64 { return Bit(f.streak > 0) * f.history.repeatRate() }},
	{"test_relative_seconds", Raises, func(f *testFacts) float64 { return f.expected / f.meanSeconds }},
	{"suite_onset_rate", Either, func(f *testFacts) float64 { return f.history.onsetRate }},
	{"suite_test_onset_rate", Raises, func(f *testFacts) float64 { return float64(f.history.onsets+1) / float64(f.history.results+1000) }},
	{"suite_runs", Either, func(f *testFacts) float64 { return float64(min(len(f.history.failedIn), 10)) }},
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

// TestRiskColumns names the values in [TestHistory.Rows], and gives their trends.
func TestRiskColumns() (names []string, trends []Trend) {
	for _, column := range testRiskColumns {
		names = append(names, column.name)
		trends = append(trends, column.trend)
	}
	return names, trends
}

// Rows shows visit each test's features, in order, in a slice that it reuses.
// The commits are those since the base, oldest first, or none if they are unknown.
//
// No feature is the number or the total time of the tests given. A recorded
// build that stopped at a failure lists fewer, which would give its outcome away.
func (h *TestHistory) Rows(tests []*datasets.TestFile, commits []*datasets.Commit, visit func(test int, row []float64)) {
	records := make([]*testRecord, len(tests))
	for i, test := range tests {
		records[i] = h.record(test.Path)
	}
	exposures := h.exposures(records, commits)
	coFailures := h.coFailures()
	likenesses := make([]float64, len(tests))
	for i, e := range exposures {
		likenesses[i] = e.nameLikeness + e.folderLikeness + e.coverage
	}
	sorted := slices.Sorted(slices.Values(likenesses))
	facts := &testFacts{history: h, meanSeconds: h.meanSeconds(), moreAlike: math.NaN()}
	row := make([]float64, len(testRiskColumns))
	for i, t := range records {
		facts.testRecord = t
		facts.exposure = exposures[i]
		facts.coFailure = coFailures[t.number]
		if len(commits) > 0 {
			// Ties count half, or a change like no test would put them all first.
			below := sort.SearchFloat64s(sorted, likenesses[i])
			notAbove := sort.Search(len(sorted), func(j int) bool { return sorted[j] > likenesses[i] })
			facts.moreAlike = 1 - float64(below+notAbove+1)/float64(2*len(sorted))
		}
		for c, column := range testRiskColumns {
			row[c] = column.value(facts)
		}
		visit(i, row)
	}
}

func (h *TestHistory) meanSeconds() float64 {
	var sum, timed float64
	for _, t := range h.tests {
		if !math.IsNaN(t.seconds) {
			sum += t.expected
			timed++
		}
	}
	return sum / timed
}

// coFailures is by test number.
func (h *TestHistory) coFailures() []float64 {
	const maxFailed, maxOccasions = 10, 20
	highest := make([]float64, len(h.tests))
	if len(h.failedIn) == 0 {
		return highest
	}
	last := h.failedIn[len(h.failedIn)-1]
	for _, failed := range last[:min(len(last), maxFailed)] {
		occasions := failed.ledger.failures[max(0, failed.failures-maxOccasions):]
		together := map[*testRecord]float64{}
		for _, occasion := range occasions {
			for _, other := range h.failedIn[occasion.run] {
				together[other] += 1 / math.Sqrt(float64(len(h.failedIn[occasion.run])))
			}
		}
		delete(together, failed)
		for other, weight := range together {
			highest[other.number] = max(highest[other.number], weight/float64(len(occasions)+1))
		}
	}
	return highest
}
