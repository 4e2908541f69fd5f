package features

import "math"

// SubsequentFailure is 1 if the last build that ran on the line failed, and 0 if it passed.
// A line with no run yet takes the suite's last run instead. It is NaN if nothing has run.
func SubsequentFailure(history *History, line string) float64 {
	if outcome := history.state.Lines.get(line).Verdict.Outcome; outcome != NotRun {
		return Bit(outcome == Failed)
	}
	verdicts := &history.state.Verdicts
	if len(verdicts.Times) == 0 {
		return math.NaN()
	}
	return Bit(verdicts.LastFailed)
}
