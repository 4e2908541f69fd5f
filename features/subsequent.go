package features

import "math"

// SubsequentFailure is 1 if the last build that ran on the line failed, and 0
// if it passed. A line with no run yet takes the project's last run instead.
// It is NaN if nothing has run.
func SubsequentFailure(history *History, line string) float64 {
	if failed, ran := history.LastOnLine(line); ran {
		return Bit(failed)
	}
	if len(history.runTimes) == 0 {
		return math.NaN()
	}
	return Bit(history.lastFailed)
}
