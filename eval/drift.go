package eval

// This file measures whether cisave's gate, and the features that it reads, stay as they were over a project's history.

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/replay"
)

const (
	// DriftPeriods is the number of equal parts into which a project's builds are divided.
	DriftPeriods = 6
	// ReferencePeriods is how many of the first periods the features of each are compared with.
	ReferencePeriods = 2
	// minPeriodBuilds keeps chance from passing for drift.
	minPeriodBuilds = 20
)

// Drift has a project's periods, oldest first.
type Drift struct {
	Project string                    `json:"project"`
	Periods [DriftPeriods]DriftPeriod `json:"periods"`
}

// DriftPeriod describes some of the builds that the gate scored.
type DriftPeriod struct {
	// StartedAt is that of its first build, and may be zero.
	StartedAt time.Time `json:"started_at,omitzero"`
	Builds    int       `json:"builds"`
	// Expected is the mean risk, and Failed the share of the builds that failed.
	Expected Number `json:"expected_failure_rate"`
	Failed   Number `json:"failure_rate"`
	RiskScore
	// Shifts holds each feature's population stability index, against the reference periods. It is for the report.
	Shifts map[string]float64 `json:"-"`
}

// measureDrift takes a replay that kept its rows, and their columns. It returns nil if there are too few builds.
func measureDrift(project *datasets.Project, replayed replay.Result, columns []string) *Drift {
	forecasts := replay.Forecasts(project, replayed)
	if len(forecasts) < DriftPeriods*minPeriodBuilds {
		return nil
	}
	periods := func(from, to int) []replay.Forecast {
		return forecasts[from*len(forecasts)/DriftPeriods : to*len(forecasts)/DriftPeriods]
	}
	drift := &Drift{Project: project.Name}
	for p := range drift.Periods {
		period := periods(p, p+1)
		drift.Periods[p] = DriftPeriod{
			StartedAt: project.Builds[period[0].Build].StartedAt,
			Builds:    len(period),
			Expected:  Mean(Values(period, func(f replay.Forecast) float64 { return f.Risk })),
			Failed:    Mean(Values(period, func(f replay.Forecast) float64 { return features.Bit(f.Failed) })),
			RiskScore: scoreRisks(period),
			Shifts:    map[string]float64{},
		}
	}
	for column, name := range columns {
		value := func(f replay.Forecast) float64 { return float64(replayed.Rows[f.Build][column]) }
		reference := Values(periods(0, ReferencePeriods), value)
		edges := quintiles(reference)
		referenceShares := binShares(reference, edges)
		for p := range drift.Periods {
			shares := binShares(Values(periods(p, p+1), value), edges)
			drift.Periods[p].Shifts[name] = stabilityIndex(referenceShares, shares)
		}
	}
	return drift
}

// quintiles returns the distinct ones, of the values that are not NaN.
func quintiles(values []float64) []float64 {
	const bins = 5
	sorted := sortedDefined(values)
	var edges []float64
	for i := 1; i < bins && len(sorted) > 0; i++ {
		edges = append(edges, sorted[(i*len(sorted)-1)/bins])
	}
	return slices.Compact(edges)
}

// binShares returns the share of the values up to each edge, above the last, and missing. No share is quite zero.
func binShares(values, edges []float64) []float64 {
	const leastShare = 0.001
	shares := make([]float64, len(edges)+2)
	for _, value := range values {
		bin := len(shares) - 1
		if !math.IsNaN(value) {
			bin = sort.SearchFloat64s(edges, value)
		}
		shares[bin] += 1 / float64(len(values))
	}
	for i := range shares {
		shares[i] = max(shares[i], leastShare)
	}
	return shares
}

// stabilityIndex is zero for equal shares. Above 0.25 is usually taken for a large shift.
func stabilityIndex(reference, shares []float64) (index float64) {
	for i, share := range shares {
		index += (share - reference[i]) * math.Log(share/reference[i])
	}
	return index
}
