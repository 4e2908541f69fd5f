package train

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
)

func TestFlakyAndMassFailuresAreDiscounted(t *testing.T) {
	broken := make([]datasets.TestResult, 10)
	for i := range broken {
		broken[i] = datasets.TestResult{Test: string(rune('k' + i)), Failed: true}
	}
	project := &datasets.Project{Builds: []datasets.Build{
		{Commit: "1", Tests: []datasets.TestResult{
			{Test: "real", Failed: true},
			{Test: "labelled", Failed: true, FalsePositive: true},
			{Test: "retried", Failed: true},
		}},
		{Commit: "1", Tests: []datasets.TestResult{{Test: "retried"}}},
		{Commit: "2", Tests: broken},
		{Commit: "3", Tests: broken[:1]},
	}}
	var got []float64
	for _, sample := range walkRunningShare(project, 1, rand.New(rand.NewPCG(1, 1))) {
		if sample.Failed {
			got = append(got, sample.Weight)
		}
	}
	want := slices.Concat([]float64{1, 0.25, 0.25}, slices.Repeat([]float64{0.5}, 10), []float64{1})
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestTrainingSeesFailuresThatSkippingHid(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 1, 150)
	hadBeenSkipped := func(sample Sample) bool {
		return sample.Failed && sample.Row[testRiskColumn("test_left_out_lasting")] > 0
	}
	random := rand.New(rand.NewPCG(1, 1))
	if slices.ContainsFunc(walkRunningShare(projects[0], 1, random), hadBeenSkipped) {
		t.Error("the walk that runs every test has the failure of a test that had been skipped")
	}
	if !slices.ContainsFunc(drawTestRisk(projects[0], random), hadBeenSkipped) {
		t.Error("no walk has the failure of a test that had been skipped")
	}
}
