package features

import (
	"iter"
	"maps"
	"slices"
	"time"
)

// Base is a subject that a suite tested in full, and that passed. A change is measured from one.
type Base struct {
	Subject string
	// Line is the one on which it ran.
	Line  string
	RanAt time.Time
	// Runs are the stored runs in which it passed.
	Runs []StoredRun
}

// subjectRecords says what became of each commit, and of each state of uncommitted work.
type subjectRecords struct {
	// Arrivals numbers the subjects in the order in which they first came.
	Arrivals largeMap[subjectOnLine, int]
	// LastTests has a line in its key only for a pull request, whose runs vouch for no other line.
	LastTests largeMap[subjectOnLine, lastTest]
	// Trees is like LastTests, but by tree. It has a line in its key only for a pull request that may be a fork's.
	Trees largeMap[subjectOnLine, lastTest]
}

type subjectOnLine struct{ Subject, Line string }

// lastTest is the latest run of a subject that was full, or failed.
type lastTest struct {
	Passed bool
	Line   string
	RanAt  time.Time
	// Runs is never modified, so clones of a history share it.
	Runs []StoredRun
}

// arrive returns the number of a run's subject on its line.
func (s *subjectRecords) arrive(run Run) int {
	key := subjectOnLine{Subject: run.Subject, Line: run.Line}
	arrival, seen := s.Arrivals[key]
	if !seen {
		arrival = len(s.Arrivals)
		put(&s.Arrivals, key, arrival)
	}
	return arrival
}

func (s *subjectRecords) observe(run Run) {
	isConclusive := run.isFull() || run.Failed
	if run.Imported || !isConclusive {
		return
	}
	key := subjectKey(run)
	put(&s.LastTests, key, s.LastTests[key].after(run))
	s.observeTree(run)
}

func subjectKey(run Run) subjectOnLine {
	if run.OnPullRequest {
		return subjectOnLine{Subject: run.Subject, Line: run.Line}
	}
	return subjectOnLine{Subject: run.Subject}
}

// after returns what is known of a subject once another run has tested it.
// Several commands may follow one plan, so the latest pass of each is kept, until any of them fails.
func (t lastTest) after(run Run) lastTest {
	if run.Failed {
		return lastTest{Line: run.Line, RanAt: run.Time}
	}
	passes := slices.Clone(run.Stored)
	for _, earlier := range t.Runs {
		isSameJob := func(stored StoredRun) bool { return stored.Follower == earlier.Follower }
		if !slices.ContainsFunc(run.Stored, isSameJob) {
			passes = append(passes, earlier)
		}
	}
	return lastTest{Passed: true, Line: run.Line, RanAt: run.Time, Runs: passes}
}

func (t lastTest) of(subject string) Base {
	return Base{Subject: subject, Line: t.Line, RanAt: t.RanAt, Runs: t.Runs}
}

// lastTestFor prefers a pull request's own run to one that counts for every line.
func (s *subjectRecords) lastTestFor(subject, line string) (test lastTest, found bool) {
	test, found = s.LastTests[subjectOnLine{Subject: subject, Line: line}]
	if !found {
		test, found = s.LastTests[subjectOnLine{Subject: subject}]
	}
	return test, found
}

func (s *subjectRecords) clone() subjectRecords {
	return subjectRecords{
		Arrivals:  maps.Clone(s.Arrivals),
		LastTests: maps.Clone(s.LastTests),
		Trees:     maps.Clone(s.Trees),
	}
}

// WasBuilt reports whether a subject has come up on a line before, even if that build was skipped.
func (h *History) WasBuilt(subject, line string) bool {
	_, seen := h.state.Subjects.Arrivals[subjectOnLine{Subject: subject, Line: line}]
	return seen
}

// Passed returns the base that a subject makes for a line, and whether its last run that counts there passed.
func (h *History) Passed(subject, line string) (Base, bool) {
	test, _ := h.state.Subjects.lastTestFor(subject, line)
	return test.of(subject), test.Passed
}

// NearestBase returns the first of the ancestors that passed, or the zero Base.
// It also counts the ancestors before that one which failed.
func (h *History) NearestBase(ancestors iter.Seq[string], line string) (base Base, failures int) {
	for subject := range ancestors {
		test, ran := h.state.Subjects.lastTestFor(subject, line)
		if test.Passed && subject != "" {
			return test.of(subject), failures
		}
		if ran {
			failures++
		}
	}
	return Base{}, failures
}
