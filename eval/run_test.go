package eval

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/testenv"
)

// growingProjects returns an experiment whose five projects have one to five builds, so their results differ in length.
func growingProjects() Experiment {
	experiment := Experiment{Settings: Thresholds("random", []float64{0.5})}
	for i, name := range []string{"a", "b", "c", "d", "e"} {
		project := &datasets.Project{Name: name, Builds: make([]datasets.Build, i+1)}
		experiment.Projects = append(experiment.Projects, project)
	}
	return experiment
}

func TestCrossValidationGivesResultsInTheOrderOfTheProjects(t *testing.T) {
	var announced, ended atomic.Int32
	progress := func(_ string, total int) func() {
		announced.Store(int32(total))
		return func() { ended.Add(1) }
	}
	result := testenv.Must(CrossValidate(t.Context(), growingProjects(), 2, InProcess{Progress: progress}))(t)

	for p, projectResult := range result.ProjectResults {
		if got := len(projectResult.Builds[0].Skipped); got != p+1 {
			t.Errorf("project %d has decisions for %d builds", p, got)
		}
	}
	if got := slices.Sorted(slices.Values(result.Folds)); !slices.Equal(got, []int{0, 0, 0, 1, 1}) {
		t.Errorf("the folds are %v", result.Folds)
	}
	if announced.Load() != 2 || ended.Load() != 2 {
		t.Errorf("of %d tasks, %d ended", announced.Load(), ended.Load())
	}
}

func TestCrossValidationNeedsSomethingToHoldOut(t *testing.T) {
	if _, err := CrossValidate(t.Context(), growingProjects(), 1, nil); err == nil {
		t.Error("one fold was accepted")
	}
	if _, err := CrossValidate(t.Context(), Experiment{Projects: onlyBuilds}, 2, nil); err == nil {
		t.Error("one project was accepted")
	}
}

func TestNoTaskStartsOnceTheContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Evaluate(ctx, growingProjects(), embeddedBundle(t), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
}

func TestARivalThatLearnsNeedsFolds(t *testing.T) {
	experiment := Experiment{Projects: onlyBuilds, Settings: Sweep("jin22")}
	_, err := Evaluate(t.Context(), experiment, embeddedBundle(t), nil)
	if err == nil || !strings.Contains(err.Error(), "no bundle holds a model of jin22") {
		t.Errorf("got the error %v", err)
	}
}

func TestOnlyModelsThatDecideCanFlatter(t *testing.T) {
	project := &datasets.Project{Name: "p", Builds: []datasets.Build{{Tests: []datasets.TestResult{{Test: "a"}}}}}
	bundle := embeddedBundle(t)
	bundle.Machalica19.Training.Projects = []string{"p"}
	for technique, want := range map[infer.Technique][]string{
		"hybridtestskip": {"p"},
		"hybridcisave":   {"p"},
		"cisave":         nil,
		"prio":           nil,
	} {
		experiment := Experiment{Projects: []*datasets.Project{project}, TestPolicies: TestPolicies(technique, nil)}
		if got := evaluate(t, experiment, bundle).Metrics().InSample; !slices.Equal(got, want) {
			t.Errorf("under %s, %v are in the sample", technique, got)
		}
	}
}
