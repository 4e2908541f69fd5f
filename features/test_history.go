package features

import (
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
)

// TestRun is what one build showed about single tests.
type TestRun struct {
	// Subject is the commit that was built, and Tree names its files. Either may be empty if unknown.
	Subject, Tree string
	Time          time.Time
	// Results has the tests that really ran, each once, and LeftOut those that were skipped.
	Results []datasets.TestResult
	LeftOut []string
	// Changed holds the paths that [TestHistory.Untested] gave for this build.
	Changed []string
}

// TestHistory is a fold over the results of single tests. The zero value has
// seen none. Reading it remembers names, so it is not safe for concurrent use.
type TestHistory struct {
	tests  []*testRecord
	byName map[string]*testRecord
	words  lexicon

	// failedIn holds each run's failed tests.
	failedIn [][]*testRecord
	// An onset is a failure of a test that did not fail in its run before.
	// onsetSizes counts them in each run that had any, and onsetRate is the recent share of such runs.
	onsetSizes []int
	onsetRate  float64
	// results counts those of all tests, and onsets those that were onsets.
	results, onsets int
	// retries counts the runs that held a failing test, and repeats sums the shares of those that failed again.
	retries int
	repeats float64

	ranAt, passedAt map[string]testSet // by subject, and by tree
	// links is by changed path, and by folder with a slash at its end.
	links map[string]*link
}

type testRecord struct {
	number int
	name   testName
	ledger ledger

	runs, failures, falseAlarms, onsets int
	// builds counts those that it has been in, whether it ran or not.
	builds int
	// streak counts the latest failures in a row, and leftOut the skips since the last run.
	streak, leftOut int
	// runsAtFailure is the value of runs after the last failure.
	runsAtFailure int
	// These weigh recent runs more: the last 3 or so, and the last 30.
	fastRate, slowRate float64
	// onsetWeight counts an onset less if many tests shared it.
	onsetWeight float64
	// seconds is that of the last timed run, and expected the lesser of the last two. They start as NaN.
	seconds, expected float64
}

// link relates a path's changes to the onsets that came with them.
type link struct {
	changes int
	onsets  map[*testRecord]float64
}

// testSet is a bit set of test numbers.
type testSet []uint64

func (s testSet) has(t *testRecord) bool {
	return t.number/64 < len(s) && s[t.number/64]&(1<<(t.number%64)) != 0
}

func (s testSet) with(t *testRecord) testSet {
	s = append(s, make(testSet, max(0, t.number/64+1-len(s)))...)
	s[t.number/64] |= 1 << (t.number % 64)
	return s
}

func (h *TestHistory) record(name string) *testRecord {
	if h.byName == nil {
		h.byName = map[string]*testRecord{}
		h.ranAt = map[string]testSet{}
		h.passedAt = map[string]testSet{}
		h.links = map[string]*link{}
	}
	t := h.byName[name]
	if t == nil {
		t = &testRecord{number: len(h.tests), name: h.words.add(name), seconds: math.NaN(), expected: math.NaN()}
		h.byName[name], h.tests = t, append(h.tests, t)
	}
	return t
}

// Observe adds a run. One without results changes nothing.
func (h *TestHistory) Observe(run TestRun) {
	if len(run.Results) == 0 {
		return
	}
	for _, name := range run.LeftOut {
		t := h.record(name)
		t.leftOut++
		t.builds++
	}
	var failed, onsets, trueOnsets []*testRecord
	retried := 0
	ran := h.ranAt[run.Subject]
	passed := h.passedAt[run.Tree]
	for _, result := range run.Results {
		t := h.record(result.Test)
		falseAlarm := result.Failed && (result.FalsePositive || result.Flaky || passed.has(t))
		if t.streak > 0 {
			retried++
		}
		if result.Failed {
			failed = append(failed, t)
			if t.streak == 0 {
				onsets = append(onsets, t)
			}
			if t.streak == 0 && !falseAlarm {
				trueOnsets = append(trueOnsets, t)
			}
		}
		ran = ran.with(t)
		if run.Tree != "" && (!result.Failed || result.Flaky) {
			passed = passed.with(t)
			t.falseAlarms += t.ledger.acquit(run.Tree, dayOf(run.Time))
		}
		t.observe(result, falseAlarm)
		t.ledger.add(result, falseAlarm, len(h.failedIn), run.Tree, dayOf(run.Time))
	}
	h.passedAt[run.Tree] = passed
	if run.Subject != "" {
		h.ranAt[run.Subject] = ran
	}
	h.failedIn = append(h.failedIn, failed)
	h.onsetRate = decayed(h.onsetRate, len(onsets) > 0, 0.05)
	h.results += len(run.Results)
	h.onsets += len(onsets)
	if len(onsets) > 0 {
		h.onsetSizes = append(h.onsetSizes, len(onsets))
	}
	if retried > 0 {
		h.retries++
		h.repeats = h.repeats + float64(len(failed)-len(onsets))/float64(retried)
	}
	h.observeOnsets(trueOnsets, run.Changed)
}

