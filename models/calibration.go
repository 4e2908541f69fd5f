package models

// Calibration records how many failures the gate missed in projects that it was fitted without, against how many it
// was set to miss. It is sorted by Aim, and is empty if that was not measured.
type Calibration []CalibrationPoint

// CalibrationPoint is one setting of the gate. Its fields are shares of a project's failing builds that evidence did
// not excuse, measured with audits as the only guard.
type CalibrationPoint struct {
	// Aim is the share that the gate was set to miss.
	Aim float64 `json:"aim"`
	// Missed is the share that six projects in ten stayed within. That leaves the median a margin for chance.
	Missed float64 `json:"missed"`
	// MedianMissed and P90Missed are the shares that half of the projects, and nine in ten, stayed within.
	MedianMissed float64 `json:"median_missed"`
	P90Missed    float64 `json:"p90_missed"`
}

// Aim returns the share of failures that the gate should be set to miss, so that it really keeps a recall.
// Calibration may only make the gate stricter, so the result is never above 1 - recall.
func (c Calibration) Aim(recall float64) float64 {
	allowed := 1 - recall

	// Interpolate between the first point that missed too much and the one before it, or else the origin.
	var below CalibrationPoint
	for _, point := range c {
		if point.Missed > allowed {
			step := (point.Aim - below.Aim) * (allowed - below.Missed) / (point.Missed - below.Missed)
			return min(allowed, below.Aim+step)
		}
		below = point
	}

	// Beyond the last point, assume that the gate overshoots its aim by the same factor as it did there.
	if below.Missed > below.Aim {
		return allowed * below.Aim / below.Missed
	}
	return allowed
}
