package featuretable

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

func TestEachBuildHasARowThatKnowsOnlyTheBuildsBefore(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 2, 20)
	var finished atomic.Int32
	table := testenv.Must(OfBuilds(projects, train.CautiousBundle(), func() { finished.Add(1) }))(t)
	builds := slices.Concat(projects[0].Builds, projects[1].Builds)
	if len(table.Rows) != len(builds) || finished.Load() != 2 {
		t.Fatalf("got %d rows for %d builds, and %d finished projects", len(table.Rows), len(builds), finished.Load())
	}

	streak := slices.Index(table.Columns, "suite_streak")
	for i, row := range table.Rows {
		if row.Build != builds[i].ID || row.Failed != builds[i].Failed {
			t.Errorf("row %d is of build %d, which failed=%t", i, row.Build, row.Failed)
		}
		followsFailure := i > 0 && table.Rows[i-1].Project == row.Project && builds[i-1].Failed
		if hasStreak := row.Values[streak] > 0; hasStreak != followsFailure {
			t.Errorf("row %d has a streak of %v", i, row.Values[streak])
		}
	}
}

func TestSampledRowsEndWithTheirWeight(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 1, 40)
	corpus := train.NewCorpus(projects, train.Pretrained{}, 1)
	table := WithOnlyWeights(corpus.Table(models.TestRisk))
	samples := corpus.TestRiskSamples(0)
	if len(samples) == 0 || len(table.Rows) != len(samples) {
		t.Fatalf("got %d rows for %d samples", len(table.Rows), len(samples))
	}
	weight := slices.Index(table.Columns, "weight")
	for i, row := range table.Rows {
		if row.Values[weight] != samples[i].Weight {
			t.Errorf("row %d weighs %v, want %v", i, row.Values[weight], samples[i].Weight)
		}
	}
}