// repeatRate is how often a failure in this suite lasts another run. It starts at a half.
func (h *TestHistory) repeatRate() float64 { return (h.repeats + 0.5) / float64(h.retries+1) }

func decayed(rate float64, happened bool, weight float64) float64 {
	return rate + weight*(Bit(happened)-rate)
}

func (t *testRecord) observe(result datasets.TestResult, falseAlarm bool) {
	t.runs++
	t.builds++
	t.leftOut = 0
	t.fastRate = decayed(t.fastRate, result.Failed, 0.3)
	t.slowRate = decayed(t.slowRate, result.Failed, 0.03)
	if !math.IsNaN(result.Seconds) {
		t.expected = result.Seconds
		if t.seconds < t.expected {
			t.expected = t.seconds
		}
		t.seconds = result.Seconds
	}
	if !result.Failed {
		t.streak = 0
		return
	}
	t.failures++
	t.streak++
	t.runsAtFailure = t.runs
	if falseAlarm {
		t.falseAlarms++
	}
}

func (h *TestHistory) observeOnsets(onsets []*testRecord, changed []string) {
	for _, t := range onsets {
		t.onsets++
		t.onsetWeight += 1 / math.Sqrt(float64(len(onsets)))
	}
	var folders []string
	for _, path := range changed {
		folders = append(folders, folderKey(path))
	}
	slices.Sort(folders)
	for _, key := range slices.Concat(changed, slices.Compact(folders)) {
		l := h.links[key]
		if l == nil {
			l = &link{}
			h.links[key] = l
		}
		l.changes++
		if l.onsets == nil && len(onsets) > 0 {
			l.onsets = map[*testRecord]float64{}
		}
		for _, t := range onsets {
			l.onsets[t] += 1 / math.Sqrt(float64(len(onsets)*len(changed)))
		}
	}
}

// TestState is what is known of one test. That of a test never seen is zero, with NaN for the times.
type TestState struct {
	Runs, Failures int
	// LeftOut counts the times that it has been skipped since its last run.
	LeftOut int
	// Failing means that its last run failed.
	Failing bool
	// Seconds is the time of its last timed run, or NaN.
	Seconds float64
	// Expected is the lesser of its last two times. One time-out would otherwise
	// make it too dear ever to be timed again, and swell every percentage of the suite.
	Expected float64
}

// State describes a test.
func (h *TestHistory) State(test string) TestState {
	t := h.record(test)
	return TestState{Runs: t.runs, Failures: t.failures, LeftOut: t.leftOut, Failing: t.streak > 0, Seconds: t.seconds, Expected: t.expected}
}

// OnsetSizes returns how many tests began to fail together, for each of the last 100 runs in which any did.
func (h *TestHistory) OnsetSizes() []int { return h.onsetSizes[max(0, len(h.onsetSizes)-100):] }

// Untested returns the paths that matter in the commits, given oldest first,
// after the last one that any test ran on. A change too large to blame on a file gives none.
func (h *TestHistory) Untested(commits []*datasets.Commit) (paths []string) {
	const maxPaths = 100
	for i, commit := range slices.Backward(commits) {
		if i < len(commits)-1 && h.ranAt[commit.ID] != nil {
			break
		}
		for _, file := range commit.Files {
			if RulesFor(file) == NoRule {
				paths = append(paths, file.Path)
			}
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if len(paths) > maxPaths {
		return nil
	}
	return paths
}
