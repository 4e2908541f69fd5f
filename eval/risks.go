package eval

// This file measures how well a gate's risks foretell failures, apart from any threshold.

import (
	"cmp"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/train"
)

// RiskScore says how good some risks were. Each number is undefined without any, and AUC without both outcomes.
type RiskScore struct {
	AUC     Number `json:"auc"`
	LogLoss Number `json:"log_loss"`
	// CalibrationError is the mean distance between the risk and the rate of failures, in ten groups of like risk.
	CalibrationError Number `json:"calibration_error"`
}

// RiskScores holds the medians over the projects. Pooled builds would earn credit for telling projects apart.
type RiskScores struct {
	RiskScore
	// Projects is in the order of the experiment's projects.
	Projects []RiskScore `json:"projects"`
}

func scoreRisks(forecasts []replay.Forecast) RiskScore {
	risks := make([]float64, len(forecasts))
	labels := make([]bool, len(forecasts))
	loss := 0.0
	for i, forecast := range forecasts {
		risks[i] = forecast.Risk
		labels[i] = forecast.Failed
		loss += train.LogLoss(forecast.Risk, forecast.Failed)
	}
	return RiskScore{
		AUC:              Number(train.AUC(risks, labels, nil)),
		LogLoss:          Number(loss / float64(len(forecasts))),
		CalibrationError: calibrationError(forecasts),
	}
}

// calibrationError never parts equal risks, since their order means nothing.
func calibrationError(forecasts []replay.Forecast) Number {
	const groups = 10
	byRisk := func(a, b replay.Forecast) int { return cmp.Compare(a.Risk, b.Risk) }
	sorted := slices.SortedStableFunc(slices.Values(forecasts), byRisk)
	var sum, excessInGroup float64
	group := 0
	for i, forecast := range sorted {
		if next := i * groups / len(sorted); next > group && forecast.Risk != sorted[i-1].Risk {
			sum += math.Abs(excessInGroup)
			excessInGroup = 0
			group = next
		}
		excessInGroup += forecast.Risk - features.Bit(forecast.Failed)
	}
	return Number((sum + math.Abs(excessInGroup)) / float64(len(sorted)))
}

// scoreRisks takes the index of a setting. It returns nil unless that was watched.
func (r *Result) scoreRisks(setting int) *RiskScores {
	if !slices.Contains(r.Watched, r.Settings[setting]) {
		return nil
	}
	scores := &RiskScores{}
	for p, project := range r.Projects {
		forecasts := replay.Forecasts(project, r.ProjectResults[p].Builds[setting])
		scores.Projects = append(scores.Projects, scoreRisks(forecasts))
	}
	scores.AUC = Median(Values(scores.Projects, func(s RiskScore) Number { return s.AUC }))
	scores.LogLoss = Median(Values(scores.Projects, func(s RiskScore) Number { return s.LogLoss }))
	scores.CalibrationError = Median(Values(scores.Projects, func(s RiskScore) Number { return s.CalibrationError }))
	return scores
}
