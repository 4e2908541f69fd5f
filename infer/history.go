package infer

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// Observation is what became of one build.
type Observation struct {
	// Subject is what was built: a commit's ID, or another name for uncommitted work.
	Subject string
	Line    string
	// OnPullRequest keeps the run from vouching for other lines. It may have
	// tested a merge and not the commit, and may have been a fork's.
	OnPullRequest bool
	Time          time.Time
	// CommittedAt may be zero if builds are observed in the order of their commits.
	CommittedAt time.Time
	Action      Action
	// Memo is zero if the build had no plan.
	Memo

	// A skipped build has none of the rest.

	Failed bool
	// Imported runs teach, but are no base and close no failure of a recorded run.
	Imported     bool
	FailingTests []*datasets.TestFile
	// OnlyTestsFailed means that FailingTests account for the whole failure.
	OnlyTestsFailed bool
	// Recovered names the test files that had an open failure, and passed.
	Recovered []string
	// Runs are those that the build consists of. A replay has none.
	Runs []StoredRun

	// These are as in a [features.TestRun].
	Tree             string
	Results          []datasets.TestResult
	LeftOut, Changed []string
}

func (o Observation) outcome() features.Outcome {
	switch {
	case o.Action == Skip:
		return features.NotRun
	case o.Failed:
		return features.Failed
	case o.Action == Partial:
		return features.PartlyPassed
	}
	return features.Passed
}

// History is what earlier builds of one suite have shown. The zero value has seen none.
type History struct {
	runs   features.History
	tests  features.TestHistory
	track  features.TrackRecord
	ledger ledger
	// reduced counts each line's skipped and partial builds since its last full one.
	reduced map[string]int
	// tested has a line in its key only for a pull request.
	tested map[subjectOnLine]testedRun
	// arrived numbers the subjects in the order in which they first came.
	arrived map[subjectOnLine]int
	open    map[string]openFailure
}

type subjectOnLine struct{ subject, line string }

type testedRun struct {
	passed bool
	at     time.Time
	// runs is never modified, so clones share it.
	runs []StoredRun
}

// after returns what is known of a subject once another build has tested it.
// Several commands may follow one plan, so the latest pass of each is kept, until any of them fails.
func (t testedRun) after(o Observation) testedRun {
	if o.Failed {
		return testedRun{at: o.Time}
	}
	runs := slices.Clone(o.Runs)
	for _, earlier := range t.runs {
		if !slices.ContainsFunc(o.Runs, func(run StoredRun) bool { return run.Follower == earlier.Follower }) {
			runs = append(runs, earlier)
		}
	}
	return testedRun{passed: true, at: o.Time, runs: runs}
}

// openFailure is never modified, so clones share it.
type openFailure struct {
	tests []string
	// needsFullRun is set if something other than those tests failed.
	needsFullRun, imported bool
	// These are of the newest subject that failed.
	arrived     int
	committedAt int64
}

// Runs returns the part of the history that features read.
func (h *History) Runs() *features.History { return &h.runs }

// Tests returns the part about single tests.
func (h *History) Tests() *features.TestHistory { return &h.tests }

// Observe learns from the next build.
func (h *History) Observe(o Observation) {
	if h.tested == nil {
		h.reduced = map[string]int{}
		h.tested = map[subjectOnLine]testedRun{}
		h.arrived = map[subjectOnLine]int{}
		h.open = map[string]openFailure{}
	}
	key := subjectOnLine{o.Subject, o.Line}
	if _, seen := h.arrived[key]; !seen {
		h.arrived[key] = len(h.arrived)
	}
	h.reduced[o.Line]++
	if o.Action == Run {
		delete(h.reduced, o.Line)
	}
	h.track.Observe(o.Line, o.Footprint, o.outcome())
	h.ledger.observe(o)
	if o.Action == Skip {
		return
	}
	h.tests.Observe(features.TestRun{Subject: o.Subject, Tree: o.Tree, Time: o.Time, Results: o.Results, LeftOut: o.LeftOut, Changed: o.Changed})
	closed := h.trackFailure(o, h.arrived[key])
	// That some tests passed says nothing of the build, unless they were the ones failing.
	if o.Action == Run || o.Failed || closed {
		h.runs.Observe(features.Run{Line: o.Line, Time: o.Time, Failed: o.Failed, FailingTests: o.FailingTests})
	}
	if !o.OnPullRequest {
		key.line = ""
	}
	if !o.Imported && (o.Action == Run || o.Failed) {
		h.tested[key] = h.tested[key].after(o)
	}
}

func (h *History) trackFailure(o Observation, arrived int) (closed bool) {
	failure, wasOpen := h.open[o.Line]
	// An older commit that is run again, or ends late, cannot show that a newer one was mended.
	if wasOpen && arrived >= failure.arrived && max(0, o.CommittedAt.Unix()) >= failure.committedAt && (failure.imported || !o.Imported) {
		failure.tests = slices.DeleteFunc(slices.Clone(failure.tests), func(test string) bool { return slices.Contains(o.Recovered, test) })
		if !o.Failed && (o.Action == Run || (len(failure.tests) == 0 && !failure.needsFullRun)) {
			delete(h.open, o.Line)
			return true
		}
		h.open[o.Line] = failure
	}
	if o.Failed {
		tests := slices.Clone(failure.tests)
		for _, test := range o.FailingTests {
			tests = append(tests, test.Path)
		}
		slices.Sort(tests)
		h.open[o.Line] = openFailure{
			tests: slices.Compact(tests), needsFullRun: failure.needsFullRun || !o.OnlyTestsFailed,
			imported: o.Imported && (failure.imported || !wasOpen), arrived: max(arrived, failure.arrived), committedAt: max(o.CommittedAt.Unix(), failure.committedAt),
		}
	}
	return false
}

// IsFailing reports whether a line has a failure that no later run has closed.
func (h *History) IsFailing(line string) bool {
	_, open := h.open[line]
	return open
}

// OpenTests returns the test files that failed on a line and have not passed since.
func (h *History) OpenTests(line string) []string { return h.open[line].tests }

// Base is something that a suite tested in full, and that passed.
type Base struct {
	Subject string
	RanAt   time.Time
	// Runs are those in which it passed.
	Runs []StoredRun
}

// Passed returns the base that a subject makes for a line, if its last run that counts there passed.
func (h *History) Passed(subject, line string) (Base, bool) {
	run, _ := h.lastRun(subject, line)
	return Base{subject, run.at, run.runs}, run.passed
}

func (h *History) lastRun(subject, line string) (testedRun, bool) {
	run, found := h.tested[subjectOnLine{subject, line}]
	if !found {
		run, found = h.tested[subjectOnLine{subject: subject}]
	}
	return run, found
}

// NearestBase returns the first of the ancestors that passed, or the zero Base,
// and how many that came before it in the list had failed.
func (h *History) NearestBase(ancestors iter.Seq[string], line string) (base Base, failures int) {
	for subject := range ancestors {
		run, ran := h.lastRun(subject, line)
		if run.passed && subject != "" {
			return Base{subject, run.at, run.runs}, failures
		}
		if ran {
			failures++
		}
	}
	return Base{}, failures
}

// clone is for replays of whole builds, which observe no single tests.
func (h *History) clone() *History {
	return &History{runs: *h.runs.Clone(), track: *h.track.Clone(), ledger: h.ledger, reduced: maps.Clone(h.reduced), tested: maps.Clone(h.tested), arrived: maps.Clone(h.arrived), open: maps.Clone(h.open)}
}
