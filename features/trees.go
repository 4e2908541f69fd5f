package features

import "time"

// This file lets a run of some files stand for another commit that has the very same files.

func (s *subjectRecords) observeTree(run Run) {
	if run.Tree == "" {
		return
	}
	key := subjectOnLine{Subject: run.Tree}
	if run.OnPullRequest && !run.SameRepository {
		key.Line = run.Line
	}
	test := s.Trees.at(key)
	*test = test.after(run)
}

// lastTestOfTree returns the later of the run that counts on every line, and a fork's own.
func (s *subjectRecords) lastTestOfTree(tree, line string) lastTest {
	if tree == "" {
		return lastTest{}
	}
	shared := s.Trees.get(subjectOnLine{Subject: tree})
	own := s.Trees.get(subjectOnLine{Subject: tree, Line: line})
	if own.Outcome != NotRun && !shared.RanAt.After(own.RanAt) {
		return own
	}
	return shared
}

// TreeOutcome returns the last run of a tree that counts on a line, and whether it Passed in full or Failed.
// The outcome is NotRun if there is none. So it is for a pass if the line has failed since and is still failing,
// because the cause of that failure may lie outside the files.
func (h *History) TreeOutcome(tree, line string) (Base, Outcome) {
	test := h.state.Subjects.lastTestOfTree(tree, line)
	failure := h.state.Lines.get(line).Failure
	switch {
	case test.Outcome == NotRun:
		return Base{}, NotRun
	case test.Outcome == Failed:
		return test.of(tree), Failed
	case failure != nil && !test.RanAt.After(failure.RanAt):
		return Base{}, NotRun
	default:
		return test.of(tree), Passed
	}
}

// adoptPass treats the pass of a skipped build's tree as a full run of that build, which so becomes a base.
// The build's own word is not taken for that pass, since the store may since have lost it, or learnt of a failure.
func (h *History) adoptPass(skipped Run, line *line, arrival int) {
	pass, outcome := h.TreeOutcome(skipped.Tree, skipped.Line)
	if outcome != Passed {
		return
	}
	adopted := lastTest{Outcome: Passed, Line: pass.Line, RanAt: pass.RanAt, Runs: pass.Runs}
	*h.state.Subjects.lastTestToUpdate(skipped) = adopted
	full := Run{Time: pass.RanAt, CommittedAt: skipped.CommittedAt}
	line.countReduced(full)
	line.trackOpenFailure(full, arrival)
	line.Tally.Streak = 0
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
