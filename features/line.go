package features

import (
	"slices"
	"time"
)

// line is all that is known of one branch or pull request.
//
// Its three parts each say whether the line is failing, by the rule that their reader needs:
// a partial pass ends the tally's streak, but changes the verdict only if it closes the open failure.
type line struct {
	// Tally counts every run, for cisave's own gate.
	Tally tally
	// Verdict is that of the last run which spoke for the whole build, for the papers' techniques.
	Verdict lineVerdict
	// Failure is nil unless something failed and has not passed since. The guards read it.
	Failure *openFailure
	// ReducedRuns counts the skipped and partial builds since the last full one.
	ReducedRuns int
	// LastFullRun is zero if the line has had none.
	LastFullRun time.Time
}

// openFailure is never modified, so clones of a history share it.
type openFailure struct {
	// Tests is sorted.
	Tests []string
	// NeedsFullRun is set if something other than those tests failed.
	NeedsFullRun bool
	// Imported is set if only imported runs have failed.
	Imported bool
	// Arrival and CommittedAt are those of the newest subject that failed.
	Arrival     int
	CommittedAt int64
	// RanAt is the time of the latest run that failed.
	RanAt time.Time
}

func (l *line) countReduced(run Run) {
	if run.isFull() {
		l.ReducedRuns = 0
		l.LastFullRun = later(l.LastFullRun, run.Time)
	} else {
		l.ReducedRuns++
	}
}

// trackOpenFailure reports whether the run closed the line's failure. arrival is the number of the run's subject.
func (l *line) trackOpenFailure(run Run, arrival int) (closed bool) {
	if l.Failure != nil && l.Failure.canBeMendedBy(run, arrival) {
		l.Failure = l.Failure.without(run.Recovered)
		onlyTestsFailed := !l.Failure.NeedsFullRun
		if !run.Failed && (run.isFull() || (onlyTestsFailed && len(l.Failure.Tests) == 0)) {
			l.Failure = nil
			return true
		}
	}
	if run.Failed {
		l.Failure = addFailure(l.Failure, run, arrival)
	}
	return false
}

// canBeMendedBy is false for an older commit that is run again or ends late, which says nothing of a newer one.
func (f *openFailure) canBeMendedBy(run Run, arrival int) bool {
	isNoOlder := arrival >= f.Arrival && max(0, run.CommittedAt.Unix()) >= f.CommittedAt
	return isNoOlder && (f.Imported || !run.Imported)
}

func (f *openFailure) without(recovered []string) *openFailure {
	rest := *f
	rest.Tests = slices.DeleteFunc(slices.Clone(f.Tests), func(test string) bool {
		return slices.Contains(recovered, test)
	})
	return &rest
}

// addFailure joins a failed run to the line's earlier failure, which may be nil.
func addFailure(earlier *openFailure, run Run, arrival int) *openFailure {
	if earlier == nil {
		earlier = &openFailure{Imported: true}
	}
	tests := slices.Clone(earlier.Tests)
	for _, test := range run.FailingTests {
		tests = append(tests, test.Path)
	}
	slices.Sort(tests)
	return &openFailure{
		Tests:        slices.Compact(tests),
		NeedsFullRun: earlier.NeedsFullRun || !run.OnlyTestsFailed,
		Imported:     earlier.Imported && run.Imported,
		Arrival:      max(earlier.Arrival, arrival),
		CommittedAt:  max(earlier.CommittedAt, run.CommittedAt.Unix()),
		RanAt:        later(earlier.RanAt, run.Time),
	}
}

// IsFailing reports whether a line has a failure that no later run has closed.
func (h *History) IsFailing(line string) bool { return h.state.Lines.get(line).Failure != nil }

// OpenTests returns, sorted, the tests that failed on a line and have not passed since.
func (h *History) OpenTests(line string) []string {
	if failure := h.state.Lines.get(line).Failure; failure != nil {
		return failure.Tests
	}
	return nil
}

// ReducedRuns counts a line's skipped and partial builds since its last full one.
func (h *History) ReducedRuns(line string) int { return h.state.Lines.get(line).ReducedRuns }

// LastFullRun returns when a line's last full run started, or zero if it has had none.
func (h *History) LastFullRun(line string) time.Time { return h.state.Lines.get(line).LastFullRun }
