package eval

import (
	"slices"
	"strings"

	"github.com/sjwhitworth/golearn/evaluation"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// MetricsVersion is the format of metrics.json.
const MetricsVersion = 1

// Metrics is the content of metrics.json.
type Metrics struct {
	Version     int    `json:"format_version"`
	Fingerprint string `json:"data_fingerprint"`
	// Model is "cross-validated" or the bundle's name, and Command repeats the run. The caller sets them.
	Model       string            `json:"model"`
	Command     string            `json:"command"`
	Seed        uint64            `json:"seed"`
	Guards      bool              `json:"guards"`
	AwaitFinish bool              `json:"await_finish"`
	Folds       [][]string        `json:"folds"`
	InSample    []string          `json:"projects_in_training_data"`
	Coverage    datasets.Coverage `json:"coverage"`
	Settings    []SettingFigures  `json:"settings"`
	// Recommendation is only for a single project. The caller sets it.
	Recommendation *Recommendation `json:"recommendation,omitempty"`
	// Tests is nil unless per-test results were replayed.
	Tests *TestMetrics `json:"tests,omitempty"`
}

// SettingFigures is what one setting did to all projects. Each median may come
// from a different project, so read them beside the percentile and the means.
type SettingFigures struct {
	Setting string     `json:"setting"`
	Gate    infer.Gate `json:"technique"`
	// One of these two is null.
	Threshold   Figure `json:"threshold"`
	AimedRecall Figure `json:"aimed_recall"`

	// Medians over the projects where each is defined.
	SavedDuration         Figure `json:"saved_duration"`
	ObservedBuildFailures Figure `json:"observed_build_failures"`
	ObservedTestFailures  Figure `json:"observed_test_failures"`
	ObservedFirstFailures Figure `json:"observed_first_failures"`

	SavedInterval    [2]Figure `json:"saved_duration_interval"`
	ObservedInterval [2]Figure `json:"observed_build_failures_interval"`
	P10Observed      Figure    `json:"p10_observed_build_failures"`
	MeanSaved        Figure    `json:"mean_saved_duration"`
	MeanObserved     Figure    `json:"mean_observed_build_failures"`

	// The rest is over all builds together. "Run" is taken to predict a failure.
	Lateness
	Precision Figure `json:"precision"`
	Recall    Figure `json:"recall"`
	F1        Figure `json:"f1"`

	// Partial is only for HybridCISave, and is in none of the figures above.
	Partial *PartialEstimate `json:"estimated_partial_builds,omitempty"`

	Projects []ProjectFigures `json:"projects"`
}

// Metrics measures the decisions.
func (r *Result) Metrics() *Metrics {
	metrics := &Metrics{
		Version: MetricsVersion, Fingerprint: datasets.Fingerprint(r.Projects), Guards: r.Guards.Enabled, AwaitFinish: r.AwaitFinish, Seed: r.Seed, Tests: r.testMetrics(),
		Folds: make([][]string, slices.Max(r.Folds)+1), InSample: []string{}, Settings: make([]SettingFigures, len(r.Settings)),
	}
	seconds := make([][]float64, len(r.Projects))
	for p, project := range r.Projects {
		seconds[p] = Durations(project)
		metrics.Coverage.Add(project)
		metrics.Folds[r.Folds[p]] = append(metrics.Folds[r.Folds[p]], project.Name)
		if r.Results[p].InSample {
			metrics.InSample = append(metrics.InSample, project.Name)
		}
	}
	parallel.Each(len(r.Settings), func(s int) {
		projects := make([]ProjectFigures, len(r.Projects))
		for p, project := range r.Projects {
			projects[p] = measure(project, seconds[p], r.Results[p].Builds[s].Skipped)
		}
		metrics.Settings[s] = summarise(r.Settings[s], projects)
		if strings.HasPrefix(string(r.Settings[s].Gate), string(infer.GateHybridCISave)) { // A study's ablations are named after it.
			metrics.Settings[s].Partial = r.estimatePartial(s, seconds, projects)
		}
	})
	return metrics
}

func summarise(setting infer.GateSetting, projects []ProjectFigures) SettingFigures {
	var saved, seen, tests, firsts []float64
	var misses []Miss
	const fail, pass = "fail", "pass"
	confusion := evaluation.ConfusionMatrix{fail: {}, pass: {}} // by truth, then prediction
	for _, p := range projects {
		saved = append(saved, float64(p.SavedDuration))
		seen = append(seen, float64(p.ObservedBuildFailures))
		tests = append(tests, float64(p.ObservedTestFailures))
		firsts = append(firsts, float64(p.ObservedFirstFailures))
		misses = append(misses, p.Misses...)
		confusion[fail][fail] += p.Failed - p.Missed
		confusion[fail][pass] += p.Missed
		confusion[pass][pass] += p.Skipped - p.Missed
		confusion[pass][fail] += p.Builds - p.Failed - (p.Skipped - p.Missed)
	}
	threshold := Figure(setting.Threshold)
	recall := Undefined()
	if setting.ByRecall {
		threshold = Undefined()
		recall = Figure(setting.Recall)
	}
	return SettingFigures{
		Setting: setting.String(), Gate: setting.Gate, Threshold: threshold, AimedRecall: recall,
		SavedDuration: Median(saved), ObservedBuildFailures: Median(seen), ObservedTestFailures: Median(tests), ObservedFirstFailures: Median(firsts),
		SavedInterval: medianInterval(saved), ObservedInterval: medianInterval(seen),
		P10Observed: tenthPercentile(seen), MeanSaved: Mean(saved), MeanObserved: Mean(seen),
		Lateness:  newLateness(misses),
		Precision: Figure(evaluation.GetPrecision(fail, confusion)), Recall: Figure(evaluation.GetRecall(fail, confusion)),
		F1:       Figure(evaluation.GetF1Score(fail, confusion)),
		Projects: projects,
	}
}

// Best returns the setting of a technique that saves most while the median
// project sees at least the given share of its failing builds, or nil. The
// choice is made with hindsight, as the paper's is.
func (m *Metrics) Best(technique infer.Gate, seen float64) (best *SettingFigures) {
	for i, s := range m.Settings {
		if s.Gate == technique && float64(s.ObservedBuildFailures) >= seen && (best == nil || s.SavedDuration > best.SavedDuration) {
			best = &m.Settings[i]
		}
	}
	return best
}

// HeldOut returns HybridCISave's curve, for a bundle's manifest.
func (m *Metrics) HeldOut() []models.HeldOut {
	var curve []models.HeldOut
	for _, s := range m.Settings {
		point := models.HeldOut{Threshold: float64(s.Threshold), MedianSaved: float64(s.SavedDuration), MedianSeen: float64(s.ObservedBuildFailures), P10Seen: float64(s.P10Observed)}
		if s.Gate == infer.GateHybridCISave && len(defined([]float64{point.MedianSaved, point.MedianSeen})) == 2 {
			curve = append(curve, point)
		}
	}
	// A threshold that changes nothing adds nothing.
	return slices.CompactFunc(curve, func(a, b models.HeldOut) bool { a.Threshold = b.Threshold; return a == b })
}
