package features

import (
	"iter"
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
	// Arrivals numbers the subjects from 1, in the order in which they first came. ArrivalCount is the last number.
	Arrivals     recordMap[subjectOnLine, int32]
	ArrivalCount int32
	// SharedTests holds the runs that count on every line.
	SharedTests recordMap[string, lastTest]
	// OwnTests holds those of pull requests, which vouch for no other line. HasOwnTests is by line.
	OwnTests    recordMap[subjectOnLine, lastTest]
	HasOwnTests recordMap[string, bool]
	// Trees is by tree. It has a line in its key only for a pull request that may be a fork's.
	Trees recordMap[subjectOnLine, lastTest]
}

type subjectOnLine struct{ Subject, Line string }

// lastTest is the latest run of a subject that was full, or failed.
type lastTest struct {
	// Outcome is NotRun if there has been no such run, and otherwise Passed or Failed.
	Outcome Outcome
	Line    string
	RanAt   time.Time
	// Runs is never modified, so clones of a history share it.
	Runs []StoredRun
}

// arrive returns the number of a run's subject on its line.
func (s *subjectRecords) arrive(run Run) int {
	arrival := s.Arrivals.at(subjectOnLine{Subject: run.Subject, Line: run.Line})
	if *arrival == 0 {
		s.ArrivalCount++
		*arrival = s.ArrivalCount
	}
	return int(*arrival)
}

func (s *subjectRecords) observe(run Run) {
	isConclusive := run.isFull() || run.Failed
	if run.Imported || !isConclusive {
		return
	}
	test := s.lastTestToUpdate(run)
	*test = test.after(run)
	s.observeTree(run)
}

// lastTestToUpdate returns the record in which a run's outcome belongs.
func (s *subjectRecords) lastTestToUpdate(run Run) *lastTest {
	if !run.OnPullRequest {
		return s.SharedTests.at(run.Subject)
	}
	s.HasOwnTests.set(run.Line, true)
	return s.OwnTests.at(subjectOnLine{Subject: run.Subject, Line: run.Line})
}

// after returns what is known of a subject once another run has tested it.
// Several commands may follow one plan, so the latest pass of each is kept, until any of them fails.
func (t lastTest) after(run Run) lastTest {
	if run.Failed {
		return lastTest{Outcome: Failed, Line: run.Line, RanAt: run.Time}
	}
	passes := slices.Clone(run.Stored)
	for _, earlier := range t.Runs {
		isSameJob := func(stored StoredRun) bool { return stored.Follower == earlier.Follower }
		if !slices.ContainsFunc(run.Stored, isSameJob) {
			passes = append(passes, earlier)
		}
	}
	return lastTest{Outcome: Passed, Line: run.Line, RanAt: run.Time, Runs: passes}
}

func (t lastTest) of(subject string) Base {
	return Base{Subject: subject, Line: t.Line, RanAt: t.RanAt, Runs: t.Runs}
}

// lastTestFor prefers a pull request's own run to one that counts for every line.
func (s *subjectRecords) lastTestFor(subject, line string) lastTest {
	if own := s.OwnTests.get(subjectOnLine{Subject: subject, Line: line}); own.Outcome != NotRun {
		return own
	}
	return s.SharedTests.get(subject)
}

func (s *subjectRecords) clone() subjectRecords {
	return subjectRecords{
		Arrivals:     s.Arrivals.clone(),
		ArrivalCount: s.ArrivalCount,
		SharedTests:  s.SharedTests.clone(),
		OwnTests:     s.OwnTests.clone(),
		HasOwnTests:  s.HasOwnTests.clone(),
		Trees:        s.Trees.clone(),
	}
}

// WasBuilt reports whether a subject has come up on a line before, even if that build was skipped.
func (h *History) WasBuilt(subject, line string) bool {
	return h.state.Subjects.Arrivals.get(subjectOnLine{Subject: subject, Line: line}) != 0
}

// Passed returns the base that a subject makes for a line, and whether its last run that counts there passed.
func (h *History) Passed(subject, line string) (Base, bool) {
	test := h.state.Subjects.lastTestFor(subject, line)
	return test.of(subject), test.Outcome == Passed
}

// NearestBase returns the first of the ancestors that passed, or the zero Base.
// It also counts the ancestors before that one which failed.
func (h *History) NearestBase(ancestors iter.Seq[string], line string) (base Base, failures int) {
	records := &h.state.Subjects
	// A replay spends much of its time in this loop, and most lines need only one of the two lookups.
	hasOwnTests := records.HasOwnTests.get(line)
	for subject := range ancestors {
		var test lastTest
		if hasOwnTests {
			test = records.lastTestFor(subject, line)
		} else {
			test = records.SharedTests.get(subject)
		}
		if test.Outcome == Passed && subject != "" {
			return test.of(subject), failures
		}
		if test.Outcome != NotRun {
			failures++
		}
	}
	return Base{}, failures
}
