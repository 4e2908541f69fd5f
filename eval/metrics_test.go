package eval

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/models"
)

func TestProjectMetrics(t *testing.T) {
	project, skipped := eightBuilds()
	want := ProjectMetrics{
		Project:                   "=a/b",
		Builds:                    8,
		Skipped:                   5,
		Failed:                    6,
		Missed:                    4,
		SavedDuration:             110.0 / 200,
		SkippedDuration:           110.0 / 200,
		SavedWithoutOutliers:      110.0 / 200,
		ObservedRemainingFailures: 2.0 / 6,
		ObservedBuildFailures:     2.0 / 6,
		ObservedTestFailures:      5.0 / 10,
		ObservedFirstFailures:     1.0 / 3,
		Lateness:                  Lateness{FoundLate: 2, NeverFound: 2, MedianBuildsLate: 1.5, MaxBuildsLate: 2},
		misses:                    []Miss{{Build: 1, BuildsLate: 2}, {Build: 2}, {Build: 3, BuildsLate: 1}, {Build: 7}},
		firstFailures:             3,
	}
	got := measureProject(project, costsOfSkipping(project, skipped))
	if diff := cmp.Diff(want, got, within(1e-12), cmp.AllowUnexported(want)); diff != "" {
		t.Error(diff)
	}
}

func TestProjectWithoutFailuresIsLeftOutOfSafety(t *testing.T) {
	project, skipped := eightBuilds()
	spotless := &datasets.Project{Builds: []datasets.Build{{Seconds: 5}}}
	metrics := summariseProjects(infer.GateSetting{}, []ProjectMetrics{
		measureProject(project, costsOfSkipping(project, skipped)),
		measureProject(spotless, costsOfSkipping(spotless, []bool{true})),
	})

	got := map[string]Number{
		"saved":     metrics.SavedDuration,
		"seen":      metrics.ObservedBuildFailures,
		"p10":       metrics.P10Observed,
		"precision": metrics.Precision,
		"recall":    metrics.Recall,
		"F1":        metrics.F1,
	}
	// Three builds ran, two of which failed. Four failures were skipped.
	want := map[string]Number{
		"saved":     (0.55 + 1) / 2,
		"seen":      1.0 / 3,
		"p10":       1.0 / 3,
		"precision": 2.0 / 3,
		"recall":    1.0 / 3,
		"F1":        4.0 / 9,
	}
	if diff := cmp.Diff(want, got, within(1e-12)); diff != "" {
		t.Error(diff)
	}
}

func hybridCISaveCurve() *Metrics {
	const gate = infer.GateHybridCISave
	return &Metrics{Settings: []SettingMetrics{
		{Gate: gate, Threshold: 0.1, SavedDuration: 0.125, ObservedBuildFailures: 1},
		{Gate: gate, Threshold: 0.2, SavedDuration: 0.125, ObservedBuildFailures: 1},
		{Gate: gate, Threshold: 0.3, SavedDuration: 0.5, ObservedBuildFailures: 0.75},
		{Gate: gate, Threshold: 0.4, SavedDuration: 0.75, ObservedBuildFailures: Undefined()},
		{Gate: infer.GateCISave, SavedDuration: 1, ObservedBuildFailures: 1},
	}}
}

func TestBestIsTheFirstThatSavesMostAndIsSafeEnough(t *testing.T) {
	metrics := hybridCISaveCurve()
	for leastSeen, want := range map[float64]Number{1: 0.1, 0.75: 0.3, 0: 0.3} {
		if got := metrics.Best(infer.GateHybridCISave, leastSeen).Threshold; got != want {
			t.Errorf("to see %v, the best threshold is %v, want %v", leastSeen, got, want)
		}
	}
	if got := metrics.Best(infer.GateGligoric15, 0); got != nil {
		t.Errorf("a gate that was not replayed has the best setting %+v", got)
	}
}

func TestHeldOutCurveHasNoRepeats(t *testing.T) {
	want := []models.HeldOut{
		{Threshold: 0.1, MedianSaved: 0.125, MedianSeen: 1},
		{Threshold: 0.3, MedianSaved: 0.5, MedianSeen: 0.75},
	}
	if diff := cmp.Diff(want, hybridCISaveCurve().HeldOut()); diff != "" {
		t.Error(diff)
	}
}
