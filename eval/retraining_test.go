package eval

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/infer/replay"
)

func TestRisksAreScored(t *testing.T) {
	forecasts := []replay.Forecast{{Risk: 0.2}, {Risk: 0.2, Failed: true}, {Risk: 0.1}, {Risk: 0.9, Failed: true}}
	want := RiskScore{
		// Of four pairs, one is a tie.
		AUC:     3.5 / 4,
		LogLoss: Number(-math.Log(0.8*0.2*0.9*0.9) / 4),
		// The equal risks are one group, which is 0.6 of a failure short.
		CalibrationError: (0.1 + 0.6 + 0.1) / 4,
	}
	if diff := cmp.Diff(want, scoreRisks(forecasts), within(1e-12)); diff != "" {
		t.Error(diff)
	}
}

func TestSavingThatRestsOnOutliersSaysSo(t *testing.T) {
	costs := slices.Repeat([]BuildCost{{Seconds: 10}}, 100)
	for i := range 7 {
		costs[i].Skipped = true
	}
	warning := func(saved Number) string {
		project := ProjectMetrics{SavedDuration: saved}
		project.addOutliers(costs)
		setting := SettingMetrics{SavedDuration: saved, SavedWithoutOutliers: project.SavedWithoutOutliers}
		setting.Projects = []ProjectMetrics{project}
		return setting.OutlierWarning()
	}
	if got := warning(0.07); got != "" {
		t.Errorf("even durations give %q", got)
	}

	costs = append(costs, slices.Repeat([]BuildCost{{Seconds: 150, Skipped: true}}, 3)...)
	got := warning((70.0 + 450) / 1450)
	if !strings.Contains(got, "35.9%") || !strings.Contains(got, "3 builds") || !strings.HasSuffix(got, "7.0%") {
		t.Errorf("three long builds give %q", got)
	}
}

func TestShiftOfAFeature(t *testing.T) {
	reference := []float64{0, 0, 1, 1}
	edges := quintiles(reference)
	got := stabilityIndex(binShares(reference, edges), binShares([]float64{0, 1, 1, 1}, edges))
	if want := -0.25*math.Log(0.5) + 0.25*math.Log(1.5); math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v, want %v", got, want)
	}
}

// trialsOf gives each project ten failures, of which it sees some, and a share of time saved.
func trialsOf(seen int, saved ...float64) []Trials {
	var trials Trials
	for _, share := range saved {
		var project []Trial
		for i := range 10 {
			trial := Trial{Seconds: 1, Saved: share, Failed: true, Seen: i < seen, Risk: math.NaN(), Area: math.NaN()}
			project = append(project, trial)
		}
		trials.ByProject = append(trials.ByProject, project)
	}
	return []Trials{trials}
}

func TestComparisonHasTheIntervalOfAPairedTest(t *testing.T) {
	a := trialsOf(10, 0.1, 0.5, 0.3, 0.2, 0.4)
	b := trialsOf(10, 0.11, 0.52, 0.33, 0.24, 0.45)
	// The differences have a standard error of 0.01 over the root of 2, and t at 4 degrees of freedom is 2.7764.
	got := Compare(a, b, 0.9).Parts[0].Measures[0].BMinusA
	want := []Number{0.03, 0.03 - 0.019632, 0.03 + 0.019632}
	if diff := cmp.Diff(want, []Number{got.Value, got.Interval.Low(), got.Interval.High()}, within(1e-6)); diff != "" {
		t.Error(diff)
	}
}

func TestComparisonPutsSafetyFirst(t *testing.T) {
	a := trialsOf(10, 0.1, 0.1, 0.1, 0.1, 0.1)
	more := []float64{0.3, 0.4, 0.3, 0.4, 0.3}
	flattered := trialsOf(10, more...)
	flattered[0].Flatters = true
	for name, c := range map[string]struct {
		b    []Trials
		want Verdict
	}{
		"saves more":               {trialsOf(10, more...), Better},
		"spends the unused margin": {trialsOf(9, more...), Better},
		"misses the target":        {trialsOf(8, more...), Worse},
		"has seen the builds":      {flattered, Worse},
		"is the same":              {a, Unclear},
		"gains in one project":     {trialsOf(10, 0.9, 0.1, 0.1, 0.1, 0.1), Unclear},
	} {
		comparison := Compare(a, c.b, 0.9)
		if got := comparison.Parts[0].Verdict; got != c.want || comparison.Better != (c.want == Better) {
			t.Errorf("a model that %s is %s", name, got)
		}
	}
}
