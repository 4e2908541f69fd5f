package features

import (
	"maps"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// testRecords is what runs have shown of single tests. Tests are numbered in the order in which they were first named.
//
// An onset is a failure of a test that did not fail in its run before. A false alarm is a failure that was flaky,
// was labelled so, or happened on files on which the test also passed.
type testRecords struct {
	Records []*testRecord
	// Numbers gives the place in Records by name.
	Numbers map[string]int
	Words   lexicon

	// FailedIn holds, for each run, the numbers of the tests that failed.
	FailedIn [][]int
	// OnsetSizes counts the onsets in each run that had any. OnsetRate is the recent share of such runs.
	OnsetSizes []int
	OnsetRate  float64
	// Results counts the results of all tests, and Onsets those that were onsets.
	Results, Onsets int
	// Retries counts the runs that held a failing test. Repeats adds up the shares of those tests that failed again.
	Retries int
	Repeats float64

	// RanOn is by subject, and PassedOn by tree.
	RanOn, PassedOn recordMap[string, testSet]
	// Links is by changed path, and by folder with a slash at its end.
	Links recordMap[string, link]
}

// testRecord is what runs have shown of one test.
type testRecord struct {
	Number int
	Name   testName
	Daily  dailyRecord

	Runs, Failures, FalseAlarms, Onsets int
	// Builds counts the builds that it has been in, whether it ran or not.
	Builds int
	// Streak counts the latest failures in a row.
	Streak int
	// LeftOut counts the skips since the last run.
	LeftOut int
	// RunsAtFailure is the value of Runs after the last failure.
	RunsAtFailure int
	// FastRate is the share of failures in the last 3 runs or so, and SlowRate in the last 30.
	FastRate, SlowRate float64
	// OnsetWeight counts the onsets, each the less the more tests shared it.
	OnsetWeight float64
	// Seconds and Expected are as in a [TestState].
	Seconds, Expected float64
}

// link relates the changes of a path to the onsets that came with them.
type link struct {
	Changes int
	// Onsets is by test number.
	Onsets map[int]float64
}

// testSet is a bit set of test numbers. It is made of bytes, which gob copies without decoding each one.
type testSet []byte

func (s testSet) has(test int) bool {
	return test/8 < len(s) && s[test/8]&(1<<(test%8)) != 0
}

func (s testSet) with(test int) testSet {
	for len(s) <= test/8 {
		s = append(s, 0)
	}
	s[test/8] |= 1 << (test % 8)
	return s
}

// record returns a test's record, and makes one if the name is new.
func (t *testRecords) record(name string) *testRecord {
	if number, known := t.Numbers[name]; known {
		return t.Records[number]
	}
	record := &testRecord{Number: len(t.Records), Name: t.Words.add(name), Seconds: math.NaN(), Expected: math.NaN()}
	put(&t.Numbers, name, record.Number)
	t.Records = append(t.Records, record)
	return record
}

// runFailures sums up the failures in one run.
type runFailures struct {
	// tests holds the numbers of all that failed.
	tests []int
	// onsets counts the failures that were new. trueOnsets holds those of them that were not false alarms.
	onsets     int
	trueOnsets []*testRecord
	// retried counts the tests that ran and had failed in their run before.
	retried int
}

// add must be called before the test's record learns the result.
func (f *runFailures) add(test *testRecord, failed, falseAlarm bool) {
	wasFailing := test.Streak > 0
	if wasFailing {
		f.retried++
	}
	if !failed {
		return
	}
	f.tests = append(f.tests, test.Number)
	if wasFailing {
		return
	}
	f.onsets++
	if !falseAlarm {
		f.trueOnsets = append(f.trueOnsets, test)
	}
}

// observe adds a run. One without results changes nothing.
func (t *testRecords) observe(run Run) {
	if len(run.Results) == 0 {
		return
	}
	for _, name := range run.LeftOut {
		test := t.record(name)
		test.LeftOut++
		test.Builds++
	}
	failures := t.observeResults(run)

	const onsetRateWeight = 0.05
	t.FailedIn = append(t.FailedIn, failures.tests)
	t.OnsetRate = movingRate(t.OnsetRate, failures.onsets > 0, onsetRateWeight)
	t.Results += len(run.Results)
	t.Onsets += failures.onsets
	if failures.onsets > 0 {
		t.OnsetSizes = append(t.OnsetSizes, failures.onsets)
	}
	if failures.retried > 0 {
		t.Retries++
		t.Repeats += float64(len(failures.tests)-failures.onsets) / float64(failures.retried)
	}
	t.blameChange(run.Changed, failures.trueOnsets)
}

func (t *testRecords) observeResults(run Run) runFailures {
	var failures runFailures
	ran := t.RanOn.get(run.Subject)
	passed := t.PassedOn.get(run.Tree)
	occasion := failure{Run: len(t.FailedIn), Tree: run.Tree, On: dayOf(run.Time)}
	for _, result := range run.Results {
		test := t.record(result.Test)
		falseAlarm := result.Failed && (result.FalsePositive || result.Flaky || passed.has(test.Number))
		failures.add(test, result.Failed, falseAlarm)
		ran = ran.with(test.Number)
		if run.Tree != "" && (!result.Failed || result.Flaky) {
			passed = passed.with(test.Number)
			test.FalseAlarms += test.Daily.markFalseAlarms(run.Tree, occasion.On)
		}
		test.observe(result, falseAlarm)
		test.Daily.add(result, falseAlarm, occasion)
	}
	t.PassedOn.set(run.Tree, passed)
	if run.Subject != "" {
		t.RanOn.set(run.Subject, ran)
	}
	return failures
}

// movingRate is an exponential moving average, in which the newest event has the given weight.
func movingRate(rate float64, happened bool, weight float64) float64 {
	return rate + weight*(Bit(happened)-rate)
}

func (r *testRecord) observe(result datasets.TestResult, falseAlarm bool) {
	const fastWeight, slowWeight = 0.3, 0.03
	r.Runs++
	r.Builds++
	r.LeftOut = 0
	r.FastRate = movingRate(r.FastRate, result.Failed, fastWeight)
	r.SlowRate = movingRate(r.SlowRate, result.Failed, slowWeight)
	if !math.IsNaN(result.Seconds) {
		// The builtin min would keep the NaN of a test that had no time yet.
		r.Expected = result.Seconds
		if r.Seconds < r.Expected {
			r.Expected = r.Seconds
		}
		r.Seconds = result.Seconds
	}
	if !result.Failed {
		r.Streak = 0
		return
	}
	r.Failures++
	r.Streak++
	r.RunsAtFailure = r.Runs
	if falseAlarm {
		r.FalseAlarms++
	}
}

// blameChange links the changed paths and their folders to the tests that began to fail.
// A link gains less if many tests failed, or many paths changed.
func (t *testRecords) blameChange(changed []string, onsets []*testRecord) {
	for _, test := range onsets {
		test.Onsets++
		test.OnsetWeight += 1 / math.Sqrt(float64(len(onsets)))
	}
	var folders []string
	for _, path := range changed {
		folders = append(folders, folderKey(path))
	}
	slices.Sort(folders)
	weight := 1 / math.Sqrt(float64(len(onsets)*len(changed)))
	for _, key := range slices.Concat(changed, slices.Compact(folders)) {
		link := t.Links.get(key)
		link.Changes++
		for _, test := range onsets {
			put(&link.Onsets, test.Number, link.Onsets[test.Number]+weight)
		}
		t.Links.set(key, link)
	}
}

// repeatRate is how often a failure in this suite lasts another run. It starts at a half.
func (t *testRecords) repeatRate() float64 { return (t.Repeats + 0.5) / float64(t.Retries+1) }

func (t *testRecords) clone() testRecords {
	clone := *t
	clone.Numbers = maps.Clone(t.Numbers)
	clone.Words = t.Words.clone()
	clone.FailedIn = slices.Clone(t.FailedIn)
	clone.OnsetSizes = slices.Clone(t.OnsetSizes)
	clone.RanOn = t.RanOn.cloneWith(slices.Clone)
	clone.PassedOn = t.PassedOn.cloneWith(slices.Clone)
	clone.Records = make([]*testRecord, len(t.Records))
	for i, record := range t.Records {
		clone.Records[i] = new(*record)
		clone.Records[i].Daily.Failures = slices.Clone(record.Daily.Failures)
	}
	clone.Links = t.Links.cloneWith(link.clone)
	return clone
}

func (l link) clone() link { return link{Changes: l.Changes, Onsets: maps.Clone(l.Onsets)} }
