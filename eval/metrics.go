package eval

import (
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// MetricsVersion is the version of the format of metrics.json.
const MetricsVersion = 1

// Metrics is what an experiment's decisions come to. It is the content of metrics.json.
type Metrics struct {
	Version     int    `json:"format_version"`
	Fingerprint string `json:"data_fingerprint"`
	// Model is "cross-validated" or the bundle's name, and Command repeats the run. The caller sets them.
	Model       string `json:"model"`
	Command     string `json:"command"`
	Seed        uint64 `json:"seed"`
	Guards      bool   `json:"guards"`
	AwaitFinish bool   `json:"await_finish"`
	// Reduce holds the globs of the branches that were reduced.
	Reduce infer.Branches `json:"reduce_branches,omitempty"`
	// Folds has the names of each fold's projects.
	Folds [][]string `json:"folds"`
	// InSample names the projects that were decided by a model that was trained on them, and Flattered the techniques.
	Flattered []string          `json:"techniques_with_training_data"`
	InSample  []string          `json:"projects_in_training_data"`
	Coverage  datasets.Coverage `json:"coverage"`
	// Settings is in the order of the experiment's settings.
	Settings []SettingMetrics `json:"settings"`
	// Baselines has the simple rules that the settings lack.
	Baselines []SettingMetrics `json:"baselines,omitempty"`
	// Drift has the projects in which cisave's gate scored enough builds.
	Drift []*Drift `json:"drift,omitempty"`
	// Batches is empty unless batching was replayed.
	Batches []BatchMetrics `json:"batches,omitempty"`
	// Recommendation is only for a single project. The caller sets it.
	Recommendation *Recommendation `json:"recommendation,omitempty"`
	// Tests is nil unless per-test results were replayed.
	Tests *TestMetrics `json:"tests,omitempty"`
	// Faults is nil unless recorded faults were replayed, and then there is nothing else.
	Faults *FaultMetrics `json:"faults,omitempty"`
}

// Metrics measures the decisions.
func (r *Result) Metrics() *Metrics {
	metrics := &Metrics{
		Version:     MetricsVersion,
		Fingerprint: datasets.Fingerprint(r.Projects),
		Seed:        r.Seed,
		Guards:      r.Guards.Enabled,
		AwaitFinish: r.AwaitFinish,
		Reduce:      r.Reduce,
		Folds:       make([][]string, r.Folds.Count()),
		InSample:    []string{},
		Flattered:   []string{},
		Settings:    make([]SettingMetrics, len(r.Settings)),
		Tests:       r.testMetrics(),
	}
	durations := make([][]float64, len(r.Projects))
	for p, project := range r.Projects {
		durations[p] = Durations(project)
		metrics.Coverage.Add(project)
		fold := r.Folds[p]
		metrics.Folds[fold] = append(metrics.Folds[fold], project.Name)
		if flattered := r.ProjectResults[p].Flattered; len(flattered) > 0 {
			metrics.InSample = append(metrics.InSample, project.Name)
			metrics.Flattered = sortedSet(append(metrics.Flattered, flattered...))
		}
		if drift := r.ProjectResults[p].Drift; drift != nil {
			metrics.Drift = append(metrics.Drift, drift)
		}
	}
	for b, baseline := range r.Baselines {
		replayOf := func(result ProjectResult) replay.Result { return result.Baselines[b] }
		metrics.Baselines = append(metrics.Baselines, summariseProjects(baseline, r.measureEach(replayOf, durations)))
	}
	parallel.Each(len(r.Settings), func(s int) { metrics.Settings[s] = r.measureSetting(s, durations) })
	metrics.Batches = r.batchMetrics(durations)
	return metrics
}

// CostsOf returns the cost of each of a project's builds under a setting. It takes their indices.
func (r *Result) CostsOf(project, setting int) []BuildCost {
	replayed := r.ProjectResults[project].Builds[setting]
	return CostsOf(r.Projects[project], Durations(r.Projects[project]), replayed, r.Guards.Enabled)
}

// Misses lists the failed builds of a project that a setting skipped. It takes their indices.
func (r *Result) Misses(project, setting int) []Miss {
	return measureProject(r.Projects[project], r.CostsOf(project, setting)).misses
}

// measureEach measures one replay of each project, given their [Durations].
func (r *Result) measureEach(replayOf func(ProjectResult) replay.Result, durations [][]float64) []ProjectMetrics {
	projects := make([]ProjectMetrics, len(r.Projects))
	for p, project := range r.Projects {
		costs := CostsOf(project, durations[p], replayOf(r.ProjectResults[p]), r.Guards.Enabled)
		projects[p] = measureProject(project, costs)
	}
	return projects
}

// measureSetting takes the index of a setting, and the [Durations] of each project.
func (r *Result) measureSetting(setting int, durations [][]float64) SettingMetrics {
	projects := r.measureEach(func(result ProjectResult) replay.Result { return result.Builds[setting] }, durations)
	metrics := summariseProjects(r.Settings[setting], projects)
	metrics.Risks = r.scoreRisks(setting)
	metrics.Guards = r.reviewGuards(setting, durations)

	// A study names each of HybridCISave's ablations by adding to the gate's name.
	if strings.HasPrefix(string(metrics.Gate), string(infer.GateHybridCISave)) {
		metrics.Partial = r.estimatePartial(setting, durations, projects)
	}
	return metrics
}

// Best returns the setting of a gate that saves most while the median project sees at least the given share of its
// failing builds. Of equals it returns the first, and nil if none is safe enough.
// The choice is made with hindsight, as it is in HybridCISave's paper.
func (m *Metrics) Best(gate infer.Gate, leastSeen float64) *SettingMetrics {
	var best *SettingMetrics
	for i := range m.Settings {
		setting := &m.Settings[i]
		qualifies := setting.Gate == gate && float64(setting.ObservedBuildFailures) >= leastSeen
		if qualifies && (best == nil || setting.SavedDuration > best.SavedDuration) {
			best = setting
		}
	}
	return best
}

// Headline returns the settings that are worth a line in a short table. Those are all the settings of a gate that has
// few. Of a sweep, they are the usual recalls, and the [Metrics.Best] at several levels of safety.
func (m *Metrics) Headline() []SettingMetrics {
	const few = 8
	settingCounts := map[infer.Gate]int{}
	for _, setting := range m.Settings {
		settingCounts[setting.Gate]++
	}

	var headline []SettingMetrics
	for i, setting := range m.Settings {
		isUsualRecall := slices.Contains(usualRecalls, setting.AimedRecall)
		if settingCounts[setting.Gate] <= few || isUsualRecall || m.isBestAtSomeLevel(&m.Settings[i]) {
			headline = append(headline, setting)
		}
	}
	return headline
}

// usualRecalls starts with evidence alone, and ends with what --recall 0.95 leaves the gate, with and without a cut.
var usualRecalls = []Number{1, infer.CautiousRecall, 0.975, 0.95}

// headlineLevels are shares of failing builds seen. They include those at which HybridCISave's paper compares.
var headlineLevels = []float64{1, 0.99, 0.96, 0.90, 0.81}

func (m *Metrics) isBestAtSomeLevel(setting *SettingMetrics) bool {
	return slices.ContainsFunc(headlineLevels, func(level float64) bool {
		return m.Best(setting.Gate, level) == setting
	})
}

// HeldOut returns what HybridCISave did at each threshold, for the manifest of a bundle.
// A threshold that gives the same results as the one before is left out.
func (m *Metrics) HeldOut() []models.HeldOut {
	var curve []models.HeldOut
	for _, setting := range m.Settings {
		isMeasured := setting.SavedDuration.Defined() && setting.ObservedBuildFailures.Defined()
		if setting.Gate != infer.GateHybridCISave || !isMeasured {
			continue
		}
		curve = append(curve, models.HeldOut{
			Threshold:   float64(setting.Threshold),
			MedianSaved: float64(setting.SavedDuration),
			MedianSeen:  float64(setting.ObservedBuildFailures),
			P10Seen:     float64(setting.P10Observed),
		})
	}
	return slices.CompactFunc(curve, func(a, b models.HeldOut) bool {
		return a.MedianSaved == b.MedianSaved && a.MedianSeen == b.MedianSeen && a.P10Seen == b.P10Seen
	})
}
