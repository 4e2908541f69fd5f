package eval

import (
	"errors"
	"slices"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/testenv"
)

var (
	onlyBuilds = []*datasets.Project{{Builds: []datasets.Build{{}}}}
	onlyTests  = []*datasets.Project{{Builds: []datasets.Build{{Tests: []datasets.TestResult{{Test: "a"}}}}}}
)

func TestSelectionSuitsTheData(t *testing.T) {
	recalls := []infer.Cut{{Kind: infer.ByRecall, Value: 0.8}, {Kind: infer.ByRecall, Value: 0.9}}
	for _, c := range []struct {
		name                       string
		selection                  Selection
		projects                   []*datasets.Project
		wantSettings, wantPolicies []string
	}{
		{
			name: "recalls come before thresholds, and the safest of each first",
			selection: Selection{
				Techniques: []infer.Technique{"cisave"},
				Cuts:       recalls,
				Thresholds: []float64{1, 0},
			},
			projects:     onlyBuilds,
			wantSettings: []string{"cisave@0.9", "cisave@0.8", "cisave@risk0", "cisave@risk1"},
		},
		{
			name:         "a baseline keeps its one threshold",
			selection:    Selection{Techniques: []infer.Technique{"random", "gligoric15"}, Thresholds: []float64{0.2}},
			projects:     onlyBuilds,
			wantSettings: []string{"gligoric15@0.5", "random@0.2"},
		},
		{
			name:         "on unmined tests, cisave is only a strategy",
			selection:    Selection{Techniques: []infer.Technique{"cisave"}, Cuts: recalls},
			projects:     onlyTests,
			wantPolicies: []string{"cisave@0.8", "cisave@0.9"},
		},
		{
			name:         "on unmined tests, another gate is replayed if it is named",
			selection:    Selection{Techniques: []infer.Technique{"hybridcisave", "prio"}, Thresholds: []float64{0.1}},
			projects:     onlyTests,
			wantSettings: []string{"hybridcisave@0.1"},
			wantPolicies: []string{"prio", "hybridcisave"},
		},
	} {
		experiment := testenv.Must(c.selection.Experiment(c.projects, replay.Conditions{}))(t)
		var settings, policies []string
		for _, setting := range experiment.Settings {
			settings = append(settings, setting.String())
		}
		for _, policy := range experiment.TestPolicies {
			policies = append(policies, policy.Name())
		}
		if !slices.Equal(settings, c.wantSettings) || !slices.Equal(policies, c.wantPolicies) {
			t.Errorf("%s: got the settings %v and the policies %v", c.name, settings, policies)
		}
	}
}

func TestZeroSelectionHasEveryGateButTheRivals(t *testing.T) {
	experiment := testenv.Must(Selection{}.Experiment(onlyBuilds, replay.Conditions{}))(t)
	if got := experiment.Gates(); !slices.Equal(got, infer.Gates()) {
		t.Errorf("got %v", got)
	}
}

func TestSelectionOfTestsNeedsTheirResults(t *testing.T) {
	for _, selection := range []Selection{
		{Techniques: []infer.Technique{"prio"}},
		{Cuts: []infer.Cut{{Kind: infer.ByTime, Value: 60}}},
		{RevealSkipped: true},
	} {
		if _, err := selection.Experiment(onlyBuilds, replay.Conditions{}); !errors.Is(err, errNoTestResults) {
			t.Errorf("%+v gives the error %v", selection, err)
		}
	}
}
