package models

// Calibration is what the gate did to projects that it was fitted without, by
// rising aim. It is empty if that was not measured.
type Calibration []CalibrationPoint

// CalibrationPoint holds shares of a project's failing builds, with audits as the only guard.
type CalibrationPoint struct {
	// Aim is the share that the gate was set to miss.
	Aim float64 `json:"aim"`
	// Missed is the share that six projects in ten stayed within. That leaves the median a margin for chance.
	Missed       float64 `json:"missed"`
	MedianMissed float64 `json:"median_missed"`
	P90Missed    float64 `json:"p90_missed"`
}

// Aim returns the share of failures to aim at missing, so that a recall is kept.
// Calibration may only make the gate stricter: it is never above 1 - recall.
func (c Calibration) Aim(recall float64) float64 {
	allowed := 1 - recall
	below := CalibrationPoint{}
	for _, point := range c {
		if point.Missed > allowed {
			return min(allowed, below.Aim+(point.Aim-below.Aim)*(allowed-below.Missed)/(point.Missed-below.Missed))
		}
		below = point
	}
	if below.Missed > below.Aim {
		return allowed * below.Aim / below.Missed
	}
	return allowed
}
