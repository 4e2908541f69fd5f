package models

import "math"

// Scaling corrects a model that is too sure, or whose risks are all too high or too low. It changes no order.
// The zero value changes nothing.
type Scaling struct {
	// A risk's log-odds are multiplied by Slope, and Intercept is added.
	Slope     float64 `json:"slope"`
	Intercept float64 `json:"intercept"`
}

// Apply returns the corrected risk.
func (s Scaling) Apply(risk float64) float64 {
	if s.Slope == 0 {
		return risk
	}
	return 1 / (1 + math.Exp(-s.Slope*LogOdds(risk)-s.Intercept))
}

// LogOdds is finite even for the risks 0 and 1, which a forest can give.
func LogOdds(risk float64) float64 {
	const margin = 1e-9
	risk = max(margin, min(risk, 1-margin))
	return math.Log(risk / (1 - risk))
}

// Calibration records how many failures a model missed in projects that it was fitted without, against how many it
// was set to miss. It is sorted by Aim, and is empty if that was not measured.
type Calibration []CalibrationPoint

// AtItsWord takes a model to miss what it is set to. It is for the replays that find out whether it does.
var AtItsWord = Calibration{{Aim: 1, Missed: 1}}

// CalibrationPoint is one setting of a model. Its fields are shares of a project's failing builds that evidence did
// not excuse, measured with audits as the only guard.
type CalibrationPoint struct {
	// Aim is the share that the model was set to miss. For the model of traces, it is the least worth that runs.
	Aim float64 `json:"aim"`
	// Missed is the share that six projects in ten stayed within. That leaves the median a margin for chance.
	// For the model of traces, it is the share that was missed of the worst kind of fault, in all projects together.
	Missed float64 `json:"missed"`
	// MedianMissed and P90Missed are the shares that half of the projects, and nine in ten, stayed within.
	MedianMissed float64 `json:"median_missed"`
	P90Missed    float64 `json:"p90_missed"`
}

// Aim returns the share of failures that the model should be set to miss, so that it really keeps a recall.
// Calibration may only make it stricter, so the result is never above 1 - recall. Without any, it is zero.
func (c Calibration) Aim(recall float64) float64 {
	allowed := 1 - recall
	// Beyond the last point, assume that the model overshoots its aim by the same factor as it did there.
	if last := len(c) - 1; last >= 0 && c.Loosest(recall) == c[last].Aim {
		return allowed * min(1, c[last].Aim/c[last].Missed)
	}
	return min(allowed, c.Loosest(recall))
}

// Loosest returns the highest aim that was seen to keep a recall. It interpolates between the first point that missed
// too much and the one before it, or else the origin.
func (c Calibration) Loosest(recall float64) float64 {
	allowed := 1 - recall
	var below CalibrationPoint
	for _, point := range c {
		if point.Missed > allowed {
			return below.Aim + (point.Aim-below.Aim)*(allowed-below.Missed)/(point.Missed-below.Missed)
		}
		below = point
	}
	return below.Aim
}
